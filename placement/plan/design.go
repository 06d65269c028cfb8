package plan

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/internal/tune"
	"github.com/edgesched/edgesched/placement/simulate"
)

// A design is a placement with its settings and its spares, and what its own simulation
// showed. It is immutable, so questions about it may be asked from several goroutines.
type design struct {
	*planner
	// fixed is the problem with no setting left open. Applications that do not run are up in it.
	fixed       *placement.Problem
	assignments []placement.Assignment
	spares      []string
	fatal       []string // the hosts whose loss it does not survive even with those
	judgment    *simulate.Judgment
	findings    []simulate.Finding // by application
	corrections map[string]float64
}

// newDesign takes what a tuner returns.
func (pl *planner) newDesign(t *tune.Trial, err error) (*design, error) {
	if err == nil && t.Judgment == nil {
		err = context.Canceled // Only the end of its context keeps a tuner from judging.
	}
	if err != nil {
		return nil, err
	}
	p := t.State.Problem()
	d := &design{planner: pl, judgment: t.Judgment, findings: slices.Clone(t.Judgment.Findings), corrections: t.Corrections()}
	s := t.State.Clone()
	var chosen []placement.Change
	for open := range p.OpenOperators() {
		chosen = append(chosen, placement.Configure(open.Application, open.Operator, open.Setting))
	}
	if err := s.Apply(chosen...); err != nil {
		return nil, err
	}
	d.assignments = s.Assignments()
	d.fixed, err = pl.problem.Derive(func(draft *placement.Draft) {
		draft.Apply(chosen...)
		for _, app := range draft.Applications {
			for i := range app.Operators {
				op := &app.Operators[i]
				if c := op.Choices.Chosen; c != (placement.Setting{}) {
					op.Replicas, op.Batch.Count, op.Batch.Within, op.Choices = c.Replicas, c.Count, c.Within, placement.Choices{}
				}
			}
		}
	})
	for app := range p.Applications() {
		// An overload says more than that an operator does not fit.
		if f, why := &d.findings[app], misfit(s, app); why != "" && (f.Evidence == placement.Simulated || f.Verdict != Missed) {
			f.Verdict, f.Why = Down, why
		}
	}
	return d, err
}

func settingOf(op placement.OperatorInfo) placement.Setting {
	return placement.Setting{Replicas: op.Replicas, Count: op.Batch.Count, Within: op.Batch.Within}
}

// misfit names an operator of the application that does not fit its host, if there is one.
func misfit(s *placement.State, app placement.ApplicationID) (why string) {
	p := s.Problem()
	for op := range p.Operators(app) {
		if id, placed := s.Host(op); placed && !s.Fits(op, id) {
			return fmt.Sprintf("%s does not fit %s", p.Operator(op).Name, p.Topology().Host(id).Name)
		}
	}
	return ""
}

// state returns the design as it runs, with its spares bought.
func (d *design) state() *placement.State {
	p, err := d.fixed.Apply(each(d.spares, placement.BuyHost)...)
	if err == nil {
		var s *placement.State
		if s, err = running(p, d.assignments); err == nil {
			return s
		}
	}
	panic(err) // Neither buying a host nor giving an application up can make a problem wrong.
}

// mustHold reports whether an application's SLA counts when something changes. The others need only run.
func (d *design) mustHold(app placement.ApplicationID) bool {
	return d.findings[app].Verdict == Held || d.findings[app].Verdict == Unknown
}

func (d *design) kept() bool {
	return !slices.ContainsFunc(d.findings, func(f simulate.Finding) bool { return f.Verdict != Held })
}

// running returns the part of a placement that can run. Its problem is p, but with each
// application down that has an operator none of whose replicas has a host that it may use.
func running(p *placement.Problem, assignments []placement.Assignment) (*placement.State, error) {
	s, reasons := carry(p, assignments), map[string]error{}
	p = s.Problem()
	for app := range p.Applications() {
		left := 0
		for op := range p.Operators(app) {
			info := p.Operator(op)
			if _, placed := s.Host(op); info.Replica == 0 && !placed {
				left = 0
			} else if placed {
				left = 1
			}
			if info.Replica == info.Replicas-1 && left == 0 {
				reasons[p.Name(app)] = whyStopped(p, op-placement.OperatorID(info.Replica), assignments)
				break
			}
		}
	}
	if len(reasons) == 0 {
		return s, nil
	}
	q, err := p.Derive(func(d *placement.Draft) {
		d.KeepSettings()
		for name, why := range reasons {
			d.TakeDown(name, why)
		}
	})
	if err != nil {
		return nil, err
	}
	return carry(q, assignments), nil
}

// carry is Carry without the operators that may no longer be where they were.
func carry(p *placement.Problem, assignments []placement.Assignment) *placement.State {
	s := p.Carry(assignments)
	for op := range placement.OperatorID(s.Problem().NumOperators()) {
		if host, placed := s.Host(op); placed && !s.Problem().Allows(op, host) {
			s.Unassign(op)
		}
	}
	return s
}

// unplaced names the operators that have no host, and one that is shared by its first application.
func unplaced(s *placement.State) (names []string) {
	p, named := s.Problem(), map[string]bool{}
	for app := range p.Applications() {
		for op := range s.Unplaced(app) {
			info := p.Operator(op)
			if key := fmt.Sprint(info.Shared, "#", info.Replica); info.Shared == "" || !named[key] {
				named[key], names = true, append(names, p.Name(app)+"/"+info.Name)
			}
		}
	}
	return names
}

func whyStopped(p *placement.Problem, op placement.OperatorID, assignments []placement.Assignment) error {
	name := p.Operator(op).Name
	for _, a := range assignments {
		if successor, found := p.Successor(a.Application, a.Operator); !found || successor != op {
			continue
		}
		if _, found := p.Topology().FindHost(a.Host); !found {
			return fmt.Errorf("%s is on %s, which is gone", name, a.Host)
		}
		return fmt.Errorf("%s is on %s, which is cut off from its sources or ruled out", name, a.Host)
	}
	return errors.New(name + " has no host in the saved placement")
}

func each[From, To any](items []From, convert func(From) To) (converted []To) {
	for _, item := range items {
		converted = append(converted, convert(item))
	}
	return converted
}
