package baselines

import (
	"context"
	"slices"
	"time"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/topology"
)

// Edgeward is iFogSim's edge-ward placement. Events climb from their source towards the cloud, and
// each operator takes the first host on that way that has room, never below an operator that
// feeds it. A join is at or above the switch where the ways of its inputs meet.
//
// iFogSim's network is a tree with the cloud at its root. Here the cloud is the host with the
// most CPU, or the nearest of several, and the way to it is the route. Where iFogSim would leave
// an operator unplaced, because the whole way is full, it goes to the host nearest to the cloud.
type Edgeward struct{}

// Place implements [placement.Placer].
func (Edgeward) Place(ctx context.Context, s *placement.State) error {
	top := s.Problem().Topology()
	return placeEach(ctx, s, s.Unplaced, func(op placement.OperatorID, fitting []topology.HostID) topology.HostID {
		var origins []topology.SwitchID
		for input := range s.Problem().Inputs(op) {
			if at, known := s.Origin(input); known {
				origins = append(origins, at)
			}
		}
		cloud := cloudOf(top, origins[0])
		common := way(top, origins[0], cloud)
		for _, origin := range origins[1:] {
			other := way(top, origin, cloud)
			common = slices.DeleteFunc(common, func(at topology.SwitchID) bool { return !slices.Contains(other, at) })
		}
		for _, at := range common {
			if i := slices.IndexFunc(fitting, func(host topology.HostID) bool { return top.SwitchOf(host) == at }); i >= 0 {
				return fitting[i]
			}
		}
		return least(fitting, func(host topology.HostID) time.Duration {
			delay, _ := top.Delay(cloud, top.SwitchOf(host))
			return delay
		})
	})
}

// cloudOf returns the switch of the nearest among the largest hosts that a switch reaches.
func cloudOf(top *topology.Topology, from topology.SwitchID) (cloud topology.SwitchID) {
	most := topology.MIPS(-1)
	for host := range top.HostsByDelay(from) {
		if cpu := top.Host(host).CPU; cpu > most {
			cloud, most = top.SwitchOf(host), cpu
		}
	}
	return cloud
}

// way returns the switches of a route, both ends included.
func way(top *topology.Topology, from, to topology.SwitchID) []topology.SwitchID {
	switches := []topology.SwitchID{from}
	for _, next := range top.Route(from, to).Links() {
		switches = append(switches, next)
	}
	return switches
}
