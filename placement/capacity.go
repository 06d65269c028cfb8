package placement

import (
	"fmt"
	"math"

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

// cpuTicks are billionths of a MIPS. Loads are integers so that undo is exact.
type cpuTicks int64

const ticksPerMIPS = 1e9

func ticks(m topology.MIPS) cpuTicks { return cpuTicks(math.Round(float64(m) * ticksPerMIPS)) }

func (t cpuTicks) mips() topology.MIPS { return topology.MIPS(t) / ticksPerMIPS }

// cpuLimit forgives the rounding of a thousand demands, so that three operators
// of 2000/3 MIPS fit 2000 MIPS.
func cpuLimit(capacity topology.MIPS) cpuTicks { return ticks(capacity*(1+1e-14)) + 500 }

// A load is what the operators on a host demand.
type load struct {
	cpu     cpuTicks
	memory  topology.Bytes
	tenants int
}

func (l *load) add(op *operator, sign int) {
	l.cpu += cpuTicks(sign) * op.ticks
	l.memory += topology.Bytes(sign) * op.Memory
	l.tenants += sign
}

// An obstacle is why an operator does not fit a host.
type obstacle uint8

const (
	nothing obstacle = iota
	pinnedElsewhere
	unreachable
	ruledOut
	shortOfCPU
	shortOfMemory
)

func (p *Problem) forbids(id OperatorID, h topology.HostID) obstacle {
	op := &p.operators[id]
	switch {
	case op.Pinned && op.Pin != h:
		return pinnedElsewhere
	case !p.top.Connected(op.anchor, p.hosts[h].at):
		return unreachable
	case p.options.Allow != nil && !p.options.Allow(p.apps[op.Application].name, op.Name, p.top.Host(h)):
		return ruledOut
	}
	return nothing
}

func (p *Problem) lacks(id OperatorID, h topology.HostID, others *load) obstacle {
	switch op, host := &p.operators[id], &p.hosts[h]; {
	case others.cpu+op.ticks > host.cpuLimit:
		return shortOfCPU
	case others.memory+op.Memory > host.memoryLimit:
		return shortOfMemory
	}
	return nothing
}

func (p *Problem) obstacle(op OperatorID, h topology.HostID, others *load) obstacle {
	if why := p.forbids(op, h); why != nothing {
		return why
	}
	return p.lacks(op, h, others)
}

// describe puts an obstacle into words that start with the host's name.
func (p *Problem) describe(why obstacle, id OperatorID, h topology.HostID, others *load) string {
	op, host := &p.operators[id], p.top.Host(h)
	switch why {
	case pinnedElsewhere:
		return fmt.Sprintf("%s is not %s, to which it is pinned", host.Name, p.top.Host(op.Pin).Name)
	case unreachable:
		return fmt.Sprintf("%s cannot be reached from its source", host.Name)
	case ruledOut:
		return fmt.Sprintf("%s is ruled out by Options.Allow", host.Name)
	case shortOfCPU:
		return fmt.Sprintf("%s has %.10g of %.10g MIPS", host.Name, max(0, ticks(host.CPU)-others.cpu).mips(), op.CPU)
	default:
		return fmt.Sprintf("%s has %v of %v of memory", host.Name, max(0, host.Memory-others.memory), op.Memory)
	}
}

// Fits reports whether the problem [Problem.Allows] an operator on a host and
// the host has room for it beside its other operators: Equation 11 for CPU and
// Equation 12 for memory. Demand may equal capacity: 450 MIPS fit a host of
// 3000 MIPS that carries 2550, and not one that carries 2551.
func (s *State) Fits(op OperatorID, host topology.HostID) bool {
	others := s.othersOn(host, op)
	return s.p.lacks(op, host, &others) == nothing && s.p.forbids(op, host) == nothing
}

// othersOn returns the load on a host without op.
func (s *State) othersOn(host topology.HostID, op OperatorID) load {
	others := s.loads[host].load
	if s.hostOf[op] == host {
		others.add(&s.p.operators[op], -1)
	}
	return others
}

// A Load is what the operators on a host demand.
type Load struct {
	CPU        topology.MIPS
	Memory     topology.Bytes
	Tenants    int  // the number of operators
	Overloaded bool // Equation 11 or 12 is broken
}

// Load returns a host's load.
func (s *State) Load(host topology.HostID) Load {
	l, h := &s.loads[host], &s.p.hosts[host]
	return Load{l.cpu.mips(), l.memory, l.tenants, l.cpu > h.cpuLimit || l.memory > h.memoryLimit}
}
