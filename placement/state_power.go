package placement

import (
	"cmp"

	"github.com/edgesched/edgesched/placement/internal/nano"
	"github.com/edgesched/edgesched/power"
	"github.com/edgesched/edgesched/topology"
)

// What a placement costs has three names. Power is its watts. The bill is its money: rent, fees and
// electricity. Expense is what placers keep low: the power or, if anything has a price, the bill in watts.

// Power returns the draw of all hosts and links, to the nanowatt. It looks only
// at those whose load has changed since the last call.
func (s *State) Power() power.Watts {
	return power.Watts((s.loads.Total().Power + s.linkPower()).Float())
}

// HostPower returns the draw of one host, by Equations 2 and 3 or the host's
// own curve. A host that is over capacity draws what it would at full load.
func (s *State) HostPower(host topology.HostID) power.Watts { return s.loads.Power(host) }

// LinkPower returns the part of [State.Power] that links draw.
func (s *State) LinkPower() power.Watts { return power.Watts(s.linkPower().Float()) }

func (s *State) linkPower() nano.N {
	if s.p.net.Costs != nil {
		s.traffic.Update()
	}
	return s.traffic.Power
}

// Rent returns the prices of the hosts that hold an operator, or are bought.
func (s *State) Rent() topology.Price { return topology.Price(s.loads.Total().Rent.Float()) }

// Fees returns what the streams pay for the links that they cross.
func (s *State) Fees() topology.Price {
	s.linkPower()
	return topology.Price(s.traffic.Fees.Float())
}

// Expense returns what a placer should keep low once the SLAs hold. It is [State.Power] or, if
// the problem is [Problem.Billed], the watts that would cost as much as the whole bill.
func (s *State) Expense() power.Watts {
	if !s.p.net.Priced {
		return s.Power()
	}
	return s.Power() + s.p.inWatts(s.loads.Total().Rent+s.traffic.Fees)
}

// Expense returns a host's part in [State.Expense] at a utilization from 0, for
// an empty host, to 1. Its accelerators count as idle.
func (p *Problem) Expense(host topology.HostID, utilization float64) power.Watts {
	h := &p.net.Hosts[host]
	switch {
	case utilization == 0 && h.Bought:
		return p.EmptyPower(host) + p.inWatts(h.Rent)
	case utilization == 0:
		return p.EmptyPower(host)
	}
	expense := h.Power.Power(utilization) + p.inWatts(h.Rent)
	for _, a := range h.Accelerators {
		expense += a.Power.Power(0)
	}
	return expense
}

// EmptyPower returns what a host draws while it has no operator: nothing if it is only on offer or is switched off.
func (p *Problem) EmptyPower(host topology.HostID) power.Watts { return p.terms.EmptyPower(host) }

// Billed reports whether electricity, a host or a link has a price, so that placements are ranked by their bill.
func (p *Problem) Billed() bool { return p.net.Priced || p.options.Electricity > 0 }

// inWatts returns the power that costs so much. Free electricity is taken to cost so little that watts only break ties.
func (p *Problem) inWatts(price nano.N) power.Watts {
	const nextToNothing topology.Tariff = 1e-6
	return power.Watts(1000 * price.Float() / float64(cmp.Or(p.options.Electricity, nextToNothing)))
}

func (s *State) bill() topology.Price {
	return s.Rent() + s.Fees() + topology.Price(s.Power()/1000)*topology.Price(s.p.options.Electricity)
}
