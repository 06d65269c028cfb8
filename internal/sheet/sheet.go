// Package sheet reads columns of numbers and times from CSV, as logs and
// spreadsheets really save it. The traces of both placement and prioritization
// are read with it.
//
// A file may have a byte order mark, any kind of line end, and commas,
// semicolons, tabs or bars between its cells. It may have a title above the
// header, empty rows, comments that begin with "# ", and the header of another
// file that was appended to it. Numbers may be written as 1,234.5 or as 1.234,5.
// Where a file could mean two things, it is refused.
package sheet

import (
	"fmt"
	"io"
	"slices"
	"strings"
)

// A Layout says what a file must hold.
type Layout struct {
	// Required and Optional name the columns to read, which may be in any order.
	// "raw_bytes" also matches "Raw Bytes" and "raw-bytes". Others are ignored.
	// If all that are required are numbers, from 1, the file has no header.
	Required, Optional []string
	// MaxLines is the most lines that may follow the header, empty ones aside.
	MaxLines int

	_ struct{}
}

// A Sheet is a file whose header has been found. Make one with [Open].
type Sheet struct {
	file   io.ReadSeeker
	header header
	lines  int
}

// Open finds the header and counts the lines after it, so that a file with too
// many, or with one over 1 MiB, is refused before any work is spent on its rows.
func Open(file io.ReadSeeker, layout Layout) (*Sheet, error) {
	text, err := openLines(file)
	if err != nil {
		return nil, err
	}
	s := &Sheet{file: file}
	if s.header, err = findHeader(text, layout); err != nil {
		return nil, err
	}
	for s.lines = text.number - s.header.line; text.next(); {
		if len(text.Bytes()) > 0 {
			s.lines++
		}
		if s.lines > layout.MaxLines {
			return nil, fmt.Errorf("more than %g million lines follow the header", float64(layout.MaxLines)/1e6)
		}
	}
	return s, text.err()
}

// MaxRows returns the most rows that the file can hold, to make room for them.
func (s *Sheet) MaxRows() int { return s.lines }

// Read calls visit for each row, and keeps none in memory. A file with no rows is
// refused. An error names its line.
//
// Read starts over when a row shows that those before it were misread: 1.250
// turns out to be 1250 once 0,5 follows. [Row.Index] then begins at 0 again.
func (s *Sheet) Read(visit func(*Row) error) error {
	var numbers, dates guess
	for {
		row := &Row{header: s.header, numbers: numbers, dates: dates}
		err := s.readRows(row, visit)
		switch {
		case row.numbers.refuted:
			numbers.choice = 1
		case row.dates.refuted:
			dates.choice = 1
		case err != nil:
			return err
		case row.index == 0:
			return fmt.Errorf("no records after the header on line %d", s.header.line)
		default:
			return row.doubt()
		}
	}
}

func (s *Sheet) readRows(row *Row, visit func(*Row) error) error {
	text, err := openLines(s.file)
	if err != nil {
		return err
	}
	for range row.header.line {
		text.next()
	}
	rows := newRows(text, row.header.separator)
	for text.next() {
		if row.cells, err = rows.read(); err != nil {
			return err
		}
		if isRemark(row.cells) {
			continue
		}
		row.line = rows.start
		err := row.checkWidth()
		if err == nil {
			err = visit(row)
		}
		if err == nil {
			row.index++
			continue
		}
		appended := newHeader(row.header.layout, row.line, row.header.separator, row.cells)
		if row.header.absent || len(appended.missing()) > 0 {
			return fmt.Errorf("line %d: %w", row.line, err)
		}
		if err := appended.checkRepeats(); err != nil {
			return err
		}
		row.header = appended
	}
	return text.err()
}

// isRemark reports whether a row is empty or a comment.
func isRemark(cells []string) bool {
	return isBlank(cells) || strings.HasPrefix(strings.TrimLeft(cells[0], " \t"), "# ") && isBlank(cells[1:])
}

func isBlank(cells []string) bool {
	return !slices.ContainsFunc(cells, func(cell string) bool { return strings.TrimSpace(cell) != "" })
}
