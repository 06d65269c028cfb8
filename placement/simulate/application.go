package simulate

import (
	"math"
	"slices"
	"time"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement"
)

// An application tallies what becomes of its events.
type application struct {
	lost    float64
	tallies []*tally // by path; nil where no event has come

	name       string
	sla        time.Duration
	percentile float64
	endless    bool  // it uses an overloaded queue, or one of its streams leads nowhere
	down       error // why it cannot run at all
	shortening shortening
	cycle      cycle

	paths           []path
	inputs          map[[2]string][]*stream // by the declared names of their ends
	operators       []*operator
	lanes           []*lane   // that its streams cross
	sources         []*source // none while it is down
	declaredSources []placement.Source
}

func (a *application) tally(path int32) *tally {
	i := min(int(path), len(a.tallies)-1) // The event may be older than the application's present graph.
	if a.tallies[i] == nil {
		a.tallies[i] = new(tally)
	}
	return a.tallies[i]
}

func (a *application) finish(ev *event, now float64) {
	if ev.stretched {
		ev.stretchWaits(now, a.shortening.factor)
	}
	t := a.tally(ev.path)
	t.finished++
	t.add(ev, now)
}

// straggle is shown an event that waits for an operator, or is on its way to one,
// when a measurement ends.
func (a *application) straggle(ev *event, to *operator, now float64) {
	if a.tallies == nil || ev.stretched { // A shortened window has only just let go.
		return
	}
	path := ev.path
	if to != nil {
		path += to.end
	}
	if t := a.tally(path); t.isStuck(ev, now) {
		t.add(ev, now)
	}
}

func (a *application) endBatch() {
	for i, t := range a.tallies {
		if t != nil {
			t.endBatch(a.paths[i].percentile)
		}
	}
}

// readSource returns a source's rate in the past seconds, and counts as lost those
// of its events that were not simulated.
func (a *application) readSource(i int, seconds float64) (rate float64) {
	rate = a.declaredSources[i].MeanRate()
	if a.down != nil {
		a.lost += rate * seconds
		return rate
	}
	s := a.sources[i]
	if s.skips {
		a.lost += rate * seconds * s.skippedLoss
	} else {
		rate = s.emitted / seconds
	}
	s.emitted = 0
	return rate
}

// report adds the figures of the past seconds to a result, and starts afresh.
func (a *application) report(to *Result, seconds float64, steady bool) {
	r := ApplicationResult{Name: a.name, SLA: a.sla, Percentile: a.percentile, Down: a.down}
	for i, declared := range a.declaredSources {
		rate := a.readSource(i, seconds)
		r.Rate += rate
		to.Sources = append(to.Sources, SourceResult{Application: a.name, Name: declared.Name, Rate: rate})
	}
	r.Lost = whole(a.lost)

	paths := make([]PathResult, len(a.paths))
	for i := range paths {
		path := &paths[i]
		a.reportPath(path, i, seconds, steady)
		if t := a.tallies[i]; t != nil {
			r.P95, r.P99 = max(r.P95, duration(t.total.statistic(95))), max(r.P99, duration(t.total.statistic(99)))
		}
		if worst := &paths[r.WorstPath]; placement.Rescale(path.Latency, path.SLA, worst.SLA) > worst.Latency {
			r.WorstPath = i
		}
		r.Mean, r.Events = max(r.Mean, path.Mean), r.Events+path.Events
	}
	r.Throughput = float64(r.Events) / seconds
	a.judge(&r, paths, steady)
	switch r.Held, r.Unknown = r.Verdict == placement.Held, r.Verdict == placement.Unknown; {
	case r.Unknown:
		to.Unknown++
	case !r.Held:
		to.Violations++
	}
	to.Applications, to.Paths = append(to.Applications, r), append(to.Paths, paths)
	clear(a.tallies)
	a.lost = 0
}

func (a *application) reportPath(r *PathResult, i int, seconds float64, steady bool) {
	p, t := &a.paths[i], a.tallies[i]
	r.Names, r.SLA, r.Percentile, r.High = p.names, p.sla, p.percentile, latency.Never
	if t == nil {
		return
	}
	t.report(r)
	low, high := t.interval(p.percentile, a.cycle, seconds)
	// Within one round of a trace, a rise may be its peak.
	if steady && seconds > 3*a.cycle.traces && t.rises() {
		high = endless
		r.Rising = slices.ContainsFunc(a.operators, func(o *operator) bool { return o.server.fallsBehind() })
	}
	if steady {
		high = max(high, r.Latency.Seconds()+a.unseen(p, seconds))
	}
	r.Low, r.High = duration(low), duration(high)
}

// judge gives an application the figures of its worst path, and the verdict on all.
func (a *application) judge(r *ApplicationResult, paths []PathResult, steady bool) {
	if a.down != nil {
		r.Latency, r.Low, r.High, r.Verdict = latency.Never, latency.Never, latency.Never, placement.Down
		return
	}
	worst := &paths[r.WorstPath]
	r.SLA, r.Percentile, r.Breakdown = worst.SLA, worst.Percentile, worst.Breakdown
	heard, unseen := false, false
	for i := range paths {
		path := &paths[i]
		if a.endless || path.Rising {
			path.Latency, path.Low, path.High = latency.Never, latency.Never, latency.Never
		} else if a.paths[i].silent && path.Events == 0 {
			continue
		}
		r.Latency = max(r.Latency, placement.Rescale(path.Latency, path.SLA, r.SLA))
		r.Low, r.High = max(r.Low, placement.Rescale(path.Low, path.SLA, r.SLA)), max(r.High, placement.Rescale(path.High, path.SLA, r.SLA))
		heard, unseen = true, unseen || path.Events == 0
	}
	if !heard || steady && r.Lost > 0 && !a.endless { // Only a limit of ours loses events in a system that keeps up.
		r.High = latency.Never
	}
	switch {
	case steady:
		r.Verdict = placement.VerdictOn(r.Low, r.High, r.SLA)
	case r.Lost > 0:
		r.Verdict = placement.Missed
	case unseen || !heard:
		r.Verdict = placement.VerdictOn(r.Latency, latency.Never, r.SLA)
	default:
		r.Verdict = placement.VerdictOn(r.Latency, r.Latency, r.SLA)
	}
}

func duration(seconds float64) time.Duration { return latency.Seconds(max(seconds, 0)).Duration() }

func whole(count float64) int64 { return int64(min(math.Round(count), 1e18)) }
