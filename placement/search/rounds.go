package search

import (
	"context"
	"os"
	"runtime"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/edgesched/edgesched/placement"
)

func tune(name string, def float64) float64 {
	if v, err := strconv.ParseFloat(os.Getenv(name), 64); err == nil {
		return v
	}
	return def
}

var leastWalks = int(tune("WALKS", 8))

// A round anneals every district from the best placement so far.
type round struct {
	share float64 // of the steps
	heat  float64 // the first temperature, in watt units
}

var rounds = []round{{tune("S1", 0.5), tune("H1", 1)}, {tune("S2", 0.25), tune("H2", 0.4)}, {tune("S3", 0.15), tune("H3", 0.2)}, {tune("S4", 0.1), tune("H4", 0.1)}}

func (j *job) defaultSteps() int {
	return int(tune("STEPS", 2e6))
}

// improve spends the job's steps on best.
func (j *job) improve(ctx context.Context, best *solution) {
	steps := j.steps
	if steps == 0 {
		steps = j.defaultSteps()
	}
	for _, r := range rounds {
		d := j.divide(ctx)
		j.anneal(ctx, best, d, plan{steps: r.share * float64(steps), heat: r.heat})
	}
}

// A plan says how to anneal.
type plan struct {
	steps float64
	heat  float64
}

// anneal walks each district from a snapshot of best, and merges what they find
// in a fixed order, so that the outcome does not depend on timing.
func (j *job) anneal(ctx context.Context, best *solution, d division, p plan) {
	if len(d.districts) == 0 || ctx.Err() != nil {
		return
	}
	replicas, free := (leastWalks+len(d.districts)-1)/len(d.districts), 0
	for _, district := range d.districts {
		free += len(district.free)
	}
	snapshot, seed := solution{best.state.Clone(), best.grade}, j.random.Uint64()
	findings := make([]chan []finding, len(d.districts)*replicas)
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
				if district := d.districts[i/replicas]; ctx.Err() == nil {
					own := p
					own.steps *= float64(len(district.free)) / float64(free*replicas)
					findings[i] <- newWalk(j, snapshot, district, d.owner, seed, uint64(i)).run(ctx, own)
				}
				close(findings[i])
			}
		})
	}
	for i, found := range findings {
		for _, f := range <-found {
			j.merge(best, d.districts[i/replicas].free, f)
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

type archive struct{}

func (a *archive) offerState(*solution) {}
