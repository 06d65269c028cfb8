package placement

import (
	"context"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/topology"
)

// AELS is the Lapse paper's latency-driven baseline. It places the first
// operator of every application, then the rest, application by application,
// each on the host where its input arrives and is processed soonest.
type AELS struct{}

// Place implements [Placer].
func (AELS) Place(ctx context.Context, s *State) error {
	return placeEntriesFirst(ctx, s, func(op OperatorID, hosts *ranking[topology.HostID]) {
		for c := range s.Candidates(op) {
			if hosts.rulesOut(float64(latency.Of(c.Delay))) {
				break
			}
			if !hosts.rulesOut(float64(c.Least)) {
				hosts.offer(c.Host, exactTime(s, op, c))
			}
		}
	})
}

func exactTime(s *State, op OperatorID, c Candidate) float64 {
	if c.Least == c.Most {
		return float64(c.Least)
	}
	return float64(s.TimeOn(op, c.Host))
}

// placeEntriesFirst puts each operator on the host that wins its ranking: first
// those that only sources feed, then the rest.
func placeEntriesFirst(ctx context.Context, s *State, rank func(OperatorID, *ranking[topology.HostID])) error {
	var hosts ranking[topology.HostID]
	p := s.Problem()
	for _, entriesOnly := range []bool{true, false} {
		for app := range p.Applications() {
			for op := range s.Unplaced(app) {
				if entriesOnly && !isEntry(p, op) {
					continue
				}
				hosts.reset()
				rank(op, &hosts)
				if err := ctx.Err(); err != nil {
					return err
				}
				host, found := hosts.winner()
				if !found {
					return s.NoFit(op)
				}
				s.Assign(op, host)
			}
		}
	}
	return ctx.Err()
}

func isEntry(p *Problem, op OperatorID) bool {
	for in := range p.Inputs(op) {
		if !in.FromSource {
			return false
		}
	}
	return true
}
