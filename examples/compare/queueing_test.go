package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/scenario"
)

const prediction = "scenarios/prediction.json"

// A simulatedResult is the first result of a run with -simulate.
type simulatedResult struct {
	Held         int     `json:"slas_held"`
	Cost         float64 `json:"cost_per_hour"`
	Overloaded   []struct{ Kind, Name string }
	Applications []struct {
		Latency     *float64 `json:"latency_ms"`
		Simulated   map[string]*float64
		Assignments []struct{ Operator, Host string }
	}
}

func simulated(t *testing.T, args ...string) simulatedResult {
	t.Helper()
	stdout, _ := compare(t, 0, append(args, "-simulate", "60s", "-json")...)
	var document struct{ Results []simulatedResult }
	if err := json.Unmarshal([]byte(stdout), &document); err != nil {
		t.Fatal(err)
	}
	return document.Results[0]
}

func TestTown(t *testing.T) {
	saved := filepath.Join(t.TempDir(), "town.json")
	stdout, stderr := compare(t, 0, "-model", "queueing", "-apps", "2", "-simulate", "5s", "-save", saved)
	wantIn(t, stdout, "2 applications", "queueing model, 5 s simulated", "SLAs claimed  SLAs held", "\nsearch ", "\nverified ")
	wantIn(t, contents(t, saved), `"model": "queueing"`)
	if strings.Contains(stderr, "try -model") {
		t.Errorf("the queueing model got the hint: %s", stderr)
	}
}

func TestNoEventsAreNoEvidence(t *testing.T) {
	stdout, _ := compare(t, 0, "-scenario", prediction, "-placers", "lapse", "-simulate", "1ms", "-json")
	wantIn(t, stdout, `"slas_held": 0`, `"verdict": "unknown"`, "the simulation was too short")
}

func TestModelOverridesTheFile(t *testing.T) {
	stdout, _ := compare(t, 0, "-scenario", prediction, "-model", "paper", "-placers", "lapse")
	wantIn(t, stdout, "seed 1\n", "\nNote: ", "cores")
	stdout, _ = compare(t, 0, "-scenario", camera, "-model", "queueing", "-placers", "lapse")
	wantIn(t, stdout, "seed 1, queueing model\n")
}

func TestEndlessLatencyIsNeverANumber(t *testing.T) {
	dir := t.TempDir()
	args := []string{"-scenario", edited(t, prediction, `"6kB"`, `"600kB"`), "-placers", "storm"}
	r := simulated(t, args...)
	if app := r.Applications[0]; app.Latency != nil || app.Simulated["latency_ms"] != nil || r.Held != 0 || len(r.Overloaded) == 0 {
		t.Errorf("got %+v", r)
	}
	table, _ := compare(t, 0, append(args, "-simulate", "5s", "-plot", dir, "-csv", filepath.Join(dir, "runs.csv"))...)
	document, _ := compare(t, 0, append(args, "-json")...)
	latencies, scatter := svgText(t, filepath.Join(dir, "latency.svg")), svgText(t, filepath.Join(dir, "simulation.svg"))
	for _, text := range []string{table, latencies, scatter} {
		wantIn(t, text, "endless")
	}
	if all := table + document + contents(t, filepath.Join(dir, "runs.csv")); strings.Contains(all, "922337") {
		t.Errorf("an endless latency is a number in\n%s", all)
	}
}

func TestPredictionRunsAndObeysItsRules(t *testing.T) {
	r := simulated(t, "-scenario", prediction, "-placers", "search")
	app, host := r.Applications[0], map[string]string{}
	for _, a := range app.Assignments {
		host[a.Operator] = a.Host
	}
	if host["parse#4"] == "" || !strings.HasSuffix(host["classify"], "-gpu") || host["regress"] == host["average"] {
		t.Errorf("the placement is %v", host)
	}
	if r.Cost <= 0 || r.Cost >= 0.45 {
		t.Errorf("it costs %v an hour; want the electricity, and no rent for the cloud", r.Cost)
	}
	s := app.Simulated
	if r.Held != 1 || *s["mean_ms"] >= *s["p95_ms"] || *s["p95_ms"] >= *s["p99_ms"] || *s["latency_ms"] != *s["p95_ms"] {
		t.Errorf("%d SLAs held, at %v, %v, %v and %v ms", r.Held, *s["latency_ms"], *s["mean_ms"], *s["p95_ms"], *s["p99_ms"])
	}
}

func TestPredictionSurvivesSaving(t *testing.T) {
	saved := filepath.Join(t.TempDir(), "saved.json")
	compare(t, 0, "-scenario", prediction, "-placers", "lapse", "-save", saved)
	if diff := cmp.Diff(strings.ReplaceAll(contents(t, prediction), "\r", ""), contents(t, saved)); diff != "" {
		t.Error(diff)
	}
}

