package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/search"
)

// A move interrupts an operator, so it must mend an SLA or save this many watts.
const movePrice = 25

// failAtRandom fails a host in each step, which is back some steps later, and prints what re-placing does.
func failAtRandom(ctx context.Context, intact *placement.Problem, placer search.Placer, steps, repairSteps uint, out io.Writer) error {
	running, err := placement.Place(ctx, intact, placer)
	if err != nil {
		return err
	}
	const row = "%4d  %-6s  %8d  %12d  %11d  %10d  %9.2f\n"
	fmt.Fprintln(out, "step  failed  hosts up  forced moves  other moves  violations  power (W)")
	fmt.Fprintf(out, row, 0, "-", len(running.Hosts), 0, 0, running.Violations, running.Power)

	random, hosts := rand.New(rand.NewPCG(placer.Seed, 0)), running.Hosts
	backAt := map[string]uint{} // by host: the step at which it is up again
	for step := uint(1); step <= steps; step++ {
		maps.DeleteFunc(backAt, func(_ string, at uint) bool { return at <= step })
		failed := "-"
		if up := slices.DeleteFunc(slices.Clone(hosts), func(h placement.HostResult) bool { return backAt[h.Name] > 0 }); len(up) > 0 {
			failed = up[random.IntN(len(up))].Name
			backAt[failed] = step + repairSteps
		}
		problem, err := intact.Derive(func(d *placement.Draft) { removeHosts(d, backAt) })
		if err != nil {
			return err
		}
		options := &search.ReplaceOptions{SavePower: true, MovePrice: movePrice}
		replaced, err := placer.ReplaceFrom(ctx, placement.NewState(problem), running.Assignments(), options)
		if errors.As(err, new(*placement.FitError)) {
			fmt.Fprintf(out, "%4d  %-6s  outage: %v\n", step, failed, err)
			continue
		} else if err != nil {
			return err
		}
		running = replaced.Result
		moves := len(replaced.Moves)
		others := len(slices.DeleteFunc(replaced.Moves, func(m search.Move) bool { return m.Forced }))
		fmt.Fprintf(out, row, step, failed, len(running.Hosts), moves-others, others, running.Violations, running.Power)
	}
	return nil
}

// removeHosts lets a sink that is pinned to one run anywhere until it is back.
// If it kept its pin, its application would be down.
func removeHosts(d *placement.Draft, backAt map[string]uint) {
	for host := range backAt {
		d.RemoveHost(host)
	}
	for _, app := range d.Applications {
		for i, op := range app.Operators {
			if backAt[op.Pin] > 0 {
				app.Operators[i].Pin = ""
			}
		}
	}
}
