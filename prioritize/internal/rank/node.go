package rank

func (it *item) span() Span {
	return Span{First: it.key, Last: it.key, MinSize: it.size, MaxSize: it.size}
}

func (it *item) rescore(score Scorer) { it.scores = score(it.span()).levels() }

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
	if items := b.items; len(items) > 0 {
		small, large, top := items[0].size, items[0].size, items[0].scores
		for i := range items {
			it := &items[i]
			small, large, top = min(small, it.size), max(large, it.size), top.max(it.scores)
		}
		b.Span, b.bounds = Span{items[0].key, items[len(items)-1].key, small, large}, top
	}
	if branches := b.branches; len(branches) > 0 {
		small, large, top := branches[0].MinSize, branches[0].MaxSize, branches[0].bounds
		for i := range branches {
			child := &branches[i]
			small, large, top = min(small, child.MinSize), max(large, child.MaxSize), top.max(child.bounds)
		}
		b.Span, b.bounds = Span{branches[0].First, branches[len(branches)-1].Last, small, large}, top
	}
}

// include widens b's span and bounds to cover an item.
func (b *branch) include(it *item) {
	b.Span = Span{min(b.First, it.key), max(b.Last, it.key), min(b.MinSize, it.size), max(b.MaxSize, it.size)}
	b.bounds = b.bounds.max(it.scores)
}
