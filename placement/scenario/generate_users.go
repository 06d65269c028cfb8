package scenario

import (
	"math/rand/v2"
	"slices"
	"time"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/topology"
)

// The mean times for which an application stays and is away, and between its handovers, as shares of the timeline.
const stayShare, awayShare, handoverShare = 0.3, 0.1, 0.1

// user returns the departures, arrivals and handovers of one generated application, which has one source.
func user(top *topology.Topology, app placement.Application, o GenerateOptions, rng *rand.Rand) (timeline []Change) {
	var now time.Duration
	next := func(length time.Duration, share float64) time.Duration {
		wait := time.Duration(min(share*rng.ExpFloat64(), 1)*float64(length)).Truncate(time.Millisecond) + time.Millisecond
		if wait >= length-now {
			return latency.Never
		}
		return now + wait
	}
	home, _ := top.FindSwitch(app.Sources[0].Switch)
	for {
		at, departure := home, next(o.Arrivals, stayShare)
		for now = next(o.Roaming, handoverShare); now < departure; now = next(o.Roaming, handoverShare) {
			at = nearby(top, at, rng)
			timeline = append(timeline, Change{now, placement.MoveSource(app.Name, app.Sources[0].Name, top.Switch(at).Name)})
		}
		if now = departure; now == latency.Never {
			return timeline
		}
		timeline = append(timeline, Change{now, placement.Remove(app.Name)})
		if now = next(o.Arrivals, awayShare); now == latency.Never {
			return timeline
		}
		timeline = append(timeline, Change{now, placement.Deploy(app)})
	}
}

// nearby draws a neighbor of a switch. From a dead end, such as a town's street, it draws another
// dead end off the same switch, if there is one.
func nearby(top *topology.Topology, from topology.SwitchID, rng *rand.Rand) topology.SwitchID {
	neighbors := func(of topology.SwitchID) []topology.SwitchID { return slices.Collect(top.Neighbors(of)) }
	choices := neighbors(from)
	if len(choices) == 0 {
		return from
	}
	siblings := slices.DeleteFunc(neighbors(choices[0]), func(s topology.SwitchID) bool { return s == from || len(neighbors(s)) > 1 })
	if len(choices) == 1 && len(siblings) > 0 {
		choices = siblings
	}
	return choices[rng.IntN(len(choices))]
}
