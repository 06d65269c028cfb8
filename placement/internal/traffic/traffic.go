// Package traffic keeps the route of each stream, and the sums that follow for
// each link and lane. A change can be undone exactly.
package traffic

import (
	"slices"

	"github.com/edgesched/edgesched/placement/internal/dataflow"
	"github.com/edgesched/edgesched/placement/internal/hardware"
	"github.com/edgesched/edgesched/placement/internal/nano"
	"github.com/edgesched/edgesched/topology"
)

// Traffic follows the hosts of operators. It routes their streams only when
// [Traffic.Update] is called, so a move that is given up early costs little.
type Traffic struct {
	net    *hardware.Network
	graph  *dataflow.Graph
	hostOf []topology.HostID // its owner writes it, and calls Moved

	Routes   []*topology.Route // by stream; nil unless both ends are placed and connected
	unrouted []int             // the operators that have moved since their streams were routed

	Flows []int32  // by link: the routes that cross it
	Power nano.N   // of all links
	Fees  nano.N   // by the hour
	use   []nano.N // by lane; nil until needed, which the paper's model does not
	// Only under a QueueModel:
	Work       []Work // by lane
	Congestion nano.Congestion

	// version names the present flows, so that a survey can tell if they have
	// changed. A change takes the next unused name, and undoing puts back the old one.
	version, lastVersion uint64
	survey               *survey

	trials int // the depth of nested trials
	old    []oldRoute
}

type oldRoute struct {
	stream *dataflow.Stream
	index  int
	route  *topology.Route
}

// New returns the traffic of operators that have no hosts yet.
func New(net *hardware.Network, graph *dataflow.Graph, hostOf []topology.HostID) Traffic {
	t := Traffic{
		net: net, graph: graph, hostOf: hostOf, Routes: make([]*topology.Route, graph.Streams),
		unrouted: make([]int, 0, len(hostOf)), Flows: make([]int32, net.Top.NumLinks()),
	}
	if net.Queueing {
		t.use, t.Work = make([]nano.N, len(net.Bandwidth)), make([]Work, len(net.Bandwidth))
	}
	return t
}

// Clone returns an independent copy that follows a copy of the hosts. No trial extends to it.
func (t *Traffic) Clone(hostOf []topology.HostID) Traffic {
	c := *t
	c.hostOf, c.survey, c.trials, c.old = hostOf, nil, 0, nil
	c.Routes, c.unrouted, c.Flows = slices.Clone(t.Routes), slices.Clone(t.unrouted), slices.Clone(t.Flows)
	c.use, c.Work = slices.Clone(t.use), slices.Clone(t.Work)
	return c
}

// Moved notes that an operator has another host.
func (t *Traffic) Moved(op int) {
	t.unrouted = append(t.unrouted, op)
	if len(t.unrouted) > 2*len(t.hostOf)+64 {
		t.reroute() // Or the list would grow without end for one who never asks for a latency.
	}
}

// Update brings the routes and the sums up to date with the operators that have moved.
func (t *Traffic) Update() {
	if len(t.unrouted) > 0 {
		t.reroute()
	}
}

func (t *Traffic) reroute() {
	for _, op := range t.unrouted {
		app := t.graph.SlotOf(op)
		hosts := t.hostOf[app.First:]
		for _, i := range t.graph.Operators[op].Touching {
			s, index := &app.Streams[i], app.FirstStream+i
			route := t.Find(t.At(hosts, s.From, s.Source), t.At(hosts, s.To, s.Source))
			if route == t.Routes[index] {
				continue
			}
			if t.trials > 0 {
				t.old = append(t.old, oldRoute{s, index, t.Routes[index]})
			}
			t.setRoute(s, index, route)
		}
	}
	t.unrouted = t.unrouted[:0]
}

// Unknown is the switch of an operator that has no host.
const Unknown topology.SwitchID = -1

// At returns the switch at one end of a stream: that of an operator among some hosts or, if
// that is negative, the source's.
func (t *Traffic) At(hosts []topology.HostID, op int, source topology.SwitchID) topology.SwitchID {
	if op < 0 {
		return source
	}
	if host := hosts[op]; host != hardware.Nowhere {
		return t.net.Hosts[host].At
	}
	return Unknown
}

// Find returns the route between two ends, or nil unless both are known and connected.
func (t *Traffic) Find(from, to topology.SwitchID) *topology.Route {
	if from == Unknown || to == Unknown {
		return nil
	}
	return t.net.Top.Route(from, to)
}

func (t *Traffic) setRoute(s *dataflow.Stream, index int, route *topology.Route) {
	if was := t.Routes[index]; was != nil && was.Hops() > 0 {
		t.carry(s, was, -1)
	}
	t.Routes[index] = route
	if route != nil && route.Hops() > 0 {
		t.carry(s, route, 1)
	}
}

// Renumber follows a graph in which an application that had no routes has been replaced by one with so many streams.
func (t *Traffic) Renumber(graph *dataflow.Graph, hostOf []topology.HostID, was dataflow.Slot, streams int) {
	t.graph, t.hostOf = graph, hostOf
	if streams != len(was.Streams) {
		t.Routes = slices.Replace(t.Routes, was.FirstStream, was.FirstStream+len(was.Streams), make([]*topology.Route, streams)...)
	}
}

// A Mark is where a trial began.
type Mark struct {
	routes  int // the number of old ones
	version uint64
}

// Begin starts a trial, which [Traffic.End] ends. Trials nest.
func (t *Traffic) Begin() Mark {
	t.Update()
	t.trials++
	return Mark{len(t.old), t.version}
}

// End ends the innermost trial, and undoes its routes unless they are kept.
func (t *Traffic) End(m Mark, keep bool) {
	t.trials--
	if !keep {
		for _, o := range slices.Backward(t.old[m.routes:]) {
			t.setRoute(o.stream, o.index, o.route)
		}
		t.version, t.unrouted = m.version, t.unrouted[:0]
	}
	if !keep || t.trials == 0 {
		t.old = t.old[:m.routes]
	}
}
