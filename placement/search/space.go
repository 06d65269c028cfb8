package search

import (
	"cmp"
	"slices"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/topology"
)

// A space is what a search may change, and the scales of its problem. It is immutable.
type space struct {
	base *placement.State // the operators placed in it stay where they are
	p    *placement.Problem
	top  *topology.Topology

	operators      []operator
	ownSLAs        []bool    // by application: some sink has one
	expensePerMIPS []float64 // by host, at full load
	overheads      []float64 // by host; nil if none has one
	expenseUnit    float64   // about what one operator draws; temperatures and penalties are multiples
	highestRent    float64   // of a host, in the same watts
	powerUnit      float64   // the same, without prices
}

type operator struct {
	app  placement.ApplicationID
	free bool
	// owner is the operator itself, or the first of those that share it. Only that one is free.
	owner   placement.OperatorID
	sharers []placement.ApplicationID // of an owner that is shared
	replica int                       // from 0
	// first and last say whether it begins or ends its application's IDs.
	first, last bool
	replies     bool
	// Its first input comes from upstream, or from the switch source if that is negative.
	upstream placement.OperatorID
	source   topology.SwitchID
}

func newSpace(s *placement.State) *space {
	p := s.Problem()
	sp := &space{base: s, p: p, top: p.Topology(), operators: make([]operator, p.NumOperators())}
	typical, owners := 0.0, map[sharedReplica]placement.OperatorID{} // MIPS
	for op := range placement.OperatorID(len(sp.operators)) {
		sp.operators[op] = newOperator(s, op)
		if sp.share(op, owners); sp.operators[op].owner == op {
			typical += float64(p.Operator(op).CPU) / float64(len(sp.operators))
		}
	}
	sp.ownSLAs = make([]bool, p.NumApplications())
	for app := range p.Applications() {
		sp.ownSLAs[app] = slices.ContainsFunc(p.Application(app).Operators, func(op placement.Operator) bool { return op.SLA > 0 })
	}
	for id := range sp.top.Hosts() {
		h := sp.top.Host(id)
		swing := float64(p.Expense(id, 1) - p.Expense(id, 0))
		sp.expensePerMIPS = append(sp.expensePerMIPS, swing/float64(h.CPU))
		sp.expenseUnit += swing * min(1, cmp.Or(typical, 1)/float64(h.CPU)) / float64(sp.top.NumHosts())
		if h.Price > 0 {
			sp.highestRent = max(sp.highestRent, swing)
		}
		sp.powerUnit += float64(h.Power.Power(1)-p.EmptyPower(id)) * min(1, cmp.Or(typical, 1)/float64(h.CPU)) / float64(sp.top.NumHosts())
	}
	sp.expenseUnit, sp.powerUnit, sp.overheads = cmp.Or(sp.expenseUnit, 1), cmp.Or(sp.powerUnit, 1), overheads(s)
	return sp
}

type sharedReplica struct {
	name    string
	replica int
}

// share hands a shared operator to its owner.
func (sp *space) share(id placement.OperatorID, owners map[sharedReplica]placement.OperatorID) {
	info, op := sp.p.Operator(id), &sp.operators[id]
	if info.Shared == "" {
		return
	}
	key := sharedReplica{info.Shared, info.Replica}
	if owner, known := owners[key]; known {
		op.owner, op.free = owner, false
	}
	owners[key] = op.owner
	sp.operators[op.owner].sharers = append(sp.operators[op.owner].sharers, op.app)
}

func newOperator(s *placement.State, id placement.OperatorID) operator {
	p := s.Problem()
	app := p.Operator(id).Application
	_, placed := s.Host(id)
	op := operator{
		app: app, owner: id, free: !placed, replica: p.Operator(id).Replica,
		first: id == 0 || p.Operator(id-1).Application != app,
		last:  int(id) == p.NumOperators()-1 || p.Operator(id+1).Application != app,
	}
	for range p.Replies(id) {
		op.replies = true
	}
	for in := range p.Inputs(id) {
		op.upstream, op.source = in.From, in.Source
		if in.FromSource {
			op.upstream = -1
		}
		break
	}
	return op
}

func (sp *space) sensor(app placement.ApplicationID) (at topology.SwitchID) {
	for stream := range sp.p.Sources(app) {
		return stream.Source
	}
	return at
}

const nowhere topology.HostID = -1

// A layout is a host, or nowhere, for every operator.
type layout []topology.HostID

func layoutOf(s *placement.State) layout {
	l := make(layout, s.Problem().NumOperators())
	for op := range l {
		l[op] = hostOf(s, placement.OperatorID(op))
	}
	return l
}

func hostOf(s *placement.State, op placement.OperatorID) topology.HostID {
	if host, placed := s.Host(op); placed {
		return host
	}
	return nowhere
}

func (l layout) applyTo(s *placement.State) *placement.State {
	for op, host := range l {
		if host != nowhere {
			s.Assign(placement.OperatorID(op), host)
		}
	}
	return s
}
