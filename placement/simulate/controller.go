package simulate

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/edgesched/edgesched/placement"
)

// A Controller decides when to place again. Package simulate/control has one.
type Controller interface {
	// Control returns a new placement, as [Simulation.Place] takes it, or nil to
	// leave things as they are. No simulated time passes meanwhile.
	Control(ctx context.Context, seen Observation) ([]placement.Assignment, error)
}

// An Observation is what a controller gets to see.
type Observation struct {
	Problem     *placement.Problem     // see [Simulation.Problem]
	Assignments []placement.Assignment // see [Simulation.Assignments]
	// Measured is the step that has just ended: latencies by path, the rates at which
	// events came, and how busy each queue was.
	Measured *Result
	// Earlier are the steps before that one, oldest first. Do not change them.
	Earlier []*Result

	_ struct{}
}

// Moves returns the moves that a new placement would begin, each with its pause.
// An operator that has no host now starts afresh, and is not among them. A shared
// one is there once. [Pause] and [Pauses] are the quick ways to ask.
func (o Observation) Moves(assignments []placement.Assignment) ([]Move, error) {
	p, top := o.Problem, o.Problem.Topology()
	now, err := p.State(o.Assignments)
	if err != nil {
		return nil, fmt.Errorf("simulate: %w", err)
	}
	next, err := p.State(assignments)
	if err != nil {
		return nil, fmt.Errorf("simulate: %w", err)
	}
	var moves []Move
	pauses, listed := Pauses(now, next), map[member]bool{}
	for _, op := range slices.Sorted(maps.Keys(pauses)) {
		info := now.Problem().Operator(op)
		from, _ := now.Host(op)
		to, _ := next.Host(op)
		if server := serverOf(p.Name(info.Application), info); !listed[server] {
			listed[server] = true
			moves = append(moves, Move{
				Application: p.Name(info.Application), Operator: info.Name, From: top.Host(from).Name, To: top.Host(to).Name, Pause: pauses[op],
			})
		}
	}
	return moves, nil
}

func (s *Simulation) consult(ctx context.Context, c Controller, steps []*Result) error {
	last := len(steps) - 1
	assignments, err := c.Control(ctx, Observation{Problem: s.Problem(), Assignments: s.Assignments(), Measured: steps[last], Earlier: steps[:last:last]})
	if err != nil || assignments == nil {
		return err
	}
	return s.Place(assignments)
}
