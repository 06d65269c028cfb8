package placement_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/internal/fixture"
	"github.com/edgesched/edgesched/topology"
)

// single is lone with another operator, on hosts of four cores of 1000 MIPS.
func single(rate float64, op placement.Operator) fixture.Case {
	c := lone(rate)
	op.Name = "detect"
	c.Apps[0].Operators[0] = op
	for i := range c.Network.Hosts {
		c.Network.Hosts[i].CPU, c.Network.Hosts[i].Cores = 4000, 4
	}
	return c
}

func buffered(c fixture.Case, b placement.Buffer) fixture.Case {
	c.Apps[0].Buffer = b
	return c
}

// The figures are from queueing theory, or else from a long simulation.
func TestEstimatesOfRealWorkloads(t *testing.T) {
	type Op = placement.Operator
	batched := func(within time.Duration) fixture.Case {
		return single(100, Op{Work: 1, Batch: placement.Batch{Count: 16, Within: within, Work: 30}})
	}
	twoWindows := with(tandem(50, 0, 0), func(c *fixture.Case, _ *placement.Source) {
		c.Apps[0].Operators[0].Window, c.Apps[0].Operators[1].Window = 2*time.Second, time.Second
	})
	for name, test := range map[string]struct {
		c                    fixture.Case
		mean, p99, tolerance float64 // in milliseconds, and as a share
	}{
		"a spread of 0.5": {single(50, Op{Work: 10, Spread: 0.5}), 16.25, 0, 1e-6},
		"a spread of 1":   {single(50, Op{Work: 10, Spread: 1}), 20, 0, 1e-6},
		"a hot replica":   {single(100, Op{Work: 10, Replicas: 3, Hottest: 0.6}), 15, 0, 1e-6},
		"a buffer":        {buffered(single(50, Op{}), placement.Buffer{Every: 100 * ms}), 50, 99, 1e-6},
		"buffers in step": {buffered(tandem(1, 1, 0), placement.Buffer{Every: 100 * ms, InStep: true}), 150, 199, 0.01},
		"a buffer that each event fills": {buffered(with(single(50, Op{Work: 10}), func(_ *fixture.Case, s *placement.Source) { s.EventSize = 100 }),
			placement.Buffer{Every: time.Second, Size: 100}), 15, 0, 1e-6},
		"a buffer that 11 events fill": {buffered(with(single(50, Op{}), func(_ *fixture.Case, s *placement.Source) { s.EventSize = 100 }),
			placement.Buffer{Every: time.Minute, Size: 1100}), 100, 0, 0.01},
		"a window":                        {single(50, Op{Window: 5 * time.Second}), 2500, 4950, 1e-6},
		"a window just after another":     {twoWindows, 2000, 2980, 1e-6},
		"a batch that never waits":        {batched(0), 50.9, 70, 0.05},
		"a batch that waits for 50 ms":    {batched(50 * ms), 66, 90, 0.05},
		"a batch that waits to fill":      {batched(100 * time.Second), 121, 256, 0.1},
		"a batch of one is one more work": {single(50, Op{Work: 4, Batch: placement.Batch{Count: 1, Work: 6}}), 15, 0, 1e-6},
	} {
		for percentile, want := range map[float64]float64{0: test.mean, 99: test.p99} {
			test.c.Apps[0].Percentile = percentile
			app := resultOn(t, test.c, make([]topology.HostID, test.c.Problem(t).NumOperators())...).Applications[0]
			if got := app.Latency.Seconds() * 1e3; want > 0 && math.Abs(got/want-1) > test.tolerance || sum(app.Breakdown) != app.Latency {
				t.Errorf("%s, percentile %v: got %v of %+v; want %v ms", name, percentile, app.Latency, app.Breakdown, want)
			}
		}
	}
}

func TestHoldingIsShownApartAndNamedWhenItAloneBreaksAnSLA(t *testing.T) {
	c := single(50, placement.Operator{Work: 10, Window: 5 * time.Second})
	c.Apps[0].SLA = time.Second
	result, want := resultOn(t, c, 0), placement.Breakdown{Processing: 10 * ms, Waiting: 5 * ms, Holding: 2500 * ms}
	if got, explained := result.Applications[0].Breakdown, stateOn(t, c, 0).Explain(0); got != want || explained != want {
		t.Errorf("got %+v, explained as %+v; want %+v", got, explained, want)
	}
	note := "cam cannot keep its SLA of 1s wherever it runs: its buffers, windows and batches alone hold events for 2.5s"
	if !slices.Equal(result.Notes, []string{note}) {
		t.Errorf("got the notes %q", result.Notes)
	}
	c.Apps[0].SLA = 2510 * ms
	if result := resultOn(t, c, 0); result.Violations != 1 || result.Notes != nil {
		t.Errorf("where a faster host would do: %d violations, and the notes %q", result.Violations, result.Notes)
	}
	c.Options.Latency = nil
	if result := resultOn(t, c, 0); result.Violations != 0 || len(result.Notes) != 1 || !strings.HasSuffix(result.Notes[0], "no effect: cores, window") {
		t.Errorf("under the paper's model: %d violations, and the notes %q", result.Violations, result.Notes)
	}
}

