package simulate

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/edgesched/edgesched/placement"
)

// A Timeline is a world that changes. The zero value is five quiet minutes.
type Timeline struct {
	Seed uint64
	// Duration is the simulated time, all of which is measured. Zero means five minutes.
	Duration time.Duration
	// Step is the time between measurements. A change ends a step early. Zero
	// means 10 s. A timeline has at most 10,000 whole steps.
	Step time.Duration
	// Changes says what happens when, from 0 to before the end.
	Changes map[time.Duration][]placement.Change
	// Controller, if not nil, is asked between steps, before the changes of that
	// time. So it learns of a change one step later.
	Controller Controller

	_ struct{}
}

const (
	defaultStep = 10 * time.Second
	maxSteps    = 10_000
)

// Play runs a placement through a timeline. If ctx ends, it soon returns ctx's error.
func Play(ctx context.Context, p *placement.Problem, assignments []placement.Assignment, timeline *Timeline) (*History, error) {
	t := *cmp.Or(timeline, &Timeline{})
	t.Duration, t.Step = cmp.Or(t.Duration, defaultDuration), cmp.Or(t.Step, defaultStep)
	stops := slices.Sorted(maps.Keys(t.Changes))
	if err := t.check(stops); err != nil {
		return nil, err
	}
	s, err := New(p, assignments, t.Seed)
	if err != nil {
		return nil, err
	}
	s.engine.record = &record{end: t.Duration, apps: map[string]*recorded{}}
	var steps []*Result
	for _, stop := range append(stops, t.Duration) {
		for s.Now() < stop {
			r, err := s.Advance(ctx, min(t.Step, stop-s.Now()))
			if err != nil {
				return nil, err
			}
			steps = append(steps, r)
			if t.Controller != nil && s.Now() < t.Duration {
				if err := s.consult(ctx, t.Controller, steps); err != nil {
					return nil, fmt.Errorf("at %v: the controller: %w", s.Now(), err)
				}
			}
		}
		if changes := t.Changes[stop]; len(changes) > 0 {
			if err := s.Apply(changes...); err != nil {
				return nil, fmt.Errorf("at %v: %w", stop, err)
			}
		}
	}
	return newHistory(steps, s.engine.record), nil
}

func (t *Timeline) check(stops []time.Duration) error {
	if t.Duration < 0 || t.Step < 0 {
		return fmt.Errorf("simulate: Duration is %v and Step is %v; they must not be negative", t.Duration, t.Step)
	}
	if t.Duration/t.Step > maxSteps {
		return fmt.Errorf("simulate: %v is %d steps of %v; the limit is %d", t.Duration, int64(t.Duration/t.Step), t.Step, maxSteps)
	}
	for _, at := range stops {
		if at < 0 || at >= t.Duration {
			return fmt.Errorf("simulate: a change at %v is outside the timeline, which lasts %v", at, t.Duration)
		}
	}
	return nil
}
