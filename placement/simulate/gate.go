package simulate

import (
	"math"
	"math/rand/v2"
)

// A gate holds events until it is full or its clock says that the oldest has
// waited enough, and then lets them go in order. It serves for three things:
//
//	          stands before     is full at      its clock
//	window    an outlet         never           the next multiple of the window
//	buffer    a stream          so many bytes   the sender's next tick
//	batch     an operator       so many events  a timeout
type gate struct {
	gateRules
	app     *application
	waiting []parked
	bytes   float64 // that have come since it last let go

	// A gate is shut while its operator is busy or paused. Events then queue in it,
	// and that time does not count as holding.
	shut      bool
	openSince float64

	armed bool
	timer int
	due   float64 // when the timer rings
}

type gateRules struct {
	clock clock
	// count, if not 0, is how many events fill it, and the most that it lets go at once.
	count int
	// size, if not 0, is how many bytes fill it, and eventSize those of an ordinary event.
	size, eventSize float64

	pass    func(*event) // takes each event that it lets go
	passed  func()       // if not nil, follows the last of them
	server  *server      // whose batches it makes, if any
	stretch float64      // of a shortened window; otherwise 0
}

// A gateName tells a gate from all others.
type gateName struct {
	kind      string
	owner, to member
}

type parked struct {
	event
	since float64
}

func (g *gate) add(e *engine, ev *event) {
	if _, ticks := g.clock.(*ticker); g.due == e.now && g.armed && ticks {
		g.release(e) // An event that this very tick has let go upstream misses it here.
	}
	g.waiting = append(g.waiting, parked{*ev, e.now})
	g.bytes += float64(ev.size) * g.eventSize
	e.underWay++
	g.consider(e)
}

// consider lets the events go if it is time, or else makes sure that it will.
func (g *gate) consider(e *engine) {
	switch {
	case g.shut || len(g.waiting) == 0:
	case g.count > 0 && len(g.waiting) >= g.count || g.size > 0 && g.bytes >= g.size:
		g.release(e)
	case !g.armed:
		g.armed, g.timer, g.due = true, e.newTimer(g), max(e.now, g.clock.due(g.waiting[0].since))
		e.agenda.set(g.timer, g.due)
	}
}

func (g *gate) ring(e *engine) { g.release(e) }

func (g *gate) release(e *engine) {
	g.disarm(e)
	count := len(g.waiting)
	if g.count > 0 {
		count = min(count, g.count)
	}
	e.underWay -= count
	for i := range count {
		p := &g.waiting[i]
		if g.stretch > 0 {
			p.stretchHold(e.now, g.stretch)
		}
		p.spent.holding += float32(e.now - max(p.since, g.openSince))
		g.pass(&p.event)
	}
	if count == len(g.waiting) {
		g.waiting = g.waiting[:0]
	} else {
		g.waiting = g.waiting[count:]
	}
	g.bytes = 0
	if g.passed != nil {
		g.passed()
	}
}

func (g *gate) close(e *engine) {
	g.disarm(e)
	g.shut = true
}

func (g *gate) open(e *engine) {
	g.shut, g.openSince = false, e.now
	g.consider(e)
}

func (g *gate) disarm(e *engine) {
	if g.armed {
		g.armed = false
		e.freeTimer(g.timer)
	}
}

// queued returns the events that wait for a busy operator, and not for the clock.
func (g *gate) queued() int {
	if g == nil || !g.shut {
		return 0
	}
	return len(g.waiting)
}

// discard loses the events in the gate.
func (g *gate) discard(e *engine) {
	g.disarm(e)
	for _, p := range g.waiting {
		if g.server != nil {
			g.server.seats[p.seat].app.lost++
		} else {
			g.app.lost++
		}
	}
	e.underWay -= len(g.waiting)
	g.waiting, g.bytes, g.shut = nil, 0, false
}

// A clock says until when a gate may hold an event that it has had since some time.
type clock interface{ due(since float64) float64 }

// A timeout is the clock of a batch, in seconds.
type timeout float64

func (t timeout) due(since float64) float64 { return since + float64(t) }

// A window is a clock that strikes at each multiple of its seconds.
type window float64

func (w window) due(since float64) float64 { return (math.Floor(since/float64(w)) + 1) * float64(w) }

// A ticker is the clock that all buffers of one period share, at one sender or, if they are in step, at one switch.
// It ticks only when asked, so that an empty buffer costs nothing.
type ticker struct {
	every  float64
	next   float64
	random *rand.Rand
}

type tickerName struct {
	owner member
	every float64
}

// forgetfulTicks is the number of uneven ticks after which a phase is as good as new.
const forgetfulTicks = 100

func (t *ticker) due(since float64) float64 {
	if since-t.next > forgetfulTicks*t.every || t.next+t.every/2 == t.next {
		t.next = since + t.every*t.random.Float64()
		return t.next
	}
	for t.next <= since {
		t.next += t.every * jitter(t.random)
	}
	return t.next
}

// jitter returns a gap of something periodic, as a multiple of its mean.
func jitter(random *rand.Rand) float64 { return 0.9 + 0.2*random.Float64() }
