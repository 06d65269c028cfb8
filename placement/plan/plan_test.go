package plan_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/internal/fixture"
	"github.com/edgesched/edgesched/placement/plan"
)

func TestLatencyIsSimulatedWhateverTheModelAndThePlacer(t *testing.T) {
	for _, options := range []*plan.Options{nil, {Placer: placement.Lapse{}}} {
		made, err := plan.Make(t.Context(), problem(t, street, "queueing", "paper"), options)
		if err != nil {
			t.Fatal(err)
		}
		app := made.Applications[0]
		b := app.Breakdown
		if !made.Kept() || !app.Simulated || app.Latency < 14900*time.Microsecond || app.Latency > 15500*time.Microsecond ||
			b.Processing != 10*time.Millisecond || b.Propagation+b.Transfer+b.Processing+b.Waiting+b.Holding != app.Latency {
			t.Errorf("got %+v", app)
		}
	}
}

func TestBill(t *testing.T) {
	fixture.Long(t)
	p := problem(t, ring, "model:", "electricity: 0.5/kWh\nmodel:", "switch: hub, cpu", "switch: hub, kind: small, price: 0.1/h, cpu")
	// Two hosts idle at 10 W each, and 600 of their MIPS take 6 W more.
	want := plan.Bill{
		Kinds:     []plan.Kind{{Name: "small", Hosts: []string{"box", "store"}, Power: 26, Rent: 0.2}},
		IdleHosts: 1, Power: 26, Rent: 0.2, Electricity: 0.013,
	}
	if got := mustCheck(t, p, "cam/detect=box door/ring=box").Bill; fmt.Sprintf("%.6v", got) != fmt.Sprintf("%.6v", want) {
		t.Errorf("the bill is %+v; want %+v", got, want)
	}
}

func TestCheckBearsWithWhatHasChanged(t *testing.T) {
	fixture.Long(t)
	const saved = "cam/detect=box log/save=store door/ring=box"
	for name, test := range map[string]struct {
		edits []string
		saved string
		want  string // of cam, and then the notes
	}{
		"nothing":             {nil, saved, "held"},
		"a host is gone":      {nil, "cam/detect=old door/ring=box", "down: detect is on old, which is gone; re-place"},
		"a replica is new":    {[]string{"detect,", "detect, replicas: 2,"}, saved, "held; without a host, so that the other replicas take over: cam/detect#2"},
		"a replica is gone":   {nil, "cam/detect#1=box cam/detect#2=box door/ring=box", "held; left out of the saved placement, as no longer in the scenario: cam/detect#2"},
		"a pin is new":        {[]string{"detect,", "detect, pin: spare,"}, saved, "held; now pinned to another host than the saved one: cam/detect"},
		"a label is required": {[]string{"detect,", "detect, requires: {gpu: big},", "spare,", "spare, labels: {gpu: big},"}, saved, "down: detect is on box, which is cut off from its sources or ruled out; re-place"},
		"memory is short":     {[]string{"10MI, memory: 1MB", "10MI, memory: 9GB", "8GB, power: {idle: 90W", "16GB, power: {idle: 90W"}, saved, "down: detect does not fit box; re-place"},
		"a host is overfull":  {[]string{"hub, cpu: 4000MIPS, cores: 4", "hub, cpu: 400MIPS"}, saved, "missed: host box is overloaded, at 138%; re-place"},
		"the margin is short": {[]string{"model:", "margin: {rate: 150%}\nmodel:"}, saved, "missed: operator cam/detect is overloaded, at 125% with the margin; give detect 2 replicas instead of 1"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			made := mustCheck(t, problem(t, ring, test.edits...), test.saved)
			cam := made.Applications[0]
			got := []string{strings.TrimSuffix(string(cam.Verdict)+": "+cam.Why, ": ")}
			for _, a := range cam.Advice {
				got = append(got, strings.TrimSuffix(a.Change, ", with nothing else changed"))
			}
			if got := strings.Join(append(got, made.Notes...), "; "); got != test.want {
				t.Errorf("got %q; want %q", got, test.want)
			}
			if log := made.Applications[1]; log.Verdict != plan.Held || made.Kept() != (cam.Verdict == plan.Held) {
				t.Errorf("log is %s, and Kept is %v", log.Verdict, made.Kept())
			}
		})
	}
}

