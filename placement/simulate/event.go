package simulate

// An event knows when its first cause left a source, and which way it has come.
type event struct {
	birth        float64
	path         int32
	weight, size float32 // its work and its bytes, as multiples of the declared ones
	spent        spent[float32]
	seat         uint16 // of the operator that it has come to, at that one's server
	stretched    bool   // it has left a shortened window
}

// spent is where time went, in seconds. The rest of a latency was spent in queues.
type spent[Seconds float32 | float64] struct {
	propagation, transfer, processing, holding Seconds
}

func (s *spent[Seconds]) sum() Seconds { return s.propagation + s.transfer + s.processing + s.holding }

// A fifo is a ring of events, whose length is a power of two.
type fifo struct {
	ring        []event
	first, size int
}

func (q *fifo) place(i int) *event { return &q.ring[i&(len(q.ring)-1)] }

// at returns the event that has i others before it.
func (q *fifo) at(i int) *event { return q.place(q.first + i) }

// push returns a new last place, for the caller to fill.
func (q *fifo) push() *event {
	if q.size == len(q.ring) {
		q.grow()
	}
	q.size++
	return q.at(q.size - 1)
}

// drop frees the first places. They keep what they hold until the next push.
func (q *fifo) drop(count int) {
	q.first, q.size = (q.first+count)&(len(q.ring)-1), q.size-count
}

func (q *fifo) grow() {
	ring := make([]event, max(2*len(q.ring), 2))
	copy(ring[copy(ring, q.ring[q.first:]):], q.ring[:q.first])
	q.ring, q.first = ring, 0
}
