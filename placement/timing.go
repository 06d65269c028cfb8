package placement

import (
	"math"
	"time"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/topology"
)

// never stands in for an endless time, so that sums and differences stay numbers.
const never latency.Seconds = 1e10

// Latency is Equation 8: the time that one event takes on the slowest path from
// a source through a sink. Operators that are not placed yet, and their streams,
// count as taking no time. It is linear in the size of the application.
func (s *State) Latency(app ApplicationID) time.Duration {
	_, longest := s.finishTimes(app)
	return longest.Duration()
}

// A finish is when an operator is done with an event that came the slowest way.
type finish struct {
	time  latency.Seconds
	input int // the stream that ends that way
}

// finishTimes fills s.finishes, and returns the last operator to finish and when.
func (s *State) finishTimes(id ApplicationID) (last OperatorID, longest latency.Seconds) {
	p, first, end := s.p, s.p.apps[id].first, s.p.apps[id].end
	if cap(s.finishes) < int(end-first) {
		s.finishes = make([]finish, end-first)
	}
	finishes, firstInput := s.finishes[:end-first], p.operators[first].firstInput
	streams := p.streams[firstInput:p.operators[end-1].endInput]
	for n, route := range s.routes[firstInput:][:len(streams)] {
		var upstream, delivery, processing latency.Seconds
		if route == nil || route.Hops() > 0 {
			delivery = latency.Delivery(s.crossing(firstInput + n))
		}
		in := &streams[n]
		op, host := &p.operators[in.To], s.hostOf[in.To]
		if host != nowhere && p.paper {
			processing = p.paperProcessing(op, host, &s.loads[host].load) // Inlined, unlike the next.
		} else if host != nowhere {
			processing = p.processing(op, host, &s.loads[host].load)
		}
		if !in.FromSource {
			upstream = finishes[in.From-first].time
		}
		t := latency.EndToEnd(upstream, delivery, processing)
		if slowest := &finishes[in.To-first]; firstInput+n == op.firstInput || t > slowest.time {
			*slowest = finish{t, firstInput + n}
		}
		if t >= longest {
			last, longest = in.To, t
		}
	}
	return last, longest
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
		return finite(latency.Transfer(stream.EventSize, share))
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
		return p.paperProcessing(op, host, l)
	}
	h := p.top.Host(host)
	return usable(p.options.Latency.Processing(latency.Task{
		Application: p.apps[op.Application].name, Operator: op.Name, Rate: op.Rate, Work: op.Work,
		Host: h.Name, HostKind: h.Kind, CPU: h.CPU, Load: l.cpu.mips(), Tenants: l.tenants,
	}))
}

func (p *Problem) paperProcessing(op *operator, host topology.HostID, l *load) latency.Seconds {
	return finite(latency.Processing(op.Work, p.hosts[host].cpu, l.tenants))
}

// faulty stands in for a time that is NaN or negative. Placers see it as very
// slow, and State.Result knows it from any sum of honest times and refuses it.
const faulty latency.Seconds = 1e100

func usable(t latency.Seconds) latency.Seconds {
	if t >= 0 {
		return finite(t)
	}
	return faulty
}

func finite(t latency.Seconds) latency.Seconds {
	if t > never {
		return never
	}
	return t
}

// Bandwidth returns Ω for one more stream on a route: its smallest share of any
// link, when each link is split equally among the streams that cross it in
// either direction. A route without links has infinite bandwidth.
func (s *State) Bandwidth(route *topology.Route) topology.BitRate { return s.share(route, 1) }

func (s *State) share(route *topology.Route, extraFlows int32) topology.BitRate {
	smallest := topology.BitRate(math.Inf(1))
	for link := range route.Links() {
		smallest = lesser(smallest, s.linkShare(link, extraFlows))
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

// lesser is min without the care for NaN, which costs time on every link.
func lesser(a, b topology.BitRate) topology.BitRate {
	if b < a {
		return b
	}
	return a
}
