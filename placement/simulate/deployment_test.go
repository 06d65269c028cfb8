package simulate_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/internal/fixture"
	"github.com/edgesched/edgesched/placement/simulate"
	"github.com/edgesched/edgesched/power"
	"github.com/edgesched/edgesched/topology"
)

// bothWays checks the mean latency of every application, by the simulator and by the estimate.
func bothWays(t *testing.T, c fixture.Case, hosts string, want time.Duration, tolerance float64) *simulate.Result {
	t.Helper()
	c.Options.Latency = latency.Queueing{}
	r, p := run(t, c, hosts, time.Hour), c.Problem(t)
	estimated, err := placement.Evaluate(p, on(p, hosts))
	if err != nil {
		t.Fatal(err)
	}
	for i, app := range r.Applications {
		near(t, app.Name+", simulated", app.Latency, want, 0.02)
		near(t, app.Name+", estimated", estimated.Applications[i].Latency, want, tolerance)
	}
	return r
}

func TestAnAcceleratorIsAPoolOfItsOwn(t *testing.T) {
	c := line(single("app", 50, 0, 10))
	c.Apps[0].Operators[0].Accelerator = "t4"
	host := &c.Network.Hosts[0]
	host.Cores, host.CPU = 16, 64_000
	host.Accelerators = []topology.Accelerator{{Kind: "t4", Memory: topology.GB, Power: power.Linear{Idle: 10, Max: 70}}}
	r := bothWays(t, c, "A", 15*ms, 1e-6)
	if near(t, "the card's use", r.Accelerators[0].Utilization, 0.5, 0.02); r.Hosts[0].Utilization != 0 || r.Power != 3*10+40 {
		t.Errorf("got %+v, and %v", r.Hosts[0], r.Power)
	}
}

func TestSharedOperatorsMixTheirBatches(t *testing.T) {
	c := line()
	for i := range 4 {
		app := single(fmt.Sprint("app", i), 25, 0, 1)
		app.Operators[0].Shared, app.Operators[0].Batch = "model", placement.Batch{Count: 16, Within: 50 * ms, Work: 30}
		c.Apps = append(c.Apps, app)
	}
	r := bothWays(t, c, "A", 66*ms, 0.1)
	for _, app := range r.Applications {
		near(t, app.Name+"'s throughput", app.Throughput, 25, 0.02)
	}
	if len(r.Operators) != 1 {
		t.Errorf("got the queues %+v; want one", r.Operators)
	}
}

func TestASharedOperatorOutlivesAnApplication(t *testing.T) {
	c := line(single("one", 40, 0, 10), single("two", 40, 0, 10))
	c.Apps[0].Operators[0].Shared, c.Apps[1].Operators[0].Shared = "s", "s"
	p := c.Problem(t)
	h, err := simulate.Play(t.Context(), p, on(p, "A"), &simulate.Timeline{
		Duration: 2 * time.Hour, Step: time.Hour, Changes: map[time.Duration][]placement.Change{time.Hour: {placement.Remove("one")}},
	})
	if err != nil {
		t.Fatal(err)
	}
	near(t, "at 80/s", h.Steps[0].Applications[1].Mean, 30*ms, 0.05)
	if near(t, "at 40/s", h.Steps[1].Applications[0].Mean, 13333*time.Microsecond, 0.02); h.Lost != 0 {
		t.Errorf("%d events were lost", h.Lost)
	}
}

func TestAReplyEndsAtItsSource(t *testing.T) {
	c := line(single("app", 50, 100, 10))
	c.Network.Links[0].Delay, c.Network.Links[0].Bandwidth = 10*ms, 1e12
	c.Apps[0].Streams = append(c.Apps[0].Streams, placement.Stream{From: "op", To: "source"})
	if r := bothWays(t, c, "B", 35*ms, 1e-4); fmt.Sprint(r.Paths[0][0].Names) != "[source op source]" || len(r.Paths[0]) != 1 {
		t.Errorf("got the paths %+v", r.Paths)
	}
	c.Apps[0].Operators[0].Replicas, c.Network.Hosts[1].Cores, c.Network.Hosts[1].CPU = 2, 2, 2000 // Each takes 25/s.
	bothWays(t, c, "B", 31667*time.Microsecond, 1e-4)
}

func TestASinkHasItsOwnSLA(t *testing.T) {
	app := placement.Chain("app", 20*ms, placement.Source{Switch: "a", Rate: 50},
		placement.Operator{Name: "decode"}, placement.Operator{Name: "alarm", Work: 10}, placement.Operator{Name: "count", Window: 10 * time.Second})
	app.Streams[2].From = "decode"
	for _, tt := range []struct {
		sla, wantSLA, want time.Duration
		verdict            placement.Verdict
	}{{12 * time.Second, 20 * ms, 15 * ms, placement.Held}, {4 * time.Second, 4 * time.Second, 5 * time.Second, placement.Missed}} {
		app.Operators[2].SLA = tt.sla
		c := line(app)
		c.Network.Hosts[0].Cores, c.Network.Hosts[0].CPU = 3, 3000
		got := bothWays(t, c, "A", tt.want, 1e-3).Applications[0]
		if f := judge(t, c, "A", simulate.JudgeOptions{}).Findings[0]; got.SLA != tt.wantSLA || got.Verdict != tt.verdict || f.Verdict != tt.verdict || len(f.SLAs) != 2 {
			t.Errorf("with %v for the count: got %+v, and %+v", tt.sla, got, f)
		}
	}
}

func TestSlowStart(t *testing.T) {
	for _, tt := range []struct {
		size                 topology.Bytes
		rate                 float64
		bandwidth            topology.BitRate
		delay, want, without time.Duration
	}{
		{100 * topology.KB, 0.4, 50e6, 10 * ms, 64 * ms, 31 * ms},
		{300 * topology.KB, 2.2, 100e6, 30 * ms, 107 * ms, 59 * ms},
		{400 * topology.KB, 0.5, 10e6, 20 * ms, 390 * ms, 345 * ms},
		{100 * topology.KB, 10, 50e6, 10 * ms, 31 * ms, 31 * ms}, // It never pauses for long.
	} {
		c := line(periodic(single("app", tt.rate, tt.size, 5)))
		c.Network.Links[0].Bandwidth, c.Network.Links[0].Delay = tt.bandwidth, tt.delay
		bothWays(t, c, "B", tt.want, 0.03)
		c.Apps[0].NoSlowStart = true
		bothWays(t, c, "B", tt.without, 1e-6)
	}
}

func TestOtherReplicasTakeOverWhileAHostIsDown(t *testing.T) {
	c := line(single("app", 50, 0, 10))
	c.Apps[0].Operators[0].Replicas = 2
	p := c.Problem(t)
	h, err := simulate.Play(t.Context(), p, on(p, "BA"), &simulate.Timeline{
		Duration: time.Hour, Step: time.Hour, Changes: map[time.Duration][]placement.Change{0: {placement.FailHost("B")}},
	})
	if err != nil {
		t.Fatal(err)
	}
	if near(t, "the mean", h.Applications[0].Mean, 15*ms, 0.02); h.Lost != 0 || h.Held != 1 {
		t.Errorf("got %+v", h)
	}
}
