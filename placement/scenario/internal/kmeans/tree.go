package kmeans

import (
	"cmp"
	"slices"
)

// A tree is a k-d tree in a slice: the middle node splits the halves around it,
// on each axis in turn.
type tree []node

type node struct {
	at    Point
	index int
}

// A match is the nearest point found so far.
type match struct {
	index    int
	distance float64
}

func newTree(points []Point) tree {
	t := make(tree, len(points))
	for i, p := range points {
		t[i] = node{p, i}
	}
	t.arrange(0)
	return t
}

func (t tree) arrange(axis int) {
	if len(t) < 2 {
		return
	}
	slices.SortFunc(t, func(a, b node) int {
		return cmp.Or(cmp.Compare(a.at[axis], b.at[axis]), a.index-b.index)
	})
	t[:len(t)/2].arrange(1 - axis)
	t[len(t)/2+1:].arrange(1 - axis)
}

// improve replaces best with the point nearest to p, if that is strictly nearer.
func (t tree) improve(best *match, p Point, axis int) {
	if len(t) == 0 {
		return
	}
	middle := t[len(t)/2]
	if d := distance(p, middle.at); d < best.distance {
		*best = match{middle.index, d}
	}
	near, far := t[:len(t)/2], t[len(t)/2+1:]
	gap := p[axis] - middle.at[axis]
	if gap > 0 {
		near, far = far, near
	}
	near.improve(best, p, 1-axis)
	if gap*gap < best.distance {
		far.improve(best, p, 1-axis)
	}
}
