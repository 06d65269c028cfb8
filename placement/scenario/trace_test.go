package scenario_test

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/scenario"
)

// byRows compares traces by their rows, wherever they came from.
var byRows = cmp.Comparer(func(a, b *placement.Trace) bool {
	if a == nil || b == nil {
		return a == b
	}
	x, y := a.Recording(), b.Recording()
	return slices.Equal(x.Times, y.Times) && slices.Equal(x.Weights, y.Weights) && slices.Equal(x.Sizes, y.Sizes)
})

func checkFileRoundTrip(t *testing.T, s *scenario.Scenario) (folder string) {
	t.Helper()
	folder = t.TempDir()
	path := filepath.Join(folder, "saved.json")
	must(t, scenario.WriteFile(path, s))
	if diff := cmp.Diff(s, readFile(t, path), byPoints, byRows, byName, cmpopts.IgnoreFields(*s, "Notes")); diff != "" {
		t.Errorf("(-written +read):\n%s", diff)
	}
	return folder
}

// recorded returns the path of a scenario with a source for each of the traces, beside log.csv.
func recorded(t testing.TB, log string, traces ...string) string {
	t.Helper()
	var apps []string
	for i, trace := range traces {
		apps = append(apps, fmt.Sprintf(`{"name": "a%d", "sla": "1s", "operators": [{"name": "o", "work": "1MI"}], "sources": [
{"name": "s", "switch": "x", "event_size": "1B", "trace": {%s}}]}`, i, trace))
	}
	text := `{"version": 4, "switches": [{"name": "x"}], "applications": [` + strings.Join(apps, ",") + "]}"
	return filepath.Join(folderWith(t, "log.csv", log, "s.json", text), "s.json")
}

const (
	timesOnly = `"file": "log.csv", "time": "at", "unit": "s"`
	weighted  = timesOnly + `, "weight": "load"`
	exact     = `, "resolution": "0s"`
)

func TestSourcesShareOneReadingOfAFile(t *testing.T) {
	s := readFile(t, recorded(t, "Monday\r\n\r\nLoad;At;n\r\n1,5;3;7\r\n2;1;8\r\n3;3;9\r\n4;2;10\r\n",
		weighted+exact, `"file": "./log.csv", "time": "at", "unit": "s", "size": "n"`+exact, weighted+exact))
	trace := func(i int) *placement.Trace { return s.Applications[i].Sources[0].Trace }
	times := []time.Duration{time.Second, 2 * time.Second, 3 * time.Second, 3 * time.Second}
	want := []*placement.Trace{
		newTrace(t, placement.Recording{Times: times, Weights: []float64{2, 4, 1.5, 3}}),
		newTrace(t, placement.Recording{Times: times, Sizes: []float64{8, 10, 7, 9}}),
	}
	notes := []string{"log.csv: the rows are not in the order of their times: sorted them"}
	if diff := cmp.Diff(want, []*placement.Trace{trace(0), trace(1)}, byRows) + cmp.Diff(notes, s.Notes); diff != "" {
		t.Error(diff)
	}
	if trace(0) != trace(2) || &trace(0).Recording().Times[0] != &trace(1).Recording().Times[0] {
		t.Error("the sources do not share the rows")
	}
	if files, _ := os.ReadDir(checkFileRoundTrip(t, s)); len(files) != 1 {
		t.Errorf("a trace that has a file was copied: %v", files)
	}
}

func TestBadTraces(t *testing.T) {
	for _, c := range []struct{ log, trace, want string }{
		{"", weighted, "the file is empty"},
		{"at,load\n", weighted, "log.csv: no records after the header on line 1"},
		{"at,load\n1,1\n", weighted, "log.csv: a trace needs at least 2 events"},
		{"at,cost\n1,1\n", weighted, `log.csv: line 1: the header lacks load; it is "at,cost"`},
		{"when,cost\n1,1\n", timesOnly, `with the columns at, but the file begins with "when,cost"`},
		{"at,load\n1,1\nnoon,1\n", weighted, `line 2, column 59: trace: log.csv: line 3: column at: "noon" is not a number`},
		{"at,load\n1,1\n2,NaN\n", weighted, `log.csv: line 3: column load: "NaN" is not a number`},
		{"at,load\n1,1\n2,1e999\n", weighted, `log.csv: line 3: column load: "1e999" is not a number`},
		{"at,load\n1,1\n2\n", weighted, "log.csv: line 3: column load is empty"},
		{"at,load\n1,1\n2,-1\n", weighted, "log.csv: line 3: column load: -1 is negative"},
		{"at,load\n1,0\n2,0\n", weighted, "log.csv: every weight in the trace is 0"},
		{"at\n1\n1\n", timesOnly, "log.csv: all 2 events of the trace have the same time"},
		{"", `"file": "gone.csv", "time": "at"`, "trace: gone.csv: open "},
		{"", `"file": ".", "time": "at"`, "it is not a plain file"},
	} {
		_, err := scenario.ReadFile(recorded(t, c.log, c.trace, c.trace))
		if err == nil || strings.Count(err.Error(), c.want) != 1 {
			t.Errorf("%q: got %v\nwant once: %s", c.log, err, c.want)
		}
	}
}

func TestTooManyCellsAreRefusedBeforeAnyIsRead(t *testing.T) {
	header, traces := "at", []string(nil)
	for i := range 500 {
		header, traces = fmt.Sprintf("%s,c%d", header, i), append(traces, fmt.Sprintf(`%s, "weight": "c%d"`, timesOnly, i))
	}
	_, err := scenario.ReadFile(recorded(t, header+strings.Repeat("\nx", 200_000), traces...))
	if want := "the sources use 501 columns of its 200000 rows; the limit is 100 million cells"; err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestTracesMadeInGoRoundTrip(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	var r placement.Recording
	for range 200 {
		r.Times = append(r.Times, time.Duration(rng.Int64N(1<<62)-1<<61)>>rng.IntN(60))
		r.Weights, r.Sizes = append(r.Weights, rng.ExpFloat64()*1e-9), append(r.Sizes, float64(rng.IntN(9000))/1000)
	}
	s := read(t, contents(t, ownSample))
	s.Applications[0].Sources[0].Trace = newTrace(t, r)
	s.Applications[1].Sources[1] = placement.Source{Name: "right", Switch: "core", Trace: s.Applications[0].Sources[0].Trace}
	checkRoundTrip(t, s)
	if files, _ := os.ReadDir(checkFileRoundTrip(t, s)); len(files) != 2 {
		t.Errorf("want the scenario and one CSV file, got %v", files)
	}
}

// BenchmarkReadTrace loads ten million rows of a date, a weight and a size, a tenth of them out of order.
func BenchmarkReadTrace(b *testing.B) {
	path := recorded(b, "", weighted+`, "size": "n"`)
	file, err := os.Create(filepath.Join(filepath.Dir(path), "log.csv"))
	must(b, err)
	out, rng := bufio.NewWriter(file), rand.New(rand.NewPCG(1, 2))
	fmt.Fprintln(out, "at,load,n")
	for i := range 10_000_000 {
		at := time.Unix(1.7e9, 0).Add(time.Duration(i-20*(rng.IntN(10)/9)) * ms)
		fmt.Fprintf(out, "%s,%d,%d\n", at.UTC().Format("2006-01-02 15:04:05.0000000"), rng.IntN(5000), rng.IntN(500))
	}
	must(b, out.Flush())
	must(b, file.Close())
	for b.Loop() {
		readFile(b, path)
	}
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	b.ReportMetric(float64(memory.Sys)/1e6, "MB")
}
