package replay_test

import (
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/edgesched/edgesched/prioritize/replay"
)

var shapes = []replay.Shape{replay.Microscope, replay.Steps, replay.Noisy, replay.Uncorrelated, replay.SizeDriven}

func TestGenerateFollowsItsSeed(t *testing.T) {
	for _, shape := range shapes {
		with := func(seed uint64) replay.Trace { return generate(t, replay.GenerateOptions{Shape: shape, Seed: seed}) }
		if first := with(1); !slices.Equal(first, with(1)) || slices.Equal(first, with(2)) {
			t.Errorf("%s: the seed does not decide the trace", shape)
		}
	}
	byDefault, err := replay.Generate(nil)
	must(t, err)
	if !slices.Equal(byDefault, generate(t, replay.GenerateOptions{Shape: replay.Microscope, Messages: 759})) {
		t.Error("the default is not 759 microscope images")
	}
}

func TestShapesAreWhatTheySay(t *testing.T) {
	// The correlation of a ratio with the next one, and with its message's size.
	for shape, want := range map[replay.Shape]struct{ next, size float64 }{
		replay.Microscope:   {0.95, 0},
		replay.Steps:        {0.95, 0},
		replay.Noisy:        {0.5, 0},
		replay.Uncorrelated: {0, 0},
		replay.SizeDriven:   {0, 1},
	} {
		var ratios, sizes []float64
		for _, r := range generate(t, replay.GenerateOptions{Shape: shape, Messages: 5000}) {
			ratios, sizes = append(ratios, r.Ratio()), append(sizes, float64(r.RawSize))
		}
		wantNear(t, string(shape)+", with the next", stat.Correlation(ratios[1:], ratios[:len(ratios)-1], nil), want.next, 0.08)
		wantNear(t, string(shape)+", with size", stat.Correlation(ratios, sizes, nil), want.size, 0.08)
		wantNear(t, string(shape)+", mean size", stat.Mean(sizes, nil), 470e3, 15e3)
	}
}

func TestGenerateRefusesBadOptions(t *testing.T) {
	for want, opts := range map[string]replay.GenerateOptions{
		`unknown shape "round"`: {Shape: "round"},
		"Messages is -1":        {Messages: -1},
		"Messages is 5000001":   {Messages: 5_000_001},
	} {
		_, err := replay.Generate(&opts)
		wantError(t, err, want)
	}
}
