package agent

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/edgesched/edgesched/prioritize/agent/internal/folder"
	"github.com/edgesched/edgesched/prioritize/agent/internal/ledger"
	"github.com/edgesched/edgesched/prioritize/agent/internal/retry"
	"github.com/edgesched/edgesched/prioritize/internal/wire"
)

var errUnproven = errors.New("not found, but the destination never confirmed that it holds the original")

// A finding is a delivery on record that the destination does not bear out.
type finding struct {
	digest wire.Digest
	cause  error
}

// needsRepair is true of a file that is damaged, or that the destination could not read.
func (f finding) needsRepair() bool {
	return f.cause != nil && !errors.Is(f.cause, ErrMissing) && !errors.Is(f.cause, errUnproven)
}

// verifyAll checks every delivery on record. It runs on a goroutine of its own.
func (d *dispatcher) verifyAll(ctx context.Context) {
	deliveries, err := d.ledger.All()
	checks, failed := errgroup.WithContext(ctx)
	checks.SetLimit(reviewSlots)
	var answers atomic.Int64
	for _, delivery := range deliveries {
		if failed.Err() != nil {
			break
		}
		checks.Go(func() error {
			before := answers.Load()
			found, err := d.verify(failed, delivery)
			switch {
			case err == nil:
				answers.Add(1)
			case failed.Err() == nil && !errors.Is(err, ErrDenied) && answers.Load() > before: // The link works, so the file is at fault.
				found.cause = err
			default:
				return fmt.Errorf("cannot verify %q: %w", delivery.Name, err)
			}
			d.reports <- func() { d.verified(delivery.Name, found) }
			return nil
		})
	}
	if err := errors.Join(err, checks.Wait()); err != nil && ctx.Err() == nil {
		d.reports <- func() { d.abortOn(err) }
	}
}

// verify returns a finding with no cause for a sound file, and an error if the
// destination gives no answer for the length of the agent's patience.
func (a *Agent) verify(ctx context.Context, delivery ledger.Delivery) (finding, error) {
	digest := a.digestOf(ctx, delivery)
	if digest.IsZero() {
		return finding{digest, errUnproven}, nil
	}
	nothing := strings.NewReader("")
	u := Upload{
		Stream: a.Stream(), Name: delivery.Name, Time: delivery.Modified(),
		Content: nothing, Original: nothing, OriginalSize: delivery.Size, OriginalSHA256: digest,
	}
	try := attempt{Entry: delivery.Entry, progress: &progress{}, isCheck: true, stall: a.opts.Stall}
	for failures := (retry.Failures{}); ; {
		_, err := a.send(ctx, try, u, a.uploader.(Verifier).Verify)
		switch {
		case errors.Is(err, ErrMissing) && !delivery.Exact: // It may be there as an operator's output.
			return finding{digest, errUnproven}, nil
		case err == nil, errors.Is(err, ErrMissing), errors.Is(err, ErrDamaged), errors.Is(err, ErrRefused):
			return finding{digest, err}, nil
		case errors.Is(err, ErrDenied), !failures.Wait(ctx, err, a.opts.Backoff, a.opts.Patience):
			return finding{digest: digest}, err
		}
	}
}

// digestOf reads the original for a record of version 1, which has no digest. It
// returns zero if that is no longer there.
func (a *Agent) digestOf(ctx context.Context, delivery ledger.Delivery) wire.Digest {
	if recorded := wire.Digest(delivery.SHA256); !recorded.IsZero() {
		return recorded
	}
	original, err := a.folder.Open(delivery.Entry)
	if err != nil {
		return wire.Digest{}
	}
	defer original.Close()
	digest, err := folder.Digest(ctx, original, original.Size)
	if err != nil {
		return wire.Digest{}
	}
	return digest
}

// verified takes the result of verify.
func (d *dispatcher) verified(name string, found finding) {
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
	d.findings[name] = found
	d.opts.Logger.Warn("a delivered file fails its check", "file", name, "cause", found.cause)
}
