package latency

import "math"

// A QueueModel is a [Model] of the running system, in which events wait. Links
// are full duplex, so a [Flow] has the whole bandwidth of its narrowest lane, and
// hosts have cores. An SLA may bound a percentile. A lane, an operator or a host
// that is offered all that it can serve makes latency endless, and the model is
// not asked about it.
//
// Embed [Queueing] to replace only a part.
type QueueModel interface {
	Model
	// Wait returns how long one stream's events wait for a lane or an operator.
	// The rules of Model's methods apply.
	Wait(Queue) Wait
}

// A Queue is a lane or an operator, as one of the streams into it sees it.
type Queue struct {
	Lane bool // or else an operator
	// Own is what that stream offers, and Others what the rest do together.
	Own, Others Traffic
	// Spacing is the least time between the stream's events, which a periodic
	// source or a slower queue upstream imposes.
	Spacing Seconds
	// Siblings is how many events of the same cause come just before one, on
	// average, and SiblingSpacing the least time between them.
	Siblings       float64
	SiblingSpacing Seconds
}

// Traffic is what streams offer to a queue.
type Traffic struct {
	Utilization float64 // the fraction of the time that they keep it busy
	Service     Seconds // the time that one event takes, weighted by utilization
	// Burstiness is the variance of the number of events in a long time, over
	// its mean: 1 for Poisson arrivals, and near 0 for periodic ones.
	Burstiness float64
	// Variation is the variance of the time that one event takes, over the square
	// of its mean: 0 if all take the same.
	Variation float64
}

// A Wait is a random time.
type Wait struct {
	Mean     Seconds
	Variance float64 // in seconds squared
}

// Quantile returns the wait at z standard normal deviations, such as 2.326 for
// the 99th percentile, if it has a gamma distribution.
func (w Wait) Quantile(z float64) Seconds {
	if !(w.Variance > 0 && w.Mean > 0 && w.Mean <= math.MaxFloat64) {
		return w.Mean
	}
	// The cube is Wilson and Hilferty's. Past a spread of z/2 it would turn down again.
	spread := min(math.Sqrt(w.Variance)/(3*float64(w.Mean)), max(z/2, 1))
	root := max(0, 1+spread*(z-spread))
	return w.Mean * Seconds(root*root*root)
}

// Queueing estimates the running system in closed form. Package
// placement/simulate runs the same system event by event.
type Queueing struct{}

// Transfer applies the function [Transfer].
func (Queueing) Transfer(f Flow) Seconds { return Transfer(f.EventSize, f.Bandwidth) }

// Processing returns the time on one core, stretched for the moments at which
// more operators are busy than the host has cores. That can overload an operator that a
// core of its own would serve, though the host as a whole has time to spare.
func (Queueing) Processing(t Task) Seconds {
	cores := float64(max(t.Cores, 1))
	alone := t.Work * cores / float64(t.CPU)
	if t.Tenants <= t.Cores || alone == 0 {
		return Seconds(alone)
	}
	own, all := t.Rate*alone, cores*float64(t.Load/t.CPU)
	others := all - own
	if others <= 0 {
		return Seconds(alone)
	}
	// An operator is busy on one core at most, so few large tenants crowd less than many small ones.
	rivals := min(others*others/max(t.SquaredLoad-own*own, 1e-12), float64(t.Tenants-1))
	// The half is fitted (TestEstimateIsNearTheSimulator): more tenants than cores always crowd a little.
	crowd := max(rivals+1, cores+0.5)
	u := all / cores
	// The power of u is Sakasegawa's approximation of the wait for one of several servers.
	stretch := 1 + (1-cores/crowd)*math.Pow(u, math.Sqrt(2*(cores+1))-1)/(cores*(1-u))
	stretch = min(stretch, float64(t.Tenants)/cores)
	// A nearly full operator is busy at calm moments too. The cube is fitted, by the same test.
	stretch /= 1 + (stretch-1)*own*own*own
	// An operator that keeps up is taken to be at most halfway from the busier of it and its host to full.
	stretch = min(stretch, (1+max(own, u))/(2*own))
	if cores > 1 && own > cores/crowd && own*stretch > 0.7 { // Otherwise it is far from having a backlog.
		speed := speedWhenAlwaysBusy(cores, others, crowd-1)
		near := min(1, own/speed)
		stretch = max(stretch, 1+(1/speed-1)*near*near*near)
	}
	return Seconds(alone * stretch)
}

