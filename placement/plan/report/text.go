package report

import (
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/edgesched/edgesched/placement/plan"
)

// WriteText writes a plan as tables for a terminal, of which the long ones keep only
// their worst rows. The verdict comes last, where it stays in sight.
func WriteText(w io.Writer, p *plan.Plan) error {
	s := summarize(p)
	verdict := table{Title: s.Verdict}
	verdict.add(s.Basis)
	for _, f := range s.Facts {
		if f.Warning {
			f.Figure = "Warning: " + f.Figure
		}
		verdict.add(f.Figure + " " + f.Meaning)
	}
	tables := filter([]table{
		s.Applications, s.Settings, s.Hosts, s.Links, s.HostFailures, s.LinkFailures, s.Moves, s.Notes,
		s.Purchases, s.Bill, s.Alternatives, s.Advice, verdict,
	}, func(t table) bool { return len(t.Rows) > 0 })
	_, err := io.WriteString(w, strings.Join(each(tables, table.text), "\n"))
	return err
}

func (t table) text() string {
	rows, lines := t.Rows, []string{t.Title}
	if t.Brief > 0 && len(rows) > t.Brief+1 {
		rows = append(rows[:t.Brief:t.Brief], row{Cells: []string{fmt.Sprintf("and %d more, none worse; the web page has all", len(rows)-t.Brief)}})
	}
	if t.Columns != nil {
		rows = append([]row{{Cells: t.Columns}}, rows...)
	}
	widths := map[int]int{} // A row's last cell is not padded, and widens no column.
	for _, r := range rows {
		for i, cell := range r.Cells[:len(r.Cells)-1] {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
	}
	for _, r := range rows {
		line := ""
		for i, cell := range r.Cells {
			line += fmt.Sprintf("  %-*s", widths[i], cell)
		}
		lines = append(lines, strings.TrimRight(line, " "))
		lines = append(lines, each(r.Notes, func(note string) string { return "    " + note })...)
	}
	return strings.Join(each(lines, printable), "\n") + "\n"
}

// control matches the characters of a name that would drive the terminal.
var control = regexp.MustCompile(`\p{Cc}`)

func printable(text string) string { return control.ReplaceAllString(text, " ") }
