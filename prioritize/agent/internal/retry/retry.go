// Package retry is the agent's one retry policy. Each pause is twice the one before, up
// to a limit, and a caller that does not try for ever stops once failures have lasted too long.
package retry

import (
	"context"
	"time"
)

// How often a pause doubles.
const (
	Brief = 4  // Where other work waits too.
	Long  = 11 // For one file, whose every attempt may cost its whole size.
)

// Failures is a run of failures with no success between them. The zero value has none.
type Failures struct {
	Count         int
	Err           error // The latest.
	First, Latest time.Time
	Next          time.Time // When the pause ends.
}

// Add notes a failure, and begins a pause: firstPause, doubled for each earlier failure.
func (f *Failures) Add(err error, firstPause time.Duration, doublings int) {
	now := time.Now()
	if f.Count == 0 {
		f.First = now
	}
	f.Err, f.Latest, f.Next = err, now, now.Add(firstPause<<min(f.Count, doublings))
	f.Count++
}

// Due reports whether the pause is over.
func (f *Failures) Due() bool { return !time.Now().Before(f.Next) }

// Lasted reports whether the first failure was at least so long ago.
func (f *Failures) Lasted(d time.Duration) bool { return f.Count > 0 && time.Since(f.First) >= d }

// Wait notes a failure and pauses. It reports false, which means to give up, if ctx
// ends or the failures have lasted for patience.
func (f *Failures) Wait(ctx context.Context, err error, firstPause, patience time.Duration) bool {
	if f.Lasted(patience) {
		return false
	}
	f.Add(err, firstPause, Brief)
	select {
	case <-time.After(time.Until(f.Next)):
		return true
	case <-ctx.Done():
		return false
	}
}
