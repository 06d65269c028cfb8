package search

import (
	"math"
	"time"
)

// weights put watts on everything that a walk minimizes, at one point of its cooling.
type weights struct {
	temperature  float64
	perOverload  float64
	perMove      float64
	perViolation float64
	perOvershoot float64 // for a latency that is far past its SLA
}

var (
	tEnd  = tune("TEND", 0.02)
	ov0   = tune("OV0", 2)
	ov1   = tune("OV1", 4)
	v0    = tune("V0", 1)
	v1    = tune("V1", 30)
	sl    = tune("SL", 10)
	half  = tune("HALF", 0.3)
	flatT = tune("FLAT", 0.1)
)

func (j *job) weights(p plan, progress float64) weights {
	between := func(first, last, x float64) float64 { return j.wattUnit * first * math.Pow(last/first, x) }
	w := weights{temperature: between(p.heat, tEnd, progress), perMove: float64(j.movePrice)}
	t := w.temperature / j.wattUnit
	cold := math.Log(t) / math.Log(tEnd)
	w.perOverload = between(ov0, ov1, cold)
	w.perViolation = between(v0, v1, cold)
	if t > flatT {
		w.perOvershoot = w.perViolation * sl
	} else {
		w.perViolation *= 1 + sl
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
	return w.perViolation + w.perOvershoot*overshoot/(overshoot+half)
}
