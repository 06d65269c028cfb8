package plots

import (
	"context"
	"image/color"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/experiment"
	"github.com/edgesched/edgesched/placement/experiment/figure"
)

func TestRareNamesShareAGroup(t *testing.T) {
	for labels, want := range map[string]string{"12 8 16 8": "12 8 16 8 in 8 12 16", "f a b c e d f": "f a b c others others f in f a b c others"} {
		labelOf := map[string]string{}
		for i, label := range strings.Fields(labels) {
			labelOf[strconv.Itoa(i)] = label
		}
		var got []string
		g := group(labelOf)
		for i := range len(labelOf) {
			got = append(got, g.names[g.of[strconv.Itoa(i)]])
		}
		if diff := cmp.Diff(strings.Fields(want), append(append(got, "in"), g.names...)); diff != "" {
			t.Error(diff)
		}
	}
}

func TestNoColorRepeats(t *testing.T) {
	d, seen := drawer{Options: &Options{Colors: map[string]color.Color{"mine": color.White}}}, map[color.Color]bool{}
	for i := range 100 {
		seen[d.marker(i, "").Color] = true
	}
	if mine := d.marker(3, "mine").Color; len(seen) != 100 || mine != color.White {
		t.Errorf("100 series have %d colors, and that of the user's choice is %v", len(seen), mine)
	}
}

func TestEndlessHasATickOfItsOwn(t *testing.T) {
	for _, values := range [][]float64{{}, {3, 4}, {1, 2, 3, 5000}} {
		axis := &figure.New("", "", "").Y
		position := logScale(axis, append(values, math.Inf(1)))
		ticks := axis.Tick.Marker.Ticks(axis.Min, axis.Max)
		if last := ticks[len(ticks)-1]; len(ticks) < 2 || last.Label != "endless" || last.Value != position(math.Inf(1)) || last.Value > axis.Max {
			t.Errorf("%v: the ticks are %v, up to %v", values, ticks, axis.Max)
		}
	}
}

// lucky is Lapse, but finds no room in the runs with a seed past its limit.
type lucky struct{ seed, limit uint64 }

func (l lucky) Place(ctx context.Context, s *placement.State) error {
	if l.seed >= l.limit {
		return s.NoFit(0)
	}
	return placement.Lapse{}.Place(ctx, s)
}

func TestAFewSurvivingRunsGetNoMean(t *testing.T) {
	for survivors, wantMean := range map[uint64]bool{1: false, 4: false, 5: true, 10: true} {
		mine := experiment.Placer{Name: "mine", New: func(seed uint64) placement.Placer { return lucky{seed, survivors} }}
		report, err := experiment.Experiment{Placers: []experiment.Placer{mine}, Runs: 10}.Run(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		panels := drawer{Options: &Options{}}.means(report, false).Panels
		if power := panels[0][1]; power.Title.Text != "power (W)" || power.Y.Max > 1000 != wantMean {
			t.Errorf("with %d runs of 10, the panel %q reaches %v", survivors, power.Title.Text, power.Y.Max)
		}
		if showsFailures := len(panels) == 2; showsFailures != (survivors < 10) {
			t.Errorf("with %d runs of 10, there are %d rows of panels", survivors, len(panels))
		}
	}
}

func TestAUsersNamesAreDrawnAndAreNoPaths(t *testing.T) {
	report, err := experiment.Experiment{
		Placers: []experiment.Placer{{Name: "../a/b", New: func(uint64) placement.Placer { return placement.Lapse{} }}},
		Metrics: []experiment.Metric{{Name: "fairness", Of: func(*placement.Problem, experiment.Outcome) float64 { return -2 }}},
	}.Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	if err := Save(dir, report, nil); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{"map-..%2Fa%2Fb.svg": "../a/b: ", "metrics.svg": ">fairness<"} {
		if svg, err := os.ReadFile(filepath.Join(dir, name)); !strings.Contains(string(svg), want) {
			t.Errorf("%s lacks %q; error: %v", name, want, err)
		}
	}
	if Save(dir, nil, nil) == nil {
		t.Error("drew a report that is nil")
	}
}
