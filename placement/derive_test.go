package placement_test

import (
	"errors"
	"fmt"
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

func derive(t *testing.T, p *placement.Problem, edit func(*placement.Draft)) *placement.Problem {
	t.Helper()
	derived, err := p.Derive(edit)
	if err != nil {
		t.Fatal(err)
	}
	return derived
}

func TestADerivedProblemIsTheOneThatNewProblemWouldMake(t *testing.T) {
	size, compared := rich, 0
	size.Workloads = true
	for seed := range uint64(200) {
		c := fixture.Random(seed, size)
		p := c.Problem(t)
		before, _ := placement.Place(t.Context(), p, placement.AELS{})
		derived := derive(t, p, func(d *placement.Draft) {
			d.Applications[0].Operators[0].Work *= 0.9
			d.Options.Latency = bothModels[seed%2]
			switch seed % 5 {
			case 0:
				d.Network().Hosts[0].CPU *= 2
			case 1:
				d.Network().Links[0].Delay += 5 * ms
			case 2:
				d.Applications = d.Applications[1:]
			case 3:
				d.Application("app0").Name = "other"
			}
			c = fixture.Case{Network: *d.Network(), Apps: d.Applications, Options: d.Options}
		})
		got, gotErr := placement.Place(t.Context(), derived, placement.AELS{})
		want, wantErr := placement.Place(t.Context(), c.Problem(t), placement.AELS{})
		if diff := cmp.Diff(want, got); diff != "" || fmt.Sprint(gotErr) != fmt.Sprint(wantErr) {
			t.Fatalf("seed %d: got %v for %v; (-want +got):\n%s", seed, gotErr, wantErr, diff)
		}
		if after, _ := placement.Place(t.Context(), p, placement.AELS{}); !cmp.Equal(before, after) {
			t.Fatalf("seed %d: deriving changed the problem itself", seed)
		}
		if got != nil {
			compared++
		}
	}
	if compared < 100 {
		t.Errorf("only %d of 200 problems were placed", compared)
	}
}

func TestDerivingScalesAndSharesRoutes(t *testing.T) {
	p := line().Problem(t)
	route := p.Topology().Route(0, 2)
	derived := derive(t, p, func(d *placement.Draft) { d.ScaleRates(1.5); d.Apply(placement.ScaleWork("", 0.5)); d.RemoveHost("hb") })
	if op := derived.Operator(1); op.Rate != 150 || op.Work != 2.5 || derived.Topology().NumHosts() != 2 || derived.Topology().Route(0, 2) != route {
		t.Errorf("got %+v on %d hosts, or the route was found anew", op, derived.Topology().NumHosts())
	}
	if far := derive(t, p, func(d *placement.Draft) { d.RemoveHost("hc") }).Topology().DelayToFarthestHost(0); far != 10*ms {
		t.Errorf("the farthest host is %v away; want 10ms", far)
	}
}

func TestAnApplicationThatCannotBePlacedIsDown(t *testing.T) {
	c := line()
	c.Network.Hosts[1].Labels = one("zone", "north")
	c.Apps[0].Operators[0].Requires, c.Apps[0].Operators[1].Pin = one("zone", "north"), "hc"
	c.Apps = append(c.Apps, placement.Chain("other", time.Second, placement.Source{Switch: "a", Rate: 1}, placement.Operator{Name: "op"}))
	p := c.Problem(t)
	earlier, err := placement.Place(t.Context(), p, placement.AELS{})
	if err != nil {
		t.Fatal(err)
	}
	for want, edit := range map[string]func(*placement.Draft){
		`pinned to the unknown host "hc"`: func(d *placement.Draft) { d.RemoveHost("hc") },
		"cannot be reached":               func(d *placement.Draft) { d.Apply(placement.FailLink("c", "b")) },
		"which no host has":               func(d *placement.Draft) { d.RemoveHost("hb") },
		"does not fit its pin":            func(d *placement.Draft) { d.ScaleRates(3, "cam") },
		"has 1000 of 1500 MIPS":           func(d *placement.Draft) { d.Options.Margin.Work = 2 },
		"no room":                         func(d *placement.Draft) { d.TakeDown("cam", errors.New("no room")) },
		"has no host left": func(d *placement.Draft) {
			d.Apply(placement.FailLink("a", "b"))
			d.Application("cam").Operators[1].Pin = ""
		},
	} {
		derived := derive(t, derive(t, p, edit), nil)
		for name, placer := range paperPlacers {
			result, err := placement.Place(t.Context(), derived, placer)
			if err != nil {
				t.Fatalf("%s, %s: %v", want, name, err)
			}
			if cam := result.Applications[0]; result.Violations != 1 || cam.Latency != latency.Never || !strings.Contains(cam.Down, want) || len(cam.Assignments) > 0 {
				t.Errorf("%s: %s gives %d violations, and %+v", want, name, result.Violations, cam)
			}
		}
		if result, err := placement.Evaluate(derived, earlier.Assignments()); err != nil || result.Violations != 1 {
			t.Errorf("%s: the earlier placement gives %v", want, err)
		}
	}
	failed := derive(t, p, func(d *placement.Draft) { d.RemoveHost("hc") })
	if restored := derive(t, failed, func(d *placement.Draft) { *d.Network() = c.Network }); restored.Down(0) != nil {
		t.Errorf("with its host back, it is down: %v", restored.Down(0))
	}
}

func TestAMistakeInADraftIsAnError(t *testing.T) {
	for want, edit := range map[string]func(*placement.Draft){
		"hx fails: the network has no such host": func(d *placement.Draft) { d.RemoveHost("hx") },
		`no application "can"`:                   func(d *placement.Draft) { d.Application("can") },
		`pinned to the unknown host "hx"`:        func(d *placement.Draft) { d.Applications[0].Operators[0].Pin = "hx" },
		"work -1 is negative":                    func(d *placement.Draft) { d.Applications[0].Operators[0].Work = -1 },
		"form a cycle": func(d *placement.Draft) {
			d.Applications[0].Streams = append(d.Applications[0].Streams, placement.Stream{From: "detect", To: "decode"})
		},
		"the name is used twice": func(d *placement.Draft) { d.Applications = append(d.Applications, d.Applications[0]) },
		"CPU 0 MIPS":             func(d *placement.Draft) { d.Network().Hosts[0].CPU = 0 },
	} {
		if _, err := line().Problem(t).Derive(edit); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v; want %s", err, want)
		}
	}
}

