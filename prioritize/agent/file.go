package agent

import (
	"time"

	"github.com/edgesched/edgesched/prioritize"
	"github.com/edgesched/edgesched/prioritize/agent/internal/folder"
)

// A phase is where a file stands with the agent.
type phase uint8

const (
	settling phase = iota
	queued         // Waiting or Ready in the Prioritizer.
	processing
	uploading
	resting   // After a failed upload.
	abandoned // By a drain.
	delivered
	phases
)

// A file is the latest version seen under one name.
type file struct {
	folder.Entry
	phase    phase
	traced   bool
	lastSeen uint32    // The number of the last scan that listed it.
	index    int64     // In the stream; 0 until it has settled.
	since    time.Time // When this version was first seen.
	copy     *spooled  // Nil unless processing shrank it.
	trouble  *trouble  // Nil unless something has gone wrong.
}

// trouble is what has gone wrong with a file since it was last delivered.
type trouble struct {
	failures      streak
	strikes       int // Failures that were the file's own, not the link's.
	stalls        int
	changingSince time.Time // Its first change during a drain.
}

func (f *file) troubled() *trouble {
	if f.trouble == nil {
		f.trouble = &trouble{}
	}
	return f.trouble
}

func (d *dispatcher) move(f *file, to phase) {
	d.count[f.phase]--
	d.count[to]++
	f.phase = to
}

// enqueue hands a file to the Prioritizer.
func (d *dispatcher) enqueue(f *file) {
	if err := d.queue.Add(prioritize.Message{Index: f.index, Size: min(f.Size, maxMessageSize)}); err != nil {
		d.check(err)
		return
	}
	d.byIndex[f.index] = f
	d.move(f, queued)
}

// maxMessageSize is the most that the Prioritizer takes. Larger files go under it.
const maxMessageSize = 4 << 40

// withdraw takes a file from the Prioritizer, if it is there, and frees its copy.
func (d *dispatcher) withdraw(f *file) {
	if d.queue.State(f.index) != prioritize.Absent {
		d.check(d.queue.Remove(f.index))
	}
	delete(d.byIndex, f.index)
	if f.copy != nil {
		d.spool.remove(f.copy)
		f.copy = nil
	}
}
