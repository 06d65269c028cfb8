package verified

import (
	"context"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/search"
	"github.com/edgesched/edgesched/power"
)

// A candidate is a complete placement.
type candidate struct {
	state *placement.State
	moves []search.Move // from the earlier placement, when re-placing
}

// A proposer returns the candidate for a round, given the trial of the last, which is nil at first.
type proposer func(ctx context.Context, round int, last *trial) (candidate, error)

// place is the proposer that searches afresh, and from then on changes the last placement, less each time.
func (t *tuner) place(ctx context.Context, round int, last *trial) (candidate, error) {
	next, p := candidate{state: t.base.Clone()}, t.base.Problem()
	searcher := search.Placer{Seed: t.random.Uint64(), KeepSettings: true}
	if last == nil {
		for app := range p.Applications() {
			if t.bench.Traced(app) {
				next.state.Correct(app, firstTracedCorrection)
			} else {
				next.state.Correct(app, firstCorrection)
			}
		}
		return next, searcher.Place(ctx, next.state)
	}
	// A move makes what was measured less true, so it must save a share of a mean operator's expense.
	const shareForEachRound = 0.03
	price := last.state.Expense() / power.Watts(max(p.NumOperators(), 1)) * shareForEachRound * power.Watts(round-1)
	searcher.Steps = 1 + secondSteps(p)/(round-1)
	_, err := searcher.ReplaceFrom(ctx, next.state, last.state.Assignments(), &search.ReplaceOptions{SavePower: true, MovePrice: price})
	return next, err
}

// secondSteps returns the effort of the second round's search. Later ones are shorter, so that the placement settles.
func secondSteps(p *placement.Problem) int {
	declared := 0
	for op := range placement.OperatorID(p.NumOperators()) {
		if p.Operator(op).Replica == 0 {
			declared++
		}
	}
	return min(1200*declared, 80_000+50*declared)
}

// replace returns the proposer that stays close to an earlier placement.
func (t *tuner) replace(earlier []placement.Assignment, options *search.ReplaceOptions) proposer {
	return func(ctx context.Context, _ int, last *trial) (candidate, error) {
		s := t.base.Clone()
		if kept := s.Problem().Carry(earlier); last == nil && kept.Check() == nil {
			s = kept
		}
		replaced, err := search.Placer{Seed: t.placer.Seed}.ReplaceFrom(ctx, s, earlier, options)
		if err != nil {
			return candidate{}, err
		}
		return candidate{s, replaced.Moves}, nil
	}
}
