package agent

import (
	"crypto/sha256"
	"errors"
	"io"
	"sync/atomic"
	"time"

	"github.com/edgesched/edgesched/prioritize/agent/internal/folder"
)

// maxRestarts is how often an upload may begin anew and still count as advancing.
const maxRestarts = 3

// A journey is how far one version of a file has come, over all its attempts. It
// tells an upload that advances in fits and starts from one that goes in circles.
type journey struct {
	farthest atomic.Int64 // The most of the body that an attempt has sent.
	arrived  atomic.Int64 // The most that the destination was known to hold.
	gained   atomic.Bool  // Arrived has grown in this attempt.
	repeats  atomic.Bool  // Since the last failure, the upload has only gone over old ground.

	// These belong to the attempt, while there is one.
	mark     *bookmark // Nil unless there is an unfinished upload to resume.
	body     [sha256.Size]byte
	restarts int
}

func (f *file) isBegun() bool { return f.journey != nil && f.journey.mark != nil }

func (j *journey) restart() {
	if j.restarts++; j.restarts <= maxRestarts {
		j.farthest.Store(0)
		j.arrived.Store(0)
	}
}

// advancing takes work on a file as a sign of health, now and for so long, unless it repeats.
func (a *Agent) advancing(j *journey, d time.Duration) {
	if !j.repeats.Load() {
		a.lastAdvance.Store(time.Now().Add(d).UnixNano())
	}
}

// advancingThrough returns a file whose reading is such work. Hashing a large one takes minutes.
func (a *Agent) advancingThrough(j *journey, file io.ReaderAt) io.ReaderAt {
	return folder.ReaderAt(func(p []byte, offset int64) (int, error) {
		a.advancing(j, 0)
		return file.ReadAt(p, offset)
	})
}

// reach notes that the body has been sent up to a position.
func (t *transfer) reach(position int64) {
	j := t.try.journey
	if position > j.farthest.Load() {
		j.farthest.Store(position)
		j.repeats.Store(false)
	}
	t.agent.advancing(j, 0)
}

func (t *transfer) setBack() {
	t.try.journey.repeats.Store(true)
	if now := time.Now().UnixNano(); t.agent.lastAdvance.Load() > now { // The time that was allowed is over.
		t.agent.lastAdvance.Store(now)
	}
}

func (t *transfer) arrived(n int64) {
	t.position.Store(n)
	if j := t.try.journey; n > j.arrived.Load() {
		j.arrived.Store(n)
		j.gained.Store(true)
		j.repeats.Store(false)
		t.breaks.count = 0
		t.agent.lastGain.Store(time.Now().UnixNano())
		t.agent.advancing(j, 0)
	}
}

// retry lets the uploads that broke off go on one at a time. Side by side, each would
// lose a part at the next break, and on a bad link none might ever complete one.
func (t *transfer) retry(cause error) error {
	o := &t.agent.opts
	switch {
	case t.ctx.Err() != nil, errors.Is(cause, ErrRefused), errors.Is(cause, ErrDenied), errors.As(cause, new(*retryAfter)):
		return cause
	case t.breaks.count > 0 && time.Since(t.breaks.first) >= o.Patience:
		return cause
	case t.breaks.last == nil:
		o.Logger.Warn("an upload broke off; resuming it", "file", t.try.Name, "error", cause)
	}
	t.setBack()
	t.addBusy(+1)
	defer t.addBusy(-1)
	pause := time.After(doubled(o.Backoff/4, min(t.breaks.count, sharedDoublings)))
	t.breaks.add(cause, 0)
	if !t.hasTurn && !t.try.urgent {
		select {
		case t.agent.turn <- struct{}{}:
			t.hasTurn = true
		case <-t.ctx.Done():
		}
	}
	select {
	case <-pause:
		return nil
	case <-t.ctx.Done():
		return cause
	}
}

func (t *transfer) endTurn() {
	if t.hasTurn {
		<-t.agent.turn
	}
}
