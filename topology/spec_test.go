package topology_test

import (
	"math"
	"strconv"
	"strings"
	"testing"

	"github.com/edgesched/edgesched/topology"
)

func TestLimitsOfOptionalFields(t *testing.T) {
	type (
		link = topology.Link
		host = topology.Host
	)
	many := map[string]string{}
	for i := range 1001 {
		many[strconv.Itoa(i)] = ""
	}
	for want, spoil := range map[string]func(*link, *host){
		`reverse bandwidth -1bps is negative`:  func(l *link, _ *host) { l.ReverseBandwidth = -1 },
		`energy 2 J/bit is not between 0 and`:  func(l *link, _ *host) { l.Energy = 2 },
		`energy NaN J/bit`:                     func(l *link, _ *host) { l.Energy = topology.BitEnergy(math.NaN()) },
		`host "h": -1 cores are not between 1`: func(_ *link, h *host) { h.Cores = -1 },
		`10001 cores`:                          func(_ *link, h *host) { h.Cores = 10_001 },
		`price -1/h is negative`:               func(_ *link, h *host) { h.Price = -1 },
		`they must stay below 1000000/h`:       func(_ *link, h *host) { h.Price = 1e6 },
		`a label has no name`:                  func(_ *link, h *host) { h.Labels = map[string]string{"": "a"} },
		`more than 1000 labels`:                func(_ *link, h *host) { h.Labels = many },
		`resource "gpu": -1 is not between 0`:  func(_ *link, h *host) { h.Resources = map[string]int{"gpu": -1} },
	} {
		spec := pair()
		spoil(&spec.Links[0], &spec.Hosts[0])
		if _, err := topology.New(spec); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v; want %q", err, want)
		}
	}
}

func TestLanes(t *testing.T) {
	spec := pair()
	spec.Links = []topology.Link{{From: "a", To: "b", Bandwidth: 8, ReverseBandwidth: 800}, {From: "b", To: "a", Bandwidth: 50}}
	top := build(t, spec)
	want := []topology.Lane{
		{From: "a", To: "b", Bandwidth: 8}, {From: "b", To: "a", Bandwidth: 800},
		{From: "b", To: "a", Bandwidth: 50}, {From: "a", To: "b", Bandwidth: 50},
	}
	for id := range topology.LaneID(top.NumLanes()) {
		if got := top.Lane(id); got != want[id] || id.Link() != topology.LinkID(id/2) {
			t.Errorf("lane %d is %v of link %d, want %v", id, got, id.Link(), want[id])
		}
	}
	for from, widest := range []topology.LaneID{3, 1} {
		for lane := range top.Route(topology.SwitchID(from), topology.SwitchID(1-from)).Lanes() {
			if lane != widest {
				t.Errorf("from switch %d the route takes lane %d, want %d", from, lane, widest)
			}
		}
	}
}