// speedWhenAlwaysBusy returns the mean part of a core that an operator with a backlog gets, beside so
// many equal rivals that need so many cores together. The number of busy rivals is taken as a birth-and-death
// process, with the birth rate at which they get what they need. That is within 3% of a simulation.
func speedWhenAlwaysBusy(cores, need, rivals float64) (speed float64) {
	// It starts from the rate that would be right if each rival had a core, and goes on by Newton's method.
	rate := need / max(rivals-need, 0.1)
	for range 4 {
		var total, got, busy, both float64
		speed = 0
		for n, weight := 0.0, 1.0; weight > 1e-4*total && total < 1e100; n++ {
			each := min(1, cores/(n+1))
			total, speed, got, busy, both = total+weight, speed+weight*each, got+weight*each*n, busy+weight*n, both+weight*each*n*n
			weight *= rate * (rivals - n) * max(1, (n+2)/cores) / (n + 1)
		}
		speed, got, busy, both = speed/total, got/total, busy/total, both/total
		if math.Abs(need-got) < 1e-3*need {
			break
		}
		// By the logarithm of the rate, what they get grows as its covariance with their number.
		step := min(max((need-got)/(both-got*busy), -1), 1)
		rate *= (2 + step) / (2 - step)
	}
	return speed
}

// Wait adds the waits behind other streams' events, behind the stream's own, and
// behind an event's siblings. With Poisson arrivals it is the formula of
// Pollaczek and Khinchine. Of queues in a row only the slowest makes a stream
// wait for itself, so what an earlier one has spaced out is taken off.
func (Queueing) Wait(q Queue) Wait {
	own, others, service := q.Own, q.Others, float64(q.Own.Service)
	idle := 1 - own.Utilization - others.Utilization
	bursty := others.Burstiness
	// Poisson streams make an event wait as Pollaczek and Khinchine say. Periodic ones leave it the rest
	// of the event in service, and those that came meanwhile: the first two terms of the same series.
	across := others.Utilization * float64(others.Service) / 2 * (bursty/idle + max(0, 1-bursty)*(2-idle))

	self := 0.0
	if service > 0 {
		if spaced := own.Utilization * float64(q.Spacing) / service; spaced < 1 {
			self = own.Burstiness * max(0, own.Utilization*service/idle-spaced*float64(q.Spacing)/(1-spaced)) / 2
		}
	}
	// A queue's wait has the variance mean² + ⅔ × mean × service where arrivals are
	// Poisson and service is fixed (Takács). The longer tail of log-normal work
	// stretches that service by (1 + Variation)².
	ownTail, othersTail := service*max(1, own.Burstiness), float64(others.Service)
	random, uneven := max(bursty, own.Burstiness), 0.0
	if own.Variation > 0 || others.Variation > 0 {
		across += others.Utilization * float64(others.Service) / 2 * others.Variation / idle
		uneven = unevenWait(q, idle)
		self += uneven
		ownTail, othersTail = ownTail*(1+own.Variation)*(1+own.Variation), othersTail*(1+others.Variation)*(1+others.Variation)
		random += max(own.Variation, others.Variation)
	}
	mean := across + self
	// Periodic streams wait more evenly. The line from +mean² to −mean² is fitted: see TestEstimateIsNearTheSimulator.
	// What uneven service adds is exponential, however evenly the events come.
	random, even := min(1, random), mean-uneven
	variance := even*even*(2*random-1) + uneven*(uneven+2*even*random) + 2.0/3*(across*othersTail+self*ownTail)
	// An event is equally likely to be at any place among its siblings, and that is the variance of such a count.
	step := max(0, service-float64(q.SiblingSpacing))
	return Wait{Seconds(mean + q.Siblings*step), max(0, variance) + q.Siblings*(q.Siblings+1)/3*step*step}
}

// unevenWait returns what a stream waits for itself because its service varies: that term
// of Kingman's formula, lowered for evenly spaced arrivals by Krämer and Langenbach-Belz's factor.
func unevenWait(q Queue, idle float64) float64 {
	own := q.Own
	if own.Variation == 0 || own.Utilization == 0 {
		return 0
	}
	free := max(0, 1-own.Utilization*float64(q.Spacing/own.Service)) // the share of a gap that is left to chance
	gaps := min(1, max(own.Burstiness, q.Others.Utilization)*free*free)
	factor := math.Exp(-2 * idle * (1 - gaps) * (1 - gaps) / (3 * (1 - idle) * (gaps + own.Variation)))
	return factor * own.Utilization * float64(own.Service) * own.Variation / (2 * idle)
}
