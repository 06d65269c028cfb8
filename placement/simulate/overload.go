package simulate

// These limits keep an overload from taking much memory or time.
const (
	longQueue      = maxUnderWay / 2 // the events that any operator holds
	overloadedEach = 10_000          // the events that an overloaded queue holds
	overloadedAll  = 500_000         // and that all of them hold together
	shedAbove      = 4               // the load past which senders shed events
)

func (e *engine) limitQueues() {
	overloaded := 0
	for _, o := range e.servers {
		if o.overloaded {
			overloaded++
		}
	}
	for _, l := range e.lanes {
		if l.overloaded {
			overloaded++
		}
	}
	limit := min(overloadedEach, overloadedAll/max(overloaded, 1)+1)
	for _, o := range e.servers {
		o.limit = longQueue
		if o.overloaded {
			o.limit = limit
		}
		if o.batch != nil {
			o.limit += min(o.batch.count, maxUnderWay)
		}
	}
	for _, l := range e.lanes {
		l.backlog = endless
		if l.overloaded {
			l.backlog = float64(limit) * l.demand / l.rate
		}
	}
}

// shedExcess thins the streams that lead to a queue that is far overloaded. It stays as full as
// it was, and the events that it would drop need not be simulated one by one.
func (s *sender) shedExcess() {
	for i := range s.outlets {
		o, load := &s.outlets[i], endless
		for _, stream := range o.streams {
			load = min(load, stream.worstLoad())
		}
		if load > shedAbove && o.streams != nil {
			kept := o.ratio * shedAbove / load
			s.shed, o.ratio = s.shed+o.ratio-kept, kept
		}
	}
}

// worstLoad returns the highest load on a stream's way, as far as it can be
// thinned without making way for an application that is not overloaded.
func (s *stream) worstLoad() (load float64) {
	for _, l := range s.lanes {
		if l.vital {
			return load
		}
		load = max(load, l.demand)
	}
	if s.to != nil {
		load = max(load, s.to.server.demand)
	}
	return load
}
