package replay

import (
	"fmt"
	"io"
	"strings"
	"time"
)

// traceVersion is the version of the CSV format that is written, and the newest
// that is read.
const traceVersion = 1

// columns are the names in the header. Only the version may be left out.
var columns = [...]string{"index", "arrival_s", "raw_bytes", "processed_bytes", "cpu_s", "trace_version"}

// Writer writes a trace as CSV, record by record. It holds nothing back, so there
// is nothing to flush or close. It is not safe for concurrent use.
//
// A new Writer may append to an earlier one's file, if the indices stay
// distinct: [Read] skips the repeated header. Make one with [NewWriter].
type Writer struct {
	w       io.Writer
	started bool
}

// NewWriter returns a Writer that writes to w.
func NewWriter(w io.Writer) *Writer { return &Writer{w: w} }

// Write writes the records, after the header on the first call, in one call to
// the underlying writer. If a record is invalid, it writes nothing.
// To write a whole trace, call Write(trace...).
func (w *Writer) Write(records ...Record) error {
	var text []byte
	if !w.started {
		text = fmt.Appendln(text, strings.Join(columns[:], ","))
	}
	for _, r := range records {
		if err := r.validate(); err != nil {
			return fmt.Errorf("replay: %w", err)
		}
		text = fmt.Appendf(text, "%d,%s,%d,%d,%s,%d\n",
			r.Index, formatSeconds(r.Arrival), r.RawSize, r.ProcessedSize, formatSeconds(r.CPU), traceVersion)
	}
	if _, err := w.w.Write(text); err != nil {
		return fmt.Errorf("replay: write trace: %w", err)
	}
	w.started = true
	return nil
}

// formatSeconds is exact, which a float64 would not be for Unix times.
func formatSeconds(d time.Duration) string {
	if d < 0 {
		return "-" + formatSeconds(-d)
	}
	text := fmt.Sprintf("%d.%09d", d/time.Second, d%time.Second)
	return strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
}
