// Package tune searches and simulates in turn. Search places by an estimate and leaves no slack, so
// each round corrects the estimate of every application by what the last simulation measured.
// The packages verified and plan both place in this way.
package tune

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"slices"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/search"
	"github.com/edgesched/edgesched/placement/simulate"
	"github.com/edgesched/edgesched/power"
)

// A Tuner says how to search and how to simulate.
type Tuner struct {
	// Judge is for the placement that is returned. Those before it are judged as Quick.
	Judge  simulate.JudgeOptions
	Rounds int // the most placements to simulate; 0 means 6
	Steps  int // of each search; 0 leaves it to search
	// Worth, if not nil, says whether a placement is worth simulating. The first that is not ends the rounds.
	Worth func(*placement.State) bool
	// Observe, if not nil, is told of each step, with the violations of the best placement so far or -1.
	Observe func(round, rounds int, simulating bool, violations int)
}

// A run is a Tuner at work.
type run struct {
	Tuner
	base        *placement.State // what is placed for good; its corrections are what has been learnt
	fewestMoves bool             // once the SLAs hold, watts are no reason to go on
	waived      []string
	least       map[bound]float64 // the correction that the last miss called for
}

// A proposer returns the placement for a round, given the trial of the last, which is nil at first.
type proposer func(round int, last *Trial) (*Trial, error)

// Corrections err on the safe side, since the next placement will be picked for looking good. They are
// fitted, for few rounds at little expense, to the towns of verified's benchmarks with lower seeds.
const (
	firstCorrection       = 1.05 // before anything is measured
	firstTracedCorrection = 1.25
	caution               = 0.02 // for each round so far
)

// Place returns the best placement that completes s, whose problem must have a queueing model. If ctx
// ends once there is one, it returns that with no error, and it may not have been judged.
func (t Tuner) Place(ctx context.Context, s *placement.State) (*Trial, error) {
	const stream = 0x7665726966696564 // apart from every other use of the seed
	r, random := t.start(s), rand.New(rand.NewPCG(t.Judge.Seed, stream))
	return r.tune(ctx, func(round int, last *Trial) (*Trial, error) {
		next, searcher := r.base.Clone(), search.Placer{Seed: random.Uint64(), Steps: t.Steps}
		p := next.Problem()
		if last == nil {
			for app := range p.Applications() {
				next.Correct(app, firstCorrection)
				if recorded(p, app) {
					next.Correct(app, firstTracedCorrection)
				}
			}
			return &Trial{State: next}, searcher.Place(ctx, next)
		}
		// A move makes what was measured less true, so it must save a share of a mean operator's expense.
		const shareForEachRound = 0.03
		price := last.State.Expense() / power.Watts(max(p.NumOperators(), 1)) * shareForEachRound * power.Watts(round-1)
		searcher.Steps = 1 + cmp.Or(t.Steps, secondSteps(p))/(round-1)
		_, err := searcher.ReplaceFrom(ctx, next, last.State.Assignments(), &search.ReplaceOptions{SavePower: true, MovePrice: price, ChooseSettings: true})
		return &Trial{State: next}, err
	})
}

// secondSteps returns the effort of the second round's search. Later ones are shorter, so that the placement settles.
func secondSteps(p *placement.Problem) int {
	return min(1200*Declared(p), 80_000+50*Declared(p))
}

// Declared counts the operators without their replicas, which add to a search's time but little to its choices.
func Declared(p *placement.Problem) (n int) {
	for op := range placement.OperatorID(p.NumOperators()) {
		if p.Operator(op).Replica == 0 {
			n++
		}
	}
	return n
}

// Replace is Place that stays close to an earlier placement. If that still fits, it is
// simulated first. The trial is nil if no placement was worth simulating.
func (t Tuner) Replace(ctx context.Context, s *placement.State, earlier []placement.Assignment, options search.ReplaceOptions) (*Trial, error) {
	r := t.start(s)
	r.fewestMoves, r.waived = !options.SavePower, options.Waive
	return r.tune(ctx, func(_ int, last *Trial) (*Trial, error) {
		next := r.base.Clone()
		if kept := next.Problem().Carry(earlier); last == nil && kept.Check() == nil && (t.Worth == nil || t.Worth(kept)) {
			next = kept
		}
		replaced, err := search.Placer{Seed: t.Judge.Seed, Steps: t.Steps}.ReplaceFrom(ctx, next, earlier, &options)
		if err != nil {
			return nil, err
		}
		return &Trial{State: next, Moves: replaced.Moves}, nil
	})
}

// Verify judges a placement as Place judges the one that it returns. It need not fit, or be complete.
func (t Tuner) Verify(ctx context.Context, s *placement.State) (*Trial, error) {
	t.Rounds = 1
	r, trial := t.start(s), &Trial{State: s}
	r.announce(1, true, nil)
	if err := r.try(ctx, trial); err != nil {
		return nil, err
	}
	return trial, r.settle(ctx, trial)
}

