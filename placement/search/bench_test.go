package search_test

import (
	"testing"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/internal/fixture"
	"github.com/edgesched/edgesched/placement/search"
)

// BenchmarkPaper takes the seeds 1 to 10 in turn, and reports the worst of them.
func BenchmarkPaper(b *testing.B) {
	c := fixture.Paper(b)
	var worst placement.Score
	for i := uint64(0); b.Loop(); i++ {
		if got := place(b, c.Problem(b), search.Placer{Seed: 1 + i%10}); got.Compare(worst) > 0 {
			worst = got.Score
		}
	}
	b.ReportMetric(float64(worst.Violations), "violations")
	b.ReportMetric(float64(worst.Power), "W")
}

func BenchmarkCity(b *testing.B) {
	b.Run("tenth", func(b *testing.B) { fixture.City(b, true).Benchmark(b, search.Placer{Seed: 1}) })
	b.Run("whole", func(b *testing.B) { fixture.City(b, false).Benchmark(b, search.Placer{Seed: 1}) })
}

func BenchmarkCancel(b *testing.B) { fixture.City(b, false).BenchmarkCancel(b, search.Placer{}) }
