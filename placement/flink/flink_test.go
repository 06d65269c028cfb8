package flink_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/flink"
	"github.com/edgesched/edgesched/power"
	"github.com/edgesched/edgesched/topology"
)

// A flow is what an operator receives, over all its replicas.
type flow struct{ Replicas, Rate, Size float64 }

// onOneHost is the problem of running an application with a core of 1000 MIPS for each replica.
func onOneHost(tb testing.TB, app placement.Application) *placement.Problem {
	tb.Helper()
	const cores = 64
	top, err := topology.New(topology.Spec{
		Switches: []topology.Switch{{Name: "site"}},
		Hosts:    []topology.Host{{Name: "host", Switch: "site", Cores: cores, CPU: 1000 * cores, Memory: topology.GB, Power: power.Linear{Max: 1}}},
	})
	if err != nil {
		tb.Fatal(err)
	}
	app.Operators = slices.Clone(app.Operators)
	for i := range app.Operators {
		app.Operators[i].Pin = "host"
	}
	p, err := placement.NewProblem(top, []placement.Application{app}, nil)
	if err != nil {
		tb.Fatal(err)
	}
	return p
}

// wantFlows checks the flows that package placement derives from a measurement.
func wantFlows(t *testing.T, m *flink.Measurement, want map[string]flow, tolerance float64) {
	t.Helper()
	p := onOneHost(t, m.Application)
	got := make(map[string]flow)
	for op := range p.Operators(0) {
		info := p.Operator(op)
		name, _, _ := strings.Cut(info.Name, "#")
		f := flow{Replicas: got[name].Replicas + 1, Rate: got[name].Rate + info.Rate}
		for s := range p.Inputs(op) {
			f.Size += float64(s.EventSize) * s.Rate / info.Rate
		}
		got[name] = f
	}
	if diff := cmp.Diff(want, got, cmpopts.EquateApprox(tolerance, 0)); diff != "" {
		t.Errorf("flows (-want +got):\n%s", diff)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("the error is %v, want one with %q", err, text)
	}
}

func hasNote(m *flink.Measurement, text string) bool {
	return strings.Contains(strings.Join(m.Notes, "\n"), text)
}

func wantNotes(t *testing.T, m *flink.Measurement, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !hasNote(m, text) {
			t.Errorf("no note says %q: %q", text, m.Notes)
		}
	}
}

// A task is a vertex that runs steadily: its counts are per second, and its times per second and subtask.
type task struct {
	name, description string
	finished          int // of its subtasks
	inputs            []string
	in, out           float64
	bytesIn, bytesOut float64
	busy, pressed     float64
}

// answerAt is Flink's answer at a second, with metrics from an earlier one. Every parallelism is 2.
func answerAt(now, collected float64, tasks ...task) string {
	var vertices, nodes []string
	for _, v := range tasks {
		ms := float64(2-v.finished) * collected
		vertices = append(vertices, fmt.Sprintf(`{"id": %[1]q, "name": %[1]q, "status": "RUNNING", "parallelism": 2, "start-time": 0,
			"tasks": {"FINISHED": %d}, "metrics": {
			"read-records": %v, "write-records": %v, "read-bytes": %v, "write-bytes": %v,
			"read-records-complete": true, "write-records-complete": true, "read-bytes-complete": true, "write-bytes-complete": true,
			"accumulated-busy-time": %v, "accumulated-backpressured-time": %v, "accumulated-idle-time": %v}}`,
			v.name, v.finished, v.in*collected, v.out*collected, v.bytesIn*collected, v.bytesOut*collected, v.busy*ms, v.pressed*ms, (1000-v.busy-v.pressed)*ms))
		var inputs []string
		for _, from := range v.inputs {
			inputs = append(inputs, fmt.Sprintf(`{"id": %q, "ship_strategy": "HASH"}`, from))
		}
		nodes = append(nodes, fmt.Sprintf(`{"id": %q, "description": %q, "inputs": [%s]}`, v.name, v.description, strings.Join(inputs, ",")))
	}
	return fmt.Sprintf(`{"jid": "a1", "name": "Test Job", "state": "RUNNING", "now": %.0f, "timestamps": {"RUNNING": 1},
		"vertices": [%s], "plan": {"nodes": [%s]}}`, 1000*now, strings.Join(vertices, ","), strings.Join(nodes, ","))
}

func read(before, after string) (*flink.Measurement, error) {
	return flink.Read(strings.NewReader(before), strings.NewReader(after), nil)
}

