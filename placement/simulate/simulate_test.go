package simulate_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/internal/fixture"
	"github.com/edgesched/edgesched/placement/simulate"
	"github.com/edgesched/edgesched/topology"
)

func TestMD1(t *testing.T) {
	for _, tt := range []struct {
		rate float64
		mean time.Duration
	}{{50, 15 * ms}, {80, 30 * ms}} {
		r := run(t, line(single("app", tt.rate, 1, 10)), "A", 3*time.Hour)
		app, op := r.Applications[0], r.Operators[0]
		near(t, "the mean at an operator", app.Mean, tt.mean, 0.025)
		near(t, "throughput", app.Throughput, tt.rate, 0.01)
		near(t, "the operator's utilization", op.Utilization, tt.rate/100, 0.01)
		near(t, "the host's utilization", r.Hosts[0].Utilization, op.Utilization, 1e-6)
		near(t, "the queue, by Little's law,", op.Waiting+op.Utilization, app.Throughput*app.Mean.Seconds(), 1e-3)

		r = run(t, line(single("app", tt.rate, 10_000, 1e-6)), "B", 3*time.Hour)
		app, lane := r.Applications[0], r.Lanes[0]
		near(t, "the mean at a lane", app.Mean-2*ms, tt.mean, 0.025)
		near(t, "the lane's utilization", lane.Utilization, tt.rate/100, 0.01)
		near(t, "the lane's queue, by Little's law,", lane.Waiting+lane.Utilization, app.Throughput*(app.Mean-2*ms).Seconds(), 1e-3)
		if back := r.Lanes[1]; back.Utilization != 0 {
			t.Errorf("the way back is busy: %+v", back)
		}
	}
}

// Erlang's formula for the wait in M/D/1, at a load of a half, reaches 95% at
// 2.0507 service times and 99% at 3.3363.
func TestMD1Percentiles(t *testing.T) {
	app := single("app", 50, 1, 10)
	app.Percentile, app.SLA = 99, 40*ms
	got := run(t, line(app), "A", 12*time.Hour).Applications[0]
	near(t, "P95", got.P95, 30507*time.Microsecond, 0.005)
	near(t, "P99", got.P99, 43363*time.Microsecond, 0.008)
	if got.Latency != got.P99 || got.Held {
		t.Errorf("the SLA of 40 ms is about P99, and must not hold: %+v", got)
	}
}

func TestIntervalsCoverTheTruth(t *testing.T) {
	fixture.Long(t)
	for percentile, truth := range map[float64]time.Duration{0: 15 * ms, 95: 30507 * time.Microsecond} {
		app := single("app", 50, 1, 10)
		app.Percentile = percentile
		p, covered := line(app).Problem(t), 0
		for seed := range uint64(200) {
			r, err := simulate.Run(t.Context(), p, on(p, "A"), &simulate.Options{Seed: seed})
			if err != nil {
				t.Fatal(err)
			}
			if got := r.Applications[0]; got.Low <= truth && truth <= got.High {
				covered++
			}
		}
		if covered < 180 || covered > 198 {
			t.Errorf("percentile %v: %d of 200 intervals cover the truth; want about 190", percentile, covered)
		}
	}
}

func TestALoneEventTakesWhatEquation5Says(t *testing.T) {
	for _, tt := range []struct {
		name          string
		from, host    string
		first, second topology.BitRate
		back          topology.BitRate
		want          time.Duration
	}{
		{"at one switch", "a", "A", 8e6, 8e6, 0, 3 * ms},
		{"equal links", "a", "C", 8e6, 8e6, 0, (10 + 4 + 3) * ms},
		{"narrow, then wide", "a", "C", 4e6, 80e6, 0, (20 + 4 + 3) * ms},
		{"wide, then narrow", "a", "C", 80e6, 4e6, 1e6, (20 + 4 + 3) * ms},
		{"the way back", "c", "A", 8e6, 8e6, 2e6, (40 + 4 + 3) * ms},
	} {
		c := line(periodic(single("app", 1, 10_000, 3)))
		c.Apps[0].Sources[0].Switch = tt.from
		c.Network.Links[0].Bandwidth, c.Network.Links[1].Bandwidth, c.Network.Links[1].ReverseBandwidth = tt.first, tt.second, tt.back
		got := run(t, c, tt.host, 0).Applications[0]
		for _, d := range []time.Duration{got.Latency, got.Low, got.High, got.Mean, got.P95, got.P99} {
			near(t, tt.name, d, tt.want, 1e-6)
		}
	}
}

