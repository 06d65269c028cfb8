package placement_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/internal/fixture"
	"github.com/edgesched/edgesched/power"
	"github.com/edgesched/edgesched/topology"
)

// withCard is lone with two applications, and a card in the host hb, which has 16 cores.
func withCard(rate float64) fixture.Case {
	c := lone(rate)
	c.Apps = append(c.Apps, lone(rate).Apps[0])
	c.Apps[1].Name = "door"
	host := &c.Network.Hosts[1]
	host.Cores, host.CPU = 16, 16_000
	host.Accelerators = []topology.Accelerator{{Kind: "t4", Memory: 16 * topology.GB, Power: power.Linear{Idle: 10, Max: 70}}}
	return c
}

func TestAnAcceleratorHasItsOwnTimeAndMemory(t *testing.T) {
	c := withCard(60)
	for i := range c.Apps {
		c.Apps[i].Operators[0].Accelerator, c.Apps[i].Operators[0].Memory = "t4", 2*topology.GB
	}
	_, err := placement.Place(t.Context(), c.Problem(t), placement.AELS{})
	const want = "door/detect fits 0 of 3 hosts: 2 lack the accelerator t4, 1 cpu; nearest hb/t4 has 400 of 600 MIPS"
	if noFit := new(placement.FitError); !errors.As(err, &noFit) || err.Error() != want {
		t.Errorf("got %v; want %s", err, want)
	}
	c.Apps[1].Operators[0] = placement.Operator{Name: "detect", Work: 10, WorkOn: map[string]float64{"t4": 5}}
	for host, want := range map[topology.HostID]float64{0: 0.6, 1: 0.9} { // Without a card, the second takes a core.
		got := resultOn(t, c, 1, host).Hosts[1]
		if card := got.Accelerators[0]; !near(card.Utilization, want) || got.CPUUsed != 0 || got.MemoryUsed != 0 || !near(got.Power, 45+10+60*power.Watts(want)) {
			t.Errorf("with the second on host %d: got %+v", host, got)
		}
	}
}

func TestASharedOperatorIsPlacedAndPaidForOnce(t *testing.T) {
	c := withCard(30)
	for i := range c.Apps {
		c.Apps[i].Operators[0].Shared, c.Apps[i].Operators[0].Memory = "model", 600*topology.MB
	}
	s := placement.NewState(c.Problem(t))
	s.Assign(1, 0)
	if load := s.Load(0); s.Check() != nil || load != (placement.Load{CPU: 600, Memory: 600 * topology.MB, Tenants: 1}) || s.Latency(0) != 17500*time.Microsecond {
		t.Errorf("got %v, with %+v and %v", s.Check(), load, s.Latency(0))
	}
	apart := []placement.Assignment{{Application: "cam", Operator: "detect", Host: "ha"}, {Application: "door", Operator: "detect", Host: "hb"}}
	if _, err := placement.Evaluate(c.Problem(t), apart); err == nil || !strings.Contains(err.Error(), "it is shared, and on ha") {
		t.Errorf("got %v", err)
	}
}

func TestFeesArePaidInOneDirection(t *testing.T) {
	c := lone(50)
	c.Apps[0].Sources[0].EventSize, c.Network.Links[0].Bandwidth = 25*topology.KB, topology.Gbps // 10 Mbit/s
	c.Network.Links[0].Fee, c.Network.Links[0].ReverseFee = 0.09, 7
	if got := resultOn(t, c, 1); !near(got.Fees*730, 295.65) || got.Bill != got.Fees || stateOn(t, c, 1).Expense() <= stateOn(t, c, 0).Expense() {
		t.Errorf("got %v of %v", got.Fees, got.Bill)
	}
}

func TestUnderThePapersModelAReplyTakesItsWayBack(t *testing.T) {
	c := line()
	c.Apps[0].Streams = append(c.Apps[0].Streams, placement.Stream{From: "detect", To: "source"})
	// Each way takes 10 ms, and 4 ms on half of the link. The two operators share a host.
	if got := resultOn(t, c, 1, 1).Applications[0]; got.Latency != (14+12+14)*ms || strings.Join(got.CriticalPath, " ") != "source decode detect source" {
		t.Errorf("got %+v", got)
	}
}

func TestMistakesInADeployment(t *testing.T) {
	type A = placement.Application
	for want, edit := range map[string]func(cam, door *A){
		`application "door": operator "detect": it is shared with cam/detect as "m", but they differ in batch.count`: func(cam, door *A) {
			cam.Operators[0].Shared, door.Operators[0].Shared, door.Operators[0].Batch.Count = "m", "m", 4
		},
		`sharing makes a cycle: "x" (cam/a) → "y" (cam/b) → "x" (cam/a)`: func(cam, door *A) {
			x, y := placement.Operator{Name: "a", Shared: "x"}, placement.Operator{Name: "b", Shared: "y"}
			*cam, *door = placement.Chain("cam", ms, cam.Sources[0], x, placement.Operator{Name: "between"}, y), placement.Chain("door", ms, cam.Sources[0], y, x)
		},
		`operator "a": it has an SLA, but it is no sink`: func(cam, _ *A) {
			*cam = placement.Chain("cam", ms, cam.Sources[0], placement.Operator{Name: "a", SLA: ms}, placement.Operator{Name: "b"})
		},
		`it needs an accelerator of the kind "a100", which no host has`: func(cam, _ *A) { cam.Operators[0].Accelerator = "a100" },
		`its batch has work on the accelerator "t4", but its events have none`: func(cam, _ *A) {
			cam.Operators[0].Batch = placement.Batch{Count: 2, WorkOn: map[string]float64{"t4": 1}}
		},
		"its choices make 1331 settings; the limit is 1000": func(cam, _ *A) {
			cam.Operators[0].Choices = placement.Choices{Replicas: make([]int, 11), Count: make([]int, 11), Within: make([]time.Duration, 11)}
		},
		"0 replicas is not from 1 to 256": func(cam, _ *A) { cam.Operators[0].Choices.Replicas = []int{2, 0} },
	} {
		c := withCard(1)
		edit(&c.Apps[0], &c.Apps[1])
		if _, err := placement.NewProblem(withCard(1).Problem(t).Topology(), c.Apps, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v; want %s", err, want)
		}
	}
}
