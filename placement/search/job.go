package search

import (
	"cmp"
	"math"
	"math/rand/v2"
	"sync/atomic"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/topology"
)

// A job is one search: what may change, what is wanted, and the scales of the problem.
type job struct {
	goal
	base   *placement.State // the operators placed in it stay where they are
	p      *placement.Problem
	top    *topology.Topology
	random *rand.Rand
	steps  int

	operators  []operator
	hosts      []host
	restricted bool      // some free operator may not be allowed on some host
	typical    resources // the mean demand of an operator
	wattUnit   float64   // about what one operator draws; temperatures and penalties are multiples

	free int // operators

	home   layout // when re-placing: where each operator was, or nowhere
	curve  curve  // when tracing the trade-off
	waived []bool // by application: walks ignore its SLA

	fewestViolations atomic.Int64 // of any valid solution so far
}

type operator struct {
	app    placement.ApplicationID
	demand resources
	free   bool
	// first and last say whether it begins or ends its application's IDs.
	first, last bool
	// Its first input comes from upstream, or from the switch source if that is negative.
	upstream placement.OperatorID
	source   topology.SwitchID
}

type host struct {
	topology.Host
	capacity     resources
	wattsPerMIPS float64
}

func newJob(s *placement.State, pl Placer) *job {
	p := s.Problem()
	j := &job{
		goal: goal{violationPrice: pl.ViolationPrice, maxMoves: math.MaxInt},
		base: s, p: p, top: p.Topology(), random: rand.New(rand.NewPCG(pl.Seed, 0)), steps: pl.Steps,
		operators: make([]operator, p.NumOperators()), hosts: make([]host, p.Topology().NumHosts()),
	}
	j.restricted, j.waived = p.Options().Allow != nil, make([]bool, p.NumApplications())
	j.fewestViolations.Store(math.MaxInt64)
	for op := range j.operators {
		info := p.Operator(placement.OperatorID(op))
		j.operators[op] = newOperator(s, placement.OperatorID(op))
		if j.operators[op].free {
			j.free++
		}
		j.typical.cpu += float64(info.CPU) / float64(len(j.operators))
		j.typical.memory += float64(info.Memory) / float64(len(j.operators))
	}
	j.typical = resources{cmp.Or(j.typical.cpu, 1), cmp.Or(j.typical.memory, 1)}
	for id := range j.top.Hosts() {
		h := j.top.Host(id)
		j.restricted = j.restricted || !j.top.Connected(j.top.SwitchOf(id), j.top.SwitchOf(0))
		swing := h.Power.Power(1)
		if !p.Options().SwitchOffEmptyHosts {
			swing -= h.Power.Power(0)
		}
		j.hosts[id] = host{h, resources{float64(h.CPU), float64(h.Memory)}, float64(swing) / float64(h.CPU)}
		j.wattUnit += float64(swing) * min(1, j.typical.cpu/float64(h.CPU)) / float64(len(j.hosts))
	}
	j.wattUnit, j.steps = cmp.Or(j.wattUnit, 1), cmp.Or(j.steps, defaultSteps(j.free))
	return j
}

func newOperator(s *placement.State, id placement.OperatorID) operator {
	p := s.Problem()
	info := p.Operator(id)
	_, placed := s.Host(id)
	op := operator{
		app: info.Application, demand: resources{float64(info.CPU), float64(info.Memory)}, free: !placed,
		first: id == 0 || p.Operator(id-1).Application != info.Application,
		last:  int(id) == p.NumOperators()-1 || p.Operator(id+1).Application != info.Application,
	}
	for in := range p.Inputs(id) {
		if op.upstream, op.source = in.From, in.Source; in.FromSource {
			op.upstream = -1
		}
		break
	}
	return op
}
