// Package kmeans picks well-spread sites among points in the plane.
//
// It has its own k-d tree because gonum's draws unseeded pivots, which would let
// ties, the rule on a regular mesh, fall differently from run to run.
package kmeans

import (
	"math/rand/v2"
	"slices"
)

// A Point is a position in the plane.
type Point [2]float64

// Later rounds move few points, and snapping to a point hides what they gain.
const maxRounds = 20

// Sites returns k indices into points, which must not be empty: for each of k
// clusters, the member nearest to its center. An index repeats only once all
// are taken. It takes O(n log k) for n points.
func Sites(points []Point, k int, rng *rand.Rand) []int {
	sites := make([]int, 0, k)
	for k-len(sites) >= len(points) {
		sites = append(sites, rng.Perm(len(points))...)
	}
	if k -= len(sites); k == 0 {
		return sites
	}
	shuffled := rng.Perm(len(points))
	centers := make([]Point, k)
	for c := range centers {
		centers[c] = points[shuffled[c]]
	}
	clusterOf := lloyd(points, centers)

	nearest := slices.Repeat([]int{-1}, k)
	for _, i := range shuffled {
		c := clusterOf[i]
		if nearest[c] < 0 || distance(points[i], centers[c]) < distance(points[nearest[c]], centers[c]) {
			nearest[c] = i
		}
	}
	// Points that coincide leave clusters empty. Those get any free point.
	free := slices.DeleteFunc(shuffled, func(i int) bool { return nearest[clusterOf[i]] == i })
	for _, i := range nearest {
		if i < 0 {
			i, free = free[0], free[1:]
		}
		sites = append(sites, i)
	}
	return sites
}

// lloyd moves each center to the mean of its cluster until they settle, and
// returns the cluster of each point.
func lloyd(points, centers []Point) []int {
	clusterOf := make([]int, len(points))
	sums, counts := make([]Point, len(centers)), make([]float64, len(centers))
	for range maxRounds {
		clear(sums)
		clear(counts)
		index, settled := newTree(centers), true
		for i, p := range points {
			best := match{clusterOf[i], distance(p, centers[clusterOf[i]])}
			index.improve(&best, p, 0)
			c := best.index
			settled = settled && c == clusterOf[i]
			clusterOf[i], counts[c] = c, counts[c]+1
			sums[c] = Point{sums[c][0] + p[0], sums[c][1] + p[1]}
		}
		for c, n := range counts {
			if n > 0 {
				centers[c] = Point{sums[c][0] / n, sums[c][1] / n}
			}
		}
		if settled {
			break
		}
	}
	return clusterOf
}

// distance is squared. The conversions forbid a fused multiply-add, so that
// every processor rounds alike.
func distance(a, b Point) float64 {
	dx, dy := a[0]-b[0], a[1]-b[1]
	return float64(dx*dx) + float64(dy*dy)
}
