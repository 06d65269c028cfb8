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

// progress is how far one version of a file has come, over all its attempts. It tells
// an upload that gets further after each break from one that sends the same bytes again.
type progress struct {
	farthest atomic.Int64 // The most of the body that an attempt has sent.
	arrived  atomic.Int64 // The most that the destination was known to hold.
	gained   atomic.Bool  // Arrived has grown in this attempt.
	repeats  atomic.Bool  // Since the last failure, the upload has sent nothing new.

	// These belong to the attempt, while there is one.
	mark     *bookmark // Nil unless there is an unfinished upload to resume.
	body     [sha256.Size]byte
	restarts int
}

func (f *file) isBegun() bool { return f.progress != nil && f.progress.mark != nil }

func (p *progress) restart() {
	if p.restarts++; p.restarts <= maxRestarts {
		p.farthest.Store(0)
		p.arrived.Store(0)
	}
}

// advancing takes work on a file as a sign of health, now and for so long, unless it repeats.
func (a *Agent) advancing(p *progress, d time.Duration) {
	if !p.repeats.Load() {
		a.lastAdvance.Store(time.Now().Add(d).UnixNano())
	}
}

// advancingThrough returns a file whose reading is such work. Hashing a large one takes minutes.
func (a *Agent) advancingThrough(p *progress, file io.ReaderAt) io.ReaderAt {
	return folder.ReaderAt(func(buffer []byte, offset int64) (int, error) {
		a.advancing(p, 0)
		return file.ReadAt(buffer, offset)
	})
}

// reach notes that the body has been sent up to a position.
func (t *transfer) reach(position int64) {
	p := t.try.progress
	if position > p.farthest.Load() {
		p.farthest.Store(position)
		p.repeats.Store(false)
	}
	t.agent.advancing(p, 0)
}

func (t *transfer) noteFailure() {
	t.try.progress.repeats.Store(true)
	if now := time.Now().UnixNano(); t.agent.lastAdvance.Load() > now { // The time that was allowed is over.
		t.agent.lastAdvance.Store(now)
	}
}

func (t *transfer) arrived(n int64) {
	t.position.Store(n)
	if p := t.try.progress; n > p.arrived.Load() {
		p.arrived.Store(n)
		p.gained.Store(true)
		p.repeats.Store(false)
		t.breaks.Count = 0
		t.agent.lastGain.Store(time.Now().UnixNano())
		t.agent.advancing(p, 0)
	}
}

// retry lets the uploads that broke off go on one at a time. Side by side, each would
// lose a part at the next break, and on a bad link none might ever complete one.
func (t *transfer) retry(cause error) error {
	o := &t.agent.opts
	switch {
	case t.ctx.Err() != nil, errors.Is(cause, ErrRefused), errors.Is(cause, ErrDenied), errors.As(cause, new(*retryAfter)):
		return cause
	case t.breaks.Err == nil:
		o.Logger.Warn("an upload broke off; resuming it", "file", t.try.Name, "error", cause)
	}
	t.noteFailure()
	t.addBusy(+1)
	defer t.addBusy(-1)
	if !t.breaks.Wait(t.ctx, cause, o.Backoff/4, o.Patience) {
		return cause
	}
	if !t.hasTurn && !t.try.urgent {
		select {
		case t.agent.turn <- struct{}{}:
			t.hasTurn = true
		case <-t.ctx.Done():
			return cause
		}
	}
	return nil
}

func (t *transfer) endTurn() {
	if t.hasTurn {
		<-t.agent.turn
	}
}
