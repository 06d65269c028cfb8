package main

import (
	"context"
	"encoding/csv"
	"encoding/json"
	"encoding/xml"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

const (
	paperPlacers = "lapse,aels,aels-pa,storm,storm-la"
	camera       = "scenarios/camera.json"
	towns        = "../../topology/graphml/testdata/towns.graphml"
	dataset      = "../../placement/scenario/testdata/edgesimpy.json"
)

// compare runs the program and checks its exit status.
func compare(t *testing.T, wantStatus int, args ...string) (stdout, stderr string) {
	t.Helper()
	var out, messages strings.Builder
	if status := run(t.Context(), args, &out, &messages); status != wantStatus {
		t.Fatalf("%v: exit status %d, want %d\n%s", args, status, wantStatus, &messages)
	}
	return out.String(), messages.String()
}

type result struct {
	Placer       string
	Violations   int
	Power        float64 `json:"power_w"`
	Error        string
	Proven       bool
	Applications []struct {
		Name        string
		Latency     float64 `json:"latency_ms"`
		Assignments []struct{ Operator, Host string }
	}
}

func results(t *testing.T, text string) []result {
	t.Helper()
	var document struct{ Results []result }
	if err := json.Unmarshal([]byte(text), &document); err != nil {
		t.Fatal(err)
	}
	return document.Results
}

func contents(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// edited returns a copy of a file with replacements made.
func edited(t *testing.T, path string, oldNew ...string) string {
	t.Helper()
	copied := filepath.Join(t.TempDir(), "input")
	if err := os.WriteFile(copied, []byte(strings.NewReplacer(oldNew...).Replace(contents(t, path))), 0o666); err != nil {
		t.Fatal(err)
	}
	return copied
}

func wantIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in\n%s", part, text)
		}
	}
}

// svgText returns the text that a figure shows, and fails unless it is sound XML.
func svgText(t *testing.T, path string) (text string) {
	t.Helper()
	svg := contents(t, path)
	if strings.Contains(svg, "NaN") || strings.Contains(svg, "Inf") {
		t.Errorf("%s has a number that is not finite", path)
	}
	for decoder := xml.NewDecoder(strings.NewReader(svg)); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return text
		} else if err != nil {
			t.Fatalf("%s: %v", path, err)
		}
		if data, ok := token.(xml.CharData); ok && strings.TrimSpace(string(data)) != "" {
			text += string(data) + "\n"
		}
	}
}

func TestNoArguments(t *testing.T) {
	stdout, stderr := compare(t, 0)
	if want := "compare: " + overloadHint + "\n"; !strings.HasSuffix(stderr, want) {
		t.Errorf("the messages are %q, want %q", stderr, want)
	}
	wantIn(t, stdout, "81 switches, 208 links, 25 hosts, 8 applications", "power (W)", "\nlapse ", "\naels ", "\naels-pa ", "\nstorm ", "\nstorm-la ", "\nsearch ")
	if strings.Contains(stdout, "exact") || strings.Contains(stdout, "verified") {
		t.Error("exact or verified ran unasked")
	}
}

func TestPaperScenario(t *testing.T) {
	dir := os.Getenv("EDGESCHED_DATA")
	if dir == "" {
		t.Skip("EDGESCHED_DATA is not set")
	}
	want := results(t, contents(t, filepath.Join(dir, "lapse/expected.json")))
	var placers []string
	for _, r := range want {
		placers = append(placers, r.Placer)
	}
	stdout, _ := compare(t, 0, "-scenario", filepath.Join(dir, "lapse/dataset.json"), "-placers", strings.Join(placers, ","), "-json")
	if diff := cmp.Diff(want, results(t, stdout), cmpopts.EquateApprox(0, 1e-4)); diff != "" {
		t.Error(diff)
	}
}

func TestShippedScenarios(t *testing.T) {
	for path, watts := range map[string]float64{camera: 180.23, "scenarios/fork-join.json": 232.50} {
		stdout, _ := compare(t, 0, "-scenario", path, "-placers", "exact", "-json")
		want := []result{{Placer: "exact", Power: watts, Proven: true}}
		if diff := cmp.Diff(want, results(t, stdout), cmpopts.IgnoreFields(result{}, "Applications"), cmpopts.EquateApprox(0, 0.01)); diff != "" {
			t.Errorf("%s: %s", path, diff)
		}
	}
}

func TestSavedScenarioGivesTheSameResults(t *testing.T) {
	for _, source := range [][]string{{"-grid", "5", "-occupancy", "0.4"}, {"-network", towns}, {"-scenario", dataset}} {
		saved, common := filepath.Join(t.TempDir(), "saved.json"), []string{"-placers", paperPlacers, "-seed", "7", "-json"}
		first, _ := compare(t, 0, append(append(source, "-save", saved), common...)...)
		second, _ := compare(t, 0, append(common, "-scenario", saved)...)
		if diff := cmp.Diff(results(t, first), results(t, second)); diff != "" {
			t.Errorf("%v: %s", source, diff)
		}
	}
}

