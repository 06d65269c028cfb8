package topology

import (
	"math/bits"
	"time"
)

// A frontier is a binary heap of switches by delay, then hops. It is written
// out because routing spends most of its time here, and container/heap would
// allocate for every entry.
type frontier []entry

type entry struct {
	delay    time.Duration
	hops, to int32
}

// before returns 1 if e comes before other, else 0. It has no branch, since
// which child is the lesser is a coin toss that no processor predicts.
func (e entry) before(other entry) int {
	_, borrow := bits.Sub64(uint64(e.hops), uint64(other.hops), 0)
	_, borrow = bits.Sub64(uint64(e.delay), uint64(other.delay), borrow)
	return int(borrow)
}

func (f *frontier) push(e entry) {
	*f = append(*f, e)
	f.raise(len(*f)-1, e)
}

// pop sinks the gap at the top to a leaf, and fills it with the last entry.
func (f *frontier) pop() entry {
	heap := *f
	top, last := heap[0], len(heap)-1
	gap := 0
	for child := 1; child < last; child = 2*gap + 1 {
		child += heap[child+1].before(heap[child])
		heap[gap], gap = heap[child], child
	}
	heap.raise(gap, heap[last])
	*f = heap[:last]
	return top
}

func (f frontier) raise(gap int, e entry) {
	for ; gap > 0 && e.before(f[(gap-1)/2]) == 1; gap = (gap - 1) / 2 {
		f[gap] = f[(gap-1)/2]
	}
	f[gap] = e
}
