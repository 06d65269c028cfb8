package agent

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/edgesched/edgesched/prioritize"
	"github.com/edgesched/edgesched/prioritize/agent/internal/folder"
	"github.com/edgesched/edgesched/prioritize/agent/internal/retry"
)

var errStalled = errors.New("the upload stalled")

// A transfer stands between an uploader and a file. It keeps to the cap, watches
// for a stall, and follows how far the upload has come.
type transfer struct {
	agent  *Agent
	ctx    context.Context
	cancel context.CancelCauseFunc
	try    attempt
	upload Upload

	bodyRead atomic.Int64
	position atomic.Int64 // In the body: what had arrived, and what was sent after that.

	// These belong to the goroutine that calls retry.
	breaks  retry.Failures
	hasTurn bool

	mu       sync.Mutex
	busy     int // Calls that wait for the disk or the cap, which is no stall.
	watchdog *time.Timer
	reported receipt
}

// send calls a method of the uploader, and returns what that reported.
// Of u it completes Body, and makes Content and Original count as progress.
func (a *Agent) send(ctx context.Context, try attempt, u Upload, method func(context.Context, Upload) error) (_ receipt, err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	t := &transfer{agent: a, ctx: ctx, cancel: cancel, try: try}
	t.watchdog = time.AfterFunc(try.stall, func() { cancel(fmt.Errorf("%w for %v", errStalled, try.stall)) })
	defer t.watchdog.Stop()

	u.Content, u.Original = t.watch(u.Content, u.Size), t.watch(u.Original, u.OriginalSize)
	u.Body, u.transfer = body{t}, t
	t.upload = u
	a.transfers.Store(t, true)
	defer a.transfers.Delete(t)
	defer t.endTurn()
	if err = method(ctx, u); err != nil {
		t.noteFailure()
	}
	if cause := context.Cause(ctx); errors.Is(cause, errUnreadable) || err != nil && cause != nil && !errors.Is(err, ErrDenied) {
		return receipt{}, cause
	}
	if n := t.bodyRead.Load(); err == nil && 0 < n && n < u.Size {
		return receipt{}, fmt.Errorf("%w: the uploader reported success after %d of %d bytes", ErrRefused, n, u.Size)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.reported, err
}

// addBusy lets the watchdog run only while the uploader has the turn.
func (t *transfer) addBusy(change int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.busy += change; t.busy == 0 && t.ctx.Err() == nil {
		t.watchdog.Reset(t.try.stall)
	} else {
		t.watchdog.Stop()
	}
}

func (t *transfer) allow(d time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.busy == 0 && t.ctx.Err() == nil {
		t.watchdog.Reset(t.try.stall + d)
	}
	t.agent.advancing(t.try.progress, d)
}

// watch returns a file whose reading is progress, and whose failure ends the transfer.
func (t *transfer) watch(file io.ReaderAt, size int64) io.ReaderAt {
	section := folder.Section(t.ctx, t.agent.advancingThrough(t.try.progress, file), size)
	return io.NewSectionReader(folder.ReaderAt(func(p []byte, offset int64) (int, error) {
		t.addBusy(+1)
		defer t.addBusy(-1)
		n, err := section.ReadAt(p, offset)
		if err != nil && !errors.Is(err, io.EOF) {
			t.cancel(fmt.Errorf("%w: %w", errUnreadable, err))
		}
		return n, err
	}), 0, size)
}

// pass waits until n bytes may go. Unlike the limiter's WaitN, it does not fail ahead of a deadline.
func (t *transfer) pass(n int) error {
	t.addBusy(+1)
	defer t.addBusy(-1)
	for limiter, left := t.agent.limiter, n; limiter != nil && left > 0; left -= limiter.Burst() {
		select {
		case <-time.After(limiter.ReserveN(time.Now(), min(left, limiter.Burst())).Delay()):
		case <-t.ctx.Done():
			return t.ctx.Err()
		}
	}
	t.agent.sent.Add(int64(n))
	t.upload.report(func(r *receipt) { r.Sent += int64(n) })
	t.reach(t.position.Add(int64(n)))
	return nil
}

type body struct{ t *transfer }

func (b body) Read(p []byte) (int, error) {
	if limiter := b.t.agent.limiter; limiter != nil {
		p = p[:min(len(p), folder.ChunkSize, limiter.Burst())]
	}
	n, err := b.t.upload.Content.ReadAt(p, b.t.bodyRead.Load())
	if err := b.t.pass(n); err != nil {
		return 0, err
	}
	b.t.bodyRead.Add(int64(n))
	return n, err
}

// newLimiter allows a burst of 100 ms, which bridges the gaps between files.
func newLimiter(uplink prioritize.BitRate) *rate.Limiter {
	if uplink == 0 {
		return nil
	}
	bytesPerSecond := float64(uplink) / 8
	return rate.NewLimiter(rate.Limit(bytesPerSecond), int(min(max(bytesPerSecond/10, 1), 1<<30)))
}