func TestBusyOperatorsShareTheCores(t *testing.T) {
	app := placement.Application{
		Name: "fork", SLA: time.Second,
		Sources:   []placement.Source{{Name: "s", Switch: "a", Rate: 1, EventSize: 1, Periodic: true}},
		Operators: []placement.Operator{{Name: "x", Work: 10}, {Name: "y", Work: 20}, {Name: "z", Work: 60}},
		Streams:   []placement.Stream{{From: "s", To: "x"}, {From: "s", To: "y"}, {From: "s", To: "z"}},
	}
	for cores, want := range map[int]time.Duration{1: 90 * ms, 2: (15 + 50) * ms, 3: 60 * ms, 8: 60 * ms} {
		c := line(app)
		c.Network.Hosts[0].Cores, c.Network.Hosts[0].CPU = cores, topology.MIPS(1000*cores)
		r := run(t, c, "A", time.Hour)
		near(t, fmt.Sprint("the latency on ", cores, " cores"), r.Applications[0].Latency, want, 1e-6)
		near(t, "utilization", r.Hosts[0].Utilization, 0.09/float64(cores), 0.01)
		near(t, "waiting", r.Hosts[0].Waiting, map[int]float64{1: 2*0.030 + 0.020, 2: 0.015}[cores], 0.01)
	}
}

// diamonds returns a row of forks that join again, each with a rare, slow branch.
func diamonds(n int) placement.Application {
	app := periodic(single("app", 1, 1, 1))
	from := "op"
	for i := range n {
		quick, slow, join := fmt.Sprint("quick", i), fmt.Sprint("slow", i), fmt.Sprint("join", i)
		app.Operators = append(app.Operators,
			placement.Operator{Name: quick, Work: 1}, placement.Operator{Name: slow, Work: 21}, placement.Operator{Name: join, Work: 1})
		app.Streams = append(app.Streams,
			placement.Stream{From: from, To: quick, Share: 0.8}, placement.Stream{From: from, To: slow, Share: 0.2},
			placement.Stream{From: quick, To: join}, placement.Stream{From: slow, To: join})
		from = join
	}
	return app
}

func TestTheWorstPathCounts(t *testing.T) {
	for n, want := range map[int]time.Duration{1: 23 * ms, 3: 67 * ms, 11: (1 + 11*6) * ms} { // 2,048 paths are pooled.
		c := line(diamonds(n))
		c.Network.Hosts[0].Cores, c.Network.Hosts[0].CPU = 64, 64_000
		tolerance := map[int]float64{1: 1e-6, 3: 0.15, 11: 0.25}[n] // Copies of an event queue behind one another.
		near(t, fmt.Sprint("the mean of ", n, " diamonds"), run(t, c, "A", time.Hour).Applications[0].Mean, want, tolerance)
	}
}

func TestReplicasSharesAndWorkOn(t *testing.T) {
	app := placement.Chain("app", time.Second, placement.Source{Switch: "a", Rate: 100, EventSize: 1},
		placement.Operator{Name: "split", Work: 0.001, Selectivity: 2.5},
		placement.Operator{Name: "detect", Work: 8, Replicas: 2, WorkOn: map[string]float64{"gpu": 2}})
	app.Streams[1].Share = 0.4
	c := line(app)
	c.Network.Hosts[2].Kind = "gpu"
	r := run(t, c, "ABC", time.Hour)
	near(t, "throughput", r.Applications[0].Throughput, 100, 0.01)
	near(t, r.Operators[1].Name, r.Operators[1].Utilization, 0.4, 0.01)
	near(t, r.Operators[2].Name, r.Operators[2].Utilization, 0.1, 0.01)
	// The replicas are one path: the mean of two M/D/1 queues and their routes.
	near(t, "the mean", r.Applications[0].Mean.Seconds(), (0.002+0.008*(1+0.4/1.2)+0.004+0.002*(1+0.1/1.8))/2, 0.02)
}

func TestEnergy(t *testing.T) {
	c := line(single("app", 50, 10_000, 10))
	c.Network.Links[0].Energy = 1e-6
	r := run(t, c, "B", 100*time.Second)
	near(t, "power", r.Power, 30+50+4, 1e-6)
	near(t, "energy", r.Energy, 84*90, 1e-6)
}

func TestOverloadIsNamedAndSpoilsNothingElse(t *testing.T) {
	bystander := single("bystander", 50, 10_000, 10)
	bystander.Sources[0].Switch = "b"
	alone := run(t, line(bystander), "C", 0).Applications[0]
	flood := placement.Chain("app", time.Second, placement.Source{Switch: "a", Rate: 10, EventSize: 1},
		placement.Operator{Name: "flood", Work: 1e-3, Selectivity: 1e8}, placement.Operator{Name: "op", Work: 1})
	for _, tt := range []struct {
		name  string
		app   placement.Application
		hosts string
		queue func(*simulate.Result) simulate.QueueResult
	}{
		{"an operator", single("app", 200, 1, 10), "CA", func(r *simulate.Result) simulate.QueueResult { return r.Operators[1] }},
		{"a lane", single("app", 200, 10_000, 1), "CB", func(r *simulate.Result) simulate.QueueResult { return r.Lanes[0] }},
		{"a huge rate", single("app", 1e9, 1000, 1), "CB", func(r *simulate.Result) simulate.QueueResult { return r.Lanes[0] }},
		{"a huge selectivity", flood, "CA", func(r *simulate.Result) simulate.QueueResult { return r.Operators[2] }},
	} {
		t.Run(tt.name, func(t *testing.T) {
			r := run(t, line(bystander, tt.app), tt.hosts, 0)
			if diff := cmp.Diff(alone, r.Applications[0]); diff != "" {
				t.Errorf("the bystander (-alone +now):\n%s", diff)
			}
			if got := r.Applications[1]; got.Latency != latency.Never || got.Held || got.Lost == 0 || got.Mean < time.Second || r.Violations != 1 {
				t.Errorf("%d violations, and %+v", r.Violations, got)
			}
			q, named := tt.queue(r), false
			for _, o := range r.Overloaded {
				named = named || o.Name == q.Name
			}
			if !named || q.Utilization < 0.999 || q.Waiting < 1000 || q.Waiting > 10_001 {
				t.Errorf("%+v must be full, and among %+v", q, r.Overloaded)
			}
		})
	}
}

