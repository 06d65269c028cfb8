package replay

import (
	"container/heap"
	"iter"
	"math"

	"github.com/edgesched/edgesched/prioritize"
)

// link shares its rate equally among uploads. Since all of them progress alike,
// one running total serves for all, and none is visited when the share changes.
type link struct {
	bytesPerSecond float64
	now            float64
	served         float64 // The bytes that each upload has been given so far.
	sending        agenda  // By the value of served at which they end.
}

func (l *link) start(job prioritize.Job) {
	if len(l.sending) == 0 {
		l.served = 0
	}
	l.sending.add(l.served+float64(job.Size), job)
}

// nextEnd returns the time at which an upload ends next, or +Inf.
func (l *link) nextEnd() float64 {
	if len(l.sending) == 0 {
		return math.Inf(1)
	}
	return l.now + max(l.sending.next()-l.served, 0)*float64(len(l.sending))/l.bytesPerSecond
}

// advance moves to a time no later than nextEnd.
func (l *link) advance(to float64) {
	if to >= l.nextEnd() {
		l.served = l.sending.next() // Exactly, so that rounding leaves no remainder.
	} else if len(l.sending) > 0 {
		l.served += (to - l.now) * l.bytesPerSecond / float64(len(l.sending))
	}
	l.now = to
}

func (l *link) finished() iter.Seq[prioritize.Job] { return l.sending.due(l.served) }

// agenda is a heap of jobs by the moment that they are due, then by index.
type agenda []*appointment

type appointment struct {
	at  float64
	job prioritize.Job
}

func (a *agenda) add(at float64, job prioritize.Job) { heap.Push(a, &appointment{at, job}) }

// next returns the earliest moment, or +Inf.
func (a agenda) next() float64 {
	if len(a) == 0 {
		return math.Inf(1)
	}
	return a[0].at
}

// due removes and yields the jobs that are due by the given moment.
func (a *agenda) due(by float64) iter.Seq[prioritize.Job] {
	return func(yield func(prioritize.Job) bool) {
		for a.next() <= by {
			if !yield(heap.Pop(a).(*appointment).job) {
				return
			}
		}
	}
}

func (a agenda) Len() int      { return len(a) }
func (a agenda) Swap(i, j int) { a[i], a[j] = a[j], a[i] }
func (a *agenda) Push(x any)   { *a = append(*a, x.(*appointment)) }

func (a agenda) Less(i, j int) bool {
	return a[i].at < a[j].at || a[i].at == a[j].at && a[i].job.Index < a[j].job.Index
}

func (a *agenda) Pop() any {
	last := (*a)[len(*a)-1]
	*a = (*a)[:len(*a)-1]
	return last
}
