package baselines

import (
	"cmp"
	"context"
	"iter"
	"math"
	"slices"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/topology"
)

// RStorm is R-Storm, the resource-aware scheduler of Peng and others, by the rules of its
// implementation in Apache Storm. A switch stands for a rack.
//
// It takes an application's operators breadth first, one replica of each in turn. The first goes
// to the rack with the most free CPU and memory, as MIPS plus megabytes. Each goes to the host
// at the least Euclidean distance in three dimensions: the shares of the host's free CPU and
// memory that it would leave, and 0 for the last operator's host, 0.5 for that rack or else 1.
// Made for a data center, it knows nothing of delays or of where the sources are.
type RStorm struct{}

// Place implements [placement.Placer].
func (RStorm) Place(ctx context.Context, s *placement.State) error {
	p, top := s.Problem(), s.Problem().Topology()
	freeMemory := func(host topology.HostID) topology.Bytes { return top.Host(host).Memory - s.Load(host).Memory }
	last := map[placement.ApplicationID]topology.HostID{} // the paper's reference node
	order := func(app placement.ApplicationID) iter.Seq[placement.OperatorID] { return breadthFirst(s, app) }
	return placeEach(ctx, s, order, func(op placement.OperatorID, fitting []topology.HostID) topology.HostID {
		info := p.Operator(op)
		reference, started := last[info.Application]
		if !started {
			reference = least(fitting, func(host topology.HostID) (taken float64) {
				for neighbor := range top.HostsAt(top.SwitchOf(host)) {
					taken -= float64(s.Room(neighbor)) + float64(freeMemory(neighbor)/topology.MB)
				}
				return taken
			})
			fitting = slices.DeleteFunc(fitting, func(host topology.HostID) bool { return top.SwitchOf(host) != top.SwitchOf(reference) })
		}
		last[info.Application] = least(fitting, func(host topology.HostID) float64 {
			cpu := float64((s.Room(host) - p.Demand(op, host)) / (s.Room(host) + 1))
			memory := float64(freeMemory(host)-info.Memory) / float64(freeMemory(host)+topology.MB)
			network := 1.0
			if !started || host == reference {
				network = 0
			} else if top.SwitchOf(host) == top.SwitchOf(reference) {
				network = 0.5
			}
			return math.Sqrt(cpu*cpu + memory*memory + network*network)
		})
		return last[info.Application]
	})
}

// breadthFirst yields the first replica of each unplaced operator, by its fewest streams from a
// source, then the second of each, and so on.
func breadthFirst(s *placement.State, app placement.ApplicationID) iter.Seq[placement.OperatorID] {
	p, depth := s.Problem(), map[placement.OperatorID]int{}
	for op := range p.Operators(app) {
		depth[op] = math.MaxInt
		for input := range p.Inputs(op) {
			if input.FromSource {
				depth[op] = 0
			} else {
				depth[op] = min(depth[op], depth[input.From]+1)
			}
		}
	}
	return slices.Values(slices.SortedStableFunc(s.Unplaced(app), func(a, b placement.OperatorID) int {
		return cmp.Or(p.Operator(a).Replica-p.Operator(b).Replica, depth[a]-depth[b])
	}))
}
