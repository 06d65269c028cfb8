package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/edgesched/edgesched/examples/internal/cli"
	"github.com/edgesched/edgesched/examples/internal/scenariofile"
	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement/experiment"
	"github.com/edgesched/edgesched/placement/experiment/plots"
	"github.com/edgesched/edgesched/placement/placers"
	"github.com/edgesched/edgesched/placement/scenario"
	"github.com/edgesched/edgesched/topology/graphml"
)

const usage = `Usage: compare [flags]

Compares placers. With no flags, on a scenario like the Lapse paper's.
With -model queueing -simulate 60s, on a town, to see which SLAs would really hold.
With -play 10m -timeline rush-hour as well, it compares controllers over time.

`

// A config is what the flags ask for.
type config struct {
	scenarioFile, networkFile string
	network                   graphml.Options
	generate                  scenario.GenerateOptions
	grids, hosts, apps        []int
	adjust                    scenariofile.Flags
	workload                  string
	timelines                 []string
	experiment                experiment.Experiment

	json, tradeOff             bool
	csvFile, saveFile, plotDir string
	figures                    plots.Options
}

// The values of -timeline.
const (
	day      = "day"
	arrivals = "arrivals"
	roaming  = "roaming"
	rushHour = "rush-hour"
)

func parseFlags(args []string, help io.Writer) (*config, error) {
	c := &config{grids: []int{0}, hosts: []int{0}, apps: []int{0}, experiment: experiment.Experiment{Runs: 1, Occupancies: []float64{0}}}
	flags := c.flags()
	err := cli.Parse(flags, args, usage, help)
	switch {
	case err != nil:
		return nil, err
	case flags.NArg() > 0:
		return nil, fmt.Errorf("unexpected argument %q; a file follows -scenario or -network, and a list has no spaces", flags.Arg(0))
	}
	if c.workload != "" && c.adjust.Model == nil {
		c.adjust.Model = latency.Queueing{}
	}
	c.generate.Town, c.generate.RealWorkload = c.adjust.Model == latency.Queueing{}, c.workload == "real"
	c.experiment.Options = c.adjust.Options
	for _, name := range c.timelines {
		switch name {
		case day:
			c.generate.Day = c.experiment.Play
		case arrivals:
			c.generate.Arrivals = c.experiment.Play
		case roaming:
			c.generate.Roaming = c.experiment.Play
		case rushHour:
			c.experiment.Timeline = experiment.RushHour
		}
	}
	e := c.experiment
	if e.Placers == nil { // The default depends on the scenario, which is not read yet.
		e.Placers = defaultPlacers(nil)
	}
	return c, cmp.Or(c.checkCombination(flags), e.Check())
}

func (c *config) isSweep() bool {
	return c.experiment.Runs > 1 || len(c.experiment.Occupancies)*len(c.grids)*len(c.hosts)*len(c.apps) > 1
}

