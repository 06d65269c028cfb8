package exact

import (
	"cmp"
	"slices"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/topology"
)

// branch looks into a node: one open application either keeps its SLA, in each
// way that its bound allows, or is waived.
func (x *solver) branch(n node, e effort) {
	if n.allowance >= len(n.open) {
		n.open, n.waived = nil, slices.Concat(n.waived, n.open)
	}
	r := x.relax(n, e)
	if r == nil {
		return
	}
	if len(n.open) == 0 {
		var left []placement.OperatorID
		for _, b := range r.buyers {
			left = append(left, b.all...)
		}
		x.newDescent(r, left, 0, sums{0}, func() { x.offer(x.state) }).scatter(0)
		return
	}
	i := r.tightest()
	b := r.buyers[i]
	child := node{slices.Delete(slices.Clone(n.open), i, i+1), n.waived, n.allowance, r.prices}
	keep := x.newDescent(r, b.ribs, r.buying(i, n.allowance, nil), x.sumsWithout(r, i), func() { x.branch(child, nodeEffort) })
	selling, ifWaived := r.selling, r.selling+b.waived+r.buying(i, n.allowance-1, nil)

	x.kept = append(x.kept, b.app)
	if keep.ways = b.ways; b.ways != nil {
		keep.hop(0, len(b.ways.stops), 0, selling)
	} else if x.slasHold() {
		keep.scatter(0)
	}
	x.kept = x.kept[:len(x.kept)-1]

	if n.allowance > 0 && !x.hopeless(ifWaived) {
		child.waived, child.allowance = append(slices.Clip(n.waived), b.app), n.allowance-1
		x.branch(child, nodeEffort)
	}
}

// tightest returns the open application with the least slack on its quickest
// way. It has the fewest ways, and is the likeliest to have none.
func (r *relaxation) tightest() (tightest int) {
	least := latency.Seconds(infinity)
	for i, b := range r.buyers[:len(r.open)] {
		if b.ways == nil {
			continue
		}
		if len(b.ways.first) == 0 {
			return i
		}
		if slack := b.ways.budget - b.ways.first[0].time; slack < least {
			tightest, least = i, slack
		}
	}
	return tightest
}

func (x *solver) sumsWithout(r *relaxation, except int) sums {
	s := sums{0}
	for i, b := range r.buyers {
		if i != except {
			s = x.addSums(s, b.all...)
		}
	}
	return s
}

func (x *solver) slasHold() bool {
	for _, app := range slices.Backward(x.kept) {
		if x.state.Latency(app) > x.p.SLA(app) {
			return false
		}
	}
	return true
}

// A descent tries every placement of some operators that the bound allows, at
// fixed prices: a spine run by run, then loose operators one by one.
//
// Its methods pass down selling, the sellers' part of the bound. An operator
// that is placed leaves the buyers' part and enters that one.
type descent struct {
	*solver
	prices []float64
	cheap  []topology.HostID
	ways   *ways
	loose  []placement.OperatorID
	// By index into loose, for that operator and all that come after it in this
	// descent and in later ones: the least that they pay, and what they add up to.
	ahead     []float64
	sumsAhead []sums
	sums      sums // the same for all unplaced operators
	then      func()
}

func (x *solver) newDescent(r *relaxation, loose []placement.OperatorID, others float64, otherSums sums, then func()) *descent {
	d := &descent{solver: x, prices: r.prices, cheap: r.cheap, sums: r.sums, then: then}
	d.loose = slices.SortedStableFunc(slices.Values(loose), func(a, b placement.OperatorID) int {
		return cmp.Compare(x.p.Operator(b).CPU, x.p.Operator(a).CPU)
	})
	d.ahead, d.sumsAhead = make([]float64, len(loose)+1), make([]sums, len(loose)+1)
	d.ahead[len(loose)], d.sumsAhead[len(loose)] = others, otherSums
	for i, op := range slices.Backward(d.loose) {
		d.ahead[i], d.sumsAhead[i] = d.ahead[i+1]+x.shop(r, d.loose[i:i+1], nil), x.addSums(d.sumsAhead[i+1], op)
	}
	return d
}

// place assigns an operator that fits, and returns what that adds to selling.
func (d *descent) place(op placement.OperatorID, host topology.HostID, s sums) float64 {
	d.work++
	before := d.net(host, s, d.prices)
	d.state.Assign(op, host)
	return d.net(host, s, d.prices) - before
}

// hop tries each stop at which a run could start a stage, the cheapest first.
func (d *descent) hop(stage, left int, elapsed latency.Seconds, selling float64) {
	w := d.ways
	if stage == len(w.stages) {
		d.scatter(0)
		return
	}
	type choice struct {
		stop    int
		arrival latency.Seconds
		bound   float64
	}
	choices := make([]choice, 0, 16)
	for stop := range w.stops {
		arrival := elapsed + w.delivery(stage, left, stop)
		bound := selling + cheapestWithin(w.starts[w.at(stage, stop)], w.budget-arrival) + d.ahead[0]
		if stop != left && !d.hopeless(bound) {
			choices = append(choices, choice{stop, arrival, bound})
		}
	}
	slices.SortStableFunc(choices, func(a, b choice) int { return cmp.Compare(a.bound, b.bound) })
	for _, c := range choices {
		if !d.hopeless(c.bound) && !d.stopped() {
			d.state.Try(func() bool {
				d.run(stage, c.stop, c.arrival, selling)
				return false
			})
		}
	}
}

// run tries each length of a run that starts a stage at a stop.
func (d *descent) run(first, stop int, arrival latency.Seconds, selling float64) {
	w := d.ways
	host := w.stops[stop].host
	for length, r := range w.stops[stop].runs[first] {
		last := first + length
		if st := w.stages[last]; !st.fixed {
			if !d.state.Fits(st.op, host) {
				return
			}
			selling += d.place(st.op, host, d.sums)
		}
		elapsed := arrival + r.time
		if !d.hopeless(selling + cheapestWithin(w.leaves[w.at(last, stop)], w.budget-elapsed) + d.ahead[0]) {
			if !d.slasHold() {
				return
			}
			d.hop(last+1, stop, elapsed, selling)
		}
	}
}

// scatter tries each host for the loose operators from the i-th on.
func (d *descent) scatter(i int) {
	// With fewer operators left, more of the spare CPU is sure to be lost.
	selling := 0.0
	for h := range d.top.Hosts() {
		selling += d.net(h, d.sumsAhead[i], d.prices)
	}
	switch {
	case d.hopeless(selling+d.ahead[i]) || d.stopped():
	case i == len(d.loose):
		d.then()
	default:
		for _, host := range d.cheap {
			if d.state.Fits(d.loose[i], host) && !d.stopped() {
				d.state.Try(func() bool {
					if added := d.place(d.loose[i], host, d.sumsAhead[i]); !d.hopeless(selling+added+d.ahead[i+1]) && d.slasHold() {
						d.scatter(i + 1)
					}
					return false
				})
			}
		}
	}
}
