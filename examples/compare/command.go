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
	"github.com/edgesched/edgesched/placement/placers"
	"github.com/edgesched/edgesched/placement/scenario"
	"github.com/edgesched/edgesched/placement/search"
)

const overloadHint = "note: real streams would queue without end on the overloaded links, which the paper's model ignores; try -model queueing -simulate 60s"

// A command carries out a config.
type command struct {
	*config
	stdout, stderr io.Writer
}

func (c *command) run(ctx context.Context) error {
	in, err := cli.Await(ctx, c.load)
	if err != nil {
		return err
	}
	for _, note := range in.notes {
		program.Say(c.stderr, "note: "+note)
	}
	e, err := c.prepare(ctx, in)
	if err != nil {
		return err
	}
	report, err := e.Run(ctx)
	if report == nil {
		return err
	}
	faults := []error{c.write(report), report.Failures()}
	if c.plotDir != "" {
		faults = append(faults, c.plot(ctx, report, in.geographic))
	}
	if err == nil && ctx.Err() != nil {
		err = cli.ErrInterrupted
	}
	return errors.Join(append(faults, err)...)
}

// prepare completes the experiment, and finds a bad path before any time is spent on placing.
func (c *command) prepare(ctx context.Context, in *input) (experiment.Experiment, error) {
	e := c.experiment
	obtain := func(seed uint64, occupancy float64) (*scenario.Scenario, error) {
		return cli.Await(ctx, func() (*scenario.Scenario, error) { return in.scenario(seed, occupancy) })
	}
	first, err := obtain(e.Seed, e.Occupancies[0])
	if err != nil {
		return e, err
	}
	if e.Runs > 1 || len(e.Occupancies) > 1 {
		e.Scenario, e.Progress = obtain, c.progress()
	} else {
		e.Scenario = func(uint64, float64) (*scenario.Scenario, error) { return first, nil }
		e.Slow = func(work string) { program.Say(c.stderr, work+" is still running; an interrupt stops it") }
	}
	if c.timeline == rushHour {
		e.Timeline = experiment.RushHour
	}
	if e.Placers == nil {
		e.Placers = defaultPlacers(first.Latency)
	}

	if c.plotDir != "" {
		err = os.MkdirAll(c.plotDir, 0o777)
	}
	if err == nil {
		err = cli.CheckOutputs(append(scenariofile.Logs(first), c.scenarioFile, c.networkFile), c.csvFile, c.saveFile)
	}
	if err == nil && c.saveFile != "" {
		err = scenario.WriteFile(c.saveFile, first)
	}
	return e, err
}

// defaultPlacers leaves out exact, which may take long, and verified where nothing waits.
func defaultPlacers(model latency.Model) (chosen []experiment.Placer) {
	for _, name := range placers.Names() {
		if name != "exact" && (name != "verified" || model == latency.Queueing{}) {
			chosen = append(chosen, experiment.Placer{Name: name})
		}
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
		return !t.Queueing && slices.ContainsFunc(t.Outcomes, func(o experiment.Outcome) bool { return o.Overloads > 0 })
	}) {
		program.Say(c.stderr, overloadHint)
	}
	return errors.Join(err, cli.WriteFile(c.csvFile, report.WriteCSV))
}

func (c *command) plot(ctx context.Context, report *experiment.Report, geographic bool) error {
	options, t := plots.Options{Geographic: geographic, Format: c.plotFormat}, report.Trials[0]
	searched := slices.ContainsFunc(t.Outcomes, func(o experiment.Outcome) bool { return o.Placer == "search" && o.Result != nil })
	if searched && ctx.Err() == nil {
		program.Say(c.stderr, "tracing the curve of the trade-off, which takes up to nine times as long as search; an interrupt cuts it short")
		var err error
		if options.TradeOff, err = c.tradeOff(ctx, t); err != nil {
			program.Say(c.stderr, "note: drawing no trade-off curve: "+err.Error())
		}
	}
	return plots.Save(c.plotDir, report, &options)
}

func (c *command) tradeOff(ctx context.Context, t experiment.Trial) ([]*placement.Result, error) {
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
