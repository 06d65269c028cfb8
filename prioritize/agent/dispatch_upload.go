package agent

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/edgesched/edgesched/prioritize/agent/internal/folder"
	"github.com/edgesched/edgesched/prioritize/agent/internal/retry"
)

func (d *dispatcher) fillUploadSlots(ctx context.Context) {
	for d.hasUploadSlot() && d.linkIsOpen() {
		job, ok := d.queue.NextUpload()
		if !ok {
			return
		}
		f := d.byIndex[job.Index]
		d.move(f, uploading)
		try := d.newAttempt(f)
		d.workers.Go(func() {
			var result receipt
			err := d.checkEncoding(ctx, &try)
			if err == nil {
				result, err = d.deliver(ctx, try)
			}
			d.reports <- func() { d.uploaded(f, try, result, err) }
		})
	}
}

func (d *dispatcher) newAttempt(f *file) attempt {
	if f.progress == nil {
		f.progress = &progress{}
	}
	f.progress.gained.Store(false)
	try := attempt{Entry: f.Entry, copy: f.copy, progress: f.progress, urgent: f.urgent, stall: d.stallTime(f), started: time.Now()}
	try.repair, try.repeat = slices.ContainsFunc(d.findings[f.Name], finding.needsRepair), f.repeat
	switch findings := d.findings[f.Name]; {
	case f.isBegun():
		try.copy = f.progress.mark.copy()
	case f.copy == nil:
	case slices.ContainsFunc(findings, func(found finding) bool { return !found.Exact || !f.copy.Lossless }):
		try.copy = nil // Only the original can be verified.
	case f.copy.Lossless && f.trouble != nil && (f.trouble.ownFailures >= maxOwnFailures-1 || errors.Is(f.trouble.failures.Err, errNoRoom)):
		try.copy = nil // The copy may be at fault, or need room to be restored in, and the original arrives the same.
	}
	try.ask = try.copy.needsRestoring() || d.cannotRestore
	return try
}

// checkEncoding takes from an attempt a copy that the destination cannot restore. It
// runs on the attempt's goroutine.
func (d *dispatcher) checkEncoding(ctx context.Context, try *attempt) (err error) {
	if !try.ask {
		return nil
	}
	restores := false
	if restorer, ok := d.uploader.(Restorer); ok {
		ctx, cancel := context.WithTimeout(ctx, try.stall)
		defer cancel()
		if restores, err = restorer.Restores(ctx); err != nil {
			return err
		}
	}
	if !restores && try.copy.needsRestoring() {
		try.copy = nil
	}
	d.reports <- func() {
		if !restores && !d.cannotRestore {
			d.opts.Logger.Warn("the destination cannot restore compressed files; sending originals")
		}
		d.cannotRestore = !restores
	}
	return nil
}

// uploaded takes the result of deliver.
func (d *dispatcher) uploaded(f *file, try attempt, r receipt, err error) {
	switch {
	case err == nil:
		d.abortOn(d.queue.Delivered(f.index, r.Receipt))
		d.spool.forget(f.progress.mark)
		f.progress = nil
		d.withdraw(f)
		d.countDelivery(f, r)
		d.addToTrace(f, nil)
		f.confirmed = time.Now()
		d.afterDelivery(f, r.exact)
	case d.stopping():
		d.move(f, queued)
	case errors.Is(err, ErrDenied):
		d.move(f, queued)
		d.abortOn(err)
	case errors.Is(err, folder.ErrChanged):
		d.unsettle(f)
	default:
		d.uploadFailed(f, try, err)
	}
}

func (d *dispatcher) countDelivery(f *file, r receipt) {
	if found := d.findings[f.Name]; found != nil && r.exact {
		d.findings[f.Name] = slices.DeleteFunc(found, func(f finding) bool { return f.SHA256 == r.digest || f.SHA256.IsZero() })
	}
	d.lastAdvance.Store(time.Now().UnixNano())
	d.totals.Delivered++
	d.totals.OriginalBytes += f.Size
	d.totals.DeliveredBytes += r.size
	if r.processed {
		d.totals.Shrunk++
	}
	d.opts.Logger.Debug("delivered", "file", f.Name, "bytes", r.size, "processed", r.processed)
	if d.link.Count > 0 {
		d.opts.Logger.Info("uploads work again")
	}
	d.link, d.lastDelivery = retry.Failures{}, time.Now()
}
