package sheet

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// rows reads the rows of CSV that follow in a file.
type rows struct {
	*lines
	separator string
	quoted    *csv.Reader // reads from the rows themselves, so it gets no line past its row

	start  int    // the first line of the current row
	text   []byte // of the current row, if it has quotes
	unread []byte // what quoted has yet to get of that
	cells  []string
}

func newRows(text *lines, separator rune) *rows {
	r := &rows{lines: text, separator: string(separator)}
	r.quoted = newCSV(r, separator)
	return r
}

// read returns the cells of the row that begins with the current line.
func (r *rows) read() ([]string, error) {
	r.start = r.number
	if bytes.IndexByte(r.Bytes(), '"') < 0 { // The usual case, and far quicker.
		r.cells = slices.AppendSeq(r.cells[:0], strings.SplitSeq(r.Text(), r.separator))
		return r.cells, nil
	}
	r.text = r.text[:0]
	r.takeLine()
	cells, err := r.quoted.Read()
	switch {
	case errors.Is(err, csv.ErrBareQuote):
		return splitLine(r.text, r.quoted.Comma), nil
	case errors.Is(err, csv.ErrQuote):
		return nil, fmt.Errorf("line %d: %w", r.start, csv.ErrQuote)
	}
	return cells, err
}

func (r *rows) takeLine() {
	end := len(r.text)
	r.text = append(append(r.text, r.Bytes()...), '\n')
	r.unread = r.text[end:]
}

// Read hands out the current row, and further lines while a quote in it is open.
func (r *rows) Read(p []byte) (int, error) {
	if len(r.unread) == 0 {
		if len(r.text) > maxLineSize {
			return 0, fmt.Errorf("line %d: a quote is not closed within 1 MiB", r.start)
		}
		if !r.next() {
			return 0, cmp.Or(r.err(), io.EOF)
		}
		r.takeLine()
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

// splitLine takes a quote inside a cell for text. For a whole file that would be
// unsafe, since a quote that is never closed would swallow the rows after it.
func splitLine(line []byte, separator rune) []string {
	rows := newCSV(bytes.NewReader(line), separator)
	rows.LazyQuotes = true
	row, _ := rows.Read() // An empty line has no cells.
	return row
}

func newCSV(text io.Reader, separator rune) *csv.Reader {
	rows := csv.NewReader(text)
	rows.Comma, rows.FieldsPerRecord, rows.ReuseRecord = separator, -1, true
	rows.TrimLeadingSpace = separator != '\t'
	return rows
}
