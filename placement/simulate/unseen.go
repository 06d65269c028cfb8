package simulate

import (
	"maps"
	"math"
	"slices"
)

// A confidence interval knows only what its run has seen. A run that has missed the rare event that
// blocks a link for a minute, or the rare long queue of an operator that is 99% busy, looks both
// quick and steady. Queueing theory says how much a run of some length can have missed (Whitt,
// "Planning Queueing Simulations"), and an upper bound is never nearer than that.

// offered is the streams into a lane, a server or a host.
type offered struct {
	flows []flow

	seconds float64 // for which gap was last worked out
	gap     shortfall
}

// A flow is one stream's events at a queue.
type flow struct {
	rate, service float64
	sigma         float64 // of the logarithm of the service
	burstiness    float64
}

// A shortfall is how far the mean wait in a run may lie below that of the steady state.
type shortfall struct {
	slow    float64 // since the queue's length drifts slowly
	rare    float64 // since long services are rare
	longest float64 // of those services
}

// offer notes a stream, which takes a share of its sender's events to a receiver with some rate in all.
func (a *application) offer(from *sender, s *stream, to string, rate, share, receiverRate float64) {
	if rate == 0 {
		return
	}
	ends, burstiness := [2]string{from.id.name, to}, share*from.burstiness+1-share
	a.inputs[ends] = append(a.inputs[ends], s)
	for _, l := range s.lanes {
		l.flows = append(l.flows, flow{rate: rate, service: min(s.bits/l.bandwidth, longestTime), burstiness: burstiness})
	}
	if s.to == nil {
		return
	}
	server := s.to.server
	f := flow{rate, server.service, server.sigma, burstiness}
	if server.batch != nil {
		f.service += server.overhead / float64(server.batch.count)
	}
	s.to.burstiness += burstiness * rate / receiverRate
	server.flows, server.host.flows = append(server.flows, f), append(server.host.flows, f)
}

// load returns the work that comes in a second, and its variance.
func (o *offered) load() (work, variance float64) {
	for _, f := range o.flows {
		work, variance = work+f.rate*f.service, variance+f.rate*f.service*f.service*(f.burstiness+math.Expm1(f.sigma*f.sigma))
	}
	return work, variance
}

// deviations is how many standard errors a run may be off.
const deviations = 2

// shortfall is for a run of so many seconds, at a queue with so many servers that is at least so busy.
func (o *offered) shortfall(seconds, servers, busy float64) shortfall {
	if o.seconds == seconds {
		return o.gap
	}
	work, variance := o.load()
	idle := 1 - max(work/servers, busy)
	if variance /= servers * servers; !(idle > 0) {
		return shortfall{slow: endless}
	}
	o.seconds, o.gap = seconds, shortfall{slow: variance / (2 * idle) * min(1, deviations*math.Sqrt(2*variance/seconds)/idle)}
	for _, f := range o.flows {
		// Each flow adds this to the wait of all (Pollaczek and Khinchine), mostly by its longest services.
		events, service := f.rate*seconds, f.service/servers
		wait, missed, z := f.rate*service*service*math.Exp(f.sigma*f.sigma)/(2*idle), 1.0, 0.0
		if sure := 3.0; events > 2*sure { // A run is all but sure to have one of what comes three times on average.
			z = math.Sqrt2 * math.Erfcinv(2*sure/events)
			missed = math.Erfc((z-2*f.sigma)/math.Sqrt2)/2 - sure/events
		}
		if missed > 0.01 {
			o.gap.rare, o.gap.longest = o.gap.rare+wait*missed, max(o.gap.longest, service*math.Exp(f.sigma*(z-f.sigma/2)))
		}
	}
	return o.gap
}

// of returns the shortfall of the mean, or of a percentile.
func (s shortfall) of(percentile float64) float64 {
	if percentile == 0 {
		return s.slow + s.rare
	}
	// The tail of a long queue is exponential, and a run sees less of it than of the mean.
	// Rare services matter if they block the queue for about as much of the time as lies past the percentile.
	past, rare := 1-percentile/100, 0.0
	if s.rare > past*s.longest/20 {
		rare = min(s.longest, s.rare/past)
	}
	return s.slow/math.Sqrt(past) + rare
}

// unseen returns how far the latency on a path may lie above what a run of so many seconds has shown.
func (a *application) unseen(p *path, seconds float64) float64 {
	var edges [][2]string
	for i := 1; i < len(p.names); i++ {
		edges = append(edges, [2]string{p.names[i-1], p.names[i]})
	}
	if p.pooled {
		edges = slices.SortedFunc(maps.Keys(a.inputs), func(a, b [2]string) int { return slices.Compare(a[:], b[:]) })
	}
	squares := 0.0
	for _, edge := range edges {
		most := 0.0
		for _, s := range a.inputs[edge] {
			for _, l := range s.lanes {
				most = max(most, l.shortfall(seconds, 1, 0).of(p.percentile))
			}
			if s.to != nil {
				most = max(most, s.to.server.unseen(seconds, p.percentile))
			}
		}
		squares += most * most
	}
	return math.Sqrt(squares)
}

func (s *server) unseen(seconds, percentile float64) float64 {
	h := s.host
	if !h.crowded() {
		return s.shortfall(seconds, 1, 0).of(percentile)
	}
	work, variance := s.load()
	all, _ := h.load()
	busy, fairShare := all/float64(h.cores), float64(h.cores)/float64(h.tenants)
	if work > fairShare && h.cores > 1 && s.batch == nil {
		// Only the run can tell how much sharing slows it, and whether it keeps up.
		busy = max(busy, s.measured.Utilization+deviations*math.Sqrt(variance/seconds))
	}
	own, others := s.shortfall(seconds, 1, busy), h.shortfall(seconds, float64(h.cores), 0)
	// The others' backlog holds it up only as far as it needs more than the share that it always gets.
	exposed := max(0, 1-fairShare/work)
	return own.of(percentile) + exposed*others.of(percentile)
}

// fallsBehind reports whether a server that shares its cores has a long queue.
func (s *server) fallsBehind() bool {
	return s.host != nil && s.host.crowded() && s.backlog() > 100*max(1, s.serving)
}
