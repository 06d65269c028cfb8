package replay

import (
	"fmt"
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
}

// Ratio returns the bytes saved per CPU second, as [prioritize.Message.Ratio] does.
func (r Record) Ratio() float64 { return r.message().Ratio(r.outcome()) }

func (r Record) message() prioritize.Message {
	return prioritize.Message{Index: r.Index, Size: r.RawSize}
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
