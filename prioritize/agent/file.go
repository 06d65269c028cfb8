package agent

import (
	"errors"
	"path"
	"strings"
	"time"
	"unicode"

	"github.com/edgesched/edgesched/prioritize"
	"github.com/edgesched/edgesched/prioritize/agent/internal/folder"
	"github.com/edgesched/edgesched/prioritize/agent/internal/retry"
	"github.com/edgesched/edgesched/prioritize/internal/limit"
)

// A phase is where a file stands with the agent.
type phase uint8

const (
	settling  phase = iota
	comparing       // With its record, since only its stamp may have changed.
	held            // A marker, until the files before it are delivered.
	queued          // Waiting or Ready in the Prioritizer.
	processing
	uploading
	resting   // After a failed upload.
	abandoned // By a drain.
	// The rest are past delivery.
	delivered
	removing
	kept // Although it was to be removed.
	gone // Removed, but a scan that was under way may still list it.
	phases
)

// isWorkedOn reports whether a worker has the file, and so notices for itself if that changes.
func (p phase) isWorkedOn() bool {
	return p == comparing || p == processing || p == uploading || p == removing
}

// A file is the latest version seen under one name.
type file struct {
	folder.Entry
	phase            phase
	traced           bool
	repeat           bool // It is offered once more, before its deletion.
	urgent, isMarker bool
	firstSeen        uint32    // The number of the scan since which it has been undelivered.
	heldAt           uint32    // The number of the scan at which a marker had settled.
	lastSeen         uint32    // The number of the last scan that listed it.
	index            int64     // In the stream; 0 until it has settled.
	since            time.Time // When this version was first seen, or its removal last tried.
	changed          time.Time // When it last changed, as far as is known.
	confirmed        time.Time // When this run last delivered it.
	copy             *payload  // Nil unless processing shrank it.
	progress         *progress // Nil until this version's first upload, and after its last.
	trouble          *trouble  // Nil unless something has gone wrong.
}

// trouble is what has gone wrong with a file since it was last delivered.
type trouble struct {
	failures        retry.Failures
	ownFailures     int // Failures that were the file's own, not the link's.
	stalls          int
	changingSince   time.Time // Its first change; once a drain has begun, the first in that.
	warnedOfChanges bool
}

func (f *file) troubled() *trouble {
	if f.trouble == nil {
		f.trouble = &trouble{}
	}
	return f.trouble
}

// heldUp returns what keeps a marker from going or an original from being removed, if that
// is for a person to mend.
func (f *file) heldUp() error {
	if f.phase != held && f.phase != kept || f.trouble == nil {
		return nil
	}
	if err := f.trouble.failures.Err; !errors.Is(err, folder.ErrOpen) && !errors.Is(err, folder.ErrChanged) {
		return err
	}
	return nil
}

func (d *dispatcher) move(f *file, to phase) {
	d.tally(f, -1)
	f.phase = to
	d.tally(f, +1)
}

func (d *dispatcher) restamp(f *file, stamp folder.Stamp) {
	d.tally(f, -1)
	f.Stamp = stamp
	d.tally(f, +1)
}

func (d *dispatcher) tally(f *file, change int) {
	d.count[f.phase] += change
	d.bytes[f.phase] += int64(change) * f.Size
	if f.urgent {
		d.urgentCount[f.phase] += change
	}
}

// number gives a file its place in the stream.
func (d *dispatcher) number(f *file) {
	if f.isMarker && f.phase != held {
		f.heldAt = d.scans
		d.move(f, held)
		return
	}
	d.lastIndex++
	f.index, f.traced = d.lastIndex, false
	d.enqueue(f)
}

// kind tells the policy which files may shrink alike. It is never empty, so that
// a trace has its column from the first row.
func (f *file) kind() string {
	const longest = 16
	extension := strings.ToLower(strings.TrimPrefix(path.Ext(f.Name), "."))
	// A number, as in scan.0001 or a Zarr chunk's 0.1.2, names no type.
	if len(extension) > longest || !strings.ContainsFunc(extension, unicode.IsLetter) {
		return "none"
	}
	return extension
}

// enqueue hands a file to the Prioritizer.
func (d *dispatcher) enqueue(f *file) {
	// A file above the limit goes under it.
	m := prioritize.Message{Index: f.index, Size: min(f.Size, limit.MessageBytes), Kind: f.kind(), Urgent: f.urgent}
	if err := d.queue.Add(m); err != nil {
		d.abortOn(err)
		return
	}
	d.byIndex[f.index] = f
	d.move(f, queued)
}

// withdraw takes a file from the Prioritizer, if it is there, and frees its copy
// unless an upload of that is to be resumed.
func (d *dispatcher) withdraw(f *file) {
	if d.queue.State(f.index) != prioritize.Absent {
		d.abortOn(d.queue.Remove(f.index))
	}
	delete(d.byIndex, f.index)
	if f.copy != nil && !f.isBegun() {
		d.spool.remove(f.copy)
		f.copy = nil
	}
}
