package search

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/power"
	"github.com/edgesched/edgesched/topology"
)

// expenseTolerance covers the rounding of each host to a nanowatt.
const expenseTolerance = 1e-6

// A grade is a placement's rank, and what else a search must know of it.
type grade struct {
	placement.Rank
	excess    float64     // zero if everything fits
	unserved  float64     // by the overloaded queues
	moves     int         // operators away from a home that they could have kept
	movePrice power.Watts // the price of those moves
}

// A goal ranks grades. A search that changes its mind makes another goal.
type goal struct {
	queueing       bool
	violationPrice power.Watts     // zero: violations outrank all below
	freeViolations int             // so many count as none
	waived         []time.Duration // by application: what walks put up with in place of its SLA, or 0

	home        layout // where each operator would like to be
	fewestMoves bool   // violations outrank moves, and moves watts
	movePrices  *movePrices
	maxMoves    int
}

func newGoal(p *placement.Problem, violationPrice power.Watts) goal {
	_, queueing := p.Options().Latency.(latency.QueueModel)
	return goal{
		queueing: queueing, violationPrice: violationPrice, waived: make([]time.Duration, p.NumApplications()),
		home: slices.Repeat(layout{nowhere}, p.NumOperators()), maxMoves: math.MaxInt, movePrices: new(movePrices),
	}
}

// target returns the latency past which walks count an application as late.
func (g *goal) target(p *placement.Problem, app placement.ApplicationID) time.Duration {
	return max(p.SLA(app), g.waived[app])
}

// anyLatency waives an SLA, but not the rule that no queue be overloaded.
func (g *goal) anyLatency() time.Duration {
	if g.queueing {
		return latency.Never - 1
	}
	return latency.Never
}

// countMove adds an operator on that host to a grade's moves if it is away from
// home, or with a sign of -1 takes it off them.
func (g *goal) countMove(a *grade, op placement.OperatorID, host topology.HostID, sign int) {
	if home := g.home[op]; home != nowhere && home != host {
		a.moves += sign
		a.movePrice += power.Watts(sign) * g.movePrices.of(op, home, host)
	}
}

// A solution is a complete state, valid or not, and its grade.
type solution struct {
	state *placement.State
	grade grade
}

// solution grades a complete state from scratch.
func (g *goal) solution(s *placement.State) *solution {
	a := grade{Rank: s.Rank(), excess: s.TotalExcess()}
	_, a.unserved = s.Congestion()
	for op := range placement.OperatorID(len(g.home)) {
		g.countMove(&a, op, hostOf(s, op), 1)
	}
	return &solution{s, a}
}

func (g *goal) admits(a grade) bool { return a.excess == 0 && a.moves <= g.maxMoves }

// better puts a valid placement before all others, and then compares their ranks.
func (g *goal) better(a, b grade) bool {
	if order := cmp.Or(cmp.Compare(max(a.moves, g.maxMoves), max(b.moves, g.maxMoves)), cmp.Compare(a.excess, b.excess)); order != 0 {
		return order < 0
	}
	first, second := g.rank(a), g.rank(b)
	if a.moves != b.moves {
		if g.fewestMoves {
			first.Moves, second.Moves = a.moves, b.moves
		} else if math.Abs(float64(first.Expense-second.Expense)) < expenseTolerance {
			first.Expense, second.Expense = power.Watts(a.moves), power.Watts(b.moves)
		}
	}
	return first.Compare(second) < 0
}

// rank returns a grade's rank, with what the goal has put a price on counted as expense.
func (g *goal) rank(a grade) placement.Rank {
	r := a.Rank
	r.Expense += g.violationPrice*power.Watts(a.Violations) + a.movePrice
	r.Violations = max(a.Violations, g.freeViolations)
	if g.violationPrice > 0 {
		r.Violations = 0
	}
	if !g.mindsMisses() {
		r.Misses = 0
	}
	return r
}

// mindsMisses is false where the caller has said what a broken SLA is worth.
func (g *goal) mindsMisses() bool {
	return g.queueing && g.violationPrice == 0 && g.freeViolations == 0
}

// betterOf prefers a on a tie. Either may be nil.
func (g *goal) betterOf(a, b *solution) *solution {
	if a == nil || b != nil && g.better(b.grade, a.grade) {
		return b
	}
	return a
}
