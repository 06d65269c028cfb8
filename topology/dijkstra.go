package topology

import (
	"math"
	"slices"
	"time"
)

// A search is Dijkstra's algorithm with reusable memory. A run touches only the
// switches that it meets, so its cost does not depend on the size of the network.
type search struct {
	top      *Topology
	best     []step // by switch; between runs, every delay is unseen
	settled  []step
	frontier frontier
}

const unseen time.Duration = math.MaxInt64

func newSearch(t *Topology) *search {
	return &search{top: t, best: slices.Repeat([]step{{delay: unseen}}, t.NumSwitches())}
}

// run returns a tree rooted at from that holds to and, if they can be reached,
// over size switches. It ends between two delays, never among tied switches.
func (s *search) run(from, to SwitchID, size int) *tree {
	s.best[from] = step{to: int32(from), previous: -1, link: -1}
	s.frontier = append(s.frontier[:0], entry{to: int32(from)})
	s.settled = s.settled[:0]
	reached, radius := false, time.Duration(0)
	for len(s.frontier) > 0 && (!reached || len(s.settled) <= size || s.frontier[0].delay == radius) {
		next := s.frontier.pop()
		at := s.best[next.to]
		if at.delay != next.delay || at.hops != next.hops {
			continue // A better route was found after this one was queued.
		}
		s.settled = append(s.settled, at)
		reached, radius = reached || at.to == int32(to), at.delay
		s.relax(at)
	}
	for _, at := range s.settled {
		s.best[at.to].delay = unseen
	}
	for _, queued := range s.frontier {
		s.best[queued.to].delay = unseen
	}
	return newTree(slices.Clone(s.settled), len(s.frontier) == 0)
}

func (s *search) relax(at step) {
	hops := at.hops + 1
	for _, a := range s.top.arcsFrom(SwitchID(at.to)) {
		delay, best := at.delay+a.delay, &s.best[a.to]
		switch {
		case delay > best.delay:
		case delay < best.delay || hops < best.hops:
			*best = step{delay: delay, to: a.to, previous: at.to, link: a.link, hops: hops}
			s.frontier.push(entry{delay, hops, a.to})
		case hops == best.hops && at.to < best.previous:
			best.previous, best.link = at.to, a.link
		}
	}
}
