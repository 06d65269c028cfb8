package verified_test

import (
	"runtime"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/internal/fixture"
	"github.com/edgesched/edgesched/placement/placementtest"
	"github.com/edgesched/edgesched/placement/scenario"
	"github.com/edgesched/edgesched/placement/search"
	"github.com/edgesched/edgesched/placement/verified"
	"github.com/edgesched/edgesched/power"
	"github.com/edgesched/edgesched/topology"
)

const ms = time.Millisecond

func TestConforms(t *testing.T) {
	if err := placementtest.Check(verified.Placer{Rounds: 2, Duration: time.Second}); err != nil {
		t.Error(err)
	}
}

// slowOrFast has an M/D/1 queue at 80/s, which takes 30 ms on the frugal host and 6.7 ms on the other.
func slowOrFast(sla time.Duration, model latency.Model) fixture.Case {
	return fixture.Case{
		Network: topology.Spec{
			Switches: []topology.Switch{{Name: "a"}},
			Hosts: []topology.Host{
				{Name: "slow", Switch: "a", CPU: 1000, Memory: topology.GB, Power: power.Linear{Max: 10}},
				{Name: "fast", Switch: "a", CPU: 2000, Memory: topology.GB, Power: power.Linear{Max: 100}},
			},
		},
		Apps: []placement.Application{placement.Chain("cam", sla,
			placement.Source{Switch: "a", Rate: 80, EventSize: topology.KB}, placement.Operator{Name: "detect", Work: 10})},
		Options: placement.Options{Latency: model},
	}
}

// hopeful believes that nothing waits.
type hopeful struct{ latency.Queueing }

func (hopeful) Wait(latency.Queue) latency.Wait { return latency.Wait{} }

func TestItMendsWhatAModelGetsWrong(t *testing.T) {
	for _, model := range []latency.Model{latency.Paper{}, hopeful{}} {
		p := slowOrFast(20*ms, model).Problem(t)
		if claimed, measured, _ := placeAndRun(t, p, search.Placer{}, time.Minute); claimed.Violations != 0 || measured.Violations != 1 {
			t.Fatalf("%T does not mislead search", model)
		}
		claimed, _, _ := placeAndRun(t, p, verified.Placer{}, time.Second)
		app := claimed.Applications[0]
		if app.Assignments[0].Host != "fast" || app.Estimate != 5*ms || (app.Latency-6700*time.Microsecond).Abs() > 200*time.Microsecond {
			t.Errorf("%T: got %v on %s, estimated at %v; want 6.7ms on fast, estimated at 5ms", model, app.Latency, app.Assignments[0].Host, app.Estimate)
		}
	}
}

// The window takes 5/6 of its SLA on any host, so the correction that the queue calls for must not be applied to it.
func TestEachSLAHasItsOwnCorrection(t *testing.T) {
	c := slowOrFast(20*ms, hopeful{})
	c.Network.Hosts = append(c.Network.Hosts, topology.Host{Name: "db", Switch: "a", CPU: 100, Memory: topology.GB, Power: power.Linear{}})
	cam := &c.Apps[0]
	cam.Operators = append(cam.Operators, placement.Operator{Name: "count", Work: 0.01, Window: time.Second, SLA: 600 * ms, Pin: "db"})
	cam.Streams = append(cam.Streams, placement.Stream{From: "source", To: "count"})
	claimed, _, _ := placeAndRun(t, c.Problem(t), verified.Placer{}, time.Second)
	if got := claimed.Assignments(); claimed.Violations != 0 || got[0].Host != "fast" {
		t.Errorf("got %v with %d violations; want detect on fast, and none", got, claimed.Violations)
	}
}

func TestItClaimsOnlyWhatHeld(t *testing.T) {
	for name, test := range map[string]struct {
		rate        float64
		least, most time.Duration
	}{"late": {80, 28 * ms, 34 * ms}, "overloaded": {100, latency.Never, latency.Never}} {
		c := slowOrFast(20*ms, nil)
		c.Apps[0].Sources[0].Rate, c.Apps[0].Operators[0].Pin = test.rate, "slow"
		claimed, _, _ := placeAndRun(t, c.Problem(t), verified.Placer{}, time.Second)
		if got := claimed.Applications[0].Latency; claimed.Violations != 1 || got < test.least || got > test.most {
			t.Errorf("%s: got %d violations at %v", name, claimed.Violations, got)
		}
	}
}

func TestTheSameSeedGivesTheSameResultOnAnyCores(t *testing.T) {
	p := fixture.Town(t, "", scenario.GenerateOptions{Applications: 5, Hosts: 8}).Problem(t)
	placer := verified.Placer{Seed: 7, Rounds: 3, Duration: 20 * time.Second}
	first, _, _ := placeAndRun(t, p, placer, time.Second)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	second, _, _ := placeAndRun(t, p, placer, time.Second)
	if diff := cmp.Diff(first, second); diff != "" {
		t.Error(diff)
	}
}

func TestBadSettingsAreRefused(t *testing.T) {
	for _, placer := range []verified.Placer{{Rounds: -1}, {Duration: -1}} {
		if _, err := placement.Place(t.Context(), slowOrFast(ms, nil).Problem(t), placer); err == nil {
			t.Errorf("it took %+v", placer)
		}
	}
}
