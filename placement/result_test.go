package placement_test

import (
	"errors"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/power"
	"github.com/edgesched/edgesched/topology"
)

func TestResultExplainsAChain(t *testing.T) {
	c := line()
	c.Apps[0].Sources[0].EventSize = 6 * topology.KB
	// Both streams cross b–c, so each has half of it: 12 ms for 6 kB.
	want := &placement.Result{
		Score: placement.Score{Violations: 1, Power: 273.6},
		Applications: []placement.ApplicationResult{{
			Name: "cam", SLA: 50 * ms, Latency: 80 * ms, Slack: -30 * ms, Estimate: 80 * ms,
			Evidence: placement.Estimated, Bottleneck: placement.Queue{Kind: placement.LaneQueue, Name: "a → b", Utilization: 0.6},
			CriticalPath: []string{"source", "decode", "detect"},
			Breakdown:    placement.Breakdown{Propagation: 50 * ms, Transfer: 24 * ms, Processing: 6 * ms},
			Assignments:  on(c, "hc", "hb"),
			Streams: []placement.StreamResult{
				{From: "source", To: "decode", Rate: 100, EventSize: 6000, Route: []string{"a", "b", "c"}, Delay: 30 * ms, Bandwidth: 4e6},
				{From: "decode", To: "detect", Rate: 100, EventSize: 6000, Route: []string{"c", "b"}, Delay: 20 * ms, Bandwidth: 4e6},
			},
		}},
		Hosts: []placement.HostResult{
			{Name: "ha", Power: 45},
			{Name: "hb", Tenants: 1, CPUUsed: 500, MemoryUsed: 600e3, Utilization: 0.5, Power: 160.5},
			{Name: "hc", Tenants: 1, CPUUsed: 100, MemoryUsed: 600e3, Utilization: 0.1, Power: 68.1},
		},
		OverloadedLinks: []placement.LinkResult{{From: "b", To: "c", Streams: 2, Offered: 9.6e6, Bandwidth: 8e6}},
		Lanes: []placement.LinkResult{
			{From: "a", To: "b", Streams: 1, Offered: 4.8e6, Bandwidth: 8e6},
			{From: "b", To: "c", Streams: 1, Offered: 4.8e6, Bandwidth: 8e6},
			{From: "c", To: "b", Streams: 1, Offered: 4.8e6, Bandwidth: 8e6},
		},
	}
	nearly := cmp.Comparer(near[power.Watts])
	if diff := cmp.Diff(want, evaluate(t, c, "hc", "hb"), nearly); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestLatencyOfADAGIsItsSlowestPath(t *testing.T) {
	c := line()
	c.Apps[0] = placement.Application{
		Name: "dag", SLA: time.Second,
		Sources: []placement.Source{{Name: "west", Switch: "a", Rate: 1, EventSize: 1000}, {Name: "east", Switch: "c", Rate: 1, EventSize: 3000}},
		Operators: []placement.Operator{
			{Name: "split", Work: 1}, {Name: "heavy", Work: 30}, {Name: "join", Work: 2}, {Name: "log", Work: 4},
		},
		Streams: []placement.Stream{
			{From: "west", To: "split"}, {From: "split", To: "heavy"}, {From: "split", To: "log"},
			{From: "heavy", To: "join"}, {From: "east", To: "join"},
		},
	}
	for _, test := range []struct {
		hosts []string
		path  []string
		want  placement.Breakdown
	}{
		// Four tenants: (1 + 30 + 2) × 4 ms beats east's 30 + 3 + 2 × 4 ms.
		{[]string{"ha", "ha", "ha", "ha"}, []string{"west", "split", "heavy", "join"}, placement.Breakdown{Processing: 132 * ms}},
		// Two streams share a–b and two share b–c; heavy and join have their hosts to themselves.
		{[]string{"ha", "hb", "hc", "ha"}, []string{"west", "split", "heavy", "join"}, placement.Breakdown{Propagation: 30 * ms, Transfer: 2 * ms, Processing: 34 * ms}},
		// Three streams share each link. split is at 30 + 3 + 1 ms, heavy 20 + 3 + 30 later, and join 10 + 3 + 4 after that.
		{[]string{"hc", "hb", "ha", "ha"}, []string{"west", "split", "heavy", "join"}, placement.Breakdown{Propagation: 60 * ms, Transfer: 12 * ms, Processing: 35 * ms}},
	} {
		got := evaluate(t, c, test.hosts...).Applications[0]
		total := test.want.Propagation + test.want.Transfer + test.want.Processing
		if got.Breakdown != test.want || got.Latency != total || !cmp.Equal(got.CriticalPath, test.path) {
			t.Errorf("on %v: %v = %+v along %v; want %+v along %v", test.hosts, got.Latency, got.Breakdown, got.CriticalPath, test.want, test.path)
		}
	}

	// With a light "heavy", the other source and then the other sink take over.
	c.Apps[0].Operators[1].Work = 1
	if got := evaluate(t, c, "ha", "ha", "ha", "ha").Applications[0]; got.Latency != 41*ms || got.CriticalPath[0] != "east" {
		t.Errorf("got %v along %v; want 30 + 3 + 8 ms from east", got.Latency, got.CriticalPath)
	}
	if got := evaluate(t, c, "ha", "ha", "hb", "hc").Applications[0]; got.Latency != 38*ms || got.CriticalPath[2] != "log" {
		t.Errorf("got %v along %v; want 2 + 30 + 2 + 4 ms to log", got.Latency, got.CriticalPath)
	}
}

func TestExactFitsHold(t *testing.T) {
	c := line()
	c.Network.Hosts[0].CPU = 2000
	c.Apps[0] = placement.Chain("thirds", 30*ms, c.Apps[0].Sources[0],
		placement.Operator{Name: "x", Work: 20.0 / 3}, placement.Operator{Name: "y", Work: 20.0 / 3}, placement.Operator{Name: "z", Work: 20.0 / 3})
	c.Network.Hosts[0].Memory = 600 * topology.KB
	if got := evaluate(t, c, "ha", "ha", "ha"); got.Violations != 0 || got.Applications[0].Slack != 0 || got.Hosts[0].Utilization != 1 {
		t.Errorf("CPU, memory and SLA are met exactly, but got %+v", got)
	}
	c.Apps[0].SLA--
	if got := evaluate(t, c, "ha", "ha", "ha"); got.Violations != 1 {
		t.Error("a nanosecond over the SLA is no violation")
	}
	c.Network.Hosts[0].CPU -= 1e-6
	if _, err := placement.Evaluate(c.Problem(t), on(c, "ha", "ha", "ha")); err == nil {
		t.Error("an instruction per second over capacity fits")
	}
}

func TestSwitchOff(t *testing.T) {
	c := line()
	c.Options.SwitchOffEmptyHosts = true
	if got := evaluate(t, c, "ha", "ha").Power; got != 183.6 {
		t.Errorf("got %v; want 45 + 0.6 × 231 W for the one host in use", got)
	}
}

func TestScore(t *testing.T) {
	lapse, frugal := placement.Score{Violations: 2, Power: 9139.75}, placement.Score{Violations: 5, Power: 7664}
	if lapse.Objective() != 9141.75 || lapse.ObjectiveAt(100) != 9339.75 {
		t.Errorf("Objective %v, Cost %v", lapse.Objective(), lapse.ObjectiveAt(100))
	}
	if lapse.Compare(frugal) >= 0 || lapse.Compare(placement.Score{Violations: 2, Power: 1}) <= 0 {
		t.Error("scores do not rank by violations, then watts")
	}
}

func TestEvaluateRefuses(t *testing.T) {
	c := line()
	c.Apps[0].Operators[0].Pin, c.Apps[0].Operators[1].Work = "ha", 9.5
	c.Network.Links, c.Network.Hosts[1].Memory = c.Network.Links[:1], 1
	for want, assignments := range map[string][]placement.Assignment{
		"cam/detect is not placed":                           nil,
		"cam/decode is assigned twice":                       append(on(c, "ha"), on(c, "ha")...),
		`cam/detect is assigned to the unknown host "x"`:     on(c, "ha", "x"),
		"cam/x is not an operator":                           {{Application: "cam", Operator: "x", Host: "ha"}},
		"cam/decode is misplaced: hb is not ha, to which it": on(c, "hb", "ha"),
		"cam/detect is misplaced: hc cannot be reached":      on(c, "ha", "hc"),
		"host ha is over capacity: 1050 of 1000 MIPS":        on(c, "ha", "ha"),
		"host hb is over capacity: 200kB of 1B of memory":    on(c, "ha", "hb"),
	} {
		if _, err := placement.Evaluate(c.Problem(t), assignments); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v; want %q", err, want)
		}
	}
}

