package search

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/edgesched/edgesched/placement"
)

// A replacer is an annealer whose goal is to keep operators at home.
type replacer struct {
	annealer
	placer  Placer
	options ReplaceOptions
	earlier []placement.Assignment
}

func newReplacer(pl Placer, s *placement.State, earlier []placement.Assignment, o ReplaceOptions, broken map[string]time.Duration) replacer {
	r := replacer{pl.newAnnealer(s), pl, o, earlier}
	r.fewestMoves = !o.SavePower
	if r.fewestMoves {
		r.violationPrice = 0
	}
	if o.MaxMoves != nil {
		r.maxMoves = *o.MaxMoves
	}
	for _, a := range earlier {
		op, stays := r.p.Successor(a.Application, a.Operator)
		host, exists := r.top.FindHost(a.Host)
		if stays && exists && r.operators[r.operators[op].owner].free && s.Fits(op, host) {
			r.home[r.operators[op].owner] = host
		}
	}
	for name, took := range broken {
		if app, known := r.p.FindApplication(name); known {
			r.waived[app] = max(took, r.anyLatency())
		}
	}
	for _, name := range o.Waive {
		if app, known := r.p.FindApplication(name); known {
			r.waived[app] = r.anyLatency()
		}
	}
	r.movePrices = newMovePrices(r.space, r.home, o)
	return r
}

// replace completes s. Broken has the latencies of the applications whose SLAs were broken before the change, if those are put up with.
func (pl Placer) replace(ctx context.Context, s *placement.State, earlier []placement.Assignment, o ReplaceOptions, broken map[string]time.Duration) (*Replacement, error) {
	if err := cmp.Or(pl.check(ctx), o.check()); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(earlier, func(a placement.Assignment) bool { return a.Setting != placement.Setting{} }) {
		if err := adoptSettings(s, s.Problem().Carry(earlier).Problem()); err != nil {
			return nil, err
		}
	}
	r := newReplacer(pl, s, earlier, o, broken)
	best, err := r.run(ctx)
	if noFit := new(*placement.FitError); o.ChooseSettings && (errors.As(err, noFit) || err == nil && slices.Contains(r.late(best.state), true)) {
		solve := func(base *placement.State, _ []placement.Assignment, share float64) *solution {
			brief := newReplacer(pl, base, earlier, o, broken)
			brief.placer.Steps = 1 + int(share*float64(pl.steps(brief.space)))
			found, _ := brief.run(ctx)
			return found
		}
		chosen, refusal := designer{goal: r.goal, solve: solve, mending: true}.choose(ctx, &design{base: s.Clone(), found: best}, lateOnes(best, choosable(s)))
		if refusal != nil {
			return nil, refusal
		}
		if chosen.found != best {
			r, best, err = newReplacer(pl, chosen.base, earlier, o, broken), chosen.found, nil
		}
	}
	if err := cmp.Or(r.movePrices.fault(), err); err != nil {
		return nil, err
	}
	if err := best.complete(s); err != nil {
		return nil, err
	}
	result, err := s.Result()
	if err != nil {
		return nil, err
	}
	return &Replacement{Result: result, Moves: r.movesTo(best.state)}, nil
}

func (r replacer) movesTo(s *placement.State) (moves []Move) {
	seen := map[placement.OperatorID]bool{} // A shared operator moves once.
	for _, a := range r.earlier {
		op, stays := r.p.Successor(a.Application, a.Operator)
		if !stays || seen[r.operators[op].owner] {
			continue
		}
		seen[r.operators[op].owner] = true
		if to := r.top.Host(hostOf(s, op)).Name; to != a.Host {
			moves = append(moves, Move{
				Application: a.Application, Operator: r.p.Operator(op).Name, From: a.Host, To: to, Forced: r.home[r.operators[op].owner] == nowhere,
			})
		}
	}
	return moves
}

