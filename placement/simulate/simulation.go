package simulate

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/edgesched/edgesched/placement"
)

// A Simulation is a running system that its caller advances, changes and places
// again, in any order. It belongs to one goroutine at a time. Make one with [New].
type Simulation struct {
	engine  *engine
	problem *placement.Problem
	margin  placement.Margin // that the problem has whenever it can
	now     time.Duration
	// homes remembers the hosts of operators while they or their hosts are down.
	homes map[member]string
}

// New starts a simulation with empty queues. The placement need not fit, and
// may leave out pinned operators.
func New(p *placement.Problem, assignments []placement.Assignment, seed uint64) (*Simulation, error) {
	state, err := completeState(p, assignments)
	if err != nil {
		return nil, err
	}
	s := &Simulation{engine: newEngine(seed), problem: state.Problem(), margin: p.Options().Margin, homes: map[member]string{}}
	if err := s.Place(assignments); err != nil {
		return nil, err
	}
	return s, nil
}

// completeState returns the state of a placement in which every operator has a host, and the problem no vacancies.
func completeState(p *placement.Problem, assignments []placement.Assignment) (s *placement.State, err error) {
	if p == nil {
		return nil, errors.New("simulate: the problem is nil")
	}
	if len(slices.Collect(p.Applications())) < p.NumApplications() {
		p, err = p.Derive(nil)
	}
	if err == nil {
		s, err = p.State(assignments)
	}
	if err != nil {
		return nil, fmt.Errorf("simulate: %w", err)
	}
	p = s.Problem()
	for app := range p.Applications() {
		for op := range s.Unplaced(app) {
			return nil, fmt.Errorf("simulate: %s/%s has no host", p.Name(app), p.Operator(op).Name)
		}
	}
	return s, nil
}

// Now returns the simulated time that has passed.
func (s *Simulation) Now() time.Duration { return s.now }

// Advance lets time pass, and returns what was measured in it. Its verdicts are on the events of
// that time alone, and not on the steady state. If ctx ends, it soon returns ctx's error, and so does every later call.
func (s *Simulation) Advance(ctx context.Context, d time.Duration) (*Result, error) {
	if d <= 0 || d > math.MaxInt64-s.now {
		return nil, fmt.Errorf("simulate: cannot advance by %v; time goes forward, for up to 292 years", d)
	}
	r, err := s.engine.measure(ctx, s.now, s.now+d)
	if err == nil {
		s.now += d
	}
	return r, err
}

// Problem returns the world as it is now, without the hosts and links that have
// failed. An application that cannot run is in it as [placement.Problem.Down]. It
// keeps the margin, except while that alone would take an application down. It is
// a new one after each [Simulation.Apply].
func (s *Simulation) Problem() *placement.Problem { return s.problem }

// Assignments returns the hosts of those operators of [Simulation.Problem] that have one.
func (s *Simulation) Assignments() []placement.Assignment { return s.engine.placed.Assignments() }

// Place changes the placement of [Simulation.Problem]; see [Move]. An operator that is left out,
// unless it is pinned, has no host: its other replicas take over, or else its events are lost.
func (s *Simulation) Place(assignments []placement.Assignment) error {
	state, err := s.problem.State(assignments)
	if err != nil {
		return fmt.Errorf("simulate: %w", err)
	}
	return s.load(state, false)
}

// Apply makes the changes, in order and at one instant, or else none of them.
// Operators stay where they are. One whose host has failed waits for it to return
// or for [Simulation.Place], and so does a new one, but a new replica starts
// beside the one before it.
//
// The events on a host or a link that fails are lost, and so are those of an application that is
// removed. Routes change at once, but an event that has set out keeps to its own.
func (s *Simulation) Apply(changes ...placement.Change) error {
	p, err := s.problem.WithoutMargin().Apply(changes...)
	if err != nil {
		return fmt.Errorf("simulate: %w", err)
	}
	if s.margin != (placement.Margin{}) {
		// A margin is a wish. An application that can run without it must go on running.
		if wished, err := p.Derive(func(d *placement.Draft) { d.Options.Margin = s.margin }); err == nil && countDown(wished) == countDown(p) {
			p = wished
		}
	}
	state := placement.NewState(p)
	for app := range p.Applications() {
		name := p.Name(app)
		for op := range state.Unplaced(app) {
			m := serverOf(name, p.Operator(op))
			if _, known := s.homes[m]; !known {
				s.homes[m] = s.homes[member{m.application, m.name, m.replica - 1}]
			}
			if host, up := p.Topology().FindHost(s.homes[m]); up {
				state.Assign(op, host)
			}
		}
	}
	return s.load(state, true)
}

func countDown(p *placement.Problem) (down int) {
	for id := range p.Applications() {
		if p.Down(id) != nil {
			down++
		}
	}
	return down
}

// load runs a state. Those of its operators that have no host either wait for
// their old one or forget it.
func (s *Simulation) load(state *placement.State, wait bool) error {
	if err := s.engine.load(state); err != nil {
		return err
	}
	s.problem = state.Problem()
	for m, o := range s.engine.servers {
		if o.host != nil {
			s.homes[m] = o.host.name
		} else if !wait {
			s.homes[m] = ""
		}
	}
	maps.DeleteFunc(s.homes, func(m member, _ string) bool {
		app := s.engine.apps[m.application]
		return m.application != "" && (app == nil || app.down == nil && s.engine.servers[m] == nil)
	})
	return nil
}
