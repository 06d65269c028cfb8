package control

import (
	"math"
	"slices"
	"time"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/simulate"
)

// A Replacer looks back for an hour, and gives a backlog two minutes to drain.
const lookBack, drainTime = time.Hour, 2 * time.Minute

// A history is the steps so far, oldest first. It has at least one.
type history []*simulate.Result

func (h history) latest() *simulate.Result { return h[len(h)-1] }

// last returns the steps that reach into the last so much time.
func (h history) last(d time.Duration) history {
	i := len(h) - 1
	for i > 0 && h[i-1].End > h.latest().End-d {
		i--
	}
	return h[i:]
}

// due reports whether the latest step has passed a multiple of a period, or states no times.
func (h history) due(period time.Duration) bool {
	return h.latest().End == 0 || h.latest().End/period > h.latest().Start/period
}

// worsened reports whether more SLAs broke in the latest step than in the one before.
func (h history) worsened() bool {
	return h.latest().Violations > 0 && (len(h) == 1 || h.latest().Violations > h[len(h)-2].Violations)
}

// A measured is what the steps say of one application.
type measured struct {
	latencies []time.Duration // of the last minute's steps, oldest first
	disturbed bool            // lately, so that a backlog may be in those latencies
	brokenFor time.Duration   // in all, since it last moved
}

func (h history) byApplication() map[string]measured {
	all, now := map[string]measured{}, h.latest().End
	for _, step := range h.last(lookBack) {
		recent := step.End > now-drainTime
		for _, app := range step.Applications {
			m := all[app.Name]
			if !app.Held && !app.Unknown {
				m.brokenFor += step.End - step.Start
			}
			m.disturbed = m.disturbed || recent && (app.Lost > 0 || app.Latency == latency.Never)
			if step.End > now-time.Minute && !app.Unknown {
				m.latencies = append(m.latencies, app.Latency)
			}
			all[app.Name] = m
		}
		for _, move := range step.Moves {
			all[move.Application] = measured{disturbed: recent}
		}
	}
	return all
}

// correction returns the factor that brings an estimate into the range of the last minute's measurements, if there are
// three. That range leaves out the extremes, which may be noise, but not the latest, since the load may have just changed.
func (m measured) correction(estimate time.Duration) float64 {
	if m.disturbed || len(m.latencies) < 3 || estimate == latency.Never || estimate == 0 {
		return 1
	}
	n, sorted := len(m.latencies), slices.Sorted(slices.Values(m.latencies))
	latest, low, high := m.latencies[n-1], sorted[n/4], sorted[n-1-n/4]
	believed := min(max(estimate, min(latest, low)), max(latest, high))
	return float64(max(believed, 1)) / float64(estimate)
}

// calm reports whether for a minute nothing has moved, and no more events have come than
// the problem now declares. From the second on, each repeat of a move makes that time four times as long,
// since a saving that had to be undone may well be again.
func (h history) calm(p *placement.Problem) bool {
	times, repeats := map[simulate.Move]int{}, 0
	for _, step := range h.last(lookBack) {
		for _, move := range step.Moves {
			move.Pause = 0
			repeats = max(repeats, times[move])
			times[move]++
		}
	}
	declared := 0.0
	for app := range p.Applications() {
		for _, source := range p.Application(app).Sources {
			declared += source.MeanRate()
		}
	}
	return !slices.ContainsFunc(h.last(time.Minute<<(2*min(max(repeats-1, 0), 3))), func(step *simulate.Result) bool {
		seconds, rate := (step.End - step.Start).Seconds(), 0.0
		for _, app := range step.Applications {
			rate += app.Rate
		}
		// A tenth more is no rush, and nor are three standard deviations of a Poisson count.
		return len(step.Moves) > 0 || rate > 1.1*declared+3*math.Sqrt(declared/seconds)
	})
}