var line = []task{
	{name: "Source: in", out: 100, bytesOut: 50_000, busy: 50},
	{name: "Calc[2]", inputs: []string{"Source: in"}, in: 100, bytesIn: 50_000, out: 25, bytesOut: 3000, busy: 250},
	{name: "Calc(2)", inputs: []string{"Calc[2]"}, in: 25, bytesIn: 2500, busy: 100},
}

var lineApplication = placement.Application{
	Name: "test-job", SLA: time.Second, Buffer: placement.Buffer{Every: 100 * time.Millisecond, Size: 32768, InStep: true},
	Sources: []placement.Source{{Name: "source-in-input", Switch: "site", Rate: 100, EventSize: 500}},
	Operators: []placement.Operator{
		{Name: "source-in", Work: 4, Replicas: 2},
		{Name: "calc-2", Work: 20, Selectivity: 0.25, SizeRatio: 0.2, Replicas: 2},
		{Name: "calc-2-2", Work: 32, Replicas: 2},
	},
	Streams: []placement.Stream{
		{From: "source-in-input", To: "source-in", Buffer: &placement.Buffer{}}, {From: "source-in", To: "calc-2"}, {From: "calc-2", To: "calc-2-2"},
	},
}

func TestRead(t *testing.T) {
	for name, before := range map[string]string{
		"fresh metrics": answerAt(60, 60, line...),
		"stale metrics": answerAt(60, 5, line...),
		"a BOM":         "\ufeff" + answerAt(60, 60, line...),
	} {
		m, err := read(before, answerAt(90, 89, line...))
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if diff := cmp.Diff(lineApplication, m.Application); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
		wantNotes(t, m, "configuration is unknown", "a hot key is not seen")
	}
}

