package topology

import (
	"iter"
	"slices"
)

// Tied paths explode: a uniform 30×30 mesh has 2×10^11 between two corners, and
// zero-delay cycles add dead ends without number.
const (
	maxPaths     = 5000
	maxFreeSteps = 1 << 18
)

// LeastDelayPaths yields the loop-free paths of least delay between two
// switches, depth first with neighbors in declared order. Each lists its
// switches, both ends included, in a slice that the next path overwrites.
//
// It stops after 5,000 paths, or after 262,144 looks along zero-delay links.
// It yields at least one if there is a route.
func (t *Topology) LeastDelayPaths(from, to SwitchID) iter.Seq[[]SwitchID] {
	return func(yield func([]SwitchID) bool) {
		if !t.Connected(from, to) {
			return
		}
		walk := pathWalk{top: t, to: to, yield: yield, path: make([]SwitchID, 0, 16)}
		walk.tree, _ = t.reach(to, from)
		if !walk.descend(from, 0) && walk.found == 0 {
			path := []SwitchID{from}
			for _, s := range t.Route(from, to).Links() {
				path = append(path, s)
			}
			yield(path)
		}
	}
}

type pathWalk struct {
	top       *Topology
	to        SwitchID
	tree      *tree // rooted at to
	yield     func([]SwitchID) bool
	path      []SwitchID
	found     int
	freeSteps int
}

// descend extends the path by at and reports whether to go on. Only the path
// from index level on is as far from the end as at, so only there can it loop.
func (w *pathWalk) descend(at SwitchID, level int) bool {
	w.path = append(w.path, at)
	defer func() { w.path = w.path[:len(w.path)-1] }()
	if at == w.to {
		w.found++
		return w.yield(w.path) && w.found < maxPaths
	}
	left := w.tree.steps[w.tree.find(at)].delay
	for _, a := range w.top.arcsFrom(at) {
		next := SwitchID(a.to)
		if i := w.tree.find(next); i < 0 || w.tree.steps[i].delay+a.delay != left {
			continue
		}
		nextLevel := len(w.path)
		if a.delay == 0 {
			if w.freeSteps++; w.freeSteps > maxFreeSteps {
				return false
			}
			if slices.Contains(w.path[level:], next) {
				continue
			}
			nextLevel = level
		}
		if !w.descend(next, nextLevel) {
			return false
		}
	}
	return true
}