func TestDemandOfBatches(t *testing.T) {
	for name, test := range map[string]struct {
		rate        float64
		within      time.Duration
		demand      topology.MIPS
		utilization float64
	}{
		"those that come in time":         {100, 50 * ms, 100 + 3000.0/6, 0.25},
		"no more than a full one":         {100, time.Hour, 250, 0.25},
		"at most a core":                  {100, 0, 1000, 0.25},
		"unless full batches demand more": {800, 0, 2000, 2},
	} {
		p := single(test.rate, placement.Operator{Work: 1, Batch: placement.Batch{Count: 20, Within: test.within, Work: 30}}).Problem(t)
		s := placement.NewState(p)
		s.Assign(0, 0)
		if !near(p.Demand(0, 0), test.demand) || !near(s.Load(0).CPU, test.demand) || !near(p.Utilization(0, 0), test.utilization) ||
			!near(s.HostUtilization(0), test.utilization/4) || (s.Latency(0) == latency.Never) != (test.utilization >= 1) {
			t.Errorf("%s: it demands %v, at %v of a core, and takes %v", name, p.Demand(0, 0), p.Utilization(0, 0), s.Latency(0))
		}
	}
}

func mustTrace(t *testing.T, r placement.Recording) *placement.Trace {
	t.Helper()
	trace, err := placement.NewTrace(r)
	if err != nil {
		t.Fatal(err)
	}
	return trace
}

func TestATraceIsSortedAndGivesItsMeans(t *testing.T) {
	trace := mustTrace(t, placement.Recording{Times: []time.Duration{400 * ms, 0, 100 * ms}, Weights: []float64{3, 1, 2}, Sizes: []float64{600, 100, 200}})
	var events [][3]float64
	for i := range trace.Len() {
		gap, weight, size := trace.Event(i)
		events = append(events, [3]float64{gap, weight, size})
	}
	if diff := cmp.Diff([][3]float64{{0.5, 0.5, 1.0 / 3}, {1.5, 1, 2.0 / 3}, {1, 1.5, 2}}, events, cmp.Comparer(near[float64])); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	result := resultOn(t, with(lone(0), func(_ *fixture.Case, s *placement.Source) { s.Trace = trace }), 0)
	if s := result.Applications[0].Streams[0]; s.Rate != 5 || s.EventSize != 300 || len(result.Notes) != 2 || !strings.Contains(result.Notes[1], "out of order") {
		t.Errorf("got %+v, with the notes %q", s, result.Notes)
	}
}

func TestTheEstimateSeesBursts(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var steady, bursty placement.Recording
	var now time.Duration
	for i := range 100_000 {
		now += time.Duration(random.ExpFloat64() * float64(20*ms))
		// Bursts of 100 events at once, every 2 s: an event waits for half of them.
		steady.Times, bursty.Times = append(steady.Times, now), append(bursty.Times, time.Duration(i/100)*2*time.Second)
	}
	for want, r := range map[time.Duration]placement.Recording{15 * ms: steady, 505 * ms: bursty} {
		c := with(lone(50), func(_ *fixture.Case, s *placement.Source) { s.Trace = mustTrace(t, r) })
		if got := stateOn(t, c, 0).Latency(0); math.Abs(float64(got)/float64(want)-1) > 0.03 {
			t.Errorf("got %v; want about %v", got, want)
		}
	}
}

