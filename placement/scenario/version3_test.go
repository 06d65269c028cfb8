package scenario_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/scenario"
	"github.com/edgesched/edgesched/power"
	"github.com/edgesched/edgesched/topology"
)

const (
	thirdSample = "testdata/version3.json"
	ms          = time.Millisecond
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func readFile(t testing.TB, path string) *scenario.Scenario {
	t.Helper()
	s, err := scenario.ReadFile(path)
	must(t, err)
	return s
}

// folderWith returns a new folder with files, given as name and text in turn.
func folderWith(t testing.TB, files ...string) string {
	t.Helper()
	folder := t.TempDir()
	for i := 0; i < len(files); i += 2 {
		must(t, os.WriteFile(filepath.Join(folder, files[i]), []byte(files[i+1]), 0o600))
	}
	return folder
}

func newTrace(t testing.TB, r placement.Recording) *placement.Trace {
	t.Helper()
	trace, err := placement.NewTrace(r)
	must(t, err)
	return trace
}

func TestVersion3(t *testing.T) {
	folder := folderWith(t, "requests.csv", contents(t, "testdata/requests.csv"))
	start := time.Duration(time.Date(2024, 1, 31, 18, 15, 46, 0, time.UTC).UnixNano())
	requests := newTrace(t, placement.Recording{
		Times: []time.Duration{start + 500*ms, start + 750*ms, start + 1500*ms}, Weights: []float64{100, 300, 200}, Sizes: []float64{2000, 1000, 6000},
		Origin: placement.TraceOrigin{File: filepath.Join(folder, "requests.csv"), Time: "TIMESTAMP", Weight: "tokens", Size: "bytes"},
	})
	app := placement.Chain("chat", 9*time.Second, placement.Source{Name: "requests", Switch: "gate", Trace: requests},
		placement.Operator{Name: "parse", Work: 9, Replicas: 2, Spread: 0.5, Hottest: 0.6},
		placement.Operator{Name: "answer", Work: 20, Batch: placement.Batch{Count: 16, Within: 50 * ms, Work: 30}},
		placement.Operator{Name: "count", Work: 1, Window: 5 * time.Second})
	app.Buffer, app.Streams[0].Buffer, app.Streams[1].Buffer = placement.Buffer{Every: 100 * ms, Size: 32000}, &placement.Buffer{}, &placement.Buffer{Every: 5 * ms}
	app.ReplicaRules = []placement.ReplicaRules{{Operator: "parse", Replica: 2, Pin: "b", Requires: one("zone", "north"), Resources: one("gpu", 1), Apart: "x"}}
	want := &scenario.Scenario{
		Description: "Every field that version 3 added. Never change this file: it shows that old files keep opening.",
		Latency:     latency.Queueing{},
		Margin:      placement.Margin{Rate: 0.07, Work: 0.125},
		Network: topology.Spec{
			Switches: []topology.Switch{{Name: "gate"}, {Name: "core"}},
			Links:    []topology.Link{{From: "gate", To: "core", Delay: 2 * ms, Bandwidth: 8e7}},
			Hosts: []topology.Host{
				{Name: "a", Switch: "gate", CPU: 8000, Memory: 4e9, Power: power.Linear{Idle: 3, Max: 9}},
				{Name: "b", Switch: "core", CPU: 8000, Memory: 8e9, Power: power.Linear{Idle: 30, Max: 90}, Labels: one("zone", "north"), Resources: one("gpu", 2)},
			},
		},
		Applications: []placement.Application{app},
		Timeline: []scenario.Change{
			{Change: placement.ScaleRates("", 1.3)},
			{At: 1000 * ms, Change: placement.ScaleRates("chat", 0)},
			{At: 2000 * ms, Change: placement.FailHost("a")},
			{At: 2000 * ms, Change: placement.FailLink("core", "gate")},
			{At: 3000 * ms, Change: placement.RestoreHost("a")},
			{At: 3000 * ms, Change: placement.RestoreLink("gate", "core")},
			{At: 4000 * ms, Change: placement.SetBandwidth("gate", "core", 8e6)},
			{At: 4000 * ms, Change: placement.SetDelay("gate", "core", 0)},
			{At: 5000 * ms, Change: placement.Deploy(placement.Chain("probe", time.Second,
				placement.Source{Name: "van", Switch: "gate", Rate: 1, EventSize: 1000}, placement.Operator{Name: "log", Work: 1, Pin: "a"}))},
			{At: 6000 * ms, Change: placement.MoveSource("probe", "van", "core")},
			{At: 7000 * ms, Change: placement.Remove("probe")},
		},
	}
	path := filepath.Join(folder, "written.json")
	must(t, scenario.WriteFile(path, want))
	if diff := cmp.Diff(contents(t, thirdSample), contents(t, path)); diff != "" {
		t.Errorf("written (-want +got):\n%s", diff)
	}
	got := readFile(t, thirdSample)
	if diff := cmp.Diff(want, got, byRows); diff != "" {
		t.Errorf("read (-want +got):\n%s", diff)
	}
	checkRoundTrip(t, want)
	problem, err := got.Problem(nil)
	must(t, err)
	if margin := problem.Options().Margin; margin != want.Margin {
		t.Errorf("the problem has the margin %v", margin)
	}
}

func TestEachNewFieldAloneNeedsVersion3(t *testing.T) {
	trace := newTrace(t, placement.Recording{Times: []time.Duration{-1500 * ms, -ms, 1}})
	for name, set := range map[string]func(*scenario.Scenario, *placement.Application){
		"margin": func(s *scenario.Scenario, _ *placement.Application) { s.Margin.Work = 1.0 / 3 },
		"timeline": func(s *scenario.Scenario, _ *placement.Application) {
			s.Timeline = []scenario.Change{{Change: placement.ScaleRates("", 0)}}
		},
		"buffer":  func(_ *scenario.Scenario, a *placement.Application) { a.Buffer.Every = 1 },
		"trace":   func(_ *scenario.Scenario, a *placement.Application) { a.Sources[0].Trace = trace },
		"spread":  func(_ *scenario.Scenario, a *placement.Application) { a.Operators[0].Spread = 1 },
		"hottest": func(_ *scenario.Scenario, a *placement.Application) { a.Operators[0].Hottest = 1 },
		"window":  func(_ *scenario.Scenario, a *placement.Application) { a.Operators[0].Window = 1 },
		"batch":   func(_ *scenario.Scenario, a *placement.Application) { a.Operators[0].Batch.Count = 1 },
		"replica_rules": func(_ *scenario.Scenario, a *placement.Application) {
			a.ReplicaRules = []placement.ReplicaRules{{Operator: "decode", Replica: 1}}
		},
	} {
		s := read(t, contents(t, secondSample))
		set(s, &s.Applications[0])
		checkRoundTrip(t, s)
		// The fields of version 2 are not mistakes of their own.
		_, err := scenario.Read(strings.NewReader(strings.Replace(written(t, s), `"version": 3`, `"version": 1`, 1)))
		if want := name + `: this needs "version": 3`; err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("as version 1: got %v, want only %s", err, want)
		}
	}
}

