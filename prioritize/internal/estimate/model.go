// Package estimate holds what the policies learn from measurements: estimates of
// the ratio, in bytes saved per CPU second, of messages that are not yet processed.
package estimate

import (
	"math"

	"github.com/edgesched/edgesched/prioritize/internal/rank"
)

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

// Model ranks waiting messages of one kind for the adaptive policy.
type Model struct {
	// Waiting is ranked by Score. The caller inserts and deletes the messages.
	Waiting *rank.Tree

	ratio, size Curve // With knots at the same measured indices.
	inProgress  Curve // Only the positions of its knots matter.
	spacing     spacing
	horizon     int64 // horizonGaps, in indices.
	retention   Retention
	history     history
	belief      belief // What the scores use. It lags behind history.
	sinceBelief int    // Measurements since belief was last replaced.
}

// NewModel returns a model that knows nothing.
func NewModel() *Model {
	m := &Model{horizon: horizonGaps, belief: belief{guessPerByte: 1, perSize: 1}}
	m.Waiting = rank.New(m.Score)
	return m
}

// Arrived notes a new message.
func (m *Model) Arrived(index int64) {
	if m.spacing.observe(index) {
		m.horizon = horizonGaps * m.spacing.gap
		m.Waiting.Rescore(math.MinInt64, math.MaxInt64)
	}
}

// Uploading notes that an upload starts.
func (m *Model) Uploading(wasProcessed bool) { m.history.addUpload(wasProcessed) }

// Started notes that a job starts.
func (m *Model) Started(index int64) {
	m.inProgress.Set(index, 0)
	first, last := m.ratio.Reach(index)
	m.rescoreAround(index, first, last)
}

// Stopped notes that a job has ended with no measurement.
func (m *Model) Stopped(index int64) {
	m.inProgress.delete(index)
	first, last := m.ratio.Reach(index)
	m.rescoreAround(index, first, last)
}

// Measured notes that a job has ended and saved some of a message's bytes. Its CPU
// time, in seconds, must be positive.
func (m *Model) Measured(index, size, saved int64, cpu float64) {
	m.inProgress.delete(index)
	first, last := m.ratio.Reach(index)
	x, bytes := float64(index), max(float64(size), 1)
	ratio := m.history.add(float64(size), float64(saved), cpu)
	if m.ratio.Len() > 0 {
		m.history.compare(ratio, m.ratio.at(x), bytes, m.size.at(x))
	}
	m.ratio.Set(index, ratio)
	m.size.Set(index, bytes)
	m.rescoreAround(index, first, last)
	m.reviseBelief()
	m.retention.Record(index, m.Waiting, &m.ratio, &m.size)
}

// CPU returns the mean CPU seconds of a job, and whether any has been measured.
func (m *Model) CPU() (seconds float64, known bool) { return m.history.cpu, m.history.count > 0 }

// Typical returns the CPU seconds and the saving of a job on so many bytes, at the means for each byte.
func (m *Model) Typical(size int64) (cpu, saved float64) {
	scale := float64(size) / max(m.history.size, 1)
	return scale * m.history.cpu, scale * m.history.saved
}

// rescoreAround follows a change at index that bears on first to last. Twice the
// horizon from every knot, a score is all guess and stays as it is.
func (m *Model) rescoreAround(index, first, last int64) {
	near := 2 * m.horizon
	start := first
	for knot := first; knot < last; {
		_, busy := m.inProgress.Seek(float64(knot))
		next := min(toIndex(busy), last)
		if knot < index {
			next = min(next, index)
		}
		if next-knot > 4*near {
			m.Waiting.Rescore(start, knot+near)
			start = next - near
		}
		knot = next
	}
	m.Waiting.Rescore(start, last)
}

// reviseBelief catches up with history. That changes every score, so it waits
// until the difference matters and enough measurements share the cost.
func (m *Model) reviseBelief() {
	m.sinceBelief++
	if m.sinceBelief < m.ratio.Len()/8 {
		return
	}
	if latest := m.history.belief(); latest.differs(m.belief) {
		m.belief, m.sinceBelief = latest, 0
		m.Waiting.Rescore(math.MinInt64, math.MaxInt64)
	}
}
