package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/edgesched/edgesched/prioritize/agent/internal/ledger"
	"github.com/edgesched/edgesched/prioritize/agent/internal/retry"
)

var errUnproven = errors.New("the original is not found, and the destination never confirmed it")

// A finding is a delivery on record that the destination does not bear out.
type finding struct {
	ledger.Delivery
	path  string // As in the manifest.
	cause error
}

// explain says why a finding is left at the end of a drain.
func (f finding) explain(hasFile bool) error {
	if errors.Is(f.cause, ErrArchived) || hasFile && !f.Earlier {
		return f.cause
	}
	return fmt.Errorf("%w, and the folder no longer has it to send again", f.cause)
}

// needsRepair is true of a file that is damaged, or that the destination could not read.
func (f finding) needsRepair() bool {
	return !errors.Is(f.cause, ErrMissing) && !errors.Is(f.cause, errUnproven) && !errors.Is(f.cause, ErrArchived)
}

// verifyAll checks every delivery on record. It runs on a goroutine of its own.
func (d *dispatcher) verifyAll(ctx context.Context) {
	deliveries, paths, err := d.versions(ctx)
	checks, failed := errgroup.WithContext(ctx)
	checks.SetLimit(reviewSlots)
	var answers atomic.Int64
	for i, delivery := range deliveries {
		if failed.Err() != nil {
			break
		}
		checks.Go(func() error {
			before := answers.Load()
			found := finding{Delivery: delivery, path: paths[i]}
			err := d.verify(failed, &found)
			switch {
			case err == nil:
				answers.Add(1)
			case failed.Err() == nil && !errors.Is(err, ErrDenied) && answers.Load() > before: // The link works, so the file is at fault.
				found.cause = err
			default:
				return fmt.Errorf("cannot verify %q: %w", delivery.Name, err)
			}
			d.reports <- func() { d.verified(found) }
			return nil
		})
	}
	if err := errors.Join(err, checks.Wait()); err != nil && ctx.Err() == nil {
		d.reports <- func() { d.abortOn(err) }
	}
}

// verify gives a finding its cause, unless the file is sound. It returns an error if the
// destination gives no answer for the length of the agent's patience.
func (a *Agent) verify(ctx context.Context, f *finding) error {
	if f.SHA256.IsZero() {
		f.cause = errUnproven
		return nil
	}
	nothing := strings.NewReader("")
	u := Upload{
		Stream: a.Stream(), Name: f.Name, Time: f.Modified(),
		Content: nothing, Original: nothing, OriginalSize: f.Size, OriginalSHA256: f.SHA256,
	}
	try := attempt{Entry: f.Entry, progress: &progress{}, isCheck: true, stall: a.opts.Stall}
	for failures := (retry.Failures{}); ; {
		r, err := a.send(ctx, try, u, a.uploader.(Verifier).Verify)
		switch {
		case err == nil:
			if r.stored != "" && r.stored != cmp.Or(f.Stored, f.Name) {
				f.Stored = r.stored
				a.ledger.Record(f.Delivery)
			}
		case errors.Is(err, ErrMissing) && !f.Exact: // It may be there as an operator's output.
			f.cause = errUnproven
		case errors.Is(err, ErrMissing), errors.Is(err, ErrDamaged), errors.Is(err, ErrArchived), errors.Is(err, ErrRefused):
			f.cause = err
		case errors.Is(err, ErrDenied), !failures.Wait(ctx, err, a.opts.Backoff, a.opts.Patience):
			return err
		default:
			continue
		}
		return nil
	}
}

// verified takes the result of verify.
func (d *dispatcher) verified(found finding) {
	switch {
	case found.cause == nil:
		d.totals.Verified++
		return
	case errors.Is(found.cause, ErrMissing):
		d.totals.Missing++
	case errors.Is(found.cause, ErrDamaged):
		d.totals.Damaged++
	default:
		d.totals.Unproven++
	}
	d.findings[found.Name] = append(d.findings[found.Name], found)
	d.opts.Logger.Warn("a delivered file fails its check", "file", found.path, "cause", found.cause)
}
