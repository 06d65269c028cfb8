package search

import (
	"slices"
	"time"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/topology"
)

// A trackedApp is an application whose latency a walk keeps up to date.
type trackedApp struct {
	id        placement.ApplicationID
	operators int
	target    time.Duration // the SLA, unless it is waived
	latency   time.Duration
	penalty   float64
	footprint footprint

	// What the change under trial would make of the above.
	nextLatency   time.Duration
	nextFootprint footprint
}

// A footprint is a Bloom filter of the hosts and links that an application
// uses. Applications can slow each other only if their footprints overlap.
//
// Its size changes only the speed: a false overlap costs a needless estimate. 512 bits
// are one cache line, and two applications with 10 hosts and links each overlap
// falsely 1 - (1 - 10/512)^10 = 18% of the time.
type footprint [1 << footprintLog / 64]uint64

const footprintLog = 9

// Hosts have the even keys, and links the odd ones.
func (f *footprint) addHost(host topology.HostID) { f.add(2 * int(host)) }
func (f *footprint) addLink(link topology.LinkID) { f.add(2*int(link) + 1) }

// add hashes by 2^32 over the golden ratio, which spreads consecutive keys most
// evenly (Knuth, The Art of Computer Programming, section 6.4).
func (f *footprint) add(key int) {
	bit := uint32(key) * 0x9E3779B9 >> (32 - footprintLog)
	f[bit/64] |= 1 << (bit % 64)
}

func (f *footprint) addAll(other *footprint) {
	for i := range f {
		f[i] |= other[i]
	}
}

func (f *footprint) overlaps(other *footprint) bool {
	var common uint64
	for i := range f {
		common |= f[i] & other[i]
	}
	return common != 0
}

func (w *walk) footprint(app placement.ApplicationID) (f footprint) {
	for op := range w.p.Operators(app) {
		if w.hasTwin(op) {
			continue
		}
		f.addHost(w.hostOf(op))
		for in := range w.p.Inputs(op) {
			for link := range w.state.Route(in).Links() {
				f.addLink(link)
			}
		}
		if w.operators[op].replies {
			for reply := range w.p.Replies(op) {
				for link := range w.state.Route(reply).Links() {
					f.addLink(link)
				}
			}
		}
	}
	return f
}

// hasTwin reports whether an earlier replica shares an operator's host, and so its routes.
func (w *walk) hasTwin(op placement.OperatorID) bool {
	for earlier := op - placement.OperatorID(w.operators[op].replica); earlier < op; earlier++ {
		if w.hostOf(earlier) == w.hostOf(op) {
			return true
		}
	}
	return false
}

// latenciesAfford reports whether the change adds no more than allowance to the
// penalties for congestion and lateness. If so it completes next.
func (w *walk) latenciesAfford(allowance float64, next *grade) bool {
	var touched footprint
	w.changed = w.changed[:0]
	touch := func(app placement.ApplicationID) {
		if i := w.slot[app]; i >= 0 && !slices.Contains(w.changed, i) {
			w.changed = append(w.changed, i)
			touched.addAll(&w.tracked[i].footprint)
		}
	}
	for _, c := range w.changes {
		touch(w.operators[c.op].app)
		for _, app := range w.operators[c.op].sharers {
			touch(app)
		}
	}
	moved := len(w.changed)
	// At best, every application that shares something with the moved ones is cured.
	for i := range w.tracked {
		if app := &w.tracked[i]; app.penalty > 0 && app.footprint.overlaps(&touched) {
			allowance += app.penalty
			if !slices.Contains(w.changed[:moved], int32(i)) {
				w.changed = append(w.changed, int32(i))
			}
		}
	}
	if !w.mayAfford(allowance, w.changed[:moved]) {
		return false
	}
	next.Overloaded, next.unserved = w.state.Congestion()
	allowance -= w.congestion(*next)
	affordable := func(i int32) bool {
		app := &w.tracked[i]
		app.nextLatency = w.state.Latency(app.id)
		w.estimated += app.operators
		allowance -= w.lateness(app.nextLatency, app.target)
		return allowance >= 0
	}
	for _, i := range w.changed {
		if allowance < 0 || !affordable(i) {
			return false
		}
	}
	for _, i := range w.changed[:moved] {
		app := &w.tracked[i]
		app.nextFootprint = w.footprint(app.id)
		touched.addAll(&app.nextFootprint)
	}
	for i := range int32(len(w.tracked)) {
		if app := &w.tracked[i]; app.footprint.overlaps(&touched) && !slices.Contains(w.changed, i) {
			allowance += app.penalty
			w.changed = append(w.changed, i)
			if !affordable(i) {
				return false
			}
		}
	}
	w.adoptLatencies(moved, next)
	return true
}

// mayAfford judges the moved applications by propagation alone, which costs the
// state nothing. It is a floor, except that replicas may be nearer on average.
func (w *walk) mayAfford(allowance float64, moved []int32) bool {
	for _, i := range moved {
		if allowance < 0 {
			break
		}
		if app := &w.tracked[i]; !w.ownSLAs[app.id] {
			allowance -= w.lateness(w.propagation(app.id), app.target)
		}
	}
	return allowance >= 0
}

// propagation follows each operator's first input.
func (w *walk) propagation(app placement.ApplicationID) (longest time.Duration) {
	w.arrivals = w.arrivals[:0]
	for id := range w.p.Operators(app) {
		op, arrival := &w.operators[id], time.Duration(0)
		from, to := op.source, w.top.SwitchOf(w.hostOf(id))
		if op.upstream >= 0 {
			from, arrival = w.top.SwitchOf(w.hostOf(op.upstream)), w.arrivals[len(w.arrivals)-int(id-op.upstream)]
		}
		if from != to {
			delay, _ := w.top.Delay(from, to)
			arrival += delay
		}
		w.arrivals, longest = append(w.arrivals, arrival), max(longest, arrival)
	}
	return longest
}

func (w *walk) adoptLatencies(moved int, next *grade) {
	for n, i := range w.changed {
		app := &w.tracked[i]
		if n < moved {
			app.footprint = app.nextFootprint
		}
		next.Add(w.p.Lateness(app.id, app.latency), -1)
		next.Add(w.p.Lateness(app.id, app.nextLatency), 1)
		penalty := w.lateness(app.nextLatency, app.target)
		w.penalty += penalty - app.penalty
		app.latency, app.penalty = app.nextLatency, penalty
	}
}
