package agent

import (
	"cmp"
	"time"

	"github.com/edgesched/edgesched/prioritize"
	"github.com/edgesched/edgesched/prioritize/lossless"
	"github.com/edgesched/edgesched/prioritize/operator"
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
	case d.rampHolds():
		return false
	case d.opts.Uploads > 0:
		return busy < d.opts.Uploads
	}
	return busy < usualSlots || busy < smallFileSlots && bytes < smallFileBytes
}

// At the start of a burst of files, the link may idle for headStart, and for as long
// as the first job should take at slowestCoding bytes a second. A large original that
// went instead could hold a slow link for many times as long.
const (
	headStart     = 250 * time.Millisecond
	slowestCoding = 20e6
)

// A ramp keeps free slots from taking a whole burst of files as they are, an
// instant before the lossless operator, which outruns most links, would have
// shrunk them. After a head start one original may go, and then one more at a
// time for each upload that ends with no processed file to follow it.
type ramp struct {
	start time.Time // Of the burst.
	extra int
}

func asLossless(op operator.Operator) (lossless.Operator, bool) {
	if pointer, ok := op.(*lossless.Operator); ok && pointer != nil {
		return *pointer, true
	}
	value, ok := op.(lossless.Operator)
	return value, ok
}

// outrunRate is the fastest link on which the lossless operator is sure to save more
// time than it takes: it removes some 25 MB a second from images, and more from text.
const outrunRate = 200 * prioritize.Mbps

// uplinkForPolicy withholds a rate at which every job pays. Given one, the policy
// sends a lone file as it is until it has measured a job.
func (o *Options) uplinkForPolicy() prioritize.BitRate {
	if o.quickOperator && o.Uplink <= outrunRate {
		return 0
	}
	return o.Uplink
}

func (d *dispatcher) beginBurstIfIdle() {
	if d.count[queued]+d.count[processing]+d.count[uploading] == 0 {
		d.ramp = ramp{start: time.Now()}
	}
}

func (d *dispatcher) rampHolds() bool {
	if !d.opts.quickOperator || d.count[processing] == 0 || d.queue.Status().Ready.Count > 0 {
		return false
	}
	wait := headStart
	if d.opts.Uplink <= outrunRate {
		wait += time.Duration(float64(d.bytes[processing]) / float64(d.count[processing]) / slowestCoding * float64(time.Second))
	}
	return time.Since(d.ramp.start) < wait || d.count[uploading] > d.ramp.extra
}

func (d *dispatcher) widenRamp() {
	if d.queue.Status().Ready.Count == 0 && time.Since(d.ramp.start) >= headStart {
		d.ramp.extra++
	}
}
