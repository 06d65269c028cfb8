package scenario_test

import (
	"bytes"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/text/encoding/unicode"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/scenario"
	"github.com/edgesched/edgesched/power"
	"github.com/edgesched/edgesched/topology"
)

const (
	ownSample     = "testdata/version1.json"
	datasetSample = "testdata/edgesimpy.json"
)

var byPoints = cmp.Transformer("Points", (*power.Table).Points)

// byName takes a nil latency model for the one that it stands for.
var byName = cmp.FilterPath(func(p cmp.Path) bool { return p.String() == "Latency" }, cmp.Transformer("Name", func(m latency.Model) string {
	name, _ := latency.NameOf(m)
	return name
}))

func contents(t testing.TB, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func read(t testing.TB, text string) *scenario.Scenario {
	t.Helper()
	s, err := scenario.Read(strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func written(t testing.TB, s *scenario.Scenario) string {
	t.Helper()
	var out strings.Builder
	if err := scenario.Write(&out, s); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func checkRoundTrip(t *testing.T, s *scenario.Scenario) {
	t.Helper()
	if diff := cmp.Diff(s, read(t, written(t, s)), byPoints, byRows, byName, cmpopts.IgnoreFields(*s, "Notes")); diff != "" {
		t.Errorf("(-written +read):\n%s", diff)
	}
}

// A mistake is one replacement in a sample, and what Read must say about it.
type mistake struct{ old, replacement, want string }

func checkMistakes(t *testing.T, path string, mistakes []mistake) {
	t.Helper()
	sample := contents(t, path)
	for _, m := range mistakes {
		_, err := scenario.Read(strings.NewReader(strings.Replace(sample, m.old, m.replacement, 1)))
		if err == nil || !strings.Contains(err.Error(), m.want) {
			t.Errorf("with %s for %s: got %v\nwant %s", m.replacement, m.old, err, m.want)
		}
	}
}

func TestVersion1(t *testing.T) {
	table, err := power.NewTable(power.Point{Utilization: 0, Power: 5}, power.Point{Utilization: 1, Power: 9})
	if err != nil {
		t.Fatal(err)
	}
	want := &scenario.Scenario{
		Description: "Every field of version 1. Never change this file: it shows that old files keep opening.",
		Latency:     latency.Paper{},
		Network: topology.Spec{
			Switches: []topology.Switch{{Name: "café", X: -1.5, Y: 2}, {Name: "core"}},
			Links:    []topology.Link{{From: "café", To: "core", Delay: 10 * time.Millisecond, Bandwidth: 1e8}},
			Hosts: []topology.Host{
				{Name: "a", Switch: "café", Kind: "box", CPU: 2750, Memory: 64e9, Power: power.Linear{Idle: 45, Max: 276}},
				{Name: "b", Switch: "core", CPU: 1000, Memory: 1e9, Power: power.Square{Idle: 1, Max: 2}},
				{Name: "c", Switch: "core", CPU: 1000, Memory: 1e9, Power: power.Cubic{Max: 2.5}},
				{Name: "d", Switch: "core", CPU: 1000, Memory: 1e9, Power: table},
			},
		},
		Applications: []placement.Application{
			placement.Chain("chain", 80*time.Millisecond, placement.Source{Name: "camera", Switch: "café", Rate: 30, EventSize: 50e3},
				placement.Operator{Name: "detect", Work: 0.09, Memory: 80e6, Selectivity: 0.5, SizeRatio: 0.1},
				placement.Operator{Name: "alert", Work: 1, Pin: "b"}),
			{
				Name: "join", SLA: 90 * time.Second,
				Sources:   []placement.Source{{Name: "left", Switch: "café", Rate: 1, EventSize: 1e3}, {Name: "right", Switch: "core", Rate: 0.5}},
				Operators: []placement.Operator{{Name: "merge", Work: 2}},
				Streams:   []placement.Stream{{From: "left", To: "merge", Rate: 7, EventSize: 64}, {From: "right", To: "merge"}},
			},
		},
	}
	sample := contents(t, ownSample)
	if diff := cmp.Diff(want, read(t, sample), byPoints); diff != "" {
		t.Errorf("read (-want +got):\n%s", diff)
	}
	if diff := cmp.Diff(sample, written(t, want)); diff != "" {
		t.Errorf("written (-want +got):\n%s", diff)
	}
	if _, err := want.Problem(nil); err != nil {
		t.Error(err)
	}
}

func TestHoweverSaved(t *testing.T) {
	for _, path := range []string{ownSample, secondSample, datasetSample} {
		clean := contents(t, path)
		utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
		if err != nil {
			t.Fatal(err)
		}
		for name, text := range map[string]string{
			"BOM":        "\ufeff" + clean,
			"UTF-16":     utf16,
			"CRLF":       strings.ReplaceAll(clean, "\n", "\r\n"),
			"compact":    strings.NewReplacer("\n", "", "  ", "", `": `, `":`, `, "`, `,"`).Replace(clean),
			"loose":      "\n\t" + strings.NewReplacer(`": `, "\"\t:\n", `, "`, " \n,\t\"", "},", " } ,").Replace(clean) + "\n\n",
			"escapes":    strings.NewReplacer("é", `\u00e9`, "/s", `\/s`, `"name"`, `"n\u0061me"`).Replace(clean),
			"case":       strings.NewReplacer(`"name"`, `"Name"`, `"cubic"`, `"CUBIC"`, "MI\"", "mi\"").Replace(clean),
			"unit apart": strings.NewReplacer("10ms", "10 ms", "45W", "45\u00a0W", "64GB", " 64 GB ").Replace(clean),
			"float ids":  strings.NewReplacer(`"id": 7,`, `"id": 7.0,`, `"id": 11}`, `"id": 1.1e1}`).Replace(clean),
			"defaults":   strings.NewReplacer(`"curve": "linear", `, "", `"work": "2MI"`, `"work": "2MI", "pin": null`).Replace(clean),
		} {
			if diff := cmp.Diff(read(t, clean), read(t, text), byPoints); diff != "" {
				t.Errorf("%s, %s:\n%s", path, name, diff)
			}
		}
	}
}

func TestRoundTrip(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	anyNumber := func() float64 { return math.Float64frombits(rng.Uint64N(math.Float64bits(math.MaxFloat64))) }
	for seed := range uint64(30) {
		s, _ := generate(t, options{Seed: seed, Grid: 3, Occupancy: rng.Float64()})
		checkRoundTrip(t, s)

		link, host, app := &s.Network.Links[0], &s.Network.Hosts[0], &s.Applications[0]
		link.Delay, link.Bandwidth = time.Duration(rng.Int64()>>(2*seed)), topology.BitRate(anyNumber())
		host.CPU, host.Memory, host.Power = topology.MIPS(anyNumber()), topology.Bytes(rng.Int64()), power.Cubic{Max: power.Watts(anyNumber())}
		host.Kind = "<\"NaN\\ Infinity\n\x00\u2028😀"
		app.Sources[0].Rate, app.Operators[0].Work, app.Operators[0].Selectivity = anyNumber(), anyNumber(), anyNumber()
		app.Streams[seed%4].Rate = anyNumber()
		checkRoundTrip(t, s)
		app.Streams = nil // which must not come back as a chain
		checkRoundTrip(t, s)
	}
}

var ownMistakes = []mistake{
	{`"version": 1`, `"version": 5, "news": 1`, "line 2, column 14: version: the file has format version 5, and this release reads up to 4"},
	{`"version": 1`, `"version": 0`, "version: want a version from 1 on, found 0"},
	{`"version": 1,`, ``, `line 1, column 1: the field "version" is missing`},
	{`"links"`, `"edges"`, `line 8, column 3: unknown field "edges"; the fields here are version, description, model,`},
	{`"delay"`, `"dealy"`, "line 9, column 5: links: the field \"delay\" is missing\nline 9, column 36: links: unknown field \"dealy\""},
	{`"x": -1.5`, `"x": 1, "X": 2`, "line 5, column 30: x: the field is given twice"},
	{`"10ms"`, `"10"`, `line 9, column 45: delay: 10 has no unit; write it like "10ms"`},
	{`"10ms"`, `"1 0ms"`, `is not a number with a unit, such as "10ms"`},
	{`"10ms"`, `"10,5ms"`, `is not a number with a unit, such as "10ms"`},
	{`"10ms"`, `null`, `the field "delay" is missing`},
	{`"100Mbps"`, `100`, `bandwidth: 100 has no unit`},
	{`"100Mbps"`, `"100MBps"`, "could mean bits or bytes"},
	{`"64GB"`, `"64"`, `memory: 64 has no unit`},
	{`"45W"`, `45`, "idle: 45 has no unit"},
	{`"45W"`, `"45VA"`, `idle: "45VA" has the unknown unit "VA"; write it like "25W"`},
	{`"0.09MI"`, `"0.09MIPS"`, `work: want work like "25MI"`},
	{`"30/s"`, `"1e999/s"`, `rate: "1e999/s" is too large`},
	{`-1.5`, `-Infinity`, "x: want a finite number, found -Infinity"},
	{`-1.5`, `"1"`, `x: want a number without quotes, found "1"`},
	{`"core"}`, `"café"}`, `line 6, column 14: name: another switch has the name "café"`},
	{`"to": "core"`, `"to": "cor"`, `line 9, column 28: to: unknown switch "cor"`},
	{`"pin": "b"`, `"pin": "e"`, `pin: unknown host "e"`},
	{`"to": "merge"`, `"to": "alert"`, `to: "join" has no source or operator "alert"`},
	{`"64GB"`, `"-64GB"`, "memory: it cannot be negative"},
	{`"idle": "45W", `, ``, `power: with "max", the field "idle" is needed`},
	{`"table"`, `"linear"`, `power: want either "idle" and "max", or the curve "table" with "points"`},
	{`"café"`, "\"caf\xe9\"", "line 5, column 14: name: want a file that is saved as UTF-8"},
	{`{"name": "core"}`, `"core"`, `switches: want an object in { }, found "core"`},
	{`{"name": "core"}`, `null`, `switches: want an object in { }, found null`},
	{`{"name": "core"}`, `{"name": "core"},`, "line 7, column 3: not valid JSON"},
	{`{"name": "core"}`, strings.Repeat("1,", 99) + "1", "stopped after 20 mistakes"},
	{`"square"`, `"quadratic"`, `curve: want "linear" or "square" or "cubic" or "table"`},
	{`"utilization": 1`, `"utilization": 100`, "line 15, column 111: points: "},
	{`"selectivity": 0.5`, `"selectivity": 0`, "selectivity: it cannot be zero"},
	{`"size_ratio": 0.1`, `"size_ratio": 0`, "size_ratio: it cannot be zero"},
	{`"30/s"`, `"0/s"`, `rate: this needs "version": 4`},
	{`"7/s"`, `"0/s"`, "rate: it cannot be zero"},
	{`"64B"`, `"0B"`, "event_size: it cannot be zero"},
	{`"streams"`, `"flows"`, "is a chain, which has one source, not 2"},
}

func TestMistakes(t *testing.T) {
	checkMistakes(t, ownSample, ownMistakes)
	for text, want := range map[string]string{
		" \n":                   "the file is empty",
		"[1]":                   "unknown format: expected a scenario",
		"null":                  "unknown format: expected a scenario",
		`{"base_stations": []}`: `an EdgeSimPy dataset (JSON with "NetworkSwitch"`,
		`{"version": 1, "nodes": [], "links": []}`: "unknown format: expected a scenario",
		`{"version": "2", "switches": []}`:         "unknown format: expected a scenario",
		"// by hand\n{}":                           "line 1, column 1: not valid JSON: invalid character '/'",
		"<graphml/>":                               "GraphML holds only a network",
		"graph [ node [ id 0 ] ]":                  "unknown format: expected a scenario",
		"from,to\na,b":                             "unknown format: expected a scenario",
		`{"version": 1`:                            "line 1, column 13: not valid JSON",
		`{"version": 1NaN, "switches": []}`:        "version: want a finite number, found 1NaN",
		`{"version": 1} {}`:                        "line 1, column 16: not valid JSON",
		strings.Repeat(`{"a":`, 100000):            "exceeded max depth",
		strings.Repeat(`{"a":`, 99) + "1" + strings.Repeat("}", 99): "more than 50 deep",
	} {
		if _, err := scenario.Read(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: got %v, want %s", text, err, want)
		}
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestEndlessInput(t *testing.T) {
	if testing.Short() {
		t.Skip("it fills the limit, which is slow under the race detector")
	}
	if _, err := scenario.Read(endless{}); err == nil || !strings.Contains(err.Error(), "limit of 256 MiB") {
		t.Errorf("got %v, want the size limit", err)
	}
}

type (
	ownCurve struct{ power.Linear }
	ownModel struct{ latency.Queueing }
)

func TestWriteRefuses(t *testing.T) {
	for want, change := range map[string]func(*scenario.Scenario){
		`hosts "a": curve: want "linear" or "square" or "cubic" or "table", found "scenario_test.ownCurve"`: func(s *scenario.Scenario) { s.Network.Hosts[0].Power = ownCurve{} },
		`found "<nil>"`: func(s *scenario.Scenario) { s.Network.Hosts[1].Power = nil },
		`applications "join": streams "left": rate: "NaN/s" is not a number`: func(s *scenario.Scenario) { s.Applications[1].Streams[0].Rate = math.NaN() },
		`links "café": bandwidth: "+Infbps" is not a number`:                 func(s *scenario.Scenario) { s.Network.Links[0].Bandwidth *= 1e308 },
		`model: want "paper" or "queueing", found "scenario_test.ownModel"`:  func(s *scenario.Scenario) { s.Latency = ownModel{} },
		`found "*power.Linear"`:                     func(s *scenario.Scenario) { s.Network.Hosts[1].Power = (*power.Linear)(nil) },
		`operators "merge": replicas: want a count`: func(s *scenario.Scenario) { s.Applications[1].Operators[0].Replicas = -2 },
		`operator "merge" has a chosen setting`:     func(s *scenario.Scenario) { s.Applications[1].Operators[0].Choices.Chosen.Replicas = 2 },
		`switches "core": x: want a finite number`:  func(s *scenario.Scenario) { s.Network.Switches[1].X = math.Inf(1) },
		`"description":" is not UTF-8`:              func(s *scenario.Scenario) { s.Description = "\xff" },
	} {
		s := read(t, contents(t, ownSample))
		change(s)
		var out bytes.Buffer
		if err := scenario.Write(&out, s); err == nil || !strings.Contains(err.Error(), want) || out.Len() > 0 {
			t.Errorf("wrote %d bytes with the error %v, want none with %s", out.Len(), err, want)
		}
	}
}

func addSeeds(f *testing.F) {
	f.Add(stores)
	f.Add(strings.Replace(stores, "applications:", "timeline: [{at: 1s, fail: [hub, s08]}]\napplications:", 1))
	for path, mistakes := range map[string][]mistake{ownSample: ownMistakes, secondSample: secondMistakes, thirdSample: thirdMistakes, fourthSample: nil, shortSample: shortMistakes, datasetSample: datasetMistakes} {
		sample := contents(f, path)
		f.Add(sample)
		for _, m := range mistakes {
			f.Add(strings.Replace(sample, m.old, m.replacement, 1))
		}
	}
}

func FuzzRead(f *testing.F) {
	addSeeds(f)
	f.Fuzz(func(t *testing.T, text string) {
		s, err := scenario.Read(strings.NewReader(text))
		if err != nil {
			return
		}
		if _, err := s.Problem(nil); err == nil || scenario.Write(io.Discard, s) == nil {
			checkRoundTrip(t, s)
		}
	})
}

func FuzzReadNetwork(f *testing.F) {
	addSeeds(f)
	f.Fuzz(func(t *testing.T, text string) {
		network, err := scenario.ReadNetwork(strings.NewReader(text), nil)
		s, wholeErr := scenario.Read(strings.NewReader(text))
		if wholeErr != nil {
			return
		}
		if err != nil {
			t.Fatalf("the scenario reads, but not its network: %v", err)
		}
		s.Network.Hosts = nil
		if diff := cmp.Diff(s.Network, network.Spec); diff != "" {
			t.Error(diff)
		}
	})
}

func TestASyntaxErrorNamesTheWholeCharacter(t *testing.T) {
	const want = `line 1, column 2: not valid JSON: invalid character '“'`
	if _, err := scenario.Read(strings.NewReader(`{“version”: 1}`)); err == nil || err.Error() != want {
		t.Errorf("got %v; want %s", err, want)
	}
}
