package online

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/edgesched/edgesched/placement"
)

// A transaction works on copies of a system's state, which it replaces only in the end.
type transaction struct {
	*System
	ctx     context.Context
	next    *placement.State
	outcome Outcome
}

func (t *transaction) commit() {
	o, p := &t.outcome, t.next.Problem()
	t.state, t.local = t.next, isLocal(p)
	t.totals.Admitted, t.totals.Rejected = t.totals.Admitted+len(o.Admitted), t.totals.Rejected+len(o.Rejected)
	t.totals.Evicted, t.totals.Moves = t.totals.Evicted+len(o.Evicted), t.totals.Moves+len(o.Moves)
	if t.ids == nil {
		t.ids = map[string]placement.ApplicationID{}
	}
	clear(t.ids)
	for app := range p.Applications() {
		t.ids[p.Name(app)] = app
	}
}

func isLocal(p *placement.Problem) bool {
	for at := range p.Topology().Switches() {
		if !p.Topology().Connected(0, at) {
			return false
		}
	}
	for op := range placement.OperatorID(p.NumOperators()) {
		if p.Operator(op).Shared != "" {
			return false
		}
	}
	return true
}

// change makes changes other than arrivals, at one instant.
func (t *transaction) change(changes []placement.Change) error {
	before := t.next
	t.next = before.Clone()
	if err := t.next.Apply(changes...); err != nil || t.next.Valid() {
		return err
	}
	return t.repair(before.Assignments(), changes)
}

// repair makes the next state valid. It evicts the applications for which the placer finds no room.
func (t *transaction) repair(before []placement.Assignment, changes []placement.Change) error {
	for !t.next.Valid() {
		placed, refusal, err := t.complete(t.next, changes)
		if err != nil {
			return err
		}
		if refusal == nil {
			t.next = placed
			break
		}
		t.outcome.Evicted = append(t.outcome.Evicted, *refusal)
		if err := t.next.Apply(placement.Remove(refusal.Application)); err != nil {
			return err
		}
	}
	t.noteMoves(before)
	return nil
}

// admit places arrivals together or, failing that, one by one.
func (t *transaction) admit(arrivals []placement.Change) error {
	next := t.next.Clone()
	if err := next.Apply(arrivals...); err != nil {
		return err
	}
	placed, refusal, err := t.complete(next, arrivals)
	if err == nil && refusal == nil && t.options.KeepSLAs {
		refusal = brokenSLA(t.next, placed)
	}
	switch {
	case err != nil:
		return err
	case refusal == nil:
		before := t.next
		t.next = placed
		for _, c := range arrivals {
			t.outcome.Admitted = append(t.outcome.Admitted, c.Deployed.Name)
		}
		if slices.ContainsFunc(arrivals, func(c placement.Change) bool { return runs(before, c.Deployed.Name) }) || !t.local {
			t.noteMoves(before.Assignments())
		}
	case len(arrivals) == 1:
		t.outcome.Rejected = append(t.outcome.Rejected, Rejection{Application: arrivals[0].Deployed.Name, Reason: refusal.Reason})
	default:
		for i := range arrivals {
			if err := t.admit(arrivals[i : i+1]); err != nil {
				return err
			}
		}
	}
	return nil
}

func runs(s *placement.State, application string) bool {
	_, found := s.Problem().FindApplication(application)
	return found
}

// complete returns a valid copy of a state that some changes have led to, or else an application that stands in the way.
func (t *transaction) complete(s *placement.State, changes []placement.Change) (*placement.State, *Rejection, error) {
	p := s.Problem()
	for app := range p.Applications() {
		if cause := p.Down(app); cause != nil {
			return nil, &Rejection{Application: p.Name(app), Reason: cause}, nil
		}
	}
	s = s.Clone()
	if pinned, stuck := displace(s, changes); stuck {
		return nil, &Rejection{Application: p.Name(p.Operator(pinned).Application), Reason: s.NoFit(pinned)}, nil
	}
	if s.Valid() {
		return s, nil, nil
	}
	placed := s.Clone()
	err := t.place(placed)
	if noFit := new(placement.FitError); errors.As(err, &noFit) && runs(s, noFit.Application) {
		return nil, &Rejection{Application: noFit.Application, Reason: err}, nil
	}
	if err == nil {
		err = checkPlacer(s, placed)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("online: the placer: %w", err)
	}
	return placed, nil, nil
}

// displace takes operators off the hosts that they no longer fit: first those of the applications that have
// changed, and then those of the others, from the highest ID down. It returns a pinned one if that is not enough.
func displace(s *placement.State, changes []placement.Change) (pinned placement.OperatorID, stuck bool) {
	if s.TotalExcess() == 0 {
		return 0, false
	}
	p := s.Problem()
	var changed []placement.OperatorID
	for _, c := range changes {
		name := c.Application
		if c.Deployed != nil {
			name = c.Deployed.Name
		}
		if app, stays := p.FindApplication(name); stays {
			changed = slices.AppendSeq(changed, p.Operators(app))
		}
	}
	var all []placement.OperatorID
	for op := range placement.OperatorID(p.NumOperators()) {
		all = append(all, op)
	}
	// What has changed pays for it, so a pinned arrival on a full host pushes nobody off.
	for _, ops := range [][]placement.OperatorID{changed, all} {
		for _, takePinned := range []bool{false, true} {
			for _, op := range slices.Backward(ops) {
				if host, placed := s.Host(op); !placed || s.Fits(op, host) || p.Operator(op).Pinned != takePinned {
					continue
				}
				if s.Unassign(op); takePinned {
					return op, true
				}
			}
		}
	}
	return 0, false
}

func (t *transaction) place(s *placement.State) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("it panicked: %v", cause)
		}
	}()
	return t.placer.Place(t.ctx, s)
}

// checkPlacer makes sure that a placer has completed a state, and has moved nothing.
func checkPlacer(before, after *placement.State) error {
	if !after.Valid() {
		return fmt.Errorf("its placement is not valid: %w", after.Check())
	}
	p, q := before.Problem(), after.Problem()
	for op := range placement.OperatorID(p.NumOperators()) {
		was, placed := before.Host(op)
		if !placed {
			continue
		}
		same, stays := op, true
		if p != q { // It has chosen a setting.
			same, stays = q.Successor(p.Name(p.Operator(op).Application), p.Operator(op).Name)
		}
		if now, _ := after.Host(same); !stays || now != was {
			return fmt.Errorf("it moved %s/%s, which had a host", p.Name(p.Operator(op).Application), p.Operator(op).Name)
		}
	}
	return nil
}

// brokenSLA names an application that misses its SLA after an arrival, and did not before.
func brokenSLA(before, after *placement.State) *Rejection {
	p, earlier := after.Problem(), before.Problem()
	for app := range p.Applications() {
		if after.Latency(app) <= p.SLA(app) {
			continue
		}
		name := p.Name(app)
		if old, ran := earlier.FindApplication(name); !ran || before.Latency(old) <= earlier.SLA(old) {
			return &Rejection{Application: name, Reason: fmt.Errorf("%w: that of %s, which is %v", ErrSLA, name, p.SLA(app))}
		}
	}
	return nil
}

func (t *transaction) noteMoves(before []placement.Assignment) {
	p := t.next.Problem()
	for _, a := range before {
		if op, stays := p.Successor(a.Application, a.Operator); stays {
			if host, _ := t.next.Host(op); p.Topology().Host(host).Name != a.Host {
				t.outcome.Moves = append(t.outcome.Moves, Move{Application: a.Application, Operator: p.Operator(op).Name, From: a.Host, To: p.Topology().Host(host).Name})
			}
		}
	}
}