func (c *config) flags() *flag.FlagSet {
	f, e := flag.NewFlagSet("compare", flag.ContinueOnError), &c.experiment
	f.Func("scenario", "read the scenario from `FILE`: edgesched's JSON or YAML, or an EdgeSimPy dataset", cli.Path(&c.scenarioFile))
	f.Func("network", "generate hosts and applications on the network in `FILE`: GraphML or either JSON", cli.Path(&c.networkFile))
	f.Func("default-delay", "the `TIME` of a GraphML link with no delay or length (default: from guessed positions, or 10ms)", one(&c.network.DefaultDelay, duration))
	f.Func("default-bandwidth", "the `RATE` of a GraphML link with no bandwidth (default 100Mbps)", one(&c.network.DefaultBandwidth, bitRate))
	f.Func("delay-unit", "the `TIME` that a delay of 1 means in the network's file, such as 1ms", one(&c.network.DelayUnit, duration))
	f.Func("bandwidth-unit", "the `RATE` that a bandwidth of 1 means in the network's file, such as 1Gbps", one(&c.network.BandwidthUnit, bitRate))
	f.StringVar(&c.network.DelayAttribute, "delay-attribute", "", "read a GraphML link's delay from the attribute of this `NAME`, such as PR")
	f.StringVar(&c.network.BandwidthAttribute, "bandwidth-attribute", "", "read its bandwidth from the attribute of this `NAME`, such as BW")

	f.Func("grid", "generate a mesh of `N`×N switches; a list is swept (default 9, or to suit the hosts)", list(&c.grids, count))
	f.Func("hosts", "generate `N` hosts; a list such as 25,50,100 is swept (default 25 per 81 switches; 24 in a town)", list(&c.hosts, count))
	f.Func("apps", "generate `N` applications; a list is swept (default 8 per 25 hosts; 16 per 24 in a town)", list(&c.apps, count))
	f.Func("operators", "a `LIST` of chain lengths to draw from (default 8,12,16)", list(&c.generate.Operators, count))
	f.Func("occupancy", "a `LIST` of shares of the CPU to demand, such as 0.3,0.5,0.7 (default about 0.44; 0.13 in a town)", list(&e.Occupancies, share))
	f.Func("workload", "the `KIND` of town to generate: tidy (default), or real, with uneven work, bursts, buffers, windows and batches",
		one(&c.workload, oneOf("tidy", "real")))
	f.Uint64Var(&e.Seed, "seed", 1, "`N` seeds the generator, the placers and the simulation")
	f.Func("runs", "repeat with `N` seeds, on all cores, and report means (default 1)", one(&e.Runs, count))

	f.Func("placers", "a `LIST` from "+strings.Join(placers.Names(), ", ")+" (default the first six, and verified with queueing)",
		list(&e.Placers, placers.Find))
	f.Func("timeout", "stop each placer after this `TIME`; search, verified and exact give their best so far (default none; 30s for exact)",
		one(&e.Timeout, duration))
	f.BoolVar(&e.Admit, "admit", false, "reject the applications that find no room, and measure the rest; occupancies may then pass 1")
	f.BoolVar(&e.KeepSLAs, "keep-slas", false, "with -admit or the controller online, also reject an application that would break an SLA")
	c.adjust.Define(f)
	f.Func("simulate", "run each placement event by event for this `TIME`, such as 60s, and count the SLAs that hold", one(&e.Simulate, duration))

	f.Func("play", "play each placement through the scenario's timeline for this `TIME`, such as 10m, with each controller", one(&e.Play, duration))
	f.Func("controllers", "a `LIST` from none, replace, online (default the first two, and online if applications arrive)", list(&e.Controllers, controller))
	f.Func("timeline", "play rush-hour, or generate a timeline from this `LIST`: day, arrivals, roaming (default: the file's)",
		list(&c.timelines, oneOf(day, arrivals, roaming, rushHour)))

	f.Func("metrics", "a `LIST` of metrics to add to the table and figures, by their names in the CSV, such as network_usage_kb", list(&e.Metrics, metric))
	f.BoolVar(&c.json, "json", false, "print JSON in place of the table")
	f.Func("csv", "write a row for each run of each placer to `FILE`", cli.Path(&c.csvFile))
	f.Func("save", "write the scenario to `FILE`", cli.Path(&c.saveFile))
	f.Func("plot", "write figures into `DIR`", cli.Path(&c.plotDir))
	f.Func("plot-format", "the figures' `FORMAT`: svg (default), pdf or png", one(&c.figures.Format, oneOf("svg", "pdf", "png")))
	f.BoolVar(&c.tradeOff, "trade-off", false, "with -plot, draw the least expense for each count of violations, which takes up to nine searches")
	return f
}

// checkCombination refuses flags that would have no effect.
func (c *config) checkCombination(flags *flag.FlagSet) error {
	var faults []error
	refuse := func(condition bool, why string, names ...string) {
		flags.Visit(func(f *flag.Flag) {
			if condition && slices.Contains(names, f.Name) {
				faults = append(faults, fmt.Errorf("-%s %s", f.Name, why))
			}
		})
	}
	refuse(c.scenarioFile != "", "is for generating a scenario, and cannot go with -scenario",
		"network", "grid", "hosts", "apps", "operators", "occupancy", "workload")
	rush := c.experiment.Timeline != nil
	refuse(c.scenarioFile != "" && !rush, "is generated with a scenario, except for rush-hour, and cannot go with -scenario", "timeline")
	refuse(rush && len(c.timelines) > 1, "rush-hour goes alone", "timeline")
	refuse(!c.experiment.Admit && c.experiment.Play == 0, "needs -admit or -play", "keep-slas")
	refuse(!c.experiment.Admit && slices.Max(c.experiment.Occupancies) > 1, "takes shares of up to 1, such as 0.3, or more with -admit", "occupancy")
	refuse(c.experiment.Play == 0, "needs -play", "controllers", "timeline")
	refuse(c.plotDir == "", "needs -plot", "plot-format", "trade-off")
	refuse(c.adjust.Model == latency.Paper{}, "is for a town, and -model paper generates the paper's chains", "workload")
	refuse(c.networkFile != "", "cannot go with -network", "grid")
	refuse(c.networkFile == "", "needs -network", "default-delay", "default-bandwidth", "delay-unit", "bandwidth-unit",
		"delay-attribute", "bandwidth-attribute")
	refuse(c.scenarioFile == "" && c.adjust.Model == latency.Queueing{}, "is for the paper's chains, and -model queueing or -workload generates a town", "operators")
	refuse(c.isSweep(), "is for one scenario; choose it with -seed, without -runs or a list of sizes or occupancies", "save", "trade-off")
	return errors.Join(faults...)
}
