package topology

import (
	"math"
	"math/bits"
	"slices"
	"time"
)

// A search is Dijkstra's algorithm with reusable memory. A run touches only the
// switches that it meets, so its cost does not depend on the size of the network.
type search struct {
	top      *Topology
	best     []mark  // by switch; between runs, all are unseen
	links    []int32 // by switch: the last link of its best route
	improved []int32 // scratch for relax
	settled  []step
	frontier frontier
}

// A mark is the best route to a switch so far, as a number that is less for a
// better one: its delay, then its hops and a switch. In search.best that is the
// switch before, which breaks ties; in the frontier, the switch reached.
type mark struct {
	delay      time.Duration
	hopsSwitch uint64
}

var unseen = mark{delay: math.MaxInt64}

func newMark(delay time.Duration, hops, switchID int32) mark {
	return mark{delay, uint64(hops)<<32 | uint64(uint32(switchID))}
}

func (m mark) hops() int32     { return int32(m.hopsSwitch >> 32) }
func (m mark) switchID() int32 { return int32(m.hopsSwitch) }

// before returns 1 if m is the better, else 0. It has no branch, since the
// answer is a coin toss that no processor predicts.
func (m mark) before(other mark) int {
	_, borrow := bits.Sub64(m.hopsSwitch, other.hopsSwitch, 0)
	_, borrow = bits.Sub64(uint64(m.delay), uint64(other.delay), borrow)
	return int(borrow)
}

func newSearch(t *Topology) *search {
	return &search{top: t, best: slices.Repeat([]mark{unseen}, t.NumSwitches()), links: make([]int32, t.NumSwitches())}
}

// run returns a tree rooted at from that holds to and, if they can be reached,
// over size switches. It ends between two delays, never among tied switches.
func (s *search) run(from, to SwitchID, size int) *tree {
	s.best[from], s.links[from] = newMark(0, 0, -1), -1
	s.frontier = append(s.frontier[:0], newMark(0, 0, int32(from)))
	s.settled = s.settled[:0]
	reached, radius := false, time.Duration(0)
	for len(s.frontier) > 0 && (!reached || len(s.settled) <= size || s.frontier[0].delay == radius) {
		next := s.frontier.pop()
		at := next.switchID()
		best := s.best[at]
		if best.delay != next.delay || best.hops() != next.hops() {
			continue // A better route was found after this one was queued.
		}
		s.settled = append(s.settled, step{best.delay, at, best.switchID(), s.links[at], best.hops()})
		reached, radius = reached || at == int32(to), best.delay
		s.relax(SwitchID(at), newMark(best.delay, best.hops()+1, at))
	}
	for _, at := range s.settled {
		s.best[at.to] = unseen
	}
	for _, queued := range s.frontier {
		s.best[queued.switchID()] = unseen
	}
	return newTree(slices.Clone(s.settled), len(s.frontier) == 0)
}

// relax offers the neighbors of at the route onward, plus the delay of its last
// link. It lists those that gain before it acts on any, to spare branches.
func (s *search) relax(at SwitchID, onward mark) {
	arcs, best := s.top.arcsFrom(at), s.best
	if len(s.improved) < len(arcs) {
		s.improved = make([]int32, 2*len(arcs))
	}
	improved, n := s.improved, 0
	for i := range arcs {
		improved[n] = int32(i)
		n += mark{onward.delay + arcs[i].delay, onward.hopsSwitch}.before(best[arcs[i].to])
	}
	for _, i := range improved[:n] {
		a := &arcs[i]
		old, offer := best[a.to], mark{onward.delay + a.delay, onward.hopsSwitch}
		best[a.to], s.links[a.to] = offer, a.link
		if offer.delay != old.delay || offer.hops() != old.hops() {
			s.frontier.push(newMark(offer.delay, offer.hops(), a.to))
		}
	}
}
