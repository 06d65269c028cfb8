package placement

import (
	"iter"
	"slices"

	"github.com/edgesched/edgesched/topology"
)

// A State is a placement in progress. It is incremental: an assignment touches
// only its own hosts and routes, and undoing it is exact.
//
// A State belongs to one goroutine at a time, even for reading. The exception
// is [State.Clone], which several may call while none does anything else. Make
// one with [NewState].
type State struct {
	p      *Problem
	hostOf []topology.HostID // by operator; nowhere if it is unplaced
	loads  []hostLoad
	power  nanowatts         // the sum over loads
	stale  []topology.HostID // the hosts whose load has changed since their power was added
	routes []*topology.Route // by stream; nil unless both ends are placed and connected
	flows  []int32           // by link: the routes that cross it

	// traffic names the present flows, so that a sight can tell if they have
	// changed. A change takes the next unused name, and Try puts back the old one.
	traffic, lastTraffic uint64

	tries   int    // the depth of nested calls of Try
	journal []undo // what those calls have changed
	// oldRoutes holds, for each entry of journal, the routes of its operator's streams.
	oldRoutes []*topology.Route

	finishes []finish // scratch for Latency, by operator of one application
	sight    *sight
}

const nowhere topology.HostID = -1

type hostLoad struct {
	load
	power nanowatts
	stale bool
}

type undo struct {
	op         OperatorID
	host       topology.HostID
	firstRoute int // in State.oldRoutes
}

// NewState returns the state in which only the pinned operators are placed.
func NewState(p *Problem) *State {
	s := &State{
		p:      p,
		hostOf: slices.Repeat([]topology.HostID{nowhere}, len(p.operators)),
		loads:  make([]hostLoad, len(p.hosts)),
		routes: make([]*topology.Route, len(p.streams)),
		flows:  make([]int32, len(p.bandwidth)),
		stale:  make([]topology.HostID, 0, len(p.hosts)),
	}
	for host := range p.top.Hosts() {
		s.markStale(host)
	}
	for i := range p.operators {
		if op := &p.operators[i]; op.Pinned {
			s.record(OperatorID(i), op.Pin)
		}
	}
	return s
}

// Clone returns an independent copy, in time linear in the size of the problem.
// A Try that is in progress does not extend to the copy.
func (s *State) Clone() *State {
	return &State{
		p: s.p, hostOf: slices.Clone(s.hostOf), loads: slices.Clone(s.loads), power: s.power,
		stale: slices.Clone(s.stale), routes: slices.Clone(s.routes), flows: slices.Clone(s.flows),
	}
}

// Problem returns the problem being solved.
func (s *State) Problem() *Problem { return s.p }

// Host returns the host of an operator, and whether it has one.
func (s *State) Host(op OperatorID) (host topology.HostID, placed bool) {
	return s.hostOf[op], s.hostOf[op] != nowhere
}

// Unplaced yields those of an application's operators that have no host when
// their turn comes, in the order of [Problem.Operators].
func (s *State) Unplaced(app ApplicationID) iter.Seq[OperatorID] {
	return func(yield func(OperatorID) bool) {
		for op := range s.p.Operators(app) {
			if s.hostOf[op] == nowhere && !yield(op) {
				return
			}
		}
	}
}

// Origin returns the switch that a stream leaves from: that of its source, or
// that of its upstream operator's host if it is placed.
func (s *State) Origin(stream StreamInfo) (at topology.SwitchID, known bool) {
	return s.origin(&stream)
}

func (s *State) origin(stream *StreamInfo) (at topology.SwitchID, known bool) {
	if stream.FromSource {
		return stream.Source, true
	}
	return s.switchOf(stream.From)
}

func (s *State) switchOf(op OperatorID) (at topology.SwitchID, placed bool) {
	if host := s.hostOf[op]; host != nowhere {
		return s.p.hosts[host].at, true
	}
	return 0, false
}

// Assign puts an operator on a host, moving it if it had another. It does not
// ask whether the operator [State.Fits], so a search may pass through states
// that are not valid; [State.Check] has the last word.
func (s *State) Assign(op OperatorID, host topology.HostID) {
	_ = s.loads[host] // Fail before anything changes, and never take -1 for nowhere.
	s.record(op, host)
}

// Unassign takes an operator off its host, if it has one.
func (s *State) Unassign(op OperatorID) { s.record(op, nowhere) }

// Try runs whatIf and undoes its assignments unless it returns true. It returns
// whether they were kept. Calls nest: what an inner one keeps, an outer one may
// still undo. Once its routes are cached, it allocates nothing.
func (s *State) Try(whatIf func() (keep bool)) (kept bool) {
	mark, routes, traffic := len(s.journal), len(s.oldRoutes), s.traffic
	s.tries++
	kept = whatIf()
	s.tries--
	if !kept {
		for _, u := range slices.Backward(s.journal[mark:]) {
			s.restore(u)
		}
		s.traffic = traffic
	}
	if !kept || s.tries == 0 {
		s.journal, s.oldRoutes = s.journal[:mark], s.oldRoutes[:routes]
	}
	return kept
}

func (s *State) record(op OperatorID, to topology.HostID) {
	from := s.hostOf[op]
	if from == to {
		return
	}
	s.rehost(op, to)
	if s.tries > 0 {
		s.journal = append(s.journal, undo{op, from, len(s.oldRoutes)})
	}
	for _, i := range s.p.operators[op].touching {
		if s.tries > 0 {
			s.oldRoutes = append(s.oldRoutes, s.routes[i])
		}
		s.reroute(i, s.findRoute(&s.p.streams[i]))
	}
}

func (s *State) restore(u undo) {
	s.rehost(u.op, u.host)
	for n, i := range s.p.operators[u.op].touching {
		s.reroute(i, s.oldRoutes[u.firstRoute+n])
	}
}

func (s *State) rehost(id OperatorID, to topology.HostID) {
	op := &s.p.operators[id]
	if from := s.hostOf[id]; from != nowhere {
		s.loads[from].add(op, -1)
		s.markStale(from)
	}
	if s.hostOf[id] = to; to != nowhere {
		s.loads[to].add(op, 1)
		s.markStale(to)
	}
}

// findRoute returns nil unless both ends of the stream are placed and connected.
func (s *State) findRoute(stream *StreamInfo) *topology.Route {
	from, known := s.origin(stream)
	if to, placed := s.switchOf(stream.To); known && placed {
		return s.p.top.Route(from, to)
	}
	return nil
}

func (s *State) reroute(stream int, route *topology.Route) {
	if old := s.routes[stream]; old != nil && old.Hops() > 0 {
		s.carry(old, -1)
	}
	if s.routes[stream] = route; route != nil && route.Hops() > 0 {
		s.carry(route, 1)
	}
}

func (s *State) carry(route *topology.Route, flows int32) {
	for link := range route.Links() {
		s.flows[link] += flows
	}
	s.lastTraffic++
	s.traffic = s.lastTraffic
}
