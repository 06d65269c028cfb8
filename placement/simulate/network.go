package simulate

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/topology"
)

// ends name a lane. Of parallel links, routes take only one.
type ends struct{ from, to string }

// A lane is one direction of a link. It needs no list of what waits: an event
// books its turn as soon as its head arrives.
type lane struct {
	bandwidth float64 // in bits per second
	delay     float64
	free      float64 // when it will have sent all that it was given
	backlog   float64 // the longest wait; an event that would wait longer is lost
	meter             // with what is booked for the future; see [engine.readLanes]
	down      bool
	// If events from a shortened window cross it, calmFree is free without them, and stretch is their factor.
	calmFree, stretch float64

	id           topology.LaneID
	rate, demand float64 // what it is offered: events per second, and their seconds on it
	overloaded   bool
	vital        bool // an application that is not overloaded uses it
	stale        bool // its bookings no longer hold; see [engine.rebook]
	transfers    int  // the moves that use it
	resource
	offered
}

// longestTime stands in for a time that is longer than any run, so that sums stay finite.
const longestTime = 1e11

// book takes the next turn on the lane for some bits, and returns when it starts.
func (l *lane) book(now, bits float64) (start float64) {
	transfer := sooner(bits/l.bandwidth, longestTime)
	start = later(now, l.free)
	l.free = start + transfer
	l.busy += transfer
	return start
}

// A stream is the way from one sender to one operator, or back to a source.
type stream struct {
	to      *operator // nil for a reply
	app     *application
	buffer  *gate // nil if it has none
	lanes   []*lane
	bits    float64 // of an event of the declared size
	surplus float64 // a delay that the problem's latency model adds; see [loader.addSurplus]
	cut     bool    // there is no way

	slowStart *connection // nil if it never has one

	propagation, transfer float32 // what an event of the declared size takes if it is alone
}

// A packet is an event on its way. Its timer rings when its head reaches the
// next lane or, after the last, when its tail arrives.
type packet struct {
	event
	stream *stream
	hop    int     // the number of lanes that its head has reached
	start  float64 // its turn on the last of them
	// When its tail reaches that lane, and when it reaches the lane's far end.
	tailIn, tailOut float64
	slowStart       float64 // by which it arrives later
}

func (e *engine) send(s *stream, ev *event) {
	switch {
	case s.cut:
		s.app.lost++
	case len(s.lanes) == 0 && s.surplus == 0:
		e.arrive(s, ev)
	default:
		id := e.newTimer(nil)
		p := &e.timers[id].packet
		p.event, p.stream, p.hop, p.tailOut = *ev, s, 0, e.now
		p.spent.propagation += s.propagation
		p.slowStart = s.slowStart.delay(e.now, ev.size)
		p.spent.transfer += s.transfer*ev.size + float32(p.slowStart)
		e.underWay++
		if s.surplus == 0 {
			e.forward(id, p)
		} else {
			e.agenda.set(id, e.now+s.surplus)
		}
	}
}

func (e *engine) arrive(s *stream, ev *event) {
	if s.to != nil {
		e.deliver(s.to, ev)
	} else {
		s.app.finish(ev, e.now)
	}
}

// A connection is what TCP remembers of a stream.
type connection struct {
	last      float64 // when it sent an event
	size      topology.Bytes
	route     time.Duration // its delay
	narrowest topology.BitRate
}

// delay returns what slow start adds to an event that is sent now, and is so many times the declared size.
func (c *connection) delay(now float64, size float32) float64 {
	if c == nil {
		return 0
	}
	const enough = 64 // to halve any window to the least
	periods := sooner((now-c.last)/float64(latency.IdlePeriod(c.route)), enough)
	c.last = now
	return float64(latency.SlowStart(topology.Bytes(float64(c.size)*float64(size)), int(periods), c.route, c.narrowest))
}

func (e *engine) forward(id int, p *packet) {
	s := p.stream
	if p.hop == len(s.lanes) {
		e.underWay--
		e.freeTimer(id)
		e.arrive(s, &p.event)
		return
	}
	l := s.lanes[p.hop]
	if l.free-e.now > l.backlog || l.down {
		e.lose(id)
		return
	}
	p.start = l.book(e.now, s.bits*float64(p.size))
	l.waiting += p.start - e.now
	if l.stretch > 0 && !p.stretched {
		l.stretchWait(e.now, p)
	}
	p.tailIn, p.tailOut = p.tailOut, later(p.tailOut, l.free)+l.delay
	p.hop++
	if p.hop == len(s.lanes) {
		e.agenda.set(id, p.tailOut+p.slowStart)
	} else {
		e.agenda.set(id, p.start+l.delay)
	}
}

func (e *engine) lose(timer int) {
	e.timers[timer].stream.app.lost++
	e.underWay--
	e.freeTimer(timer)
}

// packets yields the events on links, each with its timer.
func (e *engine) packets(yield func(int, *packet) bool) {
	for id := range e.timers {
		if p := &e.timers[id].packet; p.stream != nil && !yield(id, p) {
			return
		}
	}
}

// lane returns the lane that the packet is on, or nil before the first.
func (p *packet) lane() *lane {
	if p.hop == 0 {
		return nil
	}
	return p.stream.lanes[p.hop-1]
}

// rebook gives new turns to what waits for the stale lanes, whose bandwidth has
// changed or some of whose events are gone. An event that has begun to cross keeps its turn.
func (e *engine) rebook() {
	var waiting []int
	crossed := map[*lane]bool{}
	for id, p := range e.packets {
		for _, l := range p.stream.lanes[:p.hop] {
			if l != p.lane() || p.start <= e.now {
				crossed[l] = true
			} else if l.stale {
				waiting = append(waiting, id)
			}
		}
	}
	slices.SortStableFunc(waiting, func(a, b int) int { return cmp.Compare(e.timers[a].start, e.timers[b].start) })
	for _, l := range e.lanes {
		if l.stale && !crossed[l] {
			l.cancelFrom(e.now)
		}
	}
	for _, id := range waiting {
		p := &e.timers[id].packet
		p.lane().cancelFrom(p.start)
	}
	for _, id := range waiting {
		p := &e.timers[id].packet
		p.lane().waiting -= p.start - e.now
		p.hop, p.tailOut = p.hop-1, p.tailIn
		e.forward(id, p)
	}
}

// cancelFrom frees the lane from some time on.
func (l *lane) cancelFrom(t float64) {
	if l.free > t {
		l.busy -= l.free - t
		l.free = t
	}
}

// later and sooner are max and min for times, which are never negative or NaN, without a branch.
func later(a, b float64) float64 {
	return math.Float64frombits(max(math.Float64bits(a), math.Float64bits(b)))
}

func sooner(a, b float64) float64 {
	return math.Float64frombits(min(math.Float64bits(a), math.Float64bits(b)))
}
