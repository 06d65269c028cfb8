package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/edgesched/edgesched/examples/internal/cli"
	"github.com/edgesched/edgesched/examples/internal/scenariofile"
	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/experiment"
	"github.com/edgesched/edgesched/placement/experiment/plots"
	"github.com/edgesched/edgesched/placement/scenario"
	"github.com/edgesched/edgesched/placement/search"
)

const overloadHint = "note: real streams would queue without end on the overloaded links, which the paper's model ignores; try -model queueing -simulate 60s"

// A command carries out a config.
type command struct {
	*config
	stdout, stderr io.Writer
}

func (c *command) note(notes ...string) {
	for _, note := range notes {
		program.Say(c.stderr, "note: "+note)
	}
}

func (c *command) run(ctx context.Context) error {
	first, err := cli.Await(ctx, func() (*scenario.Scenario, error) { return c.load(ctx) })
	if err != nil {
		return err
	}
	if err := c.prepareOutputs(first); err != nil {
		return err
	}
	e := c.experiment
	if c.isSweep() {
		e.Progress = c.progress()
	} else {
		e.Scenario = func(uint64, float64) (*scenario.Scenario, error) { return first, nil }
		e.Slow = func(work string) { program.Say(c.stderr, work+" is still running; an interrupt stops it") }
	}
	if e.Placers == nil {
		e.Placers = defaultPlacers(first.Latency)
	}
	deploys := func(c scenario.Change) bool { return c.Action == placement.ActionDeploy }
	if e.Play > 0 && e.Controllers == nil && e.Timeline == nil && slices.ContainsFunc(first.Timeline, deploys) {
		e.Controllers = []experiment.Controller{{Name: "none"}, {Name: "replace"}, {Name: "online"}}
	}
	report, err := e.Run(ctx)
	if report == nil {
		return err
	}
	faults := []error{c.write(report), report.Failures(), c.plot(ctx, report)}
	if err == nil && ctx.Err() != nil {
		err = cli.ErrInterrupted
	}
	return errors.Join(append(faults, err)...)
}

// prepareOutputs finds a bad path before any time is spent on placing, and saves the scenario.
func (c *command) prepareOutputs(first *scenario.Scenario) error {
	if c.plotDir != "" {
		if err := os.MkdirAll(c.plotDir, 0o777); err != nil {
			return err
		}
	}
	logs := scenariofile.Logs(first)
	if err := cli.CheckOutputs(append(logs, c.scenarioFile, c.networkFile), c.csvFile, c.saveFile); err != nil {
		return err
	}
	if c.saveFile == "" {
		return nil
	}
	return scenario.WriteFile(c.saveFile, first)
}

// defaultPlacers are the paper's and search, and verified where events wait.
func defaultPlacers(model latency.Model) []experiment.Placer {
	chosen := []experiment.Placer{{Name: "lapse"}, {Name: "aels"}, {Name: "aels-pa"}, {Name: "storm"}, {Name: "storm-la"}, {Name: "search"}}
	if (model != latency.Paper{}) {
		chosen = append(chosen, experiment.Placer{Name: "verified"})
	}
	return chosen
}

func (c *command) write(report *experiment.Report) error {
	write := report.WriteTable
	if c.json {
		write = report.WriteJSON
	}
	err := write(c.stdout)
	if slices.ContainsFunc(report.Trials, func(t experiment.Trial) bool {
		return !t.Queueing && slices.ContainsFunc(t.Outcomes, func(o experiment.Outcome) bool { return o.Values["overloads"] > 0 })
	}) {
		program.Say(c.stderr, overloadHint)
	}
	return errors.Join(err, cli.WriteFile(c.csvFile, report.WriteCSV))
}

func (c *command) plot(ctx context.Context, report *experiment.Report) (err error) {
	if c.plotDir == "" {
		return nil
	}
	if c.tradeOff && ctx.Err() == nil {
		c.figures.TradeOff, err = c.searchTradeOff(ctx, report.Trials[0])
	}
	return errors.Join(err, plots.Save(c.plotDir, report, &c.figures))
}

func (c *command) searchTradeOff(ctx context.Context, t experiment.Trial) ([]*placement.Result, error) {
	problem, err := t.Scenario.Problem(&c.experiment.Options)
	if err != nil {
		return nil, err
	}
	if timeout := c.experiment.Timeout; timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, timeout)
		defer cancel()
	}
	return search.Placer{Seed: t.Seed}.TradeOff(ctx, problem)
}

// progress reports each tenth of a sweep, and in between every ten seconds.
func (c *command) progress() func(_ experiment.Trial, done, total int) {
	start := time.Now()
	last := start
	return func(_ experiment.Trial, done, total int) {
		if 10*done/total > 10*(done-1)/total || time.Since(last) > 10*time.Second {
			last = time.Now()
			program.Say(c.stderr, fmt.Sprintf("%d of %d scenarios in %.1f s", done, total, last.Sub(start).Seconds()))
		}
	}
}
