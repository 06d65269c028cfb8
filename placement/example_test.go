package placement_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/power"
	"github.com/edgesched/edgesched/topology"
)

func Example() {
	top, err := topology.New(topology.Spec{
		Switches: []topology.Switch{{Name: "street"}, {Name: "city"}},
		Links:    []topology.Link{{From: "street", To: "city", Delay: 10 * time.Millisecond, Bandwidth: 100 * topology.Mbps}},
		Hosts: []topology.Host{ // CPU is in MIPS, and power in watts.
			{Name: "pole", Switch: "street", CPU: 1000, Memory: 4 * topology.GB, Power: power.Linear{Idle: 5, Max: 25}},
			{Name: "rack", Switch: "city", CPU: 3000, Memory: 64 * topology.GB, Power: power.Linear{Idle: 45, Max: 276}},
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	camera := placement.Chain("camera", 50*time.Millisecond,
		placement.Source{Switch: "street", Rate: 30, EventSize: 200 * topology.KB}, // 30 events a second
		placement.Operator{Name: "detect", Work: 20, SizeRatio: 0.05},              // 20 million instructions an event
		placement.Operator{Name: "store", Work: 3, Pin: "rack"})
	options := &placement.Options{Latency: latency.Paper{}} // With nil, events wait in queues, as they do in a running system.
	problem, err := placement.NewProblem(top, []placement.Application{camera}, options)
	if err != nil {
		log.Fatal(err)
	}
	result, err := placement.Place(context.Background(), problem, placement.Lapse{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Assignments(), result.Applications[0].Latency, result.Power)
	// Output: [{camera detect pole} {camera store rack}] 31.8ms 68.93W
}
