package experiment_test

import (
	"context"
	"fmt"
	"log"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/experiment"
	"github.com/edgesched/edgesched/placement/scenario"
)

func Example() {
	mine := experiment.Placer{Name: "mine", New: func(seed uint64) placement.Placer {
		return placement.Storm{Seed: seed} // Any placement.Placer.
	}}
	report, err := experiment.Experiment{
		Placers:     []experiment.Placer{{Name: "lapse"}, mine},
		Runs:        20,
		Occupancies: []float64{0.3, 0.5},
	}.Run(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	for _, level := range report.Levels() { // Or report.WriteTable(os.Stdout).
		more := level.Placers[1].ViolationsDifference
		fmt.Printf("at %.0f%%: %+.1f ± %.1f violations\n", 100*level.Occupancy, more.Mean, *more.Margin)
	}
	// Output:
	// at 30%: +5.7 ± 0.6 violations
	// at 50%: +3.8 ± 0.7 violations
}

// This sweeps the number of hosts, and measures how busy the busiest one is.
func ExampleOver() {
	hosts := experiment.Over("hosts", []int{25, 50}, func(o scenario.GenerateOptions, n int) (*scenario.Scenario, error) {
		o.Hosts = n
		return scenario.Generate(&o)
	})
	busiest := experiment.Metric{Name: "busiest_host", Of: func(_ *placement.Problem, o experiment.Outcome) (most float64) {
		for _, host := range o.Result.Hosts {
			most = max(most, host.Utilization)
		}
		return most
	}}
	report, err := experiment.Experiment{
		Placers: []experiment.Placer{{Name: "round-robin"}},
		Runs:    10,
		Axis:    hosts,
		Metrics: []experiment.Metric{busiest},
	}.Run(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	for _, level := range report.Levels() {
		fmt.Printf("%s hosts: %.2f\n", level.Point, level.Placers[0].Means["busiest_host"].Mean)
	}
	// Output:
	// 25 hosts: 0.73
	// 50 hosts: 0.78
}
