package control_test

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/scenario"
	"github.com/edgesched/edgesched/power"
	"github.com/edgesched/edgesched/topology"
)

// A camera misses its SLA on a slow pole, and a pause of 20 s would take it to a quick box. From
// either, its output takes 30% of the uplink, which it may share with some meters that take 60%.
// Behind them the backlog needs a minute to drain, and they all wait for it.
func TestReplacerCountsWhatABacklogDoesToOthers(t *testing.T) {
	for _, tt := range []struct {
		meters int
		want   []string
	}{
		{0, []string{"10s camera to box"}},
		{3, []string{"camera fails"}},
	} {
		host := func(name, at string, cpu topology.MIPS) topology.Host {
			return topology.Host{Name: name, Switch: at, CPU: cpu, Memory: 10e9, Power: power.Linear{Idle: 5, Max: 6}}
		}
		camera := placement.Chain("camera", 30*time.Millisecond, placement.Source{Switch: "street", Rate: 100, EventSize: 1000},
			placement.Operator{Name: "detect", Work: 100, Memory: 250e6, SizeRatio: 37.5},
			placement.Operator{Name: "store", Work: 1, Pin: "rack"})
		world := scenario.Scenario{
			Network: topology.Spec{
				Switches: []topology.Switch{{Name: "street"}, {Name: "district"}, {Name: "center"}},
				Links: []topology.Link{
					{From: "street", To: "district", Delay: time.Millisecond, Bandwidth: 100e6},
					{From: "district", To: "center", Delay: time.Millisecond, Bandwidth: 100e6},
				},
				Hosts: []topology.Host{host("pole", "street", 10_800), host("box", "district", 100_000), host("rack", "center", 10_000)},
			},
			Applications: []placement.Application{camera},
		}
		for _, name := range []string{"gas", "water", "heat"}[:tt.meters] {
			world.Applications = append(world.Applications, placement.Chain(name, 100*time.Millisecond,
				placement.Source{Switch: "district", Rate: 200, EventSize: 12_500}, placement.Operator{Name: "store", Work: 1, Pin: "rack"}))
		}
		p, err := world.Problem(nil)
		if err != nil {
			t.Fatal(err)
		}
		h := play(t, p, []placement.Assignment{{Application: "camera", Operator: "detect", Host: "pole"}}, nil, 90*time.Second)
		if diff := cmp.Diff(tt.want, summary(h)); diff != "" {
			t.Errorf("beside %d meters (-want +got):\n%s", tt.meters, diff)
		}
	}
}
