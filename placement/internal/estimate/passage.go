package estimate

import (
	"math"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement/internal/dataflow"
	"github.com/edgesched/edgesched/placement/internal/nano"
)

// A passage is how events come to some point of an application, under a QueueModel.
type passage struct {
	fixed latency.Seconds // in transfer and in processing, on average
	wait  latency.Wait    // in queues

	spacing, siblingSpacing latency.Seconds // as in latency.Queue
	uneven
}

// uneven is the part of a passage that stays zero while work is even and nothing holds events.
type uneven struct {
	held   latency.Seconds // in buffers, windows and batches, on average
	behind latency.Seconds // in queues, behind events that were let go at the same moment

	// A hold lasts any time from nothing to its width. The widest keeps that shape
	// in a percentile, and the others add up to a bell curve.
	widest       latency.Seconds
	holdVariance float64
	workVariance float64 // of the time in work that varies
	skew         float64 // the third cumulant of that, and of the holds

	// Once held, the events of a time as long as gathered come within one as long as clump.
	gathered, clump latency.Seconds
	// The last window on the way, and the mean time from the source to its end.
	window, leftWindow latency.Seconds
	// The period of the shared clock that last let events go at this switch, and the mean time from the source to its tick.
	tick, leftTick latency.Seconds
	// The highest utilization that a recording's bursts have met so far.
	busiest float64
}

func (p *passage) add(w latency.Wait) {
	p.wait.Mean, p.wait.Variance = p.wait.Mean+w.Mean, p.wait.Variance+w.Variance
}

func (p *passage) mean() latency.Seconds { return p.fixed + p.wait.Mean + p.held + p.behind }

// measure returns what an SLA is about: the mean, or a percentile.
func (p *passage) measure(s dataflow.Statistic) latency.Seconds {
	switch {
	case s.Percentile == 0 || !(p.mean() < Endless):
		return p.mean()
	case p.widest == 0 && p.holdVariance == 0 && p.workVariance == 0:
		return p.fixed + p.wait.Quantile(s.Deviations) + p.held + p.behind
	}
	// Independent times add their distances from the mean as the sides of a right
	// triangle do. That is exact for bell curves, and where one of the two is small.
	flat, rest := (s.Percentile/100-0.5)*float64(p.widest), p.tail(s.Deviations)
	squares := flat*math.Abs(flat) + rest*math.Abs(rest)
	return max(0, p.mean()+latency.Seconds(math.Copysign(math.Sqrt(math.Abs(squares)), squares)))
}

// tail returns how far from its mean all but the widest hold is at z standard normal
// deviations. It takes the gamma distribution that has the same variance and skew.
func (p *passage) tail(z float64) float64 {
	const leastSkewness = 1e-3 // Below this it is a bell curve, and the subtraction would be all rounding.
	waitVariance := max(0, p.wait.Variance)
	variance, skew := waitVariance+p.holdVariance+p.workVariance, p.skew
	if p.wait.Mean > 0 {
		skew += 2 * waitVariance * waitVariance / float64(p.wait.Mean)
	}
	deviation := math.Sqrt(variance)
	if !(skew > leastSkewness*variance*deviation) {
		return z * deviation
	}
	gamma := latency.Wait{Mean: latency.Seconds(2 * variance * variance / skew), Variance: variance}
	return float64(gamma.Quantile(z) - gamma.Mean)
}

// holding returns the part of measure that is spent in buffers, windows and batches.
// Of a percentile's distance from the mean, that is their share of the variance.
func (p *passage) holding(s dataflow.Statistic) latency.Seconds {
	variance, beyond := p.holdVariance+float64(p.widest*p.widest)/12, p.measure(s)-p.mean()
	if !(variance > 0 && math.Abs(float64(beyond)) < float64(Endless)) {
		return p.held
	}
	return max(0, p.held+beyond*latency.Seconds(variance/(variance+max(0, p.wait.Variance)+p.workVariance)))
}

// A mixture pools the passages through an operator's replicas, which are one path.
// What it does not average, it takes from the first.
type mixture struct {
	passage
	n            int
	sum, squares float64 // of the mean times, and of their squares with the waits' variance
	average      uneven
}

// include adds the passage that a share of the events take.
func (m *mixture) include(p *passage, share float64) {
	if m.n == 0 {
		m.passage = *p
	}
	m.n++
	mean, part, a := float64(p.fixed+p.wait.Mean), latency.Seconds(share), &m.average
	m.fixed, m.sum, m.squares = nano.Lesser(m.fixed, p.fixed), m.sum+share*mean, m.squares+share*(mean*mean+p.wait.Variance)
	a.held, a.behind, a.widest = a.held+part*p.held, a.behind+part*p.behind, max(a.widest, p.widest)
	a.workVariance, a.skew = a.workVariance+share*p.workVariance, a.skew+share*p.skew
}

func (m *mixture) pooled() *passage {
	if a := &m.average; m.n > 1 && m.fixed < Endless {
		m.wait = latency.Wait{Mean: max(0, latency.Seconds(m.sum)-m.fixed), Variance: m.squares - m.sum*m.sum}
		m.held, m.behind, m.widest, m.workVariance, m.skew = a.held, a.behind, a.widest, a.workVariance, a.skew
	}
	return &m.passage
}
