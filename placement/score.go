package placement

import (
	"cmp"
	"math"
	"time"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/power"
	"github.com/edgesched/edgesched/topology"
)

// A Rank is all that decides which of two placements is the better, in the order in
// which it counts. Under the paper's model, only Violations and Expense are ever set.
type Rank struct {
	Endless    int // applications whose latency has no end
	Overloaded int // queues
	Violations int // applications whose latency is strictly above their SLA, endless ones too
	// Moves is how many operators leave their hosts, where the fewest moves are asked for, as in re-placing.
	Moves int
	// Misses is how far the other violations miss their SLAs, in whole steps of 10%
	// for each, so that no watts are spent on a gain that nobody would notice.
	Misses  int
	Expense power.Watts // see [State.Expense]

	_ struct{}
}

// Compare is negative if r is the better. Every placer and every comparison ranks by it.
func (r Rank) Compare(other Rank) int {
	return cmp.Or(r.Endless-other.Endless, r.Overloaded-other.Overloaded, r.Violations-other.Violations,
		r.Moves-other.Moves, r.Misses-other.Misses, cmp.Compare(r.Expense, other.Expense))
}

// Add adds a part, such as one application's [Problem.Lateness], or with a sign of -1 takes it off.
func (r *Rank) Add(part Rank, sign int) {
	r.Endless += sign * part.Endless
	r.Overloaded += sign * part.Overloaded
	r.Violations += sign * part.Violations
	r.Moves += sign * part.Moves
	r.Misses += sign * part.Misses
	r.Expense += power.Watts(sign) * part.Expense
}

// Lateness returns an application's part in a [Rank] at some latency, estimated or measured.
func (p *Problem) Lateness(app ApplicationID, actual time.Duration) Rank {
	if actual <= p.apps[app].SLA {
		return Rank{}
	}
	return p.missed(app, actual)
}

func (p *Problem) missed(app ApplicationID, actual time.Duration) Rank {
	const step = 1.1
	switch {
	case !p.net.Queueing:
		return Rank{Violations: 1}
	case actual == latency.Never:
		return Rank{Violations: 1, Endless: 1}
	}
	return Rank{Violations: 1, Misses: int(math.Log(float64(actual)/float64(p.SLA(app))) / math.Log(step))}
}

// Rank returns the rank of what is placed so far, in time linear in the number of operators.
func (s *State) Rank() Rank {
	r := Rank{Expense: s.Expense()}
	r.Overloaded, _ = s.Congestion()
	for app := range s.p.Applications() {
		r.Add(s.p.Lateness(app, s.Latency(app)), 1)
	}
	return r
}

// A Score is the part of a [Rank] that results report, as the Lapse paper does.
type Score struct {
	Violations int         // applications whose latency is strictly above their SLA
	Power      power.Watts // of all hosts and links
	// Bill is the rent of the hosts in use, the fees of the links and the electricity.
	Bill topology.Price
}

// Objective is Equation 9 as printed: violations plus watts. 2 violations at
// 9139.75 W give 9141.75. It prices a broken SLA at one watt, so prefer
// [Score.Compare], or [Score.ObjectiveAt] with a price of your own.
func (s Score) Objective() float64 { return float64(s.ObjectiveAt(1)) }

// ObjectiveAt returns the power plus a price for each violation.
func (s Score) ObjectiveAt(violationPrice power.Watts) power.Watts {
	return power.Watts(s.Violations)*violationPrice + s.Power
}

// Compare ranks by violations, then by the bill, then by watts. It is negative
// if s is the better.
func (s Score) Compare(other Score) int {
	rank := func(s Score) Rank { return Rank{Violations: s.Violations, Expense: power.Watts(s.Bill)} }
	return cmp.Or(rank(s).Compare(rank(other)), cmp.Compare(s.Power, other.Power))
}

// Score returns the score of what is placed so far, in time linear in the
// number of operators.
func (s *State) Score() Score {
	return Score{Violations: s.Rank().Violations, Power: s.Power(), Bill: s.bill()}
}
