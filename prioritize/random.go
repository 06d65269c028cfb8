package prioritize

import "math/rand/v2"

// Random is the paper's baseline: every waiting message is equally likely to be
// processed or uploaded next.
type Random struct{}

// NewQueue implements [Policy].
func (Random) NewQueue(seed uint64) Queue {
	return &randomQueue{rng: rand.New(rand.NewPCG(seed, 0)), position: map[int64]int{}}
}

type randomQueue struct {
	rng      *rand.Rand
	waiting  []int64
	position map[int64]int // Of each index in waiting.
}

func (q *randomQueue) Observe(t Transition) {
	switch index := t.Message.Index; Waiting {
	case t.To:
		q.position[index] = len(q.waiting)
		q.waiting = append(q.waiting, index)
	case t.From:
		hole, last := q.position[index], q.waiting[len(q.waiting)-1]
		q.waiting[hole], q.position[last] = last, hole
		q.waiting = q.waiting[:len(q.waiting)-1]
		delete(q.position, index)
	}
}

func (q *randomQueue) PickProcess(Status) (Pick, bool) {
	return Pick{Index: q.waiting[q.rng.IntN(len(q.waiting))]}, true
}

func (q *randomQueue) PickUpload(s Status) (Pick, bool) { return q.PickProcess(s) }
