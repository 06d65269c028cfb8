package plots

import (
	"image/color"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"gonum.org/v1/plot/vg/draw"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/experiment"
	"github.com/edgesched/edgesched/placement/experiment/figure"
	"github.com/edgesched/edgesched/placement/scenario"
	"github.com/edgesched/edgesched/topology"
)

func TestManyKindsAndSizesShareGroups(t *testing.T) {
	var (
		hosts []topology.Host
		apps  []placement.Application
	)
	for i, kind := range []string{"f", "a", "b", "c", "", "d", "f"} {
		hosts = append(hosts, topology.Host{Kind: kind})
		apps = append(apps, placement.Application{Operators: make([]placement.Operator, 7-i)})
	}
	kinds, sizes := byKind(hosts), bySize(apps)
	diff := cmp.Diff([]string{"f", "no model given", "a", "b", "other models"}, kinds.names) +
		cmp.Diff([]int{0, 2, 3, 4, 1, 4, 0}, kinds.of) +
		cmp.Diff([]string{"1 to 2 operators", "3 to 4 operators", "5 to 6 operators", "7 operators"}, sizes.names) +
		cmp.Diff([]float64{5.5, 3.5, 1.5, 0}, sizes.ratios(func(i int) float64 { return float64(i) }, func(int) float64 { return 1 }))
	if diff != "" {
		t.Error(diff)
	}
}

func TestEveryPlacerHasAMarkOfItsOwn(t *testing.T) {
	outcomes := []experiment.Outcome{{Placer: "mine"}, {Placer: "lapse"}, {Placer: "search"}}
	for i := range 30 {
		outcomes = append(outcomes, experiment.Outcome{Placer: strconv.Itoa(i)})
	}
	marks, seen := markPlacers(outcomes, map[string]color.Color{"mine": color.White}), map[draw.GlyphStyle]bool{}
	for _, glyph := range marks {
		seen[glyph] = true
	}
	if len(seen) != len(outcomes) || marks["mine"].Color != color.White || marks["search"] != markPlacers(outcomes[2:3], nil)["search"] {
		t.Errorf("the marks are %v", marks)
	}
}

func TestShadedSpans(t *testing.T) {
	timeline := []scenario.Change{
		{At: 7, Change: placement.FailHost("b")},
		{At: 1, Change: placement.FailHost("a")},
		{At: 2, Change: placement.FailLink("x", "y")},
		{At: 3, Change: placement.RestoreHost("a")},
		{At: 4, Change: placement.RestoreLink("y", "x")},
		{At: 5, Change: placement.ScaleRates("cam", 2)},
		{At: 6, Change: placement.ScaleRates("", 1)},
	}
	got := [][]span{spans(timeline, 9, failedPart), spans(timeline, 9, raisedRates)}
	if diff := cmp.Diff([][]span{{{1, 4}, {7, 9}}, {{5, 6}}}, got, cmp.AllowUnexported(span{})); diff != "" {
		t.Error(diff)
	}
}

func TestEndlessHasATickOfItsOwn(t *testing.T) {
	for _, values := range [][]float64{{}, {3, 4}, {1, 2, 3, 5000}} {
		axis := &figure.New("", "", "").Y
		endless := relative(latency.Never, time.Millisecond)
		position := spanValues(axis, append(values, endless))
		ticks := axis.Tick.Marker.Ticks(axis.Min, axis.Max)
		if last := ticks[len(ticks)-1]; last.Label != "endless" || last.Value != position(endless) || last.Value >= axis.Max || axis.Max > 10 {
			t.Errorf("%v: the ticks are %v, up to %v", values, ticks, axis.Max)
		}
	}
}

func TestPlacersNameIsNoPath(t *testing.T) {
	mine := experiment.Placer{Name: "../a/b", New: func(uint64) placement.Placer { return placement.Lapse{} }}
	report, err := experiment.Experiment{Placers: []experiment.Placer{mine}}.Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	if err := Save(dir, report, nil); err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(filepath.Join(dir, "map-..%2Fa%2Fb.svg")); err != nil {
		t.Error(err)
	}
	if Save(dir, nil, nil) == nil {
		t.Error("drew a report that is nil")
	}
}
