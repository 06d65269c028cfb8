package sheet

import (
	"fmt"
	"strings"
	"time"
)

// A Row is one record of a file, valid until the next is read. Its methods take
// a column as the [Layout] spells it, and their errors begin with that name.
type Row struct {
	header      header
	index, line int
	cells       []string

	numbers, dates guess
	dated          bool          // whether the first time was a date
	dateLayout     int           // the one that the last date had
	step           time.Duration // the shortest time that its layout shows
}

// Index returns how many rows have been read before this one.
func (r *Row) Index() int { return r.index }

// Line returns the line on which the row begins, from 1.
func (r *Row) Line() int { return r.line }

// Has reports whether the header above the row has a column.
func (r *Row) Has(column string) bool { return r.header.cell(column) >= 0 }

// Text returns a cell without the space around it. One that is absent is empty.
func (r *Row) Text(column string) string {
	if i := r.header.cell(column); i >= 0 && i < len(r.cells) {
		return strings.TrimSpace(r.cells[i])
	}
	return ""
}

// Number returns a finite number.
func (r *Row) Number(column string) (float64, error) {
	return readNumber(r, column, toFloat, "a number")
}

// Whole returns a whole number, which may be written as 4.7E+05.
func (r *Row) Whole(column string) (int64, error) {
	return readNumber(r, column, toWhole, "a whole number of at most 18 digits")
}

// Seconds returns a number of seconds, exact to the nanosecond.
func (r *Row) Seconds(column string) (time.Duration, error) {
	return readNumber(r, column, toDuration, "a number of seconds within 100 years")
}

func (r *Row) checkWidth() error {
	if width := len(r.header.names); len(r.cells) > width && !isBlank(r.cells[width:]) {
		return fmt.Errorf("%d cells, but the header has %d; does a number hold an unquoted %q?", len(r.cells), width, r.header.separator)
	}
	return nil
}

func (r *Row) unreadable(column, want string) error {
	if text := r.Text(column); text != "" {
		return fmt.Errorf("%s: %.40q is not %s", column, text, want)
	}
	return fmt.Errorf("%s is empty; is the row cut short?", column)
}

// doubt returns an error if the rows so far could mean something else.
func (r *Row) doubt() error {
	// Between commas, a point is a decimal point. Elsewhere it may not be.
	if g := r.numbers; g.inDoubt() && (r.header.separator != ',' || strings.Contains(g.doubtful, ",")) {
		return fmt.Errorf("line %d: nothing shows whether %q has a decimal or a thousands separator; "+
			"write no thousands separators, and some number with more or fewer than 3 decimals", g.line, g.doubtful)
	}
	if g := r.dates; g.inDoubt() {
		return fmt.Errorf("line %d: nothing shows whether %q has the day or the month first; write dates as 2024-01-31", g.line, g.doubtful)
	}
	return nil
}
