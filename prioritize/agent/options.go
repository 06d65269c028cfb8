package agent

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"regexp"
	"slices"
	"time"

	"github.com/edgesched/edgesched/prioritize"
	"github.com/edgesched/edgesched/prioritize/agent/internal/folder"
	"github.com/edgesched/edgesched/prioritize/operator"
)

// Options configure an [Agent]. The zero value is the default.
type Options struct {
	// Stream names the stream at the gateway. Empty means the one last used with
	// this state, or else a new one. Each stream has its own record of deliveries.
	Stream string
	// Moved declares that the stream's folder or destination is the same as
	// before, under a new address. Without it, [New] refuses such a change.
	Moved bool
	// Include limits the agent to files that match one of these patterns, in any letter
	// case. They may hold *, ?, [a-z], {a,b} and, for any subfolders, **.
	// A pattern with a slash is matched against the
	// path within the folder, and any other against the file's name. A hidden or
	// temporary name is sent only for a pattern that looks so too, such as *.tmp.
	Include []string
	// Exclude holds patterns of the same form for files and subfolders to leave out,
	// even if they are included.
	Exclude []string
	// Urgent holds patterns for files that go ahead of all others, in upload slots of their own.
	Urgent []string
	// Last holds patterns for markers, such as CopyComplete.txt. A marker waits until
	// the files that came before it, in its folder and below, are delivered. It need not be included.
	Last []string
	// Settle is how long a file must stay the same before it is taken. Zero means 2 s.
	Settle time.Duration

	// Delete deletes each original once its delivery is on record, if the uploader
	// called [Upload.ConfirmOriginal] and the file still has that content. A file
	// that an earlier run delivered, or this one over an hour ago, is offered once more first.
	Delete bool
	// MoveTo names a folder to move such originals to instead. Nothing there is replaced.
	MoveTo string
	// DeleteAfter is how long an original must stay unchanged before it is deleted or
	// moved. Zero means no wait where the system can tell that no program is writing the
	// file, and a day where it cannot, as on a network disk.
	DeleteAfter time.Duration

	// Verify makes Run begin by checking that the destination holds the original of
	// each version on record, and by reading each file in the folder again. It sends what
	// is missing or damaged. A drain fails if it cannot. It needs a [Verifier], and a
	// stream with deliveries.
	Verify bool
	// ManifestFile, if set, is written as Run ends, with the digest and the path at the
	// destination of each version that the stream has delivered, in the form that sha256sum -c reads.
	ManifestFile string

	// Operator shrinks files, as lossless.Operator and [Command] do. Nil means that
	// all are sent as they are.
	Operator operator.Operator
	// Cores is how many files can be processed at once. Zero means 1: to
	// process nothing, leave Operator nil.
	Cores int
	// SpoolBytes bounds the processed copies on disk. Zero means 1 GB.
	SpoolBytes int64

	// Uploads is how many files can be uploading at once. Zero means 8, and up
	// to 128 while they hold less than 1 MiB together.
	Uploads int
	// Uplink caps the total rate of the files' bytes. Zero means no cap.
	Uplink prioritize.BitRate
	// Stall is how long an upload may go without progress before it is broken off.
	// It doubles while uploads keep stalling, up to 16-fold. Zero means 90 s, which
	// outlasts a gateway's wait for its operator.
	Stall time.Duration
	// Backoff is the pause after a first failure. It doubles with each further
	// one. Zero means 500 ms.
	Backoff time.Duration
	// Patience is how long a drain bears with a destination, a folder or a file
	// that keeps failing or changing, and how long [Agent.Health] does. Zero means 30 s.
	Patience time.Duration

	// Policy, Seed and MaxPassedOver are those of [prioritize.Options].
	Policy        prioritize.Policy
	Seed          uint64
	MaxPassedOver int

	// TraceFile, if set, gets a row for each file, for replay.Read. An
	// earlier run's trace is continued.
	TraceFile string
	// Logger is told of trouble at level Warn, of recovery at Info and of each
	// delivery at Debug. Nil means silence.
	Logger *slog.Logger

	_ struct{}
}

const (
	maxSlots = 1024
	maxWait  = 24 * time.Hour
)

// streamID is safe in a URL and as the name of a folder.
var streamID = regexp.MustCompile(`^([\pL\pN][\pL\pM\pN._-]{0,99})?$`)

// Validate returns the error with which [New] would refuse these options whatever
// is on disk, or nil.
func (o Options) Validate() error {
	if !streamID.MatchString(o.Stream) {
		return fmt.Errorf("stream %.120q: want up to 100 letters, digits and . _ -, starting with a letter or digit", o.Stream)
	}
	if o.Delete && o.MoveTo != "" {
		return errors.New("originals can be deleted or moved, but not both")
	}
	// A custom policy is to be asked for one queue only.
	_, badQueue := prioritize.New(&prioritize.Options{Uplink: o.Uplink, MaxPassedOver: o.MaxPassedOver})
	_, badPattern := folder.NewPatterns(slices.Concat(o.Include, o.Exclude, o.Urgent, o.Last))
	return cmp.Or(badQueue, badPattern,
		within("Cores", o.Cores, maxSlots), within("Uploads", o.Uploads, maxSlots), within("SpoolBytes", o.SpoolBytes, 1<<60),
		within("DeleteAfter", o.DeleteAfter, math.MaxInt64), within("Settle", o.Settle, maxWait), within("Stall", o.Stall, maxWait),
		within("Backoff", o.Backoff, maxWait), within("Patience", o.Patience, maxWait),
	)
}

func (o Options) withDefaults() Options {
	o.Cores = cmp.Or(o.Cores, 1)
	if o.Operator == nil {
		o.Cores = 0
	}
	o.SpoolBytes = cmp.Or(o.SpoolBytes, 1e9)
	o.Settle = cmp.Or(o.Settle, 2*time.Second)
	o.Stall = cmp.Or(o.Stall, 90*time.Second)
	o.Backoff = cmp.Or(o.Backoff, 500*time.Millisecond)
	o.Patience = cmp.Or(o.Patience, 30*time.Second)
	o.Logger = cmp.Or(o.Logger, slog.New(slog.DiscardHandler))
	return o
}

func within[T ~int | ~int64](name string, value, most T) error {
	if value < 0 || value > most {
		return fmt.Errorf("%s is %v; want 0 to %v", name, value, most)
	}
	return nil
}