func TestPlacementsCarryOverByName(t *testing.T) {
	c := line()
	c.Apps[0].Operators[1].Replicas = placement.AutoReplicas
	p := c.Problem(t)
	earlier := on(c, "hb", "hc")
	for want, edit := range map[string]func(*placement.Draft){
		"[{cam decode hb} {cam detect hc}]":   func(d *placement.Draft) { d.ScaleRates(2); d.KeepSettings() },
		"[{cam decode hb} {cam detect#1 hc}]": func(d *placement.Draft) { d.ScaleRates(2) },
		"[{cam detect hc}]":                   func(d *placement.Draft) { d.RemoveHost("hb") },
		"[{cam decode hb} {cam detect ha}]": func(d *placement.Draft) {
			d.Applications[0].Operators[1].Pin = "ha"
		},
	} {
		if got := fmt.Sprint(derive(t, p, edit).Carry(earlier).Assignments()); got != want {
			t.Errorf("got %s; want %s", got, want)
		}
	}
}

func TestRulesForOneReplica(t *testing.T) {
	c := lone(60)
	c.Apps[0].Operators[0].Replicas, c.Apps[0].Operators[0].Apart = 3, "g"
	free := c.Problem(t)
	pinned := derive(t, free, func(d *placement.Draft) {
		d.Applications[0].ReplicaRules = []placement.ReplicaRules{{Operator: "detect", Replica: 2, Pin: "ha", Apart: "g"}}
	})
	result, err := placement.Place(t.Context(), pinned, placement.AELS{})
	if err != nil || fmt.Sprint(result.Assignments()) != "[{cam detect#1 hb} {cam detect#2 ha} {cam detect#3 hc}]" {
		t.Fatalf("got %+v, %v", result, err)
	}
	// A pinned replica is still a replica: its path is pooled with the others'.
	if same, err := placement.Evaluate(free, result.Assignments()); err != nil || !cmp.Equal(same, result) {
		t.Errorf("without the pin, the same placement gives %+v, %v", same, err)
	}

	c.Apps[0].ReplicaRules = []placement.ReplicaRules{
		{Operator: "detect", Replica: 1, Absent: true},
		{Operator: "detect", Replica: 3, Allow: func(h topology.Host) bool { return h.Name != "hb" }},
	}
	s := stateOn(t, c, 0, 0, 0)
	if load := s.Load(0); s.Check() != nil || load.CPU != 400 || s.Fits(2, 1) || !s.Fits(1, 1) {
		t.Errorf("got %v, with %+v", s.Check(), load)
	}
}

func TestRanks(t *testing.T) {
	bestFirst := []placement.Rank{
		{Expense: 5}, {Expense: 9}, {Violations: 1, Expense: 9}, {Violations: 1, Misses: 1}, {Violations: 1, Moves: 1}, {Violations: 2}, {Overloaded: 1}, {Endless: 1},
	}
	for i := range bestFirst[1:] {
		if bestFirst[i].Compare(bestFirst[i+1]) >= 0 || bestFirst[i+1].Compare(bestFirst[i]) <= 0 {
			t.Errorf("%+v is not better than %+v", bestFirst[i], bestFirst[i+1])
		}
	}
	var got []placement.Rank
	for _, actual := range []time.Duration{50 * ms, 54 * ms, 61 * ms, latency.Never} {
		got = append(got, lone(1).Problem(t).Lateness(0, actual))
	}
	if want := []placement.Rank{{}, {Violations: 1}, {Violations: 1, Misses: 2}, {Violations: 1, Endless: 1}}; !slices.Equal(got, want) {
		t.Errorf("got %+v; want %+v", got, want)
	}
}

func TestAClaimLapsesWithThePlacement(t *testing.T) {
	s := stateOn(t, lone(50), 0)
	s.Claim(0, 60*ms, placement.Simulated)
	for _, want := range []struct {
		host     topology.HostID
		latency  time.Duration
		evidence placement.Evidence
	}{{0, 60 * ms, placement.Simulated}, {1, 25 * ms, placement.Estimated}} {
		s.Assign(0, want.host)
		result, err := s.Result()
		if err != nil || result.Applications[0].Latency != want.latency || result.Applications[0].Evidence != want.evidence {
			t.Errorf("got %+v, %v; want %+v", result, err, want)
		}
	}
}
