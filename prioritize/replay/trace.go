package replay

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/edgesched/edgesched/prioritize"
)

// maxTime bounds every time in a trace or a run, so that no sum overflows. It
// admits Unix times as arrivals.
const maxTime = 100 * 365 * 24 * time.Hour

// Record is one message of a trace, with what processing it would give.
type Record struct {
	Index int64
	// Arrival is the time from any fixed origin, at most 100 years either way.
	Arrival       time.Duration
	RawSize       int64 // In bytes.
	ProcessedSize int64 // In bytes. It may exceed RawSize.
	CPU           time.Duration
	Kind          string // As in [prioritize.Message].
	// Estimated reports that the message went unprocessed, so that its ProcessedSize and
	// CPU were not measured. [Read] takes them from the measured neighbors of its kind.
	Estimated bool
}

// Ratio returns the bytes saved per CPU second, as [prioritize.Message.Ratio] does.
func (r Record) Ratio() float64 { return r.message().Ratio(r.outcome()) }

func (r Record) message() prioritize.Message {
	return prioritize.Message{Index: r.Index, Size: r.RawSize, Kind: r.Kind}
}

func (r Record) outcome() prioritize.Outcome {
	return prioritize.Outcome{Size: r.ProcessedSize, CPU: r.CPU}
}

func (r Record) validate() error {
	if err := r.message().Validate(); err != nil {
		return err
	}
	if err := (prioritize.Message{Index: r.Index, Size: r.ProcessedSize}).Validate(); err != nil {
		return fmt.Errorf("processed %w", err)
	}
	if r.CPU < 0 || r.CPU > maxTime {
		return fmt.Errorf("message %d: the CPU time %v is not from 0 to 100 years", r.Index, r.CPU)
	}
	if r.Arrival.Abs() > maxTime {
		return fmt.Errorf("message %d: the arrival %v is more than 100 years from 0", r.Index, r.Arrival)
	}
	return nil
}

// Trace is a recorded or generated stream. Its records have distinct indices and
// may be in any order.
type Trace []Record

// positions validates the trace and returns where each index is in it.
func (t Trace) positions() (map[int64]int, error) {
	position := make(map[int64]int, len(t))
	for i, r := range t {
		if err := r.validate(); err != nil {
			return nil, fmt.Errorf("replay: record %d: %w", i, err)
		}
		if earlier, seen := position[r.Index]; seen {
			return nil, fmt.Errorf("replay: records %d and %d both have the index %d", earlier, i, r.Index)
		}
		position[r.Index] = i
	}
	return position, nil
}

// byArrival returns a copy in order of arrival, then of index, with the first
// arrival at 0.
func (t Trace) byArrival() Trace {
	sorted := slices.Clone(t)
	slices.SortFunc(sorted, func(a, b Record) int {
		return cmp.Or(cmp.Compare(a.Arrival, b.Arrival), cmp.Compare(a.Index, b.Index))
	})
	for i := range slices.Backward(sorted) {
		sorted[i].Arrival -= sorted[0].Arrival
	}
	return sorted
}

// Offline returns the trace as if every message had been processed before it
// arrived: the paper's "ffill,0" control when it is run with no cores.
func (t Trace) Offline() Trace {
	offline := slices.Clone(t)
	for i, r := range offline {
		size := min(r.RawSize, r.ProcessedSize)
		offline[i].RawSize, offline[i].ProcessedSize = size, size
	}
	return offline
}

var errTooLong = errors.New("replay: the stream would take more than 100 years; are the uplink and the units right?")

func toDuration(seconds float64) time.Duration {
	return time.Duration(math.Round(seconds * float64(time.Second)))
}
