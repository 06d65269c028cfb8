package placement

import (
	"cmp"
	"context"
	"slices"

	"github.com/edgesched/edgesched/topology"
)

// Lapse is the paper's Algorithm 2. It takes the applications by falling CPU
// demand, then rising SLA. Each operator goes to the host with the lowest
// [LapseCost] among those along the way from sensor to sink (Algorithm 1), or
// among all hosts once one of its operators has fitted none of those.
//
// In a DAG, the ways lead from each source to the placed sinks that it feeds,
// and an operator's delays are those of its farthest input and farthest sink.
// Of tied ways, it examines what [topology.Topology.LeastDelayPaths] yields.
type Lapse struct{}

// LapseCost is Equation 13: the sum of a host's delay from the operator's
// input, its delay to the sink and its maximum power, each put through
// [Normalize] over the candidates. The lowest wins. A host 20 ms from the input
// (candidates: 10 to 50 ms), nearest to the sink, and of 559 W (276 to 1387 W)
// costs 0.25 + 0 + 0.2547.
func LapseCost(inputDelay, sinkDelay, maxPower float64) float64 {
	return inputDelay + sinkDelay + maxPower
}

// Place implements [Placer].
func (Lapse) Place(ctx context.Context, s *State) error {
	l := newLapse(s)
	for _, app := range byDemandThenSLA(s.Problem()) {
		sinks := sinksAhead(s, app)
		candidates := l.hostsAlongTheWay(ctx, app, sinks)
		for op := range s.Unplaced(app) {
			if err := ctx.Err(); err != nil {
				return err
			}
			host, found := l.cheapest(op, sinks[op], candidates)
			if !found {
				candidates = l.allHosts
				host, found = l.cheapest(op, sinks[op], candidates)
			}
			if !found {
				return s.NoFit(op)
			}
			s.Assign(op, host)
		}
	}
	return ctx.Err()
}

func byDemandThenSLA(p *Problem) []ApplicationID {
	apps, demand := slices.Collect(p.Applications()), make([]cpuTicks, p.NumApplications())
	for _, app := range apps {
		for op := range p.Operators(app) {
			demand[app] += ticks(p.Operator(op).CPU)
		}
	}
	slices.SortFunc(apps, func(a, b ApplicationID) int {
		return cmp.Or(cmp.Compare(demand[b], demand[a]), cmp.Compare(p.SLA(a), p.SLA(b)), cmp.Compare(a, b))
	})
	return apps
}

// A lapse is one run of [Lapse], with memory that its steps reuse.
type lapse struct {
	s        *State
	top      *topology.Topology
	allHosts []topology.HostID
	maxPower []float64

	found, chosen hostSet
	inputs        []topology.SwitchID
	rows          []lapseRow
	ranking       ranking[int]
}

// A lapseRow holds a candidate's three terms of Equation 13.
type lapseRow struct {
	host                            topology.HostID
	inputDelay, sinkDelay, maxPower float64
}

func newLapse(s *State) *lapse {
	top := s.Problem().Topology()
	return &lapse{
		s: s, top: top, allHosts: slices.Collect(top.Hosts()), maxPower: maxPowers(top),
		found: newHostSet(top), chosen: newHostSet(top),
	}
}

// cheapest normalizes over all candidates that can be reached, full ones too.
func (l *lapse) cheapest(op OperatorID, sinks []topology.SwitchID, candidates []topology.HostID) (topology.HostID, bool) {
	l.inputs, l.rows = l.inputs[:0], l.rows[:0]
	for in := range l.s.Problem().Inputs(op) {
		at, _ := l.s.Origin(in)
		l.inputs = append(l.inputs, at)
	}
	inputDelays, sinkDelays, maxPowers := emptySpan(), emptySpan(), emptySpan()
	for _, host := range candidates {
		if at := l.top.SwitchOf(host); l.top.Connected(l.inputs[0], at) {
			row := lapseRow{host, l.farthest(l.inputs, at), l.farthest(sinks, at), l.maxPower[host]}
			inputDelays.include(row.inputDelay)
			sinkDelays.include(row.sinkDelay)
			maxPowers.include(row.maxPower)
			l.rows = append(l.rows, row)
		}
	}
	l.ranking.reset()
	for i, row := range l.rows {
		cost := LapseCost(inputDelays.normalize(row.inputDelay), sinkDelays.normalize(row.sinkDelay), maxPowers.normalize(row.maxPower))
		if !l.ranking.beats(cost) && l.s.Fits(op, row.host) {
			l.ranking.offer(i, cost)
		}
	}
	if i, found := l.ranking.winner(); found {
		return l.rows[i].host, true
	}
	return 0, false
}

func (l *lapse) farthest(from []topology.SwitchID, to topology.SwitchID) (nanoseconds float64) {
	for _, at := range from {
		delay, _ := l.top.Delay(at, to)
		nanoseconds = max(nanoseconds, float64(delay))
	}
	return nanoseconds
}
