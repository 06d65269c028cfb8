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

// Upload is one attempt to deliver a file.
type Upload struct {
	Stream string
	// Name is the file's path within the folder, separated by slashes. It holds
	// whatever bytes the file system allows.
	Name string
	// Time is the original's modification time.
	Time time.Time
	// Body yields Size bytes with the given SHA256, at the capped rate. Reading it
	// is what the agent takes for progress. It fails if the file changes.
	Body   io.Reader
	Size   int64
	SHA256 [sha256.Size]byte
	// Processed reports that Body is the operator's output.
	Processed bool
	// OriginalSHA256 is the original's digest: SHA256 again, unless Processed.
	OriginalSHA256 [sha256.Size]byte

	_ struct{}
}
