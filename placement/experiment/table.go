package experiment

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/edgesched/edgesched/placement"
)

const blank = "-"

// WriteTable writes the report for people: each placer's figures in a single
// trial, or a sweep's means and paired differences.
func (r *Report) WriteTable(w io.Writer) error {
	var parts []string
	for _, level := range r.Levels() {
		parts = append(parts, r.heading(level)+"\n", r.placerTable(level).String())
		if play := r.experiment.Play; play > 0 {
			parts = append(parts, fmt.Sprintf("Played for %g s:\n", play.Seconds()), r.playTable(level).String())
		}
	}
	if remarks := r.remarks(); len(remarks) > 0 {
		parts = append(parts, strings.Join(remarks, "\n")+"\n")
	}
	_, err := io.WriteString(w, strings.Join(parts, "\n"))
	return err
}

// heading describes a level's scenarios, and how they differ from the paper's.
func (r *Report) heading(level Level) string {
	t := r.Trials[0]
	text := fmt.Sprintf("%s, %s, %s, %s, %s, %.0f%% of the CPU, seed %d", count(t.size.Switches, "switch"), count(t.size.Links, "link"),
		count(t.size.Hosts, "host"), count(t.size.Applications, "application"), count(t.size.Operators, "operator"), 100*level.CPUShare, t.Seed)
	if r.IsSweep() {
		text = fmt.Sprintf("%s%s at %.3g%% of the CPU", r.at(level.Point, ": "), count(level.Runs, "run"), 100*level.CPUShare)
		t = r.Trials[slices.IndexFunc(r.Trials, func(t Trial) bool { return t.Point == level.Point })]
	}
	if t.Queueing {
		text += ", queueing model"
	}
	switch rate, work := 100*t.margin.Rate, 100*t.margin.Work; {
	case rate != work:
		text += fmt.Sprintf(", margin %.4g%% on rates and %.4g%% on work", rate, work)
	case rate != 0:
		text += fmt.Sprintf(", margin %.4g%%", rate)
	}
	if simulated := r.experiment.Simulate; simulated > 0 {
		text += fmt.Sprintf(", %g s simulated", simulated.Seconds())
	}
	return text
}

func (r *Report) placerTable(level Level) *table {
	t := &table{rows: level.Placers}
	t.add("placer", func(s Summary) string { return s.Placer })
	if r.IsSweep() {
		t.add("placed", func(s Summary) string { return strconv.Itoa(s.Placed) })
		t.add("no fit", func(s Summary) string { return strconv.Itoa(s.NoFit) })
		t.add("errors", func(s Summary) string { return strconv.Itoa(s.Errors) })
		r.addMetrics(t, false, "vs "+level.Placers[0].Placer)
		return t
	}
	r.addMetrics(t, false, "")
	if len(t.columns) == 1 { // Every placer failed.
		t.add("violations", func(Summary) string { return blank })
	}
	bound, _ := r.Trials[0].Bound()
	if bound != nil {
		t.add("gap to bound", func(Summary) string { return blank })
	}
	for i, o := range r.Trials[0].Outcomes {
		switch {
		case isInterruption(o.Err):
			t.columns[1][1+i] = "interrupted"
		case o.Err != nil:
			t.columns[1][1+i] = o.status()
		case bound != nil:
			t.columns[len(t.columns)-1][1+i] = gap(o.Score, *bound)
		}
	}
	return t
}

func (r *Report) playTable(level Level) *table {
	t := &table{}
	for _, s := range level.Placers {
		t.rows = append(t.rows, s.Played...)
	}
	t.add("placer", func(s Summary) string { return s.Placer })
	t.add("controller", func(s Summary) string { return s.Controller })
	if r.IsSweep() {
		t.add("played", func(s Summary) string { return strconv.Itoa(s.Placed) })
	}
	r.addMetrics(t, true, "vs first")
	return t
}

func (r *Report) addMetrics(t *table, ofPlays bool, versus string) {
	in, simulated := inTable, r.experiment.Simulate > 0
	if r.IsSweep() {
		in = inSweep
	}
	for _, m := range r.shown(in, ofPlays) {
		switch {
		case m.Name == "violations" && simulated: // The claims say the same.
			continue
		case m.Name == "slas_claimed" && !simulated && m.shown != everywhere && !r.someOutcome(func(o Outcome) bool { return o.ownClaims }):
			continue
		case m.Name == "overloads" && !r.Trials[0].Queueing:
			m.Heading = "overloaded links"
		}
		if r.IsSweep() && m.meanFormat != nil {
			m.Format = m.meanFormat
		}
		t.add(oneLine(cmp.Or(m.Heading, m.Name)), func(s Summary) string { return m.cell(s.Means[m.Name], "") })
		if r.IsSweep() && m.shown&paired != 0 {
			t.add(versus, func(s Summary) string { return m.cell(s.Differences[m.Name], "+") })
		}
	}
}

// cell writes an estimate, with the sign before one that is not negative.
func (m Metric) cell(e *Estimate, sign string) string {
	format, scale := m.Format, 1.0
	if format == nil {
		format = decimals(2)
	}
	if m.Percent {
		scale = 100
	}
	switch {
	case e == nil:
		return blank
	case !finite(e.Mean):
		return "endless"
	}
	text := format(scale * e.Mean)
	if !strings.HasPrefix(text, "-") {
		text = sign + text
	}
	if e.Margin != nil && m.Name != "seconds" { // Runs share the cores, so a time is only a guide.
		text += " ± " + format(scale**e.Margin)
	}
	return text
}

// gap says how far a score is from a bound. Watts and bills compare only at equal violations.
func gap(score, bound placement.Score) string {
	switch excess := max(score.Power-bound.Power, 0); {
	case score.Violations != bound.Violations:
		return "+" + count(score.Violations-bound.Violations, "violation")
	case bound.Bill != 0:
		return fmt.Sprintf("+%.2f%%", 100*float64(max(score.Bill-bound.Bill, 0)/bound.Bill))
	case bound.Power == 0:
		return fmt.Sprintf("+%.2f W", excess)
	default:
		return fmt.Sprintf("+%.2f%%", 100*excess/bound.Power)
	}
}

type table struct {
	rows    []Summary
	columns [][]string // each a heading, and a cell for each row
}

func (t *table) add(heading string, cell func(Summary) string) {
	t.columns = append(t.columns, append([]string{heading}, each(t.rows, cell)...))
}

// String sets the first column to the left and the others to the right, which text/tabwriter cannot mix.
func (t *table) String() string {
	lines := make([]string, 1+len(t.rows))
	for i, column := range t.columns {
		format, width := "  %*s", slices.Max(each(column, utf8.RuneCountInString))
		if i == 0 {
			format = "%-*s"
		}
		for k, cell := range column {
			lines[k] += fmt.Sprintf(format, width, cell)
		}
	}
	return strings.Join(lines, "\n") + "\n"
}
