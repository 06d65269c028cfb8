package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/edgesched/edgesched/placement/plan"
	"github.com/edgesched/edgesched/topology"
)

func (s *summary) addUse() {
	s.Hosts = table{Title: "Use of hosts (estimated)", Columns: []string{"host", "busy", "processors in use", "memory in use"}, Brief: 3}
	s.Links = table{Title: "Use of links (estimated)", Columns: []string{"link", "busy", "in the busier direction", "fees a month"}, Brief: 3}
	for _, host := range s.plan.Hosts {
		has := s.network[host.Name]
		s.addHost(host, max(1, has.Cores), "core", has.Memory)
		for i, cards := range has.Accelerators[:min(len(has.Accelerators), len(host.Accelerators))] {
			s.addHost(host.Accelerators[i], max(1, cards.Count), "accelerator", cards.Memory)
		}
	}
	for _, l := range s.plan.Links {
		traffic := partOf(l.Utilization*float64(l.Bandwidth), float64(l.Bandwidth), "bit/s")
		s.Links.addUse(l.From+" – "+l.To, l.Utilization, traffic, monthly(l.Fees).String())
	}
	for _, rows := range [][]row{s.Hosts.Rows, s.Links.Rows} {
		slices.SortStableFunc(rows, func(a, b row) int { return cmp.Compare(b.Bar[0].Share, a.Bar[0].Share) })
	}
}

func (s *summary) addHost(h plan.Host, units int, unit string, memory topology.Bytes) {
	busy := fmt.Sprintf("%.2f of %s", h.Utilization*float64(units), count(units, unit))
	s.Hosts.addUse(h.Name, h.Utilization, busy, partOf(float64(h.Memory), float64(memory), "B"))
}

func (t *table) addUse(name string, share float64, amounts ...string) {
	cells := append([]string{name, percent(share)}, amounts...)
	t.Rows = append(t.Rows, row{Cells: cells, Warning: share >= 1, Bar: []barPart{{"busy", share}}})
}
