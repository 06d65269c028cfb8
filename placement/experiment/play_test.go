package experiment_test

import (
	"context"
	"errors"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/experiment"
	"github.com/edgesched/edgesched/placement/scenario"
	"github.com/edgesched/edgesched/placement/simulate"
	"github.com/edgesched/edgesched/power"
	"github.com/edgesched/edgesched/topology"
)

// camera is an experiment on one periodic detector of 10 ms, which has two like hosts to choose from.
func camera(sla time.Duration, pin string, timeline ...scenario.Change) experiment.Experiment {
	host := func(name string) topology.Host {
		return topology.Host{Name: name, Switch: "street", CPU: 1000, Memory: 1e9, Power: power.Linear{Idle: 5, Max: 15}}
	}
	s := &scenario.Scenario{
		Latency: latency.Queueing{}, Timeline: timeline,
		Network: topology.Spec{Switches: []topology.Switch{{Name: "street"}}, Hosts: []topology.Host{host("a"), host("b")}},
		Applications: []placement.Application{placement.Chain("camera", sla,
			placement.Source{Switch: "street", Rate: 20, EventSize: 1000, Periodic: true}, placement.Operator{Name: "detect", Work: 10, Pin: pin})},
	}
	return experiment.Experiment{
		Placers:  []experiment.Placer{{Name: "aels"}},
		Scenario: func(uint64, float64) (*scenario.Scenario, error) { return s, nil },
	}
}

func run(t *testing.T, e experiment.Experiment) *experiment.Report {
	t.Helper()
	report, err := e.Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func TestAnSLAMustHoldAtBothLoads(t *testing.T) {
	for work, want := range map[float64]float64{0: 1, 0.1: 1, 0.3: 0} {
		e := camera(12*time.Millisecond, "")
		e.Simulate, e.Options.Margin.Work = 10*time.Second, work
		if o := run(t, e).Trials[0].Outcomes[0]; o.Values["slas_held"] != want || o.Simulation.Held() != 1 {
			t.Errorf("with %v more work, %v SLAs held, want %v", work, o.Values["slas_held"], want)
		}
	}
}

var failure = scenario.Change{At: 50 * time.Second, Change: placement.FailHost("a")}

func TestControllersArePairedOverSeeds(t *testing.T) {
	e := camera(time.Second, "", failure, scenario.Change{At: time.Hour, Change: placement.RestoreHost("a")})
	e.Play, e.Runs = 100*time.Second, 2
	report := run(t, e)
	// Without a controller five steps of ten are lost, and with one the step of the failure.
	wantIn(t, report.WriteTable, "aels none 2 50.0 ± 0.0 - ", "aels replace 2 90.0 ± 0.0 +40.0 ± 0.0 ", "leaves out the timeline's last 1 change")
	wantIn(t, report.WriteJSON, `"played_s": 100`, `"held_share_difference": { "mean": 0.4, "margin": 0 }`)
	wantIn(t, report.WriteCSV, ",controller,held_share,played_power_w,moves,lost,", ",none,0.5,", ",replace,0.9,")
	if p := report.Trials[0].Outcomes[0].Played[1]; p.History != nil || p.Values["moves"] != 1 || math.Abs(p.Values["lost"]-200) > 5 {
		t.Errorf("a sweep kept %+v", p)
	}
}

func TestAnApplicationThatIsDownIsNamed(t *testing.T) {
	e := camera(time.Second, "a", failure)
	e.Play = 100 * time.Second
	report := run(t, e)
	wantIn(t, report.WriteTable, "aels replace 50.0 ", "left 1 application down for a time, which no controller can mend: camera.")
	wantIn(t, report.WriteJSON, `"played": [ { "controller": "none", "held_share": 0.5, "unknown_share": 0, "power_w": `, `"down": [ "camera" ]`)
}

type controllerFunc func(context.Context) error

func (f controllerFunc) Control(ctx context.Context, _ simulate.Observation) ([]placement.Assignment, error) {
	return nil, f(ctx)
}

func TestFaultyControllerFailsOnlyItsOwnPlay(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	controller := func(name string, f controllerFunc) experiment.Controller {
		return experiment.Controller{Name: name, New: func(uint64) simulate.Controller { return f }}
	}
	e := camera(time.Second, "")
	e.Play, e.Controllers = time.Minute, []experiment.Controller{
		controller("wild", func(context.Context) error { panic("boom") }),
		{Name: "none"},
		controller("stopped", func(ctx context.Context) error { cancel(); return ctx.Err() }),
	}
	report, err := e.Run(ctx)
	if !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	if err := report.Failures(); err == nil || !strings.HasPrefix(err.Error(), "aels with wild: panic: boom, at play_test.go:") || strings.Contains(err.Error(), "\n") {
		t.Errorf("the failures are %v", err)
	}
	wantIn(t, report.WriteTable, "aels wild - - - - aels none 100.0 ", "aels stopped - ")
}

func TestRushHourSparesPins(t *testing.T) {
	for pin, want := range map[string][]string{
		"":  {"6s rates", "24s rates", "36s faila", "48s restorea"},
		"a": {"6s rates", "24s rates"},
	} {
		e := camera(time.Second, pin)
		e.Play, e.Timeline = time.Minute, experiment.RushHour
		var got []string
		for _, c := range run(t, e).Trials[0].Outcomes[0].Timeline {
			got = append(got, c.At.String()+" "+string(c.Action)+c.Host)
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("pinned to %q: %s", pin, diff)
		}
	}
}
