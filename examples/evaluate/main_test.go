package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/scenario"
	"github.com/edgesched/edgesched/topology"
)

const pair = "testdata/pair.json"

type reply struct {
	Error string
	score
}

func line(decode, detect string) string {
	return fmt.Sprintf(`{"assignments": [{"application": "cam", "operator": "decode", "host": %q}, `+
		`{"application": "cam", "operator": "detect", "host": %q}]}`, decode, detect)
}

func replies(t *testing.T, output []byte) (all []reply) {
	t.Helper()
	for text := range bytes.Lines(output) {
		var r reply
		if err := json.Unmarshal(text, &r); err != nil {
			t.Fatalf("%v in %s", err, text)
		}
		all = append(all, r)
	}
	return all
}

func ask(t *testing.T, input string, args ...string) []reply {
	t.Helper()
	var stdout, stderr bytes.Buffer
	if status := run(append(args, "-scenario", pair), strings.NewReader(input), &stdout, &stderr); status != 0 {
		t.Fatalf("exit status %d: %s", status, &stderr)
	}
	return replies(t, stdout.Bytes())
}

func TestAnswersBeforeTheNextLine(t *testing.T) {
	stdin, requests := io.Pipe()
	answers, stdout := io.Pipe()
	status := make(chan int)
	go func() { status <- run([]string{"-scenario", pair}, stdin, stdout, io.Discard) }()
	fmt.Fprintln(requests, line("pole", "rack"))
	got, _ := bufio.NewReader(answers).ReadString('\n')
	// 8 ms to decode, 10 + 8 ms on the link, and 6 + 2 ms on the shared rack.
	const want = `{"feasible":true,"excess":0,"violations":0,"power_w":101,"applications":[{"name":"cam","sla_ms":50,"latency_ms":34}]}` + "\n"
	if err := requests.Close(); err != nil || got != want || <-status != 0 {
		t.Errorf("got %s", got)
	}
}

func TestExcessGrowsWithTheOverload(t *testing.T) {
	r := ask(t, strings.Join([]string{line("rack", "rack"), line("pole", "pole"), line("chip", "chip")}, "\n"))
	if !r[0].Feasible || r[1].Feasible || r[1].Excess <= 0 || r[2].Excess <= r[1].Excess || r[2].Power == 0 {
		t.Errorf("got %+v", r)
	}
}

func TestCostIsGivenIfAnythingHasAPrice(t *testing.T) {
	for _, tt := range []struct {
		rent        topology.Price
		electricity topology.Tariff
		decode      string
		want        float64
	}{{0.5, 0, "pole", 0.5}, {0.5, 0, "rack", 0}, {0, 2, "pole", 0.202}, {0.5, 2, "pole", 0.702}} {
		s, err := scenario.ReadFile(pair)
		if err != nil {
			t.Fatal(err)
		}
		s.Network.Hosts[1].Price, s.Electricity = tt.rent, tt.electricity
		p, err := s.Problem(nil)
		if err != nil {
			t.Fatal(err)
		}
		var out bytes.Buffer
		if err := serve(p, strings.NewReader(line(tt.decode, "rack")), &out); err != nil {
			t.Fatal(err)
		}
		if got := replies(t, out.Bytes())[0].Cost; got == nil || math.Abs(*got-tt.want) > 1e-9 {
			t.Errorf("%+v: got %s", tt, &out)
		}
	}
}

func TestFlags(t *testing.T) {
	r := ask(t, line("rack", "rack"), "-switch-off", "-model", "queueing")[0]
	if r.Power != 100 || r.Applications[0].Latency == nil {
		t.Errorf("got %+v", r)
	}
	if r := ask(t, line("chip", "chip"), "-model", "queueing")[0]; r.Applications[0].Latency != nil || r.Violations != 1 {
		t.Errorf("an endless latency gave %+v", r)
	}
	var out strings.Builder
	run([]string{"-scenario", pair, "-list"}, nil, &out, &out)
	const want = `{"hosts":["chip","pole","rack"],"operators":[{"application":"cam","operator":"decode"},{"application":"cam","operator":"detect"}]}` + "\n"
	if diff := cmp.Diff(want, out.String()); diff != "" {
		t.Error(diff)
	}
	for args, want := range map[string]int{"": 2, "-scenario a b": 2, "-scenario a -model fluid": 2, "-scenario missing.json": 1, "-help": 0} {
		if got := run(strings.Fields(args), nil, io.Discard, io.Discard); got != want {
			t.Errorf("%q: exit status %d, want %d", args, got, want)
		}
	}
}

func TestBadLineGetsAnErrorAndTheNextAnAnswer(t *testing.T) {
	good := line("pole", "rack")
	for bad, want := range map[string]string{
		"":                                       "not one line of JSON",
		good[:30]:                                "not one line of JSON",
		good + good:                              "not one line of JSON",
		"null":                                   "no assignments",
		`{"assignment": []}`:                     "no assignments",
		"[1]":                                    "unexpected array",
		`{"assignments": [7]}`:                   "unexpected number",
		`{"assignments": []}`:                    "cam/decode has no host",
		strings.Replace(good, "host", "hots", 1): `unknown host ""`,
		line("pole", "desk"):                     `unknown host "desk"`,
		line("pole", strings.Repeat("x", 100_000)):     "unknown host",
		strings.Replace(good, "detect", "decode", 1):   "assigned twice",
		strings.Replace(good, "detect", "classify", 1): "cam/classify is not an operator",
	} {
		r := ask(t, "\ufeff"+good+"\r\n"+bad+"\n"+good)
		if len(r) != 3 || !r[0].Feasible || !r[2].Feasible || !strings.HasPrefix(r[1].Error, "line 2: ") || !strings.Contains(r[1].Error, want) {
			t.Errorf("%.80s: got %+v, want %q", bad, r, want)
		}
	}
}

