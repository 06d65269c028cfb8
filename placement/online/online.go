// Package online keeps a placement valid while the world changes, for a simulator
// that has its own clock. Applications come and go, sources move or fall silent, and hosts join
// and fail. Any placer places what is new or displaced, and nothing else moves.
//
// An application that does not fit is rejected whole, and the rest run on. A [System] has no
// clock and starts no goroutine: it does something only when it is called.
package online

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/edgesched/edgesched/placement"
)

// Options say what to admit. The zero value, like nil, admits all that fits.
type Options struct {
	// KeepSLAs also rejects an arrival that, by the estimate, would miss its SLA or make another application miss its own.
	KeepSLAs bool

	_ struct{}
}

// A System is a valid placement, and a placer that keeps it so. It belongs to one goroutine at a time.
type System struct {
	options Options
	placer  placement.Placer
	state   *placement.State
	totals  Totals
	ids     map[string]placement.ApplicationID
	// local says that a departure or a handover can displace no operator: the network is connected, and nothing is shared.
	local bool
}

// An Outcome is what some changes led to.
type Outcome struct {
	Admitted []string    // the applications that arrived, and run
	Rejected []Rejection // those that arrived, and do not; one that was to replace another leaves that running
	Evicted  []Rejection // those that ran, and for which there is no longer room
	Moves    []Move

	_ struct{}
}

// A Rejection says why an application does not run. The Reason is a [*placement.FitError] if an
// operator found no host, and wraps [ErrSLA] if it is one of [Options.KeepSLAs].
type Rejection struct {
	Application string
	Reason      error

	_ struct{}
}

// ErrSLA is why [Options.KeepSLAs] rejects an application.
var ErrSLA = errors.New("an SLA would be missed")

// A Move takes a displaced operator to another host.
type Move struct {
	Application, Operator string
	From, To              string

	_ struct{}
}

// Totals count all outcomes so far, with the applications that the system began with.
type Totals struct {
	Admitted, Rejected, Evicted, Moves int

	_ struct{}
}

// Acceptance returns the share of arrivals that were admitted, or 1 before the first.
func (t Totals) Acceptance() float64 {
	if t.Rejected == 0 {
		return 1
	}
	return float64(t.Admitted) / float64(t.Admitted+t.Rejected)
}

// New starts a system on a problem's network, and admits its applications: all together if they
// fit, and otherwise one by one in their order. [System.Totals] counts those that it rejects. To
// learn why, start with none, and deploy them.
func New(ctx context.Context, p *placement.Problem, placer placement.Placer, options *Options) (*System, error) {
	if p == nil {
		return nil, errNeeds
	}
	empty, err := p.Derive(func(d *placement.Draft) { d.Applications = nil })
	if err != nil {
		return nil, err
	}
	s, err := Resume(ctx, empty, nil, placer, options)
	if err != nil {
		return nil, err
	}
	var arrivals []placement.Change
	for app := range p.Applications() {
		arrivals = append(arrivals, placement.Deploy(p.Application(app)))
	}
	if _, err := s.Apply(ctx, arrivals...); err != nil {
		return nil, err
	}
	return s, nil
}

var errNeeds = errors.New("online: a system needs a problem and a placer")

// Resume starts a system from a placement that is running. The placer places the operators that have
// no host, or do not fit theirs, and an application for which there is no room is evicted.
func Resume(ctx context.Context, p *placement.Problem, running []placement.Assignment, placer placement.Placer, options *Options) (*System, error) {
	if p == nil || placer == nil {
		return nil, errNeeds
	}
	s := &System{options: *cmp.Or(options, &Options{}), placer: placer}
	t := transaction{System: s, ctx: ctx, next: p.Carry(running)}
	if err := t.repair(running, nil); err != nil {
		return nil, err
	}
	t.commit()
	return s, nil
}

// Apply makes some changes, in order. Applications that are deployed in a row are placed together if they all fit.
//
// A change that names nothing known is an error, as is a placer that fails or panics, and the
// system then stays as it was. An application that was rejected or evicted is no longer known.
//
// A departure or a handover takes time in proportion to that application alone. Other changes also
// copy the state, and one to the network compiles every application anew.
func (s *System) Apply(ctx context.Context, changes ...placement.Change) (Outcome, error) {
	if err := ctx.Err(); err != nil {
		return Outcome{}, err
	}
	if s.local && !slices.ContainsFunc(changes, mayDisplace) {
		return Outcome{}, s.applyLocally(changes)
	}
	t := transaction{System: s, ctx: ctx, next: s.state}
	for len(changes) > 0 {
		arrives := changes[0].Action == placement.ActionDeploy
		n := slices.IndexFunc(changes, func(c placement.Change) bool { return (c.Action == placement.ActionDeploy) != arrives })
		if n < 0 {
			n = len(changes)
		}
		step := t.change
		if arrives {
			step = t.admit
		}
		if err := step(changes[:n]); err != nil {
			return Outcome{}, err
		}
		changes = changes[n:]
	}
	t.commit()
	return t.outcome, nil
}

func mayDisplace(c placement.Change) bool {
	return c.Action != placement.ActionRemove && c.Action != placement.ActionMove
}

func (s *System) applyLocally(changes []placement.Change) error {
	if err := s.state.Apply(changes...); err != nil {
		return err
	}
	for _, c := range changes {
		if c.Action == placement.ActionRemove {
			delete(s.ids, c.Application)
		}
	}
	return nil
}

// State returns the placement, in which every operator has a host that it fits. Read it, but do not
// change it, and ask for it again after [System.Apply].
func (s *System) State() *placement.State { return s.state }

// Find returns the ID of an application, if that runs. It keeps the ID while it stays.
func (s *System) Find(application string) (app placement.ApplicationID, runs bool) {
	app, runs = s.ids[application]
	return app, runs
}

// Totals returns the counts so far.
func (s *System) Totals() Totals { return s.totals }
