package replay

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// traceVersion is the newest version of the CSV format. Version 2 added kind, and 3 measured.
const traceVersion = 3

// columns are the names in the header. The last three may be left out.
var columns = [...]string{"index", "arrival_s", "raw_bytes", "processed_bytes", "cpu_s", "trace_version", "kind", "measured"}

// textMark before a cell keeps a spreadsheet from taking it for a formula.
const textMark = "'"

// Writer writes a trace as CSV, record by record. It holds nothing back, so there
// is nothing to flush or close. It is not safe for concurrent use.
//
// A new Writer may append to an earlier one's file, if the indices stay
// distinct: [Read] follows each header. Make one with [NewWriter].
type Writer struct {
	w         io.Writer
	hasHeader bool
}

// NewWriter returns a Writer that writes to w.
func NewWriter(w io.Writer) *Writer { return &Writer{w: w} }

// Write writes the records, after the header on the first call, in one call to
// the underlying writer. If a record is invalid, it writes nothing.
// To write a whole trace, call Write(trace...).
func (w *Writer) Write(records ...Record) error {
	var text bytes.Buffer
	rows := csv.NewWriter(&text) // It cannot fail on a buffer.
	if !w.hasHeader {
		_ = rows.Write(columns[:])
	}
	for _, r := range records {
		if err := r.validate(); err != nil {
			return fmt.Errorf("replay: %w", err)
		}
		measured := "1"
		if r.Estimated {
			measured = "0"
		}
		_ = rows.Write([]string{
			strconv.FormatInt(r.Index, 10), formatSeconds(r.Arrival), strconv.FormatInt(r.RawSize, 10),
			strconv.FormatInt(r.ProcessedSize, 10), formatSeconds(r.CPU), strconv.Itoa(traceVersion), formatKind(r.Kind), measured,
		})
	}
	rows.Flush()
	if _, err := w.w.Write(text.Bytes()); err != nil {
		return fmt.Errorf("replay: write trace: %w", err)
	}
	w.hasHeader = true
	return nil
}

// formatKind keeps a kind from being run as a formula.
func formatKind(kind string) string {
	if kind = plainKind(kind); strings.IndexAny(kind, "=+-@"+textMark) == 0 {
		return textMark + kind
	}
	return kind
}

// plainKind keeps a record on one line, and in UTF-8.
func plainKind(kind string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return unicode.ReplacementChar
		}
		return r
	}, strings.TrimSpace(kind))
}

// formatSeconds is exact, which a float64 would not be for Unix times.
func formatSeconds(d time.Duration) string {
	if d < 0 {
		return "-" + formatSeconds(-d)
	}
	text := fmt.Sprintf("%d.%09d", d/time.Second, d%time.Second)
	return strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
}
