// Package search is an anytime optimizer for placements: simulated annealing
// over runs of co-located operators, for chains and DAGs, under any power or
// latency model and any rule.
//
// Besides placing, it traces the trade-off between violations and power, and
// re-places after a change with few moves.
package search

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/power"
)

// A Placer searches for the best placement. The zero value is ready to use.
//
// It ranks placements by [placement.Rank]: in short, by violations and then by expense.
//
// Run to its end, it is never worse than Lapse, AELS or Storm-LA, nor than AELS-PA while operators
// times hosts are at most 100,000. It works on several cores, and its answer does not depend on their number or speed.
type Placer struct {
	Seed uint64
	// Steps is the effort: the number of changes to try. Zero means up to 3,000 for
	// each operator to place, a sixth of that in a large problem, and at least 30,000.
	// With prices, it is up to 7,500 for each.
	Steps int
	// ViolationPrice, if not zero, ranks placements by watts plus this much per
	// violation. That takes the place of violations and misses.
	ViolationPrice power.Watts
	// KeepSettings leaves replicas and batches as they are. Otherwise it chooses them together with
	// the hosts, for the operators that have [placement.Choices] and no host yet.
	KeepSettings bool

	_ struct{}
}

// Place implements [placement.Placer]. If ctx ends once it has found a
// placement, it completes the state with the best so far and returns nil.
func (pl Placer) Place(ctx context.Context, s *placement.State) error {
	if err := pl.check(ctx); err != nil {
		return err
	}
	var (
		best *solution
		err  error
	)
	if open := choosable(s); open != nil && !pl.KeepSettings {
		best, err = pl.design(ctx, s, open)
	} else {
		a := pl.newAnnealer(s)
		best, err = a.place(ctx, pl.steps(a.space))
	}
	if err != nil {
		return err
	}
	return best.complete(s)
}

// complete gives s the solution's settings and hosts.
func (found *solution) complete(s *placement.State) error {
	if err := adoptSettings(s, found.state.Problem()); err != nil {
		return err
	}
	layoutOf(found.state).applyTo(s)
	return nil
}

// Refine is Place from a head start. It completes s with the hosts that the
// operators have in start, a valid placement of the same problem, and searches
// on from there, gently. It is never worse than that start.
func (pl Placer) Refine(ctx context.Context, s, start *placement.State) error {
	if start.Problem() != s.Problem() {
		return errors.New("search: the start is a state of another problem")
	}
	if err := pl.check(ctx); err != nil {
		return err
	}
	a := pl.newAnnealer(s)
	begun := layoutOf(s).applyTo(layoutOf(start).applyTo(s.Clone()))
	if err := begun.Check(); err != nil {
		return fmt.Errorf("search: the start is not valid: %w", err)
	}
	best := a.solution(begun)
	a.improve(ctx, best, 2*pl.steps(a.space), rounds[1:]) // These rounds have half of the steps.
	layoutOf(best.state).applyTo(s)
	return nil
}

// place returns the best valid solution that it finds before its steps or ctx end.
func (a annealer) place(ctx context.Context, steps int) (*solution, error) {
	best, noFit := a.start(ctx, a.base, steps)
	if best == nil {
		return nil, noFit
	}
	a.improve(ctx, best, steps, rounds)
	// AELS-PA tries every host for every operator, which on a large network takes longer than the whole search.
	if s := a.base.Clone(); !a.large() && (placement.AELSPA{}).Place(ctx, s) == nil {
		best = a.betterOf(best, a.consider(s))
	}
	if !a.admits(best.grade) {
		return nil, cmp.Or(ctx.Err(), noFit)
	}
	return best, nil
}

// placeNear is a short place, which also starts from a placement under other settings.
func (a annealer) placeNear(ctx context.Context, near []placement.Assignment, steps int) (*solution, error) {
	if a.large() {
		a.starters = []placement.Placer{placement.StormLA{}, placement.Lapse{}} // AELS would take longer than the steps.
	}
	best, noFit := a.start(ctx, a.base, steps)
	if best == nil {
		return nil, noFit
	}
	s := a.base.Clone()
	for _, was := range near {
		op, stays := a.p.Successor(was.Application, was.Operator)
		host, _ := a.top.FindHost(was.Host)
		// New replicas join the last one, while there is room.
		for ; stays && hostOf(s, op) == nowhere && s.Fits(op, host); op++ {
			s.Assign(op, host)
			info := a.p.Operator(op)
			stays = info.Replica+1 < info.Replicas && info.Replica+1 >= was.Setting.Replicas && was.Setting.Replicas > 0
		}
	}
	if near != nil && (placement.AELS{}).Place(ctx, s) == nil {
		best = a.betterOf(best, a.consider(s))
	}
	if a.improve(ctx, best, steps, rounds); !a.admits(best.grade) {
		return nil, cmp.Or(ctx.Err(), noFit)
	}
	return best, nil
}

// large reports whether it takes long to try every host for every operator.
func (sp *space) large() bool { return sp.p.NumOperators()*sp.top.NumHosts() > 100_000 }

const leastSteps = 30_000

func (pl Placer) steps(sp *space) int { return cmp.Or(pl.Steps, sp.defaultSteps()) }

// defaultSteps is more per operator for a small problem, since its walks repeat
// one another and cost little.
func (sp *space) defaultSteps() int {
	const mostReplicas = 4 // More add little to choose from, since replicas are alike.
	free := 0
	for _, op := range sp.operators {
		if op.free && op.replica < mostReplicas {
			free++
		}
	}
	steps := max(500*free, min(3000*free, 500_000))
	switch {
	case sp.overheads == nil:
	case !sp.p.Billed():
		// Steps then keep to the hosts in use, so fewer are wasted, and each takes longer.
		steps = steps * 3 / 5
	default:
		// With rent, one host too many may be a tenth of the bill.
		steps = max(steps, min(7500*free, 2_000_000))
	}
	return max(steps, leastSteps)
}

func (pl Placer) check(ctx context.Context) error {
	if pl.Steps < 0 {
		return fmt.Errorf("search: Steps is %d; it must not be negative", pl.Steps)
	}
	return cmp.Or(checkPrice("ViolationPrice", pl.ViolationPrice), ctx.Err())
}

func checkPrice(name string, price power.Watts) error {
	if !(price >= 0 && price <= math.MaxFloat64) {
		return fmt.Errorf("search: %s is %v; it must be finite and not negative", name, price)
	}
	return nil
}

var errNoProblem = errors.New("search: the problem is nil")
