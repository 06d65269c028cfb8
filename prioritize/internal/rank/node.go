package rank

func (it *item) span() Span {
	return Span{First: it.key, Last: it.key, MinSize: it.size, MaxSize: it.size}
}

func (n *node) isLeaf() bool { return len(n.branches) == 0 }

func (n *node) len() int { return len(n.items) + len(n.branches) }

// itemAt returns the position of the first item at or after key.
func (n *node) itemAt(key int64) int {
	i := 0
	for i < len(n.items) && n.items[i].key < key {
		i++
	}
	return i
}

// branchAt returns the position of the first branch that ends at or after key,
// or else of the last one.
func (n *node) branchAt(key int64) int {
	i := 0
	for i < len(n.branches)-1 && n.branches[i].Last < key {
		i++
	}
	return i
}

// split moves the upper part of a full node to a new branch, to make room for
// key. Streams mostly grow at the end, where halving would leave nodes half empty.
func (b *branch) split(key int64) branch {
	keep := fanout / 2
	if key > b.Last {
		keep = fanout - 1
	}
	upper := branch{node: &node{}}
	if b.isLeaf() {
		b.items, upper.items = cut(b.items, keep)
	} else {
		b.branches, upper.branches = cut(b.branches, keep)
	}
	b.summarize()
	upper.summarize()
	return upper
}

func cut[T item | branch](s []T, keep int) (lower, upper []T) {
	upper = append(make([]T, 0, fanout), s[keep:]...)
	clear(s[keep:])
	return s[:keep], upper
}

// summarize sets b's span and bounds from its node, which must not be stale.
func (b *branch) summarize() {
	if len(b.items) > 0 {
		b.Span, b.bounds = b.items[0].span(), b.items[0].scores
	} else if len(b.branches) > 0 {
		b.Span, b.bounds = b.branches[0].Span, b.branches[0].bounds
	}
	for i := range b.items {
		b.include(b.items[i].span(), &b.items[i].scores)
	}
	for i := range b.branches {
		b.include(b.branches[i].Span, &b.branches[i].bounds)
	}
}

// include widens b's span and bounds to cover the given ones.
func (b *branch) include(s Span, scores *Scores) {
	b.Span = Span{min(b.First, s.First), max(b.Last, s.Last), min(b.MinSize, s.MinSize), max(b.MaxSize, s.MaxSize)}
	for i := range scores {
		if scores[i] > b.bounds[i] {
			b.bounds[i] = scores[i]
		}
	}
}
