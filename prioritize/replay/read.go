package replay

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Limits on a trace file.
const (
	maxFileSize   = 256 << 20
	maxLineSize   = 1 << 20
	maxRecords    = 5_000_000
	maxHeaderLine = 100
)

// Read reads a trace from CSV with the columns index, arrival_s, raw_bytes,
// processed_bytes and cpu_s, in any order and letter case. Other columns are
// ignored, except trace_version, which must be 1 if it is there.
//
// It takes files as spreadsheets save them: with a byte order mark, with
// semicolons or tabs, a decimal comma, empty rows or a title above the header.
// It refuses a file with no records, more than 5 million, more than 256 MiB or a
// line over 1 MiB. An error names the line and the column.
func Read(r io.Reader) (Trace, error) {
	trace, err := read(r)
	if err != nil {
		return nil, fmt.Errorf("replay: read trace: %w", err)
	}
	return trace, nil
}

func read(r io.Reader) (Trace, error) {
	text, err := readText(r)
	if err != nil {
		return nil, err
	}
	head, body, err := findHeader(text)
	if err != nil {
		return nil, err
	}
	var (
		trace  Trace
		lineOf = map[int64]int{}
		rows   = newRows(body, head.separator)
		parser = numberParser{separator: head.separator}
	)
	for {
		row, err := rows.Read()
		if errors.Is(err, io.EOF) {
			break
		}
		if syntax := (*csv.ParseError)(nil); errors.As(err, &syntax) {
			return nil, fmt.Errorf("line %d: %w", head.line+syntax.StartLine, syntax.Err)
		}
		if head.skips(row) {
			continue
		}
		line, _ := rows.FieldPos(0)
		line += head.line
		record, err := head.parse(row, &parser)
		switch earlier := lineOf[record.Index]; {
		case err != nil:
			return nil, fmt.Errorf("line %d: %w", line, err)
		case earlier > 0:
			return nil, fmt.Errorf("line %d: index %d is also on line %d", line, record.Index, earlier)
		case len(trace) == maxRecords:
			return nil, fmt.Errorf("line %d: more than %d records", line, maxRecords)
		}
		lineOf[record.Index] = line
		trace = append(trace, record)
	}
	if len(trace) == 0 {
		return nil, fmt.Errorf("no records after the header on line %d", head.line)
	}
	return trace, parser.settled()
}

// readText returns the file as UTF-8, with every line ended by "\n".
func readText(r io.Reader) ([]byte, error) {
	decoded := transform.NewReader(r, unicode.BOMOverride(transform.Nop))
	text, err := io.ReadAll(io.LimitReader(decoded, maxFileSize+1))
	if err != nil {
		return nil, err
	}
	if len(text) > maxFileSize {
		return nil, errors.New("the file is larger than 256 MiB")
	}
	if bytes.ContainsRune(text, '\r') {
		text = bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	}
	number := 0
	for line := range bytes.Lines(text) {
		if number++; len(line) > maxLineSize {
			return nil, fmt.Errorf("line %d is longer than 1 MiB", number)
		}
	}
	return text, nil
}

func newRows(text []byte, separator rune) *csv.Reader {
	rows := csv.NewReader(bytes.NewReader(text))
	rows.Comma, rows.FieldsPerRecord, rows.ReuseRecord = separator, -1, true
	rows.TrimLeadingSpace = separator != '\t'
	return rows
}

// Positions in columns.
const (
	indexColumn = iota
	arrivalColumn
	rawColumn
	processedColumn
	cpuColumn
	versionColumn
)

// header is the layout of a file.
type header struct {
	line      int
	separator rune
	names     []string
}

// findHeader returns the first line that names the columns, and the text after it.
func findHeader(text []byte) (header, []byte, error) {
	var nearest header
	for line := 1; line <= maxHeaderLine && len(text) > 0; line++ {
		var first []byte
		first, text, _ = bytes.Cut(text, []byte("\n"))
		for _, separator := range ",;\t|" {
			row, _ := newRows(first, separator).Read() // A title need not be CSV.
			h := header{line: line, separator: separator}
			for _, cell := range row {
				h.names = append(h.names, columnName(cell))
			}
			if len(h.missing()) == 0 {
				return h, text, h.checkRepeats()
			}
			if len(h.missing()) < len(nearest.missing()) {
				nearest = h
			}
		}
	}
	if nearest.line > 0 {
		return header{}, nil, fmt.Errorf("line %d: the header lacks %s", nearest.line, strings.Join(nearest.missing(), ", "))
	}
	return header{}, nil, fmt.Errorf("no header in the first %d lines; want CSV in UTF-8 with the columns %s",
		maxHeaderLine, strings.Join(nearest.missing(), ","))
}

// columnName reads "Raw Bytes" and "raw-bytes" as "raw_bytes".
func columnName(cell string) string {
	return strings.Join(strings.Fields(strings.ReplaceAll(strings.ToLower(cell), "-", " ")), "_")
}

func (h header) missing() []string {
	return slices.DeleteFunc(slices.Clone(columns[:versionColumn]), func(name string) bool {
		return slices.Contains(h.names, name)
	})
}

func (h header) checkRepeats() error {
	for _, name := range columns {
		if i := slices.Index(h.names, name); i >= 0 && slices.Contains(h.names[i+1:], name) {
			return fmt.Errorf("line %d: two columns are called %s", h.line, name)
		}
	}
	return nil
}

// skips reports whether a row is empty, a comment or the header again.
func (h header) skips(row []string) bool {
	isComment := strings.HasPrefix(row[0], "# ") && isBlank(row[1:])
	return isBlank(row) || isComment || slices.EqualFunc(row, h.names, func(cell, name string) bool {
		return columnName(strings.TrimPrefix(cell, "\uFEFF")) == name
	})
}

func isBlank(cells []string) bool {
	return !slices.ContainsFunc(cells, func(cell string) bool { return strings.TrimSpace(cell) != "" })
}

func (h header) parse(row []string, parser *numberParser) (Record, error) {
	if len(row) > len(h.names) && !isBlank(row[len(h.names):]) {
		return Record{}, fmt.Errorf("%d cells, but the header has %d; does a number hold an unquoted %q?", len(row), len(h.names), h.separator)
	}
	var r Record
	version := int64(traceVersion)
	// The version comes first, since a newer one may explain any other fault.
	for _, field := range [...]struct {
		column    int
		into      *int64
		isSeconds bool
	}{
		{versionColumn, &version, false},
		{indexColumn, &r.Index, false},
		{arrivalColumn, (*int64)(&r.Arrival), true},
		{rawColumn, &r.RawSize, false},
		{processedColumn, &r.ProcessedSize, false},
		{cpuColumn, (*int64)(&r.CPU), true},
	} {
		name := columns[field.column]
		i := slices.Index(h.names, name)
		if i < 0 {
			continue
		}
		if i >= len(row) || isBlank(row[i:i+1]) {
			return Record{}, fmt.Errorf("%s is empty; is the row cut short?", name)
		}
		var err error
		if *field.into, err = parser.parse(row[i], field.isSeconds); err != nil {
			return Record{}, fmt.Errorf("%s: %w", name, err)
		}
		if version != traceVersion {
			return Record{}, fmt.Errorf("%s is %d, but this release reads only version %d", name, version, traceVersion)
		}
	}
	return r, r.validate()
}
