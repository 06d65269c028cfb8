package prioritize

import (
	"math"
	"time"

	"github.com/edgesched/edgesched/prioritize/internal/rank"
)

// Adaptive is the default policy. It improves on [Spline] in four ways.
//
// It uses a message's size: it learns how strongly the ratio follows size, and
// scales each estimate by how the message compares with its measured neighbors.
//
// It explores where that may pay, instead of at every fifth pick. Away from
// measured messages, the estimate fades into an optimistic guess. It processes
// the highest such score and uploads the lowest, so unexplored stretches are
// kept back.
//
// It learns about each [Message.Kind] by itself, up to 32 at a time, and about
// any others together. A kind that seems poor is tried again now and then.
//
// Given [Options.Uplink], it starts no job that would leave the link idle for
// longer than the saving wins back. Before it has measured a kind, it risks that only
// for a message that would take a second or more on a link of up to 100 Mbit/s.
//
// Given [Options.Clock], it goes by the measured rate, and counts the destination's
// time to restore a message as a part of the job.
type Adaptive struct{}

// NewQueue implements [Policy].
func (Adaptive) NewQueue(uint64) Queue { return &adaptiveQueue{kinds: newKinds()} }

type adaptiveQueue struct {
	kinds *kinds
	jobs  int // Of all kinds.
}

func (q *adaptiveQueue) Observe(t Transition) {
	m, k := t.Message, q.kinds.follow(t)
	rankedQueue{k.Waiting}.Observe(t)
	switch {
	case t.From == Absent:
		k.Arrived(m.Index)
	case t.To == Uploading:
		k.Uploading(t.From == Ready)
		k.uploadsSinceJob++
		k.bytesSinceJob += m.Size
	case t.To == Processing:
		k.Started(m.Index)
		q.jobs++
		k.jobs, k.lastJob, k.uploadsSinceJob, k.bytesSinceJob = k.jobs+1, q.jobs, 0, 0
	case t.Measured:
		k.Measured(m.Index, m.Size, m.Size-t.Outcome.Size, max(t.Outcome.CPU, minCPU).Seconds())
	case t.From == Processing:
		k.Stopped(m.Index)
		k.hasFailed = k.hasFailed || t.To == Ready
	}
}

func (q *adaptiveQueue) PickProcess(s Status) (pick Pick, ok bool) {
	var top float64
	for k, message := range q.kinds.firsts(rank.Process) {
		ratio, guesswork := k.Expect(message)
		if s.Uplink > 0 && idlesLink(s, k, message.MaxSize, ratio) {
			continue
		}
		score, isDue := 0.0, q.isDue(k)
		if _, known := k.CPU(); isDue {
			score = math.Inf(1)
		} else if known {
			score = k.Score(message).Process
		}
		if !ok || score > top {
			pick, top, ok = Pick{Index: message.First, Explore: isDue || guesswork >= 0.25}, score, true
		}
	}
	return pick, ok
}

// isDue reports whether a kind should get a job whatever its score: it is new, its
// first jobs may have been unlucky, or it may have changed. After its n-th job, that
// is once n³ jobs have gone to other kinds and as many of its own were uploaded.
func (q *adaptiveQueue) isDue(k *kind) bool {
	const enough = 6 // So that no kind is neglected for long.
	n := min(k.jobs, enough)
	return min(q.jobs-k.lastJob, k.uploadsSinceJob) >= n*n*n
}

func (q *adaptiveQueue) PickUpload(Status) (pick Pick, ok bool) {
	var top float64
	for k, message := range q.kinds.firsts(rank.Upload) {
		score := 0.0
		if _, known := k.CPU(); known {
			score = k.Score(message).Upload
		} else if !k.hasFailed {
			score = math.Inf(-1) // Kept back until something is known.
		}
		if !ok || score > top {
			pick, top, ok = Pick{Index: message.First}, score, true
		}
	}
	return pick, ok
}

const (
	slowLink   = 100 * Mbps
	longUpload = time.Second
	trialShare = 0.05
)

// idlesLink reports whether processing a message of the given kind, size and ratio
// would outlast the link's other work by more than it saves.
func idlesLink(s Status, k *kind, size int64, ratio float64) bool {
	// Uploads in flight are half done on average.
	other := float64(s.Waiting.Bytes-size+s.Ready.Bytes) + float64(s.Uploading.Bytes)/2
	cpu, known := k.CPU()
	if !known {
		// The link starts first, but then one job must run, to learn the cost. A message
		// that would hold a slow link for long is worth that job at once.
		isLong := s.Uplink <= slowLink && float64(size) >= longUpload.Seconds()*float64(s.Uplink)/8
		return other == 0 && (k.jobs+k.uploadsSinceJob == 0 && !isLong || s.Processing.Count > 0)
	}
	rate := float64(s.Uplink) / 8
	if s.Slowdown == 0 {
		return other+max(ratio, 0)*cpu < cpu*rate
	}
	// A real stream mixes sizes and has odd files, so this goes by the kind's means for each byte.
	cpu, saved := k.Typical(size)
	job, restore := cpu*s.Slowdown, cpu*s.Restore
	// Files may have begun to shrink better, so a small share of the time goes to trying.
	if job+restore <= trialShare*float64(k.bytesSinceJob+size)/rate {
		return false
	}
	// No backlog makes a job pay if the original arrives sooner than its copy is restored.
	return float64(size) < restore*rate || other+max(saved, 0) < (job+restore)*rate
}
