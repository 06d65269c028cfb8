// Package simulate runs a placement event by event, to see whether it would keep
// its SLAs when events have to wait for links and cores.
//
// Sources are Poisson, periodic or recorded. An operator handles one event or one
// batch at a time, in order, and the busy operators of a host share its cores. Each
// direction of a link is a queue, which passes an event on while it still arrives.
// Buffers, windows and batches hold events back. This is so under both built-in
// latency models, and one of your own can add delays to it.
//
// The load is the declared one. To simulate a problem's margin, pass
// [placement.Problem.Raised].
//
// [Run] measures one placement for a fixed time, and [Judge] for as long as its verdicts are in doubt.
// [Play] follows it through a [Timeline] of changes,
// in which a [Controller] may place again. A [Simulation] does either step by step.
//
// Time grows with the number of events, and memory does not. The same input and
// seed give the same result. Each source and operator has its own random numbers,
// seeded by its name, so applications that share nothing do not affect each other.
//
// # Overload
//
// So that an overloaded run stays small and quick, an overloaded queue holds about
// 10,000 events, or an equal part of 500,000 if over 50 queues are overloaded. Any
// other operator holds 2 million. What is offered beyond four times a queue's capacity
// is lost at the sender, unless it would first cross a lane that a sound application
// uses. The lanes before that queue therefore look less busy than they would be.
package simulate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement"
)

// Options say how to run. The zero value is the default.
type Options struct {
	Seed uint64
	// Duration is the simulated time, of which the first tenth is warm-up and is
	// not measured. Zero means five minutes.
	Duration time.Duration

	_ struct{}
}

const (
	defaultDuration = 5 * time.Minute
	warmUpParts     = 10 // The warm-up is one of so many parts of a run.
)

// Run simulates a placement, which need not fit. Pinned operators may be left
// out. An overload is a result, not an error. If ctx ends, Run soon returns its error.
//
// If nothing is overloaded and no event is lost, all that is declared arrives in the
// long run, and the result's Power is the exact figure of [placement.State.Power].
func Run(ctx context.Context, p *placement.Problem, assignments []placement.Assignment, options *Options) (*Result, error) {
	options = cmp.Or(options, &Options{})
	duration := cmp.Or(options.Duration, defaultDuration)
	if duration < 0 {
		return nil, fmt.Errorf("simulate: Duration is %v; it must not be negative", duration)
	}
	s, err := completeState(p, assignments)
	if err != nil {
		return nil, err
	}
	const mostHeld = maxUnderWay / 4 // the events in one window
	shortened := shortenWindows(s, mostHeld)
	r, err := run(ctx, s, options.Seed, duration, shortened)
	if err != nil {
		return nil, err
	}
	if r.Unknown > 0 {
		r.Notes = append(r.Notes, "the simulation was too short to tell for some applications; their SLAs do not count as held")
	}
	if least := leastCycle(s.Problem(), shortened).duration(); duration < least {
		r.Notes = append(r.Notes, fmt.Sprintf("the simulation was too short to play every trace once and to close every window five times; that takes %v", least))
	}
	return r, nil
}

// run measures the steady state.
func run(ctx context.Context, s *placement.State, seed uint64, duration time.Duration, shortened map[string]shortening) (*Result, error) {
	e := newEngine(seed)
	e.steady, e.shortened = true, shortened
	if err := e.load(s); err != nil {
		return nil, err
	}
	warmUp := duration / warmUpParts
	if warmUp > 0 {
		if _, err := e.measure(ctx, 0, warmUp); err != nil {
			return nil, err
		}
	}
	r, err := e.measure(ctx, warmUp, duration)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(r.Applications, func(a ApplicationResult) bool { return a.Lost > 0 || a.Latency == latency.Never }) {
		r.Power = e.state.Power()
		r.Energy = float64(r.Power) * (r.End - r.Start).Seconds()
	}
	return r, nil
}