func TestNetwork(t *testing.T) {
	saved := filepath.Join(t.TempDir(), "saved.json")
	stdout, stderr := compare(t, 0, "-network", edited(t, towns, "<?xml", "\ufeff<?xml", "\n", "\r\n"),
		"-default-delay", "3ms", "-default-bandwidth", "2Gbps", "-placers", "lapse", "-save", saved)
	wantIn(t, stdout, "4 switches, 4 links, 3 hosts, 1 application,")
	wantIn(t, stderr, "compare: note: 2 of 4 links lack a bandwidth: took 2Gbps\n")
	wantIn(t, contents(t, saved), `"to": "Exchange", "delay": "3ms", "bandwidth": "2Gbps"`)

	_, stderr = compare(t, 0, "-network", dataset, "-delay-unit", "1ms", "-bandwidth-unit", "1Mbps", "-placers", "lapse", "-save", saved)
	wantIn(t, contents(t, saved), `"delay": "20µs", "bandwidth": "100kbps"`)
	if strings.Contains(stderr, "unit") {
		t.Errorf("stated units were remarked on: %s", stderr)
	}
}

func TestSwitchOff(t *testing.T) {
	args := []string{"-scenario", camera, "-placers", "storm", "-json"}
	on, _ := compare(t, 0, args...)
	off, _ := compare(t, 0, append(args, "-switch-off")...)
	if a, b := results(t, on)[0].Power, results(t, off)[0].Power; b >= a {
		t.Errorf("%v W with empty hosts off, and %v W with them on", b, a)
	}
}

func TestFailingPlacerLeavesTheOthersRunning(t *testing.T) {
	// Taking the nearest host first leaves no room for the large operator.
	stdout, stderr := compare(t, 1, "-scenario", "testdata/tight.json", "-placers", "storm-la,search", "-json")
	got := results(t, stdout)
	wantIn(t, got[0].Error, "app/large")
	wantIn(t, stderr, "compare: storm-la: "+got[0].Error)
	if got[1].Error != "" || len(got[1].Applications) != 1 {
		t.Errorf("the second placer gave %+v", got[1])
	}
}

func TestTimeout(t *testing.T) {
	_, stderr := compare(t, 1, "-grid", "20", "-placers", "aels-pa", "-timeout", "1ns")
	wantIn(t, stderr, "aels-pa: no placement within the timeout of 1ns")
}

