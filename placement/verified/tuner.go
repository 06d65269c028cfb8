package verified

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/internal/evidence"
	"github.com/edgesched/edgesched/placement/search"
)

// A tuner searches and simulates in turn.
type tuner struct {
	placer      Placer
	base        *placement.State // what is placed for good; its corrections are what has been learnt
	bench       bench
	random      *rand.Rand
	rounds      int
	fewestMoves bool      // once the SLAs hold, watts are no reason to go on
	raised      []float64 // by application: the correction that its last failure called for
}

func (pl Placer) newTuner(ctx context.Context, s *placement.State) (*tuner, error) {
	const stream = 0x7665726966696564 // apart from every other use of the seed
	if err := cmp.Or(pl.check(), ctx.Err()); err != nil {
		return nil, err
	}
	base, err := queueing(ctx, s)
	if err != nil {
		return nil, err
	}
	t := &tuner{
		placer: pl, base: base, random: rand.New(rand.NewPCG(pl.Seed, stream)),
		rounds: cmp.Or(pl.Rounds, 6), raised: make([]float64, s.Problem().NumApplications()),
	}
	t.bench = pl.newBench(base.Problem(), t.random)
	return t, nil
}

// tune returns the trial that fared best. If ctx ends, that trial may lack some or all of its runs.
func (t *tuner) tune(ctx context.Context, propose proposer) (*trial, error) {
	best, err := t.playRounds(ctx, propose)
	if err == nil {
		best, err = t.bench.finish(ctx, best)
	}
	if best != nil && errors.Is(err, ctx.Err()) {
		return best, nil
	}
	return best, err
}

// playRounds returns the best trial so far, also with an error.
func (t *tuner) playRounds(ctx context.Context, propose proposer) (best *trial, err error) {
	var last *trial
	for round := 1; round <= t.rounds; round++ {
		t.announce(round, false, best)
		next, err := propose(ctx, round, last)
		if noFit := new(*placement.FitError); best != nil && errors.As(err, noFit) {
			break // A search with few moves may miss the fit that an earlier one found.
		}
		if err != nil || best != nil && !t.worthTrying(next, last, best) {
			return best, err
		}
		t.announce(round, true, best)
		last, err = t.bench.try(ctx, next)
		if best == nil || err == nil && t.better(last, best) {
			best = last
		}
		if err != nil || t.fewestMoves && best.keepsAll() {
			return best, err
		}
		t.learn(last, round)
	}
	return best, nil
}

// worthTrying is false for the placement of the last round, and for one that could
// beat the best by no more than a trifle.
func (t *tuner) worthTrying(next candidate, last, best *trial) bool {
	const trifle = 0.005
	if rank := best.rank(); best.keepsAll() && rank.Overloaded == 0 && next.state.Expense() >= rank.Expense*(1-trifle) {
		return false
	}
	return !sameHosts(next.state, last.state)
}

func (t *tuner) announce(round int, simulating bool, best *trial) {
	progress := Progress{Round: round, Rounds: t.rounds, Simulating: simulating, Violations: -1}
	if best != nil {
		progress.Violations = best.rank().Violations
	}
	if t.placer.Observer != nil {
		t.placer.Observer.Observe(progress)
	}
}

func (t *tuner) better(a, b *trial) bool {
	first, second := a.rank(), b.rank()
	if t.fewestMoves && len(a.moves) != len(b.moves) {
		// Moves take the place of all that comes after violations.
		first.Misses, second.Misses = len(a.moves), len(b.moves)
	}
	return first.Compare(second) < 0
}

// Corrections err on the safe side, since the next placement will be picked for
// looking good. They are fitted, for few rounds at little expense in the towns
// of BenchmarkVerified and BenchmarkRealWorkload with lower seeds.
const (
	firstCorrection       = 1.05 // before anything is measured
	firstTracedCorrection = 1.25
	caution               = 0.02 // for each round so far
)

// learn corrects each application's estimate by what a trial measured.
func (t *tuner) learn(from *trial, round int) {
	for i, v := range from.verdicts {
		app := placement.ApplicationID(i)
		sla, factor := t.base.Problem().SLA(app), evidence.Correction(v.estimate, v.latency)*(1+caution*float64(round))
		if v.latency > sla && from.state.Latency(app) <= sla {
			t.raised[app] = max(t.raised[app]*(1+caution), factor)
		}
		factor = max(factor, t.raised[app])
		if v.latency <= sla && v.estimate > 0 {
			// An SLA that held is no reason to move, but it may leave no room for more.
			factor = min(factor, float64(sla)/float64(v.estimate+1))
		}
		t.base.Correct(app, factor)
	}
}

// queueing returns a copy of s, under the queueing model unless it has a QueueModel.
func queueing(ctx context.Context, s *placement.State) (*placement.State, error) {
	p := s.Problem()
	if _, has := p.Options().Latency.(latency.QueueModel); has {
		return s.Clone(), nil
	}
	twin, err := p.Derive(func(d *placement.Draft) {
		d.KeepSettings() // The model has a say in automatic replicas, and the operators must stay the same.
		d.Options.Latency = latency.Queueing{}
	})
	if err != nil {
		return nil, err
	}
	for app := range p.Applications() {
		if cause := twin.Down(app); cause != nil && p.Down(app) == nil {
			// Deriving gives up what fits nowhere, but a placer must refuse it.
			return nil, cmp.Or(search.Placer{Steps: 1}.Place(ctx, s.Clone()), cause)
		}
	}
	copied := placement.NewState(twin)
	copyHosts(copied, s)
	return copied, nil
}

func copyHosts(to, from *placement.State) {
	for op := range placement.OperatorID(from.Problem().NumOperators()) {
		if host, placed := from.Host(op); placed {
			to.Assign(op, host)
		}
	}
}

func sameHosts(a, b *placement.State) bool {
	for op := range placement.OperatorID(a.Problem().NumOperators()) {
		inA, _ := a.Host(op)
		if inB, _ := b.Host(op); inA != inB {
			return false
		}
	}
	return true
}
