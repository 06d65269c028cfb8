package control_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/experiment"
	"github.com/edgesched/edgesched/placement/scenario"
)

// BenchmarkRushHour plays a rush of 1.3 times and a failure, with a margin of 10% and empty hosts off, on
// three families of town: ours, [linkBoundTown], and the six of the outside data. The controller
// was developed on lower seeds.
//
// The targets, from verified's placement, are SLAs held in 97% of the steps, under 80% of AELS's power
// and, two quiet minutes after the rush and after the failure, at most 110% of the first power.
func BenchmarkRushHour(b *testing.B) {
	const firstSeed = 301
	data := os.Getenv("EDGESCHED_DATA")
	for _, family := range []struct {
		name  string
		towns int
		town  func(seed uint64, occupancy float64) (*scenario.Scenario, error)
	}{
		{"generated", 10, nil},
		{"link-bound", 10, func(seed uint64, _ float64) (*scenario.Scenario, error) { return linkBoundTown(seed) }},
		{"outside", 6, func(seed uint64, _ float64) (*scenario.Scenario, error) {
			i := seed - firstSeed
			return scenario.ReadFile(filepath.Join(data, []string{"towns", "workloads"}[i/3], fmt.Sprintf("town%d.json", i%3+1)))
		}},
	} {
		for _, placer := range []string{"verified", "search"} {
			b.Run(family.name+"/"+placer, func(b *testing.B) {
				if family.name == "outside" && data == "" {
					b.Skip("EDGESCHED_DATA is not set")
				}
				benchmarkPlays(b, experiment.Experiment{
					Placers: []experiment.Placer{{Name: placer}}, Controllers: []experiment.Controller{{Name: "replace"}},
					Options:  placement.Options{Latency: latency.Queueing{}, SwitchOffEmptyHosts: true, Margin: placement.Margin{Rate: 0.1, Work: 0.1}},
					Scenario: family.town, Seed: firstSeed, Runs: family.towns, Play: 10 * time.Minute, Timeline: experiment.RushHour,
				})
			})
		}
	}
}

func benchmarkPlays(b *testing.B, e experiment.Experiment) {
	var held, worstHeld, ofAELS, ofStart, worstOfStart float64
	towns := float64(e.Runs)
	e.Progress = func(t experiment.Trial, _, _ int) {
		o := t.Outcomes[0]
		if o.Err != nil || o.Played[0].Err != nil {
			return // The report has it.
		}
		p, err := t.Scenario.Problem(&e.Options)
		if err != nil {
			b.Error(err)
			return
		}
		aels, err := placement.Place(b.Context(), p, placement.AELS{})
		if err != nil {
			b.Error(err)
			return
		}
		h := o.Played[0].History
		afterRush, afterFailure := float64(h.Steps[35].Power/o.Power), float64(h.Steps[59].Power/o.Power)
		b.Logf("seed %d: held %.1f%% at %.0f W; AELS %.0f W; power %.0f%% and %.0f%% of the first",
			t.Seed, 100*h.Held, h.Power, aels.Power, 100*afterRush, 100*afterFailure)
		held, worstHeld, ofAELS = held+h.Held/towns, min(worstHeld, h.Held), ofAELS+float64(h.Power/aels.Power)/towns
		ofStart, worstOfStart = ofStart+(afterRush+afterFailure)/2/towns, max(worstOfStart, afterRush, afterFailure)
	}
	for b.Loop() {
		held, worstHeld, ofAELS, ofStart, worstOfStart = 0, 1, 0, 0, 0
		report, err := e.Run(b.Context())
		if err != nil {
			b.Fatal(err)
		}
		if err := report.Failures(); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(100*held, "%held")
	b.ReportMetric(100*worstHeld, "%held-worst")
	b.ReportMetric(100*ofAELS, "%of-aels-W")
	b.ReportMetric(100*ofStart, "%of-first-W")
	b.ReportMetric(100*worstOfStart, "%of-first-W-worst")
}
