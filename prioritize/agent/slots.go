package agent

import (
	"cmp"
)

// Unless Options.Uploads is set, small files get more slots: they spend their
// time waiting for answers, not filling the link.
const (
	usualSlots     = 8
	smallFileSlots = 128
	smallFileBytes = 1 << 20 // For all the uploads under way.
)

// hasUploadSlot reports whether another upload may start.
func (d *dispatcher) hasUploadSlot() bool {
	busy, bytes := d.count[uploading], d.bytes[uploading]
	if d.opts.Delete { // After a crash a file is sent again until it is deleted, so it keeps its slot.
		busy, bytes = busy+d.count[removing], bytes+d.bytes[removing]
	}
	switch {
	case d.urgentCount[queued] > 0 && d.urgentCount[uploading] < cmp.Or(d.opts.Uploads, usualSlots):
		return true // The Prioritizer hands out urgent files first.
	case d.opts.Uploads > 0:
		return busy < d.opts.Uploads
	}
	return busy < usualSlots || busy < smallFileSlots && bytes < smallFileBytes
}
