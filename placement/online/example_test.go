package online_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/online"
	"github.com/edgesched/edgesched/power"
	"github.com/edgesched/edgesched/topology"
)

func Example() {
	check := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	top, err := topology.New(topology.Spec{
		Switches: []topology.Switch{{Name: "north"}, {Name: "south"}},
		Links:    []topology.Link{{From: "north", To: "south", Delay: 10 * time.Millisecond, Bandwidth: topology.Gbps}},
		Hosts:    []topology.Host{{Name: "box", Switch: "north", CPU: 1000, Memory: topology.GB, Power: power.Linear{Idle: 5, Max: 25}}},
	})
	check(err)
	problem, err := placement.NewProblem(top, nil, nil)
	check(err)
	user := func(name string) placement.Application { // Each takes 60% of the box.
		return placement.Chain(name, 100*time.Millisecond,
			placement.Source{Name: "phone", Switch: "north", Rate: 60}, placement.Operator{Name: "detect", Work: 10})
	}

	ctx := context.Background()
	system, err := online.New(ctx, problem, placement.AELS{}, nil)
	check(err)
	for _, change := range []placement.Change{
		placement.Deploy(user("first")), placement.Deploy(user("second")), placement.MoveSource("first", "phone", "south"),
	} {
		outcome, err := system.Apply(ctx, change)
		check(err)
		first, _ := system.Find("first")
		fmt.Println(len(outcome.Rejected), "rejected;", system.State().Latency(first), system.State().Power())
	}
	fmt.Println("acceptance:", system.Totals().Acceptance())
	// Output:
	// 0 rejected; 17.5ms 17W
	// 1 rejected; 17.5ms 17W
	// 0 rejected; 27.5ms 17W
	// acceptance: 0.5
}
