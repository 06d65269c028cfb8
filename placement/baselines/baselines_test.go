package baselines_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/baselines"
	"github.com/edgesched/edgesched/placement/placementtest"
	"github.com/edgesched/edgesched/power"
	"github.com/edgesched/edgesched/topology"
)

func TestConformance(t *testing.T) {
	for _, placer := range []placement.Placer{
		baselines.Random{Seed: 3}, baselines.RoundRobin{}, baselines.FirstFit{}, baselines.BestFit{}, baselines.RStorm{}, baselines.Edgeward{},
	} {
		if err := placementtest.Check(placer); err != nil {
			t.Errorf("%T: %v", placer, err)
		}
	}
}

// hostsOf places applications on this tree, and returns the hosts of the operators as declared:
//
//	west: w 300 ─┐
//	east: e 250 ─┼─ hub: h1 500, h2 450 ── core: cloud 900 ── far: f 800
//	side: s 350 ─┘
func hostsOf(t *testing.T, placer placement.Placer, apps ...placement.Application) string {
	t.Helper()
	var network topology.Spec
	for _, name := range []string{"west", "east", "side", "hub", "core", "far"} {
		network.Switches = append(network.Switches, topology.Switch{Name: name})
	}
	for _, ends := range [][2]string{{"west", "hub"}, {"east", "hub"}, {"side", "hub"}, {"hub", "core"}, {"core", "far"}} {
		delay := time.Millisecond
		if ends == [2]string{"hub", "core"} {
			delay *= 20
		}
		network.Links = append(network.Links, topology.Link{From: ends[0], To: ends[1], Delay: delay, Bandwidth: topology.Gbps})
	}
	for _, h := range []struct {
		name, at string
		cpu      topology.MIPS
	}{{"w", "west", 300}, {"e", "east", 250}, {"s", "side", 350}, {"h1", "hub", 500}, {"h2", "hub", 450}, {"cloud", "core", 900}, {"f", "far", 800}} {
		network.Hosts = append(network.Hosts, topology.Host{Name: h.name, Switch: h.at, CPU: h.cpu, Memory: topology.GB, Power: power.Linear{Max: 1}})
	}
	top, err := topology.New(network)
	if err != nil {
		t.Fatal(err)
	}
	problem, err := placement.NewProblem(top, apps, nil)
	if err != nil {
		t.Fatal(err)
	}
	result, err := placement.Place(t.Context(), problem, placer)
	if err != nil {
		t.Fatal(err)
	}
	var hosts []string
	for _, a := range result.Assignments() {
		hosts = append(hosts, a.Host)
	}
	return strings.Join(hosts, " ")
}

func source(at string) placement.Source {
	return placement.Source{Name: at, Switch: at, Rate: 1, EventSize: 1}
}

// chain is fed from the west, and has operators of so many MIPS.
func chain(name string, demands ...float64) placement.Application {
	var operators []placement.Operator
	for i, mips := range demands {
		operators = append(operators, placement.Operator{Name: fmt.Sprint("op", i), Work: mips})
	}
	return placement.Chain(name, time.Hour, source("west"), operators...)
}

func TestWorkedByHand(t *testing.T) {
	join := placement.Application{
		Name: "join", SLA: time.Hour, Sources: []placement.Source{source("west"), source("east")},
		Operators: []placement.Operator{{Name: "left", Work: 10}, {Name: "right", Work: 10}, {Name: "both", Work: 10}},
		Streams:   []placement.Stream{{From: "west", To: "left"}, {From: "east", To: "right"}, {From: "left", To: "both"}, {From: "right", To: "both"}},
	}
	replicated := chain("a", 400, 400)
	replicated.Operators[0].Replicas, replicated.Operators[1].Replicas = 2, 2
	for _, c := range []struct {
		why    string
		placer placement.Placer
		apps   []placement.Application
		want   string
	}{
		{"goes back to an earlier host", baselines.FirstFit{}, []placement.Application{chain("a", 200, 200, 100, 400)}, "w e w h1"},
		{"leaves the least room", baselines.BestFit{}, []placement.Application{chain("a", 200, 200, 100, 400)}, "e w w h2"},
		{"skips and wraps", baselines.RoundRobin{}, []placement.Application{chain("a", 10, 400), chain("b", 600, 10, 10, 10)}, "w h1 cloud f w e"},
		{"never climbs down, and skips side branches", baselines.Edgeward{}, []placement.Application{chain("a", 200, 200, 10, 600, 10)}, "w h1 h1 cloud cloud"},
		{"starts each application at its edge", baselines.Edgeward{}, []placement.Application{chain("a", 400), chain("b", 100)}, "h1 w"},
		{"joins where the ways meet", baselines.Edgeward{}, []placement.Application{join}, "w e h1"},
		{"overflows near the cloud", baselines.Edgeward{}, []placement.Application{chain("a", 900, 100)}, "cloud f"},
		{"starts in the largest rack and keeps near", baselines.RStorm{}, []placement.Application{chain("a", 200, 200, 200)}, "h2 h2 h1"},
		{"keeps a replica of each operator together", baselines.RStorm{}, []placement.Application{replicated}, "h2 h1 h2 h1"},
	} {
		if got := hostsOf(t, c.placer, c.apps...); got != c.want {
			t.Errorf("%T %s: got %s, want %s", c.placer, c.why, got, c.want)
		}
	}
}

func TestRandomIsUniformOverTheHostsThatFit(t *testing.T) {
	counts := map[string]int{}
	for seed := range uint64(400) {
		counts[hostsOf(t, baselines.Random{Seed: seed}, chain("a", 400))]++
	}
	for _, host := range []string{"h1", "h2", "cloud", "f"} {
		if n := counts[host]; n < 70 || n > 130 {
			t.Errorf("the counts are %v; want about 100 for each of four hosts", counts)
		}
	}
}