func TestDoublingTheSourceDoublesEveryReplica(t *testing.T) {
	for rate, want := range map[string]float64{`"400/s"`: 700, `"800/s"`: 1400} {
		s, err := scenario.ReadFile(edited(t, prediction, `"400/s"`, rate))
		if err != nil {
			t.Fatal(err)
		}
		problem, err := s.Problem(nil)
		if err != nil {
			t.Fatal(err)
		}
		for replica := 1; replica <= 4; replica++ {
			op, found := problem.FindOperator("predict", fmt.Sprint("parse#", replica))
			state := placement.NewState(problem)
			state.Assign(op, 0)
			if got := float64(state.Load(0).CPU); !found || got != want {
				t.Errorf("at %s, replica %d takes %v MIPS, want %v", rate, replica, got, want)
			}
		}
	}
}

func TestRealWorkloadWithAMargin(t *testing.T) {
	dir := t.TempDir()
	saved := filepath.Join(dir, "town.json")
	stdout, _ := compare(t, 0, "-workload", "real", "-apps", "3", "-hosts", "24", "-margin", "10%", "-placers", "aels", "-save", saved)
	wantIn(t, stdout, "queueing model, margin 10%\n", "of it holding")
	stdout, _ = compare(t, 0, "-scenario", saved, "-placers", "aels", "-simulate", "5s", "-json")
	wantIn(t, stdout, `"rate": 0.1`, `"holding_ms"`, `"evidence": "estimated"`, `"simulated_at_margin"`)
	stdout, _ = compare(t, 0, "-scenario", saved, "-placers", "aels", "-margin", "0%", "-plot", dir)
	wantIn(t, stdout, "queueing model\n")
	if _, err := os.Stat(filepath.Join(dir, "bandwidth.svg")); err == nil {
		t.Error("drew shares of links, which the queueing model does not have")
	}
}

func TestPlay(t *testing.T) {
	town := []string{"-model", "queueing", "-apps", "2", "-hosts", "24", "-placers", "aels", "-play", "20s"}
	dir := t.TempDir()
	saved := filepath.Join(dir, "day.json")
	played := func(args ...string) string {
		stdout, _ := compare(t, 0, append(args, "-controllers", "none")...)
		_, table, _ := strings.Cut(stdout, "Played for 20 s")
		return table
	}
	generated := played(append(town, "-timeline", "day", "-save", saved)...)
	if again := played("-scenario", saved, "-placers", "aels", "-play", "20s"); generated != again || !strings.Contains(again, "aels") {
		t.Errorf("the generated day gave%s\nand the saved one%s", generated, again)
	}
	wantIn(t, contents(t, saved), `"timeline"`)
	wantIn(t, played(town...), "nothing changes")

	compare(t, 0, append(town, "-timeline", "rush-hour", "-plot", dir)...)
	wantIn(t, svgText(t, filepath.Join(dir, "timeline.svg")), "aels, none", "aels, replace", "Events a second", "Hosts up")
	compare(t, 0, append(town, "-runs", "2", "-controllers", "none", "-plot", dir, "-plot-format", "pdf")...)
	wantIn(t, contents(t, filepath.Join(dir, "controllers.pdf"))[:5], "%PDF-")
}

func TestJSONShowsWhatARealDeploymentHas(t *testing.T) {
	stdout, _ := compare(t, 0, "-scenario", "../evaluate/testdata/shop.yaml", "-placers", "search", "-simulate", "10m", "-json")
	wantIn(t, strings.Join(strings.Fields(stdout), " "), `"cost_per_hour": 0.0324, "fees_per_hour": 0.0324`, `"verdict": "held"`,
		`{ "end": "count", "sla_ms": 5000, "latency_ms": `, `"setting": { "replicas": `, `"within": "50ms" }`)
	stdout, _ = compare(t, 0, "-scenario", edited(t, "../evaluate/testdata/shop.yaml", "200ms", "2ms"), "-placers", "aels", "-simulate", "10m", "-json")
	wantIn(t, stdout, `"verdict": "broken"`)
}

func TestAdmissionGoesPastFullLoad(t *testing.T) {
	dir := t.TempDir()
	stdout, _ := compare(t, 0, "-admit", "-occupancy", "1.5", "-placers", "lapse,first-fit", "-plot", dir)
	wantIn(t, stdout, "150% of the CPU", "admitted  rejected")
	wantIn(t, svgText(t, filepath.Join(dir, "metrics.svg")), "admitted (%)")
	stdout, _ = compare(t, 0, "-workload", "tidy", "-apps", "2", "-hosts", "24", "-placers", "aels", "-play", "5s", "-timeline", "arrivals,roaming")
	wantIn(t, stdout, "admitted  rejected", " online ")
}
