package placement

import (
	"context"
	"slices"
)

// StormLA is the paper's Storm-LA, the latency-aware [Storm]. For each
// application it walks the hosts by delay from the sensor, and puts on each
// every operator that fits. The sensor is the first source; later ones serve
// for operators in parts of the network that the first does not reach.
type StormLA struct{}

// Place implements [Placer].
func (StormLA) Place(ctx context.Context, s *State) error {
	p := s.Problem()
	var left []OperatorID
	for app := range p.Applications() {
		left = slices.AppendSeq(left, s.Unplaced(app))
		for sensor := range p.Sources(app) {
			for host := range p.Topology().HostsByDelay(sensor.Source) {
				if len(left) == 0 {
					break
				}
				if err := ctx.Err(); err != nil {
					return err
				}
				left = fill(s, host, left)
			}
		}
		if len(left) > 0 {
			return s.NoFit(left[0])
		}
	}
	return ctx.Err()
}
