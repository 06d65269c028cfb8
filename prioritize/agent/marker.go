package agent

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/edgesched/edgesched/prioritize/agent/internal/folder"
)

var errHeld = errors.New("it is to go last, and files before it are not delivered")

// releaseMarkers queues each marker that has nothing left to wait for, and reports
// whether there was one. A marker waits for what was seen by the time that it had
// settled, so that an instrument which goes on writing cannot hold it for ever.
func (d *dispatcher) releaseMarkers() bool {
	if d.count[held] == 0 {
		return false
	}
	oldest := map[string]uint32{} // For each folder, the first scan that saw something undelivered in or below it.
	note := func(dir string, scan uint32) {
		for before, ok := oldest[dir]; !ok || scan < before; before, ok = oldest[dir] {
			oldest[dir], dir = scan, path.Dir(dir)
		}
	}
	for name := range d.unreadable {
		note(name, 0)
	}
	var markers []*file
	for _, f := range d.files {
		switch dir := path.Dir(f.Name); {
		case f.phase >= delivered:
		case !f.isMarker:
			note(dir, f.firstSeen)
		case dir != ".": // Markers wait for those below them, but not for each other.
			note(path.Dir(dir), f.firstSeen)
		}
		if f.phase == held {
			markers = append(markers, f)
		}
	}
	markers = slices.DeleteFunc(markers, func(f *file) bool {
		if cause := d.missingBelow(path.Dir(f.Name)); cause != nil {
			f.troubled().failures.Add(cause, 0, 0)
			f.heldAt = d.scans + 2 // A file that is renamed during a scan may show only in the next.
		} else {
			f.trouble = nil
		}
		scan, waits := oldest[path.Dir(f.Name)]
		return waits && scan <= f.heldAt || d.scans < f.heldAt
	})
	slices.SortFunc(markers, func(a, b *file) int { return folder.Compare(a.Name, b.Name) })
	for _, f := range markers {
		d.number(f)
	}
	return len(markers) > 0
}

// missingBelow returns an error that names a file in or below a folder which cannot be sent.
func (d *dispatcher) missingBelow(dir string) error {
	for _, name := range slices.AppendSeq(slices.Clip(d.unfinished), maps.Keys(d.lost)) {
		if dir == "." || strings.HasPrefix(name, dir+"/") {
			return fmt.Errorf("%w: %q is unfinished or has vanished", errHeld, name)
		}
	}
	return nil
}
