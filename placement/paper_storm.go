package placement

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/edgesched/edgesched/topology"
)

// Storm is the Lapse paper's model of Apache Storm's scheduler. It draws a
// host and, application by application, puts on it every operator that fits,
// drawing again while any is left.
type Storm struct {
	Seed uint64

	_ struct{}
}

// Place implements [Placer].
func (storm Storm) Place(ctx context.Context, s *State) error {
	random := rand.New(rand.NewPCG(storm.Seed, 0))
	hosts := s.Problem().Topology().NumHosts()
	draw := func() topology.HostID { return topology.HostID(random.IntN(max(hosts, 1))) }

	var left []OperatorID
	host := draw()
	for app := range s.Problem().Applications() {
		for left = slices.AppendSeq(left, s.Unplaced(app)); len(left) > 0; {
			if err := ctx.Err(); err != nil {
				return err
			}
			if !fitsAnywhere(s, left[0]) {
				return s.NoFit(left[0])
			}
			if left = fill(s, host, left); len(left) > 0 {
				host = draw()
			}
		}
	}
	return ctx.Err()
}

// fill puts on a host every one of the operators that fits, and returns the rest.
func fill(s *State, host topology.HostID, operators []OperatorID) (left []OperatorID) {
	left = operators[:0]
	for _, op := range operators {
		if s.Fits(op, host) {
			s.Assign(op, host)
		} else {
			left = append(left, op)
		}
	}
	return left
}

func fitsAnywhere(s *State, op OperatorID) bool {
	for host := range s.Problem().Topology().Hosts() {
		if s.Fits(op, host) {
			return true
		}
	}
	return false
}
