package prioritize

import (
	"fmt"
	"strings"
)

// Policy is a way to choose among waiting messages. It holds settings only, so
// one value can serve many Prioritizers at once.
type Policy interface {
	// NewQueue returns the state for one Prioritizer. The same seed and calls
	// must give the same picks.
	NewQueue(seed uint64) Queue
}

// Queue orders the waiting messages of one [Prioritizer], which alone calls it.
//
// A pick is asked for only while a message is waiting, and must name one. It
// should not remove the message: the Prioritizer reports that through Observe,
// as it does every other way in which a message can stop waiting.
type Queue interface {
	// Observe is told of every change of state. That includes urgent messages, but
	// no pick is asked for while one of them is waiting.
	Observe(Transition)
	// PickProcess chooses a message for a free core, or leaves the core idle.
	PickProcess(Status) (pick Pick, ok bool)
	// PickUpload chooses a message to upload as it is, or leaves the slot idle.
	// It is not asked while a message is Ready, since those go first (but see
	// [ReadyPicker]). If it declines with nothing in progress, the oldest message goes.
	PickUpload(Status) (pick Pick, ok bool)
}

// ReadyPicker is a [Queue] that also chooses the next upload while messages are Ready, as
// a policy with deadlines must. With any other Queue, the one Ready longest goes.
type ReadyPicker interface {
	Queue
	// PickReady names a message that is Ready or Waiting. If it declines, the
	// one Ready longest goes.
	PickReady(Status) (pick Pick, ok bool)
}

// Transition is one message's change of state.
type Transition struct {
	Message  Message
	From, To State
	// Measured reports that processing succeeded, with the given Outcome.
	Measured bool
	Outcome  Outcome
}

// Pick is a policy's choice.
type Pick struct {
	Index int64
	// Explore marks a choice made to learn about the stream rather than for its
	// expected saving. It serves logs and plots only.
	Explore bool
}

// PolicyByName returns the built-in policy "adaptive", "spline", "random" or
// "fifo", in any letter case, with its default settings.
func PolicyByName(name string) (Policy, error) {
	switch strings.ToLower(name) {
	case "adaptive":
		return Adaptive{}, nil
	case "spline":
		return Spline{}, nil
	case "random":
		return Random{}, nil
	case "fifo":
		return FIFO{}, nil
	}
	return nil, fmt.Errorf("prioritize: unknown policy %q; choose adaptive, spline, random or fifo", name)
}
