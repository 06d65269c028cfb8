package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/scenario"
	"github.com/edgesched/edgesched/placement/search"
	"github.com/edgesched/edgesched/topology"
)

// A move interrupts an operator, so it must mend an SLA or save this many watts.
const movePrice = 25

type simulation struct {
	world       *scenario.Scenario
	placer      search.Placer
	random      *rand.Rand
	repairSteps uint

	step    uint
	backAt  map[string]uint   // by host: the step at which it is up again
	running *placement.Result // the last placement that fitted
}

func newSimulation(world *scenario.Scenario, seed uint64, repairSteps uint) *simulation {
	return &simulation{
		world: world, placer: search.Placer{Seed: seed}, random: rand.New(rand.NewPCG(seed, 0)),
		repairSteps: repairSteps, backAt: map[string]uint{},
	}
}

func (s *simulation) run(ctx context.Context, steps uint, out io.Writer) error {
	if err := s.start(ctx); err != nil {
		return err
	}
	const row = "%4d  %-6s  %8d  %12d  %11d  %10d  %9.2f\n"
	fmt.Fprintln(out, "step  failed  hosts up  forced moves  other moves  violations  power (W)")
	fmt.Fprintf(out, row, 0, "-", len(s.running.Hosts), 0, 0, s.running.Violations, s.running.Power)
	for range steps {
		failed := s.failHost()
		moves, err := s.replace(ctx)
		if noFit := new(*placement.FitError); errors.As(err, noFit) {
			fmt.Fprintf(out, "%4d  %-6s  outage: %v\n", s.step, failed, err)
			continue
		} else if err != nil {
			return err
		}
		forced := 0
		for _, move := range moves {
			if move.Forced {
				forced++
			}
		}
		fmt.Fprintf(out, row, s.step, failed, len(s.running.Hosts), forced, len(moves)-forced, s.running.Violations, s.running.Power)
	}
	return nil
}

func (s *simulation) start(ctx context.Context) error {
	problem, err := s.world.Problem(nil)
	if err == nil {
		s.running, err = placement.Place(ctx, problem, s.placer)
	}
	return err
}

// failHost starts the next step by failing a host that is up, and returns its name.
func (s *simulation) failHost() string {
	s.step++
	up := s.present().Network.Hosts
	if len(up) == 0 {
		return "-"
	}
	name := up[s.random.IntN(len(up))].Name
	s.backAt[name] = s.step + s.repairSteps
	return name
}

func (s *simulation) replace(ctx context.Context) ([]search.Move, error) {
	problem, err := s.present().Problem(nil)
	if err != nil {
		return nil, err
	}
	replaced, err := s.placer.Replace(ctx, problem, s.running, &search.ReplaceOptions{SavePower: true, MovePrice: movePrice})
	if err != nil {
		return nil, err
	}
	s.running = replaced.Result
	return replaced.Moves, nil
}

// present returns the world without the hosts that are down. A sink that is
// pinned to one may run anywhere until it is back.
func (s *simulation) present() *scenario.Scenario {
	isDown := func(host string) bool { return s.step < s.backAt[host] }
	now := *s.world
	now.Network.Hosts = slices.DeleteFunc(slices.Clone(now.Network.Hosts), func(h topology.Host) bool { return isDown(h.Name) })
	now.Applications = slices.Clone(now.Applications)
	for i := range now.Applications {
		app := &now.Applications[i]
		app.Operators = slices.Clone(app.Operators)
		for j := range app.Operators {
			if isDown(app.Operators[j].Pin) {
				app.Operators[j].Pin = ""
			}
		}
	}
	return &now
}
