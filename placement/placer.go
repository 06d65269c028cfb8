package placement

import (
	"context"
	"errors"
	"fmt"
)

// A Placer decides where operators run. The package placementtest checks one.
type Placer interface {
	// Place completes the state that it is handed, and leaves the operators that
	// have a host where they are. The same state must give the same placement. It may choose the
	// setting of an open operator that has no host, by giving [Configure] to [State.Apply].
	//
	// If it finds no room for an operator, it returns [State.NoFit]. If ctx has
	// ended before the call, it returns ctx's error. If ctx ends during the call,
	// it soon returns either that error or, with the state complete, nil.
	Place(ctx context.Context, s *State) error
}

// Place runs a placer on a fresh state, then checks and explains its placement.
func Place(ctx context.Context, p *Problem, placer Placer) (*Result, error) {
	if p == nil || placer == nil {
		return nil, errors.New("placing needs a problem and a placer")
	}
	s := NewState(p)
	if err := placer.Place(ctx, s); err != nil {
		return nil, err
	}
	return s.Result()
}

// An Assignment puts one operator on one host.
type Assignment struct {
	Application, Operator, Host string
	// Setting is what a placer has chosen for the operator, if it has [Choices]. Whatever
	// takes assignments honors it, so a placement always travels with its replicas and batches.
	Setting Setting `json:",omitzero"`
}

// String returns text such as "{camera detect pole}".
func (a Assignment) String() string {
	return fmt.Sprintf("{%s %s %s}", a.Application, a.Operator, a.Host)
}

// Assignments returns the hosts of the operators that have one, in declared order.
func (s *State) Assignments() []Assignment {
	all := make([]Assignment, 0, s.p.NumOperators())
	for app := range s.p.Applications() {
		all = s.appendAssignments(all, app)
	}
	return all
}

func (s *State) appendAssignments(all []Assignment, id ApplicationID) []Assignment {
	app, hosts := s.p.apps[id], s.loads.HostOf[s.p.graph.Apps[id].First:]
	for index, replicas := range app.replicas {
		var chosen Setting
		if op := &app.Operators[index]; op.Choices.Chosen != chosen && op.isOpen() {
			chosen = app.setting(index)
		}
		for op := replicas.first; op < replicas.end; op++ {
			if hosts[op] != nowhere {
				all = append(all, Assignment{app.Name, app.compiled.Operators[op].Name, s.p.net.Hosts[hosts[op]].Name, chosen})
			}
		}
	}
	return all
}

// Carry brings a placement over from another problem, by name. It leaves out the
// operators and hosts that are gone, and pins win. Operators that are new have no
// host, and what it assigns need not fit.
//
// If the assignments have settings, the state's problem is p with those that its choices allow.
func (p *Problem) Carry(assignments []Assignment) *State {
	p, _ = p.withSettings(assignments)
	s := NewState(p)
	for _, a := range assignments {
		op, stays := p.Successor(a.Application, a.Operator)
		host, exists := p.top.FindHost(a.Host)
		if stays && exists && s.loads.HostOf[op] == nowhere {
			s.Assign(op, host)
		}
	}
	return s
}

// Evaluate checks a placement made elsewhere against Equation 10 and the rules
// of [State.Fits], and explains it. Pinned operators may be left out. The error
// lists every mistake.
func Evaluate(p *Problem, assignments []Assignment) (*Result, error) {
	if p == nil {
		return nil, errors.New("evaluating needs a problem")
	}
	s, err := p.state(assignments)
	if err != nil {
		return nil, errors.Join(err, s.Check())
	}
	return s.Result()
}

// State returns the state with the pins and these assignments, whether they fit
// or not, and with their settings. The error lists names that are unknown or assigned twice.
func (p *Problem) State(assignments []Assignment) (*State, error) {
	s, err := p.state(assignments)
	if err != nil {
		return nil, err
	}
	return s, nil
}

func (p *Problem) state(assignments []Assignment) (*State, error) {
	p, faults := p.withSettings(assignments)
	s, assigned := NewState(p), make([]bool, p.NumOperators())
	for _, a := range assignments {
		op, knownOperator := p.FindOperator(a.Application, a.Operator)
		host, knownHost := p.top.FindHost(a.Host)
		app, knownApp := p.appIDs[a.Application]
		switch {
		case knownApp && p.apps[app].down != nil: // Its old hosts say nothing.
		case !knownOperator:
			faults = append(faults, fmt.Errorf("%s/%s is not an operator of the problem", a.Application, a.Operator))
		case !knownHost:
			faults = append(faults, fmt.Errorf("%s is assigned to the unknown host %q", p.path(op), a.Host))
		case assigned[op]:
			faults = append(faults, fmt.Errorf("%s is assigned twice", p.path(op)))
		case s.loads.HostOf[op] != host && s.loads.HostOf[op] != nowhere && p.graph.Operators[op].Shared != "":
			faults = append(faults, fmt.Errorf("%s is assigned to %s, but it is shared, and on %s elsewhere", p.path(op), a.Host, p.net.Hosts[s.loads.HostOf[op]].Name))
		default:
			assigned[op] = true
			s.Assign(op, host)
		}
	}
	return s, errors.Join(faults...)
}
