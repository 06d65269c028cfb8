package placement

import (
	"cmp"

	"github.com/edgesched/edgesched/power"
	"github.com/edgesched/edgesched/topology"
)

// A Score is how good a placement is.
type Score struct {
	Violations int         // applications whose latency is strictly above their SLA
	Power      power.Watts // of all hosts
}

// Objective is Equation 9 as printed: violations plus watts. 2 violations at
// 9139.75 W give 9141.75. It prices a broken SLA at one watt, so prefer
// [Score.Compare], or [Score.Cost] with a price of your own.
func (s Score) Objective() float64 { return float64(s.Cost(1)) }

// Cost returns the power plus a price for each violation.
func (s Score) Cost(violationPrice power.Watts) power.Watts {
	return power.Watts(s.Violations)*violationPrice + s.Power
}

// Compare ranks by violations, then by watts. It is negative if s is the better.
func (s Score) Compare(other Score) int {
	return cmp.Or(cmp.Compare(s.Violations, other.Violations), cmp.Compare(s.Power, other.Power))
}

// Score returns the score of what is placed so far, in time linear in the
// number of operators.
func (s *State) Score() Score {
	score := Score{Power: s.Power()}
	for app := range s.p.Applications() {
		if s.Latency(app) > s.p.SLA(app) {
			score.Violations++
		}
	}
	return score
}

// nanowatts keep the running total of power an integer, so that undo is exact.
type nanowatts int64

func (n nanowatts) watts() power.Watts { return power.Watts(n) / 1e9 }

// Power returns the draw of all hosts, to the nanowatt. It looks only at those
// whose load has changed since the last call.
func (s *State) Power() power.Watts {
	for _, host := range s.stale {
		l, now := &s.loads[host], nanowatts(s.HostPower(host)*1e9+0.5)
		s.power += now - l.power
		l.power, l.stale = now, false
	}
	s.stale = s.stale[:0]
	return s.power.watts()
}

func (s *State) markStale(host topology.HostID) {
	if l := &s.loads[host]; !l.stale {
		l.stale, s.stale = true, append(s.stale, host)
	}
}

// HostPower returns the draw of one host, by Equations 2 and 3 or the host's
// own curve. A host that is over capacity draws what it would at full load.
func (s *State) HostPower(host topology.HostID) power.Watts {
	if s.loads[host].tenants == 0 && s.p.options.SwitchOffEmptyHosts {
		return 0
	}
	return s.p.hosts[host].power.Power(s.utilization(host))
}

func (s *State) utilization(host topology.HostID) float64 {
	if u := power.Utilization(s.loads[host].cpu.mips(), s.p.hosts[host].cpu); u < 1 {
		return u
	}
	return 1
}
