package experiment

import (
	"errors"
	"io"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/power"
)

func placed(placer string, violations int, watts power.Watts) Outcome {
	return Outcome{
		Placer: placer, Elapsed: 2 * time.Millisecond, Score: placement.Score{Violations: violations, Power: watts}, Result: &placement.Result{},
		Values: map[string]float64{
			"violations": float64(violations), "slas_claimed": float64(4 - violations), "power_w": float64(watts),
			"mean_latency_ms": 12.5, "hosts_used": 3, "overloads": 0, "seconds": 0.002,
		},
	}
}

func reportOf(trials ...Trial) *Report {
	placers := each(trials[0].Outcomes, func(o Outcome) Placer { return Placer{Name: o.Placer} })
	return &Report{Trials: trials, experiment: Experiment{Seed: trials[0].Seed, Placers: placers, Metrics: ourMetrics}}
}

func threePlacers() *Report {
	bounded := placed("exact", 0, 101)
	bounded.Bound, bounded.Values["seconds"] = &placement.Score{Power: 100}, 30
	return reportOf(Trial{
		Seed: 9, size: size{Switches: 2, Links: 1, Hosts: 3, Applications: 4, Operators: 20, CPUShare: 0.5},
		Outcomes: []Outcome{placed("lapse", 2, 90), {Placer: "storm", Err: errors.New("=cmd()\nbroke")}, bounded},
	})
}

func written(t *testing.T, write func(io.Writer) error) string {
	t.Helper()
	var got strings.Builder
	if err := write(&got); err != nil {
		t.Fatal(err)
	}
	return got.String()
}

func TestTable(t *testing.T) {
	const want = `2 switches, 1 link, 3 hosts, 4 applications, 20 operators, 50% of the CPU, seed 9

placer  violations  power (W)  mean latency (ms)  hosts used  overloaded links     time   gap to bound
lapse            2      90.00               12.5           3                 0  2.00 ms  +2 violations
storm        error          -                  -           -                 -        -              -
exact            0     101.00               12.5           3                 0   30.0 s         +1.00%

Bound: every placement has at least 0 violations, and with so many draws at least 100.00 W.
`
	if diff := cmp.Diff(want, written(t, threePlacers().WriteTable)); diff != "" {
		t.Error(diff)
	}
}

func TestCSVKeepsItsFirstColumns(t *testing.T) {
	want := []string{
		"seed,occupancy,cpu_share,applications,placer,status,violations,power_w,mean_latency_ms,hosts_used,seconds,proven," +
			"bound_violations,bound_power_w,error,stopped,model,overloads,cost_per_hour,slas_held,slas_claimed,",
		"9,,0.5,4,lapse,placed,2,90,12.5,3,0.002,,,,,,paper,0,,,2,",
		"9,,0.5,4,storm,error,,,,,0,,,,'=cmd() broke,,paper,,,,,",
		"9,,0.5,4,exact,placed,0,101,12.5,3,30,false,0,100,,,paper,0,,,4,",
	}
	got := strings.Split(strings.TrimSpace(written(t, threePlacers().WriteCSV)), "\n")
	for i, line := range got {
		if len(got) != len(want) || !strings.HasPrefix(line, want[i]) {
			t.Fatalf("line %d of %d is %s", i+1, len(got), line)
		}
	}
}

func TestJSON(t *testing.T) {
	const (
		others = `"mean_latency_ms":12.5,"hosts_used":3,"overloads":0,`
		lists  = `"applications":[],"hosts":[],"overloaded_links":[]`
		want   = `{"version":1,"seed":9,"model":"paper","scenario":{"switches":2,"links":1,"hosts":3,"applications":4,"operators":20,"cpu_share":0.5},"results":[` +
			`{"placer":"lapse","violations":2,"slas_claimed":2,"power_w":90,` + others + `"seconds":0.002,` + lists + `},` +
			`{"placer":"storm","seconds":0,"error":"=cmd()\nbroke"},` +
			`{"placer":"exact","violations":0,"slas_claimed":4,"power_w":101,` + others + `"seconds":30,"proven":false,"bound":{"violations":0,"power_w":100},` + lists + `}]}`
	)
	if diff := cmp.Diff(want, strings.Join(strings.Fields(written(t, threePlacers().WriteJSON)), "")); diff != "" {
		t.Error(diff)
	}
}

