package estimate

import (
	"math"
	"time"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement/internal/dataflow"
)

// Buffers, windows and batches all hold events and then let them go at once. So each
// does two things to a passage: hold adds the time held, and release makes a clump,
// which the queues after it must work off.

// hold adds a time that is equally likely to be anywhere within a width around its mean.
func (p *passage) hold(mean, width latency.Seconds) {
	narrower := float64(min(p.widest, width))
	p.held, p.widest, p.holdVariance = p.held+mean, max(p.widest, width), p.holdVariance+narrower*narrower/12
}

// release lets the events of some time go together. A longer clump that is passing through gets shorter by that time.
func (p *passage) release(gathered latency.Seconds) {
	p.gathered, p.clump, p.siblingSpacing = max(p.gathered, gathered), max(0, p.clump-gathered), 0
	if gathered > p.spacing {
		p.spacing = 0
	}
}

// buffer holds events for a stream's clock, which is unrelated to their arrival unless it is the one that let them go last.
// Then they wait out the rest of its period. The stream is local if it stays at one switch, and so with that clock.
func (p *passage) buffer(in *dataflow.Stream, local bool) {
	longest, every := latency.Seconds(in.Holds()), latency.Of(in.Buffer.Every)
	inStep, width := in.Buffer.InStep && longest > 0.99*every, longest // Otherwise it fills before the tick.
	if since := p.mean() - p.leftTick; inStep && p.tick == every && 2*since < width {
		width = max(0, 2*since)
	}
	p.hold(longest-width/2, width)
	if p.tick, p.leftTick = 0, p.mean(); inStep && local {
		p.tick = every
	}
	if longest > 0 {
		p.release(longest)
	}
}

// untilWindowEnds holds events until the next multiple of a window. All windows run on
// one clock, so events that left one of 2 s come to one of 1 s just after it has ended.
func (p *passage) untilWindowEnds(window time.Duration) {
	length := latency.Of(window)
	var grid, late latency.Seconds // events come at multiples of grid, late by so much
	if p.window > 0 && p.mean() < Endless {
		grid = latency.Of(gcd(p.window.Duration(), window))
		late = latency.Seconds(math.Mod(float64(p.mean()-p.leftWindow), float64(grid)))
	}
	p.hold((length+grid)/2-late, length-grid)
	p.release(length)
	p.window, p.leftWindow = length, p.mean()
}

func gcd(a, b time.Duration) time.Duration {
	for b > 0 {
		a, b = b, a%b
	}
	return a
}

// drainClump adds the time that a queue takes to work off the stream's own clump. As
// with siblings, only a queue that is slower than all since the release adds to it.
// It also calms the stream for the model, since the clump has taken in most of its chance bursts.
func (p *passage) drainClump(q *latency.Queue) {
	own := &q.Own
	if longer := latency.Seconds(own.Utilization)*p.gathered - p.clump; longer > 0 {
		p.behind, p.clump = p.behind+longer/2, p.clump+longer
		// Those that were held longest go first, which evens out the hold.
		p.widest = max(0, p.widest-longer)
		// The work ahead of an event varies as a count of events does.
		p.workVariance += float64(longer*own.Service) * (own.Burstiness + own.Variation) / 2
	}
	spare := (1 - own.Utilization - q.Others.Utilization) * float64(p.gathered)
	kept := carriedOver(spare, own.Utilization*float64(p.gathered*own.Service)*(own.Burstiness+own.Variation))
	own.Burstiness, own.Variation, q.Siblings = kept*own.Burstiness, kept*own.Variation, q.Siblings*kept
}

// carriedOver returns the share of Kingman's wait that is left where work comes in rounds,
// each with some time to spare on average and some variance. It is Siegmund's correction
// for a random walk that is looked at only after whole steps, whose constant is −ζ(1/2)/√(2π).
func carriedOver(spare, variance float64) float64 {
	const overshoot = 0.5826
	if !(variance > 0) {
		return 0
	}
	return math.Exp(-2 * overshoot * spare / math.Sqrt(variance))
}

// behindClumps adds the wait behind other streams' clumps. An event meets one with the chance
// of its stream's utilization, and waits for half of it; clumps is the sum of utilization × length.
func (p *passage) behindClumps(clumps, utilization float64) {
	if clumps > 0 && utilization > 0 {
		mean, length := clumps/2, clumps/utilization
		p.add(latency.Wait{Mean: latency.Seconds(mean), Variance: max(0, mean*(2*length/3-mean))})
	}
}