func TestFitErrorSaysWhatRanOut(t *testing.T) {
	c := line()
	c.Apps[0].Operators = c.Apps[0].Operators[1:]
	c.Apps[0].Streams = []placement.Stream{{From: "source", To: "detect"}}
	c.Network.Hosts[0].CPU, c.Network.Hosts[1].CPU, c.Network.Hosts[2].Memory = 300, 410, 1000
	for name, placer := range paperPlacers {
		_, err := placement.Place(t.Context(), c.Problem(t), placer)
		const want = "cam/detect fits 0 of 3 hosts: 2 cpu, 1 memory; nearest hb has 410 of 500 MIPS"
		if fit := new(*placement.FitError); !errors.As(err, fit) || err.Error() != want || (*fit).Operator != "detect" {
			t.Errorf("%s: got %v; want %s", name, err, want)
		}
	}
}

// constant is a latency model with fixed times.
type constant struct{ transfer, processing latency.Seconds }

func (m constant) Transfer(latency.Flow) latency.Seconds   { return m.transfer }
func (m constant) Processing(latency.Task) latency.Seconds { return m.processing }

type holed struct{}

func (holed) Power(u float64) power.Watts { return power.Watts(math.Sqrt(u * (u - 1))) }

// accelerated takes no time over one operator on one host.
type accelerated struct{ latency.Paper }

