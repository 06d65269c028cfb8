package exact

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/power"
	"github.com/edgesched/edgesched/topology"
)

// tolerance is the least gain in watts that counts as better.
const tolerance = 1e-6

var infinity = math.Inf(1)

// A solver holds the search tree's current node, and what is known so far.
//
// All its pruning rests on this: placing one more operator never lowers a
// latency or a host's power.
type solver struct {
	ctx     context.Context
	state   *placement.State
	p       *placement.Problem
	top     *topology.Topology
	curves  []curve                   // by host
	spines  []spine                   // by application
	running []placement.ApplicationID // those that are not down
	largest float64                   // the MIPS that the largest host can take

	kept       []placement.ApplicationID // placed, or being placed, within their SLAs
	violations int                       // the most that this pass looks at
	ceiling    float64                   // this pass looks only at placements that draw less
	firstOnly  bool                      // this pass ends at its first placement
	work       int                       // done in this pass, in nodes

	best   *placement.State
	score  placement.Score
	bound  placement.Score
	proven bool
}

func newSolver(ctx context.Context, s *placement.State) (*solver, error) {
	p := s.Problem()
	if _, paper := p.Options().Latency.(latency.Paper); !paper {
		return nil, fmt.Errorf("%w: its bounds hold only for latency.Paper, not for the latency model %T", ErrUnsupported, p.Options().Latency)
	}
	if what := unsupported(p); what != "" {
		return nil, fmt.Errorf("%w: its bounds do not cover %s", ErrUnsupported, what)
	}
	x := &solver{ctx: ctx, state: s, p: p, top: p.Topology(), bound: placement.Score{Power: s.Power()}}
	for host := range x.top.Hosts() {
		c, err := newCurve(x.top.Host(host))
		if err != nil {
			return nil, err
		}
		x.curves, x.largest = append(x.curves, c), max(x.largest, float64(s.Room(host))+rounding)
	}
	for app := range p.Applications() {
		x.spines = append(x.spines, newSpine(s, app))
		if p.Down(app) == nil {
			x.running = append(x.running, app)
		}
	}
	return x, nil
}

// unsupported names what keeps fit and expense from following from one CPU demand for each operator, if anything does.
func unsupported(p *placement.Problem) string {
	top := p.Topology()
	for app := range p.Applications() {
		spec := p.Application(app)
		for _, op := range spec.Operators {
			for _, field := range []struct {
				name  string
				inUse bool
			}{
				{"work_on", len(op.WorkOn) > 0}, {"an accelerator", op.Accelerator != ""}, {"a batch's work", op.Batch.Work > 0 || len(op.Batch.WorkOn) > 0},
				{"a shared operator", op.Shared != ""}, {"a sink's own SLA", op.SLA > 0},
			} {
				if field.inUse {
					return fmt.Sprintf("%s, which %s/%s has", field.name, spec.Name, op.Name)
				}
			}
		}
		for op := range p.Operators(app) {
			for reply := range p.Replies(op) {
				return fmt.Sprintf("a reply, which %s/%s sends", spec.Name, reply.Sender)
			}
		}
	}
	for id := range top.Hosts() {
		if host := top.Host(id); host.Price > 0 {
			return "a price, which the host " + host.Name + " has"
		} else if len(host.Accelerators) > 0 {
			return "an accelerator, which the host " + host.Name + " has"
		}
	}
	for id := range top.Links() {
		if link := top.Link(id); link.Energy > 0 {
			return fmt.Sprintf("energy, which the link from %s to %s has", link.From, link.To)
		} else if link.Fee+link.ReverseFee > 0 {
			return fmt.Sprintf("a fee, which the link from %s to %s has", link.From, link.To)
		}
	}
	if p.Raised() != p {
		return "a margin"
	}
	if p.Options().Electricity > 0 {
		return "a price of electricity"
	}
	return ""
}

func (x *solver) stopped() bool { return x.ctx.Err() != nil }

// offer keeps a complete state if it is the best so far.
func (x *solver) offer(s *placement.State) {
	if score := s.Score(); x.best == nil || score.Compare(x.score) < 0 {
		x.best, x.score = s.Clone(), score
		if score.Violations <= x.violations {
			x.ceiling = min(x.ceiling, float64(score.Power))
		}
	}
}

// prove raises the bound until it meets the best placement, or is stopped.
func (x *solver) prove() {
	least, most := x.bound.Power, 1.0
	for _, c := range x.curves {
		most += c.power(c.capacity)
	}
	if x.best == nil && !x.findAny(most) {
		return
	}
	for x.violations = x.numDown(); !x.stopped(); x.violations++ {
		x.bound = placement.Score{Violations: x.violations, Power: least}
		x.exhaust(most)
		if x.score.Violations == x.violations && !x.stopped() {
			x.bound, x.proven = x.score, true
			return
		}
	}
}

// findAny looks for a placement of any latency, and reports whether there is one.
func (x *solver) findAny(mostPower float64) bool {
	x.violations, x.ceiling = x.p.NumApplications(), mostPower
	x.firstOnly = true
	x.branch(x.root(), rootEffort)
	x.firstOnly = false
	x.proven = x.best == nil && !x.stopped()
	return x.best != nil
}

func (x *solver) root() node {
	return node{open: slices.Clone(x.running), allowance: x.violations - x.numDown(), prices: make([]float64, len(x.curves))}
}

// numDown returns the violations that no placement avoids.
func (x *solver) numDown() int { return x.p.NumApplications() - len(x.running) }

// exhaust finds the least power of any placement with x.violations, if there is
// one. It searches under a rising ceiling, so that each pass that finds nothing
// proves a better bound.
func (x *solver) exhaust(mostPower float64) {
	target := func() float64 {
		if x.score.Violations == x.violations {
			return float64(x.score.Power)
		}
		return mostPower
	}
	x.ceiling = target()
	root := x.root()
	r := x.relax(root, rootEffort)
	if r == nil {
		return
	}
	root.prices = r.prices
	floor := r.bound
	x.raiseBound(floor)
	rise := (target() - floor) / 64
	if x.score.Violations > x.violations {
		rise = infinity // Most likely there is nothing to find, under any ceiling.
	}
	for lastWork := 0; floor < target()-tolerance; lastWork = x.work {
		x.ceiling, x.work = min(floor+max(rise, 1e-3), target()), 0
		x.branch(root, nodeEffort)
		if x.stopped() {
			return
		}
		floor = x.ceiling
		x.raiseBound(floor)
		if x.work < 2*lastWork+1000 {
			rise *= 2
		}
	}
}

func (x *solver) raiseBound(watts float64) {
	x.bound.Power = max(x.bound.Power, power.Watts(watts-2*tolerance))
}

// hopeless reports whether a node with this bound need not be looked into.
func (x *solver) hopeless(bound float64) bool {
	return bound >= x.ceiling-tolerance || x.firstOnly && x.best != nil
}
