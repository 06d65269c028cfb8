package search_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/search"
	"github.com/edgesched/edgesched/power"
	"github.com/edgesched/edgesched/topology"
)

// cameraProblem has two hungry hosts near a camera and a frugal one too far from it.
func cameraProblem() *placement.Problem {
	hosts := []topology.Host{
		{Name: "pole", Switch: "street", CPU: 1000, Memory: topology.GB, Power: power.Linear{Idle: 10, Max: 110}},
		{Name: "kiosk", Switch: "street", CPU: 1000, Memory: topology.GB, Power: power.Linear{Idle: 10, Max: 210}},
		{Name: "cloud", Switch: "far", CPU: 9000, Memory: topology.GB, Power: power.Linear{Idle: 10, Max: 100}},
	}
	top, err := topology.New(topology.Spec{
		Switches: []topology.Switch{{Name: "street"}, {Name: "far"}},
		Links:    []topology.Link{{From: "street", To: "far", Delay: 80 * time.Millisecond, Bandwidth: topology.Gbps}},
		Hosts:    hosts,
	})
	if err != nil {
		log.Fatal(err)
	}
	camera := placement.Chain("camera", 50*time.Millisecond,
		placement.Source{Switch: "street", Rate: 100, EventSize: topology.KB},
		placement.Operator{Name: "decode", Work: 3}, placement.Operator{Name: "detect", Work: 6})
	problem, err := placement.NewProblem(top, []placement.Application{camera}, &placement.Options{Latency: latency.Paper{}})
	if err != nil {
		log.Fatal(err)
	}
	return problem
}

func Example() {
	result, err := placement.Place(context.Background(), cameraProblem(), search.Placer{Seed: 1})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Violations, result.Power, result.Assignments())
	// Output: 0 120W [{camera decode pole} {camera detect pole}]
}

func ExamplePlacer_TradeOff() {
	curve, err := search.Placer{}.TradeOff(context.Background(), cameraProblem())
	if err != nil {
		log.Fatal(err)
	}
	for _, result := range curve {
		fmt.Println(result.Violations, result.Power)
	}
	// Output:
	// 0 120W
	// 1 39W
}

func ExamplePlacer_Replace() {
	ctx := context.Background()
	earlier, err := placement.Place(ctx, cameraProblem(), search.Placer{})
	if err != nil {
		log.Fatal(err)
	}
	changed, err := cameraProblem().Derive(func(d *placement.Draft) { d.RemoveHost("pole") })
	if err != nil {
		log.Fatal(err)
	}
	replaced, err := search.Placer{}.Replace(ctx, changed, earlier, nil)
	if err != nil {
		log.Fatal(err)
	}
	for _, move := range replaced.Moves {
		fmt.Println(move.Operator, "from", move.From, "to", move.To)
	}
	// Output:
	// decode from pole to kiosk
	// detect from pole to kiosk
}
