package search

import (
	"cmp"
	"math"
	"time"
)

// These were tuned on generated scenarios. Temperatures and penalties are in
// units of what one operator draws, so that they suit any scale.
const (
	finalHeat = 0.03
	// Below this heat, a late application is not going to make it. Its penalty
	// turns flat, so that it goes wherever it costs the least power.
	freezingHeat = 0.1

	overloadWeight         = 2
	hotViolationWeight     = 3
	lenientViolationWeight = 0.3
	coldViolationWeight    = 10
	overshootWeight        = 10  // times the violation weight
	halfOvershoot          = 0.6 // the overshoot, relative to the SLA, that costs half of that
	moveWeight             = 4   // when moves outrank watts

	repairHeat = 0.3 // in typical operators of overload
)

// A plan says how to anneal.
type plan struct {
	steps   float64
	heat    float64 // the first temperature
	lenient bool    // start with cheap violations, to cross between placements that have none
	repair  bool    // seek nothing but a placement that fits
}

// weights put a price on everything that a walk minimizes, at one point of its cooling.
type weights struct {
	temperature  float64
	perWatt      float64
	perOverload  float64
	perMove      float64
	perViolation float64
	perOvershoot float64
	mostLateness float64
}

func geometric(first, last, progress float64) float64 { return first * math.Pow(last/first, progress) }

func (j *job) weights(p plan, progress float64) weights {
	if p.repair {
		return weights{temperature: geometric(repairHeat, finalHeat, progress), perOverload: 1}
	}
	w := weights{perWatt: 1, perMove: float64(j.movePrice), mostLateness: cmp.Or(float64(j.violationPrice), math.Inf(1))}
	if j.fewestMoves {
		w.perMove, w.mostLateness = moveWeight*j.wattUnit, math.Inf(1)
	}
	// Costly moves raise the stakes, but the walk must end cold enough to see watts.
	unit, final := j.wattUnit+w.perMove, finalHeat*j.wattUnit
	w.temperature = geometric(p.heat*unit, final, progress)
	cold := math.Log(w.temperature/unit) / math.Log(final/unit)
	w.perOverload = overloadWeight * unit
	w.perViolation = unit * geometric(hotViolationWeight, coldViolationWeight, cold)
	if p.lenient {
		w.perViolation = unit * geometric(lenientViolationWeight, coldViolationWeight, cold)
	}
	if w.temperature > freezingHeat*unit {
		w.perOvershoot = w.perViolation * overshootWeight
	} else {
		w.perViolation *= 1 + overshootWeight
	}
	return w
}

// lateness is the penalty for a latency. It grows with the overshoot, which
// leads a walk toward the SLA, and levels off, so that one hopeless
// application does not outweigh all the others.
func (w *weights) lateness(latency, sla time.Duration) float64 {
	if latency <= sla {
		return 0
	}
	overshoot := float64(latency-sla) / float64(sla)
	return min(w.mostLateness, w.perViolation+w.perOvershoot*overshoot/(overshoot+halfOvershoot))
}
