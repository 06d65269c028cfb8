// Package verified places operators so that the SLAs that it claims hold when the
// system runs. It searches with the queueing model, simulates what it has found,
// corrects the model by what it measured, and searches on.
//
// It also verifies a placement made elsewhere, and re-places one with few moves.
package verified

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/internal/tune"
	"github.com/edgesched/edgesched/placement/search"
	"github.com/edgesched/edgesched/placement/simulate"
)

// A Placer searches and simulates in turn. The zero value is ready to use, and the same seed
// gives the same answer. Like search, it also chooses replicas and batches where those are open.
//
// Each latency in its result is what [simulate.Judge] found of that very placement, whichever
// model the problem has: an upper bound, unless the SLA is missed. Where that has no simulation
// to rest on, the result's Evidence says so. A simulation of your own with the same seed is independent.
type Placer struct {
	Seed uint64
	// Rounds is the most placements that it simulates. Zero means 6.
	Rounds int
	// Duration, Events and Effort are those of [simulate.JudgeOptions].
	Duration time.Duration
	Events   int
	Effort   float64
	// Observer, if not nil, is told of each step.
	Observer Observer

	_ struct{}
}

// An Observer follows a [Placer] at work. It is called on the goroutine that called the placer.
type Observer interface {
	Observe(Progress)
}

// Progress says which step a [Placer] is about to take.
type Progress struct {
	Round, Rounds int  // from 1; it may finish before the last
	Simulating    bool // or else searching
	Violations    int  // of the best placement simulated so far, or -1 before the first

	_ struct{}
}

// Place implements [placement.Placer]. If ctx ends once it has found a placement, it
// completes the state with the best so far and returns nil. If that one has not been
// simulated, the Evidence of its latencies is not [placement.Simulated].
func (pl Placer) Place(ctx context.Context, s *placement.State) error {
	t, base, err := pl.prepare(ctx, s)
	if err != nil {
		return err
	}
	best, err := t.Place(ctx, base)
	if err != nil {
		return err
	}
	return best.Complete(s)
}

// Verify is [placement.Evaluate] with simulated latencies. For a placement that this
// placer has made, it claims what the placer did. If ctx ends first, it returns its error.
func (pl Placer) Verify(ctx context.Context, p *placement.Problem, assignments []placement.Assignment) (*placement.Result, error) {
	if p == nil {
		return nil, errNoProblem
	}
	s, err := p.State(assignments)
	if err != nil {
		return nil, err
	}
	if err := s.Check(); err != nil {
		return nil, err
	}
	t, base, err := pl.prepare(ctx, s)
	if err != nil {
		return nil, err
	}
	tried, err := t.Verify(ctx, base)
	if err != nil {
		return nil, err
	}
	return explain(tried, s)
}

func explain(t *tune.Trial, s *placement.State) (*placement.Result, error) {
	if err := t.Complete(s); err != nil {
		return nil, err
	}
	return s.Result()
}

// Replace is [search.Placer.ReplaceFrom] with simulated latencies. If the earlier
// placement still fits, it is simulated first, so nothing moves for an SLA that only
// the estimate breaks. It changes a setting only where moves do not keep the SLAs. The end of ctx has the same effect as on [Placer.Place].
func (pl Placer) Replace(ctx context.Context, p *placement.Problem, earlier []placement.Assignment, options *search.ReplaceOptions) (*search.Replacement, error) {
	if p == nil {
		return nil, errNoProblem
	}
	s := placement.NewState(p)
	t, base, err := pl.prepare(ctx, s)
	if err != nil {
		return nil, err
	}
	o := *cmp.Or(options, &search.ReplaceOptions{})
	o.ChooseSettings = true
	best, err := t.Replace(ctx, base, earlier, o)
	if err != nil {
		return nil, err
	}
	result, err := explain(best, s)
	if err != nil {
		return nil, err
	}
	return &search.Replacement{Result: result, Moves: best.Moves}, nil
}

// prepare returns the placer's tuner, and s under the queueing model unless it has a QueueModel.
func (pl Placer) prepare(ctx context.Context, s *placement.State) (t tune.Tuner, base *placement.State, _ error) {
	if pl.Rounds < 0 || pl.Duration < 0 || pl.Events < 0 || !(pl.Effort >= 0) {
		return t, nil, fmt.Errorf("verified: Rounds is %d, Duration %v, Events %d and Effort %v; none may be negative", pl.Rounds, pl.Duration, pl.Events, pl.Effort)
	}
	t = tune.Tuner{Rounds: pl.Rounds, Judge: simulate.JudgeOptions{Seed: pl.Seed, Duration: pl.Duration, Events: pl.Events, Effort: pl.Effort}}
	if pl.Observer != nil {
		t.Observe = func(round, rounds int, simulating bool, violations int) {
			pl.Observer.Observe(Progress{Round: round, Rounds: rounds, Simulating: simulating, Violations: violations})
		}
	}
	p := s.Problem()
	if _, has := p.Options().Latency.(latency.QueueModel); has || ctx.Err() != nil {
		return t, s, ctx.Err()
	}
	twin, err := p.Derive(func(d *placement.Draft) {
		d.KeepSettings() // The model has a say in automatic replicas, and the operators must stay the same.
		d.Options.Latency = latency.Queueing{}
	})
	if err != nil {
		return t, nil, err
	}
	for app := range p.Applications() {
		if same, _ := twin.FindApplication(p.Name(app)); twin.Down(same) != nil && p.Down(app) == nil {
			// Deriving gives up what fits nowhere, but a placer must refuse it.
			return t, nil, cmp.Or(search.Placer{Steps: 1}.Place(ctx, s.Clone()), twin.Down(same))
		}
	}
	base = placement.NewState(twin)
	tune.CopyHosts(base, s)
	return t, base, nil
}

var errNoProblem = errors.New("verified: the problem is nil")
