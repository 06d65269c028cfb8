package search

import (
	"cmp"
	"math"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/power"
	"github.com/edgesched/edgesched/topology"
)

// powerTolerance covers the rounding of each host to a nanowatt.
const powerTolerance = 1e-6

// A grade is everything that placements are ranked by.
type grade struct {
	placement.Score
	overload float64 // zero if everything fits
	moves    int     // operators away from a home that they could have kept
}

// A goal ranks grades.
type goal struct {
	violationPrice power.Watts // zero: violations outrank all below
	freeViolations int         // so many count as none
	fewestMoves    bool        // violations outrank moves, and moves watts
	movePrice      power.Watts
	maxMoves       int
}

func (g goal) admits(a grade) bool { return a.overload == 0 && a.moves <= g.maxMoves }

func (g goal) better(a, b grade) bool {
	order := cmp.Or(cmp.Compare(max(a.moves, g.maxMoves), max(b.moves, g.maxMoves)), cmp.Compare(a.overload, b.overload))
	if order == 0 && (g.violationPrice == 0 || g.fewestMoves) {
		order = cmp.Compare(max(a.Violations, g.freeViolations), max(b.Violations, g.freeViolations))
	}
	if order == 0 && g.fewestMoves {
		order = cmp.Compare(a.moves, b.moves)
	}
	costs := cmp.Compare(g.cost(a), g.cost(b))
	if a.moves != b.moves && math.Abs(float64(g.cost(a)-g.cost(b))) < powerTolerance {
		costs = cmp.Compare(a.moves, b.moves)
	}
	return cmp.Or(order, costs) < 0
}

func (g goal) cost(a grade) power.Watts {
	return a.Cost(g.violationPrice) + g.movePrice*power.Watts(a.moves)
}

const nowhere topology.HostID = -1

// A layout is a host for every operator.
type layout []topology.HostID

func layoutOf(s *placement.State) layout {
	l := make(layout, s.Problem().NumOperators())
	for op := range l {
		host, placed := s.Host(placement.OperatorID(op))
		if l[op] = host; !placed {
			l[op] = nowhere
		}
	}
	return l
}

// applyTo lifts the operators before it sets them down, since a stream between
// one that has moved and one that has not would be routed for nothing.
func (l layout) applyTo(s *placement.State) {
	for op, host := range l {
		if now, _ := s.Host(placement.OperatorID(op)); now != host {
			s.Unassign(placement.OperatorID(op))
		}
	}
	for op, host := range l {
		s.Assign(placement.OperatorID(op), host)
	}
}
