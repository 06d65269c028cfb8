package prioritize

import (
	"fmt"
	"time"

	"github.com/edgesched/edgesched/prioritize/internal/limit"
)

// minCPU stands in for shorter CPU times, so that ratios stay finite.
const minCPU = time.Microsecond

// BitRate is a bandwidth in bits per second.
type BitRate float64

// Decimal multiples of a bit per second.
const (
	Kbps BitRate = 1e3
	Mbps BitRate = 1e6
	Gbps BitRate = 1e9
)

// Message is what is known of a message before it is processed.
type Message struct {
	// Index names the message and is its position in the stream: neighbors are
	// expected to shrink alike. Indices may have gaps and arrive in any order,
	// but distances matter, so prefer a counter to a timestamp. The range is ±2^52.
	Index int64
	// Size is the original's size in bytes, at most 4 TiB.
	Size int64
	// Kind sets apart messages that shrink differently, such as "tif" and "png".
	// [Adaptive] learns about each kind by itself.
	Kind string
	// Urgent puts the message ahead of all others under every policy, both for a
	// core and for the link: no other starts to upload while it has yet to.
	Urgent bool
}

// Validate returns the error with which [Prioritizer.Add] would refuse m for
// its index or size, or nil.
func (m Message) Validate() error {
	switch {
	case m.Index < -limit.Index || m.Index > limit.Index:
		return fmt.Errorf("message %d: the index is outside ±2^52", m.Index)
	case m.Size < 0 || m.Size > limit.MessageBytes:
		return fmt.Errorf("message %d: the size %d is not from 0 to 4 TiB", m.Index, m.Size)
	}
	return nil
}

// Ratio returns the bytes saved per CPU second when m is processed with the
// given outcome. It is negative if m grew. Less than a microsecond of CPU time
// counts as one.
func (m Message) Ratio(o Outcome) float64 {
	return float64(m.Size-o.Size) / max(o.CPU, minCPU).Seconds()
}

// Outcome is the measurement from processing one message. No saving, a negative
// one and zero CPU time are ordinary measurements.
type Outcome struct {
	Size int64         // The processed copy's size in bytes.
	CPU  time.Duration // The CPU time that processing took.
}

// Receipt is the measurement from uploading one message.
type Receipt struct {
	Sent    int64         // The bytes that crossed the link.
	Restore time.Duration // The part of the upload's time in which the destination undid the processing.
}

// State is a message's place in the life cycle.
type State uint8

// The states of a message.
const (
	Absent     State = iota // Not added yet, uploaded or removed.
	Waiting                 // May be processed, or uploaded as it is.
	Processing              // Handed out by NextProcess.
	Ready                   // Past processing; waits to be uploaded.
	Uploading               // Handed out by NextUpload.
)

// String returns the state's name in lower case.
func (s State) String() string {
	if s > Uploading {
		return fmt.Sprintf("State(%d)", s)
	}
	return [...]string{"absent", "waiting", "processing", "ready", "uploading"}[s]
}

// StateError reports a call that the message's state does not allow. The call
// has changed nothing.
type StateError struct {
	Op    string // The method, such as "Uploaded".
	Index int64
	State State // The state that the message is in.
}

func (e *StateError) Error() string {
	return fmt.Sprintf("prioritize: %s: message %d is %s", e.Op, e.Index, e.State)
}

// Job is a message handed out for processing or upload.
type Job struct {
	Index int64
	// Size is the number of bytes to process or to upload.
	Size int64
	// Processed tells an uploader to send the processed copy. Otherwise it sends
	// the original, as it does if processing failed or saved nothing.
	Processed bool
	// Explore repeats [Pick.Explore].
	Explore bool
}

// Tally counts messages, and the bytes that uploading them as they are sends.
type Tally struct {
	Count int
	Bytes int64
}

// Status is a Prioritizer's present load.
type Status struct {
	Waiting, Processing, Ready, Uploading Tally
	// Uplink is the rate last given in [Options] or to [Prioritizer.SetUplink], or the
	// measured one if that is lower. Zero means unknown.
	Uplink BitRate
	// Slowdown is the time that a job takes, as a multiple of its CPU time: 3 on a
	// machine that gives it a third of a core. It is 0 without [Options.Clock].
	Slowdown float64
	// Restore is the destination's time to undo a job, as a multiple of the job's CPU time.
	Restore float64
}
