package placement

import (
	"math"
	"slices"
	"time"

	"github.com/edgesched/edgesched/topology"
)

// A lapse is one run of [Lapse], with memory that its steps reuse.
type lapse struct {
	s        *State
	top      *topology.Topology
	maxPower []float64 // by host

	inputs, sinks []topology.SwitchID // φ and η, of the operator being placed

	found, chosen hostSet
	terms         []lapseTerms
	ranking       ranking[int]
	parts         []partPowers
}

// lapseTerms are a host's three terms of Equation 13, before they are normalized.
type lapseTerms struct{ inputDelay, sinkDelay, maxPower float64 }

// lapseSpans are the least and the most of each term over the candidates.
type lapseSpans struct{ inputDelay, sinkDelay, maxPower span }

func (s *lapseSpans) cost(t lapseTerms) float64 {
	return LapseCost(s.inputDelay.normalize(t.inputDelay), s.sinkDelay.normalize(t.sinkDelay), s.maxPower.normalize(t.maxPower))
}

func newLapse(s *State) *lapse {
	top := s.Problem().Topology()
	return &lapse{s: s, top: top, maxPower: maxPowers(top), found: newHostSet(top), chosen: newHostSet(top)}
}

func (l *lapse) locate(op OperatorID, sinks []topology.SwitchID) {
	l.inputs, l.sinks = l.inputs[:0], sinks
	for in := range l.s.Problem().Inputs(op) {
		at, _ := l.s.Origin(in)
		l.inputs = append(l.inputs, at)
	}
}

func (l *lapse) reaches(host topology.HostID) bool {
	return l.top.Connected(l.inputs[0], l.top.SwitchOf(host))
}

func (l *lapse) termsOf(host topology.HostID) lapseTerms {
	at := l.top.SwitchOf(host)
	return lapseTerms{l.farthest(l.inputs, at), l.farthest(l.sinks, at), l.maxPower[host]}
}

// farthest returns the longest delay from any of some switches to another, in nanoseconds.
func (l *lapse) farthest(from []topology.SwitchID, to topology.SwitchID) float64 {
	var longest time.Duration
	for _, at := range from {
		delay, _ := l.top.Delay(at, to)
		longest = max(longest, delay)
	}
	return float64(longest)
}

// cheapest normalizes over all candidates that can be reached, full ones too.
func (l *lapse) cheapest(op OperatorID, candidates []topology.HostID) (topology.HostID, bool) {
	spans := lapseSpans{emptySpan(), emptySpan(), emptySpan()}
	l.terms = slices.Grow(l.terms[:0], len(candidates))[:len(candidates)]
	for i, host := range candidates {
		if l.reaches(host) {
			l.terms[i] = l.termsOf(host)
			spans.inputDelay.include(l.terms[i].inputDelay)
			spans.sinkDelay.include(l.terms[i].sinkDelay)
			spans.maxPower.include(l.terms[i].maxPower)
		}
	}
	l.ranking.reset()
	for i, host := range candidates {
		if l.s.Fits(op, host) {
			l.ranking.offer(i, spans.cost(l.terms[i]))
		}
	}
	if i, found := l.ranking.winner(); found {
		return candidates[i], true
	}
	return 0, false
}

// cheapestOfAll is cheapest with every host a candidate. It looks at hosts from
// the input outward, until delay alone rules out the rest.
func (l *lapse) cheapestOfAll(op OperatorID) (topology.HostID, bool) {
	spans := lapseSpans{l.delaySpan(l.inputs), l.delaySpan(l.sinks), l.powerSpan()}
	toSinks := l.farthest(l.sinks, l.inputs[0])
	l.ranking.reset()
	for host, delay := range l.top.HostsByDelay(l.inputs[0]) {
		// No host is nearer to the sinks than this, by the triangle inequality.
		floor := lapseTerms{float64(delay), float64(delay) - toSinks, spans.maxPower.least}
		if l.ranking.rulesOut(spans.cost(floor)) {
			break
		}
		if l.s.Fits(op, host) {
			l.ranking.offer(int(host), spans.cost(l.termsOf(host)))
		}
	}
	host, found := l.ranking.winner()
	return topology.HostID(host), found
}

// delaySpan returns the span of farthest(from, …) over all hosts that can be reached.
func (l *lapse) delaySpan(from []topology.SwitchID) span {
	if len(from) == 0 {
		return span{}
	}
	delays := span{least: math.Inf(1)}
	for _, at := range from {
		delays.most = max(delays.most, float64(l.top.DelayToFarthestHost(at)))
	}
	for host, delay := range l.top.HostsByDelay(from[0]) {
		if float64(delay) >= delays.least {
			break
		}
		delays.include(l.farthest(from, l.top.SwitchOf(host)))
	}
	return delays
}

// partPowers is the span of maximum power in the part of the network that holds at.
type partPowers struct {
	at topology.SwitchID
	span
}

func (l *lapse) powerSpan() span {
	for _, part := range l.parts {
		if l.top.Connected(part.at, l.inputs[0]) {
			return part.span
		}
	}
	powers := emptySpan()
	for host := range l.top.Hosts() {
		if l.reaches(host) {
			powers.include(l.maxPower[host])
		}
	}
	l.parts = append(l.parts, partPowers{l.inputs[0], powers})
	return powers
}
