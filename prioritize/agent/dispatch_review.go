package agent

import (
	"context"
	"errors"
	"time"

	"github.com/edgesched/edgesched/prioritize/agent/internal/folder"
	"github.com/edgesched/edgesched/prioritize/agent/internal/retry"
)

// A review reads a file to compare it with its record, or to remove it.
const reviewSlots = 8

func (d *dispatcher) queueReview(f *file, as phase) {
	d.move(f, as)
	d.toReview = append(d.toReview, f)
}

func (d *dispatcher) fillReviewSlots(ctx context.Context) {
	for len(d.toReview) > 0 && d.count[comparing]+d.count[removing]-len(d.toReview) < reviewSlots {
		f := d.toReview[0]
		d.toReview = d.toReview[1:]
		entry, changed, confirmed := f.Entry, f.changed, f.confirmed
		if f.phase == comparing {
			d.workers.Go(func() {
				exact, err := d.compare(ctx, entry)
				d.reports <- func() { d.compared(f, exact, err) }
			})
			continue
		}
		d.workers.Go(func() {
			err := d.remove(ctx, entry, changed, confirmed)
			if err != nil && !errors.Is(err, folder.ErrChanged) {
				entry.Stamp = d.folder.Restamp(entry)
			}
			d.reports <- func() { d.removed(f, entry.Stamp, err) }
		})
	}
}

// compared takes the result of compare.
func (d *dispatcher) compared(f *file, exact bool, err error) {
	switch {
	case err == nil:
		d.totals.Earlier++
		d.afterDelivery(f, exact)
	case errors.Is(err, folder.ErrChanged):
		d.unsettle(f)
	default: // If it cannot be read, the upload reports that.
		d.number(f)
	}
}

// afterDelivery deals with a file that is delivered.
func (d *dispatcher) afterDelivery(f *file, exact bool) {
	f.trouble = nil
	switch {
	case !d.opts.Delete && d.opts.MoveTo == "":
		d.move(f, delivered)
	case exact:
		d.queueReview(f, removing)
	default:
		if d.move(f, kept); !d.warnedUnconfirmed {
			d.warnedUnconfirmed = true
			d.opts.Logger.Warn("keeping this original, and others like it", "file", f.Name, "cause", errUnconfirmed)
		}
	}
}

// removed takes the result of remove, and the file's stamp, which a failed try can change.
func (d *dispatcher) removed(f *file, stamp folder.Stamp, err error) {
	d.restamp(f, stamp)
	f.since = time.Now()
	var until tooRecent
	switch {
	case err == nil:
		d.totals.Removed++
		d.opts.Logger.Debug("removed", "file", f.Name)
		d.move(f, gone)
	case errors.Is(err, errOtherContent):
		d.unsettle(f)
	case errors.Is(err, errAskAgain):
		if f.confirmed.IsZero() {
			d.totals.Earlier-- // It will count as delivered now.
		}
		f.repeat, f.trouble = true, nil
		d.number(f)
	case errors.As(err, &until):
		if f.trouble == nil && d.count[kept] == 0 {
			d.opts.Logger.Info("keeping this original for now, and others like it", "file", f.Name, "cause", err)
		}
		f.troubled().failures = retry.Failures{Next: time.Time(until)}
		d.move(f, kept)
	default:
		failures := &f.troubled().failures
		if failures.Add(err, d.opts.Backoff, retry.Long); failures.Count == 1 && !d.stopping() && !errors.Is(err, folder.ErrChanged) {
			d.opts.Logger.Warn("keeping an original for now", "file", f.Name, "cause", err)
		}
		d.move(f, kept)
	}
}