func (t Tuner) start(s *placement.State) *run {
	t.Rounds = cmp.Or(t.Rounds, 6)
	return &run{Tuner: t, base: s.Clone(), least: map[bound]float64{}}
}

func (r *run) tune(ctx context.Context, propose proposer) (*Trial, error) {
	best, err := r.playRounds(ctx, propose)
	if best != nil && err == nil {
		err = r.settle(ctx, best)
	}
	if best != nil && errors.Is(err, ctx.Err()) {
		return best, nil
	}
	return best, err
}

// playRounds returns the best trial so far, also with an error.
func (r *run) playRounds(ctx context.Context, propose proposer) (best *Trial, _ error) {
	var last *Trial
	for round := 1; round <= r.Rounds; round++ {
		r.announce(round, false, best)
		next, err := propose(round, last)
		if noFit := new(*placement.FitError); best != nil && errors.As(err, noFit) {
			break // A search with few moves may miss the fit that an earlier one found.
		}
		if err != nil || !r.worthTrying(next, last, best) {
			return best, err
		}
		r.announce(round, true, best)
		last, err = next, r.try(ctx, next)
		if best == nil || err == nil && r.rank(last).Compare(r.rank(best)) < 0 {
			best = last
		}
		if err != nil || round == r.Rounds || (r.fewestMoves || r.Judge.Quick) && r.rank(best).Violations == 0 {
			return best, err
		}
		r.learn(last, round)
	}
	return best, nil
}

// worthTrying is false for the placement of the last round, and for one that could beat the best by no more than a trifle.
func (r *run) worthTrying(next, last, best *Trial) bool {
	const trifle = 0.005
	switch {
	case r.Worth != nil && !r.Worth(next.State):
		return false
	case best == nil:
		return true
	}
	if rank := r.rank(best); rank.Violations == 0 && rank.Overloaded == 0 && next.State.Expense() >= rank.Expense*(1-trifle) {
		return false
	}
	return !slices.Equal(next.State.Assignments(), last.State.Assignments())
}

// counted returns the applications whose SLAs count: those that are up, and not waived.
func (r *run) counted(p *placement.Problem) []placement.ApplicationID {
	return slices.DeleteFunc(slices.AppendSeq([]placement.ApplicationID{}, p.Applications()), func(app placement.ApplicationID) bool {
		return p.Down(app) != nil || slices.Contains(r.waived, p.Name(app))
	})
}

func (r *run) options(t *Trial) simulate.JudgeOptions {
	o := r.Judge
	if r.waived != nil {
		o.Applications = r.counted(t.State.Problem())
	}
	return o
}

// try is enough to choose between placements.
func (r *run) try(ctx context.Context, t *Trial) (err error) {
	o := r.options(t)
	if !o.Quick {
		o.Quick, o.Events = true, cmp.Or(o.Events, 100_000)
	}
	t.Judgment, err = simulate.Judge(ctx, t.State, &o)
	return err
}

// settle simulates on for the applications that are still in doubt.
func (r *run) settle(ctx context.Context, t *Trial) error {
	o := r.options(t)
	if o.Quick || o.Duration > 0 || !slices.ContainsFunc(t.Judgment.Findings, func(f simulate.Finding) bool { return f.Verdict == placement.Unknown }) {
		return nil
	}
	o.Earlier, o.Events = t.Judgment, 4*cmp.Or(o.Events, 100_000)
	settled, err := simulate.Judge(ctx, t.State, &o)
	if err == nil {
		t.Judgment = settled
	}
	return err
}

// rank returns that of a placement with the latencies that its trial supports.
func (r *run) rank(t *Trial) placement.Rank {
	p, rank := t.State.Problem(), placement.Rank{Expense: t.State.Expense()}
	if rank.Overloaded, _ = t.State.Congestion(); r.fewestMoves {
		rank.Moves = len(t.Moves)
	}
	for _, app := range r.counted(p) {
		claimed, _ := t.claim(app)
		if f := t.Judgment.Findings[app]; r.Judge.Quick && f.Verdict == placement.Unknown && f.Evidence == placement.Simulated {
			claimed = placement.Rescale(f.Measured, f.SLA, p.SLA(app)) // A quick answer is the likelier one.
		}
		rank.Add(p.Lateness(app, claimed), 1)
	}
	return rank
}

func (r *run) announce(round int, simulating bool, best *Trial) {
	switch {
	case r.Observe == nil:
	case best == nil:
		r.Observe(round, r.Rounds, simulating, -1)
	default:
		r.Observe(round, r.Rounds, simulating, r.rank(best).Violations)
	}
}
