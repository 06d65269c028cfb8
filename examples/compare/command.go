package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/edgesched/edgesched/examples/internal/comparison"
	"github.com/edgesched/edgesched/examples/internal/placementplot"
	"github.com/edgesched/edgesched/placement/scenario"
)

// A command carries out a config.
type command struct {
	*config
	stdout, stderr io.Writer
}

func (c *command) run(ctx context.Context) error {
	in, err := c.load()
	if err != nil {
		return err
	}
	for _, note := range in.notes {
		program.Say(c.stderr, "note: "+note)
	}
	first, err := in.scenario(c.seed, c.occupancies[0])
	if err != nil {
		return err
	}
	if err := c.prepareOutputs(first); err != nil {
		return err
	}
	if c.isSweep() {
		return c.sweep(ctx, in)
	}
	return c.single(ctx, first, in.plane)
}

// prepareOutputs finds a bad path before any time is spent on placing.
func (c *command) prepareOutputs(s *scenario.Scenario) error {
	if c.plotDir != "" {
		if err := os.MkdirAll(c.plotDir, 0o777); err != nil {
			return err
		}
	}
	if c.csvFile != "" {
		if err := checkWritable(c.csvFile); err != nil {
			return err
		}
	}
	if c.saveFile != "" {
		return writeFile(c.saveFile, func(w io.Writer) error { return scenario.Write(w, s) })
	}
	return nil
}

func (c *command) single(ctx context.Context, s *scenario.Scenario, plane placementplot.Plane) error {
	c.setup.Slow = func(placer string) {
		program.Say(c.stderr, placer+" is still running; -timeout or an interrupt stops it")
	}
	trial, err := c.setup.Run(ctx, s, c.seed)
	if err != nil {
		return err
	}
	trial.Occupancy = c.occupancies[0]
	write := comparison.WriteTable
	if c.json {
		write = comparison.WriteJSON
	}
	faults := []error{write(c.stdout, trial), c.writeCSV([]comparison.Trial{trial})}
	for _, o := range trial.Outcomes {
		if o.Err != nil {
			faults = append(faults, failure(o))
		}
	}
	if c.plotDir != "" {
		figures := placementplot.Figures{Scenario: s, Plane: plane, Trial: trial}
		if slices.ContainsFunc(trial.Outcomes, func(o comparison.Outcome) bool { return o.Placer == "search" && o.Err == nil }) {
			if figures.TradeOff, err = c.setup.TradeOff(ctx, s, c.seed); err != nil {
				program.Say(c.stderr, "note: drawing no trade-off curve: "+err.Error())
			}
		}
		faults = append(faults, figures.Save(c.plotDir))
	}
	return errors.Join(faults...)
}

func (c *command) sweep(ctx context.Context, in *input) error {
	trials, err := comparison.Sweep{
		Setup: c.setup, FirstSeed: c.seed, Runs: c.runs, Occupancies: c.occupancies,
		Scenario: in.scenario, Progress: c.progress(),
	}.Run(ctx)
	if len(trials) == 0 {
		return err
	}
	levels, faults := comparison.Summarize(trials), []error{err, c.writeCSV(trials)}
	if c.json {
		faults = append(faults, comparison.WriteSummaryJSON(c.stdout, c.seed, levels))
	} else {
		faults = append(faults, comparison.WriteSummaryTable(c.stdout, levels))
	}
	if c.plotDir != "" {
		faults = append(faults, placementplot.SaveSweep(c.plotDir, levels))
	}
	for _, t := range trials {
		for _, o := range t.Outcomes {
			if o.Err != nil && !o.NoFit() { // Not fitting is a finding, and is counted in the table.
				faults = append(faults, fmt.Errorf("seed %d: %w", t.Seed, failure(o)))
			}
		}
	}
	return errors.Join(faults...)
}

// failure names the placer once, whether or not its error does.
func failure(o comparison.Outcome) error {
	return errors.New(o.Placer + ": " + strings.TrimPrefix(o.Err.Error(), o.Placer+": "))
}

// progress reports each tenth of a sweep, and in between every ten seconds.
func (c *command) progress() func(done, total int) {
	start := time.Now()
	last := start
	return func(done, total int) {
		if 10*done/total > 10*(done-1)/total || time.Since(last) > 10*time.Second {
			last = time.Now()
			program.Say(c.stderr, fmt.Sprintf("%d of %d scenarios in %.1f s", done, total, last.Sub(start).Seconds()))
		}
	}
}

func (c *command) writeCSV(trials []comparison.Trial) error {
	if c.csvFile == "" {
		return nil
	}
	return writeFile(c.csvFile, func(w io.Writer) error { return comparison.WriteCSV(w, trials) })
}
