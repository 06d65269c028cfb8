package simulate

import (
	"math"
	"math/rand/v2"
)

// An operator is one replica, as its application sees it: events go in to its server, and come out of its sender.
type operator struct {
	sender
	server *server
	seat   uint16 // its place among the server's operators
	end    int32  // what it adds to the path of an event that ends here
	name   string
}

// A server handles the events in its queue one at a time, or a batch at a time. It works
// for one operator or, if that is shared, for one of each application.
type server struct {
	host    *host       // nil while it has none
	seats   []*operator // that it has ever worked for
	queue   fifo        // with the events in service
	limit   int         // of the queue
	batch   *gate       // if not nil, events wait here, and the queue has only those in service
	move    *transfer   // while it is paused for its memory to follow it
	service float64     // the time for an ordinary event on a core of its own
	sigma   float64     // the standard deviation of the logarithm of that time
	random  *rand.Rand

	serving int     // the events in service
	done    float64 // the host's progress at which they are done

	meter
	metered  float64 // up to when
	measured QueueResult

	owner      *operator // the first of those that it works for now
	overhead   float64   // the time for a batch, besides that of its events
	demand     float64   // in cores
	overloaded bool      // or its host is
	home       string    // the host that it has, or had last
	offered
}

func (s *server) running() bool { return s.queue.size > 0 && s.move == nil }

func (s *server) backlog() int { return s.queue.size + s.batch.queued() }

// account brings the meter up to date. It precedes any change to the queue.
func (s *server) account(now float64) {
	passed, waiting := now-s.metered, s.backlog()
	if s.running() {
		s.busy += passed
		waiting -= s.serving
	}
	s.waiting += passed * float64(waiting)
	s.metered = now
}

func (e *engine) deliver(o *operator, ev *event) {
	s := o.server
	if s.host == nil || s.backlog() >= s.limit {
		o.app.lost++
		return
	}
	ev.seat = o.seat
	s.account(e.now)
	if s.batch != nil {
		s.batch.add(e, ev)
		return
	}
	*s.queue.push() = *ev
	e.underWay++
	if s.queue.size == 1 && s.move == nil {
		s.start(e)
	}
}

// start takes the first event or batch in the queue into service.
func (s *server) start(e *engine) {
	if s.batch != nil {
		s.startBatch(e)
		return
	}
	ev := s.queue.at(0)
	effort := s.timeFor(ev)
	ev.spent.processing += float32(effort)
	s.serving = 1
	s.host.admit(e, s, effort)
}

func (s *server) startBatch(e *engine) {
	s.serving = min(s.queue.size, s.batch.count)
	effort := s.overhead
	for i := range s.serving {
		effort += s.timeFor(s.queue.at(i))
	}
	for i := range s.serving {
		s.queue.at(i).spent.processing += float32(effort)
	}
	s.host.admit(e, s, effort)
}

func (s *server) timeFor(ev *event) float64 {
	time := s.service * float64(ev.weight)
	if s.sigma > 0 {
		time *= s.logNormal()
	}
	return time
}

// logNormal returns a random factor with a mean of 1.
func (s *server) logNormal() float64 { return math.Exp(s.sigma * (s.random.NormFloat64() - s.sigma/2)) }

// finish turns to what waits, and sends on what was in service.
func (s *server) finish(e *engine) {
	s.account(e.now)
	first, count := s.queue.first, s.serving
	s.queue.drop(count)
	e.underWay -= count
	if s.queue.size > 0 {
		s.start(e)
	}
	for i := first; i < first+count; i++ {
		ev := s.queue.place(i)
		e.emit(&s.seats[ev.seat].sender, ev)
	}
	if s.batch != nil && s.queue.size == 0 {
		s.batch.open(e)
	}
}

// resume follows a pause.
func (s *server) resume(e *engine) {
	if s.queue.size > 0 {
		s.start(e)
	} else if s.batch != nil {
		s.batch.open(e)
	}
}

// events yields those that are in service or wait for it, each with the operator that it came to.
func (s *server) events(yield func(*event, *operator) bool) {
	for i := range s.backlog() {
		var ev *event
		if i < s.queue.size {
			ev = s.queue.at(i)
		} else {
			ev = &s.batch.waiting[i-s.queue.size].event
		}
		if !yield(ev, s.seats[ev.seat]) {
			return
		}
	}
}

// stop leaves a server without a host. Its events are lost, and so are those that its operators hold.
func (e *engine) stop(s *server) {
	s.account(e.now)
	if s.move != nil {
		s.move.end(e)
	} else if s.host != nil {
		s.host.evict(e, s)
	}
	for i := range s.queue.size {
		s.seats[s.queue.at(i).seat].app.lost++
	}
	e.underWay -= s.queue.size
	s.host, s.queue = nil, fifo{}
	if s.batch != nil {
		s.batch.discard(e)
	}
	for _, o := range s.seats {
		for _, g := range o.gates {
			g.discard(e)
		}
	}
}
