package search

import (
	"slices"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/power"
	"github.com/edgesched/edgesched/topology"
)

// A draft is a change worked out on loads alone. Most changes are rejected for
// their power or their overload, and so never cost the state any routing.
type draft struct {
	*job
	switchOff bool
	hostOf    layout
	bins      []bin                    // by host
	tenants   [][]placement.OperatorID // by host: the walk's free operators, as last committed
	drafted   []bool                   // by operator: it is in changes

	changes []change
	saved   []savedBin
}

// A bin is a host as a walk sees it.
type bin struct {
	load, limit resources
	tenants     int
	watts       float64 // as last committed
	open        bool    // the walk owns it, or started with operators on it
	saved       bool
}

type change struct {
	op   placement.OperatorID
	from topology.HostID
}

type savedBin struct {
	host topology.HostID
	bin
}

// An effect is what a draft adds.
type effect struct {
	watts, overload   float64
	overloaded, moves int
}

func newDraft(j *job, s *placement.State, free []placement.OperatorID, owned []topology.HostID) *draft {
	d := &draft{
		job: j, switchOff: j.p.Options().SwitchOffEmptyHosts, hostOf: layoutOf(s), bins: make([]bin, len(j.hosts)),
		tenants: make([][]placement.OperatorID, len(j.hosts)), drafted: make([]bool, len(j.operators)),
	}
	for _, op := range free {
		d.tenants[d.hostOf[op]] = append(d.tenants[d.hostOf[op]], op)
	}
	for h := range j.top.Hosts() {
		b := bin{load: loadOn(s, h), limit: j.hosts[h].capacity, tenants: s.Load(h).Tenants, watts: float64(s.HostPower(h))}
		b.open = len(d.tenants[h]) > 0
		b.limit = resources{min(b.limit.cpu, b.load.cpu), min(b.limit.memory, b.load.memory)}
		d.bins[h] = b
	}
	for _, h := range owned {
		d.bins[h].limit, d.bins[h].open = j.hosts[h].capacity, true
	}
	return d
}

func (d *draft) excessOn(h topology.HostID) float64 { return d.excess(d.bins[h].load, d.bins[h].limit) }

// move drafts a move, unless the operator is fixed or not allowed there.
func (d *draft) move(op placement.OperatorID, to topology.HostID) {
	from := d.hostOf[op]
	if from == to || !d.operators[op].free || d.restricted && !d.p.Allows(op, to) {
		return
	}
	if !d.drafted[op] {
		d.drafted[op], d.changes = true, append(d.changes, change{op, from})
	}
	d.hostOf[op] = to
	d.adjust(from, op, -1)
	d.adjust(to, op, 1)
}

func (d *draft) adjust(h topology.HostID, op placement.OperatorID, sign int) {
	b := &d.bins[h]
	if !b.saved {
		d.saved = append(d.saved, savedBin{h, *b})
		b.saved = true
	}
	b.load, b.tenants = b.load.plus(d.operators[op].demand, float64(sign)), b.tenants+sign
}

func clamp(utilization float64) float64 {
	switch {
	case utilization < 0:
		return 0
	case utilization > 1:
		return 1
	}
	return utilization
}

func (d *draft) effect() (e effect) {
	for i := range d.saved {
		old := &d.saved[i]
		b, h := &d.bins[old.host], &d.hosts[old.host]
		if b.tenants > 0 || !d.switchOff {
			e.watts += float64(h.Power.Power(clamp(power.Utilization(b.load.cpu, h.capacity.cpu))))
		}
		e.watts -= old.watts
		if excess := d.excess(old.load, old.limit); excess > 0 {
			e.overload, e.overloaded = e.overload-excess, e.overloaded-1
		}
		if excess := d.excess(b.load, b.limit); excess > 0 {
			e.overload, e.overloaded = e.overload+excess, e.overloaded+1
		}
	}
	if d.home != nil {
		for _, c := range d.changes {
			e.moves += d.moved(c.op, d.hostOf[c.op]) - d.moved(c.op, c.from)
		}
	}
	return e
}

func (d *draft) discard() {
	for _, c := range d.changes {
		d.hostOf[c.op], d.drafted[c.op] = c.from, false
	}
	for i := range d.saved {
		d.bins[d.saved[i].host] = d.saved[i].bin
	}
	d.changes, d.saved = d.changes[:0], d.saved[:0]
}

// commit takes the loads from the state that has the change, so none can drift.
func (d *draft) commit(s *placement.State) {
	for i := range d.saved {
		h := d.saved[i].host
		b := &d.bins[h]
		b.load, b.watts, b.saved = loadOn(s, h), float64(s.HostPower(h)), false
	}
	for _, c := range d.changes {
		left, to := d.tenants[c.from], d.hostOf[c.op]
		left[slices.Index(left, c.op)] = left[len(left)-1]
		d.tenants[c.from] = left[:len(left)-1]
		d.tenants[to], d.drafted[c.op] = append(d.tenants[to], c.op), false
	}
	d.changes, d.saved = d.changes[:0], d.saved[:0]
}
