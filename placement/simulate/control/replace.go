package control

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/search"
)

// repair finds hosts for the operators that have none, or do not fit their own.
func (c Replacer) repair(ctx context.Context, now *forecast) ([]placement.Assignment, error) {
	o := newObjective(now)
	for _, p := range slices.Compact([]*placement.Problem{now.atMargin.Problem(), now.present.Problem()}) {
		if repaired, err := c.search(ctx, o, p); !errors.As(err, new(*placement.FitError)) {
			return repaired, err
		}
	}
	return o.best(ctx, firstFit(now.present.Clone()))
}

// firstFit puts each operator that has no host on the nearest with room. An
// application that then still lacks all replicas of an operator leaves its hosts to others.
func firstFit(s *placement.State) []placement.Assignment {
	p := s.Problem()
	for app := range p.Applications() {
		for op := range s.Unplaced(app) {
			for candidate := range s.Candidates(op) {
				s.Assign(op, candidate.Host)
				break
			}
		}
		runs := map[string]bool{} // by declared operator
		for op := range p.Operators(app) {
			_, placed := s.Host(op)
			runs[p.Operator(op).Declared] = runs[p.Operator(op).Declared] || placed
		}
		down := slices.Contains(slices.Collect(maps.Values(runs)), false)
		for op := range p.Operators(app) {
			if down && p.Operator(op).Shared == "" {
				s.Unassign(op)
			}
		}
	}
	return s.Assignments()
}

// save returns a placement that saves enough power, or nil.
func (c Replacer) save(ctx context.Context, now *forecast) ([]placement.Assignment, error) {
	o := newObjective(now)
	o.saving = true
	if !slices.ContainsFunc(now.running, now.lacksMargin) { // Otherwise the load may be a rush that has merely lasted.
		o.minutePrice = o.meanPower
	}
	if saved, err := c.search(ctx, o, now.atMargin.Problem()); !errors.As(err, new(*placement.FitError)) {
		return saved, err
	}
	return nil, nil
}

// search places one of the forecast's two problems, and then descends, which takes back the moves that do not pay.
func (c Replacer) search(ctx context.Context, o *objective, p *placement.Problem) ([]placement.Assignment, error) {
	placer := c.Placer
	placer.Steps = cmp.Or(placer.Steps, max(400*p.NumOperators(), 10_000))
	placer.ViolationPrice = cmp.Or(placer.ViolationPrice, newObjective(o.now).price(leastHorizon.Minutes()))
	options := &search.ReplaceOptions{SavePower: true, MovePricer: o}
	replaced, err := placer.ReplaceFrom(ctx, o.now.corrected(p, nil), o.now.present.Assignments(), options)
	if err != nil {
		return nil, err
	}
	return o.best(ctx, replaced.Result.Assignments())
}
