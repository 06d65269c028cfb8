package agent

import (
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"time"
)

var (
	// ErrRefused is wrapped by an [Uploader] whose destination will not take this
	// one file. The others go on, and the file is tried again later.
	ErrRefused = errors.New("refused")
	// ErrDenied is wrapped by an [Uploader] whose destination will take no file
	// until somebody changes a setting, such as the password. It ends the run.
	ErrDenied = errors.New("denied")

	// ErrMissing is wrapped by a [Verifier] whose destination lacks a file.
	ErrMissing = errors.New("missing at the destination")
	// ErrDamaged is wrapped by a [Verifier] whose destination holds other bytes for a file.
	ErrDamaged = errors.New("damaged at the destination")
	// ErrArchived is wrapped by a [Verifier] whose destination has a file, but cannot
	// read it until it is brought back from an archive. It is not sent again.
	ErrArchived = errors.New("archived at the destination, and cannot be read")
)

// Uploader delivers files. It is called from several goroutines.
type Uploader interface {
	// Upload returns nil only once the destination holds the file durably. It must
	// return soon after ctx ends. Retries are the agent's job: an error that wraps
	// neither [ErrRefused] nor [ErrDenied] counts as passing trouble. It may
	// leave unread a body that the destination has already, but not read a part.
	Upload(ctx context.Context, u Upload) error
	// Destination names the place that files go to, without secrets. The state
	// remembers it, so that deliveries to one place do not count for another.
	Destination() string
}

// Restorer is an [Uploader] whose destination may be able to undo lossless.Operator's
// own format. Any other uploader gets originals in place of that.
type Restorer interface {
	Uploader
	// Restores is asked before each such upload, so it should remember its answer.
	// An error counts as a failure of that upload.
	Restores(ctx context.Context) (bool, error)
}

// Resumer is an [Uploader] that leaves unfinished uploads at the destination, and
// names them to [Upload.Remember].
type Resumer interface {
	Uploader
	// Abandon clears an unfinished upload that will not be resumed, because its file
	// has changed or gone. It returns nil if there is no such upload.
	Abandon(ctx context.Context, bookmark string) error
}

// Verifier is an [Uploader] that can serve [Options.Verify].
type Verifier interface {
	Uploader
	// Verify returns nil if the bytes at the destination give back the original that u
	// describes. Body and Content are empty, since the original may be gone.
	Verify(ctx context.Context, u Upload) error
}

// Upload is one attempt to deliver a file.
type Upload struct {
	Stream string
	// Name is the file's path within the folder, separated by slashes, and then
	// Suffix. It holds whatever bytes the file system allows.
	Name string
	// Time is the original's modification time.
	Time time.Time
	// Body yields Size bytes with the given SHA256, at the capped rate. Reading it
	// is what the agent takes for progress. It fails if the file changes.
	Body io.Reader
	// Content has the same bytes, to read in any order and any number of times, as
	// for checksums and parts. Reading it is progress too, but is neither capped nor
	// counted as sent: [Upload.Progress] does that.
	Content io.ReaderAt
	Size    int64
	SHA256  [sha256.Size]byte

	// Processed reports that Body is the operator's output.
	Processed bool
	// Suffix and Lossless are what the operator reported in its operator.Call.
	// Only a [Restorer] gets an upload that is Lossless and has no Suffix.
	Suffix   string
	Lossless bool
	// OriginalSize and OriginalSHA256 are Size and SHA256 again, unless Processed.
	OriginalSize   int64
	OriginalSHA256 [sha256.Size]byte
	// Original has the original's bytes, to compare with what the destination holds.
	Original io.ReaderAt

	// Bookmark is what an earlier attempt to send this very body gave to
	// [Upload.Remember], perhaps before a restart. Empty means none.
	Bookmark string
	// Repair reports that a [Verifier] found the file damaged. What has its name is
	// to be moved aside.
	Repair bool

	repeat   bool      // The destination probably has the file, so asking first is worth a round trip.
	transfer *transfer // Nil unless an agent made the upload.
}

// Progress tells the agent that the upload has not stalled, and waits until the
// cap allows n bytes of Content to be sent. An uploader that has buffered Body
// passes 0. It returns an error if the upload is broken off while it waits.
func (u Upload) Progress(n int) error {
	if u.transfer == nil {
		return nil
	}
	return u.transfer.pass(max(n, 0))
}

// Allow gives the destination so much time, on top of [Options.Stall], for work
// during which nothing is sent, such as joining parts. It lasts until the next progress.
func (u Upload) Allow(d time.Duration) {
	if u.transfer != nil {
		u.transfer.allow(d)
	}
}

// Remember has the agent keep a [Resumer]'s name for the unfinished upload, and the
// body, for later attempts. It returns false if no agent made the upload.
func (u Upload) Remember(bookmark string) bool {
	if u.transfer != nil {
		u.transfer.remember(bookmark)
	}
	return u.transfer != nil
}

// Arrived tells the agent that the destination holds the first n bytes, and that
// sending goes on from there. While n grows, a drain does not give up.
func (u Upload) Arrived(n int64) {
	if u.transfer != nil {
		u.transfer.arrived(n)
	}
}

// Retry is for an upload that broke off and can be resumed. It pauses and returns nil
// if the uploader should go on, which spares reading the file anew. It returns err if
// that is no passing trouble, or once nothing has arrived for [Options.Patience].
func (u Upload) Retry(err error) error {
	if u.transfer == nil {
		return err
	}
	return u.transfer.retry(err)
}

// ConfirmOriginal tells the agent that the destination was checked to hold every
// bit of the original. Without that, the original is never deleted or moved. It
// counts only if the upload then succeeds.
func (u Upload) ConfirmOriginal() { u.report(func(r *receipt) { r.exact = true }) }

// StoredAs tells the agent the file's path in the stream at the destination, for the
// manifest. Without it, that is taken to be Name.
func (u Upload) StoredAs(path string) { u.report(func(r *receipt) { r.stored = path }) }

// Restored tells the agent how long it took to undo the compression, at the destination or
// as a check. That time counts against compressing, and not as the link's.
func (u Upload) Restored(took time.Duration) { u.report(func(r *receipt) { r.Restore += took }) }

func (u Upload) report(note func(*receipt)) {
	if t := u.transfer; t != nil {
		t.mu.Lock()
		defer t.mu.Unlock()
		note(&t.reported)
	}
}
