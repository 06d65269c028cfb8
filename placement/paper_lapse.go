package placement

import (
	"cmp"
	"context"
	"slices"

	"github.com/edgesched/edgesched/placement/internal/nano"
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
			l.locate(op, sinks[op])
			host, found := l.cheapest(op, candidates)
			if !found {
				candidates = nil // From here on, this application chooses among all hosts.
				host, found = l.cheapestOfAll(op)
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
	apps, demand := slices.Collect(p.Applications()), make([]nano.N, p.NumApplications())
	for _, app := range apps {
		for op := range p.Operators(app) {
			demand[app] += p.graph.Operators[op].Usual
		}
	}
	slices.SortFunc(apps, func(a, b ApplicationID) int {
		return cmp.Or(cmp.Compare(demand[b], demand[a]), cmp.Compare(p.SLA(a), p.SLA(b)), cmp.Compare(a, b))
	})
	return apps
}
