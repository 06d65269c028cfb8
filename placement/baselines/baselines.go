// Package baselines has the simple placers that papers compare with. Each places operator by
// operator and never goes back, so it can fail where a placement exists. None looks at SLAs,
// power or prices. They use only the exported API of package placement, and are short enough to
// copy as the start of a placer of your own.
package baselines

import (
	"cmp"
	"context"
	"iter"
	"math/rand/v2"
	"slices"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/topology"
)

// Random puts each operator on a host that is drawn uniformly from those that it fits.
type Random struct {
	Seed uint64

	_ struct{}
}

// Place implements [placement.Placer].
func (r Random) Place(ctx context.Context, s *placement.State) error {
	rng := rand.New(rand.NewPCG(r.Seed, 0))
	return placeEach(ctx, s, s.Unplaced, func(_ placement.OperatorID, fitting []topology.HostID) topology.HostID {
		return fitting[rng.IntN(len(fitting))]
	})
}

// RoundRobin deals the operators to the hosts in declared order, and skips a host that has no room.
type RoundRobin struct{}

// Place implements [placement.Placer].
func (RoundRobin) Place(ctx context.Context, s *placement.State) error {
	last := topology.HostID(-1)
	return placeEach(ctx, s, s.Unplaced, func(_ placement.OperatorID, fitting []topology.HostID) topology.HostID {
		next, _ := slices.BinarySearch(fitting, last+1)
		last = fitting[next%len(fitting)]
		return last
	})
}

// FirstFit puts each operator on the first host, in declared order, that it fits.
type FirstFit struct{}

// Place implements [placement.Placer].
func (FirstFit) Place(ctx context.Context, s *placement.State) error {
	return placeEach(ctx, s, s.Unplaced, func(_ placement.OperatorID, fitting []topology.HostID) topology.HostID {
		return fitting[0]
	})
}

// BestFit puts each operator on the host where it leaves the least CPU free.
type BestFit struct{}

// Place implements [placement.Placer].
func (BestFit) Place(ctx context.Context, s *placement.State) error {
	return placeEach(ctx, s, s.Unplaced, func(op placement.OperatorID, fitting []topology.HostID) topology.HostID {
		return least(fitting, func(host topology.HostID) topology.MIPS { return s.Room(host) - s.Problem().Demand(op, host) })
	})
}

// placeEach takes the applications as declared, and their operators in an order. It puts each
// operator on the host that choose picks from those that it fits, which are in declared order.
func placeEach(
	ctx context.Context, s *placement.State,
	order func(placement.ApplicationID) iter.Seq[placement.OperatorID],
	choose func(op placement.OperatorID, fitting []topology.HostID) topology.HostID,
) error {
	var fitting []topology.HostID
	for app := range s.Problem().Applications() {
		for op := range order(app) {
			if err := ctx.Err(); err != nil {
				return err
			}
			fitting = fitting[:0]
			for host := range s.Problem().Topology().Hosts() {
				if s.Fits(op, host) {
					fitting = append(fitting, host)
				}
			}
			if len(fitting) == 0 {
				return s.NoFit(op)
			}
			s.Assign(op, choose(op, fitting))
		}
	}
	return ctx.Err()
}

// least returns the first host of the lowest cost.
func least[Cost cmp.Ordered](hosts []topology.HostID, cost func(topology.HostID) Cost) topology.HostID {
	return slices.MinFunc(hosts, func(a, b topology.HostID) int { return cmp.Compare(cost(a), cost(b)) })
}
