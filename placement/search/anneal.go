package search

import (
	"context"
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/edgesched/edgesched/placement"
)

// An annealer improves solutions in a space toward a goal. Placing, re-placing
// and tracing the trade-off differ in the goals and the districts that they give it.
type annealer struct {
	*space
	goal
	starters []placement.Placer // the best of whose placements it starts from
	random   *rand.Rand
	front    front // which is told of every solution that is graded
}

func (pl Placer) newAnnealer(s *placement.State) annealer {
	starters := []placement.Placer{placement.StormLA{}, placement.Lapse{}, placement.AELS{}}
	return annealer{newSpace(s), newGoal(s.Problem(), pl.ViolationPrice), starters, rand.New(rand.NewPCG(pl.Seed, 0)), noFront{}}
}

func (a annealer) consider(s *placement.State) *solution {
	found := a.solution(s)
	if a.admits(found.grade) {
		a.front.offer(found)
	}
	return found
}

// leastWalks is how many walks a round has even if there are fewer districts.
// It is fixed, not the number of cores, so that the answer is too.
const leastWalks = 8

// A round anneals every district from the best placement so far.
type round struct {
	shareOfSteps, heat float64
	traded             float64 // the part of its steps that then goes to trading hosts, if they have overheads
}

var rounds = []round{{0.5, 1.5, 0.5}, {0.25, 0.4, 0.7}, {0.15, 0.2, 0.5}, {0.1, 0.1, 0}}

// improve spends some rounds' share of the steps on best.
func (a annealer) improve(ctx context.Context, best *solution, steps int, rounds []round) {
	for _, round := range rounds {
		share, traded := round.shareOfSteps*float64(steps), 0.0
		if a.mindsOverheads() {
			traded = round.traded * share
		}
		a.anneal(ctx, best, a.divide(ctx), plan{steps: share - traded, heat: round.heat})
		if traded > 0 {
			a.tradeHosts(ctx, best, traded)
		}
	}
	// Where electricity is free, watts only break ties, and walks that are tuned to prices cannot see them.
	if a.p.Billed() && a.p.Options().Electricity == 0 && !a.fewestMoves {
		byWatts := *a.space
		byWatts.expenseUnit, byWatts.overheads, a.space = a.powerUnit, nil, &byWatts
		a.anneal(ctx, best, a.divide(ctx), plan{steps: float64(steps) / 8, heat: 1})
	}
}

// anneal shares a plan's steps among the districts, and walks them wave by wave.
func (a annealer) anneal(ctx context.Context, best *solution, districts []*district, p plan) {
	focus := 0
	for _, d := range districts {
		focus += len(d.focus)
	}
	for _, wave := range a.waves(districts) {
		var jobs []job
		for _, d := range wave {
			repeats := (leastWalks + len(districts) - 1) / len(districts)
			for i := range repeats {
				own := p
				own.lenient, own.thrifty, own.steps = i%4 == 3, i%2 == 1, p.steps*float64(len(d.focus))/float64(focus*repeats)
				jobs = append(jobs, job{d, own, a.random.Uint64()})
			}
		}
		a.walkAll(ctx, best, jobs)
	}
}

// A job is a walk that has yet to start.
type job struct {
	district *district
	plan     plan
	seed     uint64
}

// walkAll walks from best in parallel. It merges what the walks find in their
// order, so that the outcome does not depend on timing.
func (a annealer) walkAll(ctx context.Context, best *solution, jobs []job) {
	var (
		workers sync.WaitGroup
		next    atomic.Int64
	)
	findings := make([][]finding, len(jobs))
	for range min(runtime.GOMAXPROCS(0), len(jobs)) {
		workers.Go(func() {
			for i := int(next.Add(1) - 1); i < len(jobs) && ctx.Err() == nil; i = int(next.Add(1) - 1) {
				findings[i] = a.newWalk(best, jobs[i].district, rand.NewPCG(jobs[i].seed, 0)).run(ctx, jobs[i].plan)
			}
		})
	}
	workers.Wait()
	for i, found := range findings {
		for _, f := range found {
			a.merge(best, jobs[i].district.free, f)
		}
	}
}

// merge keeps a finding if the whole placement gains by it. A walk cannot know
// that, since it sees neither the other walks nor distant applications.
func (a annealer) merge(best *solution, free []placement.OperatorID, f finding) {
	best.state.Try(func() bool {
		for i, op := range free {
			best.state.Assign(op, f.hosts[i])
		}
		if best.state.TotalExcess() > best.grade.excess && best.grade.moves <= a.maxMoves {
			return false
		}
		merged := a.consider(best.state)
		if !a.better(merged.grade, best.grade) {
			return false
		}
		best.grade = merged.grade
		return true
	})
}
