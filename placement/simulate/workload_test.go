package simulate_test

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"strconv"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/internal/fixture"
	"github.com/edgesched/edgesched/placement/simulate"
)

// with returns an application whose first operator is changed.
func with(app placement.Application, change func(*placement.Operator)) placement.Application {
	change(&app.Operators[0])
	return app
}

func buffered(app placement.Application, b placement.Buffer) placement.Application {
	app.Buffer = b
	return app
}

func windowed(app placement.Application, window time.Duration) placement.Application {
	return with(app, func(o *placement.Operator) { o.Window = window })
}

func batched(within time.Duration) placement.Application {
	return with(single("app", 100, 1, 1), func(o *placement.Operator) { o.Batch = placement.Batch{Count: 16, Within: within, Work: 30} })
}

func recorded(tb testing.TB, app placement.Application, r placement.Recording) placement.Application {
	tb.Helper()
	trace, err := placement.NewTrace(r)
	if err != nil {
		tb.Fatal(err)
	}
	app.Sources[0].Trace = trace
	return app
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }

// The figures come from queueing theory or, for batches, from an independent simulator.
func TestRealWorkloads(t *testing.T) {
	spread := func(s float64) placement.Application {
		return with(single("app", 50, 1, 10), func(o *placement.Operator) { o.Spread = s })
	}
	hot := with(single("app", 100, 1, 10), func(o *placement.Operator) { o.Replicas, o.Hottest = 3, 0.6 })
	idle := func() placement.Application { return single("app", 50, 1000, 1e-6) }
	inner := placement.Chain("app", time.Second, idle().Sources[0], placement.Operator{Name: "window", Work: 1e-6, Window: time.Second}, idle().Operators[0])
	unbuffered := buffered(idle(), placement.Buffer{Every: 100 * ms})
	unbuffered.Streams[0].Buffer = &placement.Buffer{}
	unbuffered.Operators[0].Work = 10
	twoBuffers := func(inStep bool) placement.Application {
		app := placement.Chain("app", time.Second, idle().Sources[0], placement.Operator{Name: "first"}, idle().Operators[0])
		return buffered(app, placement.Buffer{Every: 100 * ms, InStep: inStep})
	}
	for _, tt := range []struct {
		name               string
		app                placement.Application
		mean, p99, holding float64 // in ms; no p99 is checked for 0
	}{
		{"a spread of 0.5", spread(0.5), 16.25, 0, 0},
		{"a spread of 1", spread(1), 20, 0, 0},
		{"a hot replica", hot, 15, 0, 0},
		{"a buffer", buffered(idle(), placement.Buffer{Every: 100 * ms}), 50.2, 104, 50.2},
		{"two buffers", twoBuffers(false), 100.4, 0, 100.4},
		{"two buffers in step", twoBuffers(true), 150.2, 0, 150.2},
		{"a buffer that five events fill", buffered(idle(), placement.Buffer{Every: time.Minute, Size: 4500}), 40, 0, 40},
		{"a stream without its application's buffer", unbuffered, 15, 0, 0},
		{"a window in a sink", windowed(idle(), 5*time.Second), 2500, 4950, 2500},
		{"a window before a sink", inner, 500, 990, 500},
		{"batches at once", batched(0), 50.9, 70, 0},
		{"batches within 50 ms", batched(50 * ms), 66.0, 90, 19.2},
		{"full batches", batched(100 * time.Second), 121, 256, 68.4},
	} {
		t.Run(tt.name, func(t *testing.T) {
			c := line(tt.app)
			c.Network.Hosts[0].Cores, c.Network.Hosts[0].CPU = 3, 3000
			got := run(t, c, "A", time.Hour).Applications[0]
			near(t, "the mean", milliseconds(got.Mean), tt.mean, 0.02)
			near(t, "the time held", milliseconds(got.Breakdown.Holding), tt.holding, 0.05)
			near(t, "throughput", got.Throughput, tt.app.Sources[0].Rate, 0.01)
			if tt.p99 > 0 {
				near(t, "P99", milliseconds(got.P99), tt.p99, 0.02)
			}
		})
	}
}

func TestTheBreakdownSaysWhereTheTimeGoes(t *testing.T) {
	app := windowed(single("app", 50, 1000, 10), 200*ms)
	got := run(t, line(app), "C", time.Hour).Applications[0].Breakdown
	near(t, "propagation", got.Propagation, 4*ms, 1e-6)
	near(t, "transfer", got.Transfer, ms, 1e-6)
	near(t, "processing", got.Processing, 10*ms, 1e-6)
	near(t, "waiting, as in M/D/1,", got.Waiting, 5*ms, 0.03)
	near(t, "holding", got.Holding, 100*ms, 0.01)
}

