package dataflow

import (
	"math"
	"time"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/topology"
)

// Arrivals are how a stream's events come, wherever its ends are placed.
type Arrivals struct {
	Burstiness, Siblings float64 // as in latency.Queue
	Period               float64 // of the periodic source that sends it, in seconds

	// These come from a recorded source, and are zero without one.
	Log                            *Log
	MeanGap                        float64 // between the source's events, in seconds
	WeightVariation, SizeVariation float64 // the variance over the square of the mean
}

// Poisson returns the arrivals from a source whose events are independent.
func Poisson() Arrivals { return Arrivals{Burstiness: 1} }

// Periodic returns the arrivals from a source whose gaps are uniform within 10% of 1/rate.
func Periodic(rate float64) Arrivals {
	const gapVariance = 0.2 * 0.2 / 12 // a uniform distribution's is its width squared, over 12
	return Arrivals{Burstiness: gapVariance, Period: 1 / rate}
}

// through returns the arrivals at a replica, when each event causes ⌊ratio + U⌋
// others, and each of those goes to that replica with a chance of share.
func (a Arrivals) through(ratio, share float64) Arrivals {
	ratio = min(max(ratio, 1e-12), 1e12) // Past these, the sums below would not stay numbers.
	whole := math.Floor(ratio)
	fraction := ratio - whole
	pairs := whole * (whole - 1 + 2*fraction) // the mean of n(n−1)
	a.Burstiness = ratio*a.Burstiness + fraction*(1-fraction)/ratio
	a.Siblings = ratio*a.Siblings + pairs/(2*ratio)
	a.Burstiness, a.Siblings = share*a.Burstiness+1-share, share*a.Siblings
	return a
}

// include merges in the arrivals of a stream that brings a share of an operator's input.
// Of several recordings, it follows the first.
func (a *Arrivals) include(other *Arrivals, share float64) {
	a.Burstiness += other.Burstiness * share
	a.Siblings += other.Siblings * share
	a.WeightVariation += other.WeightVariation * share
	a.SizeVariation += other.SizeVariation * share
	if a.Log == nil {
		a.Log, a.MeanGap = other.Log, other.MeanGap
	}
}

// A Buffer is a placement.Buffer.
type Buffer struct {
	Every  time.Duration
	Size   topology.Bytes
	InStep bool
}

// Holds returns the longest time, in seconds, for which the stream's buffer holds
// an event: twice the mean, as the times below it are taken to be equally likely.
// Between two ticks the buffer fills some number of times, and the rest waits for the tick.
func (s *Stream) Holds() float64 {
	every := s.Buffer.Every.Seconds()
	if s.Buffer.Size == 0 || s.EventSize == 0 || every == 0 {
		return every
	}
	events := math.Ceil(float64(s.Buffer.Size) / float64(s.EventSize))
	rest := math.Mod(every, events/s.Rate)
	// The event that fills the buffer is not held.
	return ((every-rest)*(events-1)/s.Rate + rest*min(rest, (events-1)/s.Rate)) / every
}

// Pauses returns the share of the stream's events that follow a pause at least so long, or 0 if that is negligible.
func (s *Stream) Pauses(long latency.Seconds) float64 {
	gaps := float64(long) / max(1/s.Rate, s.Gathered)
	// Of events that set out together, only the first has had a pause.
	if together := s.Rate * s.Gathered; together > 1 || s.Burstiness < 0.5 {
		return min(max((1.1-gaps)/0.2, 0), 1) / max(1, together) // Gaps are within 10% of their mean.
	}
	if gaps > 9 {
		return 0
	}
	return math.Exp(-gaps)
}

// gathers returns the time, in seconds, whose events leave the operator together.
func (o *Operator) gathers() float64 {
	if o.Batch.Count > 1 {
		return max(o.Window.Seconds(), min(o.Batch.Within.Seconds(), float64(o.Batch.Count-1)/o.Rate))
	}
	return o.Window.Seconds()
}
