package spline_test

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"gonum.org/v1/gonum/interp"

	"github.com/edgesched/edgesched/spline"
)

func through(t *testing.T, xys ...float64) *spline.Spline {
	t.Helper()
	var s spline.Spline
	for knot := range slices.Chunk(xys, 2) {
		if err := s.Set(knot[0], knot[1]); err != nil {
			t.Fatal(err)
		}
	}
	return &s
}

func TestAt(t *testing.T) {
	const huge, tiny = math.MaxFloat64, math.SmallestNonzeroFloat64
	for name, tc := range map[string]struct {
		xys     []float64
		x, want float64
	}{
		"no knots":        {nil, 3, 0},
		"one knot":        {[]float64{10, 50}, -3, 50},
		"between":         {[]float64{10, 50, 20, 100}, 15, 75},
		"on a knot":       {[]float64{10, 50, 30, 0, 20, 100}, 20, 100},
		"replaced":        {[]float64{10, 1, 20, 100, 10, 50}, 15, 75},
		"far left":        {[]float64{10, 50, 20, 100}, math.Inf(-1), 50},
		"far right":       {[]float64{10, 50, 20, 100}, math.Inf(1), 100},
		"rise overflows":  {[]float64{0, -huge, 2, huge}, 1, 0},
		"width overflows": {[]float64{-huge, 0, huge, 2}, 0, 1},
		"slope overflows": {[]float64{0, 0, 2 * tiny, 2}, tiny, 1},
		"NaN":             {[]float64{10, 50, 20, 100}, math.NaN(), math.NaN()},
	} {
		if got := through(t, tc.xys...).At(tc.x); got != tc.want && !(math.IsNaN(got) && math.IsNaN(tc.want)) {
			t.Errorf("%s: got %v, want %v", name, got, tc.want)
		}
	}
}

func TestNonFiniteKnotsChangeNothing(t *testing.T) {
	s := through(t, 1, 2)
	for _, bad := range []float64{math.NaN(), math.Inf(1), math.Inf(-1)} {
		if s.Set(bad, 1) == nil || s.Set(1, bad) == nil || s.Delete(bad) {
			t.Errorf("%v was accepted", bad)
		}
	}
	if diff := cmp.Diff([]spline.Knot{{X: 1, Y: 2}}, slices.Collect(s.Knots())); diff != "" {
		t.Error(diff)
	}
}

func TestSegmentEnds(t *testing.T) {
	s := through(t, 10, 50, 20, 100)
	for x, want := range map[float64][2]spline.Knot{
		9:  {{X: math.Inf(-1), Y: 50}, {X: 10, Y: 50}},
		10: {{X: 10, Y: 50}, {X: 20, Y: 100}},
		20: {{X: 20, Y: 100}, {X: math.Inf(1), Y: 100}},
	} {
		segment := s.Segment(x)
		if left, right := segment.Ends(); [2]spline.Knot{left, right} != want {
			t.Errorf("at %v: got %v and %v, want %v", x, left, right, want)
		}
	}
}

func TestEqualsAFullRefit(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	var s spline.Spline
	knots := map[float64]float64{}
	for step := range 12_000 {
		x := float64(rng.IntN(600))
		if shrinking := step/3000%2 == 1; shrinking || rng.IntN(5) == 0 {
			if _, had := knots[x]; s.Delete(x) != had {
				t.Fatalf("step %d: Delete(%v) is not %v", step, x, had)
			}
			delete(knots, x)
		} else {
			knots[x] = rng.NormFloat64()
			if err := s.Set(x, knots[x]); err != nil {
				t.Fatal(err)
			}
		}
		if s.Len() != len(knots) {
			t.Fatalf("step %d: %d knots, want %d", step, s.Len(), len(knots))
		}
		if step%40 != 0 || len(knots) < 2 {
			continue
		}
		xs, ys := slices.Sorted(maps.Keys(knots)), []float64{}
		for _, x := range xs {
			ys = append(ys, knots[x])
		}
		var refit interp.PiecewiseLinear
		if err := refit.Fit(xs, ys); err != nil {
			t.Fatal(err)
		}
		for x := -2.0; x < 602; x += 1.25 {
			if got, want := s.At(x), refit.Predict(x); got != want {
				t.Fatalf("step %d: At(%v) = %v, want %v", step, x, got, want)
			}
		}
	}
}
