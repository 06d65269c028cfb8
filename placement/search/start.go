package search

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/edgesched/edgesched/placement"
)

// start returns the best of the quick ways to complete origin, mended if it does
// not fit. The error says why the solution is not valid, if it is not. The
// solution is nil if there is no point in searching.
func (a annealer) start(ctx context.Context, origin *placement.State, steps int) (best *solution, noFit error) {
	for _, placer := range a.starters {
		s := origin.Clone()
		if err := placer.Place(ctx, s); err != nil {
			noFit = cmp.Or(noFit, err)
		} else {
			best = a.betterOf(best, a.consider(s))
		}
	}
	if best != nil && a.admits(best.grade) {
		return best, nil
	}
	if err := cmp.Or(a.fitsNowhere(ctx), a.tooMuch(noFit)); err != nil {
		return nil, err
	}
	s := origin.Clone()
	if err := a.cram(ctx, s); err != nil {
		return nil, err
	}
	noFit, best = cmp.Or(noFit, a.misfit(s)), a.betterOf(best, a.consider(s))
	a.anneal(ctx, best, a.undivided(), plan{steps: float64(steps), repair: true})
	return best, noFit
}

// fitsNowhere returns an error for an operator that would not fit even if it came first.
func (sp *space) fitsNowhere(ctx context.Context) error {
	for app := range sp.p.Applications() {
		for op := range sp.base.Unplaced(app) {
			if err := ctx.Err(); err != nil {
				return err
			}
			fits := false
			for range sp.base.Candidates(op) {
				fits = true
				break
			}
			if !fits {
				return sp.base.NoFit(op)
			}
		}
	}
	return nil
}

// tooMuch adds the cause to a placer's error if the operators demand more CPU or memory than all hosts have.
func (sp *space) tooMuch(noFit error) error {
	var cpu, memory [2]float64 // what is needed, and what there is
	p := sp.p.Raised()
	for id, op := range sp.operators {
		least, onAccelerator := math.Inf(1), false
		for host := range sp.top.Hosts() {
			service := p.Service(placement.OperatorID(id), host)
			least, onAccelerator = min(least, float64(service.Demand)), onAccelerator || service.Accelerator != ""
		}
		if op.owner == placement.OperatorID(id) && !onAccelerator {
			cpu[0], memory[0] = cpu[0]+least, memory[0]+float64(p.Operator(op.owner).Memory)
		}
	}
	for host := range sp.top.Hosts() {
		cpu[1], memory[1] = cpu[1]+float64(sp.top.Host(host).CPU), memory[1]+float64(sp.top.Host(host).Memory)
	}
	const rounding = 1 + 1e-9
	switch {
	case noFit == nil:
	case cpu[0] > cpu[1]*rounding:
		return fmt.Errorf("the operators demand %.0f%% of all hosts' CPU: %w", math.Ceil(100*cpu[0]/cpu[1]), noFit)
	case memory[0] > memory[1]*rounding:
		return fmt.Errorf("the operators demand %.0f%% of all hosts' memory: %w", math.Ceil(100*memory[0]/memory[1]), noFit)
	}
	return nil
}

// cram completes a state whatever the capacities: the largest operators first,
// each on the host that it fills best or, failing that, overfills least.
func (sp *space) cram(ctx context.Context, s *placement.State) error {
	var left []placement.OperatorID
	var cpu, memory float64
	for app := range sp.p.Applications() {
		for op := range s.Unplaced(app) {
			if info := sp.p.Operator(op); sp.operators[op].free {
				left, cpu, memory = append(left, op), cpu+float64(info.CPU), memory+float64(info.Memory)
			}
		}
	}
	size := func(op placement.OperatorID) float64 {
		info := sp.p.Operator(op)
		return float64(info.CPU)/cmp.Or(cpu, 1) + float64(info.Memory)/cmp.Or(memory, 1)
	}
	slices.SortStableFunc(left, func(a, b placement.OperatorID) int { return cmp.Compare(size(b), size(a)) })
	for _, op := range left {
		if err := ctx.Err(); err != nil {
			return err
		}
		chosen, leastExcess, leastRoom := nowhere, math.Inf(1), 0.0
		for h := range sp.top.Hosts() {
			if !sp.p.Allows(op, h) {
				continue
			}
			s.Try(func() bool {
				s.Assign(op, h)
				if excess, room := s.Excess(h), float64(s.Room(h)); excess < leastExcess || excess == leastExcess && room < leastRoom {
					chosen, leastExcess, leastRoom = h, excess, room
				}
				return false
			})
		}
		if chosen == nowhere {
			return s.NoFit(op)
		}
		s.Assign(op, chosen)
	}
	return nil
}

// misfit names an operator that does not fit its host.
func (sp *space) misfit(s *placement.State) error {
	for i, host := range slices.Backward(layoutOf(s)) {
		if op := placement.OperatorID(i); sp.operators[op].free && !s.Fits(op, host) {
			return s.NoFit(op)
		}
	}
	return s.Check()
}
