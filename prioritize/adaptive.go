package prioritize

import (
	"math"

	"github.com/edgesched/edgesched/prioritize/internal/rank"
)

// Adaptive is the default policy. It improves on [Spline] in three ways.
//
// It uses a message's size: it learns how strongly the ratio follows size, and
// scales each estimate by how the message compares with its measured neighbors.
//
// It explores where that may pay, instead of at every fifth pick. Away from
// measured messages, the estimate fades into an optimistic guess. It processes
// the highest such score and uploads the lowest, so unexplored stretches are
// kept back.
//
// Given [Options.Uplink], it starts no job that would leave the link idle for
// longer than the saving wins back.
type Adaptive struct{}

// These were chosen on synthetic traces, from a broad plateau.
const (
	// horizonGaps is the distance, in messages, at which measurements say nothing.
	horizonGaps = 24
	// Far from measurements, a message is taken to lie this many standard
	// deviations above the mean ratio. The first is scaled by the share of the
	// stream that gets processed, since a find pays only if there is CPU to use it.
	processOptimism = 7
	uploadOptimism  = 0.5
)

// NewQueue implements [Policy].
func (Adaptive) NewQueue(uint64) Queue {
	q := &adaptiveQueue{horizon: horizonGaps, belief: belief{guessPerByte: 1, perSize: 1}}
	q.waiting = rank.New(q.score)
	return q
}

type adaptiveQueue struct {
	rankedQueue
	ratio, size curve // With knots at the same measured indices.
	inProgress  curve // Only the positions of its knots matter.
	spacing     spacing
	horizon     int64 // horizonGaps, in indices.
	retention   retention
	history     history
	belief      belief // What the scores use. It lags behind history.
	sinceBelief int    // Measurements since belief was last replaced.
}

func (q *adaptiveQueue) Observe(t Transition) {
	q.rankedQueue.Observe(t)
	if t.From == Absent && q.spacing.observe(t.Message.Index) {
		q.horizon = horizonGaps * q.spacing.gap
		q.waiting.Rescore(math.MinInt64, math.MaxInt64)
	}
	if t.To == Uploading {
		q.history.addUpload(t.From == Ready)
	}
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
	near := 2 * q.horizon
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
	j, _ := q.judge(message)
	ratio := j.doubt.blend(j.estimate.high, q.history.ratio()).high
	if s.Uplink > 0 && q.idlesLink(s, size, ratio) {
		return Pick{}, false
	}
	// It explores if a quarter or more of its score is guesswork.
	return Pick{Index: index, Explore: j.unclaimed.high >= 0.25}, true
}

// idlesLink reports whether processing a message of the given size and ratio
// would outlast the link's other work by more than it saves.
func (q *adaptiveQueue) idlesLink(s Status, size int64, ratio float64) bool {
	// Uploads in flight are half done on average.
	other := float64(s.Waiting.Bytes-size+s.Ready.Bytes) + float64(s.Uploading.Bytes)/2
	if q.history.count == 0 {
		// The link starts first, but then one job must run, to learn the cost.
		return other == 0 && (q.history.uploads == 0 || s.Processing.Count > 0)
	}
	cpu := q.history.cpu
	return other+max(ratio, 0)*cpu < cpu*float64(s.Uplink)/8
}

func (q *adaptiveQueue) score(s rank.Span) rank.Scores {
	j, ok := q.judge(s)
	if !ok {
		return unbounded
	}
	b := &q.belief
	guess := between(b.guess+b.guessPerByte*float64(s.MinSize), b.guess+b.guessPerByte*float64(s.MaxSize))
	return rank.Scores{
		Process: j.unclaimed.blend(j.estimate.high, guess.high+b.processBonus).high,
		Upload:  -j.doubt.blend(j.estimate.low, guess.low+uploadOptimism*b.spread).low,
	}
}

// judgement is what is known of the messages in a span.
type judgement struct {
	estimate interval // Of the ratio.
	doubt    interval // From 0 at a measurement to 1 far from any.
	// unclaimed is the doubt that will be left once the running jobs end. Cores go
	// by it, so as not to explore one stretch twice. Uploads cannot, since they
	// would give away the stretch that is being explored.
	unclaimed interval
}

// judge fails if a knot divides the span.
func (q *adaptiveQueue) judge(s rank.Span) (j judgement, ok bool) {
	first, last := float64(s.First), float64(s.Last)
	left, right := q.ratio.seek(first)
	busyLeft, busyRight := q.inProgress.seek(first)
	if last >= min(right, busyRight) {
		return j, false
	}
	j.doubt = q.doubtOver(first, last, left, right)
	j.unclaimed = j.doubt
	if busyLeft > left || busyRight < right {
		j.unclaimed = q.doubtOver(first, last, max(left, busyLeft), min(right, busyRight))
	}
	if j.unclaimed.low == 1 {
		return j, true // No estimate counts here.
	}
	ratio, near := q.ratio.over(first, last), q.size.over(first, last)
	scale := func(size int64, near float64) float64 {
		return 1 + q.belief.perSize*(float64(size)/max(near, 1)-1)
	}
	j.estimate = ratio.times(between(scale(s.MinSize, near.high), scale(s.MaxSize, near.low)))
	return j, true
}

// doubtOver returns the range of doubt from first to last, between known points
// at left and right. It grows as the variance of a random walk through them does.
func (q *adaptiveQueue) doubtOver(first, last, left, right float64) interval {
	horizon := float64(q.horizon)
	at := func(x float64) float64 { return 1 / max(1, horizon/(x-left)+horizon/(right-x)) }
	doubt := at(first)
	if first == last {
		return interval{doubt, doubt}
	}
	span := between(doubt, at(last))
	if middle := (left + right) / 2; first < middle && middle < last {
		span.high = at(middle)
	}
	return span
}
