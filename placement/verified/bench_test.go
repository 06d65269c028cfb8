package verified_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/internal/fixture"
	"github.com/edgesched/edgesched/placement/scenario"
	"github.com/edgesched/edgesched/placement/simulate"
	"github.com/edgesched/edgesched/placement/verified"
)

// The estimate and the placer were tuned on lower seeds than this.
const firstSeed = 1001

func generated(b *testing.B, options scenario.GenerateOptions) (towns []fixture.Case) {
	for options.Seed = firstSeed; len(towns) < 6; options.Seed++ {
		towns = append(towns, fixture.Town(b, "", options))
	}
	return towns
}

// eachSet runs a benchmark on generated towns and on those of the outside data.
func eachSet(b *testing.B, run func(*testing.B, []fixture.Case)) {
	b.Run("generated", func(b *testing.B) { run(b, generated(b, scenario.GenerateOptions{})) })
	for _, name := range []string{"town1", "town2", "town3"} {
		b.Run(name, func(b *testing.B) { run(b, []fixture.Case{fixture.Town(b, name, scenario.GenerateOptions{})}) })
	}
}

func placeAndRun(tb testing.TB, p *placement.Problem, placer placement.Placer, d time.Duration) (*placement.Result, *simulate.Result, time.Duration) {
	tb.Helper()
	start := time.Now()
	claimed, err := placement.Place(tb.Context(), p, placer)
	if err != nil {
		tb.Fatal(err)
	}
	took := time.Since(start)
	measured, err := simulate.Run(tb.Context(), p.Raised(), claimed.Assignments(), &simulate.Options{Seed: 1, Duration: d})
	if err != nil {
		tb.Fatal(err)
	}
	return claimed, measured, took
}

// BenchmarkVerified reports how many SLAs are claimed as simulated, how many of those
// held in an independent simulation, and how many of all were kept in it. Time and watts are those of a mean town.
func BenchmarkVerified(b *testing.B) {
	for _, percent := range []time.Duration{100, 60} {
		b.Run(fmt.Sprintf("sla%d", percent), func(b *testing.B) {
			eachSet(b, func(b *testing.B, towns []fixture.Case) {
				for _, town := range towns {
					for i := range town.Apps {
						town.Apps[i].SLA = town.Apps[i].SLA * percent / 100
					}
				}
				benchmarkVerified(b, towns)
			})
		})
	}
}

// BenchmarkMargin is BenchmarkVerified with a margin of 10%, and checks at the raised load.
func BenchmarkMargin(b *testing.B) {
	eachSet(b, func(b *testing.B, towns []fixture.Case) {
		for i := range towns {
			towns[i].Options.Margin = placement.Margin{Rate: 0.1, Work: 0.1}
		}
		benchmarkVerified(b, towns)
	})
}

// BenchmarkRealWorkload is BenchmarkVerified with varying work, batches, windows, buffers and bursts.
func BenchmarkRealWorkload(b *testing.B) {
	b.Run("generated", func(b *testing.B) { benchmarkVerified(b, generated(b, scenario.GenerateOptions{RealWorkload: true})) })
	for _, name := range []string{"town1", "town2", "town3"} {
		b.Run(name, func(b *testing.B) { benchmarkVerified(b, []fixture.Case{fixture.File(b, "workloads/"+name+".json")}) })
	}
}

// BenchmarkLarge is BenchmarkVerified on 160 applications, beside the SLAs that AELS keeps.
func BenchmarkLarge(b *testing.B) {
	for name, isReal := range map[string]bool{"tidy": false, "real": true} {
		b.Run(name, func(b *testing.B) {
			town := fixture.Town(b, "", scenario.GenerateOptions{Seed: firstSeed, Applications: 160, Hosts: 240, RealWorkload: isReal})
			benchmarkVerified(b, []fixture.Case{town})
			_, measured, _ := placeAndRun(b, town.Problem(b), placement.AELS{}, 5*time.Minute)
			b.ReportMetric(float64(measured.Held()), "kept-by-aels")
		})
	}
}

func benchmarkVerified(b *testing.B, towns []fixture.Case) {
	var claims, held, kept, nearest, watts, seconds float64
	for seed := uint64(1); b.Loop(); seed++ {
		for _, town := range towns {
			p := town.Problem(b)
			claimed, measured, took := placeAndRun(b, p, verified.Placer{Seed: seed}, max(10*time.Minute, 2*simulate.LeastDuration(p)))
			watts, seconds = watts+float64(claimed.Power), seconds+took.Seconds()
			kept += float64(measured.Held())
			for i, app := range claimed.Applications {
				if app.Slack >= 0 && app.Evidence == placement.Simulated {
					claims++
					nearest = max(nearest, float64(measured.Applications[i].Latency)/float64(measured.Applications[i].SLA))
					if measured.Applications[i].Held {
						held++
					}
				}
			}
		}
	}
	runs := float64(b.N * len(towns))
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(seconds/runs, "s")
	b.ReportMetric(watts/runs, "W")
	b.ReportMetric(claims/float64(b.N), "claimed")
	b.ReportMetric(held/float64(b.N), "held")
	b.ReportMetric(kept/float64(b.N), "kept")
	b.ReportMetric(100*nearest, "%of-SLA-at-worst")
}
