package estimate

import "github.com/edgesched/edgesched/prioritize/internal/rank"

// Expect returns the ratio to expect of one message, without optimism, and the
// share of its score that is guesswork.
func (m *Model) Expect(message rank.Span) (ratio, guesswork float64) {
	j, _ := m.judge(message)
	return j.uncertainty.blend(j.estimate.High, m.history.ratio()).High, j.afterJobs.High
}

// Score is a [rank.Scorer]. Scores are ratios, so those of two models compare.
func (m *Model) Score(s rank.Span) rank.Scores {
	j, ok := m.judge(s)
	if !ok {
		return rank.Unbounded
	}
	b := &m.belief
	guess := between(b.guess+b.guessPerByte*float64(s.MinSize), b.guess+b.guessPerByte*float64(s.MaxSize))
	return rank.Scores{
		Process: j.afterJobs.blend(j.estimate.High, guess.High+b.processBonus).High,
		Upload:  -j.uncertainty.blend(j.estimate.Low, guess.Low+uploadOptimism*b.spread).Low,
	}
}

// judgement is what is known of the messages in a span.
type judgement struct {
	estimate    Interval // Of the ratio.
	uncertainty Interval // From 0 at a measurement to 1 far from any.
	// afterJobs is the uncertainty that will be left once the running jobs end. Cores go
	// by it, so as not to explore one stretch twice. Uploads cannot, since they
	// would give away the stretch that is being explored.
	afterJobs Interval
}

// judge fails if a knot divides the span.
func (m *Model) judge(s rank.Span) (j judgement, ok bool) {
	first, last := float64(s.First), float64(s.Last)
	left, right := m.ratio.Seek(first)
	busyLeft, busyRight := m.inProgress.Seek(first)
	if last >= min(right, busyRight) {
		return j, false
	}
	j.uncertainty = m.uncertaintyOver(first, last, left, right)
	j.afterJobs = j.uncertainty
	if busyLeft > left || busyRight < right {
		j.afterJobs = m.uncertaintyOver(first, last, max(left, busyLeft), min(right, busyRight))
	}
	if j.afterJobs.Low == 1 {
		return j, true // No estimate counts here.
	}
	ratio, near := m.ratio.Over(first, last), m.size.Over(first, last)
	scale := func(size int64, near float64) float64 {
		return 1 + m.belief.perSize*(float64(size)/max(near, 1)-1)
	}
	j.estimate = ratio.times(between(scale(s.MinSize, near.High), scale(s.MaxSize, near.Low)))
	return j, true
}

// uncertaintyOver returns the range of uncertainty from first to last, between known points
// at left and right. It grows as the variance of a random walk through them does.
func (m *Model) uncertaintyOver(first, last, left, right float64) Interval {
	horizon := float64(m.horizon)
	at := func(x float64) float64 { return 1 / max(1, horizon/(x-left)+horizon/(right-x)) }
	uncertainty := at(first)
	if first == last {
		return Interval{uncertainty, uncertainty}
	}
	span := between(uncertainty, at(last))
	if middle := (left + right) / 2; first < middle && middle < last {
		span.High = at(middle)
	}
	return span
}
