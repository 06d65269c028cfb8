package placement

import (
	"github.com/edgesched/edgesched/placement/internal/nano"
	"github.com/edgesched/edgesched/topology"
)

// CPUDemand is an operator's term in Equation 11: its work, in millions of
// instructions per event, times its input rate, in events per second. A work of
// 0.09 at 5000 events per second demands 450 MIPS.
func CPUDemand(work, rate float64) topology.MIPS { return topology.MIPS(work * rate) }

// MemoryDemand is an operator's term in Equation 12: its own memory plus one
// second of its input. With 80 MB of its own and 5000 events of 50 kB per
// second, it demands 330 MB.
func MemoryDemand(own topology.Bytes, inputBytesPerSecond float64) topology.Bytes {
	return min(own, 2*maxDemandMemory) + wholeBytes(inputBytesPerSecond)
}

func mips(n nano.N) topology.MIPS { return topology.MIPS(n.Float()) }

// An obstacle is why an operator does not fit a host.
type obstacle uint8

const (
	nothing obstacle = iota
	pinnedElsewhere
	unreachable
	ruledOut
	unlabeled
	noAccelerator
	notApart
	shortOfResource
	shortOfCPU
	shortOfMemory
)

// Allows reports whether an operator may run on a host, load aside: its sources
// reach the host, which has the labels and the accelerator that it needs, and neither a pin nor
// [Options.Allow] forbids it.
func (p *Problem) Allows(op OperatorID, host topology.HostID) bool {
	return p.forbids(op, host) == nothing
}

func (p *Problem) forbids(op OperatorID, h topology.HostID) obstacle {
	if !p.graph.Operators[op].Ruled {
		return nothing
	}
	for sharer := range p.sharers(op) {
		if why := p.rulesOf(sharer).forbid(p, h); why != nothing {
			return why
		}
	}
	return nothing
}

// breaches counts the rules that an operator which has some breaks by being on a host.
func (s *State) breaches(op OperatorID, h topology.HostID) int {
	if h == nowhere {
		return 0
	}
	if s.p.forbids(op, h) != nothing {
		return 1 + s.clashes(op, h)
	}
	return s.clashes(op, h)
}

// clashes counts the others of an operator's group on a host.
func (s *State) clashes(op OperatorID, h topology.HostID) (n int) {
	for sharer := range s.p.sharers(op) {
		group := s.p.rulesOf(sharer).apart
		if group == nil {
			continue
		}
		first := s.p.graph.SlotOf(int(sharer)).First
		for _, other := range group.members {
			if first+other != int(sharer) && s.loads.HostOf[first+other] == h {
				n++
			}
		}
	}
	return n
}

// ruleAgainst returns the first rule that keeps an operator which has some off a host, beside its other operators.
func (s *State) ruleAgainst(op OperatorID, h topology.HostID) obstacle {
	switch why := s.p.forbids(op, h); {
	case why != nothing:
		return why
	case s.clashes(op, h) > 0:
		return notApart
	case s.loads.Scarce(int(op), h) != nil:
		return shortOfResource
	}
	return nothing
}

func (s *State) obstacle(op OperatorID, h topology.HostID) obstacle {
	if s.loads.Operators[op].Ruled {
		if why := s.ruleAgainst(op, h); why != nothing {
			return why
		}
	}
	switch on, cpu, memory := s.loads.With(int(op), h); {
	case cpu > on.CPULimit:
		return shortOfCPU
	case memory > on.MemoryLimit:
		return shortOfMemory
	}
	return nothing
}

// Fits reports whether the problem [Problem.Allows] an operator on a host and
// the host has room for it beside its other operators: Equation 11 for CPU,
// Equation 12 for memory, its resources, and none of its Apart group. Demand may
// equal capacity: 450 MIPS fit a host of 3000 MIPS that carries 2550, and not
// one that carries 2551.
func (s *State) Fits(op OperatorID, host topology.HostID) bool {
	l := &s.atMargin.loads
	h, cpu, memory := l.With(int(op), host)
	return cpu <= h.CPULimit && memory <= h.MemoryLimit && (!l.Operators[op].Ruled || s.ruleAgainst(op, host) == nothing)
}

// Room returns the most CPU that a host can take on, with the rounding that [State.Fits] forgives.
func (s *State) Room(host topology.HostID) topology.MIPS {
	return mips(s.loads.Hosts[host].CPULimit - s.atMargin.loads.On(&s.loads.Hosts[host].Processor).CPU)
}

// Excess grades how far a host's operators are from fitting it, for searches
// that pass through placements that are not valid. It is 0 if and only if they
// all fit, and otherwise about the number of typical operators that are too many.
func (s *State) Excess(host topology.HostID) float64 { return s.atMargin.loads.Excess(host) }

// TotalExcess returns the sum of [State.Excess] over all hosts. It looks only at
// those whose load has changed since the last call.
func (s *State) TotalExcess() float64 { return s.atMargin.loads.Total().Excess.Float() }

// A Load is what the operators on a host demand.
type Load struct {
	CPU     topology.MIPS  // of the host's own
	Memory  topology.Bytes // likewise
	Tenants int            // the number of operators, with those on its accelerators
}

// Load returns a host's load.
func (s *State) Load(host topology.HostID) Load {
	l := s.loads.On(&s.loads.Hosts[host].Processor)
	return Load{mips(l.CPU), l.Memory, s.loads.Tenants(host)}
}

// OverCapacity reports whether a host's operators break Equation 11 or 12. [State.Excess] covers every rule.
func (s *State) OverCapacity(host topology.HostID) bool {
	for h := range s.loads.Hosts[host].Processors {
		if l := s.atMargin.loads.On(h); l.CPU > h.CPULimit || l.Memory > h.MemoryLimit {
			return true
		}
	}
	return false
}
