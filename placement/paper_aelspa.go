package placement

import (
	"context"
	"slices"

	"github.com/edgesched/edgesched/topology"
)

// AELSPA is the paper's AELS-PA, the power-aware [AELS]. A host costs its
// normalized AELS time plus its normalized maximum power, both taken over the
// hosts that fit. That makes it visit the whole network for every operator.
type AELSPA struct{}

// Place implements [Placer].
func (AELSPA) Place(ctx context.Context, s *State) error {
	maxPower := maxPowers(s.Problem().Topology())
	var candidates []Candidate
	return placeEntriesFirst(ctx, s, func(op OperatorID, hosts *ranking[topology.HostID]) {
		candidates = slices.AppendSeq(candidates[:0], s.Candidates(op))
		times, powers := timeSpan(ctx, s, op, candidates), emptySpan()
		for _, c := range candidates {
			powers.include(maxPower[c.Host])
		}
		for _, c := range candidates {
			powerCost := powers.normalize(maxPower[c.Host])
			if !hosts.rulesOut(times.normalize(float64(c.Least))+powerCost) && ctx.Err() == nil {
				hosts.offer(c.Host, times.normalize(exactTime(s, op, c))+powerCost)
			}
		}
	})
}

// timeSpan works out only those times that could be the least or the most.
func timeSpan(ctx context.Context, s *State, op OperatorID, candidates []Candidate) span {
	lower, upper, times := emptySpan(), emptySpan(), emptySpan()
	for _, c := range candidates {
		lower.include(float64(c.Least))
		upper.include(float64(c.Most))
	}
	for _, c := range candidates {
		if (float64(c.Least) <= upper.least || float64(c.Most) >= lower.most) && ctx.Err() == nil {
			t := exactTime(s, op, c)
			times.include(t)
			lower.include(t)
			upper.include(t)
		}
	}
	return times
}

// maxPowers returns each host's watts at full load.
func maxPowers(top *topology.Topology) []float64 {
	watts := make([]float64, top.NumHosts())
	for host := range top.Hosts() {
		watts[host] = float64(top.Host(host).MaxPower())
	}
	return watts
}
