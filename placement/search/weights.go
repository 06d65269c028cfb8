package search

import (
	"cmp"
	"math"
	"time"
)

// These are fitted to generated scenarios, by the violations and watts that
// BenchmarkCity and BenchmarkTowns report; TestPapersScenario and
// TestFindsTheOptimumOfTinyProblemsWithRulesAndCosts guard the fit.
// Temperatures and penalties are in units of one operator's
// expense, so that they suit any scale.
const (
	finalHeat = 0.03
	// Below this heat, a late application is not going to make it. Its penalty
	// turns flat, so that it goes wherever it costs the least power, unless misses count.
	freezingHeat = 0.1

	excessWeight           = 2
	hotViolationWeight     = 3
	lenientViolationWeight = 0.3
	coldViolationWeight    = 10
	overshootWeight        = 10  // times the violation weight
	halfOvershoot          = 0.6 // the overshoot, relative to the SLA, that costs half of that
	rentWeight             = 0.2 // times the highest rent, in place of the unit for those weights if that is more
	missWeight             = 1   // times the violation weight, for each doubling of a late latency
	congestionWeight       = 3   // times the violation weight, for each overloaded queue
	unservedWeight         = 4   // times that, for a queue that serves none of its load
	moveWeight             = 4   // when moves outrank watts
	coldRebate             = 0.3 // the share of each rebate that a walk still gets at its end

	mostDoublings = 10
	repairHeat    = 0.3 // in typical operators of excess
)

// A plan says how to anneal.
type plan struct {
	steps   float64
	heat    float64 // the first temperature
	lenient bool    // start with cheap violations, to cross between placements that have none
	thrifty bool    // let rent outweigh SLAs, to cross between placements that break different ones
	repair  bool    // seek nothing but a placement that fits
}

// weights put a price on everything that a walk minimizes, at one point of its cooling.
type weights struct {
	temperature  float64
	perExpense   float64
	perExcess    float64
	perMove      float64
	perViolation float64
	perOvershoot float64
	mostLateness float64
	perDoubling  float64
	perQueue     float64
	perRebate    float64
}

func geometric(first, last, progress float64) float64 { return first * math.Pow(last/first, progress) }

func (a *annealer) weigh(p plan, progress float64) weights {
	if p.repair {
		return weights{temperature: geometric(repairHeat, finalHeat, progress), perExcess: 1}
	}
	w := weights{perExpense: 1, mostLateness: cmp.Or(float64(a.violationPrice), math.Inf(1))}
	if a.fewestMoves {
		w.perMove = moveWeight * a.expenseUnit
	}
	// Costly moves raise the stakes, but the walk must end cold enough to see watts.
	unit, final := a.expenseUnit+w.perMove+float64(a.movePrices.dearest), finalHeat*a.expenseUnit
	w.temperature = geometric(p.heat*unit, final, progress)
	cold := math.Log(w.temperature/unit) / math.Log(final/unit)
	w.perExcess, w.perRebate = excessWeight*unit, 1-(1-coldRebate)*max(cold, 0)
	// An SLA must be worth a whole host's rent, however little of the host its operators take.
	stake := unit
	if !p.thrifty {
		stake = max(unit, rentWeight*a.highestRent)
	}
	w.perViolation = stake * geometric(hotViolationWeight, coldViolationWeight, cold)
	if p.lenient {
		w.perViolation = stake * geometric(lenientViolationWeight, coldViolationWeight, cold)
	}
	if w.temperature > freezingHeat*unit {
		w.perOvershoot = w.perViolation * overshootWeight
	} else {
		w.perViolation *= 1 + overshootWeight
	}
	w.perQueue = congestionWeight * w.perViolation
	if a.mindsMisses() {
		w.perDoubling = missWeight * w.perViolation
	}
	return w
}

func (w *weights) congestion(g grade) float64 {
	return w.perQueue * (float64(g.Overloaded) + unservedWeight*g.unserved)
}

// lateness is the penalty for a latency. It grows with the overshoot, which
// leads a walk toward the SLA, and levels off, so that one hopeless
// application does not outweigh all the others.
func (w *weights) lateness(latency, sla time.Duration) float64 {
	if latency <= sla {
		return 0
	}
	overshoot := float64(latency-sla) / float64(sla)
	penalty := min(w.mostLateness, w.perViolation+w.perOvershoot*overshoot/(overshoot+halfOvershoot))
	if w.perDoubling > 0 {
		penalty += w.perDoubling * min(math.Log2(1+overshoot), mostDoublings)
	}
	return penalty
}
