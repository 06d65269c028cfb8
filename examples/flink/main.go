// Flink measures a running Apache Flink job and writes it as a scenario.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"time"

	"github.com/edgesched/edgesched/examples/internal/cli"
	"github.com/edgesched/edgesched/examples/internal/scenariofile"
	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/flink"
	"github.com/edgesched/edgesched/placement/scenario"
	"github.com/edgesched/edgesched/power"
	"github.com/edgesched/edgesched/topology"
)

const (
	program = cli.Program("flink")
	usage   = `Usage: flink [flags] -url ADDRESS
       flink [flags] BEFORE.json AFTER.json

Measures a Flink job, live or from two saved answers to GET /jobs/ID, and prints a scenario.

`
)

type settings struct {
	address, job, into string
	period             time.Duration
	load, percentile   float64
	answers            []string
	options            flink.Options
}

func main() { os.Exit(run(cli.Interruptible(), os.Args[1:], os.Stdout, os.Stderr)) }

func run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	s, err := parse(args, stdout)
	return program.Run(stderr, err, func() error { return s.describe(ctx, stdout, stderr) })
}

func parse(args []string, help io.Writer) (s settings, err error) {
	flags := flag.NewFlagSet(string(program), flag.ContinueOnError)
	flags.StringVar(&s.address, "url", "", "the `ADDRESS` of Flink's REST API, such as http://localhost:8081")
	flags.StringVar(&s.job, "job", "", "the job's `NAME` or ID, if several are running")
	flags.DurationVar(&s.period, "for", time.Minute, "watch for this `DURATION`")
	flags.Float64Var((*float64)(&s.options.Core), "mips", 4000, "the `MIPS` of one core of the machines that run the job")
	flags.DurationVar(&s.options.SLA, "sla", 0, "the application's SLA, a `DURATION` (default: the scenario's, or else 1s)")
	flags.Float64Var(&s.percentile, "percentile", 0, "make the SLA a bound on this `PERCENTILE`, such as 99, in place of the mean")
	flags.Float64Var(&s.load, "load", 1, "multiply the measured rates by this `FACTOR`")
	flags.Func("buffer-timeout", "the job's buffer timeout, a `DURATION`: 0 for none, -1ms for full buffers only (default: the cluster's)",
		func(text string) error {
			timeout, err := time.ParseDuration(text)
			s.options.BufferTimeout = &timeout
			return err
		})
	flags.Float64Var(&s.options.Spread, "spread", 0, "how much work varies from record to record, as the `RATIO` of its standard deviation to its mean")
	flags.StringVar(&s.into, "scenario", "", "print the scenario in this `FILE` with the job added, or merged into the application of its name")
	flags.StringVar(&s.options.Switch, "switch", "", "the `NAME` of the switch for sources that the scenario lacks (default: the scenario's first)")
	if err := cli.Parse(flags, args, usage, help); err != nil {
		return s, err
	}
	switch s.answers = flags.Args(); {
	case s.address == "" && len(s.answers) != 2, s.address != "" && len(s.answers) > 0:
		return s, errors.New("give either -url or, after the flags, two saved answers")
	case !(s.options.Core > 0):
		return s, errors.New("-mips must be positive")
	case !(s.load > 0) || math.IsInf(s.load, 0):
		return s, errors.New("-load must be positive and finite")
	case s.percentile != 0 && !(s.percentile >= 1 && s.percentile < 100):
		return s, errors.New("-percentile must be from 1 to below 100")
	}
	return s, nil
}

func (s settings) describe(ctx context.Context, stdout, stderr io.Writer) error {
	world, err := s.readScenario()
	if err != nil {
		return err
	}
	m, err := s.measure(ctx)
	if ctx.Err() != nil {
		return cli.ErrInterrupted
	} else if err != nil {
		return err
	}
	m.Application.Percentile = cmp.Or(s.percentile, m.Application.Percentile)
	for i := range m.Application.Sources {
		m.Application.Sources[i].Rate *= s.load
	}
	if world == nil {
		world = standIn(m.Application, s.options.Core)
		m.Notes = append(m.Notes, "the one host and its watts are stand-ins; -scenario puts the job on your own network")
	}
	if i := slices.IndexFunc(world.Applications, func(app placement.Application) bool { return app.Name == m.Application.Name }); i >= 0 {
		world.Applications[i] = m.Application
	} else {
		world.Applications = append(world.Applications, m.Application)
	}
	if _, err := world.Problem(nil); err != nil {
		return err
	}
	for _, note := range slices.Concat(world.Notes, m.Notes, m.Changes) {
		program.Say(stderr, note)
	}
	return scenario.Write(stdout, world)
}

// readScenario returns the scenario to add to, if any, and settles the sources' switch.
func (s *settings) readScenario() (*scenario.Scenario, error) {
	if s.into == "" {
		return nil, nil
	}
	world, err := scenariofile.Read(s.into, nil)
	if err != nil {
		return nil, err
	}
	for _, at := range world.Network.Switches {
		if s.options.Switch == "" || s.options.Switch == at.Name {
			s.options.Switch, s.options.Known = at.Name, world.Applications
			return world, nil
		}
	}
	return nil, fmt.Errorf("%s has no switch %q", s.into, s.options.Switch)
}

func (s settings) measure(ctx context.Context) (*flink.Measurement, error) {
	if s.address != "" {
		return flink.Watch(ctx, s.address, s.job, s.period, &s.options)
	}
	var answers [2]io.Reader
	for i, name := range s.answers {
		file, err := os.Open(name)
		if err != nil {
			return nil, err
		}
		defer func() { _ = file.Close() }()
		answers[i] = file
	}
	return flink.Read(answers[0], answers[1], &s.options)
}

// standIn is a network of one host, with a core for each of the application's replicas.
func standIn(app placement.Application, core topology.MIPS) *scenario.Scenario {
	cores := 0
	for _, op := range app.Operators {
		cores += max(op.Replicas, 1)
	}
	site := app.Sources[0].Switch
	return &scenario.Scenario{
		Description: fmt.Sprintf("A Flink job, measured on cores of %v. The host is a stand-in.", core),
		Latency:     latency.Queueing{},
		Network: topology.Spec{
			Switches: []topology.Switch{{Name: site}},
			Hosts: []topology.Host{{
				Name: "host", Switch: site, Cores: cores, CPU: core * topology.MIPS(cores), Memory: 4 * topology.GB * topology.Bytes(cores),
				Power: power.Linear{Idle: 2 * power.Watts(cores), Max: 10 * power.Watts(cores)},
			}},
		},
	}
}
