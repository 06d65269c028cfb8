package kmeans

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func grid(side int) (points []Point) {
	for i := range side * side {
		points = append(points, Point{float64(i % side), float64(i / side)})
	}
	return points
}

func TestTreeFindsTheNearest(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	random := func() Point { return Point{float64(rng.IntN(20)), float64(rng.IntN(20))} }
	for size := 1; size < 200; size++ {
		p, points, want := random(), make([]Point, size), math.Inf(1)
		for i := range points {
			points[i] = random()
			want = min(want, distance(p, points[i]))
		}
		best := match{distance: math.Inf(1)}
		newTree(points).improve(&best, p, 0)
		if got := distance(p, points[best.index]); got != want {
			t.Fatalf("among %d points found one at %v, want %v", size, got, want)
		}
	}
}

func TestSitesRepeatOnlyWhenTheyMust(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for name, points := range map[string][]Point{
		"grid": grid(4), "one place": make([]Point, 16), "vast": slices.Repeat([]Point{{1e308, -1e308}, {-1e308, 1e308}}, 8),
	} {
		for k := range 40 {
			sites, uses := Sites(points, k, rng), make([]int, len(points))
			for _, i := range sites {
				uses[i]++
			}
			if len(sites) != k || slices.Max(uses)-slices.Min(uses) > 1 {
				t.Errorf("%s: %d sites use the points %v times", name, k, uses)
			}
		}
	}
}

func TestSitesCoverTheArea(t *testing.T) {
	points := grid(30)
	for seed := range uint64(10) {
		sites := Sites(points, 9, rand.New(rand.NewPCG(seed, 1)))
		for _, p := range points {
			// A perfect 3×3 layout leaves no point farther than 7.1.
			if !slices.ContainsFunc(sites, func(i int) bool { return distance(p, points[i]) <= 10*10 }) {
				t.Fatalf("seed %d: no site is within 10 of %v", seed, p)
			}
		}
	}
}