// requests reads a log of requests to a language model, weighted by their length.
func requests(t *testing.T, file string) (r placement.Recording) {
	t.Helper()
	rows, err := csv.NewReader(bytes.NewReader(fixture.Data(t, "workloads/"+file))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	for _, row := range rows[1:] {
		at, badTime := time.Parse(time.DateTime, row[0])
		tokens, badNumber := strconv.ParseFloat(row[1], 64)
		if badTime != nil || badNumber != nil {
			t.Fatal(badTime, badNumber)
		}
		r.Times, r.Weights = append(r.Times, time.Duration(at.UnixNano())), append(r.Weights, tokens)
	}
	return r
}

func TestRealLogs(t *testing.T) {
	for file, tt := range map[string]struct{ work, mean, p99 float64 }{"chat.csv": {72.3, 145, 931}, "code.csv": {155.8, 13_000, 60_600}} {
		got := run(t, line(recorded(t, single("app", 0, 1, tt.work), requests(t, file))), "A", 30*time.Hour).Applications[0]
		near(t, file+"'s mean", milliseconds(got.Mean), tt.mean, 0.02)
		near(t, file+"'s P99", milliseconds(got.P99), tt.p99, 0.02)
	}
}

func TestARowScalesAllThatItCauses(t *testing.T) {
	app := placement.Chain("app", time.Second, placement.Source{Switch: "a", Rate: 2},
		placement.Operator{Name: "first", Work: 10}, placement.Operator{Name: "second", Work: 20})
	app = recorded(t, app, placement.Recording{Times: []time.Duration{0, time.Hour}, Weights: []float64{1, 3}, Sizes: []float64{500, 1500}})
	got := run(t, line(app), "BC", 0).Applications[0]
	near(t, "the rate, which stretches the trace,", got.Rate, 2, 0.01)
	near(t, "the mean", got.Mean, (1+2+10+1+2+20)*ms, 0.01)
	near(t, "the heavy row", got.P99, (1500+2000+15_000+1500+2000+30_000)*time.Microsecond, 0.003)
}

func TestTheSeedPicksTheFirstRow(t *testing.T) {
	rows := placement.Recording{Times: []time.Duration{0, time.Second, 2 * time.Second}, Weights: []float64{1, 2, 3}}
	p, first := line(recorded(t, single("app", 0, 1, 0.002), rows)).Problem(t), map[time.Duration]bool{}
	for seed := range uint64(20) {
		h, err := simulate.Play(t.Context(), p, on(p, "A"), &simulate.Timeline{Seed: seed, Duration: time.Second})
		if err != nil {
			t.Fatal(err)
		}
		first[h.Steps[0].Applications[0].Mean] = true
	}
	if diff := cmp.Diff(map[time.Duration]bool{1000: true, 2000: true, 3000: true}, first); diff != "" {
		t.Errorf("the latencies of the first event (-want +got):\n%s", diff)
	}
}

// Each step ends just as the window lets its events go.
func TestHeldEventsAreNotStuck(t *testing.T) {
	app := placement.Chain("app", 3*time.Second, placement.Source{Switch: "a", Rate: 100, EventSize: 1, Periodic: true},
		placement.Operator{Name: "window", Work: 1e-3, Window: 5 * time.Second}, placement.Operator{Name: "op", Work: 1e-3})
	for i, r := range play(t, line(app), "AB", simulate.Timeline{Duration: 3 * step}).Steps[1:] {
		near(t, fmt.Sprint("the mean in step ", i+1), r.Applications[0].Mean, 2500*ms, 0.01)
	}
	for _, app := range []placement.Application{
		windowed(single("app", 1, 1, 1e-6), time.Hour),
		with(single("app", 1, 1, 1), func(o *placement.Operator) { o.Batch = placement.Batch{Count: 1000, Within: time.Hour} }),
	} {
		if got := run(t, line(app), "A", 0).Applications[0]; !got.Unknown || got.Latency != 0 {
			t.Errorf("nothing has come out yet; got %+v", got)
		}
	}
}

func TestOverloadIsJudgedByFullBatches(t *testing.T) {
	for rate, overloaded := range map[float64]bool{330: false, 360: true} { // 16 events take 46 ms: 348 a second.
		app := batched(10 * ms)
		app.Sources[0].Rate, app.SLA = rate, time.Second
		r := run(t, line(app), "A", 0)
		if r.Applications[0].Held == overloaded || (len(r.Overloaded) > 0) != overloaded {
			t.Errorf("at %v/s: %v are overloaded, and %+v", rate, r.Overloaded, r.Applications[0])
		}
	}
}
