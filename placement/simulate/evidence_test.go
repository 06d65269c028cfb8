package simulate_test

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/internal/fixture"
	"github.com/edgesched/edgesched/placement/simulate"
)

func TestEachPathHasItsOwnEvidence(t *testing.T) {
	app := placement.Application{
		Name: "app", SLA: 100 * ms,
		Sources: []placement.Source{
			{Name: "near", Switch: "a", Rate: 2, EventSize: 1, Periodic: true},
			{Name: "far", Switch: "c", Rate: 1, EventSize: 1, Periodic: true},
		},
		Operators: []placement.Operator{{Name: "detect", Work: 0.1, Replicas: 2}, {Name: "store", Work: 1}, {Name: "alarm", Work: 500}},
		Streams: []placement.Stream{
			{From: "near", To: "detect"}, {From: "far", To: "detect"}, {From: "detect", To: "store"}, {From: "detect", To: "alarm", Share: 1e-9},
		},
	}
	r := run(t, line(app), "A", 1000*time.Second)
	type evidence struct {
		Names         string
		Hundreds      int64
		Latency, High time.Duration
	}
	var got []evidence
	for _, p := range r.Paths[0] {
		got = append(got, evidence{strings.Join(p.Names, " "), (p.Events + 50) / 100, p.Latency.Round(ms), min(p.High, time.Hour).Round(ms)})
	}
	want := []evidence{
		{"near detect store", 18, ms, ms}, {"near detect alarm", 0, 0, time.Hour},
		{"far detect store", 9, 5 * ms, 5 * ms}, {"far detect alarm", 0, 0, time.Hour},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	if a := r.Applications[0]; !a.Unknown || a.Held || a.High != latency.Never || a.WorstPath != 2 || r.Violations != 0 {
		t.Errorf("the alarms were not seen, so the SLA is unknown; got %+v", a)
	}
	near(t, "the far source's rate", r.Sources[1].Rate, 1, 0.01)

	app.SLA = 2 * ms
	if r := run(t, line(app), "A", 0); r.Violations != 1 || r.Unknown != 0 {
		t.Errorf("a path that broke decides; got %+v", r.Applications[0])
	}
}

func TestPooledPathsAreNamedByTheirSink(t *testing.T) {
	if paths := run(t, line(diamonds(11)), "A", 0).Paths[0]; len(paths) != 1 || !cmp.Equal(paths[0].Names, []string{"join10"}) {
		t.Errorf("got %+v", paths)
	}
}

// bursts returns a trace of 2,000 events in about 100 s, a quarter of them in five bursts.
func bursts() (r placement.Recording) {
	random, now := rand.New(rand.NewPCG(1, 1)), 0.0
	for i := range 2000 {
		gap := 0.065
		if row := i % 400; row < 20*(1+2*(i/400)) {
			gap = 0.003
		}
		now += gap * random.ExpFloat64()
		r.Times = append(r.Times, latency.Seconds(now).Duration())
	}
	return r
}

// High must be above the long-run figure in 97.5% of runs, or else be endless.
func TestHighIsHonest(t *testing.T) {
	fixture.Long(t)
	spread := func(o *placement.Operator) { o.Spread = 1 }
	for _, tt := range []struct {
		name       string
		app        placement.Application
		percentile float64
		duration   time.Duration
		bounded    bool // in most runs
	}{
		{"a percentile of 36 events", single("app", 30, 1, 10), 99, 1300 * ms, false},
		{"a percentile of 900 events", single("app", 10, 1, 10), 99, 100 * time.Second, true},
		{"a percentile of a busy queue", single("app", 80, 1, 10), 99, 30 * time.Second, false},
		{"a mean of 20 events", with(single("app", 10, 1, 10), spread), 0, 2 * time.Second, false},
		{"a mean of 270 events", with(single("app", 10, 1, 10), spread), 0, 30 * time.Second, true},
		{"two windows", windowed(single("app", 10, 1, 10), 20*time.Second), 0, 50 * time.Second, false},
		{"nine windows", windowed(single("app", 10, 1, 10), 5*time.Second), 95, 50 * time.Second, true},
		{"half a trace", recorded(t, single("app", 20, 1, 10), bursts()), 0, 50 * time.Second, false},
		{"the mean of a trace", recorded(t, single("app", 20, 1, 10), bursts()), 0, 150 * time.Second, true},
		{"a percentile of a trace", recorded(t, single("app", 20, 1, 10), bursts()), 99, 150 * time.Second, true},
	} {
		t.Run(tt.name, func(t *testing.T) {
			tt.app.Percentile = tt.percentile
			truth := run(t, line(tt.app), "A", 2*time.Hour).Applications[0].Latency
			p, below, bounded, width := line(tt.app).Problem(t), 0, 0, 0.0
			const runs = 100
			for seed := range uint64(runs) {
				r, err := simulate.Run(t.Context(), p, on(p, "A"), &simulate.Options{Seed: seed, Duration: tt.duration})
				if err != nil {
					t.Fatal(err)
				}
				if high := r.Applications[0].High; high < latency.Never {
					bounded, width = bounded+1, width+float64(high)/float64(truth)
					if high < truth {
						below++
					}
				}
			}
			t.Logf("%d bounded, at %.2f of the truth; %d below", bounded, width/float64(bounded), below)
			if below > 7 || (bounded > runs/2) != tt.bounded {
				t.Errorf("of %d runs, %d have an upper bound, and in %d it is below the truth, %v", runs, bounded, below, truth)
			}
		})
	}
}

func TestANeighborsTraceMustGoRoundToo(t *testing.T) {
	c := line(recorded(t, single("bursty", 20, 1, 10), bursts()), single("neighbor", 20, 1, 10), single("stranger", 20, 1, 10))
	least := simulate.LeastDuration(c.Problem(t))
	near(t, "the least duration", least, 111*time.Second, 0.01)
	for d, want := range map[time.Duration][]bool{least - 2*time.Second: {false, false, true}, least: {true, true, true}} {
		r := run(t, c, "AAB", d)
		var bounded []bool
		for _, app := range r.Applications {
			bounded = append(bounded, app.High < latency.Never)
		}
		if !cmp.Equal(bounded, want) || strings.Contains(strings.Join(r.Notes, ""), "every trace") == want[0] {
			t.Errorf("in %v, these have an upper bound: %v; want %v. Notes: %q", d, bounded, want, r.Notes)
		}
	}
}

func TestAThinShareCostsOnlyItsEvents(t *testing.T) {
	app := single("app", 5e9, 1, 10)
	app.Streams[0].Share = 1e-8
	got := run(t, line(app), "A", time.Hour).Applications[0]
	near(t, "the mean, as in M/D/1,", got.Mean, 15*ms, 0.02)
	near(t, "the source's rate", got.Rate, 5e9, 0.01)
}

// A radio adds a time to each transfer, and one to each event's processing.
type radio struct {
	latency.Queueing
	transfer, processing latency.Seconds
}

func (r radio) Transfer(f latency.Flow) latency.Seconds {
	return r.Queueing.Transfer(f) + r.transfer
}

func (r radio) Processing(t latency.Task) latency.Seconds {
	return r.Queueing.Processing(t) + r.processing
}

func TestAUsersModelTakesPart(t *testing.T) {
	for _, tt := range []struct {
		model radio
		host  string
		want  time.Duration
	}{
		{radio{}, "B", 4 * ms},
		{radio{transfer: 0.05}, "B", 54 * ms},
		{radio{transfer: 0.05}, "A", ms},
		{radio{transfer: 0.05, processing: 0.007}, "A", 8 * ms},
		{radio{transfer: 1e300}, "B", latency.Never},
	} {
		c := line(periodic(single("app", 50, 1000, 1)))
		c.Options.Latency = tt.model
		r := run(t, c, tt.host, 0)
		if got := r.Applications[0].Latency; got != tt.want || len(r.Notes) != 1 || !strings.Contains(r.Notes[0], "radio") {
			t.Errorf("%+v on %s: got %v and the notes %q; want %v", tt.model, tt.host, got, r.Notes, tt.want)
		}
	}
}