func TestSweep(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "runs.csv")
	stdout, stderr := compare(t, 0, "-runs", "3", "-seed", "5", "-occupancy", "0.3, 1", "-placers", "lapse,AELS", "-csv", path, "-plot", dir)
	wantIn(t, stdout, "3 runs at 30% of the CPU", "3 runs at 100% of the CPU", " ± ")
	wantIn(t, stderr, "6 of 6 scenarios")
	wantIn(t, svgText(t, filepath.Join(dir, "sweep.svg")), "runs finished (%)", "30%\n", "share of all CPU")

	rows, err := csv.NewReader(strings.NewReader(contents(t, path))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, row := range rows {
		got = append(got, strings.Join([]string{row[0], row[1], row[4], row[5]}, " "))
	}
	want := []string{
		"seed occupancy placer status",
		"5 0.3 lapse placed", "5 0.3 aels placed", "6 0.3 lapse placed", "6 0.3 aels placed", "7 0.3 lapse placed", "7 0.3 aels placed",
		"5 1 lapse no fit", "5 1 aels no fit", "6 1 lapse no fit", "6 1 aels no fit", "7 1 lapse no fit", "7 1 aels no fit",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	alone, _ := compare(t, 0, "-seed", "6", "-occupancy", "0.3", "-placers", "lapse", "-json")
	wantIn(t, alone, `"power_w": `+rows[3][7]+",")
}

func TestInterrupt(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, args := range [][]string{nil, {"-runs", "1000"}} {
		var stderr strings.Builder
		if status := run(ctx, args, io.Discard, &stderr); status != 1 {
			t.Errorf("%v: exit status %d", args, status)
		}
		wantIn(t, stderr.String(), "interrupted")
	}
}

// A cancelingWriter interrupts the program at its first output.
type cancelingWriter context.CancelFunc

func (cancel cancelingWriter) Write(p []byte) (int, error) { cancel(); return len(p), nil }

func TestInterruptAfterPlacingStillDrawsAndFails(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	var stderr strings.Builder
	dir := t.TempDir()
	if status := run(ctx, []string{"-scenario", camera, "-placers", "search", "-plot", dir, "-trade-off"}, cancelingWriter(cancel), &stderr); status != 1 {
		t.Errorf("exit status %d", status)
	}
	wantIn(t, stderr.String(), "interrupted")
	wantIn(t, svgText(t, filepath.Join(dir, "tradeoff.svg")), "search")
}

func TestTradeOffIsSearchedOnlyWhenAsked(t *testing.T) {
	for flag, want := range map[string]bool{"-trade-off": true, "-trade-off=false": false} {
		dir := t.TempDir()
		compare(t, 0, "-scenario", camera, "-placers", "search", "-plot", dir, flag)
		if got := strings.Contains(svgText(t, filepath.Join(dir, "tradeoff.svg")), "least power that search finds"); got != want {
			t.Errorf("with %s, the curve is drawn: %t", flag, got)
		}
	}
}

func TestSizesAreSwept(t *testing.T) {
	dir := t.TempDir()
	stdout, _ := compare(t, 0, "-grid", "6", "-hosts", "10,20", "-apps", "1,2", "-placers", "first-fit,edgeward", "-metrics", "Network_Usage_kB",
		"-plot", dir, "-csv", filepath.Join(dir, "runs.csv"))
	wantIn(t, stdout, "hosts × apps 10 × 1: 1 run at ", "hosts × apps 20 × 2: 1 run at ", "network usage (kB)")
	wantIn(t, contents(t, filepath.Join(dir, "runs.csv")), ",2,edgeward,placed,", ",10 × 2,36,10,", ",20 × 1,36,20,")
	wantIn(t, svgText(t, filepath.Join(dir, "sweep.svg")), "hosts × apps", "20 × 2", "network usage (kB)")
}

func TestALogIsNeverOverwritten(t *testing.T) {
	dir := t.TempDir()
	saved := filepath.Join(dir, "town.json")
	compare(t, 0, "-workload", "real", "-apps", "3", "-hosts", "24", "-placers", "lapse", "-save", saved)
	logs, _ := filepath.Glob(filepath.Join(dir, "*.csv"))
	before := contents(t, logs[0])
	for _, flag := range []string{"-csv", "-save"} {
		_, stderr := compare(t, 2, "-scenario", saved, flag, logs[0])
		if wantIn(t, stderr, "would overwrite an input"); contents(t, logs[0]) != before {
			t.Errorf("%s changed the log", flag)
		}
	}
}

func TestPlots(t *testing.T) {
	const hostile = `</text><script>&x\u0000\n$\\frac{`
	for name, c := range map[string]struct {
		args  []string
		onMap string
	}{
		"generated":    {[]string{"-operators", "1,2,3,4,5,6,7"}, "host, filled to its CPU load"},
		"geographic":   {[]string{"-network", towns}, "Exchange"},
		"no positions": {[]string{"-network", edited(t, towns, "Latitude", "other", "<edge source=\"2\" target=\"3\"/>", "")}, "(schematic)"},
		"one switch":   {[]string{"-grid", "1"}, "(schematic)"},
		"names":        {[]string{"-scenario", edited(t, camera, "cabinet", hostile, "old server", hostile)}, `</text><script>&x  $\frac{`},
		"extremes":     {[]string{"-scenario", edited(t, camera, `"x": 6`, `"x": -1e308`, "100Mbps", "1e-300bps", `"1Gbps"`, `"1e300bps"`)}, "cabinet"},
		"no work":      {[]string{"-scenario", "testdata/idle.json"}, "0 of 0"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := filepath.Join(t.TempDir(), "new", "folder")
			compare(t, 0, append(c.args, "-placers", "lapse,aels", "-plot", dir)...)
			for figure, want := range map[string]string{
				"map-lapse": c.onMap, "map-aels": "aels: ", "violations": "Violations (applications)", "power": "Power (W)",
				"occupation": "CPU in use (%", "paths": "(links crossed)", "bandwidth": "(Mbit/s)", "latency": "(% of the SLA)", "tradeoff": "Power (W)",
			} {
				wantIn(t, svgText(t, filepath.Join(dir, figure+".svg")), want)
			}
		})
	}
}

