package search

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/edgesched/edgesched/placement"
)

// leastWalks is how many walks a round has even if there are fewer districts.
// It is fixed, not the number of cores, so that the answer is too.
const leastWalks = 8

// A round anneals every district from the best placement so far.
type round struct{ shareOfSteps, heat float64 }

var rounds = []round{{0.5, 1.5}, {0.25, 0.4}, {0.15, 0.2}, {0.1, 0.1}}

// defaultSteps is more per operator for a small problem, since its walks repeat
// one another and cost little.
func defaultSteps(free int) int { return max(500*free, min(3000*free, 500_000), 30_000) }

// run returns the best valid solution that it finds before its steps or ctx end.
func (j *job) run(ctx context.Context) (*solution, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	best, noFit := j.start(ctx)
	if best == nil {
		return nil, noFit
	}
	if best.grade.overload > 0 {
		j.anneal(ctx, best, j.undivided(), plan{steps: float64(j.steps), repair: true})
	}
	if j.maxMoves < math.MaxInt && !j.fewestMoves {
		best = j.mendFirst(ctx, best)
	}
	// The rival starts late, since the better the best is, the sooner it drops out.
	j.improve(ctx, best, j.steps, rounds[:1])
	rival := make(chan *placement.State, 1)
	if j.home == nil {
		go func(s *placement.State) { rival <- j.rival(ctx, s) }(j.base.Clone())
	} else {
		close(rival)
	}
	j.improve(ctx, best, j.steps, rounds[1:])
	if s := <-rival; s != nil {
		best = j.betterOf(best, j.solution(s))
	}
	switch {
	case j.admits(best.grade):
		return best, nil
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case j.maxMoves < math.MaxInt:
		return nil, fmt.Errorf("search: found no placement within %d moves, though with more, %w", j.maxMoves, noFit)
	}
	return nil, noFit
}

// improve spends some rounds' share of the steps on best.
func (j *job) improve(ctx context.Context, best *solution, steps int, rounds []round) {
	for _, round := range rounds {
		j.anneal(ctx, best, j.divide(ctx), plan{steps: round.shareOfSteps * float64(steps), heat: round.heat})
	}
}

// anneal walks each district from a snapshot of best, and merges what they find
// in a fixed order, so that the outcome does not depend on timing.
func (j *job) anneal(ctx context.Context, best *solution, districts []*district, p plan) {
	if len(districts) == 0 || ctx.Err() != nil {
		return
	}
	replicas := (leastWalks + len(districts) - 1) / len(districts)
	snapshot, seed := solution{best.state.Clone(), best.grade}, j.random.Uint64()
	findings := make([]chan []finding, len(districts)*replicas)
	for i := range findings {
		findings[i] = make(chan []finding, 1)
	}
	var (
		workers sync.WaitGroup
		next    atomic.Int64
	)
	for range min(runtime.GOMAXPROCS(0), len(findings)) {
		workers.Go(func() {
			for i := int(next.Add(1) - 1); i < len(findings); i = int(next.Add(1) - 1) {
				if district, own := districts[i/replicas], p; ctx.Err() == nil {
					own.lenient = i%replicas%4 == 3
					own.steps *= float64(len(district.free)) / float64(j.free*replicas)
					findings[i] <- newWalk(j, snapshot, district, rand.NewPCG(seed, uint64(i))).run(ctx, own)
				}
				close(findings[i])
			}
		})
	}
	for i, found := range findings {
		for _, f := range <-found {
			j.merge(best, districts[i/replicas].free, f)
		}
	}
	workers.Wait()
}

// merge keeps a finding if the whole placement gains by it. A walk cannot know
// that, since it sees neither the other walks nor distant applications.
func (j *job) merge(best *solution, free []placement.OperatorID, f finding) {
	best.state.Try(func() bool {
		for i, op := range free {
			best.state.Assign(op, f.hosts[i])
		}
		merged := j.solution(best.state)
		if !j.better(merged.grade, best.grade) {
			return false
		}
		best.grade = merged.grade
		return true
	})
}
