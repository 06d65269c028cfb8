package placement

import (
	"math"
	"time"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/topology"
)

// never stands in for an endless time, so that sums and differences stay numbers.
var never = latency.Of(latency.Never)

// Latency is Equation 8: the time that one event takes on the slowest path from
// a source through a sink. Operators that are not placed yet, and their streams,
// count as taking no time. It is linear in the size of the application.
func (s *State) Latency(app ApplicationID) time.Duration {
	_, longest := s.finishTimes(app)
	return longest.Duration()
}

// finishTimes fills s.finish, and returns the last operator to finish and when.
func (s *State) finishTimes(id ApplicationID) (last OperatorID, longest latency.Seconds) {
	app := &s.p.apps[id]
	s.finish = s.finish[:0]
	for op := app.first; op < app.end; op++ {
		_, finish := s.slowestInput(op, app.first)
		if s.finish = append(s.finish, finish); finish >= longest {
			last, longest = op, finish
		}
	}
	return last, longest
}

// slowestInput returns the stream by which an operator finishes last, and when.
// s.finish must hold the operators before it, from first on.
func (s *State) slowestInput(id, first OperatorID) (stream int, finish latency.Seconds) {
	op, processing := &s.p.operators[id], s.processing(id)
	finish = -1
	for i := op.firstInput; i < op.endInput; i++ {
		var upstream, delivery latency.Seconds
		if in := &s.p.streams[i]; !in.FromSource {
			upstream = s.finish[in.From-first]
		}
		if route := s.routes[i]; route == nil || route.Hops() > 0 {
			delivery = latency.Delivery(s.crossing(i))
		}
		if t := latency.EndToEnd(upstream, delivery, processing); t > finish {
			stream, finish = i, t
		}
	}
	return stream, finish
}

// crossing returns the transfer time and the delay of a stream as it is routed.
func (s *State) crossing(i int) (transfer latency.Seconds, delay time.Duration) {
	stream, route := &s.p.streams[i], s.routes[i]
	if route != nil {
		return s.p.transfer(stream, s.share(route, 0), route.Delay(), route.Hops()), route.Delay()
	}
	if _, known := s.origin(stream); known && s.hostOf[stream.To] != nowhere {
		return never, 0
	}
	return 0, 0
}

func (p *Problem) transfer(stream *StreamInfo, share topology.BitRate, delay time.Duration, hops int) latency.Seconds {
	switch {
	case hops == 0:
		return 0
	case p.paper:
		return usable(latency.Transfer(stream.EventSize, share))
	}
	return usable(p.options.Latency.Transfer(latency.Flow{
		Rate: stream.Rate, EventSize: stream.EventSize, Bandwidth: share, Delay: delay, Hops: hops,
	}))
}

func (s *State) processing(op OperatorID) latency.Seconds {
	host := s.hostOf[op]
	if host == nowhere {
		return 0
	}
	return s.p.processing(&s.p.operators[op], host, &s.loads[host].load)
}

func (p *Problem) processing(op *operator, host topology.HostID, l *load) latency.Seconds {
	if p.paper {
		return usable(latency.Processing(op.Work, p.hosts[host].cpu, l.tenants))
	}
	return usable(p.options.Latency.Processing(latency.Task{
		Rate: op.Rate, Work: op.Work, Host: host, CPU: p.hosts[host].cpu, Load: l.cpu.mips(), Tenants: l.tenants,
	}))
}

// faulty stands in for a time that is NaN or negative. Placers see it as very
// slow, and State.Result knows it from any sum of honest times and refuses it.
const faulty latency.Seconds = 1e100

func usable(t latency.Seconds) latency.Seconds {
	switch {
	case t > never:
		return never
	case t >= 0:
		return t
	}
	return faulty
}

// Bandwidth returns Ω for one more stream on a route: its smallest share of any
// link, when each link is split equally among the streams that cross it in
// either direction. A route without links has infinite bandwidth.
func (s *State) Bandwidth(route *topology.Route) topology.BitRate { return s.share(route, 1) }

func (s *State) share(route *topology.Route, extraFlows int32) topology.BitRate {
	smallest := topology.BitRate(math.Inf(1))
	for link := range route.Links() {
		smallest = min(smallest, s.linkShare(link, extraFlows))
	}
	return smallest
}

func (s *State) linkShare(link topology.LinkID, extraFlows int32) topology.BitRate {
	return s.p.bandwidth[link] / topology.BitRate(s.flows[link]+extraFlows)
}

// A Breakdown splits a latency by its cause.
type Breakdown struct {
	Propagation, Transfer, Processing time.Duration
}

// Explain returns what an operator adds to an event's latency: the delivery
// that takes longest among its inputs, and its own processing.
func (s *State) Explain(op OperatorID) Breakdown {
	transfer, delay := s.slowestDelivery(op)
	return Breakdown{delay, transfer.Duration(), s.processing(op).Duration()}
}

func (s *State) slowestDelivery(id OperatorID) (transfer latency.Seconds, delay time.Duration) {
	op := &s.p.operators[id]
	for i := op.firstInput; i < op.endInput; i++ {
		if t, d := s.crossing(i); latency.Delivery(t, d) > latency.Delivery(transfer, delay) {
			transfer, delay = t, d
		}
	}
	return transfer, delay
}

// TimeOn returns the sum that [State.Explain] would give if the operator were
// on the host, with its own streams and tenancy counted.
func (s *State) TimeOn(op OperatorID, host topology.HostID) (t latency.Seconds) {
	s.Try(func() bool {
		s.Assign(op, host)
		t = latency.Delivery(s.slowestDelivery(op)) + s.processing(op)
		return false
	})
	return t
}
