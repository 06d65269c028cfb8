package rank

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestAgreesWithAScan(t *testing.T) {
	const keys = 1500
	rng := rand.New(rand.NewPCG(1, 1))
	var weights [keys]float64
	tree := New(func(s Span) Scores {
		span := weights[s.First : s.Last+1]
		return Scores{Process: slices.Max(span) + float64(s.MaxSize), Upload: -slices.Min(span) - float64(s.MinSize)}
	})
	sizes := map[int64]int64{}
	for step := range 24_000 {
		key := rng.Int64N(keys)
		last := min(key+rng.Int64N(1<<rng.IntN(11)), keys-1)
		_, present := sizes[key]
		switch growing := step/12_000 == 0; {
		case step%5 == 0:
			weight := float64(rng.IntN(40) - 20)
			for k := key; k <= last; k++ {
				weights[k] = weight
			}
			tree.Rescore(key, last)
		case present && (!growing || step%3 == 0):
			delete(sizes, key)
			tree.Delete(key)
		case !present && growing:
			sizes[key] = rng.Int64N(20)
			tree.Insert(key, sizes[key])
		}
		if len(sizes) == 0 || step%31 != 0 {
			continue
		}
		sorted := slices.Sorted(maps.Keys(sizes))
		byScore := func(a, b int64) int { return int(weights[a]-weights[b]) + int(sizes[a]-sizes[b]) }
		for ranking, want := range []int64{Process: slices.MaxFunc(sorted, byScore), Upload: slices.MinFunc(sorted, byScore), Explore: sorted[0]} {
			if got, size := tree.Best(Ranking(ranking)); got != want || size != sizes[want] {
				t.Fatalf("step %d: the best in ranking %d is %d, want %d", step, ranking, got, want)
			}
		}
		if want := slices.ContainsFunc(sorted, func(k int64) bool { return key <= k && k <= last }); tree.Any(key, last) != want {
			t.Fatalf("step %d: Any(%d, %d) is not %t", step, key, last, want)
		}
	}
}

func TestARescoreVisitsFewItems(t *testing.T) {
	const items = 100_000
	calls, slope := 0, 1.0
	tree := New(func(s Span) Scores {
		calls++
		return Scores{Process: max(slope*float64(s.First), slope*float64(s.Last))}
	})
	for key := range int64(items) {
		tree.Insert(key, 0)
	}
	calls, slope = 0, -1
	tree.Rescore(0, items)
	if key, _ := tree.Best(Process); key != 0 || calls > 100 {
		t.Errorf("found %d after %d scores, want 0 after at most 100", key, calls)
	}
}
