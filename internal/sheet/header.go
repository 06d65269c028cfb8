package sheet

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const maxHeaderLine = 100

var inQuotes = regexp.MustCompile(`"[^"]*"`)

// A header is a line that may name the columns of a layout.
type header struct {
	layout    Layout
	line      int
	separator rune
	absent    bool     // The columns go by number, and names is the first row.
	names     []string // of its cells
	columns   []column // those of the layout that it has
}

type column struct {
	name string // as the layout spells it
	cell int
}

func newHeader(layout Layout, line int, separator rune, cells []string) header {
	h := header{layout: layout, line: line, separator: separator}
	for _, cell := range cells {
		h.names = append(h.names, plainName(cell))
	}
	for _, name := range slices.Concat(layout.Required, layout.Optional) {
		if cell := slices.Index(h.names, plainName(name)); cell >= 0 {
			h.columns = append(h.columns, column{name, cell})
		}
	}
	return h
}

// plainName reads "Raw Bytes" and "raw-bytes" as "raw_bytes".
func plainName(name string) string {
	return strings.Join(strings.Fields(strings.ReplaceAll(strings.ToLower(name), "-", " ")), "_")
}

// findHeader reads up to the first line that names the required columns.
func findHeader(text *lines, layout Layout) (header, error) {
	var (
		nearest = header{layout: layout}
		shown   string // the line that is most likely meant as the header
	)
	for text.number < maxHeaderLine && text.next() {
		if h, ok := numbered(text, layout); ok {
			return h, nil
		}
		for _, separator := range ",;\t|" {
			h := newHeader(layout, text.number, separator, splitLine(text.Bytes(), separator))
			if len(h.missing()) == 0 {
				return h, h.checkRepeats()
			}
			if len(h.missing()) < len(nearest.missing()) {
				nearest, shown = h, text.Text()
			}
		}
		if shown == "" {
			shown = text.Text()
		}
	}
	if err := text.err(); err != nil {
		return nearest, err
	}
	if nearest.line > 0 {
		return nearest, fmt.Errorf("line %d: the header lacks %s; it is %.100q", nearest.line, strings.Join(nearest.missing(), ", "), shown)
	}
	found := "the file is empty"
	if shown != "" {
		found = fmt.Sprintf("the file begins with %.100q", shown)
	}
	return nearest, fmt.Errorf("no header in the first %d lines; want CSV in UTF-8 with the columns %s, but %s",
		maxHeaderLine, strings.Join(layout.Required, ","), found)
}

// numbered returns the columns of a file without a header, if the layout gives them
// all by number and the current line is the first row.
func numbered(text *lines, layout Layout) (h header, ok bool) {
	h = header{layout: layout, line: text.number - 1, separator: ',', absent: true}
	for _, separator := range "|;\t" {
		if strings.ContainsRune(inQuotes.ReplaceAllString(text.Text(), ""), separator) {
			h.separator = separator
		}
	}
	for _, name := range layout.Required {
		number, err := strconv.Atoi(name)
		if err != nil || number < 1 {
			return h, false
		}
		h.columns = append(h.columns, column{name, number - 1})
	}
	h.names = splitLine(text.Bytes(), h.separator)
	// pandas heads columns that have no names with 0, 1 and so on. That is a header.
	named := newHeader(layout, text.number, h.separator, h.names)
	isHeader := len(named.missing()) == 0 && strings.HasPrefix(strings.TrimPrefix(strings.Join(h.names, ","), ",")+",", "0,1,")
	return h, !isRemark(h.names) && !isHeader
}

// cell returns the position of a column, or -1.
func (h *header) cell(name string) int {
	for _, c := range h.columns {
		if c.name == name {
			return c.cell
		}
	}
	return -1
}

func (h *header) missing() []string {
	return slices.DeleteFunc(slices.Clone(h.layout.Required), func(name string) bool { return h.cell(name) >= 0 })
}

func (h *header) checkRepeats() error {
	for _, c := range h.columns {
		if slices.Contains(h.names[c.cell+1:], h.names[c.cell]) {
			return fmt.Errorf("line %d: two columns are called %s", h.line, c.name)
		}
	}
	return nil
}