func TestReviseMovesOnlyWhatItMust(t *testing.T) {
	made, err := plan.Revise(t.Context(), problem(t, ring, "detect,", "detect, replicas: 2,"), assignments("cam/detect=spare door/ring=old"), nil)
	if err != nil {
		t.Fatal(err)
	}
	if len(made.Moves) != 1 || made.Moves[0].Operator != "ring" || made.Moves[0].From != "old" || !made.Kept() ||
		!slices.Contains(made.Assignments(), assignments("cam/detect#1=spare")[0]) {
		t.Errorf("the moves are %+v, and the placement is %v", made.Moves, made.Assignments())
	}
}

func TestNoEvidenceIsNotHeld(t *testing.T) {
	fixture.Long(t)
	p := problem(t, street+`
  - name: rare
    sla: 1s
    percentile: 99
    sources: [{name: alarm, switch: pole, rate: 1/s, event_size: 1kB}]
    operators: [{name: sift, work: 1MI, selectivity: 1e-9}, {name: ring, work: 1MI, memory: 1MB}]
`)
	made := mustMake(t, p)
	if rare := made.Applications[1]; rare.Verdict != plan.Unknown || rare.Simulated || rare.Headroom != nil || made.Kept() || !strings.Contains(rare.Why, "alarm → sift → ring had 0 events") {
		t.Errorf("got %+v", rare)
	}
}

// Five such windows would take 1,200 hours, in which cam alone has 216 million events.
func TestAVeryLongWindowIsNoObstacle(t *testing.T) {
	fixture.Long(t)
	p := problem(t, street+`
  - name: billing
    sla: 300h
    sources: [{name: meter, switch: pole, rate: 1/s, event_size: 1kB}]
    operators: [{name: sum, work: 1MI, memory: 1MB, window: 240h}]
`)
	for _, app := range mustMake(t, p).Applications {
		if app.Verdict != plan.Held {
			t.Errorf("%s is %s, as %s", app.Name, app.Verdict, app.Why)
		}
	}
}

func TestRareEventsAreWaitedFor(t *testing.T) {
	fixture.Long(t)
	// The usual effort gives the sink a few hundred events at most, too few for a 99th percentile.
	p := problem(t, street, "30ms", "1s\n    percentile: 99", "50/s", "5/s",
		"memory: 1MB}]", "memory: 1MB, selectivity: 0.002}, {name: alarm, work: 1MI, memory: 1MB}]")
	if app := mustMake(t, p).Applications[0]; app.Verdict != plan.Held || app.Headroom == nil || app.Headroom.Share == 0 {
		t.Errorf("got %+v", app)
	}
}

func TestCheckAgreesWithMakeOnAnyNumberOfCores(t *testing.T) {
	p := problem(t, ring, "30ms", "14ms")
	made := mustMake(t, p)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	checked, err := plan.Check(t.Context(), p, made.Assignments(), nil)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(made, checked, cmpopts.IgnoreFields(plan.Plan{}, "Network")); diff != "" {
		t.Error(diff)
	}
}

func TestEveryStageReportsProgressAndCanBeStopped(t *testing.T) {
	p := problem(t, ring, "30ms", "14ms")
	for _, stage := range []string{"placing", "simulating", "headroom", "failures", "advice"} {
		ctx, cancel := context.WithCancel(t.Context())
		_, err := plan.Make(ctx, p, &plan.Options{Placer: placement.AELS{}, Progress: func(p plan.Progress) {
			if p.Stage == stage {
				cancel()
			}
		}})
		if cancel(); !errors.Is(err, context.Canceled) {
			t.Errorf("stopped at %s, the error is %v", stage, err)
		}
	}
}

func TestNothingToRunIsAPlanToo(t *testing.T) {
	if made := mustCheck(t, problem(t, street), ""); made.Applications[0].Verdict != plan.Down || len(made.Failures) > 0 {
		t.Errorf("with nothing saved, got %+v", made)
	}
	network, _, _ := strings.Cut(street, "applications:")
	if made := mustMake(t, problem(t, network)); !made.Kept() || made.Bill.Power != 0 {
		t.Errorf("with no application, got %+v", made)
	}
}

func TestErrors(t *testing.T) {
	if _, err := plan.Make(t.Context(), nil, nil); err == nil {
		t.Error("a nil problem was planned")
	}
	_, err := plan.Make(t.Context(), problem(t, street, "1MB", "9GB"), nil)
	if noFit := new(placement.FitError); !errors.As(err, &noFit) {
		t.Errorf("with too little memory, the error is %v", err)
	}
	_, err = plan.Check(t.Context(), problem(t, ring), assignments("cam/detect=box cam/detect=spare"), nil)
	if err == nil || !strings.Contains(err.Error(), "cam/detect twice") {
		t.Errorf("with an operator on two hosts, the error is %v", err)
	}
}
