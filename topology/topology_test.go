package topology_test

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/edgesched/edgesched/power"
	"github.com/edgesched/edgesched/topology"
)

func build(tb testing.TB, spec topology.Spec) *topology.Topology {
	tb.Helper()
	top, err := topology.New(spec)
	if err != nil {
		tb.Fatal(err)
	}
	return top
}

func mesh(tb testing.TB, columns, rows int) topology.Spec {
	tb.Helper()
	spec, err := topology.HexMesh(columns, rows)
	if err != nil {
		tb.Fatal(err)
	}
	return spec
}

func pair() topology.Spec {
	return topology.Spec{
		Switches: []topology.Switch{{Name: "a"}, {Name: "b"}},
		Links:    []topology.Link{{From: "a", To: "b", Delay: time.Millisecond, Bandwidth: topology.Mbps}},
		Hosts:    []topology.Host{{Name: "h", Switch: "b", CPU: 1, Memory: 1, Power: power.Linear{Idle: 1, Max: 2}}},
	}
}

func TestNewNamesEveryMistake(t *testing.T) {
	nan, inf := math.NaN(), math.Inf(1)
	for want, spoil := range map[string]func(*topology.Spec){
		`no switches`:                                  func(s *topology.Spec) { s.Switches = nil },
		`switch #3: it has no name`:                    func(s *topology.Spec) { s.Switches = append(s.Switches, topology.Switch{}) },
		`switch "a": the name is used twice`:           func(s *topology.Spec) { s.Switches = append(s.Switches, s.Switches[0]) },
		`switch "b": position (NaN, 0)`:                func(s *topology.Spec) { s.Switches[1].X = nan },
		`link #1 ("a" to "c"): unknown switch "c"`:     func(s *topology.Spec) { s.Links[0].To = "c" },
		`link #1 ("a" to "a"): it joins a switch`:      func(s *topology.Spec) { s.Links[0].To = "a" },
		`delay -1ns`:                                   func(s *topology.Spec) { s.Links[0].Delay = -1 },
		`delay 2h0m0s`:                                 func(s *topology.Spec) { s.Links[0].Delay = 2 * time.Hour },
		`bandwidth 0bps`:                               func(s *topology.Spec) { s.Links[0].Bandwidth = 0 },
		`bandwidth NaNbps`:                             func(s *topology.Spec) { s.Links[0].Bandwidth = topology.BitRate(nan) },
		`bandwidth +Infbps`:                            func(s *topology.Spec) { s.Links[0].Bandwidth = topology.BitRate(inf) },
		`host "h": the name is used twice`:             func(s *topology.Spec) { s.Hosts = append(s.Hosts, s.Hosts[0]) },
		`host "h": unknown switch ""`:                  func(s *topology.Spec) { s.Hosts[0].Switch = "" },
		`host "h": CPU +Inf`:                           func(s *topology.Spec) { s.Hosts[0].CPU = topology.MIPS(inf) },
		`host "h": it has no power model`:              func(s *topology.Spec) { s.Hosts[0].Power = nil },
		`host "h": power is 3 W idle and 2 W`:          func(s *topology.Spec) { s.Hosts[0].Power = power.Cubic{Idle: 3, Max: 2} },
		`host "h": power is NaN W`:                     func(s *topology.Spec) { s.Hosts[0].Power = (*power.Table)(nil) },
		`the hosts draw 2e+09 W`:                       func(s *topology.Spec) { s.Hosts[0].Power = power.Linear{Max: 2e9} },
		"at most 1e+09\n" + `host "h": memory 0B is n`: func(s *topology.Spec) { s.Hosts[0].CPU, s.Hosts[0].Memory = 0, 0 },
	} {
		spec := pair()
		spoil(&spec)
		if _, err := topology.New(spec); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v; want %q", err, want)
		}
	}
}

func TestTopologyIsImmutable(t *testing.T) {
	spec := pair()
	top := build(t, spec)
	spec.Hosts[0].CPU, top.Spec().Links[0].Delay = 9, 9
	if diff := cmp.Diff(pair(), top.Spec()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestGonumView(t *testing.T) {
	spec := pair()
	spec.Switches = append(spec.Switches, topology.Switch{Name: "alone"})
	spec.Links = append(spec.Links, topology.Link{From: "b", To: "a", Delay: 7, Bandwidth: 1})
	g := build(t, spec)
	if w, ok := g.Weight(0, 1); w != 7 || !ok {
		t.Errorf("parallel links weigh %v, %v; want the lesser delay", w, ok)
	}
	if w, ok := g.Weight(0, 2); !math.IsInf(w, 1) || ok {
		t.Errorf("a missing edge weighs %v, %v", w, ok)
	}
	if g.Node(3) != nil || g.Node(-1) != nil || g.Edge(0, 2) != nil || g.EdgeBetween(9, 0) != nil || g.HasEdgeBetween(0, 0) {
		t.Error("found a node or an edge that is not there")
	}
	if e := g.WeightedEdgeBetween(1, 0); e.From().ID() != 1 || e.To().ID() != 0 {
		t.Errorf("the edge from 1 to 0 is %v", e)
	}
	if got := []int{g.Nodes().Len(), g.From(0).Len(), g.From(2).Len(), g.From(9).Len()}; !slices.Equal(got, []int{3, 1, 0, 0}) {
		t.Errorf("nodes, and neighbors of 0, 2 and 9: %v", got)
	}
}

func TestHexMeshLinksExactlyTheAdjacentCells(t *testing.T) {
	for _, size := range [][2]int{{1, 1}, {1, 4}, {4, 1}, {5, 4}} {
		top := build(t, mesh(t, size[0], size[1]))
		for a := range top.Switches() {
			for b := range top.Switches() {
				distance := math.Hypot(top.Switch(a).X-top.Switch(b).X, top.Switch(a).Y-top.Switch(b).Y)
				if linked := top.HasEdgeBetween(a.ID(), b.ID()); linked != (math.Abs(distance-1) < 1e-9) {
					t.Errorf("%v: switches %d and %d are %v apart; linked is %v", size, a, b, distance, linked)
				}
			}
		}
	}
	for _, size := range [][2]int{{0, 1}, {3, -1}, {math.MaxInt, 2}} {
		if _, err := topology.HexMesh(size[0], size[1]); err == nil {
			t.Errorf("HexMesh(%v) gave no error", size)
		}
	}
}