// randomLines returns requests for the paper's scenario, spaced as Python writes them.
func randomLines(tb testing.TB, n int) (p *placement.Problem, placements [][]placement.Assignment, text []byte) {
	tb.Helper()
	s, err := scenario.Generate(nil)
	if err == nil {
		p, err = s.Problem(nil)
	}
	if err != nil {
		tb.Fatal(err)
	}
	rng := rand.New(rand.NewPCG(1, 2))
	for range n {
		var (
			all   []placement.Assignment
			items []string
		)
		for _, app := range s.Applications {
			for _, op := range app.Operators {
				host := op.Pin
				if host == "" {
					host = s.Network.Hosts[rng.IntN(len(s.Network.Hosts))].Name
				}
				all = append(all, placement.Assignment{Application: app.Name, Operator: op.Name, Host: host})
				items = append(items, fmt.Sprintf(`{"application": %q, "operator": %q, "host": %q}`, app.Name, op.Name, host))
			}
		}
		placements, text = append(placements, all), fmt.Appendf(text, "{\"assignments\": [%s]}\n", strings.Join(items, ", "))
	}
	return p, placements, text
}

func TestAgreesWithTheLibrary(t *testing.T) {
	p, placements, text := randomLines(t, 200)
	var out bytes.Buffer
	if err := serve(p, bytes.NewReader(text), &out); err != nil {
		t.Fatal(err)
	}
	kinds := map[bool]int{}
	for i, got := range replies(t, out.Bytes()) {
		want, err := placement.Evaluate(p, placements[i])
		if got.Feasible != (err == nil) || got.Feasible && (got.Violations != want.Violations || got.Power != float64(want.Power)) {
			t.Errorf("line %d: got %+v, and the library the error %v", i+1, got, err)
		}
		kinds[got.Feasible]++
	}
	if kinds[true] == 0 || kinds[false] == 0 {
		t.Errorf("the placements were all alike: %v", kinds)
	}
}

func TestDocsShowTheClient(t *testing.T) {
	client, err := os.ReadFile("client.py")
	docs, docsErr := os.ReadFile("../../docs/experiments.md")
	if err != nil || docsErr != nil || !bytes.Contains(docs, client) {
		t.Errorf("docs/experiments.md does not hold client.py: %v, %v", err, docsErr)
	}
}

// The target is 5,000 lines a second.
func BenchmarkServe(b *testing.B) {
	const lines = 200
	p, _, text := randomLines(b, lines)
	for b.Loop() {
		if err := serve(p, bytes.NewReader(text), io.Discard); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(b.N*lines)/b.Elapsed().Seconds(), "lines/s")
}

func TestAPlacementFileIsARequest(t *testing.T) {
	var file strings.Builder
	err := scenario.WritePlacement(&file, []placement.Assignment{
		{Application: "cam", Operator: "decode", Host: "pole"}, {Application: "cam", Operator: "detect", Host: "pole"},
	})
	if err != nil {
		t.Fatal(err)
	}
	got := ask(t, file.String()+line("pole", "pole")+"\n"+strings.Replace(file.String(), `"version": 1`, `"version": 3`, 1))
	if got[0].Error != "" || !cmp.Equal(got[0].score, got[1].score, cmp.AllowUnexported(application{})) || !strings.Contains(got[2].Error, "version 3") {
		t.Errorf("got %+v", got)
	}
}

func TestSettingsFeesAndTheSLAsOfSinks(t *testing.T) {
	chosen := placement.Setting{Replicas: 2, Count: 4, Within: 50 * time.Millisecond}
	var file strings.Builder
	err := scenario.WritePlacement(&file, []placement.Assignment{
		{Application: "cam", Operator: "detect#1", Host: "vm", Setting: chosen}, {Application: "cam", Operator: "detect#2", Host: "vm", Setting: chosen},
	})
	if err != nil {
		t.Fatal(err)
	}
	input := `{"assignments": [{"application": "cam", "operator": "detect", "host": "vm"}]}` + "\n" + file.String() +
		strings.Replace(file.String(), `"version": 2, `, "", 1) + strings.ReplaceAll(file.String(), `"count": 4`, `"count": 5`)
	var stdout bytes.Buffer
	run([]string{"-scenario", "testdata/shop.yaml"}, strings.NewReader(input), &stdout, io.Discard)
	r := replies(t, stdout.Bytes())
	first, batched := r[0], r[1]
	if first.Settings[0].Setting != (setting{1, 1, "50ms"}) || batched.Settings[0].Setting != (setting{2, 4, "50ms"}) {
		t.Fatalf("got %s", &stdout)
	}
	// Most events wait out the batch's 50 ms. 100 kB a second are 0.36 GB an hour.
	if wait := *batched.Applications[0].Latency - *first.Applications[0].Latency; wait < 35 || wait > 60 || math.Abs(first.Fees-0.0324) > 1e-9 || *first.Cost != first.Fees {
		t.Errorf("batches add %v ms, and the fees are %v of %v", wait, first.Fees, *first.Cost)
	}
	if slas := first.Applications[0].SLAs; len(slas) != 2 || slas[1].End != "count" || *slas[1].SLA != 5000 {
		t.Errorf("the sinks have %+v", slas)
	}
	if !strings.Contains(r[2].Error, `needs "version": 2`) || !strings.Contains(r[3].Error, "choices do not allow") {
		t.Errorf("the errors are %q and %q", r[2].Error, r[3].Error)
	}
}
