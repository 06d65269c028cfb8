package load

import (
	"github.com/edgesched/edgesched/placement/internal/dataflow"
	"github.com/edgesched/edgesched/placement/internal/hardware"
	"github.com/edgesched/edgesched/placement/internal/nano"
	"github.com/edgesched/edgesched/power"
	"github.com/edgesched/edgesched/topology"
)

// An Account is what follows from the load on a host, or on all hosts.
type Account struct {
	Power, Rent, Excess nano.N
	Congestion          nano.Congestion // of operators and hosts; only under a QueueModel
}

func (a *Account) add(other *Account, sign nano.N) {
	a.Power += sign * other.Power
	a.Rent += sign * other.Rent
	a.Excess += sign * other.Excess
	a.Congestion.Add(other.Congestion, sign)
}

// Total returns the account of all hosts. It looks only at those whose load has changed.
func (l *Ledger) Total() *Account {
	if len(l.stale) > 0 {
		l.settle()
	}
	return &l.total
}

func (l *Ledger) settle() {
	for _, id := range l.stale {
		if id < len(l.Hosts) {
			l.settleHost(topology.HostID(id))
		}
		l.loads[id].stale = false
	}
	l.stale = l.stale[:0]
}

func (l *Ledger) settleHost(id topology.HostID) {
	const mostExcess = 1e7                                       // keeps the total in range
	host, load, watts := &l.Hosts[id], &l.loads[id], l.Power(id) // First, in case the power model panics.
	l.total.add(&load.account, -1)
	load.account = Account{Power: nano.Of(watts)}
	if excess := l.Excess(id); excess > 0 {
		load.account.Excess = nano.Of(min(excess, mostExcess))
	}
	if load.operators > 0 || host.Bought {
		load.account.Rent = host.Rent
	}
	if l.Queueing {
		for p := range host.Processors {
			load.account.Congestion.Add(l.loads[p.ID].congestion, 1)
			load.account.Congestion.Add(nano.CongestionAt(l.Offered(p)), 1)
		}
	}
	l.total.add(&load.account, 1)
}

// Power returns the draw of a host and its accelerators.
func (l *Ledger) Power(host topology.HostID) (watts power.Watts) {
	if l.loads[host].operators == 0 {
		return l.EmptyPower(host)
	}
	for p := range l.Hosts[host].Processors {
		watts += p.Power.Power(l.Busy(p))
	}
	return watts
}

// EmptyPower returns the draw of a host that has no operators. One that is only on offer has none.
func (t *Terms) EmptyPower(host topology.HostID) (watts power.Watts) {
	if h := &t.Hosts[host]; !t.SwitchOff && (h.Rent == 0 || h.Bought) {
		for p := range h.Processors {
			watts += p.Power.Power(0)
		}
	}
	return watts
}

// Busy returns the share of the time that a processor works, by Equation 2 and at most 1.
func (l *Ledger) Busy(p *hardware.Processor) float64 {
	return nano.Lesser(1, power.Utilization(topology.MIPS(l.loads[p.ID].CPU.Float()), p.CPU))
}

// Offered returns what a processor is offered over what it can serve, in full batches.
func (l *Ledger) Offered(p *hardware.Processor) nano.N {
	load := &l.loads[p.ID]
	return nano.Utilization((load.CPU - load.slack).Float() / float64(p.CPU))
}

// Overloads reports whether an operator, or its processor, is offered all that it can serve.
func (l *Ledger) Overloads(op *dataflow.Operator, host *hardware.Host) bool {
	_, p := op.On(host)
	return l.Offered(p) >= nano.One || l.loads[p.ID].congestion.Queues > 0 && op.Utilization(host) >= nano.One
}

// With returns the processor that an operator takes on a host, and the CPU and the memory in use with it there.
func (l *Ledger) With(id int, h topology.HostID) (*hardware.Processor, nano.N, topology.Bytes) {
	op := l.Operators[id]
	effort, p := op.On(&l.Hosts[h])
	load := &l.loads[p.ID]
	if l.HostOf[id] == h {
		return p, load.CPU, load.Memory
	}
	return p, load.CPU + effort.Demand(p), load.Memory + op.Memory
}

// Scarce returns the first of an operator's claims that a host cannot meet, or nil.
func (l *Ledger) Scarce(op int, h topology.HostID) *dataflow.Claim {
	claims := l.Operators[op].Claims
	for i := range claims {
		if l.Spare(op, h, claims[i]) < claims[i].Amount {
			return &claims[i]
		}
	}
	return nil
}

// Spare returns how much of a claim's resource a host's other operators leave.
func (l *Ledger) Spare(op int, h topology.HostID, c dataflow.Claim) int {
	i := int(h)*l.Resources + c.Resource
	spare := l.Stock[i] - l.taken[i]
	if l.HostOf[op] == h {
		spare += c.Amount
	}
	return spare
}

// Excess is placement.State.Excess.
func (l *Ledger) Excess(host topology.HostID) float64 {
	const least = 0.2 // Any excess counts for this much, or slight ones would never be mended.
	excess := float64(l.loads[host].breaches)
	for p := range l.Hosts[host].Processors {
		load := &l.loads[p.ID]
		if load.CPU > p.CPULimit {
			excess += least + float64(load.CPU-p.CPULimit)/l.TypicalCPU
		}
		if load.Memory > p.MemoryLimit {
			excess += least + float64(load.Memory-p.MemoryLimit)/l.TypicalMemory
		}
	}
	for i := int(host) * l.Resources; i < int(host+1)*l.Resources; i++ {
		if taken, stock := l.taken[i], l.Stock[i]; taken > stock {
			excess += least + float64(l.Tenants(host))*float64(taken-stock)/float64(taken)
		}
	}
	return excess
}
