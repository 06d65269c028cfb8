package search

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/topology"
)

// A run is consecutive operators of one application on one host.
type run struct {
	first, last placement.OperatorID
	host        topology.HostID
}

// The odds of each choice, tuned on generated scenarios.
const (
	swapHostsOdds = 0.05
	relayOdds     = 0.12
	goHomeOdds    = 0.2  // when re-placing
	closeOdds     = 0.02 // when hosts have overheads
	inUseOdds     = 0.5  // then, that a host is drawn from those in use

	joinNeighborOdds = 0.35 // a shift moves the boundary between two runs
	evictOdds        = 0.9  // a shift that overloads a host is followed by one from it
	swapOdds         = 0.5  // which goes where the first came from
	mostShifts       = 4

	// What part of a run a shift takes; the rest of the time, from one end to the operator.
	wholeRunOdds = 0.25
	operatorOdds = 0.0625
	endOdds      = 0.3125 // the operator at one end

	distantOdds  = 0.03 // a shift goes to a distant host
	upstreamOdds = 0.47 // or near the neighboring run or the sensor; else near where it is

	exchangeOdds = 0.75 // swapHosts moves both ways
	wholeAppOdds = 0.25 // goHome takes back all of an application
	relayTries   = 3    // hosts for each operator

	nearHosts    = 16
	distantHosts = 32
)

// propose makes one random change.
func (w *walk) propose() {
	op := w.focus[w.random.below(len(w.focus))]
	switch kind := w.random.fraction(); {
	case kind > 1-closeOdds && w.rebates != nil:
		w.closeHost(w.hostOf(op))
	case kind < swapHostsOdds:
		w.swapHosts(op)
	case kind < swapHostsOdds+relayOdds:
		w.relay(w.operators[op].app)
	case kind < swapHostsOdds+relayOdds+goHomeOdds && w.home[op] != nowhere:
		w.goHome(op)
	default:
		w.shift(op)
	}
}

func (w *walk) runOf(op placement.OperatorID) run {
	r := run{op, op, w.hostOf(op)}
	for !w.operators[r.first].first && w.hostOf(r.first-1) == r.host {
		r.first--
	}
	for !w.operators[r.last].last && w.hostOf(r.last+1) == r.host {
		r.last++
	}
	return r
}

// shift moves part of an operator's run and then, a few times over, part of a
// run on the host that this has overloaded. If the second goes where the first
// came from, the two have swapped.
func (w *walk) shift(op placement.OperatorID) {
	vacated := nowhere
	for range mostShifts {
		part, neighbor := w.partOfRun(op)
		var to topology.HostID
		switch {
		case vacated != nowhere && w.random.fraction() < swapOdds:
			to = vacated
		case neighbor != nowhere && w.random.fraction() < joinNeighborOdds:
			to = neighbor
		default:
			to = w.hostNear(part, neighbor)
		}
		for op := part.first; op <= part.last; op++ {
			w.move(op, to)
		}
		if vacated == nowhere {
			vacated = part.host
		}
		if w.state.Excess(to) == 0 || w.random.fraction() > evictOdds {
			return
		}
		var found bool
		op, found = w.tenantOf(to)
		if !found {
			return
		}
	}
}

// partOfRun returns the head, the tail or the whole of an operator's run, and
// the host of the run next to that part, or nowhere.
func (w *walk) partOfRun(op placement.OperatorID) (part run, neighbor topology.HostID) {
	part = w.runOf(op)
	head := w.random.below(2) == 0
	neighbor = nowhere
	if head && !w.operators[part.first].first {
		neighbor = w.hostOf(part.first - 1)
	} else if !head && !w.operators[part.last].last {
		neighbor = w.hostOf(part.last + 1)
	}
	switch choice := w.random.fraction(); {
	case choice < wholeRunOdds:
	case choice < wholeRunOdds+operatorOdds:
		part.first, part.last = op, op
	case choice < wholeRunOdds+operatorOdds+endOdds && head:
		part.last = part.first
	case choice < wholeRunOdds+operatorOdds+endOdds:
		part.first = part.last
	case head:
		part.last = op
	default:
		part.first = op
	}
	return part, neighbor
}

