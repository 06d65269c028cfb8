package agent

import (
	"errors"
	"path"
	"slices"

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
		scan, waits := oldest[path.Dir(f.Name)]
		return waits && scan <= f.heldAt
	})
	slices.SortFunc(markers, func(a, b *file) int { return folder.Compare(a.Name, b.Name) })
	for _, f := range markers {
		d.number(f)
	}
	return len(markers) > 0
}