var thirdMistakes = []mistake{
	{`"7%"`, `0.07`, `rate: 0.07 has no unit; write it like "10%"`},
	{`"7%"`, `"-7%"`, `rate: it cannot be negative`},
	{`"7%"`, `"NaN%"`, `is not a number with a unit`},
	{`"every": "100ms", `, ``, `buffer: the field "every" is missing`},
	{`"32kB"`, `"0B"`, `size: it cannot be zero`},
	{`"count": 16`, `"count": 0`, `count: it cannot be zero`},
	{`"hottest": 0.6`, `"hottest": "60%"`, `hottest: want a finite number`},
	{`"5s"`, `5`, `window: 5 has no unit`},
	{`"file": "requests.csv", `, ``, `trace: with "time", the field "file" or "csv" is needed`},
	{`"time": "TIMESTAMP", `, ``, `trace: the field "time" is missing`},
	{`, "size": "bytes"`, ``, `sources: the field "event_size" is missing`},
	{`"trace"`, `"event_size": "0B", "trace"`, `event_size: want a size above zero`},
	{`"at": "1s", `, ``, `timeline: the field "at" is missing`},
	{`"at": "1s"`, `"at": "-1s"`, `at: it cannot be negative`},
	{`"rates": 1.3`, `"rate": 1.3`, `timeline: with "at", the field "rates" or "fail" or`},
	{`"rates": 1.3`, `"rates": -1`, `rates: it cannot be negative`},
	{`"fail": "a"`, `"fail": "a", "application": "chat"`, `timeline: with "application", the field "rates" or "move" is needed`},
	{`"fail": "a"`, `"fail": "c"`, `line 43, column 26: fail: unknown host "c"`},
	{`["core", "gate"]`, `["core", "core"]`, `fail: no link joins "core" and "core"`},
	{`["core", "gate"]`, `["core", "gate", "core"]`, `fail: want the two switches of a link`},
	{`"8Mbps"`, `"0Mbps"`, `bandwidth: it cannot be zero`},
	{`"application": "chat"`, `"application": ""`, `application: unknown application ""`},
	{`"move": "van"`, `"move": "bus"`, `move: "probe" has no source "bus"`},
	{`"to": "core"}`, `"to": "b"}`, `to: unknown switch "b"`},
	{`"trace"`, `"trace"`, `trace: requests.csv: a scenario that names files must be read by its path`},
}

func TestMistakesInVersion3(t *testing.T) { checkMistakes(t, thirdSample, thirdMistakes) }

func TestSharedWorkloads(t *testing.T) {
	data := os.Getenv("EDGESCHED_DATA")
	if data == "" {
		t.Skip("EDGESCHED_DATA is not set")
	}
	for _, name := range []string{"town1.json", "town2.json", "town3.json"} {
		s := readFile(t, filepath.Join(data, "workloads", name))
		_, err := s.Problem(nil)
		must(t, err)
		if rows := s.Applications[2].Sources[0].Trace.Len(); rows != 19_366 {
			t.Errorf("%s: its trace has %d rows", name, rows)
		}
		checkFileRoundTrip(t, s)
	}
}
