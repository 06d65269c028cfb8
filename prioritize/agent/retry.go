package agent

import (
	"errors"
	"fmt"
	"time"

	"github.com/edgesched/edgesched/prioritize"
	"github.com/edgesched/edgesched/prioritize/agent/internal/retry"
)

// maxOwnFailures is how often a file fails by its own fault before it loses its
// processed copy, and before a drain may give it up.
const maxOwnFailures = 3

// A retryAfter is a failure with which the destination asks for a pause.
type retryAfter struct {
	error
	until time.Time
}

func (d *dispatcher) linkIsOpen() bool {
	return d.link.Due() && d.linkIsLost() == nil && (d.quiet == nil || !time.Now().Before(d.quiet.until))
}

// noteGains takes a part that has arrived as proof that the link works.
func (d *dispatcher) noteGains() {
	if d.link.Count > 0 && d.lastGain.Load() > d.link.Latest.UnixNano() {
		d.link = retry.Failures{}
	}
}

// stallTime grows with the stalls of a file or of the link, since a slow answer
// looks like one and must not be broken off for ever.
func (d *dispatcher) stallTime(f *file) time.Duration {
	stalls := 0
	if f.trouble != nil {
		stalls = f.trouble.stalls
	}
	if errors.Is(d.link.Err, errStalled) {
		stalls = max(stalls, d.link.Count)
	}
	return d.opts.Stall << min(stalls, retry.Brief)
}

// uploadFailed sets a file aside, and pauses all uploads if the link seems at fault.
func (d *dispatcher) uploadFailed(f *file, try attempt, err error) {
	t := f.troubled()
	if errors.Is(err, errStalled) {
		t.stalls++
	}
	var pause *retryAfter
	if errors.As(err, &pause) && (d.quiet == nil || pause.until.After(d.quiet.until)) {
		d.quiet = pause
	}
	refused := errors.Is(err, ErrRefused)
	if try.progress.gained.Load() && !refused {
		t.failures, t.ownFailures, t.stalls = retry.Failures{}, 0, 0 // More of it has arrived.
	}
	othersGetThrough := pause == nil && t.failures.Count > 0 && d.link.Count == 0 && d.lastDelivery.After(t.failures.First)
	doublings := retry.Brief
	switch {
	case refused || othersGetThrough || errors.Is(err, errUnreadable):
		if t.ownFailures++; t.ownFailures == 1 {
			d.opts.Logger.Warn("cannot deliver a file; the others go on", "file", f.Name, "error", err)
		}
		if !d.isDraining() {
			doublings = retry.Long
		}
	case try.started.After(d.link.Latest) || d.link.Count == 0: // Uploads that fail together count once.
		d.link.Add(fmt.Errorf("%q: %w", f.Name, err), d.opts.Backoff, retry.Brief)
		if n := d.link.Count; n&(n-1) == 0 {
			d.opts.Logger.Warn("upload failed; will try again", "file", f.Name, "failures", n, "error", err)
		}
	}
	t.failures.Add(err, d.opts.Backoff, doublings)
	d.move(f, resting)
	if refused && t.ownFailures >= maxOwnFailures-1 {
		d.abandonUpload(f)
	}
	if t.ownFailures >= maxOwnFailures {
		d.withdraw(f)
		if d.isDraining() && (refused || d.exhausts(&t.failures)) {
			d.move(f, abandoned)
		}
	}
}

// wake ends a file's rest, during which the Prioritizer saw it as Uploading, if at all.
func (d *dispatcher) wake(f *file) {
	if d.queue.State(f.index) == prioritize.Absent {
		d.enqueue(f)
		return
	}
	d.abortOn(d.queue.Requeue(f.index))
	d.move(f, queued)
}
