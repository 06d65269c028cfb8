package simulate

import (
	"fmt"
	"time"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/power"
)

// A History is what happened in a timeline, step by step and in all.
type History struct {
	Steps []*Result
	// Applications are all that ran at some time, in the order in which they came.
	Applications []ApplicationHistory
	// Held is the share of the time in which SLAs held, over all applications. It
	// leaves out the steps in which an SLA was unknown, and is 0 if there were no
	// others. Unknown is the share of the time that it leaves out.
	Held, Unknown float64
	Lost          int64
	Moves         int
	Power         power.Watts // the mean
	Energy        float64     // in joules

	_ struct{}
}

// An ApplicationHistory is how one application fared over a whole timeline.
type ApplicationHistory struct {
	Name string
	// Latency is the mean or the application's percentile. Like Mean, P95 and P99, it
	// is of all events that were not lost, on the path on which it is worst. Without
	// any such event they are 0 or, if some were lost, [latency.Never]. In Latency, a sink's
	// own SLA counts as in [placement.State.Latency].
	Latency, Mean, P95, P99 time.Duration
	Held, Unknown           float64 // as in [History]
	Events, Lost            int64

	_ struct{}
}

// A record keeps the latencies of a whole timeline.
type record struct {
	end  time.Duration
	apps map[string]*recorded
}

type recorded struct {
	paths map[string]*recordedPath // by their names, since a Deploy may change their numbers
}

type recordedPath struct {
	histogram
	percentile float64
	scale      float64 // the application's SLA over the path's
}

// add takes in an application's tallies at the end of a step. A stuck event counts
// only at the very end, since a later step will see it again. A nil record keeps nothing.
func (r *record) add(app *application, now time.Duration) {
	if r == nil {
		return
	}
	kept, setUp := part(r.apps, nil, app.name)
	if setUp {
		kept.paths = map[string]*recordedPath{}
	}
	for i, t := range app.tallies {
		if t == nil {
			continue
		}
		all, _ := part(kept.paths, nil, fmt.Sprintf("%q", app.paths[i].names))
		all.percentile, all.scale = app.paths[i].percentile, float64(app.sla)/float64(app.paths[i].sla)
		all.merge(&t.total)
		if now == r.end {
			all.merge(&t.batch)
		}
	}
}

func (r *recorded) report(h *ApplicationHistory) {
	measured := false
	for _, path := range r.paths {
		if path.count > 0 {
			measured = true
			h.Latency, h.Mean = max(h.Latency, duration(path.statistic(path.percentile)*path.scale)), max(h.Mean, duration(path.mean()))
			h.P95, h.P99 = max(h.P95, duration(path.statistic(95))), max(h.P99, duration(path.statistic(99)))
		}
	}
	if !measured && h.Lost > 0 {
		h.Latency, h.Mean, h.P95, h.P99 = latency.Never, latency.Never, latency.Never, latency.Never
	}
}

// totals sum up the steps of one application, or of all.
type totals struct {
	held, broken, unknown float64 // in seconds
	events                int64
	lost                  float64
}

func (t *totals) add(app ApplicationResult, seconds float64) {
	switch app.Verdict {
	case placement.Held:
		t.held += seconds
	case placement.Unknown:
		t.unknown += seconds
	default:
		t.broken += seconds
	}
	t.events, t.lost = t.events+app.Events, t.lost+float64(app.Lost)
}

func (t *totals) shares() (held, unknown float64) {
	known := t.held + t.broken
	switch {
	case known > 0:
		return t.held / known, t.unknown / (known + t.unknown)
	case t.unknown > 0:
		return 0, 1
	}
	return 1, 0 // There was no SLA.
}

func newHistory(steps []*Result, r *record) *History {
	h := &History{Steps: steps}
	var all totals
	each := map[string]*totals{}
	for _, step := range steps {
		seconds := (step.End - step.Start).Seconds()
		h.Moves, h.Energy = h.Moves+len(step.Moves), h.Energy+step.Energy
		for _, app := range step.Applications {
			own, isNew := part(each, nil, app.Name)
			if isNew {
				h.Applications = append(h.Applications, ApplicationHistory{Name: app.Name})
			}
			own.add(app, seconds)
			all.add(app, seconds)
		}
	}
	h.Held, h.Unknown = all.shares()
	h.Lost, h.Power = whole(all.lost), power.Watts(h.Energy/r.end.Seconds())
	for i := range h.Applications {
		app := &h.Applications[i]
		own := each[app.Name]
		app.Held, app.Unknown = own.shares()
		app.Events, app.Lost = own.events, whole(own.lost)
		r.apps[app.Name].report(app)
	}
	return h
}
