package experiment

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/scenario"
	"github.com/edgesched/edgesched/placement/simulate"
	"github.com/edgesched/edgesched/power"
)

// A Play is how one controller fared through the timeline, from one placer's placement.
type Play struct {
	Controller string
	Err        error // if not nil, the fields below are zero

	// These are as in the History.
	Held, Unknown float64
	Power         power.Watts
	Moves         int
	Lost          int64
	History       *simulate.History

	_ struct{}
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
func (e Experiment) play(ctx context.Context, t *Trial, problem *placement.Problem, o *Outcome) {
	o.Timeline = t.Scenario.Timeline
	if e.Timeline != nil {
		o.Timeline = e.Timeline(problem, o.Result, e.Play)
	}
	all := len(o.Timeline)
	o.Timeline = slices.DeleteFunc(slices.Clone(o.Timeline), func(c scenario.Change) bool { return c.At >= e.Play })
	if all == 0 {
		o.note("there is no timeline, so nothing changes during the play")
	} else if late := all - len(o.Timeline); late > 0 {
		o.note(fmt.Sprintf("the play ends at %v, and leaves out the timeline's last %s", e.Play, count(late, "change")))
	}

	for _, c := range e.Controllers {
		played := Play{Controller: c.Name}
		switch h, err := e.playWith(ctx, problem, o, c, t.Seed); {
		case err == nil:
			played.Held, played.Unknown, played.Power, played.Moves, played.Lost, played.History = h.Held, h.Unknown, h.Power, h.Moves, h.Lost, h
			o.note(h.Steps[0].Notes...)
		case ctx.Err() != nil && errors.Is(err, ctx.Err()):
			played.Err = interrupted(err)
		default:
			played.Err = err
		}
		o.Played = append(o.Played, played)
	}
}

func (e Experiment) playWith(ctx context.Context, problem *placement.Problem, o *Outcome, c Controller, seed uint64) (h *simulate.History, _ error) {
	defer e.watch("the play of " + o.Placer + " with " + c.Name)()
	changes := (&scenario.Scenario{Timeline: o.Timeline}).Changes()
	err := guarded(func() (err error) {
		timeline := &simulate.Timeline{Seed: seed, Duration: e.Play, Changes: changes, Controller: c.New(seed)}
		h, err = simulate.Play(ctx, problem, o.Result.Assignments(), timeline)
		return err
	})
	return h, err
}

// played returns the play of the i-th controller, or nil if it has no figures.
func (o Outcome) played(i int) *Play {
	if i >= len(o.Played) || o.Played[i].Err != nil {
		return nil
	}
	return &o.Played[i]
}

// down names the applications that could not run, wherever they were placed, in some step.
func (p Play) down() (names []string) {
	if p.History == nil {
		return nil
	}
	seen := map[string]bool{}
	for _, step := range p.History.Steps {
		for _, app := range step.Applications {
			if app.Down != nil && !seen[app.Name] {
				names, seen[app.Name] = append(names, app.Name), true
			}
		}
	}
	return names
}
