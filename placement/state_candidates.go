package placement

import (
	"iter"
	"time"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement/internal/estimate"
	"github.com/edgesched/edgesched/placement/internal/load"
	"github.com/edgesched/edgesched/placement/internal/traffic"
	"github.com/edgesched/edgesched/topology"
)

// A Candidate is a host that an operator fits, with bounds on the operator's
// [State.TimeOn] there that cost far less than the time itself.
type Candidate struct {
	Host topology.HostID
	// Delay is a floor under the time on this candidate and on all later ones.
	Delay time.Duration
	// Least and Most bound the time. They are equal, and so exact, if the
	// operator has one input and nothing downstream of it is placed. Under a
	// [latency.QueueModel] they say no more than Delay does.
	Least, Most latency.Seconds
}

// Candidates yields the hosts that an operator fits, nearest to its input
// first. Each takes amortized constant time, so breaking out early is cheap and
// going on to the end is linear. The loop must leave the state as it found it,
// or break.
//
// If the operator is placed, or the operator that feeds it first is not, the
// hosts come in declared order, with bounds that say nothing.
func (s *State) Candidates(op OperatorID) iter.Seq[Candidate] {
	return func(yield func(Candidate) bool) {
		o, app := s.p.graph.Operators[op], s.p.graph.SlotOf(int(op))
		input := &app.Streams[o.FirstInput]
		from := s.traffic.At(s.loads.HostOf[app.First:], input.From, input.Source)
		if from != traffic.Unknown && s.loads.HostOf[op] == nowhere && s.p.top.Connected(from, o.Anchor) {
			s.candidatesOutward(op, from, yield)
			return
		}
		for host := range s.p.top.Hosts() {
			if s.Fits(op, host) && !yield(Candidate{Host: host, Most: estimate.Endless}) {
				return
			}
		}
	}
}

func (s *State) candidatesOutward(op OperatorID, from topology.SwitchID, yield func(Candidate) bool) {
	s.traffic.LookOutward(from, s.streamsOncePlaced(op), func(seen *traffic.Destination) bool {
		return !s.Fits(op, topology.HostID(seen.Host)) || yield(s.candidate(op, seen))
	})
}

// streamsOncePlaced counts the streams that placing an operator would route.
func (s *State) streamsOncePlaced(op OperatorID) (n int32) {
	for sharer := range s.p.sharers(op) {
		app := s.p.graph.SlotOf(int(sharer))
		for _, i := range s.p.graph.Operators[sharer].Touching {
			stream, hosts := &app.Streams[i], s.loads.HostOf[app.First:]
			if s.traffic.At(hosts, stream.From, stream.Source) != traffic.Unknown || s.traffic.At(hosts, stream.To, stream.Source) != traffic.Unknown {
				n++
			}
		}
	}
	return n
}

func (s *State) candidate(id OperatorID, seen *traffic.Destination) Candidate {
	op, host, delay, hops, share := s.p.graph.Operators[id], topology.HostID(seen.Host), seen.Delay, int(seen.Hops), seen.Share
	if s.p.net.Queueing {
		return Candidate{host, delay, latency.Of(delay), estimate.Endless}
	}
	app, h := s.p.graph.SlotOf(int(id)), &s.p.net.Hosts[host]
	effort, processor := op.On(h)
	input, l := &app.Streams[op.FirstInput], s.loads.On(processor)
	shared := load.Load{CPU: l.CPU + effort.Demand(processor), Tenants: l.Tenants + 1}
	if !op.Plain {
		s.estimator.Focus(app)
	}
	processing := s.estimator.Processing(op, h, &shared)
	c := Candidate{Host: host, Delay: delay}
	c.Least = latency.Delivery(s.estimator.Transfer(input, share.Most, delay, hops), delay) + processing
	switch {
	case op.EndInput-op.FirstInput > 1:
		c.Most = estimate.Endless
	case share.Least < share.Most:
		c.Most = latency.Delivery(s.estimator.Transfer(input, share.Least, delay, hops), delay) + processing
	default:
		c.Most = c.Least
	}
	return c
}
