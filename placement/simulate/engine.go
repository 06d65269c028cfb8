package simulate

import (
	"context"
	"fmt"

	"github.com/edgesched/edgesched/placement"
)

// An engine is the running system. Its times are in seconds. Its parts are known
// by name, so that they outlive a change of the problem or of the placement.
type engine struct {
	seed   uint64
	placed *placement.State // as it was given
	state  *placement.State // as it runs: at the declared load, and after failover
	// steady says that a measurement is to stand for the steady state, and not for its own time alone.
	steady bool
	// shortened says by what factor the long windows of some applications are; see [shortenWindows].
	shortened map[string]shortening
	now       float64

	schedule

	roster []*application // in the order of the problem
	parts

	underWay int     // events in queues, in gates and on links
	moves    []Move  // since the last measurement
	record   *record // nil outside of Play

	ctx       context.Context // of the run in progress
	unchecked int             // steps of work until the next check
	err       error
}

type parts struct {
	apps      map[string]*application
	sources   map[member]*source
	operators map[member]*operator
	servers   map[member]*server
	gates     map[gateName]*gate
	tickers   map[tickerName]*ticker
	hosts     map[processor]*host
	lanes     map[ends]*lane
}

func newParts() parts {
	return parts{
		map[string]*application{}, map[member]*source{}, map[member]*operator{}, map[member]*server{},
		map[gateName]*gate{}, map[tickerName]*ticker{}, map[processor]*host{}, map[ends]*lane{},
	}
}

// A member names a source or a replica of an operator, however many there are.
type member struct {
	application, name string
	replica           int
}

func memberOf(application string, op placement.OperatorInfo) member {
	return member{application, op.Declared, op.Replica}
}

// serverOf is memberOf, except that a shared operator has one name for all applications.
func serverOf(application string, op placement.OperatorInfo) member {
	if op.Shared != "" {
		return member{"", op.Shared, op.Replica}
	}
	return memberOf(application, op)
}

// maxUnderWay bounds the memory. Overloaded queues together take only a part of it.
const maxUnderWay = 4_000_000

var errTooManyEvents = fmt.Errorf("more than %d events are under way at once, which is the limit", maxUnderWay)

func newEngine(seed uint64) *engine {
	return &engine{seed: seed, schedule: newSchedule()}
}

// run lets time pass. After an error, the engine is of no more use.
func (e *engine) run(ctx context.Context, until float64) error {
	e.ctx = ctx
	for e.check(); e.proceed(); {
		id, at := e.agenda.first()
		if at > until {
			e.now = until
			break
		}
		e.now = later(e.now, at) // The agenda may swap times that are all but equal.
		if t := &e.timers[id]; t.owner != nil {
			t.owner.ring(e)
		} else {
			e.forward(id, &t.packet)
		}
	}
	return e.err
}

// proceed counts a step of work, and reports whether to take it.
func (e *engine) proceed() bool {
	e.unchecked--
	return e.unchecked > 0 || e.check()
}

// check looks for a reason to stop. Without one, it allows some more steps.
func (e *engine) check() (ok bool) {
	switch {
	case e.err != nil:
	case e.underWay > maxUnderWay:
		e.err = fmt.Errorf("simulate: after %.3g s, %w", e.now, errTooManyEvents)
	default:
		e.err = e.ctx.Err()
	}
	e.unchecked = 0
	if e.err == nil {
		e.unchecked = 4096
	}
	return e.err == nil
}
