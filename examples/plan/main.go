// Plan places a scenario's operators and says what the placement can bear: latencies,
// headroom, failures, advice and the bill. docs/plan.md is its manual.
package main

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	_ "embed" // for the example
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/edgesched/edgesched/examples/internal/cli"
	"github.com/edgesched/edgesched/examples/internal/scenariofile"
	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/plan"
	"github.com/edgesched/edgesched/placement/plan/report"
	"github.com/edgesched/edgesched/placement/scenario"
)

const program cli.Program = "plan"

const (
	exampleName = "cameras.yaml"
	// statusNotKept is apart from those of errors, so that a script can tell a bad plan from no plan.
	statusNotKept = 3
)

//go:embed cameras.yaml
var example []byte

func main() { os.Exit(run(cli.Interruptible(), os.Args[1:], os.Stdout, os.Stderr)) }

func run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	c, err := parseFlags(args, stdout)
	kept := true
	status := program.Run(stderr, err, func() error {
		if c.printExample {
			_, err := stdout.Write(example)
			return err
		}
		made, err := c.plan(ctx, stderr)
		if ctx.Err() != nil {
			return cli.ErrInterrupted
		} else if err != nil {
			return err
		}
		kept = made.Kept()
		return c.write(made, stdout)
	})
	if status == 0 && !kept {
		return statusNotKept
	}
	return status
}

func (c *config) plan(ctx context.Context, stderr io.Writer) (*plan.Plan, error) {
	s, err := cli.Await(ctx, c.readScenario)
	if err != nil {
		return nil, err
	}
	if len(s.Timeline) > 0 {
		s.Notes = append(s.Notes, "a plan leaves out the timeline, which compare -play plays")
	}
	p, err := s.Problem(&c.scenario.Options)
	if err != nil {
		return nil, err
	}
	saved, err := cli.Await(ctx, c.readSaved)
	if err := cmp.Or(err, c.checkOutputs(s)); err != nil {
		return nil, err
	}
	if c.scenarioFile == "" {
		program.Say(stderr, "no scenario is given, so this plans the example, which -example prints")
	}
	progress, stop := showProgress(stderr)
	defer stop()
	options := &plan.Options{Seed: c.seed, Placer: c.placer, Effort: c.effort, Alternatives: c.reportFile != "", Progress: progress}
	var made *plan.Plan
	switch {
	case c.checkFile != "":
		made, err = plan.Check(ctx, p, saved, options)
	case c.fromFile != "":
		made, err = plan.Revise(ctx, p, saved, options)
	default:
		made, err = plan.Make(ctx, p, options)
	}
	if err == nil {
		made.Notes = append(s.Notes, made.Notes...)
	}
	return made, err
}

func (c *config) readScenario() (*scenario.Scenario, error) {
	if c.scenarioFile != "" {
		return c.scenario.Read(c.scenarioFile)
	}
	s, err := scenario.Read(bytes.NewReader(example))
	if err == nil {
		c.scenario.Apply(s)
	}
	return s, err
}

// checkOutputs lets -o replace the file of -from, which is how a saved placement is brought up to date.
func (c *config) checkOutputs(s *scenario.Scenario) error {
	inputs := append(scenariofile.Logs(s), c.scenarioFile, c.checkFile)
	return cmp.Or(cli.CheckOutputs(inputs, c.outFile, c.reportFile), cli.CheckOutputs([]string{c.fromFile}, c.reportFile))
}

func (c *config) readSaved() (saved []placement.Assignment, err error) {
	if path := cmp.Or(c.checkFile, c.fromFile); path != "" {
		err = scenariofile.Open(path, func(r *bufio.Reader) (err error) {
			saved, err = scenario.ReadPlacement(r)
			return err
		})
	}
	return saved, err
}

// write does all that it can, so that a full disk does not cost the printed plan too.
func (c *config) write(made *plan.Plan, stdout io.Writer) error {
	show := report.WriteText
	if c.json {
		show = report.WriteJSON
	}
	title := filepath.Base(cmp.Or(c.scenarioFile, exampleName))
	return errors.Join(
		cli.WriteFile(c.outFile, func(w io.Writer) error { return scenario.WritePlacement(w, made.Assignments()) }),
		cli.WriteFile(c.reportFile, func(w io.Writer) error { return report.WriteHTML(w, made, title) }),
		show(stdout, made),
	)
}