// hostNear draws a host near a run, its neighbor or its sensor, or now and then
// a distant one.
func (w *walk) hostNear(r run, neighbor topology.HostID) topology.HostID {
	at := w.top.SwitchOf(r.host)
	switch choice := w.random.fraction(); {
	case choice < distantOdds:
		return w.distant[w.random.below(len(w.distant))]
	case choice < distantOdds+upstreamOdds && neighbor != nowhere:
		at = w.top.SwitchOf(neighbor)
	case choice < distantOdds+upstreamOdds:
		at = w.sensor(w.operators[r.first].app)
	}
	return w.drawNear(at, r.host)
}

// drawNear favors the nearest hosts, and avoids except.
func (w *walk) drawNear(at topology.SwitchID, except topology.HostID) topology.HostID {
	if w.rebates != nil && w.random.fraction() < inUseOdds {
		if host := w.drawInUse(at, except); host != nowhere {
			return host
		}
	}
	if w.near[at] == nil {
		w.near[at] = w.nearest(at, nearHosts)
	}
	near := w.near[at]
	if near == nil {
		return w.distant[0] // No host is in this part of the network.
	}
	i := min(w.random.below(len(near)), w.random.below(len(near)))
	if near[i] == except {
		i = (i + 1) % len(near)
	}
	return near[i]
}

// nearest returns up to n hosts that are nearest to a switch.
func (sp *space) nearest(at topology.SwitchID, n int) (near []topology.HostID) {
	for host := range sp.top.HostsByDelay(at) {
		near = append(near, host)
		if len(near) == n {
			break
		}
	}
	return near
}

// tenantOf draws a free operator that was on a host before the change.
func (w *walk) tenantOf(host topology.HostID) (op placement.OperatorID, found bool) {
	tenants := w.tenants[host]
	if len(tenants) == 0 {
		return 0, false
	}
	op = tenants[w.random.below(len(tenants))]
	return op, w.hostOf(op) == host
}

// swapHosts exchanges the contents of an operator's host and one nearby, or
// empties the one into the other.
func (w *walk) swapHosts(op placement.OperatorID) {
	a := w.hostOf(op)
	b, both := w.hostNear(run{op, op, a}, a), w.random.fraction() < exchangeOdds
	for _, op := range w.tenants[a] {
		w.move(op, b)
	}
	if both {
		for _, op := range w.tenants[b] {
			w.move(op, a)
		}
	}
}

// relay lays out a whole application afresh, filling one host after another.
func (w *walk) relay(app placement.ApplicationID) {
	host := w.drawNear(w.sensor(app), nowhere)
	for op := range w.p.Operators(app) {
		if !w.operators[w.operators[op].owner].free {
			continue
		}
		w.move(op, host)
		for try := 0; try < relayTries && w.state.Excess(host) > 0; try++ {
			host = w.drawNear(w.top.SwitchOf(host), host)
			w.move(op, host)
		}
	}
}

// goHome takes back the moves of part of a run, or of a whole application.
func (w *walk) goHome(op placement.OperatorID) {
	part, _ := w.partOfRun(op)
	whole := w.random.fraction() < wholeAppOdds
	for op := range w.p.Operators(w.operators[op].app) {
		if w.home[op] != nowhere && (whole || part.first <= op && op <= part.last) {
			w.move(op, w.home[op])
		}
	}
}

// pickDistant returns the hosts in use, and a few others: half at random, and
// half the most frugal. Each costs long routes, so they cannot be many.
func (w *walk) pickDistant() []topology.HostID {
	picked := slices.Collect(w.top.Hosts())
	if len(w.apps) < w.p.NumApplications() {
		picked = w.nearest(w.sensor(w.apps[0]), 2*distantHosts)
	}
	if len(picked) > distantHosts {
		rand.New(&w.random.source).Shuffle(len(picked), func(a, b int) { picked[a], picked[b] = picked[b], picked[a] })
		slices.SortStableFunc(picked[distantHosts/2:], func(a, b topology.HostID) int {
			return cmp.Compare(w.expensePerMIPS[a], w.expensePerMIPS[b])
		})
		picked = picked[:distantHosts]
	}
	for _, op := range w.free {
		if host := w.hostOf(op); !slices.Contains(picked, host) {
			picked = append(picked, host)
		}
	}
	return picked
}
