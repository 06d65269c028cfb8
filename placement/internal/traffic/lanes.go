package traffic

import (
	"math"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement/internal/dataflow"
	"github.com/edgesched/edgesched/placement/internal/hardware"
	"github.com/edgesched/edgesched/placement/internal/nano"
	"github.com/edgesched/edgesched/topology"
)

// Work is what the waiting estimate needs of the streams on a lane, as sums over them.
type Work struct {
	Service    nano.N // utilization × the milliseconds that an event takes
	Burstiness nano.N // that × the stream's burstiness
	Variation  nano.N // that × the variation of its events' sizes
	Clumps     nano.N // utilization × the milliseconds that a clump of its events takes
}

// mostWork keeps one stream's part in range. Sums may wrap around, but only on an overloaded lane, where they are not read.
const mostWork = 1e9

// mostFees does the same for what one stream pays by the hour.
const mostFees = 1e6

// UseOf returns a stream's part in the utilization of a lane, given the time of one event there.
func UseOf(s *dataflow.Stream, each latency.Seconds) nano.N {
	return nano.Utilization(s.Rate * float64(each))
}

// WorkOf returns a stream's part in the Work of a lane, given the time of one event there.
func WorkOf(s *dataflow.Stream, each latency.Seconds) (w Work) {
	use := s.Rate * float64(each)
	service := nano.Lesser(use*float64(each)*1e3, mostWork)
	w.Service, w.Burstiness = nano.Of(service), nano.Of(nano.Lesser(service*s.Burstiness, mostWork))
	if s.Uneven {
		w.Variation, w.Clumps = nano.Of(nano.Lesser(service*s.SizeVariation, mostWork)), nano.Of(nano.Lesser(mostWork, use*use*s.Gathered*1e3))
	}
	return w
}

// carry puts a stream on a route, or with a sign of -1 takes it off.
func (t *Traffic) carry(s *dataflow.Stream, route *topology.Route, sign nano.N) {
	flows := t.Flows
	for link := range route.Links() {
		flows[link] += int32(sign)
	}
	if t.net.Costs != nil {
		var all hardware.Cost
		for lane := range route.Lanes() {
			all.Energy, all.Fee = all.Energy+t.net.Costs[lane].Energy, all.Fee+t.net.Costs[lane].Fee
		}
		t.Power += sign * nano.Of(min(all.Energy.Power(s.Offers()), hardware.MaxPower))
		t.Fees += sign * nano.Of(min(all.Fee.Price(s.Offers()), mostFees))
	}
	if t.use != nil {
		t.loadLanes(s, route, sign)
	}
	t.lastVersion++
	t.version = t.lastVersion
}

func (t *Traffic) loadLanes(s *dataflow.Stream, route *topology.Route, sign nano.N) {
	for lane := range route.Lanes() {
		before, each := t.use[lane], latency.Transfer(s.EventSize, t.net.Bandwidth[lane])
		after := before + sign*UseOf(s, each)
		t.use[lane] = after
		if t.Work == nil {
			continue
		}
		all, own := &t.Work[lane], WorkOf(s, each)
		all.Service += sign * own.Service
		all.Burstiness += sign * own.Burstiness
		all.Variation += sign * own.Variation
		all.Clumps += sign * own.Clumps
		if max(before, after) >= nano.One {
			t.Congestion.Add(nano.CongestionAt(before), -1)
			t.Congestion.Add(nano.CongestionAt(after), 1)
		}
	}
}

// Use returns the utilization of every lane, and keeps it up to date from its first call on.
func (t *Traffic) Use() []nano.N {
	if t.use == nil || len(t.unrouted) > 0 {
		t.updateUse()
	}
	return t.use
}

func (t *Traffic) updateUse() {
	t.Update()
	if t.use != nil {
		return
	}
	t.use = make([]nano.N, len(t.net.Bandwidth))
	for s, route := range t.Routed {
		t.loadLanes(s, route, 1)
	}
}

// Routed yields the streams that have a route.
func (t *Traffic) Routed(yield func(*dataflow.Stream, *topology.Route) bool) {
	for _, app := range t.graph.Apps {
		for i, route := range t.Routes[app.FirstStream:][:len(app.Streams)] {
			if route != nil && !yield(&app.Streams[i], route) {
				return
			}
		}
	}
}

// Share returns Ω, a stream's smallest share of any link on a route, if each link had extraFlows more.
func (t *Traffic) Share(route *topology.Route, extraFlows int32) topology.BitRate {
	smallest := topology.BitRate(math.Inf(1))
	bandwidth, flows, split := t.net.Bandwidth, t.Flows, !t.net.Queueing
	for lane := range route.Lanes() {
		share := bandwidth[lane]
		if split {
			share /= topology.BitRate(flows[lane.Link()] + extraFlows)
		}
		smallest = nano.Lesser(smallest, share)
	}
	return smallest
}
