package agent

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/edgesched/edgesched/prioritize/agent/internal/folder"
	"github.com/edgesched/edgesched/prioritize/agent/internal/ledger"
	"github.com/edgesched/edgesched/prioritize/internal/durable"
)

const (
	// unknownWriterWait is the default for Options.DeleteAfter where the system cannot tell of a writer.
	unknownWriterWait = 24 * time.Hour
	// confirmationLife is how long the destination's word counts for a deletion.
	confirmationLife = time.Hour
)

var (
	errOtherContent = errors.New("its content is not what was delivered")
	errUnconfirmed  = errors.New("the destination did not confirm that it holds the original")
	errAskAgain     = errors.New("the destination may have lost the file since it confirmed it")
)

// A tooRecent is the time until which an original must stay unchanged.
type tooRecent time.Time

func (t tooRecent) Error() string {
	return "it must stay unchanged until " + time.Time(t).Format(time.DateTime)
}

// recognize reads a file whole, and returns the record of its delivery as it
// should now be, or errOtherContent.
func (a *Agent) recognize(ctx context.Context, file *folder.File) (ledger.Delivery, error) {
	last, found, err := a.ledger.Last(file.Name)
	if err != nil {
		return last, err
	}
	digest, err := folder.Digest(ctx, file, file.Size)
	if err == nil && (!found || !last.Is(file.Stamp, digest)) {
		err = errOtherContent
	}
	last.Entry, last.SHA256 = file.Entry, digest
	return last, err
}

// compare returns nil for a file whose content was delivered, and records its
// present stamp. It runs on a goroutine of its own.
func (a *Agent) compare(ctx context.Context, e folder.Entry) (exact bool, err error) {
	file, err := a.folder.Open(e)
	if err != nil {
		return false, err
	}
	defer file.Close()
	delivery, err := a.recognize(ctx, file)
	if err == nil {
		a.ledger.Record(delivery)
	}
	return delivery.Exact, err
}

// remove deletes or moves an original that last changed, and was last confirmed, at the
// given times. For the rest it asks the record and the file. It runs on a goroutine of its own.
func (a *Agent) remove(ctx context.Context, e folder.Entry, changed, confirmed time.Time) error {
	file, err := a.folder.Open(e)
	if err != nil {
		return err
	}
	defer file.Close()
	wait := a.opts.DeleteAfter
	hasWriter, known := file.HasWriter()
	if !known {
		wait = cmp.Or(wait, unknownWriterWait)
	}
	switch unrecorded := a.ledger.Err(); {
	case hasWriter:
		return folder.ErrOpen
	case time.Since(changed) < wait:
		return tooRecent(changed.Add(wait))
	case a.opts.Delete && time.Since(confirmed) > confirmationLife:
		return errAskAgain
	case unrecorded != nil && !durable.IsFull(unrecorded): // On a full disk, deleting is what makes room for the record.
		return unrecorded
	}
	if delivery, err := a.recognize(ctx, file); err != nil {
		return err
	} else if !delivery.Exact {
		return errUnconfirmed
	}
	return file.Remove(ctx, a.opts.MoveTo)
}
