package replay

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
)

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
