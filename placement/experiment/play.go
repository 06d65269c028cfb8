package experiment

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/scenario"
	"github.com/edgesched/edgesched/placement/simulate"
)

// A Play is how one controller fared through the timeline, from one placer's placement.
type Play struct {
	Controller string
	Err        error // if not nil, the fields below are zero

	History *simulate.History
	Values  map[string]float64 // of the metrics that apply, by name

	admissions // of the applications that arrived
	// These are the History's, less the arrivals that had no hosts.
	held float64
	lost int64
}

// RushHour is an [Experiment.Timeline] that tries a controller twice. In a play of ten
// minutes, all rates are 1.3 times as high from minute 1 to 4, and from minute 6 to 8 the
// host with the most operators is down. Other lengths keep these proportions.
//
// It spares the hosts that an operator is pinned to, since no controller could make up for those.
func RushHour(p *placement.Problem, start *placement.Result, length time.Duration) []scenario.Change {
	tenth := length / 10
	changes := []scenario.Change{
		{At: tenth, Change: placement.ScaleRates("", 1.3)},
		{At: 4 * tenth, Change: placement.ScaleRates("", 1)},
	}
	pinned := map[string]bool{}
	for _, pin := range placement.NewState(p).Assignments() {
		pinned[pin.Host] = true
	}
	var busiest placement.HostResult
	for _, host := range start.Hosts {
		if !pinned[host.Name] && host.Tenants > busiest.Tenants {
			busiest = host
		}
	}
	if busiest.Tenants == 0 {
		return changes
	}
	return append(changes,
		scenario.Change{At: 6 * tenth, Change: placement.FailHost(busiest.Name)},
		scenario.Change{At: 8 * tenth, Change: placement.RestoreHost(busiest.Name)})
}

// play runs a placement through the timeline, once with each controller.
func (e Experiment) play(ctx context.Context, t *Trial, problem *placement.Problem, placer Placer, o *Outcome) {
	o.Timeline = t.Scenario.Timeline
	if e.Timeline != nil {
		o.Timeline = e.Timeline(problem, o.Result, e.Play)
	}
	all := len(o.Timeline)
	o.Timeline = slices.DeleteFunc(slices.Clone(o.Timeline), func(c scenario.Change) bool { return c.At >= e.Play })
	if all == 0 {
		o.Notes = append(o.Notes, "there is no timeline, so nothing changes during the play")
	} else if late := all - len(o.Timeline); late > 0 {
		o.Notes = append(o.Notes, fmt.Sprintf("the play ends at %v, and leaves out the timeline's last %s", e.Play, count(late, "change")))
	}

	changes := e.changes(t.Scenario, problem, o.Timeline)
	for _, c := range e.Controllers {
		played := Play{Controller: c.Name}
		err := e.guarded("the play of "+o.Placer+" with "+c.Name, func() (err error) {
			counter := &arrivalCounter{controller: e.controller(c, problem, placer, t.Seed), before: problem, waiting: []map[string]bool{{}}}
			timeline := &simulate.Timeline{Seed: t.Seed, Duration: e.Play, Changes: changes, Controller: counter}
			if played.History, err = simulate.Play(ctx, problem, o.Result.Assignments(), timeline); err != nil {
				return err
			}
			played.admissions = counter.admissions
			played.held, played.lost = counter.admittedOnly(played.History)
			played.Values = measure(e.metrics(true), func(m Metric) float64 { return m.OfPlay(played) })
			o.Notes = append(o.Notes, played.History.Steps[0].Notes...)
			return nil
		})
		if err != nil {
			played = Play{Controller: c.Name, Err: unlessInterrupted(ctx, err)}
		}
		o.Played = append(o.Played, played)
	}
}

// changes returns a timeline as the simulator takes it, less what concerns an application that
// was rejected at the start and has not been deployed again.
func (e Experiment) changes(s *scenario.Scenario, admitted *placement.Problem, timeline []scenario.Change) map[time.Duration][]placement.Change {
	rejected := map[string]bool{}
	for _, app := range s.Applications {
		_, runs := admitted.FindApplication(app.Name)
		rejected[app.Name] = !runs
	}
	changes := map[time.Duration][]placement.Change{}
	for _, c := range slices.SortedStableFunc(slices.Values(timeline), func(a, b scenario.Change) int { return cmp.Compare(a.At, b.At) }) {
		if !rejected[c.Application] {
			changes[c.At] = append(changes[c.At], c.Change)
		}
		if c.Deployed != nil {
			delete(rejected, c.Deployed.Name)
			if soon := c.At + time.Millisecond; soon < e.Play {
				changes[soon] = nil // A step ends there, so that the controller sees the arrival at once.
			}
		}
	}
	return changes
}

// down names the applications that could not run, wherever they were placed, in some step.
func (p Play) down() (names []string) {
	if p.History == nil {
		return nil
	}
	for _, step := range p.History.Steps {
		for _, app := range step.Applications {
			if app.Down != nil {
				names = append(names, app.Name)
			}
		}
	}
	return distinct(names)
}