func TestShapes(t *testing.T) {
	source := func(name string, rate, bytes float64) task {
		return task{name: name, out: rate, bytesOut: bytes, busy: 50}
	}
	reader := func(name string, rate, size float64, inputs ...string) task {
		return task{name: name, inputs: inputs, in: rate, bytesIn: rate * size, busy: 50}
	}
	for name, c := range map[string]struct {
		tasks []task
		want  map[string]flow
		note  string
		fault string
	}{
		"a join of unequal streams": {
			tasks: []task{source("a", 100, 100_000), source("b", 300, 3000), reader("join", 400, 257.5, "a", "b")},
			want:  map[string]flow{"a": {2, 100, 1000}, "b": {2, 300, 10}, "join": {2, 400, 257.5}},
		},
		"a side output into a join": {
			tasks: []task{source("a", 100, 1000), source("b", 50, 500), reader("main", 70, 10, "a"), reader("join", 80, 10, "a", "b")},
			want:  map[string]flow{"a": {2, 100, 10}, "b": {2, 50, 10}, "main": {2, 70, 10}, "join": {2, 80, 10}},
		},
		"a union with itself": {
			tasks: []task{source("a", 100, 2000), reader("twice", 200, 10, "a", "a")},
			want:  map[string]flow{"a": {2, 100, 10}, "twice": {2, 200, 10}},
		},
		"connectors that count what is outside": {
			tasks: []task{
				{name: "a", in: 400, bytesIn: 1e6, out: 100, bytesOut: 1000, busy: 50},
				{name: "db: Writer", inputs: []string{"a"}, in: 100, bytesIn: 1000, out: 700, bytesOut: 1e6, busy: 50},
			},
			want: map[string]flow{"a": {2, 100, 10}, "db-writer": {2, 100, 10}},
		},
		"a sink that feeds its committer": {
			tasks: []task{
				source("a", 100, 1000),
				{name: "db: Writer", inputs: []string{"a"}, in: 100, bytesIn: 1000, out: 102, bytesOut: 1e6, busy: 50},
				reader("db: Committer", 2, 50, "db: Writer"),
			},
			want: map[string]flow{"a": {2, 100, 10}, "db-writer": {2, 100, 10}, "db-committer": {2, 2, 50}},
			note: "db-committer has a sink that commits at checkpoints",
		},
		"one chain whose connector counts": {
			tasks: []task{reader("all", 100, 10)},
			want:  map[string]flow{"all": {2, 100, 10}},
			note:  "as its connector counts",
		},
		"one chain that nothing counts": {tasks: []task{reader("all", 0, 0)}, fault: "one chain from source to sink"},
		"a finished subtask": {
			tasks: []task{{name: "a", finished: 1, out: 100, busy: 50}, reader("b", 100, 10, "a")},
			want:  map[string]flow{"a": {1, 100, 10}, "b": {2, 100, 10}},
		},
		"a finished branch": {
			tasks: []task{
				source("a", 100, 1000), {name: "table", finished: 2}, {name: "parse", inputs: []string{"table"}, finished: 2}, reader("join", 100, 10, "a", "parse"),
			},
			want: map[string]flow{"a": {2, 100, 10}, "join": {2, 100, 10}},
			note: `left out: vertex "parse" has finished`,
		},
		"an idle source": {
			tasks: []task{source("a", 100, 1000), source("b", 0, 0), reader("join", 100, 10, "a", "b"), reader("log", 0, 0, "b")},
			want:  map[string]flow{"a": {2, 100, 10}, "join": {2, 100, 10}},
			note:  `left out: vertex "b" is idle`,
		},
		"an idle side output into a join": {
			tasks: []task{source("a", 100, 1000), source("b", 50, 500), reader("main", 100, 10, "a"), reader("join", 49, 10, "a", "b")},
			want:  map[string]flow{"a": {2, 100, 10}, "b": {2, 50, 10}, "main": {2, 100, 10}, "join": {2, 50, 10}},
		},
		"a filter that passes nothing": {
			tasks: []task{source("a", 100, 1000), reader("filter", 100, 10, "a"), reader("alarm", 0, 0, "filter")},
			want:  map[string]flow{"a": {2, 100, 10}, "filter": {2, 100, 10}},
			note:  `left out: vertex "alarm" is idle: it passed no records in 30s`,
		},
		"one rare record on its way": {
			tasks: []task{source("a", 100, 1000), {name: "filter", inputs: []string{"a"}, in: 100, bytesIn: 1000, out: 1.0 / 30}, reader("alarm", 0, 0, "filter")},
			want:  map[string]flow{"a": {2, 100, 10}, "filter": {2, 100, 10}},
		},
		"a timer that sends without input": {
			tasks: []task{source("a", 0, 0), {name: "tick", inputs: []string{"a"}, out: 5, busy: 50}, reader("b", 5, 10, "tick")},
			want:  map[string]flow{"tick": {2, 5, 10}, "b": {2, 5, 10}},
		},
		"nothing flows": {tasks: []task{source("a", 0, 0), reader("b", 0, 0, "a")}, fault: `vertex "a" is idle`},
		"a side output that an old Flink does not count": {
			tasks: []task{source("a", 20, 1000), reader("main", 20, 10, "a"), reader("aside", 80, 10, "a")},
			fault: `"aside" read 80 records a second but was sent only 20; before version 1.18`,
		},
		"two side outputs into a join": {
			tasks: []task{source("a", 100, 1000), source("b", 100, 1000), reader("x", 120, 10, "a", "b"), reader("y", 80, 10, "a", "b")},
			fault: "does not count which part",
		},
	} {
		t.Run(name, func(t *testing.T) {
			m, err := read(answerAt(10, 10, c.tasks...), answerAt(40, 40, c.tasks...))
			switch {
			case c.fault != "":
				wantError(t, err, c.fault)
			case err != nil:
				t.Error(err)
			default:
				wantFlows(t, m, c.want, 0.001)
				wantNotes(t, m, c.note)
			}
		})
	}
}

