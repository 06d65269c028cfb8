package experiment_test

import (
	"context"
	"errors"
	"io"
	"math"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/exact"
	"github.com/edgesched/edgesched/placement/experiment"
	"github.com/edgesched/edgesched/placement/scenario"
)

var (
	_     experiment.Bounder = exact.Placer{}
	lapse                    = experiment.Placer{Name: "lapse"}
)

type placerFunc func(context.Context, *placement.State) error

func (f placerFunc) Place(ctx context.Context, s *placement.State) error { return f(ctx, s) }

func named(name string, f placerFunc) experiment.Placer {
	return experiment.Placer{Name: name, New: func(uint64) placement.Placer { return f }}
}

func TestFaultyPlacerFailsOnlyItsOwnRun(t *testing.T) {
	errMine := errors.New("my own")
	report, err := experiment.Experiment{Runs: 3, Placers: []experiment.Placer{
		named("index", func(_ context.Context, s *placement.State) error { s.Assign(1e6, 0); return nil }),
		named("fails", func(context.Context, *placement.State) error { return errMine }),
		named("lazy", func(context.Context, *placement.State) error { return nil }),
		{Name: "unborn", New: func(uint64) placement.Placer { panic("boom") }},
		{Name: "nil", New: func(uint64) placement.Placer { return nil }},
		lapse,
	}}.Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	var failed []int
	for _, s := range report.Levels()[0].Placers {
		failed = append(failed, s.Errors)
	}
	if diff := cmp.Diff([]int{3, 3, 3, 3, 3, 0}, failed); diff != "" {
		t.Error(diff)
	}
	failures := report.Failures()
	if !errors.Is(failures, errMine) {
		t.Errorf("the placer's error is lost in %v", failures)
	}
	for _, want := range []string{"seed 2: index: panic: runtime error: index out of range", " from experiment_test.go:", "unborn: panic: boom, at experiment_test.go:"} {
		if !strings.Contains(failures.Error(), want) {
			t.Errorf("no %q in %v", want, failures)
		}
	}
}

// anytime places at once, and then improves nothing until it is stopped.
func anytime(ctx context.Context, s *placement.State) error {
	err := placement.Lapse{}.Place(ctx, s)
	<-ctx.Done()
	return err
}

func TestTimeouts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		slow := make(chan string, 2)
		stuck := named("stuck", func(ctx context.Context, _ *placement.State) error { <-ctx.Done(); return ctx.Err() })
		best := named("best", anytime)
		stuck.Timeout, best.Timeout = time.Second, time.Minute
		report, err := experiment.Experiment{Placers: []experiment.Placer{stuck, best}, Slow: func(work string) { slow <- work }}.Run(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		if err := report.Failures(); !errors.Is(err, context.DeadlineExceeded) || err.Error() != "stuck: no placement within the timeout of 1s" {
			t.Errorf("the failures are %v", err)
		}
		if o := report.Trials[0].Outcomes[1]; o.Stopped != "timeout" || o.Elapsed != time.Minute || o.Result == nil || <-slow != "best" {
			t.Errorf("the anytime placer gave %+v", o)
		}
	})
}

func TestInterruptIsAnErrorAndIsMarked(t *testing.T) {
	for _, after := range [][]experiment.Placer{nil, {{Name: "aels"}}} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithCancel(t.Context())
			time.AfterFunc(time.Second, cancel)
			report, err := experiment.Experiment{Placers: append([]experiment.Placer{lapse, named("best", anytime)}, after...)}.Run(ctx)
			if !errors.Is(err, context.Canceled) || report.Failures() != nil {
				t.Fatalf("the error is %v", err)
			}
			o := report.Trials[0].Outcomes
			if o[0].Stopped != "" || o[1].Stopped != "interrupt" || after != nil && !errors.Is(o[2].Err, context.Canceled) {
				t.Errorf("the outcomes are %+v", o)
			}
		})
	}
}

func TestInterruptedSweepKeepsWholeTrials(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	report, err := experiment.Experiment{
		Placers: []experiment.Placer{lapse}, Runs: 10_000, Occupancies: []float64{0.3},
		Progress: func(trial experiment.Trial, done, _ int) {
			if trial.Outcomes[0].Result == nil {
				t.Error("Progress got no placement")
			}
			if done == 5 {
				cancel()
			}
		},
	}.Run(ctx)
	if !errors.Is(err, context.Canceled) || len(report.Trials) < 5 || len(report.Trials) == 10_000 {
		t.Fatalf("got %d trials and the error %v", len(report.Trials), err)
	}
	for _, trial := range report.Trials {
		if o := trial.Outcomes[0]; o.Err != nil || o.Result != nil {
			t.Errorf("seed %d was kept as %+v", trial.Seed, o)
		}
	}
}

// bounder is Lapse with a bound of so many violations.
type bounder struct {
	placement.Lapse
	violations int
}

func (b bounder) PlaceBounded(ctx context.Context, s *placement.State) (placement.Score, bool, error) {
	return placement.Score{Violations: b.violations}, false, b.Place(ctx, s)
}

