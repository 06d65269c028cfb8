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
	goHomeOdds    = 0.2 // when re-placing

	joinNeighborOdds = 0.35 // a shift moves the boundary between two runs
	evictOdds        = 0.9  // a shift that overloads a host is followed by one from it
	swapOdds         = 0.5  // which goes where the first came from
	mostShifts       = 4

	nearHosts    = 16
	distantHosts = 32
)

// propose drafts one random change.
func (w *walk) propose() {
	op := w.free[w.random.below(len(w.free))]
	switch kind := w.random.fraction(); {
	case kind < swapHostsOdds:
		w.swapHosts(op)
	case kind < swapHostsOdds+relayOdds:
		w.relay(w.operators[op].app)
	case kind < swapHostsOdds+relayOdds+goHomeOdds && w.home != nil:
		w.goHome(op)
	default:
		w.shift(op)
	}
}

func (w *walk) runOf(op placement.OperatorID) run {
	hostOf := w.draft.hostOf
	r := run{op, op, hostOf[op]}
	for !w.operators[r.first].first && hostOf[r.first-1] == r.host {
		r.first--
	}
	for !w.operators[r.last].last && hostOf[r.last+1] == r.host {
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
			w.draft.move(op, to)
		}
		if vacated == nowhere {
			vacated = part.host
		}
		if w.draft.excessOn(to) == 0 || w.random.fraction() > evictOdds {
			return
		}
		var found bool
		if op, found = w.tenantOf(to); !found {
			return
		}
	}
}

// partOfRun returns the head, the tail or the whole of an operator's run, and
// the host of the run next to that part, or nowhere.
func (w *walk) partOfRun(op placement.OperatorID) (part run, neighbor topology.HostID) {
	part = w.runOf(op)
	choice := w.random.below(32)
	head := choice%2 == 0
	neighbor = nowhere
	if head && !w.operators[part.first].first {
		neighbor = w.draft.hostOf[part.first-1]
	} else if !head && !w.operators[part.last].last {
		neighbor = w.draft.hostOf[part.last+1]
	}
	switch choice /= 2; {
	case choice < 4:
	case choice < 5:
		part.first, part.last = op, op
	case choice < 10 && head:
		part.last = part.first
	case choice < 10:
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
	switch choice := w.random.below(32); {
	case choice == 0:
		return w.distant[w.random.below(len(w.distant))]
	case choice < 16 && neighbor != nowhere:
		at = w.top.SwitchOf(neighbor)
	case choice < 16:
		at = w.sensor(w.operators[r.first].app)
	}
	return w.drawNear(at, r.host)
}

// drawNear favors the nearest hosts, and avoids except.
func (w *walk) drawNear(at topology.SwitchID, except topology.HostID) topology.HostID {
	if w.near[at] == nil {
		w.near[at] = w.findNear(at)
	}
	near := w.near[at]
	i := min(w.random.below(len(near)), w.random.below(len(near)))
	if near[i] == except {
		i = (i + 1) % len(near)
	}
	return near[i]
}

// findNear returns those of the hosts near a switch that the walk may use.
func (w *walk) findNear(at topology.SwitchID) (near []topology.HostID) {
	seen := 0
	for host := range w.top.HostsByDelay(at) {
		if w.draft.bins[host].open {
			near = append(near, host)
		}
		if seen++; len(near) == nearHosts || seen >= 2*nearHosts && near != nil {
			break
		}
	}
	if near == nil {
		return w.distant // Nothing that moves is in this part of the network.
	}
	return near
}

// tenantOf draws a free operator that was on a host before the draft.
func (w *walk) tenantOf(host topology.HostID) (op placement.OperatorID, found bool) {
	tenants := w.draft.tenants[host]
	if len(tenants) == 0 {
		return 0, false
	}
	op = tenants[w.random.below(len(tenants))]
	return op, w.draft.hostOf[op] == host
}

// swapHosts exchanges the contents of an operator's host and one nearby, or
// empties the one into the other.
func (w *walk) swapHosts(op placement.OperatorID) {
	a := w.draft.hostOf[op]
	b, both := w.hostNear(run{op, op, a}, a), w.random.below(4) > 0
	for _, op := range w.draft.tenants[a] {
		w.draft.move(op, b)
	}
	if both {
		for _, op := range w.draft.tenants[b] {
			w.draft.move(op, a)
		}
	}
}

// relay lays out a whole application afresh, filling one host after another.
func (w *walk) relay(app placement.ApplicationID) {
	host := w.drawNear(w.sensor(app), nowhere)
	for op := range w.p.Operators(app) {
		if !w.operators[op].free {
			continue
		}
		w.draft.move(op, host)
		for try := 0; try < 3 && w.draft.excessOn(host) > 0; try++ {
			host = w.drawNear(w.top.SwitchOf(host), host)
			w.draft.move(op, host)
		}
	}
}

// goHome takes back the moves of part of a run, or of a whole application.
func (w *walk) goHome(op placement.OperatorID) {
	part, _ := w.partOfRun(op)
	whole := w.random.below(4) == 0
	for op := range w.p.Operators(w.operators[op].app) {
		if w.home[op] != nowhere && (whole || part.first <= op && op <= part.last) {
			w.draft.move(op, w.home[op])
		}
	}
}

// pickDistant returns the hosts in use, and a few others: half at random, and
// half the most frugal. Each costs long routes, so they cannot be many.
func (w *walk) pickDistant(owned []topology.HostID) []topology.HostID {
	picked := slices.Clone(owned)
	if len(picked) > distantHosts {
		rand.New(&w.random.source).Shuffle(len(picked), func(a, b int) { picked[a], picked[b] = picked[b], picked[a] })
		slices.SortStableFunc(picked[distantHosts/2:], func(a, b topology.HostID) int {
			return cmp.Compare(w.hosts[a].wattsPerMIPS, w.hosts[b].wattsPerMIPS)
		})
		picked = picked[:distantHosts]
	}
	for _, op := range w.free {
		if host := w.draft.hostOf[op]; !slices.Contains(picked, host) {
			picked = append(picked, host)
		}
	}
	return picked
}
