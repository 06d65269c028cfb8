package agent

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/edgesched/edgesched/prioritize"
	"github.com/edgesched/edgesched/prioritize/agent/internal/folder"
	"github.com/edgesched/edgesched/prioritize/agent/internal/ledger"
	"github.com/edgesched/edgesched/prioritize/internal/wire"
)

var errUnreadable = errors.New("cannot read the file")

// An attempt is what an upload's goroutine is told.
type attempt struct {
	folder.Entry
	copy                   *payload
	progress               *progress
	ask                    bool // Whether the destination restores.
	urgent, repair, repeat bool
	isCheck                bool // Of an earlier delivery, and no upload.
	stall                  time.Duration
	started                time.Time
}

// A receipt describes a delivery.
type receipt struct {
	prioritize.Receipt
	size             int64
	digest           wire.Digest // The original's.
	stored           string
	processed, exact bool
}

// deliver uploads a file and records that. It runs on a goroutine of its own.
func (a *Agent) deliver(ctx context.Context, try attempt) (receipt, error) {
	original, err := a.folder.Open(try.Entry)
	if err != nil {
		return receipt{}, fmt.Errorf("%w: %w", errUnreadable, err)
	}
	defer original.Close()

	u := Upload{
		Stream: a.Stream(), Name: try.Name, Time: try.Modified(), Repair: try.repair, repeat: try.repeat,
		Content: original, Size: try.Size, Original: original, OriginalSize: try.Size,
	}
	if file := a.openCopy(ctx, try); file != nil {
		defer func() { _ = file.Close() }()
		c := try.copy
		u.Content, u.Processed, u.Lossless = file, true, c.Lossless
		u.Name, u.Suffix = u.Name+c.Suffix, c.Suffix
		u.Size, u.SHA256, u.OriginalSHA256 = c.Size, c.SHA256, c.Original
	} else {
		if u.SHA256, err = folder.Digest(ctx, a.advancingThrough(try.progress, original), u.Size); err != nil {
			return receipt{}, fmt.Errorf("%w: %w", errUnreadable, err)
		}
		try.copy, u.OriginalSHA256 = nil, u.SHA256
	}
	u.Bookmark = a.placeFor(try.progress, u.SHA256)
	r, err := a.send(ctx, try, u, a.uploader.Upload)
	if err != nil {
		return receipt{}, err
	}
	r.size, r.digest, r.processed = u.Size, u.OriginalSHA256, u.Processed
	delivery := ledger.Delivery{Entry: try.Entry, SHA256: u.OriginalSHA256, Exact: r.exact}
	if r.exact && r.stored != try.Name {
		delivery.Stored = r.stored
	} else if !r.exact && u.Processed {
		delivery.Operator = a.operatorType()
	}
	a.ledger.Record(delivery)
	return r, nil
}

func (a *Agent) operatorType() string { return fmt.Sprintf("%T", a.opts.Operator) }

// openCopy returns the processed copy, or nil if there is no intact one.
func (a *Agent) openCopy(ctx context.Context, try attempt) *os.File {
	if try.copy == nil {
		return nil
	}
	if file, err := os.Open(a.spool.pathOf(try.copy)); err == nil {
		if sum, err := folder.Digest(ctx, a.advancingThrough(try.progress, file), try.copy.Size); err == nil && sum == try.copy.SHA256 {
			return file
		}
		_ = file.Close()
	}
	if ctx.Err() == nil {
		a.opts.Logger.Warn("a processed copy is lost or damaged; sending the original", "file", try.Name)
	}
	return nil
}
