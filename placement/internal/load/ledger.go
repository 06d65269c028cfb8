// Package load keeps which host each operator is on, and the sums that follow for
// each host: CPU, memory, resources, power and rent. A change can be undone exactly.
package load

import (
	"slices"

	"github.com/edgesched/edgesched/placement/internal/dataflow"
	"github.com/edgesched/edgesched/placement/internal/hardware"
	"github.com/edgesched/edgesched/placement/internal/nano"
	"github.com/edgesched/edgesched/topology"
)

// Terms are what the ledgers of one problem share.
type Terms struct {
	Hosts      []hardware.Host
	Processors int
	Operators  []*dataflow.Operator
	Queueing   bool
	SwitchOff  bool // a host without operators draws nothing

	Resources int
	Stock     []int // by host, then by resource
	// The mean demands of an operator, in billionths of a MIPS and in bytes.
	TypicalCPU, TypicalMemory float64
}

// A Ledger holds the load on every processor. Moving an operator changes only two loads.
// What follows from them is worked out when it is asked for, so a change that is given up early costs little.
type Ledger struct {
	Terms
	HostOf []topology.HostID // by operator; read only
	loads  []entry           // by processor
	taken  []int             // as Stock

	unplaced int
	total    Account // the sum over loads
	stale    []int   // the processors whose load has changed since their host's account was added

	trials   int // the depth of nested trials
	oldHosts []oldHost
	oldLoads []oldLoad
	oldTaken []int // a host's part of taken for each host in oldLoads
}

// A Load is what the operators on a processor demand.
type Load struct {
	CPU     nano.N
	Memory  topology.Bytes
	Tenants int
	slack   nano.N // the part of CPU that full batches would save

	// Only under a QueueModel:
	Squares    nano.N          // of each operator's demand, as a fraction of a core
	congestion nano.Congestion // of the operators
}

type entry struct {
	Load
	stale bool
	// Only for a host's own processor:
	operators int32   // with those on its accelerators
	breaches  int     // operators that are forbidden there, and pairs that must be apart
	account   Account // as last added to the total
}

type oldHost struct {
	op   int
	host topology.HostID
}

type oldLoad struct {
	processor int
	entry
}

// New returns the ledger in which no operator has a host.
func New(terms Terms) Ledger {
	l := Ledger{
		Terms: terms, HostOf: slices.Repeat([]topology.HostID{hardware.Nowhere}, len(terms.Operators)),
		loads: make([]entry, terms.Processors), taken: make([]int, len(terms.Stock)), stale: make([]int, 0, len(terms.Hosts)),
		unplaced: len(terms.Operators),
	}
	for host := range l.Hosts {
		l.markStale(host)
	}
	return l
}

// Clone returns an independent copy, to which no trial extends.
func (l *Ledger) Clone() Ledger {
	return Ledger{
		Terms: l.Terms, HostOf: slices.Clone(l.HostOf), loads: slices.Clone(l.loads), taken: slices.Clone(l.taken),
		unplaced: l.unplaced, total: l.total, stale: slices.Clone(l.stale),
	}
}

// On returns the load on a processor, which must not be changed.
func (l *Ledger) On(p *hardware.Processor) *Load { return &l.loads[p.ID].Load }

// Tenants returns the number of operators on a host and its accelerators.
func (l *Ledger) Tenants(host topology.HostID) int { return int(l.loads[host].operators) }

// Move gives an operator another host, or none. It breaks cured rules where it
// was, and caused rules where it goes.
func (l *Ledger) Move(op int, to topology.HostID, cured, caused int) {
	if from := l.HostOf[op]; from != hardware.Nowhere {
		l.charge(l.Operators[op], from, cured, -1)
	}
	if to != hardware.Nowhere {
		l.charge(l.Operators[op], to, caused, 1)
	}
	l.Follow(op, to)
}

// Follow is Move for a shared operator whose load has been moved under another of its numbers.
func (l *Ledger) Follow(op int, to topology.HostID) {
	if l.trials > 0 {
		l.oldHosts = append(l.oldHosts, oldHost{op, l.HostOf[op]})
	}
	if l.HostOf[op] == hardware.Nowhere {
		l.unplaced--
	}
	if l.HostOf[op] = to; to == hardware.Nowhere {
		l.unplaced++
	}
}

