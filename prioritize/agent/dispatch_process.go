package agent

import (
	"context"
	"errors"

	"github.com/edgesched/edgesched/prioritize/agent/internal/folder"
	"github.com/edgesched/edgesched/prioritize/agent/internal/retry"
	"github.com/edgesched/edgesched/prioritize/internal/limit"
	"github.com/edgesched/edgesched/prioritize/lossless"
)

func (d *dispatcher) fillCores(ctx context.Context) {
	for d.count[processing] < d.opts.Cores && !d.spool.full && d.spoolWrites.Due() && !d.cannotRestore {
		job, ok := d.queue.NextProcess()
		if !ok {
			return
		}
		f := d.byIndex[job.Index]
		switch {
		case f.isBegun() || f.copy != nil: // It goes on in the form that it has.
			d.abortOn(d.queue.ProcessFailed(f.index))
		case f.Size < d.smallestWorthProcessing() || f.Size > min(d.opts.SpoolBytes, limit.MessageBytes):
			d.abortOn(d.queue.ProcessFailed(f.index))
		case !d.spool.reserve(f.Size):
			d.abortOn(d.queue.Requeue(f.index))
		default:
			d.move(f, processing)
			entry := f.Entry
			d.workers.Go(func() {
				result, err := d.process(ctx, entry)
				d.reports <- func() { d.processed(f, result, err) }
			})
		}
	}
}

// smallestWorthProcessing spares both ends a temporary file where the lossless
// operator could save a packet or two, unless the link is known to be scarce.
func (d *dispatcher) smallestWorthProcessing() int64 {
	if _, isLossless := d.opts.Operator.(lossless.Operator); isLossless && d.opts.Uplink == 0 {
		return 4 << 10
	}
	return 1
}

// processed takes the result of process.
func (d *dispatcher) processed(f *file, result product, err error) {
	d.move(f, queued)
	d.spool.release(f.Size)
	switch {
	case err == nil:
		d.spoolWrites = retry.Failures{}
		if f.copy = result.copy; f.copy != nil {
			d.spool.reserve(f.copy.Size)
		}
		d.abortOn(d.queue.Processed(f.index, result.Outcome))
		d.addToTrace(f, &result.Outcome)
	case d.stopping():
	case errors.Is(err, folder.ErrChanged):
		d.unsettle(f)
	case errors.Is(err, errSpool):
		if d.spoolWrites.Add(err, d.opts.Backoff, retry.Brief); d.spoolWrites.Count == 1 {
			d.opts.Logger.Warn("cannot write the spool; sending originals for now", "error", err)
		}
		d.abortOn(d.queue.Requeue(f.index))
	default:
		d.totals.ProcessFailed++
		d.opts.Logger.Warn("cannot process a file; sending the original", "file", f.Name, "error", err)
		d.abortOn(d.queue.ProcessFailed(f.index))
	}
}