func TestAStuckEventCountsWithItsAge(t *testing.T) {
	c := line(periodic(single("app", 1, 1, 1)))
	c.Network.Links[0].Delay = time.Hour
	got := run(t, c, "B", 100*time.Second).Applications[0]
	if near(t, "the mean", got.Mean, 50*time.Second, 0.03); got.Held || got.Events != 0 {
		t.Errorf("got %+v; want no events and a broken SLA", got)
	}
}

func TestNoEventsNoConfidence(t *testing.T) {
	r := run(t, line(single("app", 1e-9, 1, 1)), "A", 0)
	if want := (simulate.ApplicationResult{Name: "app", SLA: 100 * ms, High: latency.Never, Verdict: placement.Unknown, Unknown: true}); r.Applications[0] != want {
		t.Errorf("got %+v; want %+v", r.Applications[0], want)
	}
	if r.Held() != 0 || r.Violations != 0 || r.Unknown != 1 || len(r.Notes) != 1 {
		t.Errorf("the SLA must be neither held nor broken, with a note: %+v", r)
	}
}

func TestAnUnreachableHostLosesEverything(t *testing.T) {
	c := line(periodic(single("app", 10, 1, 1)))
	c.Network.Links = nil
	got := run(t, c, "B", 100*time.Second).Applications[0]
	if near(t, "lost", got.Lost, 900, 0.01); got.Latency != latency.Never {
		t.Errorf("the latency is %v", got.Latency)
	}
}

func TestHugeRunsEnd(t *testing.T) {
	burst := placement.Chain("app", time.Second, placement.Source{Switch: "a", Rate: 1e-6, EventSize: 1},
		placement.Operator{Name: "burst", Work: 1e-9, Selectivity: 1e14}, placement.Operator{Name: "op", Work: 1e-9})
	for _, app := range []placement.Application{single("app", 1, 1, 1), single("app", 1e11, 1, 1e-9), burst} {
		p := line(app).Problem(t)
		ctx, cancel := context.WithTimeout(t.Context(), 20*ms)
		_, err := simulate.Run(ctx, p, on(p, "A"), &simulate.Options{Duration: latency.Never})
		if cancel(); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("at %g/s: got %v; want the context's error", app.Sources[0].Rate, err)
		}
	}
}

func TestTooManyEventsAtOnce(t *testing.T) {
	fixture.Long(t)
	c := line(single("app", 1e6, 1, 1e-6))
	c.Network.Links[0].Delay, c.Network.Links[0].Bandwidth = time.Hour, 1e9
	p := c.Problem(t)
	if _, err := simulate.Run(t.Context(), p, on(p, "B"), nil); err == nil || !strings.Contains(err.Error(), "4000000 events are under way") {
		t.Errorf("got %v; want the limit", err)
	}
}

func TestMistakes(t *testing.T) {
	p := line(single("app", 1, 1, 1)).Problem(t)
	for want, tt := range map[string]struct {
		p           *placement.Problem
		assignments []placement.Assignment
		duration    time.Duration
	}{
		"the problem is nil": {},
		"app/op has no host": {p: p},
		`unknown host "Z"`:   {p: p, assignments: on(p, "Z")},
		"Duration is -1s":    {p, on(p, "A"), -time.Second},
	} {
		_, err := simulate.Run(t.Context(), tt.p, tt.assignments, &simulate.Options{Duration: tt.duration})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v; want %q", err, want)
		}
	}
}

func TestMemoryDoesNotGrowWithTime(t *testing.T) {
	allocated := func(d time.Duration) uint64 {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		run(t, line(single("sound", 50, 1, 10), single("lane", 200, 10_000, 1), single("operator", 200, 1, 10)), "ABC", d)
		runtime.ReadMemStats(&after)
		return after.TotalAlloc - before.TotalAlloc
	}
	if short, long := allocated(5*time.Minute), allocated(time.Hour); long > short*3/2 {
		t.Errorf("five minutes allocate %d bytes, and an hour %d", short, long)
	}
}
