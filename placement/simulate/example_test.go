package simulate_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/scenario"
	"github.com/edgesched/edgesched/placement/simulate"
	"github.com/edgesched/edgesched/power"
	"github.com/edgesched/edgesched/topology"
)

// camera returns 50 frames a second for a detector that takes 10 ms, on a pole
// beside the camera. A rack is 5 ms away.
func camera() (*placement.Problem, []placement.Assignment) {
	world := scenario.Scenario{
		Network: topology.Spec{
			Switches: []topology.Switch{{Name: "street"}, {Name: "center"}},
			Links:    []topology.Link{{From: "street", To: "center", Delay: 5 * time.Millisecond, Bandwidth: 100e6}},
			Hosts: []topology.Host{
				{Name: "pole", Switch: "street", CPU: 1000, Memory: 1e9, Power: power.Linear{Idle: 5, Max: 15}},
				{Name: "rack", Switch: "center", CPU: 4000, Memory: 8e9, Power: power.Linear{Idle: 70, Max: 260}},
			},
		},
		Applications: []placement.Application{placement.Chain("camera", 20*time.Millisecond,
			placement.Source{Switch: "street", Rate: 50, EventSize: 50e3},
			placement.Operator{Name: "detect", Work: 10, Memory: 25e6})},
	}
	problem, err := world.Problem(nil)
	if err != nil {
		log.Fatal(err)
	}
	return problem, []placement.Assignment{{Application: "camera", Operator: "detect", Host: "pole"}}
}

func Example() {
	ctx := context.Background()
	problem, assignments := camera()

	result, err := simulate.Run(ctx, problem, assignments, &simulate.Options{Seed: 1, Duration: time.Hour})
	if err != nil {
		log.Fatal(err)
	}
	for _, app := range result.Applications {
		fmt.Println(app.Name, app.Latency.Round(time.Millisecond), "held:", app.Held)
	}
	// Output: camera 15ms held: true
}

func ExamplePlay() {
	ctx := context.Background()
	problem, assignments := camera()

	history, err := simulate.Play(ctx, problem, assignments, &simulate.Timeline{
		Duration: 4 * time.Minute,
		Step:     time.Minute,
		Changes: map[time.Duration][]placement.Change{
			1 * time.Minute: {placement.ScaleRates("camera", 1.6)},
			2 * time.Minute: {placement.ScaleRates("camera", 1), placement.FailHost("pole")},
			3 * time.Minute: {placement.RestoreHost("pole")},
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	for _, step := range history.Steps {
		fmt.Printf("%v %.0fW violations: %d\n", step.End, step.Power, step.Violations)
	}
	// Output:
	// 1m0s 80W violations: 0
	// 2m0s 83W violations: 1
	// 3m0s 70W violations: 1
	// 4m0s 80W violations: 0
}

func ExampleSimulation() {
	ctx := context.Background()
	problem, assignments := camera()

	sim, err := simulate.New(problem, assignments, 1)
	if err != nil {
		log.Fatal(err)
	}
	assignments[0].Host = "rack"
	if err := sim.Place(assignments); err != nil {
		log.Fatal(err)
	}
	step, err := sim.Advance(ctx, 10*time.Second)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("paused for", step.Moves[0].Pause)
	// Output: paused for 2.505s
}