func TestFaults(t *testing.T) {
	before, after := answerAt(60, 60, line...), answerAt(90, 90, line...)
	edited := func(old, replacement string) string { return strings.Replace(after, old, replacement, 1) }
	starting := strings.NewReplacer(`"accumulated-busy-time"`, `"accumulated-busy-time": "NaN", "other"`)
	for _, c := range []struct{ before, after, want string }{
		{"<html>", after, "the first answer: it is not JSON: byte 1"},
		{before, after[:200], "the second answer: it is not JSON"},
		{`{"jobs": []}`, after, "does not come from GET /jobs/ID"},
		{`{"errors": ["Job a1 not found\n\tat org"]}`, after, "an error from Flink: Job a1 not found"},
		{after, before, "older than the first"},
		{before, before, "only 0s apart"},
		{before, answerAt(90, 60, line...), "only 0s apart"},
		{before, answerAt(90, 10, line...), "restarted between the samples"},
		{answerAt(10, 60, line...), after, "date from before it restarted"},
		{before, edited(`"RUNNING": 1`, `"RUNNING": 2`), "it restarted between the samples"},
		{before, edited(`"start-time": 0`, `"start-time": 1`), `vertex "Source: in" restarted`},
		{before, edited(`"a1"`, `"b2"`), "different jobs"},
		{before, edited(`"state": "RUNNING"`, `"state": "FAILED"`), "is not running: it is FAILED"},
		{before, edited(`"status": "RUNNING"`, `"status": "DEPLOYING"`), `vertex "Source: in" is not running`},
		{before, edited(`"status": "RUNNING"`, `"status": "FINISHED"`), `"Source: in" finished between the samples`},
		{before, edited(`"FINISHED": 0`, `"FINISHED": 1`), `"Source: in" finished between the samples`},
		{before, edited(`"FINISHED": 0`, `"FINISHED": 3`), "3 finished subtasks of 2"},
		{before, edited(`"parallelism": 2`, `"parallelism": 0`), "a parallelism of 0"},
		{before, edited(`"read-bytes-complete": true`, `"read-bytes-complete": false`), "incomplete"},
		{before, edited(`"accumulated-busy-time"`, `"other"`), "from version 1.16 on"},
		{before, edited(`"accumulated-busy-time"`, `"accumulated-busy-time": "x", "other"`), `is "x", not a number`},
		{strings.Replace(before, `"accumulated-busy-time"`, `"accumulated-busy-time": "NaN", "other"`, 1), after, `"Source: in" was still starting`},
		{starting.Replace(before), starting.Replace(after), "the job is still starting"},
		{before, edited(`"plan"`, `"other"`), "not in the plan"},
		{before, edited(`"id": "Source: in", "ship`, `"id": "Calc(2)", "ship`), "not among the vertices before it"},
	} {
		_, err := read(c.before, c.after)
		wantError(t, err, c.want)
	}
	for want, change := range map[string]func(tasks []task){
		`"Source: in" is back-pressured 40% of the time`: func(tasks []task) { tasks[0].pressed = 400 },
		`read 0 records a second but was sent 25`:        func(tasks []task) { tasks[2].in = 0 },
		`read 10 records a second but was sent 25`:       func(tasks []task) { tasks[2].in = 10 },
		`read 25 records a second but was sent only 0`:   func(tasks []task) { tasks[1].out = 0 },
	} {
		tasks := slices.Clone(line)
		change(tasks)
		_, err := read(answerAt(60, 60, tasks...), answerAt(90, 90, tasks...))
		wantError(t, err, want)
	}
	_, err := flink.Read(strings.NewReader(before), strings.NewReader(after), &flink.Options{Core: -1})
	wantError(t, err, "must be positive")
}

func TestSavedJobs(t *testing.T) {
	dir := os.Getenv("EDGESCHED_DATA")
	if dir == "" {
		t.Skip("EDGESCHED_DATA does not name the folder of outside data")
	}
	for name, c := range map[string]struct {
		want  map[string]flow
		notes []string
	}{
		// It makes 2,000 rows a second, keeps a quarter, and sums them for 50 keys every second.
		"meters": {
			map[string]flow{"calc-2": {2, 2000, 545}, "windowaggregate-4": {2, 500, 169}, "calc-5": {2, 50, 185}, "totals-6-writer": {2, 50, 169}},
			[]string{"source-readings-1 reports no busy time", "calc-5 is nearly idle"},
		},
		"file-source": {want: map[string]flow{"source-lines-pace": {1, 184, 54}, "db-writer": {1, 184, 54}}},
		"finished-subtask": {
			want: map[string]flow{"source-numbers-pace": {1, 185, 21}, "db-writer": {1, 185, 21}, "archive-writer": {1, 185, 21}},
		},
		"finished-vertex": {
			map[string]flow{"source-readings": {1, 200, 114}, "enrich": {1, 200, 114}, "db-writer": {1, 200, 114}},
			[]string{`left out: vertex "Source: lookup" has finished`},
		},
		"idle-branch": {
			map[string]flow{"source-readings": {1, 200, 114}, "parse": {1, 200, 114}, "db-writer": {1, 200, 114}},
			[]string{`left out: vertex "rejects: Writer" is idle`},
		},
	} {
		t.Run(name, func(t *testing.T) {
			var answers [2]string
			for i, suffix := range []string{"-before.json", "-after.json"} {
				text, err := os.ReadFile(filepath.Join(dir, "flink", name+suffix))
				if err != nil {
					t.Fatal(err)
				}
				answers[i] = string(text)
			}
			m, err := read(answers[0], answers[1])
			if err != nil {
				t.Fatal(err)
			}
			wantFlows(t, m, c.want, 0.04)
			wantNotes(t, m, c.notes...)
			if name == "meters" && (m.Application.Operators[1].Window != time.Second || hasNote(m, "lower bound")) {
				t.Errorf("want a processing-time window of 1s in %+v", m)
			}
		})
	}
}