func (m accelerated) Processing(t latency.Task) latency.Seconds {
	if t.Application == "cam" && t.Operator == "detect" && t.Host == "hb" && t.HostKind == "gpu" {
		return 0
	}
	return m.Paper.Processing(t)
}

func TestALatencyModelKnowsWhatRunsWhere(t *testing.T) {
	c := line()
	c.Options.Latency, c.Network.Hosts[1].Kind = accelerated{}, "gpu"
	for host, want := range map[string]time.Duration{"hb": 1 * ms, "hc": 6 * ms} {
		if got := evaluate(t, c, "ha", host).Applications[0].Breakdown.Processing; got != want {
			t.Errorf("with detect on %s, processing takes %v; want %v", host, got, want)
		}
	}
	if c.Options.Latency = new(latency.Paper); c.Problem(t).Options().Latency != (latency.Paper{}) {
		t.Error("a pointer to the paper's model is not taken for it")
	}
}

func TestOwnModels(t *testing.T) {
	c := line()
	c.Options.Latency = constant{transfer: 1, processing: 2}
	if got := evaluate(t, c, "ha", "hb").Applications[0].Breakdown; got != (placement.Breakdown{Propagation: 10 * ms, Transfer: time.Second, Processing: 4 * time.Second}) {
		t.Errorf("got %+v", got)
	}
	c.Options.Latency = constant{transfer: latency.Seconds(math.Inf(1))}
	if got := evaluate(t, c, "hb", "hc"); got.Violations != 1 || got.Applications[0].Latency != latency.Never {
		t.Errorf("an endless transfer gave %+v", got.Applications[0])
	}
	for _, bad := range []latency.Seconds{-1, latency.Seconds(math.NaN())} {
		c.Options.Latency = constant{processing: bad}
		for name, placer := range paperPlacers {
			if _, err := placement.Place(t.Context(), c.Problem(t), placer); err == nil || !strings.Contains(err.Error(), "cam/decode: the latency model") {
				t.Errorf("%s with a time of %v: got %v", name, bad, err)
			}
		}
	}
	c = line()
	c.Network.Hosts[0].Power = holed{}
	if _, err := placement.Evaluate(c.Problem(t), on(c, "ha", "ha")); err == nil || !strings.Contains(err.Error(), "host ha: its power model gives NaN") {
		t.Errorf("got %v", err)
	}
}
