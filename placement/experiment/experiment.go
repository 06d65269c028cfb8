// Package experiment compares placers and controllers, yours and ours, over seeds, loads and sizes.
//
// Describe an [Experiment] and run it. Its [Report] has paired confidence
// intervals and writes itself as a table, as JSON and as CSV. The package plots,
// below this one, draws it. docs/experiments.md is the manual.
package experiment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/scenario"
)

// maxTrials is the most scenarios that an experiment may have.
const maxTrials = 100_000

// An Experiment gives the same scenarios to several placers. Only Placers must be set.
type Experiment struct {
	// Placers run in this order, and the others are measured against the first.
	Placers []Placer
	// Scenario gives the scenario of a trial, and may be called from several
	// goroutines at once. Nil generates one like the Lapse paper's or, if Options
	// ask for the queueing model, a town.
	Scenario func(seed uint64, occupancy float64) (*scenario.Scenario, error)
	// Options are those of [scenario.Scenario.Problem]. They can choose the model.
	Options placement.Options
	// Metrics are measured besides ours.
	Metrics []Metric

	// Runs is the number of seeds, counted up from Seed. Zero means 1.
	Runs int
	Seed uint64
	// Occupancies are the loads at which each run is repeated, as shares of all
	// hosts' CPU. None, or zero, leaves the load to the generator.
	Occupancies []float64
	// Axis, if set, repeats all that at each of its points, in place of Scenario.
	Axis *Axis

	// Admit makes each placer admit the applications by the rules of package online: one that finds
	// no room is rejected, and the other figures are of the rest. Occupancies may then pass 1.
	Admit bool
	// KeepSLAs makes Admit and the controller "online" also reject what would break an SLA.
	KeepSLAs bool

	// Timeout, if not zero, limits each run of each placer, in place of its own limit.
	Timeout time.Duration
	// Simulate, if not zero, is the simulated time for which each placement is run
	// event by event. All placements of a trial get the trial's seed. With a
	// margin each runs twice, as declared and at the raised load.
	Simulate time.Duration

	// Play, if not zero, is the simulated time for which each placement goes through
	// the scenario's timeline, once with each controller. All get the trial's seed.
	Play time.Duration
	// Controllers need Play. None means "none" and "replace".
	Controllers []Controller
	// Timeline, if set, gives the changes to play from a placement, in place of the
	// scenario's own; [RushHour] is one. It may be called from several goroutines at once.
	Timeline func(p *placement.Problem, start *placement.Result, length time.Duration) []scenario.Change

	// Progress, if set, gets each finished trial with its placements in full, and
	// how many of all trials are done. It is called by one goroutine at a time.
	Progress func(t Trial, done, total int)
	// Slow, if set, is told of work that has taken five seconds and goes on: a
	// placer's name, or "the simulation of" or "the play of" one. It is called from
	// other goroutines.
	Slow func(work string)

	_ struct{}
}

