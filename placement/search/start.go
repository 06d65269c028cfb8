package search

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/edgesched/edgesched/placement"
)

// start returns the best of the quick placements, which may be over capacity,
// and an error to give if that cannot be mended. The solution is nil if there
// is no point in searching.
func (j *job) start(ctx context.Context) (best *solution, noFit error) {
	origins := []*placement.State{j.base}
	if j.home != nil {
		origins = []*placement.State{j.atHome(), j.base}
	}
	for _, origin := range origins {
		for _, placer := range []placement.Placer{placement.StormLA{}, placement.Lapse{}, placement.AELS{}} {
			s := origin.Clone()
			if err := placer.Place(ctx, s); err != nil {
				noFit = cmp.Or(noFit, err)
			} else {
				best = j.betterOf(best, j.solution(s))
			}
		}
	}
	if best != nil && j.admits(best.grade) {
		return best, nil
	}
	if err := j.hopeless(ctx); err != nil {
		return nil, err
	}
	s := origins[0].Clone()
	if err := j.cram(ctx, s); err != nil {
		return nil, err
	}
	best = j.betterOf(best, j.solution(s))
	return best, cmp.Or(noFit, j.blame(s))
}

// hopeless returns an error for an operator that would not fit even if it came first.
func (j *job) hopeless(ctx context.Context) error {
	for app := range j.p.Applications() {
		for op := range j.base.Unplaced(app) {
			if err := ctx.Err(); err != nil {
				return err
			}
			fits := false
			for range j.base.Candidates(op) {
				fits = true
				break
			}
			if !fits {
				return j.base.NoFit(op)
			}
		}
	}
	return nil
}

// cram completes a state whatever the capacities: the largest operators first,
// each on the host that it fills best or, failing that, overloads least.
func (j *job) cram(ctx context.Context, s *placement.State) error {
	var left []placement.OperatorID
	for app := range j.p.Applications() {
		left = slices.AppendSeq(left, s.Unplaced(app))
	}
	size := func(r resources) float64 { return r.cpu/j.typical.cpu + r.memory/j.typical.memory }
	slices.SortStableFunc(left, func(a, b placement.OperatorID) int {
		return cmp.Compare(size(j.operators[b].demand), size(j.operators[a].demand))
	})
	for _, op := range left {
		if err := ctx.Err(); err != nil {
			return err
		}
		chosen, leastExcess, leastRoom := nowhere, math.Inf(1), 0.0
		for h := range j.top.Hosts() {
			load, capacity := loadOn(s, h).plus(j.operators[op].demand, 1), j.hosts[h].capacity
			excess, room := j.excess(load, capacity), size(capacity)-size(load)
			if (excess < leastExcess || excess == leastExcess && room < leastRoom) && j.p.Allows(op, h) {
				chosen, leastExcess, leastRoom = h, excess, room
			}
		}
		s.Assign(op, chosen)
	}
	return nil
}

// blame names an operator on a host that is over capacity.
func (j *job) blame(s *placement.State) error {
	for i, host := range slices.Backward(layoutOf(s)) {
		if j.operators[i].free && s.Load(host).Overloaded {
			return s.NoFit(placement.OperatorID(i))
		}
	}
	return s.Check()
}

// atHome returns the base state with every operator back on its earlier host,
// whether it still fits or not.
func (j *job) atHome() *placement.State {
	s := j.base.Clone()
	for op, host := range j.home {
		if host != nowhere {
			s.Assign(placement.OperatorID(op), host)
		}
	}
	return s
}
