package topology_test

import (
	"fmt"
	"time"

	"github.com/edgesched/edgesched/power"
	"github.com/edgesched/edgesched/topology"
)

func Example() {
	top, err := topology.New(topology.Spec{
		Switches: []topology.Switch{{Name: "street"}, {Name: "district"}, {Name: "city"}},
		Links: []topology.Link{
			{From: "street", To: "district", Delay: 2 * time.Millisecond, Bandwidth: 100 * topology.Mbps},
			{From: "district", To: "city", Delay: 5 * time.Millisecond, Bandwidth: topology.Gbps},
			{From: "street", To: "city", Delay: 20 * time.Millisecond, Bandwidth: 10 * topology.Mbps},
		},
		Hosts: []topology.Host{
			{Name: "rack", Switch: "city", CPU: 3000, Memory: 64 * topology.GB, Power: power.Linear{Idle: 45, Max: 276}},
		},
	})
	if err != nil {
		panic(err)
	}
	street, _ := top.FindSwitch("street")
	rack, _ := top.FindHost("rack")
	route := top.Route(street, top.SwitchOf(rack))
	for link, to := range route.Links() {
		fmt.Println(top.Link(link).Bandwidth, "to", top.Switch(to).Name)
	}
	fmt.Println(route.Delay())
	// Output:
	// 100Mbps to district
	// 1Gbps to city
	// 7ms
}

func ExampleHexMesh() {
	spec, err := topology.HexMesh(9, 9)
	if err != nil {
		panic(err)
	}
	fmt.Println(len(spec.Switches), "switches,", len(spec.Links), "links")
	// Output: 81 switches, 208 links
}