// Run runs the trials, on all cores. Within a trial the placers take turns, so
// take times from an experiment with a single one.
//
// A placer or controller that fails, or panics on the goroutine that called it, spoils
// only its own [Outcome] or [Play]; see [Report.Failures]. The error is for a mistake in the
// experiment or a scenario, or wraps that of ctx. With an error comes a report
// if there is anything to tell: of many trials those that ran undisturbed, and
// of a single one what it had reached.
func (e Experiment) Run(ctx context.Context) (*Report, error) {
	e, err := e.resolved()
	if err != nil {
		return nil, err
	}
	var (
		levels = len(e.Axis.points) * len(e.Occupancies)
		trials = make([]Trial, levels*e.Runs)
		report = &Report{Axis: e.Axis.name, experiment: e, sweep: len(trials) > 1}
		mu     sync.Mutex
		done   int
	)
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := 0; i < len(trials) && running.Err() == nil; i++ {
		group.Go(func() error {
			// Seeds change slowest, so that a sweep cut short covers every level.
			run, level := i/levels, i%levels
			at := e.Axis.points[level/len(e.Occupancies)]
			trial := Trial{Seed: e.Seed + uint64(run), Point: at.name, Occupancy: e.Occupancies[level%len(e.Occupancies)]}
			err := e.run(running, &trial, at)
			switch {
			case err != nil && report.sweep:
				return fmt.Errorf("%s: %w", report.name(trial), err)
			case err != nil || report.sweep && running.Err() != nil:
				return err
			}
			mu.Lock()
			defer mu.Unlock()
			if done++; e.Progress != nil {
				e.Progress(trial, done, len(trials))
			}
			if report.sweep {
				trial = trial.slim()
			}
			trials[level*e.Runs+run] = trial
			return nil
		})
	}
	err = group.Wait()
	if stop := ctx.Err(); stop != nil && (err == nil || errors.Is(err, stop)) {
		if err = interrupted(stop); report.sweep {
			err = fmt.Errorf("%w after %d of %d scenarios", err, done, len(trials))
		}
	}
	if done == 0 {
		return nil, err
	}
	report.Trials = slices.DeleteFunc(trials, func(t Trial) bool { return t.Outcomes == nil })
	return report, err
}

// Check returns the error that Run would for a mistake in the experiment itself, and runs nothing.
func (e Experiment) Check() error {
	_, err := e.resolved()
	return err
}

// resolved checks the experiment and fills in its defaults.
func (e Experiment) resolved() (_ Experiment, err error) {
	if e.Runs = cmp.Or(e.Runs, 1); len(e.Occupancies) == 0 {
		e.Occupancies = []float64{0}
	}
	axis := *cmp.Or(e.Axis, e.onePoint())
	switch {
	case len(e.Placers) == 0:
		return e, errors.New("an experiment needs a placer")
	case e.Runs < 0 || e.Timeout < 0 || e.Simulate < 0 || e.Play < 0:
		return e, errors.New("an experiment's Runs, Timeout, Simulate and Play must not be negative")
	case e.Play == 0 && (len(e.Controllers) > 0 || e.Timeline != nil):
		return e, errors.New("an experiment's Controllers and Timeline need Play")
	case e.Axis != nil && (e.Scenario != nil || len(axis.points) == 0 || axis.name == ""):
		return e, errors.New("an experiment's Axis needs a name and a value, and takes the place of Scenario")
	case e.Runs > maxTrials/len(e.Occupancies)/len(axis.points):
		return e, fmt.Errorf("the experiment has more than the limit of %d scenarios", maxTrials)
	case len(slices.Compact(slices.Sorted(slices.Values(e.Occupancies)))) < len(e.Occupancies):
		return e, errors.New("the experiment has an occupancy twice")
	case slices.ContainsFunc(e.Occupancies, func(share float64) bool { return !(share >= 0 && (share <= 1 || e.Admit)) }):
		return e, fmt.Errorf("the occupancies are %v; want shares of up to 1, or more only with admission", e.Occupancies)
	case e.Axis != nil:
		err = resolveAll("value", &axis.points, func(p *point) (string, error) { return p.name, nil })
	}
	if e.Axis = &axis; e.Play > 0 && len(e.Controllers) == 0 {
		e.Controllers = []Controller{{Name: "none"}, {Name: "replace"}}
	}
	err = cmp.Or(err, resolveAll("placer", &e.Placers, resolvePlacer), resolveAll("controller", &e.Controllers, resolveController))
	if err == nil {
		e.Metrics, err = withOurMetrics(e.Metrics)
	}
	return e, err
}

// metrics returns those of plays, or those of placements.
func (e Experiment) metrics(ofPlays bool) []Metric {
	return slices.DeleteFunc(slices.Clone(e.Metrics), func(m Metric) bool { return (m.OfPlay != nil) != ofPlays })
}