func TestMistakesInWorkloads(t *testing.T) {
	type Op = placement.Operator
	for want, c := range map[string]fixture.Case{
		`operator "detect": spread -1 is not from 0 to 100`:     single(1, Op{Spread: -1}),
		`operator "detect": hottest 60 is not a share`:          single(1, Op{Hottest: 60}),
		`operator "detect": window of -1s is not from 1µs`:      single(1, Op{Window: -time.Second}),
		`operator "detect": a batch's count of 0 is not from 1`: single(1, Op{Batch: placement.Batch{Work: 3}}),
		"its streams: a buffer with a size needs a time too":    buffered(lone(1), placement.Buffer{Size: 1}),
		"its trace is empty":          with(lone(1), func(_ *fixture.Case, s *placement.Source) { s.Trace = new(placement.Trace) }),
		"the margin is -0.1 on rates": with(lone(1), func(c *fixture.Case, _ *placement.Source) { c.Options.Margin.Rate = -0.1 }),
		"replica 2 of \"detect\": there is no such replica": with(lone(1), func(c *fixture.Case, _ *placement.Source) {
			c.Apps[0].ReplicaRules = []placement.ReplicaRules{{Operator: "detect", Replica: 2}}
		}),
	} {
		top, _ := topology.New(c.Network)
		if _, err := placement.NewProblem(top, c.Apps, &c.Options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v; want %s", err, want)
		}
	}
	for want, r := range map[string]placement.Recording{
		"at least 2 events":       {Times: []time.Duration{1}},
		"the same time":           {Times: []time.Duration{1, 1}},
		"2 times but 1 weights":   {Times: []time.Duration{1, 2}, Weights: []float64{1}},
		"size NaN is negative":    {Times: []time.Duration{1, 2}, Sizes: []float64{1, math.NaN()}},
		"every weight":            {Times: []time.Duration{1, 2}, Weights: []float64{0, 0}},
		"spans more than 292 yea": {Times: []time.Duration{math.MinInt64, math.MaxInt64}},
	} {
		if _, err := placement.NewTrace(r); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v; want %s", err, want)
		}
	}
}

func TestAMarginDecidesFitAndLatencyButNotPower(t *testing.T) {
	c := lone(40)
	plain := resultOn(t, c, 0)
	c.Options.Margin = placement.Margin{Rate: 0.25, Work: 0.6} // 50/s of 16 ms
	if got := resultOn(t, c, 0); got.Applications[0].Latency != 48*ms || got.Power != plain.Power || !cmp.Equal(got.Hosts, plain.Hosts) {
		t.Errorf("got %v at %v; want 48ms at %v", got.Applications[0].Latency, got.Power, plain.Power)
	}

	c.Options.Margin = placement.Margin{Rate: 2}
	if _, err := placement.Place(t.Context(), c.Problem(t), placement.AELS{}); err == nil ||
		err.Error() != "cam/detect fits 0 of 3 hosts with the margin: 3 cpu; nearest ha has 1000 of 1200 MIPS" {
		t.Errorf("got %v", err)
	}
	c.Apps[0].Operators[0].Replicas = placement.AutoReplicas
	if p := c.Problem(t); p.NumOperators() != 2 || p.Operator(0).Rate != 20 || p.Raised().Operator(0).Rate != 60 {
		t.Errorf("got %d replicas, the first being %+v", p.NumOperators(), p.Operator(0))
	}

	// More load fills a batch sooner, so here the declared load is the worse.
	c = single(100, placement.Operator{Batch: placement.Batch{Count: 11, Within: time.Hour}})
	c.Options.Margin.Rate = 1
	if got := stateOn(t, c, 0).Latency(0); got != 50*ms {
		t.Errorf("got %v; want 50ms", got)
	}
}

// Whatever an application uses, its result adds up, a trial leaves no trace, and the margin holds.
func TestRandomWorkloadsAreSound(t *testing.T) {
	size, placed := rich, 0
	size.Workloads = true
	for seed := range uint64(400) {
		c := fixture.Random(seed, size)
		c.Options.Latency = bothModels[min(1, seed%4)]
		p := c.Problem(t)
		s := placement.NewState(p)
		if (placement.Storm{Seed: seed}).Place(t.Context(), s) != nil {
			continue
		}
		placed++
		before := s.Rank()
		s.Try(func() bool { s.Assign(0, 1); s.Unassign(1); return s.Rank().Violations < 0 })
		result, err := s.Result()
		raised, raisedErr := placement.Evaluate(p.Raised(), s.Assignments())
		if err != nil || raisedErr != nil || s.Rank() != before || s.Clone().Rank() != before {
			t.Fatalf("seed %d: %v, %v; the rank went from %+v to %+v", seed, err, raisedErr, before, s.Rank())
		}
		for i, app := range result.Applications {
			b, overloaded := app.Breakdown, seed%4 > 0 && app.Bottleneck.Utilization >= 1
			if sum(b) != app.Latency || min(b.Propagation, b.Transfer, b.Processing, b.Waiting, b.Holding) < 0 ||
				overloaded != (app.Latency == latency.Never) || app.Latency < raised.Applications[i].Latency {
				t.Errorf("seed %d: %v is split into %+v, at %v", seed, app.Latency, b, app.Bottleneck)
			}
		}
	}
	if placed < 150 {
		t.Errorf("only %d of 400 problems were placed", placed)
	}
}
