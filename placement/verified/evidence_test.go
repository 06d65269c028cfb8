package verified_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync/atomic"
	"testing"
	"time"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/internal/fixture"
	"github.com/edgesched/edgesched/placement/simulate"
	"github.com/edgesched/edgesched/placement/verified"
	"github.com/edgesched/edgesched/topology"
)

func claim(t *testing.T, c fixture.Case, placer verified.Placer) *placement.Result {
	t.Helper()
	result, err := placement.Place(t.Context(), c.Problem(t), placer)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// onSlow is slowOrFast with detect pinned to the slow host, where it takes 10 ms.
func onSlow(sla time.Duration, rate float64) fixture.Case {
	c := slowOrFast(sla, latency.Queueing{})
	c.Apps[0].Sources[0].Rate, c.Apps[0].Operators[0].Pin = rate, "slow"
	return c
}

// The true mean is 30 ms. Half of all short runs measure less, but few have an interval that ends below it.
func TestItClaimsTheUpperEndOfTheInterval(t *testing.T) {
	const seeds = 40
	below := 0
	for seed := range uint64(seeds) {
		if claim(t, onSlow(time.Second, 80), verified.Placer{Seed: seed, Events: 10_000}).Applications[0].Latency < 30*ms {
			below++
		}
	}
	if below > seeds/5 {
		t.Errorf("%d of %d claims are below the truth", below, seeds)
	}
}

func TestAPathWithTooFewEventsKeepsItsEstimate(t *testing.T) {
	rareBranch := onSlow(50*ms, 50)
	app := &rareBranch.Apps[0]
	app.Operators = append(app.Operators, placement.Operator{Name: "store", Pin: "slow"}, placement.Operator{Name: "alarm", Work: 1000, Pin: "fast"})
	app.Streams = append(app.Streams, placement.Stream{From: "detect", To: "store"}, placement.Stream{From: "detect", To: "alarm", Share: 1e-4})

	rarePercentile := onSlow(time.Second, 50)
	rare := placement.Chain("rare", 700*ms, placement.Source{Switch: "a", Rate: 1, EventSize: topology.KB}, placement.Operator{Name: "think", Work: 600, Pin: "fast"})
	rare.Percentile, rarePercentile.Apps = 99, append([]placement.Application{rare}, rarePercentile.Apps...)
	rarePercentile.Apps[0] = rare

	for name, test := range map[string]struct {
		fixture.Case
		least time.Duration
	}{"a rare branch": {rareBranch, 510 * ms}, "a percentile of few events": {rarePercentile, 850 * ms}} {
		for seed := range uint64(30) {
			got := claim(t, test.Case, verified.Placer{Seed: seed, Duration: 40 * time.Second})
			if app := got.Applications[0]; app.Latency < test.least || app.Evidence != placement.Estimated && app.Latency < time.Second || got.Violations != 1 {
				t.Errorf("%s, seed %d: got %v, %s; want at least %v, estimated", name, seed, app.Latency, app.Evidence, test.least)
			}
		}
	}
}

// The busy application takes nearly all of the first run's events, but it shares nothing with the rare one.
func TestAnApplicationWithRareEventsIsSimulatedOnAlone(t *testing.T) {
	c := onSlow(time.Second, 80)
	rare := placement.Chain("rare", time.Minute, placement.Source{Switch: "a", Rate: 0.01, EventSize: topology.KB},
		placement.Operator{Name: "think", Work: 1000, Pin: "fast"})
	rare.Percentile = 99
	c.Apps = append(c.Apps, rare)
	for name, test := range map[string]struct {
		placer verified.Placer
		want   placement.Evidence
	}{
		"by default":      {verified.Placer{}, placement.Simulated},
		"with a Duration": {verified.Placer{Duration: 20 * time.Minute}, placement.Estimated},
	} {
		if got := claim(t, c, test.placer).Applications[1]; got.Evidence != test.want || got.Latency < 500*ms || got.Latency > time.Second {
			t.Errorf("%s: got %v, %s; want 500ms of work and a rare wait, %s", name, got.Latency, got.Evidence, test.want)
		}
	}
}

// A budget is a context that ends once it has been asked so many times, which a simulation does by its events.
type budget struct {
	context.Context
	left *atomic.Int64
}

func (b budget) Err() error {
	if b.left.Add(-1) < 0 {
		return context.DeadlineExceeded
	}
	return nil
}

func TestTheEffortForAThinShareIsBounded(t *testing.T) {
	effort := func(share float64) (asked int64, latency time.Duration) {
		const plenty = 100_000
		c := onSlow(time.Second, 50/share)
		c.Apps[0].Streams[0].Share = share
		ctx := budget{t.Context(), new(atomic.Int64)}
		ctx.left.Store(plenty)
		got, err := verified.Placer{}.Verify(ctx, c.Problem(t), nil)
		if err != nil {
			t.Fatal(err)
		}
		return plenty - ctx.left.Load(), got.Applications[0].Latency
	}
	full, _ := effort(1)
	for _, share := range []float64{0.02, 1e-4, 1e-7} {
		if asked, got := effort(share); asked > 12*full || got < 14*ms || got > 18*ms {
			t.Errorf("a share of %v took an effort of %d for %v; want at most 12 times %d, for about 15ms", share, asked, got, full)
		}
	}
}

func TestWithNoTimeToSimulateItReturnsAnUnverifiedPlacement(t *testing.T) {
	p := slowOrFast(20*ms, latency.Queueing{}).Problem(t)
	for _, simulating := range []bool{true, false} {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		placer := verified.Placer{Observer: observer(func(step verified.Progress) {
			if step.Simulating == simulating {
				cancel()
			}
		})}
		got, err := placement.Place(ctx, p, placer)
		if !simulating {
			if !errors.Is(err, context.Canceled) {
				t.Errorf("stopped before its search, it gave %v", err)
			}
			continue
		}
		if err != nil {
			t.Fatal(err)
		}
		if app := got.Applications[0]; app.Assignments[0].Host != "fast" || app.Evidence != placement.Estimated || app.Latency != app.Estimate {
			t.Errorf("got %+v; want it on fast, with its estimate", app)
		}
	}
}

func TestAMarginIsSimulatedAtBothLoads(t *testing.T) {
	queued := onSlow(time.Second, 50) // M/D/1 at 66/s and 12 ms takes 34.8 ms.
	queued.Options.Margin = placement.Margin{Rate: 0.32, Work: 0.2}
	batched := onSlow(time.Second, 100) // Filling batches of 21 takes 100 ms on average, and half of that at twice the rate.
	batched.Apps[0].Operators[0].Work, batched.Apps[0].Operators[0].Batch = 0, placement.Batch{Count: 21, Within: time.Minute}
	batched.Options.Margin = placement.Margin{Rate: 1}
	for name, test := range map[string]struct {
		fixture.Case
		want time.Duration
	}{"raised": {queued, 34_800 * time.Microsecond}, "declared": {batched, 100 * ms}} {
		test.Options.Latency = hopeful{}
		if app := claim(t, test.Case, verified.Placer{}).Applications[0]; app.Evidence != placement.Simulated || (app.Latency-test.want).Abs() > test.want/10 {
			t.Errorf("at the %s load: got %v, %s; want about %v, simulated", name, app.Latency, app.Evidence, test.want)
		}
	}
}

// oneBurst is a log of 5,000 events at 20/s, but for 300 in a row that come at once.
func oneBurst(t *testing.T) *placement.Trace {
	random, times := rand.New(rand.NewPCG(1, 2)), make([]time.Duration, 5000)
	for i := 1; i < len(times); i++ {
		times[i] = times[i-1]
		if i < 4000 || i >= 4300 {
			times[i] += time.Duration(random.ExpFloat64() * float64(50*ms))
		}
	}
	trace, err := placement.NewTrace(placement.Recording{Times: times})
	if err != nil {
		t.Fatal(err)
	}
	return trace
}

// The burst alone adds 6% × 1.5 s to the mean on the slow host, and half of that on the fast one.
func TestClaimsOnATraceHoldFromAnyRow(t *testing.T) {
	c := slowOrFast(90*ms, hopeful{})
	c.Apps[0].Sources[0].Rate, c.Apps[0].Sources[0].Trace = 0, oneBurst(t)
	p := c.Problem(t)
	for seed := range uint64(5) {
		got := claim(t, c, verified.Placer{Seed: seed, Events: 1000})
		measured, err := simulate.Run(t.Context(), p, got.Assignments(), &simulate.Options{Seed: seed, Duration: 5 * simulate.LeastDuration(p)})
		if err != nil {
			t.Fatal(err)
		}
		app, truth := got.Applications[0], measured.Applications[0].Latency
		if app.Assignments[0].Host != "fast" || app.Evidence != placement.Simulated || (app.Latency-truth).Abs() > truth/10 {
			t.Errorf("seed %d: got %v on %s, %s; want about %v on fast, simulated", seed, app.Latency, app.Assignments[0].Host, app.Evidence, truth)
		}
	}
	if got := claim(t, c, verified.Placer{Duration: time.Minute}).Applications[0]; got.Evidence != placement.NoEvidence {
		t.Errorf("a quarter of the trace gave %v, %s", got.Latency, got.Evidence)
	}
}

func TestAnApplicationThatIsDownIsAViolation(t *testing.T) {
	c := onSlow(time.Second, 50)
	c.Apps = append(c.Apps, placement.Chain("other", time.Second, c.Apps[0].Sources[0], placement.Operator{Name: "detect", Work: 10, Pin: "fast"}))
	c.Options.Latency = nil
	p := c.Problem(t)
	for i, host := range []string{"slow", "fast"} {
		var err error
		if p, err = p.Derive(func(d *placement.Draft) { d.RemoveHost(host) }); err != nil {
			t.Fatal(err)
		}
		got, err := verified.Placer{Events: 1000}.Replace(t.Context(), p, on("slow"), nil)
		if err != nil || got.Result.Violations != i+1 || got.Result.Applications[i].Down == "" {
			t.Errorf("without %s: got %+v, %v", host, got, err)
		}
	}
}
