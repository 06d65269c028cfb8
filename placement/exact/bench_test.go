package exact_test

import (
	"context"
	"testing"
	"time"

	"github.com/edgesched/edgesched/placement/exact"
	"github.com/edgesched/edgesched/placement/internal/fixture"
	"github.com/edgesched/edgesched/placement/scenario"
	"github.com/edgesched/edgesched/placement/search"
)

func BenchmarkPaper(b *testing.B) { fixture.Paper(b).Benchmark(b, exact.Placer{}) }

// BenchmarkThreeApplications gives each of 100 scenarios, with 3 chains of 8
// operators on 10 hosts, 10 s.
func BenchmarkThreeApplications(b *testing.B) {
	const scenarios = 100
	var (
		slowest time.Duration
		proven  int
	)
	for b.Loop() {
		for seed := range uint64(scenarios) {
			p := fixture.Generated(b, &scenario.GenerateOptions{Seed: seed, Hosts: 10, Applications: 3, Operators: []int{8}}).Problem(b)
			ctx, cancel := context.WithTimeout(b.Context(), 10*time.Second)
			start := time.Now()
			solution, err := exact.Placer{}.Solve(ctx, p)
			slowest = max(slowest, time.Since(start))
			if cancel(); err != nil {
				b.Fatal(err)
			} else if solution.Proven {
				proven++
			}
		}
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N*scenarios), "ns/op")
	b.ReportMetric(slowest.Seconds(), "s-slowest")
	b.ReportMetric(100*float64(proven)/float64(b.N*scenarios), "%-proven")
}

// BenchmarkCancel gives search little effort, so that the tree is reached.
func BenchmarkCancel(b *testing.B) {
	fixture.City(b, true).BenchmarkCancel(b, exact.Placer{Search: search.Placer{Steps: 1000}})
}
