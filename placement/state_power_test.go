package placement_test

import (
	"strings"
	"testing"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/topology"
)

func TestLinksDrawForEachBitOffered(t *testing.T) {
	for _, model := range bothModels {
		c := line()
		c.Options.Latency, c.Network.Links[0].Energy, c.Network.Links[1].Energy = model, 1e-6, 2e-6
		// 1.6 Mbit/s cross a–b once, and b–c both ways.
		if got := resultOn(t, c, 2, 1); !near(got.LinkPower, 8) || !near(got.Power, 273.6+8) {
			t.Errorf("%T: the links draw %v of %v", model, got.LinkPower, got.Power)
		}
		if got := resultOn(t, c, 0, 0); got.LinkPower != 0 || !near(got.Power, 273.6) {
			t.Errorf("%T: idle links draw %v of %v", model, got.LinkPower, got.Power)
		}
	}
	c := line()
	c.Network.Links[0].Energy, c.Apps[0].Sources[0].EventSize = 1, 8*topology.MB
	if _, err := stateOn(t, c, 1, 0).Result(); err == nil || !strings.Contains(err.Error(), "the links draw 1.28e+10 W; the limit is 4e+09 W") {
		t.Errorf("got %v", err)
	}
}

func TestTheBillIsRentPlusElectricity(t *testing.T) {
	c := line()
	c.Network.Hosts[0].Price, c.Network.Hosts[0].CPU, c.Network.Hosts[2].Price = 0.4, 2000, 7
	rented, owned := resultOn(t, c, 0, 0), resultOn(t, c, 1, 1)
	if rented.Rent != 0.4 || rented.Bill != 0.4 || rented.Compare(owned.Score) <= 0 || stateOn(t, c, 0, 0).Expense() <= stateOn(t, c, 1, 1).Expense() {
		t.Errorf("without a price of electricity, the rent decides: got %+v at %v, and %+v", rented.Score, rented.Rent, owned.Score)
	}
	c.Options.Electricity = 0.25
	rented, owned = resultOn(t, c, 0, 0), resultOn(t, c, 1, 1)
	if !near(rented.Bill, 0.4+0.1593*0.25) || !near(owned.Bill, 0.1836*0.25) || owned.Rent != 0 || rented.Compare(owned.Score) <= 0 {
		t.Errorf("with one, the bill decides: got %+v and %+v", rented.Score, owned.Score)
	}
	if late := (placement.Score{Violations: 1}); rented.Compare(late) >= 0 {
		t.Error("the bill outranks a violation")
	}
	s := stateOn(t, c, 0, 0)
	if p := s.Problem(); !near(s.Expense(), 159.3+1600) || !near(p.Expense(0, 0.3), 114.3+1600) || p.Expense(0, 0) != 0 || p.Expense(1, 0) != 45 {
		t.Errorf("the expense is %v, of which ha has %v, or %v if empty", s.Expense(), p.Expense(0, 0.3), p.Expense(0, 0))
	}
}
