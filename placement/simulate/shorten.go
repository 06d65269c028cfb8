package simulate

import (
	"math"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/topology"
)

// A window of an hour, at 50,000 events a second, holds 180 million. But its steady state is that of a
// window of two seconds, 1,800 times larger: events are held 1,800 times as long, leave in a clump that is
// 1,800 times as large, and wait 1,800 times as long behind it. So a long window is simulated as a short
// one, and those times are stretched again.

// A shortening is what becomes of one application's windows.
type shortening struct {
	above  float64 // the seconds from which on they are shortened
	factor float64 // 0 if none is
}

// of returns the seconds that a window is simulated with, and its factor.
func (s shortening) of(window float64) (seconds, stretch float64) {
	if s.factor == 0 || window <= s.above {
		return window, 0
	}
	return window / s.factor, s.factor
}

// shortenWindows shortens, by application, those in which the whole problem has more than so many events.
func shortenWindows(s *placement.State, mostEvents float64) map[string]shortening {
	p, all := s.Problem(), map[string]shortening{}
	affordable := mostEvents / eventRate(p)
	for id := range p.Applications() {
		longest, shortest := 0.0, affordable
		for op := range p.Operators(id) {
			longest = max(longest, p.Operator(op).Window.Seconds())
		}
		if longest <= affordable {
			continue
		}
		for op := range p.Operators(id) {
			// A window must stay long beside the time of one event, whose own waits are stretched too.
			step := s.Explain(op)
			shortest = max(shortest, 300*(step.Processing+step.Transfer).Seconds(), 50*step.Propagation.Seconds())
		}
		if longest > 2*shortest && !starvesOthers(s, id) {
			// A factor that is no whole number keeps the clock out of step with that of the shorter windows.
			all[p.Name(id)] = shortening{shortest, math.Floor(longest/shortest) + math.Phi - 2}
		}
	}
	return all
}

// starvesOthers reports whether another application's operator would fall behind while those after
// this one's windows work off a clump. That backlog would be no wait on a lane, and so would not be stretched.
func starvesOthers(s *placement.State, app placement.ApplicationID) bool {
	p, after := s.Problem(), map[placement.OperatorID]bool{}
	draining := map[topology.HostID]float64{}
	for op := range p.Operators(app) {
		for in := range p.Inputs(op) {
			after[op] = after[op] || !in.FromSource && (after[in.From] || p.Operator(in.From).Window > 0)
		}
		if host, placed := s.Host(op); after[op] && placed {
			if draining[host]++; p.Operator(op).Shared != "" {
				return true
			}
		}
	}
	cores := func(op placement.OperatorID, host topology.HostID) float64 { return p.Utilization(op, host) }
	used := map[topology.HostID]float64{}
	for op := range placement.OperatorID(p.NumOperators()) {
		if host, placed := s.Host(op); placed && !after[op] {
			used[host] += cores(op, host)
		}
	}
	for op := range placement.OperatorID(p.NumOperators()) {
		host, placed := s.Host(op)
		if !placed || after[op] || draining[host] == 0 {
			continue
		}
		// With a backlog, it would split what the steady operators leave with those that drain.
		own := cores(op, host)
		if own > (float64(p.Service(op, host).Cores)-used[host]+own)/(draining[host]+1) {
			return true
		}
	}
	return false
}

// stretchHold comes as an event leaves a shortened window.
func (p *parked) stretchHold(now, factor float64) {
	if !p.stretched { // All its waiting will be stretched in the end, so that before the window shrinks now.
		p.birth += max(0, p.since-p.birth-float64(p.spent.sum())) * (1 - 1/factor)
	}
	more := (now - p.since) * (factor - 1)
	p.birth, p.spent.holding, p.stretched = p.birth-more, p.spent.holding+float32(more), true
}

// stretchWaits comes as an event that has left a shortened window ends.
func (ev *event) stretchWaits(now, factor float64) {
	ev.birth -= max(0, now-ev.birth-float64(ev.spent.sum())) * (factor - 1)
}

// stretchWait stretches the part of a packet's wait for the lane that is due to clumps from shortened windows.
func (l *lane) stretchWait(now float64, p *packet) {
	calmStart := later(now, l.calmFree)
	l.calmFree = calmStart + l.free - p.start
	p.birth -= max(0, p.start-calmStart) * (l.stretch - 1)
}

// eventRate returns the effort that a simulated second takes, in events that operators handle.
func eventRate(p *placement.Problem) (rate float64) {
	for app := range p.Applications() {
		rate += eventRateOf(p, app)
	}
	return rate
}

func eventRateOf(p *placement.Problem, app placement.ApplicationID) (rate float64) {
	for op := range p.Operators(app) {
		for in := range p.Inputs(op) {
			rate += in.Rate
			if in.FromSource && in.Ratio < 1 && in.Ratio >= thinShare { // Events that are not sent cost time too, but much less.
				rate += in.Rate / in.Ratio / 10
			}
		}
	}
	return rate
}
