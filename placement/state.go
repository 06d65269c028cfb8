package placement

import (
	"iter"
	"slices"

	"github.com/edgesched/edgesched/placement/internal/estimate"
	"github.com/edgesched/edgesched/placement/internal/hardware"
	"github.com/edgesched/edgesched/placement/internal/load"
	"github.com/edgesched/edgesched/placement/internal/traffic"
	"github.com/edgesched/edgesched/topology"
)

// A State is a placement in progress. It is incremental: an assignment touches
// only its own hosts and routes, and undoing it is exact.
//
// A State belongs to one goroutine at a time, even for reading. The exception
// is [State.Clone], which several may call while none does anything else. Make
// one with [NewState].
//
// If the problem has a [Margin], what fits, what is overloaded and [State.Latency]
// take it into account, so every placer heeds it. Loads and power are as declared.
type State struct {
	p         *Problem
	loads     load.Ledger
	traffic   traffic.Traffic
	estimator estimate.Estimator

	// atMargin is the same placement at the load of the margin, which decides what
	// fits and what is overloaded. Without a margin it is the state itself.
	atMargin *State

	corrections []correction // by application; nil until there is one
}

const nowhere = hardware.Nowhere

func emptyState(p *Problem) *State {
	s := &State{p: p, loads: load.New(p.terms)}
	s.traffic = traffic.New(p.net, &p.graph, s.loads.HostOf)
	s.connect()
	if p.raised != nil {
		s.atMargin = emptyState(p.raised)
	}
	return s
}

func (s *State) connect() {
	s.atMargin, s.estimator = s, estimate.New(s.p.net, &s.p.graph, s.p.options.Latency, &s.loads, &s.traffic)
}

// NewState returns the state in which only the pinned operators are placed.
func NewState(p *Problem) *State {
	s := emptyState(p)
	for app := range p.apps {
		s.placePins(ApplicationID(app))
	}
	return s
}

func (s *State) placePins(app ApplicationID) {
	for i, r := range s.p.apps[app].rules {
		if r != nil && r.pinned {
			s.record(OperatorID(s.p.graph.Apps[app].First+i), r.pin)
		}
	}
}

// Clone returns an independent copy, in time linear in the size of the problem.
// A Try that is in progress does not extend to the copy.
func (s *State) Clone() *State {
	c := &State{p: s.Problem(), loads: s.loads.Clone(), corrections: slices.Clone(s.corrections)}
	c.traffic = s.traffic.Clone(c.loads.HostOf)
	c.connect()
	if s.atMargin != s {
		c.atMargin = s.atMargin.Clone()
	}
	return c
}

// Problem returns the problem being solved. It is another one after [State.Apply].
func (s *State) Problem() *Problem {
	if s.p.private.Load() {
		s.p.private.Store(false)
	}
	return s.p
}

// Host returns the host of an operator, and whether it has one.
func (s *State) Host(op OperatorID) (host topology.HostID, placed bool) {
	return s.loads.HostOf[op], s.loads.HostOf[op] != nowhere
}

// Unplaced yields those of an application's operators that have no host when
// their turn comes, in the order of [Problem.Operators].
func (s *State) Unplaced(app ApplicationID) iter.Seq[OperatorID] {
	return func(yield func(OperatorID) bool) {
		for op := range s.p.Operators(app) {
			if s.loads.HostOf[op] == nowhere && !yield(op) {
				return
			}
		}
	}
}

// Origin returns the switch that a stream leaves from: that of its source, or
// that of its upstream operator's host if it is placed.
func (s *State) Origin(stream StreamInfo) (at topology.SwitchID, known bool) {
	if stream.FromSource {
		return stream.Source, true
	}
	at = s.traffic.At(s.loads.HostOf, int(stream.From), 0)
	return max(at, 0), at != traffic.Unknown
}

