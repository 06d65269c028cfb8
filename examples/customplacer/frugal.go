package main

import (
	"context"
	"math"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/topology"
)

// Frugal puts each operator where watts and milliseconds together rise least.
type Frugal struct{}

const wattsPerMillisecond = 5

// Place implements placement.Placer.
func (Frugal) Place(ctx context.Context, s *placement.State) error {
	for app := range s.Problem().Applications() {
		for op := range s.Unplaced(app) {
			if err := ctx.Err(); err != nil {
				return err
			}
			best, least := topology.HostID(0), math.Inf(1)
			for candidate := range s.Candidates(op) {
				s.Try(func() (keep bool) {
					s.Assign(op, candidate.Host)
					if cost := float64(s.Power()) + wattsPerMillisecond*1e3*s.Latency(app).Seconds(); cost < least {
						best, least = candidate.Host, cost
					}
					return false
				})
			}
			if math.IsInf(least, 1) {
				return s.NoFit(op)
			}
			s.Assign(op, best)
		}
	}
	return nil
}
