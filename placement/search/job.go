package search

import (
	"cmp"
	"context"
	"fmt"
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

type resources struct{ cpu, memory float64 }

func loadOn(s *placement.State, h topology.HostID) resources {
	load := s.Load(h)
	return resources{float64(load.CPU), float64(load.Memory)}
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

func (r resources) plus(other resources, sign float64) resources {
	return resources{r.cpu + sign*other.cpu, r.memory + sign*other.memory}
}

// excess measures, in typical operators, how far a load is past a limit. Any
// excess at all counts for something, or slight ones would never be mended.
func (j *job) excess(load, limit resources) float64 {
	const drift, least = 1e-13, 0.2
	excess := 0.0
	if load.cpu > limit.cpu*(1+drift)+5e-7 {
		excess += least + (load.cpu-limit.cpu)/j.typical.cpu
	}
	if load.memory > limit.memory {
		excess += least + (load.memory-limit.memory)/j.typical.memory
	}
	const grain = 1 << 20 // Sums of multiples of its inverse are exact.
	return math.Floor(excess*grain) / grain
}

// moved returns 1 if an operator on that host counts as a move, else 0.
func (j *job) moved(op placement.OperatorID, host topology.HostID) int {
	if j.home != nil && j.home[op] != nowhere && j.home[op] != host {
		return 1
	}
	return 0
}

// grade grades a complete state from scratch.
func (j *job) grade(s *placement.State) grade {
	g := grade{Score: s.Score()}
	for h := range j.top.Hosts() {
		if s.Load(h).Overloaded {
			g.overload += max(1e-9, j.excess(loadOn(s, h), j.hosts[h].capacity))
		}
	}
	for op := range j.home {
		host, _ := s.Host(placement.OperatorID(op))
		g.moves += j.moved(placement.OperatorID(op), host)
	}
	return g
}

// A solution is a complete state, valid or not, and its grade.
type solution struct {
	state *placement.State
	grade grade
}

func (j *job) solution(s *placement.State) *solution {
	found := &solution{s, j.grade(s)}
	if j.admits(found.grade) {
		j.fewestViolations.Store(min(j.fewestViolations.Load(), int64(found.grade.Violations)))
		if j.curve != nil {
			j.curve.offer(found)
		}
	}
	return found
}

// betterOf prefers a on a tie. Either may be nil.
func (j *job) betterOf(a, b *solution) *solution {
	if a == nil || b != nil && j.better(b.grade, a.grade) {
		return b
	}
	return a
}

// run returns the best valid solution that it finds before its steps or ctx end.
func (j *job) run(ctx context.Context) (*solution, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	best, noFit := j.start(ctx)
	if best == nil {
		return nil, noFit
	}
	rival := make(chan *placement.State, 1)
	if j.home == nil {
		go func(s *placement.State) { rival <- j.rival(ctx, s) }(j.base.Clone())
	} else {
		close(rival)
	}
	if j.maxMoves < math.MaxInt {
		best = j.mendFirst(ctx, best)
	}
	j.improve(ctx, best, j.steps)
	if s := <-rival; s != nil {
		best = j.betterOf(best, j.solution(s))
	}
	switch {
	case j.admits(best.grade):
		return best, nil
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case j.maxMoves < math.MaxInt:
		return nil, fmt.Errorf("search: found no placement within %d moves: %w", j.maxMoves, noFit)
	}
	return nil, noFit
}
