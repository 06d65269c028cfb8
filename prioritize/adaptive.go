package prioritize

import (
	"math"

	"github.com/edgesched/edgesched/prioritize/internal/rank"
)

// Adaptive is the default policy. It improves on [Spline] in three ways.
//
// It uses a message's size: it learns how strongly the ratio follows size, and
// scales each estimate by how the message compares with its measured neighbours.
//
// It explores where that may pay, instead of at every fifth pick. Away from
// measured and in-progress messages, the estimate fades into an optimistic
// guess. It processes the highest such score and uploads the lowest, so
// unexplored stretches are kept back.
//
// Given [Options.Uplink], it starts no job that would leave the link idle for
// longer than the saving wins back.
type Adaptive struct{}

// Both were chosen on synthetic traces, from a broad plateau.
const (
	// horizon is the distance in indices at which measurements say nothing.
	horizon = 16
	// optimism is how many standard deviations above the mean the guess lies.
	optimism = 2
)

// NewQueue implements [Policy].
func (Adaptive) NewQueue(uint64) Queue {
	q := &adaptiveQueue{belief: belief{guessPerByte: 1, perSize: 1}}
	q.waiting = rank.New(q.score)
	return q
}

type adaptiveQueue struct {
	rankedQueue
	ratio, size curve // With knots at the same measured indices.
	inProgress  curve // Only the positions of its knots matter.
	retention   retention
	history     history
	belief      belief // What the scores use. It lags behind history.
	sinceBelief int    // Measurements since belief was last replaced.
	linkStarted bool
}

func (q *adaptiveQueue) Observe(t Transition) {
	q.rankedQueue.Observe(t)
	q.linkStarted = q.linkStarted || t.To == Uploading
	if t.From != Processing && t.To != Processing {
		return
	}
	index := t.Message.Index
	if t.To == Processing {
		q.inProgress.set(index, 0)
	} else {
		q.inProgress.delete(index)
	}
	first, last := q.ratio.reach(index)
	if t.Measured {
		q.learn(t.Message, t.Outcome)
	}
	q.rescoreAround(index, first, last)
	if t.Measured {
		q.reviseBelief()
		q.retention.record(index, q.waiting, &q.ratio, &q.size)
	}
}

// rescoreAround follows a change at index that bears on first to last. Twice the
// horizon from every knot, a score is all guess and stays as it is.
func (q *adaptiveQueue) rescoreAround(index, first, last int64) {
	const near = 2 * horizon
	start := first
	for knot := first; knot < last; {
		_, busy := q.inProgress.seek(float64(knot))
		next := min(toIndex(busy), last)
		if knot < index {
			next = min(next, index)
		}
		if next-knot > 4*near {
			q.waiting.Rescore(start, knot+near)
			start = next - near
		}
		knot = next
	}
	q.waiting.Rescore(start, last)
}

func (q *adaptiveQueue) learn(m Message, o Outcome) {
	x, size := float64(m.Index), max(float64(m.Size), 1)
	ratio := q.history.add(m, o)
	if q.ratio.knots.Len() > 0 {
		q.history.compare(ratio, q.ratio.at(x), size, q.size.at(x))
	}
	q.ratio.set(m.Index, ratio)
	q.size.set(m.Index, size)
}

// reviseBelief catches up with history. That changes every score, so it waits
// until the difference matters and enough measurements share the cost.
func (q *adaptiveQueue) reviseBelief() {
	q.sinceBelief++
	if q.sinceBelief < q.ratio.knots.Len()/8 {
		return
	}
	if latest := q.history.belief(); latest.differs(q.belief) {
		q.belief, q.sinceBelief = latest, 0
		q.waiting.Rescore(math.MinInt64, math.MaxInt64)
	}
}

func (q *adaptiveQueue) PickProcess(s Status) (Pick, bool) {
	index, size := q.waiting.Best(rank.Process)
	message := rank.Span{First: index, Last: index, MinSize: size, MaxSize: size}
	estimate, doubt, _ := q.judge(message)
	ratio := (1-doubt.high)*estimate.high + doubt.high*q.history.ratio()
	if s.Uplink > 0 && q.idlesLink(s, size, ratio) {
		return Pick{}, false
	}
	// It explores if a quarter or more of its score is guesswork.
	return Pick{Index: index, Explore: doubt.high >= 0.25}, true
}

// idlesLink reports whether processing a message of the given size and ratio
// would outlast the link's other work by more than it saves.
func (q *adaptiveQueue) idlesLink(s Status, size int64, ratio float64) bool {
	// Uploads in flight are half done on average.
	other := float64(s.Waiting.Bytes-size+s.Ready.Bytes) + float64(s.Uploading.Bytes)/2
	if q.history.count == 0 {
		// The link starts first, but then one job must run, to learn the cost.
		return other == 0 && (!q.linkStarted || s.Processing.Count > 0)
	}
	cpu := q.history.cpu
	return other+max(ratio, 0)*cpu < cpu*float64(s.Uplink)/8
}

func (q *adaptiveQueue) score(s rank.Span) rank.Scores {
	estimate, doubt, ok := q.judge(s)
	if !ok {
		return unbounded
	}
	b := &q.belief
	guess := between(b.guess+b.guessPerByte*float64(s.MinSize), b.guess+b.guessPerByte*float64(s.MaxSize))
	blend := func(estimate, guess float64) interval {
		return between((1-doubt.low)*estimate+doubt.low*guess, (1-doubt.high)*estimate+doubt.high*guess)
	}
	return rank.Scores{Process: blend(estimate.high, guess.high).high, Upload: -blend(estimate.low, guess.low).low}
}

// judge returns the range of the estimated ratio over a span, and of the doubt
// in it, from 0 to 1. It fails if a knot divides the span.
func (q *adaptiveQueue) judge(s rank.Span) (estimate, doubt interval, ok bool) {
	first, last := float64(s.First), float64(s.Last)
	left, right := q.ratio.seek(first)
	busyLeft, busyRight := q.inProgress.seek(first)
	left, right = max(left, busyLeft), min(right, busyRight)
	if last >= right {
		return estimate, doubt, false
	}

	// Doubt grows as a random walk's variance does between two known points.
	doubtAt := func(x float64) float64 { return 1 / max(1, horizon/(x-left)+horizon/(right-x)) }
	doubt = between(doubtAt(first), doubtAt(last))
	if middle := (left + right) / 2; first < middle && middle < last {
		doubt.high = doubtAt(middle)
	}

	if doubt.low == 1 {
		return interval{}, doubt, true // No estimate counts here.
	}
	ratio, near := q.ratio.over(first, last), q.size.over(first, last)
	scale := func(size int64, near float64) float64 {
		return 1 + q.belief.perSize*(float64(size)/max(near, 1)-1)
	}
	return ratio.times(between(scale(s.MinSize, near.high), scale(s.MaxSize, near.low))), doubt, true
}
