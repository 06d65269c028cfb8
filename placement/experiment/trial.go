package experiment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/online"
	"github.com/edgesched/edgesched/placement/scenario"
	"github.com/edgesched/edgesched/placement/simulate"
)

// run gives a trial's scenario to each placer in turn. The error is for a scenario that is not valid.
func (e Experiment) run(ctx context.Context, t *Trial, at point) (err error) {
	t.Scenario, err = at.scenario(scenario.GenerateOptions{Seed: t.Seed, Occupancy: t.Occupancy, Town: queues(e.Options.Latency)})
	if err != nil || t.Scenario == nil {
		return cmp.Or(err, errors.New("the function that makes the scenario returned nil"))
	}
	for i, placer := range e.Placers {
		if i > 0 && ctx.Err() != nil {
			t.Outcomes = append(t.Outcomes, Outcome{Placer: placer.Name, Err: interrupted(ctx.Err())})
			continue
		}
		// Each has a topology of its own, so that it pays for the routes that it
		// asks for, and those of the one before can be freed.
		problem, err := t.Scenario.Problem(&e.Options)
		if err != nil {
			return err
		}
		if i == 0 {
			t.describe(problem)
		}
		o := Outcome{Placer: placer.Name}
		if err := e.try(ctx, t, problem, placer, &o); err != nil {
			o = Outcome{Placer: o.Placer, Elapsed: o.Elapsed, Err: unlessInterrupted(ctx, err)}
		}
		t.Outcomes = append(t.Outcomes, o)
	}
	return nil
}

// try fills in one placer's outcome.
func (e Experiment) try(ctx context.Context, t *Trial, problem *placement.Problem, placer Placer, o *Outcome) (err error) {
	placer.Timeout = cmp.Or(e.Timeout, placer.Timeout)
	if problem, err = e.place(ctx, problem, placer, t.Seed, o); err != nil {
		return err
	}
	if o.Evaluated, err = placement.Evaluate(problem, o.Result.Assignments()); err != nil {
		return err
	}
	o.Score, o.ownClaims, o.Notes = o.Evaluated.Score, claimed(o.Result) != claimed(o.Evaluated), slices.Clone(o.Result.Notes)
	if e.Simulate > 0 {
		err := e.guarded("the simulation of "+o.Placer, func() error { return e.simulate(ctx, problem, t.Seed, o) })
		if ctx.Err() == nil {
			o.SimulationErr = err // The placement still stands.
		}
	}
	if e.Play > 0 {
		e.play(ctx, t, problem, placer, o)
	}
	o.Notes = distinct(o.Notes)
	return e.guarded("a metric of "+o.Placer, func() error {
		o.Values = measure(e.metrics(false), func(m Metric) float64 { return m.Of(problem, *o) })
		return nil
	})
}

// place returns the problem that was placed, which lacks the applications that were rejected.
func (e Experiment) place(ctx context.Context, problem *placement.Problem, placer Placer, seed uint64, o *Outcome) (*placement.Problem, error) {
	limited := ctx
	if placer.Timeout > 0 {
		var cancel context.CancelFunc
		limited, cancel = context.WithTimeout(ctx, placer.Timeout)
		defer cancel()
	}
	start := time.Now()
	err := e.guarded(placer.Name, func() (err error) {
		made := placer.New(seed)
		if e.Admit {
			system, err := online.New(limited, problem, made, &online.Options{KeepSLAs: e.KeepSLAs})
			if err == nil {
				problem, o.admissions = system.State().Problem(), admissions{system.Totals().Admitted, system.Totals().Rejected}
				o.Result, err = system.State().Result()
			}
			return err
		}
		bounder, bounds := made.(Bounder)
		if !bounds {
			o.Result, err = placement.Place(limited, problem, made)
			return err
		}
		s := placement.NewState(problem)
		o.Bound = new(placement.Score)
		if *o.Bound, o.Proven, err = bounder.PlaceBounded(limited, s); err == nil {
			o.Result, err = s.Result()
		}
		return err
	})
	o.Elapsed = time.Since(start)
	switch stop := limited.Err(); {
	case stop == nil || o.Proven:
	case ctx.Err() != nil:
		o.Stopped = "interrupt"
	case errors.Is(err, stop):
		err = reworded{fmt.Sprintf("no placement within the timeout of %v", placer.Timeout), err}
	default:
		o.Stopped = "timeout"
	}
	return problem, err
}

func (e Experiment) simulate(ctx context.Context, problem *placement.Problem, seed uint64, o *Outcome) error {
	assignments, options := o.Result.Assignments(), &simulate.Options{Seed: seed, Duration: e.Simulate}
	declared, err := simulate.Run(ctx, problem, assignments, options)
	if err == nil && problem.Raised() != problem {
		o.RaisedSimulation, err = simulate.Run(ctx, problem.Raised(), assignments, options)
	}
	if err == nil {
		o.Simulation, o.Notes = declared, append(o.Notes, declared.Notes...)
	}
	return err
}