// Route returns the way that a stream takes, or nil unless both of its ends are
// placed and connected.
func (s *State) Route(stream StreamInfo) *topology.Route {
	from, to := int(stream.From), int(stream.To)
	if stream.FromSource {
		from = -1
	} else if stream.Reply {
		to = -1
	}
	return s.traffic.Find(s.traffic.At(s.loads.HostOf, from, stream.Source), s.traffic.At(s.loads.HostOf, to, stream.Source))
}

// Bandwidth returns Ω for one more stream on a route: its smallest share of any
// link, when each link is split equally among the streams that cross it in
// either direction. Under a QueueModel it is the whole of the narrowest lane. A
// route without links has infinite bandwidth.
func (s *State) Bandwidth(route *topology.Route) topology.BitRate {
	s.traffic.Update()
	return s.traffic.Share(route, 1)
}

// Assign puts an operator on a host, moving it if it had another. It does not
// ask whether the operator [State.Fits], so a search may pass through states
// that are not valid; [State.Check] has the last word.
func (s *State) Assign(op OperatorID, host topology.HostID) {
	_ = s.loads.Hosts[host] // Fail before anything changes, and never take -1 for nowhere.
	s.record(op, host)
}

// Unassign takes an operator off its host, if it has one.
func (s *State) Unassign(op OperatorID) { s.record(op, nowhere) }

// Try runs whatIf and undoes its assignments unless it returns true, also if it
// panics. It returns whether they were kept. Calls nest: what an inner one keeps,
// an outer one may still undo. Once its routes are cached, it allocates nothing.
func (s *State) Try(whatIf func() (keep bool)) (kept bool) {
	var own, raised checkpoint
	s.begin(&own)
	if s.atMargin != s {
		s.atMargin.begin(&raised)
	}
	defer func() {
		s.end(&own, kept)
		if s.atMargin != s {
			s.atMargin.end(&raised, kept)
		}
	}()
	return whatIf()
}

// A checkpoint is where a Try began.
type checkpoint struct {
	loads   load.Mark
	traffic traffic.Mark
}

func (s *State) begin(at *checkpoint) {
	s.loads.Begin(&at.loads)
	at.traffic = s.traffic.Begin()
}

func (s *State) end(at *checkpoint, keep bool) {
	s.loads.End(&at.loads, keep)
	s.traffic.End(at.traffic, keep)
}

func (s *State) record(op OperatorID, to topology.HostID) {
	from := s.loads.HostOf[op]
	if from == to {
		return
	}
	var cured, caused int
	if s.loads.Operators[op].Ruled { // First, in case Options.Allow panics.
		cured, caused = s.breaches(op, from), s.breaches(op, to)
	}
	s.move(op, to, cured, caused)
	if s.atMargin != s {
		s.atMargin.move(op, to, cured, caused)
	}
}

// move is record at one load.
func (s *State) move(op OperatorID, to topology.HostID, cured, caused int) {
	if s.loads.Operators[op].Shared == "" {
		s.loads.Move(int(op), to, cured, caused)
		s.traffic.Moved(int(op))
		return
	}
	s.moveLoad(op, to, cured, caused)
	for sharer := range s.p.sharers(op) {
		s.traffic.Moved(int(sharer))
	}
}

// moveLoad gives a host to all the operators that are one with op, and charges it once.
func (s *State) moveLoad(op OperatorID, to topology.HostID, cured, caused int) {
	s.loads.Move(int(op), to, cured, caused)
	for sharer := range s.p.sharers(op) {
		if sharer != op {
			s.loads.Follow(int(sharer), to)
		}
	}
}

// sharers yields the operators that are one with op, itself included.
func (p *Problem) sharers(op OperatorID) iter.Seq[OperatorID] {
	return func(yield func(OperatorID) bool) {
		all := p.graph.SharersOf(p.graph.Operators[op])
		if all == nil {
			yield(op)
			return
		}
		for _, sharer := range all {
			if !yield(OperatorID(sharer)) {
				return
			}
		}
	}
}