func TestBadFlags(t *testing.T) {
	for args, want := range map[string]string{
		"-nope":                              "not defined: -nope",
		"file.json":                          `unexpected argument "file.json"`,
		"-placers best":                      `unknown placer "best"; choose from lapse,`,
		"-placers lapse,":                    `unknown placer ""`,
		"-placers lapse,LAPSE":               `two placers are named "lapse"`,
		"-grid 0":                            "at least 1",
		"-hosts -3":                          "at least 1",
		"-seed -1":                           "-seed",
		"-runs 200000":                       "limit of 100000",
		"-occupancy 30":                      "up to 1",
		"-occupancy NaN":                     "above 0",
		"-keep-slas":                         "needs -admit or -play",
		"-play 1m -timeline day,rush-hour":   "goes alone",
		"-occupancy 0.5,.5":                  "an occupancy twice",
		"-metrics jitter":                    `unknown metric "jitter"; choose from`,
		"-trade-off":                         "-trade-off needs -plot",
		"-hosts 4,8 -save a":                 "-save is for one scenario",
		"-timeout 30":                        "with a unit",
		"-default-bandwidth 100":             "has no unit",
		"-default-delay 1ms":                 "-default-delay needs -network",
		"-model fluid":                       "want paper or queueing",
		"-simulate 60":                       "with a unit",
		"-delay-attribute PR":                "-delay-attribute needs -network",
		"-model queueing -operators 4":       "generates a town",
		"-margin 10":                         "with its sign",
		"-workload rough":                    "want tidy or real",
		"-workload real -model paper":        "-workload is for a town",
		"-workload real -scenario a":         "-workload is for generating",
		"-controllers none":                  "-controllers needs -play",
		"-play 1m -controllers pid":          `unknown controller "pid"; choose from none, replace`,
		"-play 1m -timeline day -scenario a": "cannot go with -scenario",
		"-plot-format pdf":                   "-plot-format needs -plot",
		"-csv -json":                         "want a path",
		"-scenario=":                         "want a path",
		"-scenario a -hosts 4":               "-hosts is for generating a scenario",
		"-network a -grid 4":                 "-grid cannot go with -network",
		"-runs 2 -save a":                    "-save is for one scenario",
		"-csv a -save a":                     "would overwrite another output",
		"-scenario " + camera + " -save ./" + camera: "would overwrite an input",
	} {
		stdout, stderr := compare(t, 2, strings.Fields(args)...)
		if wantIn(t, stderr, want); stdout != "" {
			t.Errorf("%s printed %s", args, stdout)
		}
	}
	help, _ := compare(t, 0, "-help")
	wantIn(t, help, "-occupancy LIST")
}

func TestBadInput(t *testing.T) {
	missing := filepath.Join(t.TempDir(), "missing", "file")
	for _, c := range []struct {
		args []string
		want string
	}{
		{[]string{"-scenario", missing}, missing},
		{[]string{"-csv", missing}, missing},
		{[]string{"-save", missing}, missing},
		{[]string{"-plot", camera}, camera},
		{[]string{"-grid", "5000"}, "the side of the grid is 5000"},
		{[]string{"-scenario", towns}, "use -network in place of -scenario"},
		{[]string{"-scenario", edited(t, dataset, `"mips"`, `"cores"`)}, "use -network in place of -scenario"},
		{[]string{"-scenario", edited(t, camera, `"6ms"`, "6")}, "input: line 14, column 52: delay: 6 has no unit"},
		{[]string{"-scenario", edited(t, camera, `"pin": "console"`, `"pin": "desk"`)}, `input: line 34, column 67: pin: unknown host "desk"`},
		{[]string{"-network", edited(t, towns, "2.5ms", "2h")}, "input: link #2"},
	} {
		stdout, stderr := compare(t, 1, c.args...)
		if wantIn(t, stderr, c.want); stdout != "" {
			t.Errorf("%v printed %s", c.args, stdout)
		}
	}
}

func TestNetworkFlagsWithoutEffectAreNoted(t *testing.T) {
	_, stderr := compare(t, 0, "-network", "scenarios/camera.json", "-placers", "lapse", "-default-delay", "1s", "-delay-unit", "1s")
	wantIn(t, stderr, "are for GraphML, and were not used")
	wantIn(t, stderr, "the links state their own units")
}

func TestNamedAttributes(t *testing.T) {
	saved := filepath.Join(t.TempDir(), "saved.json")
	_, stderr := compare(t, 0, "-network", "testdata/other-names.graphml", "-placers", "lapse")
	wantIn(t, stderr, "were not read", "PR", "BW")
	compare(t, 0, "-network", "testdata/other-names.graphml", "-delay-attribute", "PR", "-bandwidth-attribute", "BW", "-placers", "lapse", "-save", saved)
	wantIn(t, contents(t, saved), `"delay": "3ms", "bandwidth": "40Mbps"`)
}

func TestOtherFormatsAreToldWhichWeRead(t *testing.T) {
	for _, text := range []string{"graph [\n node [ id 0 ]\n]", `<gexf version="1.3"><graph/></gexf>`, "from,to\na,b\n", `{"nodes": [], "edges": []}`} {
		for _, flag := range []string{"-network", "-scenario"} {
			_, stderr := compare(t, 1, flag, edited(t, camera, contents(t, camera), text))
			wantIn(t, stderr, "GraphML")
		}
	}
}
