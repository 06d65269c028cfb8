package agent

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/edgesched/edgesched/prioritize/agent/internal/folder"
)

// Stats is an agent's progress in this run.
type Stats struct {
	// These count the files that are now on their way.
	Settling   int // Not yet known to have stopped changing, or to differ from what was delivered.
	Waiting    int // For a core or an upload slot or, as a marker, for other files.
	Processing int
	Uploading  int
	Failing    int // To be tried again after a pause, or given up by a drain.

	Delivered int // Files delivered in this run. Each version counts.
	Shrunk    int // Those of them that went as the operator's output.
	Earlier   int // Files found to have been delivered before.
	Vanished  int // Files that were deleted or renamed before their delivery.
	Unmatched int // Files now in the folder that [Options.Include] or [Options.Exclude] leaves out.
	Skipped   int // Hidden, temporary and special files, and empty subfolders. A skipped subfolder counts as one.

	Removed int // Originals deleted or moved.
	Kept    int // Delivered originals that were to be deleted or moved, and are still there.

	// What [Options.Verify] found. Each version counts. Unproven ones could not be checked,
	// as when only an operator's output was stored, or the copy is archived.
	Verified, Missing, Damaged, Unproven int

	ProcessFailed int // Times that the operator failed, panicked or wrote nothing.

	BacklogBytes   int64 // The size of the originals that are now on their way.
	OriginalBytes  int64 // The size of the delivered files' originals.
	DeliveredBytes int64 // The size in which they were delivered.
	SentBytes      int64 // All bytes given to the uploader, failed attempts too.

	_ struct{}
}

// A snapshot is what the dispatcher shows to other goroutines.
type snapshot struct {
	Stats
	lastDelivery time.Time
	trouble      error
}

// Stats returns the progress so far.
func (a *Agent) Stats() Stats {
	s := a.snapshot.Load().Stats
	s.SentBytes = a.sent.Load()
	return s
}

// LastDelivery returns the time of this run's latest delivery, or the zero time.
func (a *Agent) LastDelivery() time.Time { return a.snapshot.Load().lastDelivery }

// Transfer is an upload under way.
type Transfer struct {
	Name         string // The original's.
	OriginalSize int64
	Size         int64 // In which it travels.
	Sent         int64 // Of Size, with what arrived before a break.

	_ struct{}
}

// Transfers returns the uploads under way, in the natural order of their names.
func (a *Agent) Transfers() []Transfer {
	var all []Transfer
	for key := range a.transfers.Range {
		if t := key.(*transfer); !t.try.isCheck {
			all = append(all, Transfer{Name: t.try.Name, OriginalSize: t.upload.OriginalSize, Size: t.upload.Size, Sent: min(t.position.Load(), t.upload.Size)})
		}
	}
	slices.SortFunc(all, func(a, b Transfer) int { return folder.Compare(a.Name, b.Name) })
	return all
}

// Health returns nil, or what needs a person's attention. That is a record that cannot be
// written, a scan that hangs for ten times [Options.Patience], or any of these for Patience:
// files wait while nothing new arrives; uploads, a folder or a removal keep failing; a
// marker waits for a file that cannot be sent.
func (a *Agent) Health() error {
	if start := a.scanStart.Load(); start != nil && time.Since(*start) > 10*a.opts.Patience {
		return fmt.Errorf("a scan of %s has taken %v so far", a.folder.Path, time.Since(*start).Round(time.Second))
	}
	return a.snapshot.Load().trouble
}

func (d *dispatcher) publish() {
	if d.count[uploading]+d.count[resting] == 0 && (d.count[queued] == 0 || d.count[processing] > 0) {
		d.waitingSince = time.Time{}
	} else if d.waitingSince.IsZero() {
		d.waitingSince = time.Now()
	}
	s := snapshot{Stats: d.totals, lastDelivery: d.lastDelivery, trouble: d.lastingTrouble()}
	s.Settling, s.Waiting = d.count[settling]+d.count[comparing], d.count[queued]+d.count[held]
	s.Processing, s.Uploading = d.count[processing], d.count[uploading]
	s.Failing, s.Kept = d.count[resting]+d.count[abandoned], d.count[kept]
	s.BacklogBytes = sum(d.bytes[:delivered])
	d.snapshot.Store(&s)
}

func (d *dispatcher) lastingTrouble() error {
	var causes []error
	if d.link.Lasted(d.opts.Patience) && d.undelivered() > 0 {
		causes = append(causes, fmt.Errorf("uploads keep failing: %w", d.link.Err))
	} else if quiet := min(time.Since(d.waitingSince), time.Since(time.Unix(0, d.lastAdvance.Load()))); !d.waitingSince.IsZero() && quiet >= d.opts.Patience {
		causes = append(causes, fmt.Errorf("files wait, and nothing new has arrived for %v", quiet.Round(time.Second)))
	}
	if s := d.longestUnreadable; s != nil && s.Lasted(d.opts.Patience) {
		causes = append(causes, s.Err)
	}
	if err := d.ledger.Err(); err != nil {
		causes = append(causes, fmt.Errorf("cannot record deliveries: %w", err))
	}
	return errors.Join(append(causes, d.stuck)...)
}

func (d *dispatcher) undelivered() int { return sum(d.count[:delivered]) }

func sum[T int | int64](values []T) (total T) {
	for _, v := range values {
		total += v
	}
	return total
}
