package simulate

import (
	"math"
	"slices"
	"time"

	"github.com/edgesched/edgesched/placement"
)

// A cycle is how many seconds a measurement must last to have seen all that recurs.
// No confidence interval can allow for the burst in a part of a trace that was not played.
type cycle struct {
	traces float64 // a round of the longest
	clocks float64 // several periods of the slowest window or buffer
}

func (c cycle) seconds() float64 { return max(c.traces, c.clocks) }

func (c *cycle) cover(other cycle) {
	c.traces, c.clocks = max(c.traces, other.traces), max(c.clocks, other.clocks)
}

func cycleOf(app *placement.Application, short shortening) (c cycle) {
	if !slices.ContainsFunc(app.Sources, func(s placement.Source) bool { return s.MeanRate() > 0 }) {
		return c
	}
	for _, s := range app.Sources {
		if s.Trace != nil {
			c.traces = max(c.traces, float64(s.Trace.Len())/s.MeanRate())
		}
	}
	var slowest time.Duration
	for _, op := range app.Operators {
		seconds, _ := short.of(op.Window.Seconds())
		slowest = max(slowest, duration(seconds))
	}
	for _, s := range app.Streams {
		if s.Buffer != nil {
			slowest = max(slowest, s.Buffer.Every)
		} else {
			slowest = max(slowest, app.Buffer.Every)
		}
	}
	c.clocks = fewestBatches * slowest.Seconds()
	return c
}

// LeastDuration returns the shortest [Options.Duration] in which, after the warm-up,
// every trace goes round once and every window and buffer lets go five times. A
// shorter run has no confidence interval for the applications that have these, nor
// for those that share cores or a lane with them. It is 0 if there are none.
func LeastDuration(p *placement.Problem) time.Duration { return leastCycle(p, nil).duration() }

// duration returns the length of a run whose measurement covers the cycle.
func (c cycle) duration() time.Duration {
	if c.seconds() == 0 {
		return 0
	}
	return duration(math.Floor(c.seconds()/measuredShare) + 1)
}

func leastCycle(p *placement.Problem, shortened map[string]shortening) (all cycle) {
	for id := range p.Applications() {
		if app := p.Application(id); p.Down(id) == nil {
			all.cover(cycleOf(&app, shortened[app.Name]))
		}
	}
	return all
}

// shareCycles gives each application the cycles of those with which it shares a
// core, an operator or a lane, since their bursts delay it too.
func (e *engine) shareCycles() {
	for _, app := range e.roster {
		for shared := range app.resources {
			shared.cycle.cover(app.cycle)
		}
	}
	for _, app := range e.roster {
		for _, o := range app.operators {
			if h := o.server.host; h != nil && (h.crowded() || len(o.server.seats) > 1) {
				app.cycle.cover(h.cycle)
			}
		}
		for _, l := range app.lanes {
			app.cycle.cover(l.cycle)
		}
	}
}