func TestAnyPlacerCanGiveTheBound(t *testing.T) {
	report, err := experiment.Experiment{Placers: []experiment.Placer{
		{Name: "weak", New: func(uint64) placement.Placer { return bounder{violations: 0} }},
		{Name: "strong", New: func(uint64) placement.Placer { return bounder{violations: 1} }},
	}}.Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if bound, proven := report.Trials[0].Bound(); bound == nil || bound.Violations != 1 || proven {
		t.Errorf("the bound is %v, proven: %t", bound, proven)
	}
}

func TestQueueingModelGetsTownsAndSimulations(t *testing.T) {
	report, err := experiment.Experiment{
		Placers: []experiment.Placer{{Name: "AELS"}}, Runs: 2,
		Options: placement.Options{Latency: latency.Queueing{}}, Simulate: 2 * time.Second,
	}.Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	trial, summary := report.Trials[0], report.Levels()[0].Placers[0]
	if !trial.Queueing || summary.Placer != "aels" || summary.Means["slas_held"] == nil || summary.Means["slas_held"].Mean == 0 {
		t.Errorf("got %+v and %+v", trial, summary)
	}
}

func TestAPlacerCannotSetItsOwnScore(t *testing.T) {
	boaster := named("boaster", func(ctx context.Context, s *placement.State) error {
		err := placement.Lapse{}.Place(ctx, s)
		for app := range s.Problem().Applications() {
			s.Correct(app, 0.01)
		}
		s.Claim(0, time.Millisecond, placement.NoEvidence)
		return err
	})
	report, err := experiment.Experiment{Placers: []experiment.Placer{lapse, boaster}, Seed: 1}.Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	honest, o := report.Trials[0].Outcomes[0], report.Trials[0].Outcomes[1]
	if o.Violations != 4 || o.Score != honest.Score || o.Values["mean_latency_ms"] != honest.Values["mean_latency_ms"] || o.Result.Violations != 0 {
		t.Errorf("it scored %+v at %v and claims %+v; Lapse has %+v at %v", o.Score, o.Values, o.Result.Score, honest.Score, honest.Values)
	}
	wantIn(t, report.WriteTable, "violations SLAs claimed", "lapse 4 4 ", "boaster 4 7 ", "boaster has no evidence, and so no claim, for ")
	wantIn(t, report.WriteJSON, `"slas_claimed": 7`, `"latency_ms": 1, "estimate_ms"`, `"evidence": "unknown"`)
}

// wantIn checks what is written, with each run of spaces as one.
func wantIn(t *testing.T, write func(io.Writer) error, parts ...string) {
	t.Helper()
	var got strings.Builder
	if err := write(&got); err != nil {
		t.Fatal(err)
	}
	for _, part := range parts {
		if !strings.Contains(strings.Join(strings.Fields(got.String()), " "), part) {
			t.Errorf("no %q in\n%s", part, &got)
		}
	}
}

func TestMistakes(t *testing.T) {
	one := []experiment.Placer{lapse}
	giving := func(s *scenario.Scenario, err error) func(uint64, float64) (*scenario.Scenario, error) {
		return func(uint64, float64) (*scenario.Scenario, error) { return s, err }
	}
	for want, e := range map[string]experiment.Experiment{
		"needs a placer":            {},
		`unknown placer "mine"`:     {Placers: []experiment.Placer{{Name: "mine"}}},
		`placer #2 has the name`:    {Placers: []experiment.Placer{lapse, named("", anytime)}},
		"one line of text":          {Placers: []experiment.Placer{named("a\nb", anytime)}},
		`are named "Lapse"`:         {Placers: []experiment.Placer{lapse, named("Lapse", anytime)}},
		"must not be negative":      {Placers: one, Runs: -1},
		"limit of 100000":           {Placers: one, Runs: math.MaxInt, Occupancies: []float64{0.1, 0.2}},
		"an occupancy twice":        {Placers: one, Occupancies: []float64{0.1, 0.2, 0.1}},
		"want shares":               {Placers: one, Occupancies: []float64{math.NaN()}},
		"need Play":                 {Placers: one, Timeline: experiment.RushHour},
		`unknown controller "pid"`:  {Placers: one, Play: time.Second, Controllers: []experiment.Controller{{Name: "pid"}}},
		`unknown metric "jitter"`:   {Placers: one, Metrics: []experiment.Metric{{Name: "jitter"}}},
		`a metric is named "=a"`:    {Placers: one, Metrics: []experiment.Metric{{Name: "=a", OfPlay: func(experiment.Play) float64 { return 0 }}}},
		`two values are named "3"`:  {Placers: one, Axis: experiment.Over("n", []int{3, 3}, nil)},
		"needs a name and a value":  {Placers: one, Axis: experiment.Over("n", []int{}, nil)},
		"the place of Scenario":     {Placers: one, Scenario: giving(nil, nil), Axis: experiment.Over("n", []int{3}, nil)},
		`two controllers are named`: {Placers: one, Play: time.Second, Controllers: []experiment.Controller{{Name: "none"}, {Name: "NONE"}}},
		"returned nil":              {Placers: one, Scenario: giving(nil, nil)},
		": no data":                 {Placers: one, Runs: 2, Scenario: giving(nil, errors.New("no data"))},
		"switch":                    {Placers: one, Scenario: giving(&scenario.Scenario{}, nil)},
	} {
		if report, err := e.Run(t.Context()); report != nil || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got the error %v, want %q", err, want)
		}
	}
}
