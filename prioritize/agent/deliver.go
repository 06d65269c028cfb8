package agent

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/edgesched/edgesched/prioritize"
	"github.com/edgesched/edgesched/prioritize/agent/internal/folder"
)

var (
	errStalled    = errors.New("the upload stalled")
	errUnreadable = errors.New("cannot read the file")
)

// An attempt is what an upload's goroutine is told.
type attempt struct {
	folder.Entry
	copy    *spooled
	stall   time.Duration
	started time.Time
}

// A receipt describes a delivery.
type receipt struct {
	size       int64
	processed  bool
	unrecorded error
}

// deliver uploads a file and records that. It runs on a goroutine of its own.
func (a *Agent) deliver(ctx context.Context, try attempt) (receipt, error) {
	original, err := a.folder.Open(try.Entry)
	if err != nil {
		return receipt{}, fmt.Errorf("%w: %w", errUnreadable, err)
	}
	defer original.Close()

	u := Upload{Stream: a.Stream(), Name: try.Name, Time: time.Unix(0, try.Modified), Size: try.Size}
	var content io.ReaderAt = original
	if file := a.openCopy(ctx, try); file != nil {
		defer func() { _ = file.Close() }()
		content, u.Processed = file, true
		u.Size, u.SHA256, u.OriginalSHA256 = try.copy.size, try.copy.digest, try.copy.original
	} else {
		if u.SHA256, err = digest(ctx, original, u.Size); err != nil {
			return receipt{}, fmt.Errorf("%w: %w", errUnreadable, err)
		}
		u.OriginalSHA256 = u.SHA256
	}
	if err := a.send(ctx, u, content, try.stall); err != nil {
		return receipt{}, err
	}
	return receipt{u.Size, u.Processed, a.ledger.Record(try.Entry)}, nil
}

// openCopy returns the processed copy, or nil if there is no intact one.
func (a *Agent) openCopy(ctx context.Context, try attempt) *os.File {
	if try.copy == nil {
		return nil
	}
	if file, err := os.Open(try.copy.path); err == nil {
		if sum, err := digest(ctx, file, try.copy.size); err == nil && sum == try.copy.digest {
			return file
		}
		_ = file.Close()
	}
	if ctx.Err() == nil {
		a.opts.Logger.Warn("a processed copy is lost or damaged; sending the original", "file", try.Name)
	}
	return nil
}

// send calls the uploader with a body that keeps to the cap and watches for a stall.
func (a *Agent) send(ctx context.Context, u Upload, content io.ReaderAt, stall time.Duration) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(stall, func() { cancel(fmt.Errorf("%w for %v", errStalled, stall)) })
	defer watchdog.Stop()

	body := section(ctx, content, u.Size)
	var read atomic.Int64
	u.Body = readerFunc(func(p []byte) (int, error) {
		watchdog.Stop() // Time spent on the disk or under the cap is no stall.
		defer watchdog.Reset(stall)
		if a.limiter != nil {
			p = p[:min(len(p), chunkSize, a.limiter.Burst())]
		}
		n, err := body.Read(p)
		if err != nil && !errors.Is(err, io.EOF) {
			cancel(fmt.Errorf("%w: %w", errUnreadable, err))
		}
		if a.limiter != nil {
			if err := pace(ctx, a.limiter, n); err != nil {
				return 0, err
			}
		}
		a.sent.Add(int64(n))
		read.Add(int64(n))
		return n, err
	})
	err := a.uploader.Upload(ctx, u)
	if cause := context.Cause(ctx); errors.Is(cause, errUnreadable) || err != nil && cause != nil && !errors.Is(err, ErrDenied) {
		return cause
	}
	if n := read.Load(); err == nil && 0 < n && n < u.Size {
		return fmt.Errorf("%w: the uploader reported success after %d of %d bytes", ErrRefused, n, u.Size)
	}
	return err
}

// newLimiter allows a burst of 100 ms, which bridges the gaps between files.
func newLimiter(uplink prioritize.BitRate) *rate.Limiter {
	if uplink == 0 {
		return nil
	}
	bytesPerSecond := float64(uplink) / 8
	return rate.NewLimiter(rate.Limit(bytesPerSecond), int(min(max(bytesPerSecond/10, 1), 1<<30)))
}

// pace waits until n bytes may pass. Unlike WaitN, it does not fail ahead of a deadline.
func pace(ctx context.Context, limiter *rate.Limiter, n int) error {
	select {
	case <-time.After(limiter.ReserveN(time.Now(), n).Delay()):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// uploaded takes the result of deliver.
func (d *dispatcher) uploaded(f *file, try attempt, r receipt, err error) {
	switch {
	case err == nil:
		d.check(d.queue.Uploaded(f.index))
		d.withdraw(f)
		d.move(f, delivered)
		d.countDelivery(f, r)
	case d.stopping():
		d.move(f, queued)
	case errors.Is(err, ErrDenied):
		d.move(f, queued)
		d.check(err)
	case errors.Is(err, folder.ErrChanged):
		d.unsettle(f)
	default:
		d.uploadFailed(f, try, err)
	}
}

func (d *dispatcher) countDelivery(f *file, r receipt) {
	d.totals.Delivered++
	d.totals.OriginalBytes += f.Size
	d.totals.DeliveredBytes += r.size
	if r.processed {
		d.totals.Shrunk++
	}
	d.opts.Logger.Debug("delivered", "file", f.Name, "bytes", r.size, "processed", r.processed)
	if d.link.count > 0 {
		d.opts.Logger.Info("uploads work again")
	}
	d.link, d.lastDelivery = streak{}, time.Now()
	if r.unrecorded != nil {
		if d.ledgerWrites.add(r.unrecorded, 0); d.ledgerWrites.count == 1 {
			d.opts.Logger.Warn("cannot record deliveries; a restart will repeat them", "error", r.unrecorded)
		}
	}
}
