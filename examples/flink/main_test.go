package main

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/scenario"
)

const camera = "../compare/scenarios/camera.json"

func save(t *testing.T, text string) string {
	t.Helper()
	name := filepath.Join(t.TempDir(), "saved.json")
	if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return name
}

// answer is of a job whose one operator takes 200 records and is busy for 500 ms a second.
func answer(t *testing.T, seconds int) string {
	t.Helper()
	const known = `"read-records-complete": true, "write-records-complete": true, "read-bytes-complete": true, "write-bytes-complete": true`
	return save(t, fmt.Sprintf(`{"jid": "a1", "name": "meters", "state": "RUNNING", "now": %d,
		"plan": {"nodes": [{"id": "1"}, {"id": "2", "inputs": [{"id": "1"}]}]}, "vertices": [
		{"id": "1", "name": "in", "status": "RUNNING", "parallelism": 1, "metrics": {%[2]s, "write-records": %[3]d, "accumulated-busy-time": "NaN"}},
		{"id": "2", "name": "sum", "status": "RUNNING", "parallelism": 1,
			"metrics": {%[2]s, "read-records": %[3]d, "read-bytes": %[1]d, "accumulated-busy-time": %[4]d, "accumulated-idle-time": %[4]d}}]}`,
		1000*seconds, known, 200*seconds, 500*seconds))
}

func describe(t *testing.T, flags ...string) (text string, world *scenario.Scenario) {
	t.Helper()
	var stdout, stderr strings.Builder
	if run(t.Context(), append(flags, answer(t, 10), answer(t, 40)), &stdout, &stderr) != 0 || !strings.Contains(stderr.String(), "measured over") {
		t.Fatal(&stderr)
	}
	world, err := scenario.Read(strings.NewReader(stdout.String()))
	if err != nil {
		t.Fatal(err)
	}
	return stdout.String(), world
}

func TestTheScenarioCanBePlaced(t *testing.T) {
	_, world := describe(t, "-mips", "2000")
	problem, err := world.Problem(nil)
	if err != nil {
		t.Fatal(err)
	}
	result, err := placement.Place(t.Context(), problem, placement.Lapse{})
	if err != nil {
		t.Fatal(err)
	}
	if host := result.Hosts[0]; host.CPUUsed != 1000 || host.Utilization != 0.5 {
		t.Errorf("the host is %+v, want half of 2000 MIPS in use", host)
	}
}

func TestMeasuringAgainCorrectsTheApplication(t *testing.T) {
	once, _ := describe(t, "-scenario", camera)
	_, world := describe(t, "-scenario", save(t, once), "-mips", "1000")
	if apps := world.Applications; len(apps) != 3 || apps[2].Name != "meters" || apps[2].Operators[0].Work != 2.5 {
		t.Errorf("the applications are %+v", apps)
	}
}

func TestWhatTheScenarioSaysStays(t *testing.T) {
	file := save(t, `{"version": 3, "switches": [{"name": "a"}, {"name": "b"}], "links": [{"from": "a", "to": "b", "delay": "1ms", "bandwidth": "1Gbps"}],
		"hosts": [{"name": "box", "switch": "a", "cpu": "4000MIPS", "memory": "1GB", "power": {"idle": "1W", "max": "2W"}}],
		"applications": [{"name": "Meters", "sla": "300ms", "percentile": 95,
			"sources": [{"name": "readings", "switch": "b", "rate": "10/s", "event_size": "5B"}],
			"operators": [{"name": "sum", "work": "1MI", "pin": "box"}]}]}`)
	var stdout, stderr strings.Builder
	if run(t.Context(), []string{"-scenario", file, answer(t, 10), answer(t, 40)}, &stdout, &stderr) != 0 || !strings.Contains(stderr.String(), "sum: work 1 → 10\n") {
		t.Fatal(&stderr)
	}
	world, err := scenario.Read(strings.NewReader(stdout.String()))
	if err != nil {
		t.Fatal(err)
	}
	if app := world.Applications[0]; len(world.Applications) != 1 || app.SLA != 300*time.Millisecond || app.Percentile != 95 ||
		app.Sources[0].Switch != "b" || app.Sources[0].Rate != 200 || app.Operators[0].Pin != "box" {
		t.Errorf("the applications are %+v", world.Applications)
	}
}

func TestWhatIf(t *testing.T) {
	_, world := describe(t, "-load", "1.5", "-buffer-timeout", "5ms", "-spread", "0.5", "-percentile", "99")
	app := world.Applications[0]
	if app.Sources[0].Rate != 300 || app.Buffer.Every != 5*time.Millisecond || app.Operators[0].Spread != 0.5 || app.Percentile != 99 {
		t.Errorf("the application is %+v", app)
	}
}

func TestInterrupt(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { interrupt() }))
	defer server.Close()
	var out strings.Builder
	if status := run(ctx, []string{"-url", server.URL}, &out, &out); status != 1 || out.String() != "flink: interrupted\n" {
		t.Errorf("status %d and %q", status, &out)
	}
}

func TestBadInput(t *testing.T) {
	saved := answer(t, 10)
	for want, args := range map[string][]string{
		"give either -url":      {saved},
		"must be positive":      {"-mips", "0", saved, saved},
		"-load must be":         {"-load", "0", saved, saved},
		"-percentile must be":   {"-percentile", "0.99", saved, saved},
		"missing unit":          {"-buffer-timeout", "5", saved, saved},
		"the spread is -1":      {"-spread", "-1", saved, saved},
		"must be like http://":  {"-url", "localhost:8081"},
		`has no switch "x"`:     {"-scenario", camera, "-switch", "x", saved, saved},
		"the second answer: it": {saved, camera},
		// This comes before the watch, not after it.
		"joins a switch to itself": {"-url", "nowhere", "-scenario", save(t, `{"version": 1, "switches": [{"name": "a"}],
			"links": [{"from": "a", "to": "a", "delay": "1ms", "bandwidth": "1Mbps"}]}`)},
	} {
		var stdout, stderr strings.Builder
		if status := run(t.Context(), args, &stdout, &stderr); status == 0 || stdout.Len() > 0 || !strings.Contains(stderr.String(), want) {
			t.Errorf("%q: status %d and %q, want a failure with %q", args, status, &stderr, want)
		}
	}
}