// Unplaced returns the number of operators that have no host.
func (l *Ledger) Unplaced() int { return l.unplaced }

// Renumber follows a problem in which a range of operators that had no hosts has been replaced by so many others.
func (l *Ledger) Renumber(terms Terms, first, end, others int) {
	l.Terms, l.unplaced = terms, l.unplaced+others-(end-first)
	if others != end-first {
		l.HostOf = slices.Replace(l.HostOf, first, end, slices.Repeat([]topology.HostID{hardware.Nowhere}, others)...)
	}
}

// charge adds an operator to a host's load, or with a sign of -1 takes it off.
func (l *Ledger) charge(op *dataflow.Operator, h topology.HostID, breaches int, sign nano.N) {
	host, load := &l.Hosts[h], &l.loads[h]
	if !load.stale {
		l.markStale(int(h))
	}
	load.operators += int32(sign)
	if op.Ruled {
		load.breaches += int(sign) * breaches
		for _, c := range op.Claims {
			l.takenOn(int(h))[c.Resource] += int(sign) * c.Amount
		}
	}
	effort, processor := op.On(host)
	if effort.Accelerator > 0 {
		load = &l.loads[processor.ID]
		if !load.stale {
			l.markStale(processor.ID)
		}
	}
	demand := effort.Demand(processor)
	load.CPU += sign * demand
	load.slack += sign * (demand - effort.Least)
	load.Memory += topology.Bytes(sign) * op.Memory
	load.Tenants += int(sign)
	if l.Queueing {
		u := op.Utilization(host)
		busy := u.Float()
		if demand > effort.Least {
			busy = demand.Float() / processor.Core()
		}
		load.Squares += sign * nano.Of(nano.Lesser(1, busy*busy))
		load.congestion.Add(nano.CongestionAt(u), sign)
	}
}

func (l *Ledger) takenOn(host int) []int { return l.taken[host*l.Resources:][:l.Resources] }

func (l *Ledger) hasResources(processor int) bool { return l.Resources > 0 && processor < len(l.Hosts) }

// markStale comes before a settled processor's load changes.
func (l *Ledger) markStale(processor int) {
	if l.trials > 0 {
		l.oldLoads = append(l.oldLoads, oldLoad{processor, l.loads[processor]})
		if l.hasResources(processor) {
			l.oldTaken = append(l.oldTaken, l.takenOn(processor)...)
		}
	}
	l.loads[processor].stale, l.stale = true, append(l.stale, processor)
}

// A Mark is where a trial began.
type Mark struct {
	hosts, loads, taken int // the numbers of old values
	unplaced            int
	total               Account
}

// Begin starts a trial, which [Ledger.End] ends. Trials nest.
func (l *Ledger) Begin(m *Mark) {
	m.hosts, m.loads, m.taken, m.total = len(l.oldHosts), len(l.oldLoads), len(l.oldTaken), *l.Total()
	m.unplaced = l.unplaced
	l.trials++
}

// InTrial reports whether a trial has begun and not ended.
func (l *Ledger) InTrial() bool { return l.trials > 0 }

// End ends the innermost trial, and undoes its moves unless they are kept.
func (l *Ledger) End(m *Mark, keep bool) {
	l.trials--
	if !keep {
		for _, o := range slices.Backward(l.oldHosts[m.hosts:]) {
			l.HostOf[o.op] = o.host
		}
		for i, taken := len(l.oldLoads)-1, len(l.oldTaken); i >= m.loads; i-- {
			o := &l.oldLoads[i]
			l.loads[o.processor] = o.entry
			if l.hasResources(o.processor) {
				taken -= l.Resources
				copy(l.takenOn(o.processor), l.oldTaken[taken:])
			}
		}
		l.unplaced, l.total, l.stale = m.unplaced, m.total, l.stale[:0]
	}
	if !keep || l.trials == 0 {
		l.oldHosts, l.oldLoads, l.oldTaken = l.oldHosts[:m.hosts], l.oldLoads[:m.loads], l.oldTaken[:m.taken]
	}
}