func (r replacer) run(ctx context.Context) (*solution, error) {
	best, noFit := r.repair(ctx)
	if best == nil {
		return nil, noFit
	}
	switch steps := r.placer.steps(r.space); {
	case r.fewestMoves:
		r.mend(ctx, best)
	case r.maxMoves == math.MaxInt:
		r.improve(ctx, best, steps, rounds)
	default:
		// A limited number of moves goes to SLAs before it goes to small savings.
		thrifty, mended := r, &solution{best.state.Clone(), best.grade}
		thrifty.fewestMoves, thrifty.violationPrice = true, 0
		thrifty.improve(ctx, mended, steps/2, rounds)
		best = r.betterOf(best, mended)
		r.improve(ctx, best, steps-steps/2, rounds)
	}
	switch {
	case r.admits(best.grade):
		return best, nil
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case r.maxMoves == math.MaxInt:
		return nil, noFit
	}
	unlimited := r
	unlimited.maxMoves, unlimited.fewestMoves, unlimited.violationPrice = math.MaxInt, true, 0
	unlimited.waived, unlimited.freeViolations = slices.Repeat([]time.Duration{r.anyLatency()}, len(r.waived)), len(r.waived)
	enough, err := unlimited.run(ctx)
	if err != nil || r.admits(enough.grade) {
		return enough, err
	}
	return nil, fmt.Errorf("search: MaxMoves is %d, but the fewest moves found to be enough are %d: %w", r.maxMoves, enough.grade.moves, noFit)
}

// repair keeps what fits, places the rest by AELS, and then chooses better who
// leaves each host and where to. If that fails, or moves too many,
// it starts from every operator at home, whether it fits or not.
func (r replacer) repair(ctx context.Context) (best *solution, noFit error) {
	s := r.base.Clone()
	for i, host := range r.home {
		if op := placement.OperatorID(i); host != nowhere && s.Fits(op, host) {
			s.Assign(op, host)
		}
	}
	if (placement.AELS{}).Place(ctx, s) == nil || r.fitsNowhere(ctx) == nil && r.cram(ctx, s) == nil {
		best = r.betterOf(r.solution(s), r.solution(r.relieve(ctx, s)))
		if r.admits(best.grade) {
			return best, nil
		}
	}
	steps := r.placer.steps(r.space)
	best, noFit = r.start(ctx, r.home.applyTo(r.base.Clone()), steps)
	if best != nil && !r.admits(best.grade) && r.maxMoves == math.MaxInt {
		afresh, _ := r.start(ctx, r.base, steps)
		best = r.betterOf(best, afresh)
	}
	return best, noFit
}

// mend anneals around the applications whose SLAs are to be mended or, if there
// are none, around those that have moved. Each pass leaves out what the last has mended.
func (r replacer) mend(ctx context.Context, best *solution) {
	const stepsPerOperator, passes = 100, 4
	steps := r.placer.Steps
	for range passes {
		focus := r.late(best.state)
		if !slices.Contains(focus, true) {
			focus = r.displaced(best.state)
		}
		districts := r.around(ctx, focus)
		if steps == 0 {
			for _, d := range districts {
				steps += stepsPerOperator * len(d.focus)
			}
			steps = max(steps, leastSteps)
		}
		r.anneal(ctx, best, districts, plan{steps: float64(steps) / passes, heat: rounds[0].heat})
	}
}

func (r replacer) late(s *placement.State) []bool {
	late := make([]bool, r.p.NumApplications())
	for app := range r.p.Applications() {
		late[app] = r.p.Down(app) == nil && s.Latency(app) > r.target(r.p, app)
	}
	return late
}

func (r replacer) displaced(s *placement.State) []bool {
	displaced := make([]bool, r.p.NumApplications())
	for i, home := range r.home {
		host := hostOf(s, placement.OperatorID(i))
		if op := r.operators[i]; op.free && (host != home || s.Excess(host) > 0) {
			displaced[op.app] = true
		}
	}
	return displaced
}
