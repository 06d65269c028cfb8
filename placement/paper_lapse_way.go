package placement

import (
	"context"
	"slices"

	"github.com/edgesched/edgesched/topology"
)

// sinksAhead returns, by operator, the switches of the placed sinks that it
// feeds or is.
func sinksAhead(s *State, app ApplicationID) map[OperatorID][]topology.SwitchID {
	p := s.Problem()
	operators := slices.Collect(p.Operators(app))
	ahead := make(map[OperatorID][]topology.SwitchID, len(operators))
	for _, op := range slices.Backward(operators) {
		var sinks []topology.SwitchID
		outputs := 0
		for out := range p.Outputs(op) {
			if outputs++; outputs == 1 {
				sinks = slices.Clip(ahead[out.To])
			} else {
				sinks = append(sinks, ahead[out.To]...)
			}
		}
		if host, placed := s.Host(op); outputs == 0 && placed {
			sinks = []topology.SwitchID{p.Topology().SwitchOf(host)}
		} else if outputs > 1 {
			sinks = slices.Compact(slices.Sorted(slices.Values(sinks)))
		}
		ahead[op] = sinks
	}
	return ahead
}

// hostsAlongTheWay joins the answers of Algorithm 1 for each source and each
// sink that it feeds. A source that feeds no placed sink has a way of one switch.
func (l *lapse) hostsAlongTheWay(ctx context.Context, app ApplicationID, sinks map[OperatorID][]topology.SwitchID) []topology.HostID {
	l.chosen.clear()
	for sensor := range l.s.Problem().Sources(app) {
		ends := sinks[sensor.To]
		if len(ends) == 0 {
			ends = []topology.SwitchID{sensor.Source}
		}
		for _, sink := range ends {
			for _, host := range l.findEdgeServers(ctx, sensor.Source, sink) {
				l.chosen.add(host)
			}
		}
	}
	return l.chosen.hosts
}

// findEdgeServers is Algorithm 1: the hosts at or next to the switches of the
// first least-delay path that has the most of them.
func (l *lapse) findEdgeServers(ctx context.Context, sensor, sink topology.SwitchID) (most []topology.HostID) {
	for path := range l.top.LeastDelayPaths(sensor, sink) {
		if ctx.Err() != nil {
			break
		}
		l.found.clear()
		for _, at := range path {
			l.found.addAt(l.top, at)
			for neighbor := range l.top.Neighbors(at) {
				l.found.addAt(l.top, neighbor)
			}
		}
		if len(l.found.hosts) > len(most) {
			most = append(most[:0], l.found.hosts...)
		}
	}
	return most
}

// A hostSet keeps hosts in the order in which they were first added.
type hostSet struct {
	hosts []topology.HostID
	has   []bool
}

func newHostSet(top *topology.Topology) hostSet { return hostSet{has: make([]bool, top.NumHosts())} }

func (set *hostSet) add(host topology.HostID) {
	if !set.has[host] {
		set.has[host], set.hosts = true, append(set.hosts, host)
	}
}

func (set *hostSet) addAt(top *topology.Topology, at topology.SwitchID) {
	for host := range top.HostsAt(at) {
		set.add(host)
	}
}

func (set *hostSet) clear() {
	for _, host := range set.hosts {
		set.has[host] = false
	}
	set.hosts = set.hosts[:0]
}
