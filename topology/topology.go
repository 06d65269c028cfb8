// Package topology is the network that operators are placed on: switches,
// links, hosts, and the routes between them.
//
// A [Spec] describes a network by names. [New] checks it and returns a
// [Topology], which is addressed by dense IDs. As with a slice, an ID that is
// out of range is a programming error and panics.
package topology

import (
	"cmp"
	"iter"
	"slices"

	"github.com/edgesched/edgesched/topology/internal/routing"
)

// A SwitchID is an index into [Spec.Switches]. It is also a gonum graph node.
type SwitchID int

// A LinkID is an index into [Spec.Links].
type LinkID int

// A HostID is an index into [Spec.Hosts].
type HostID int

// A Topology is a valid network. It is immutable and safe to share between
// goroutines. Routes are computed when first asked for, no farther than needed,
// and kept in caches of about 200 MB at most.
//
// It is a gonum graph.WeightedUndirected whose nodes are [SwitchID]s and whose
// weights are delays in nanoseconds.
type Topology struct {
	spec      Spec
	switchIDs map[string]SwitchID
	hostIDs   map[string]HostID

	hosts     []HostID // by switch
	firstHost []int32  // switch s has hosts[firstHost[s]:firstHost[s+1]]
	switchOf  []SwitchID
	routes    *routing.Network
}

// New checks spec and builds its network. The error lists every mistake. A
// network has at most 2 million switches and 20 million links, and its hosts
// together draw at most 1 GW and cost less than a million an hour. It need not
// be connected.
func New(spec Spec) (*Topology, error) { return build(spec, nil) }

// Derive is [New] for a changed copy of the topology's own [Topology.Spec]. If the
// switches and the links are the same, the two share the routes that either has found.
func (t *Topology) Derive(spec Spec) (*Topology, error) {
	if slices.Equal(spec.Switches, t.spec.Switches) && slices.Equal(spec.Links, t.spec.Links) {
		return build(spec, t.routes)
	}
	return New(spec)
}

func build(spec Spec, routes *routing.Network) (*Topology, error) {
	t := &Topology{
		spec:      spec.clone(),
		switchIDs: make(map[string]SwitchID, len(spec.Switches)),
		hostIDs:   make(map[string]HostID, len(spec.Hosts)),
	}
	if err := t.validate(); err != nil {
		return nil, err
	}
	t.attachHosts()
	if routes == nil {
		routes = t.newRouting()
	}
	hasHosts := make([]bool, t.NumSwitches())
	for _, s := range t.switchOf {
		hasHosts[s] = true
	}
	t.routes = routes.WithSites(hasHosts)
	return t, nil
}

func (s Spec) clone() Spec {
	s.Switches, s.Links, s.Hosts = slices.Clone(s.Switches), slices.Clone(s.Links), slices.Clone(s.Hosts)
	for i, h := range s.Hosts {
		s.Hosts[i] = h.clone()
	}
	return s
}

func (t *Topology) newRouting() *routing.Network {
	arcs := make([][]routing.Arc, t.NumSwitches())
	for i, l := range t.spec.Links {
		a, b := t.switchIDs[l.From], t.switchIDs[l.To]
		arcs[a] = append(arcs[a], routing.Arc{To: int32(b), Lane: int32(2 * i), Delay: l.Delay})
		arcs[b] = append(arcs[b], routing.Arc{To: int32(a), Lane: int32(2*i + 1), Delay: l.Delay})
	}
	widestThenEarliest := func(a, b int32) int {
		return cmp.Or(cmp.Compare(t.Lane(LaneID(b)).Bandwidth, t.Lane(LaneID(a)).Bandwidth), cmp.Compare(a, b))
	}
	return routing.New(arcs, widestThenEarliest)
}

func (t *Topology) attachHosts() {
	t.firstHost = make([]int32, t.NumSwitches()+1)
	for _, h := range t.spec.Hosts {
		at := t.switchIDs[h.Switch]
		t.switchOf = append(t.switchOf, at)
		t.firstHost[at+1]++
	}
	for s := range t.Switches() {
		t.firstHost[s+1] += t.firstHost[s]
	}
	t.hosts = slices.SortedStableFunc(t.Hosts(), func(a, b HostID) int { return cmp.Compare(t.switchOf[a], t.switchOf[b]) })
}

func (t *Topology) hostsAt(s SwitchID) []HostID { return t.hosts[t.firstHost[s]:t.firstHost[s+1]] }

// Spec returns a copy of the description. To fail a host or a link, delete it
// from the copy and call [Topology.Derive].
func (t *Topology) Spec() Spec { return t.spec.clone() }

// NumSwitches returns the number of switches.
func (t *Topology) NumSwitches() int { return len(t.spec.Switches) }

// NumLinks returns the number of links.
func (t *Topology) NumLinks() int { return len(t.spec.Links) }

// NumHosts returns the number of hosts.
func (t *Topology) NumHosts() int { return len(t.spec.Hosts) }

// Switches yields every switch in declared order.
func (t *Topology) Switches() iter.Seq[SwitchID] { return upTo(SwitchID(t.NumSwitches())) }

// Links yields every link in declared order.
func (t *Topology) Links() iter.Seq[LinkID] { return upTo(LinkID(t.NumLinks())) }

// Hosts yields every host in declared order.
func (t *Topology) Hosts() iter.Seq[HostID] { return upTo(HostID(t.NumHosts())) }

func upTo[ID ~int](end ID) iter.Seq[ID] {
	return func(yield func(ID) bool) {
		for id := ID(0); id < end && yield(id); {
			id++
		}
	}
}

// Switch describes a switch.
func (t *Topology) Switch(id SwitchID) Switch { return t.spec.Switches[id] }

// Link describes a link.
func (t *Topology) Link(id LinkID) Link { return t.spec.Links[id] }

// Host describes a host. Its maps and slices are the topology's own: do not change them.
func (t *Topology) Host(id HostID) Host { return t.spec.Hosts[id] }

// FindSwitch returns the switch of that name.
func (t *Topology) FindSwitch(name string) (id SwitchID, ok bool) {
	id, ok = t.switchIDs[name]
	return id, ok
}

// FindHost returns the host of that name.
func (t *Topology) FindHost(name string) (id HostID, ok bool) {
	id, ok = t.hostIDs[name]
	return id, ok
}

// SwitchOf returns the switch that a host is attached to.
func (t *Topology) SwitchOf(host HostID) SwitchID { return t.switchOf[host] }

// HostsAt yields the hosts attached to a switch, in declared order.
func (t *Topology) HostsAt(s SwitchID) iter.Seq[HostID] { return slices.Values(t.hostsAt(s)) }

// Neighbors yields the switches one link away, each once, in declared order.
func (t *Topology) Neighbors(s SwitchID) iter.Seq[SwitchID] {
	return func(yield func(SwitchID) bool) {
		for _, a := range t.routes.Arcs(int(s)) {
			if !yield(SwitchID(a.To)) {
				return
			}
		}
	}
}

// Connected reports, in constant time, whether a route joins two switches.
func (t *Topology) Connected(a, b SwitchID) bool { return t.routes.Connected(int(a), int(b)) }
