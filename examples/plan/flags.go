package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"strings"

	"github.com/edgesched/edgesched/examples/internal/cli"
	"github.com/edgesched/edgesched/examples/internal/scenariofile"
	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/placers"
)

const usage = `Usage: plan [flags] [SCENARIO]

Places the operators of a scenario in YAML or JSON, and says what the placement can
bear. With no scenario, it plans an example with 40 cameras.
The exit status is 3 if an SLA is not kept, 2 for bad flags and 1 for other errors.

`

// A config is what the flags ask for.
type config struct {
	scenarioFile, checkFile, fromFile string
	scenario                          scenariofile.Flags
	placer                            placement.Placer // nil means verified
	seed                              uint64
	effort                            float64

	outFile, reportFile string
	json, printExample  bool
}

func parseFlags(args []string, help io.Writer) (*config, error) {
	var placer placers.Named
	c := config{scenario: scenariofile.Flags{Model: latency.Queueing{}}}
	f := flag.NewFlagSet("plan", flag.ContinueOnError)
	c.scenario.Define(f)
	f.Func("placer", "place with the placer of this `NAME`: "+strings.Join(placers.Names(), ", ")+" (default verified)", func(name string) (err error) {
		placer, err = placers.Find(name)
		return err
	})
	f.Uint64Var(&c.seed, "seed", 1, "`N` seeds the placer and the simulations")
	f.Float64Var(&c.effort, "effort", 1, "simulate up to `N` times as long while a verdict is in doubt")
	f.BoolVar(&c.scenario.Options.SurviveHost, "survive", false, "keep every SLA after the loss of any one host, and buy the spares for that")
	f.Func("check", "judge the placement saved in `FILE`, and move nothing", cli.Path(&c.checkFile))
	f.Func("from", "re-place with few moves from the placement saved in `FILE`", cli.Path(&c.fromFile))
	f.Func("o", "save the placement in `FILE`", cli.Path(&c.outFile))
	f.Func("report", "write the plan as one web page in `FILE`", cli.Path(&c.reportFile))
	f.BoolVar(&c.json, "json", false, "print JSON instead of tables")
	f.BoolVar(&c.printExample, "example", false, "print the example scenario, to start your own from")

	err := cli.Parse(f, args, usage, help)
	if err == nil && f.NArg() > 0 { // Flags may also follow the scenario.
		c.scenarioFile = f.Arg(0)
		if c.scenarioFile == "" {
			return nil, errors.New("the scenario's path is empty")
		}
		err = cli.Parse(f, f.Args()[1:], usage, help)
	}
	switch {
	case err != nil:
		return nil, err
	case f.NArg() > 0:
		return nil, fmt.Errorf("unexpected argument %q; give one scenario", f.Arg(0))
	case c.printExample && len(args) > 1:
		return nil, errors.New("-example goes alone")
	case placer.New != nil && placer.Name != "verified":
		c.placer = placer.Limited(c.seed)
	}
	return &c, c.checkCombination()
}

func (c *config) checkCombination() error {
	switch {
	case !(c.effort > 0 && c.effort <= 1e6):
		return errors.New("-effort must be above 0, and at most a million")
	case c.checkFile != "" && c.fromFile != "":
		return errors.New("give -check to judge a placement or -from to change it, not both")
	case c.checkFile != "" && c.outFile != "":
		return errors.New("-check makes no placement for -o to save; -from does")
	case c.placer != nil && (c.checkFile != "" || c.fromFile != ""):
		return errors.New("-placer places afresh, so it does not go with -check or -from")
	}
	return nil
}
