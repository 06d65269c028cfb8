package scenario_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/edgesched/edgesched/placement/scenario"
)

const shortSample = "testdata/short.yaml"

func TestYAMLReadsAsTheJSONThatItStandsFor(t *testing.T) {
	want := read(t, `{"version": 3, "description": "two\nlines <&>\n", "margin": {"rate": "5%", "work": "5%"},
"switches": [{"name": "007", "x": 10}, {"name": "north"}, {"name": "south"}],
"links": [{"from": "north", "to": "007", "delay": "1ms", "bandwidth": "1Gbps"}, {"from": "south", "to": "007", "delay": "1ms", "bandwidth": "1Gbps"}],
"hosts": [
  {"name": "north-box", "switch": "north", "kind": "box", "cpu": "8000MIPS", "cores": 4, "memory": "1GB", "power": {"idle": "1W", "max": "2W"}, "labels": {"each": "north", "fast": "true"}},
  {"name": "south-box", "switch": "south", "kind": "box", "cpu": "8000MIPS", "cores": 4, "memory": "1GB", "power": {"idle": "1W", "max": "2W"}, "labels": {"each": "south", "fast": "true"}},
  {"name": "$each", "switch": "007", "kind": "big box", "cpu": "3000MIPS", "memory": "1GB", "power": {"idle": "1W", "max": "2W"}}],
"applications": [
  {"name": "north", "sla": "1s", "sources": [{"name": "in", "switch": "north", "rate": "5/s", "event_size": "1kB"}], "operators": [
    {"name": "north-1", "work": "24MI"}, {"name": "north-2", "work": "24MI"}, {"name": "out", "work": "1.5MI", "pin": "north-box"}]},
  {"name": "south", "sla": "1s", "sources": [{"name": "in", "switch": "south", "rate": "5/s", "event_size": "1kB"}], "operators": [
    {"name": "south-1", "work": "24MI"}, {"name": "south-2", "work": "24MI"}, {"name": "out", "work": "1.5MI", "pin": "south-box"}]}]}`)
	sample := contents(t, shortSample)
	for name, text := range map[string]string{
		"clean": sample, "Windows": "\ufeff" + strings.ReplaceAll(sample, "\n", "\r\n"), "marked": "---\n" + sample + "---\n",
		"with a directive": "# by hand\n%YAML 1.2\n---\n" + sample,
	} {
		if diff := cmp.Diff(want, read(t, text)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
	checkRoundTrip(t, want)
}

func TestJSONIsYAMLToo(t *testing.T) {
	for _, path := range []string{ownSample, secondSample} {
		text := contents(t, path)
		if diff := cmp.Diff(read(t, text), read(t, "# a comment\n"+text), byPoints); diff != "" {
			t.Errorf("%s:\n%s", path, diff)
		}
	}
	flow := readFile(t, filepath.Join(folderWith(t, "a.YML", "{version: 1, switches: [{name: a}]}"), "a.YML"))
	repeated := read(t, `{"$schema": "s.json", "version": 1, "switches": [{"each": [1, "b"], "name": "s$each"}]}`)
	if got := fmt.Sprint(flow.Network.Switches[0].Name, repeated.Network.Switches[0].Name, repeated.Network.Switches[1].Name); got != "as1sb" {
		t.Errorf("got the switches %s", got)
	}
}

// Each of these is in an item that is repeated, or that others depend on.
var shortMistakes = []mistake{
	{"sla: 1s", "sla: 1", `line 25, column 10: sla: 1 has no unit; write it like "10ms"`},
	{"    sla: 1s\n", "", `line 23, column 5: applications: the field "sla" is missing`},
	{"{idle: 1W,", "{idle: 1,", `line 9, column 17: idle: 1 has no unit; write it like "25W"`},
	{"memory: 1GB", "memory: 1GB\n  colour: red", `line 9, column 3: hosts: unknown field "colour"`},
	{"sla: 1s", "sla: 1s\n    sla: 2s", "line 26, column 5: sla: the field is given twice"},
	{"cpu: 8000MIPS", "cpu: 8000", `cpu: 8000 has no unit`},
	{"12ms on box", "12ms", `work: a time needs the kind of host that it was measured on, as in "12ms on box"`},
	{"12ms on box", "12MI on box", `work: want work like "25MI" or "12ms on box"`},
	{"12ms on box", "12ms on bxo", `work: no host or accelerator is of the kind "bxo"; the kinds are ["big box" "box"]`},
	{"- {<<: *host, name: $each,", "- {<<: *host, name: b, switch: north, kind: box, cpu: 1MIPS}\n  - {<<: *host, name: $each,", `hosts of the kind "box" have cores of both 2000MIPS and 1MIPS`},
	{"version: 3", "version: 1", `margin: this needs "version": 3`},
	{"[$each-1, $each-2]", "first", "each: want names like [north, south]"},
	{"[$each-1, $each-2]", "[a, [b]]", "1..12, found a list"},
	{"name: in,", "name: [in],", "name: want one value, found a list"},
	{"    sla: 1s", "   sla: 1s", "line 25, column 4: not valid YAML"},
	{"    sla: 1s", "\tsla: 1s", `name: $each\n\tsla: 1s"`},
	{"sla: 1s", "sla: caf\xe9", "line 25, column 14: not valid YAML"},
	{"each: *sites\n    name: $each\n", "each: *stes\n", "line 23, column 11: not valid YAML: unknown anchor 'stes'"},
	{"sla: 1s", "sla: !include a", "line 25, column 10: sla: the tag !include is not supported"},
	{"sla: 1s", "sla: &a [*a]", "line 25, column 14: sla: the alias *a is inside its own anchor"},
	{"sla: 1s", "<<: *sites", "<<: want an object, as in <<: *name"},
	{"sla: 1s", "[a]: 1s", "line 25, column 5: the name of a field must be text"},
	{"margin:", "---\nmargin:", "line 7, column 1: a second YAML document begins"},

	{"pin: $each-box", "pin: box", `line 29, column 51: pin: unknown host "box"`},
	{"pin: $each-box", "pin: $each-bxo", `pin: unknown host "north-bxo"`},
	{"from: $each", "from: $each-x", `from: unknown switch "north-x"`},
	{"12ms on box", "-1MI", `work: want work like "25MI"`},
	{"name: $each-box", "name: box", `another host has the name "box"`},
}

func mistakesIn(text string) error {
	s, err := scenario.Read(strings.NewReader(text))
	if err != nil {
		return err
	}
	_, err = s.Problem(nil)
	return err
}

func TestOneMistakeGivesOneError(t *testing.T) {
	checkOneErrorEach(t, contents(t, shortSample), shortMistakes)
}

func checkOneErrorEach(t *testing.T, sample string, mistakes []mistake) {
	t.Helper()
	for _, m := range mistakes {
		err := mistakesIn(strings.Replace(sample, m.old, m.replacement, 1))
		if err == nil || !strings.Contains(err.Error(), m.want) || strings.Contains(err.Error(), "\n") || strings.Contains(err.Error(), "again") {
			t.Errorf("with %q for %q: got %v\nwant only %s", m.replacement, m.old, err, m.want)
		}
	}
}

func TestAMistakeThatIsTypedOftenIsToldOnce(t *testing.T) {
	const want = `line 3, column 16: x: want a finite number, found "west" (again on line 4, 5)`
	err := mistakesIn("version: 1\nswitches:\n" + "- {name: a, x: west}\n- {name: b, x: west}\n- {name: c, x: west}\n")
	if err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestDifferentMistakesAreAllTold(t *testing.T) {
	s := read(t, contents(t, shortSample))
	s.Applications[0].Operators[2].Pin, s.Applications[1].Operators[2].Pin = "gate", "rack"
	s.Applications[0].Operators[0].Work, s.Applications[0].Operators[1].Memory = -1, -1
	_, err := s.Problem(nil)
	if err == nil || strings.Count(err.Error(), "\n") != 3 {
		t.Errorf("got %v; want four mistakes", err)
	}
}

func TestAnItemMayRepeatVeryOften(t *testing.T) {
	s := read(t, `{"version": 1, "switches": [{"each": ["1..99999", "z"], "name": "$each"}]}`)
	if all := s.Network.Switches; len(all) != 100_000 || all[len(all)-1].Name != "z" {
		t.Errorf("got %d switches", len(all))
	}
}

func TestExpansionStopsAtTheLimit(t *testing.T) {
	if testing.Short() {
		t.Skip("it fills the limit, which is slow under the race detector")
	}
	aliases, merges := "x-0: &a0 [x]\n", "x-0: &a0 {a: b}\n"
	for i := range 70 {
		aliases += fmt.Sprintf("x-%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
		merges += fmt.Sprintf("x-%d: &a%[1]d {<<: [*a%d, *a%[2]d]}\n", i+1, i)
	}
	const head = "version: 3\nswitches: []\n"
	many, long := "["+strings.Repeat("a, ", 3000)+"]", strings.Repeat("$each", 1000)
	for text, want := range map[string]string{
		head + aliases: "with every alias written out, the file would pass the limit of 64 MiB",
		head + merges:  "with every alias written out",
		head + "applications: [{each: " + many + ", operators: [{each: " + many + ", name: $each}]}]":                                 `with every "each" written out`,
		head + "applications: [{each: [" + strings.Repeat("a", 1000) + "], operators: [{each: [" + long + "], name: " + long + "}]}]": `with every "each" written out`,
		head + strings.Repeat("# padding\n", 1<<20):     "limit of 8 MiB for YAML",
		head + "hosts: " + strings.Repeat("[", 100_000): "not valid YAML",
	} {
		if _, err := scenario.Read(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60s: got %v, want %s", text, err, want)
		}
	}
}