func TestLevels(t *testing.T) {
	noFit := Outcome{Placer: "b", Err: &placement.FitError{}}
	broken := Outcome{Placer: "b", Err: errors.New("broken")}
	at := func(occupancy float64, outcomes ...Outcome) Trial {
		return Trial{Occupancy: occupancy, Outcomes: outcomes}
	}
	got := reportOf(
		at(0.3, placed("a", 1, 100), placed("b", 1, 110)),
		at(0.3, placed("a", 2, 200), noFit),
		at(0.3, placed("a", 3, 300), placed("b", 1, 310)),
		at(0.7, placed("a", 4, 400), broken),
	).Levels()
	within := func(mean, margin float64) *Estimate { return &Estimate{Mean: mean, Margin: &margin} }
	const t1, t2 = 12.7062, 4.30265 // Student's t at 97.5%, with one and two degrees of freedom
	want := []Level{
		{Occupancy: 0.3, Runs: 3, Placers: []Summary{
			{Placer: "a", Placed: 3, Violations: within(2, t2/1.73205), Power: within(200, 100*t2/1.73205)},
			{
				Placer: "b", Placed: 2, NoFit: 1, Violations: within(1, 0), Power: within(210, 100*t1),
				ViolationsDifference: within(-1, t1), PowerDifference: within(10, 0),
			},
		}},
		{Occupancy: 0.7, Runs: 1, Placers: []Summary{
			{Placer: "a", Placed: 1, Violations: &Estimate{Mean: 4}, Power: &Estimate{Mean: 400}},
			{Placer: "b", Errors: 1},
		}},
	}
	if diff := cmp.Diff(want, got, cmpopts.EquateApprox(1e-5, 0), cmpopts.IgnoreFields(Summary{}, "Means", "Differences"),
		cmpopts.IgnoreUnexported(Level{}, Summary{})); diff != "" {
		t.Error(diff)
	}
}

func TestClaimedStandsBesideHeld(t *testing.T) {
	first, second := placed("a", 1, 90), placed("@b", 0, 100)
	first.Values["slas_held"], first.Values["cost_per_hour"], first.Values["overloads"], first.Values["mean_latency_ms"] = 2, 0.5, 1, math.Inf(1)
	second.Values["slas_held"], second.Values["cost_per_hour"], second.Stopped, second.Notes = 4, 0.25, "timeout", []string{"one\nline"}
	trial := Trial{size: size{Applications: 4}, Queueing: true, Outcomes: []Outcome{first, second}}
	one, two := reportOf(trial), reportOf(trial, trial)
	one.experiment.Simulate, two.experiment.Simulate = time.Minute, time.Minute
	for want, write := range map[string]func(io.Writer) error{
		"seed 0, queueing model, 60 s simulated " +
			"placer SLAs claimed SLAs held power (W) cost (/h) mean latency (ms) hosts used overloads time " +
			"a 3 2 90.00 0.5000 endless 3 1 2.00 ms @b 4 4 100.00 0.2500 12.5 3 0 2.00 ms " +
			"The timeout stopped @b, whose row is its best by then. Note: one line": one.WriteTable,
		"a,placed,1,90,,3,0.002,,,,,,queueing,1,0.5,2,3,":                                                        one.WriteCSV,
		"'@b,placed,0,100,12.5,3,0.002,,,,,timeout,queueing,0,0.25,4,4,":                                         one.WriteCSV,
		`"slas_claimed": 3, "slas_held": 2, "power_w": 90, "cost_per_hour": 0.5, "mean_latency_ms": null`:        one.WriteJSON,
		"@b 2 0 0 4.00 ± 0.00 4.00 ± 0.00 +2.00 ± 0.00 100 ± 0 +10 ± 0 0.2500 ± 0.0000 -0.2500 ± 0.0000 2.00 ms": two.WriteTable,
		"The timeout stopped @b in 2 runs":                                                                       two.WriteTable,
		`"slas_held_difference": { "mean": 2, "margin": 0 }`:                                                     two.WriteJSON,
		`"cost_difference_per_hour": { "mean": -0.25, "margin": 0 }`:                                             two.WriteJSON,
		`"mean_latency_ms": { "mean": null }`:                                                                    two.WriteJSON,
	} {
		if got := written(t, write); !strings.Contains(strings.Join(strings.Fields(got), " "), want) {
			t.Errorf("no %q in\n%s", want, got)
		}
	}
}
