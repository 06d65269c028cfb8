package experiment

import (
	"fmt"

	"github.com/edgesched/edgesched/placement/scenario"
)

// An Axis is what a sweep varies. Make one with [Over].
type Axis struct {
	name   string
	points []point
}

// A point is one value on an axis.
type point struct {
	name     string
	scenario func(scenario.GenerateOptions) (*scenario.Scenario, error)
}

// Over returns an axis with a point for each value, named as [fmt.Sprint] prints it.
//
// The function makes the scenario of a trial in any way, and may be called from several
// goroutines at once. Its options hold the trial's Seed and Occupancy, and ask for a town if
// the experiment names the queueing model.
func Over[T any](name string, values []T, generate func(options scenario.GenerateOptions, value T) (*scenario.Scenario, error)) *Axis {
	return &Axis{name, each(values, func(value T) point {
		return point{fmt.Sprint(value), func(o scenario.GenerateOptions) (*scenario.Scenario, error) { return generate(o, value) }}
	})}
}

// onePoint is the axis of an experiment that has none.
func (e Experiment) onePoint() *Axis {
	return &Axis{points: []point{{scenario: func(o scenario.GenerateOptions) (*scenario.Scenario, error) {
		if e.Scenario != nil {
			return e.Scenario(o.Seed, o.Occupancy)
		}
		return scenario.Generate(&o)
	}}}}
}
