package estimate_test

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/internal/fixture"
	"github.com/edgesched/edgesched/placement/scenario"
	"github.com/edgesched/edgesched/placement/search"
	"github.com/edgesched/edgesched/placement/simulate"
	"github.com/edgesched/edgesched/power"
	"github.com/edgesched/edgesched/topology"
)

// town returns a generated town. One with a real workload gets Poisson sources for its recorded ones.
func town(tb testing.TB, seed uint64, realWorkload bool) fixture.Case {
	c := fixture.Town(tb, "", scenario.GenerateOptions{Seed: seed, RealWorkload: realWorkload})
	for _, app := range c.Apps {
		for i := range app.Sources {
			app.Sources[i].Rate, app.Sources[i].Trace = app.Sources[i].MeanRate(), nil
		}
	}
	return c
}

// errorsOf returns by how many percent each application's estimate is off, as some placers place it.
func errorsOf(tb testing.TB, c fixture.Case, d time.Duration, placers ...placement.Placer) (percents []float64) {
	tb.Helper()
	p := c.Problem(tb)
	for _, placer := range placers {
		estimated, err := placement.Place(tb.Context(), p, placer)
		if err != nil {
			tb.Fatal(err)
		}
		measured, err := simulate.Run(tb.Context(), p, estimated.Assignments(), &simulate.Options{Seed: 1, Duration: d})
		if err != nil {
			tb.Fatal(err)
		}
		for i, app := range measured.Applications {
			estimate := estimated.Applications[i].Latency
			if (estimate == latency.Never) != (app.Latency == latency.Never) {
				tb.Errorf("%s is estimated at %v, and takes %v", app.Name, estimate, app.Latency)
			} else if estimate < latency.Never {
				percents = append(percents, 100*math.Abs(float64(estimate)/float64(app.Latency)-1))
			}
		}
	}
	return percents
}

func medianAndP90(percents []float64) (median, p90 float64) {
	slices.Sort(percents)
	return percents[len(percents)/2], percents[len(percents)*9/10]
}

// The estimate's fitted constants were chosen on towns such as these, with seeds below 100.
func TestEstimateIsNearTheSimulator(t *testing.T) {
	fixture.Long(t)
	for _, test := range []struct {
		realWorkload bool
		median, p90  float64
	}{{false, 4, 15}, {true, 6, 20}} {
		var percents []float64
		for seed := uint64(1); seed <= 2; seed++ {
			percents = append(percents, errorsOf(t, town(t, seed, test.realWorkload), time.Minute, placement.AELS{}, search.Placer{Steps: 20_000})...)
		}
		median, p90 := medianAndP90(percents)
		t.Logf("real workload: %t; off by %.1f%% at the median and %.1f%% at the 90th percentile", test.realWorkload, median, p90)
		if median > test.median || p90 > test.p90 {
			t.Errorf("want at most %v%% and %v%%", test.median, test.p90)
		}
	}
}

// Six streams cross two lanes, each of which they share with two others. At the second
// lane they are already in line with one another.
func TestStreamsThatQueuedTogetherWaitLessOnTheNextLane(t *testing.T) {
	c := fixture.Case{Options: placement.Options{Latency: latency.Queueing{}}, Network: topology.Spec{
		Switches: []topology.Switch{{Name: "a"}, {Name: "b"}, {Name: "c"}},
		Links:    []topology.Link{{From: "a", To: "b", Bandwidth: 8 * topology.Mbps}, {From: "b", To: "c", Bandwidth: 8 * topology.Mbps}},
	}}
	for _, at := range []string{"b", "c"} {
		c.Network.Hosts = append(c.Network.Hosts, topology.Host{Name: at, Switch: at, CPU: 1000, Memory: topology.GB, Power: power.Linear{Max: 1}})
	}
	for i, way := range slices.Concat(slices.Repeat([][2]string{{"a", "c"}}, 6), [][2]string{{"a", "b"}, {"a", "b"}, {"b", "c"}, {"b", "c"}}) {
		c.Apps = append(c.Apps, placement.Chain(fmt.Sprint("app", i), time.Second,
			placement.Source{Switch: way[0], Rate: 10, EventSize: 10 * topology.KB}, placement.Operator{Name: "sink", Pin: way[1]}))
	}
	percents := errorsOf(t, c, 20*time.Minute, placement.AELS{})[:6]
	if worst := slices.Max(percents); worst > 10 {
		t.Errorf("the estimates are off by %.0f%%", percents)
	}
}

// BenchmarkEstimate reports how far the estimate is from a simulation, over the applications
// of towns that it was not fitted to, as four placers place them.
func BenchmarkEstimate(b *testing.B) {
	for name, realWorkload := range map[string]bool{"tidy": false, "real": true} {
		b.Run(name, func(b *testing.B) {
			var percents []float64
			for b.Loop() {
				for seed := uint64(1001); seed <= 1006; seed++ {
					percents = append(percents, errorsOf(b, town(b, seed, realWorkload), 5*time.Minute,
						placement.Lapse{}, placement.AELS{}, placement.AELSPA{}, search.Placer{})...)
				}
			}
			median, p90 := medianAndP90(percents)
			b.ReportMetric(median, "%median")
			b.ReportMetric(p90, "%p90")
		})
	}
}

// BenchmarkEstimateOfDeployments is BenchmarkEstimate for random cases with accelerators, shared
// operators, SLAs at sinks and replies. The target is 10% at the median.
func BenchmarkEstimateOfDeployments(b *testing.B) {
	var percents []float64
	for b.Loop() {
		for seed := uint64(1001); seed <= 1100; seed++ {
			c := fixture.Random(seed, fixture.Size{Switches: 6, Hosts: 8, Apps: 4, Operators: 3, Deployments: true})
			c.Options.Latency = latency.Queueing{}
			placer := search.Placer{Steps: 5000}
			if s := placement.NewState(c.Problem(b)); placer.Place(b.Context(), s) == nil && s.Overloaded() == nil {
				percents = append(percents, errorsOf(b, c, 5*time.Minute, placer)...)
			}
		}
	}
	median, p90 := medianAndP90(percents)
	b.ReportMetric(float64(len(percents)), "applications")
	b.ReportMetric(median, "%median")
	b.ReportMetric(p90, "%p90")
}
