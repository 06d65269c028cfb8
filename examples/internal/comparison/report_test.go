package comparison_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/edgesched/edgesched/examples/internal/comparison"
	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/scenario"
	"github.com/edgesched/edgesched/power"
)

func placed(placer string, violations int, watts power.Watts) comparison.Outcome {
	return comparison.Outcome{
		Placer: placer, Elapsed: 2 * time.Millisecond, Score: placement.Score{Violations: violations, Power: watts},
		HostsUsed: 3, MeanLatency: 12.5, Result: &placement.Result{},
	}
}

func trial() comparison.Trial {
	bounded := placed("exact", 0, 101)
	bounded.Bound, bounded.Elapsed = &placement.Score{Power: 100}, 30*time.Second
	return comparison.Trial{
		Seed: 9, Size: comparison.Size{Switches: 2, Links: 1, Hosts: 3, Applications: 4, Operators: 20, CPUShare: 0.5},
		Outcomes: []comparison.Outcome{placed("lapse", 2, 90), {Placer: "storm", Err: errors.New("=cmd()\nbroke")}, bounded},
	}
}

func TestTable(t *testing.T) {
	var got strings.Builder
	if err := comparison.WriteTable(&got, trial()); err != nil {
		t.Fatal(err)
	}
	const want = `2 switches, 1 link, 3 hosts, 4 applications, 20 operators, 50% of the CPU, seed 9

placer  violations  power (W)  mean latency (ms)  hosts used  overloaded links     time   gap to bound
lapse            2      90.00               12.5           3                 0  2.00 ms  +2 violations
storm        error          -                  -           -                 -  0.00 ms
exact            0     101.00               12.5           3                 0   30.0 s         +1.00%

Bound: every placement has at least 0 violations, and with so many draws at least 100.00 W.
`
	if diff := cmp.Diff(want, got.String()); diff != "" {
		t.Error(diff)
	}
}

func TestCSV(t *testing.T) {
	var got strings.Builder
	if err := comparison.WriteCSV(&got, []comparison.Trial{trial()}); err != nil {
		t.Fatal(err)
	}
	const want = `seed,occupancy,cpu_share,applications,placer,status,violations,power_w,mean_latency_ms,hosts_used,seconds,proven,bound_violations,bound_power_w,error
9,,0.5,4,lapse,placed,2,90,12.5,3,0.002,,,,
9,,0.5,4,storm,error,,,,,0,,,,'=cmd() broke
9,,0.5,4,exact,placed,0,101,12.5,3,30,false,0,100,
`
	if diff := cmp.Diff(want, got.String()); diff != "" {
		t.Error(diff)
	}
}

func TestJSON(t *testing.T) {
	var got strings.Builder
	if err := comparison.WriteJSON(&got, trial()); err != nil {
		t.Fatal(err)
	}
	const lists = `"applications":[],"hosts":[],"overloaded_links":[]`
	const want = `{"version":1,"seed":9,"scenario":{"switches":2,"links":1,"hosts":3,"applications":4,"operators":20,"cpu_share":0.5},"results":[` +
		`{"placer":"lapse","seconds":0.002,"violations":2,"power_w":90,` + lists + `},` +
		`{"placer":"storm","seconds":0,"error":"=cmd()\nbroke"},` +
		`{"placer":"exact","seconds":30,"violations":0,"power_w":101,"proven":false,"bound":{"violations":0,"power_w":100},` + lists + `}]}`
	if diff := cmp.Diff(want, strings.Join(strings.Fields(got.String()), "")); diff != "" {
		t.Error(diff)
	}
}

func TestSummarize(t *testing.T) {
	noFit := comparison.Outcome{Placer: "b", Err: &placement.FitError{}}
	broken := comparison.Outcome{Placer: "b", Err: errors.New("broken")}
	at := func(occupancy float64, outcomes ...comparison.Outcome) comparison.Trial {
		return comparison.Trial{Occupancy: occupancy, Outcomes: outcomes}
	}
	got := comparison.Summarize([]comparison.Trial{
		at(0.3, placed("a", 1, 100), placed("b", 1, 110)),
		at(0.3, placed("a", 2, 200), noFit),
		at(0.3, placed("a", 3, 300), placed("b", 1, 310)),
		at(0.7, placed("a", 4, 400), broken),
	})
	within := func(mean, margin float64) *comparison.Estimate {
		return &comparison.Estimate{Mean: mean, Margin: &margin}
	}
	const t1, t2 = 12.7062, 4.30265 // Student's t at 97.5%, with one and two degrees of freedom
	want := []comparison.Level{
		{Occupancy: 0.3, Runs: 3, Placers: []comparison.Summary{
			{Placer: "a", Placed: 3, Violations: within(2, t2/1.73205), Power: within(200, 100*t2/1.73205)},
			{
				Placer: "b", Placed: 2, NoFit: 1, Violations: within(1, 0), Power: within(210, 100*t1),
				ViolationsDifference: within(-1, t1), PowerDifference: within(10, 0),
			},
		}},
		{Occupancy: 0.7, Runs: 1, Placers: []comparison.Summary{
			{Placer: "a", Placed: 1, Violations: &comparison.Estimate{Mean: 4}, Power: &comparison.Estimate{Mean: 400}},
			{Placer: "b", Errors: 1},
		}},
	}
	if diff := cmp.Diff(want, got, cmpopts.EquateApprox(1e-5, 0), cmpopts.IgnoreFields(comparison.Summary{}, "Seconds")); diff != "" {
		t.Error(diff)
	}
}

func TestInterruptedSweepKeepsWholeTrials(t *testing.T) {
	lapse, err := comparison.Find("lapse")
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	trials, err := comparison.Sweep{
		Setup: comparison.Setup{Placers: []comparison.Placer{lapse}}, Runs: 10_000, Occupancies: []float64{0.3},
		Scenario: func(seed uint64, occupancy float64) (*scenario.Scenario, error) {
			return scenario.Generate(&scenario.GenerateOptions{Seed: seed, Occupancy: occupancy})
		},
		Progress: func(done, _ int) {
			if done == 5 {
				cancel()
			}
		},
	}.Run(ctx)
	if err == nil || len(trials) < 5 || len(trials) == 10_000 {
		t.Fatalf("got %d trials and the error %v", len(trials), err)
	}
	for _, trial := range trials {
		if err := trial.Outcomes[0].Err; err != nil {
			t.Errorf("seed %d was kept with the error %v", trial.Seed, err)
		}
	}
}
