package simulate

import "math/rand/v2"

// A sender is what a source and an operator have in common. Each has its own
// random numbers, so that what happens to one never changes the draws of another.
type sender struct {
	direct     *stream // if not nil, each event simply goes down this stream
	app        *application
	random     *rand.Rand
	outlets    []outlet
	shed       float64 // events that it drops for each that it handles; see [sender.shedExcess]
	gates      []*gate // all that hold events for it
	id         member
	burstiness float64 // of the events that it handles, as in latency.Traffic
}

// An outlet is a declared stream, as one sender sees it. A sink has a single
// outlet without streams, in which events end.
type outlet struct {
	ratio   float64   // events sent for each one handled
	turn    int32     // what it adds to an event's path
	window  *gate     // nil if the sender has none
	streams []*stream // one to each replica that has a share
	to      string    // the declared operator or the source that they lead to
	hottest float64   // the share of the first of them; 0 for equal shares
}

// findShortCut spares the common sender, a link in a chain, most of [engine.emit].
func (s *sender) findShortCut() {
	s.direct = nil
	if len(s.outlets) != 1 || s.shed != 0 {
		return
	}
	if o := s.outlets[0]; o.ratio == 1 && o.turn == 0 && o.window == nil && len(o.streams) == 1 && o.streams[0].buffer == nil {
		s.direct = o.streams[0]
	}
}

// emit sends the events that one causes.
func (e *engine) emit(s *sender, ev *event) {
	if s.direct != nil {
		e.send(s.direct, ev)
		return
	}
	s.app.lost += s.shed
	path := ev.path
	for i := range s.outlets {
		o := &s.outlets[i]
		ev.path = path + o.turn
		count := o.ratio
		if count != 1 {
			count += s.random.Float64()
		}
		for ; count >= 1 && e.proceed(); count-- {
			if o.window != nil {
				o.window.add(e, ev)
			} else {
				e.dispatch(s, o, ev)
			}
		}
	}
}

// dispatch hands an event to one of the replicas behind an outlet.
func (e *engine) dispatch(s *sender, o *outlet, ev *event) {
	var to *stream
	switch replicas := len(o.streams); {
	case replicas == 0:
		s.app.finish(ev, e.now)
		return
	case replicas == 1:
		to = o.streams[0]
	case o.hottest == 0:
		to = o.streams[s.random.IntN(replicas)]
	case s.random.Float64() < o.hottest:
		to = o.streams[0]
	default:
		to = o.streams[1+s.random.IntN(replicas-1)]
	}
	if to.buffer != nil {
		to.buffer.add(e, ev)
	} else {
		e.send(to, ev)
	}
}
