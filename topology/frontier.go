package topology

// A frontier is a binary heap of marks. It is written out because routing spends
// much of its time here, and container/heap would allocate for every entry.
type frontier []mark

func (f *frontier) push(e mark) {
	*f = append(*f, e)
	f.raise(len(*f)-1, e)
}

// pop sinks the gap at the top to a leaf, and fills it with the last entry.
func (f *frontier) pop() mark {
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

func (f frontier) raise(gap int, e mark) {
	for ; gap > 0 && e.before(f[(gap-1)/2]) == 1; gap = (gap - 1) / 2 {
		f[gap] = f[(gap-1)/2]
	}
	f[gap] = e
}
