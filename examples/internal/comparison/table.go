package comparison

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/edgesched/edgesched/placement"
)

const blank = "-"

// WriteTable writes a trial for people.
func WriteTable(w io.Writer, t Trial) error {
	bound, proven := t.Bound()
	rows := [][]string{{"placer", "violations", "power (W)", "mean latency (ms)", "hosts used", "overloaded links", "time"}}
	if bound != nil {
		rows[0] = append(rows[0], "gap to bound")
	}
	for _, o := range t.Outcomes {
		if o.Err != nil {
			rows = append(rows, []string{o.Placer, status(o), blank, blank, blank, blank, brief(o.Elapsed)})
			continue
		}
		row := []string{
			o.Placer, strconv.Itoa(o.Violations), fmt.Sprintf("%.2f", o.Power), fmt.Sprintf("%.1f", o.MeanLatency),
			strconv.Itoa(o.HostsUsed), strconv.Itoa(len(o.Result.OverloadedLinks)), brief(o.Elapsed),
		}
		if bound != nil {
			row = append(row, gap(o.Score, *bound))
		}
		rows = append(rows, row)
	}

	text := fmt.Sprintf("%v, %.0f%% of the CPU, seed %d\n\n%s", t.Size, 100*t.Size.CPUShare, t.Seed, align(rows))
	if proven {
		text += fmt.Sprintf("\nProven optimal: %s at %.2f W.\n", count(bound.Violations, "violation"), bound.Power)
	} else if bound != nil {
		text += fmt.Sprintf("\nBound: every placement has at least %s, and with so many draws at least %.2f W.\n",
			count(bound.Violations, "violation"), bound.Power)
	}
	_, err := io.WriteString(w, text)
	return err
}

// WriteSummaryTable writes a sweep for people.
func WriteSummaryTable(w io.Writer, levels []Level) error {
	var text strings.Builder
	for _, level := range levels {
		first := level.Placers[0].Placer
		rows := [][]string{{"placer", "placed", "no fit", "errors", "violations", "vs " + first, "power (W)", "vs " + first, "time"}}
		for _, s := range level.Placers {
			elapsed := blank
			if s.Seconds != nil {
				elapsed = brief(time.Duration(s.Seconds.Mean * float64(time.Second)))
			}
			rows = append(rows, []string{
				s.Placer, strconv.Itoa(s.Placed), strconv.Itoa(s.NoFit), strconv.Itoa(s.Errors),
				s.Violations.format("%.2f"), s.ViolationsDifference.format("%+.2f"),
				s.Power.format("%.0f"), s.PowerDifference.format("%+.0f"), elapsed,
			})
		}
		fmt.Fprintf(&text, "%s at %.3g%% of the CPU\n\n%s\n", count(level.Runs, "run"), 100*level.CPUShare, align(rows))
	}
	text.WriteString("Means ± 95% confidence, over the runs in which a placer placed every operator.\n" +
		"Differences are paired, over the runs in which both placers did.\n")
	_, err := io.WriteString(w, text.String())
	return err
}

func (s Size) String() string {
	return strings.Join([]string{
		count(s.Switches, "switch"), count(s.Links, "link"), count(s.Hosts, "host"),
		count(s.Applications, "application"), count(s.Operators, "operator"),
	}, ", ")
}

func (e *Estimate) format(verb string) string {
	switch {
	case e == nil:
		return blank
	case e.Margin == nil:
		return fmt.Sprintf(verb, e.Mean)
	}
	return fmt.Sprintf(verb+" ± "+strings.ReplaceAll(verb, "+", ""), e.Mean, *e.Margin)
}

// status names how a placer ended.
func status(o Outcome) string {
	switch {
	case o.NoFit():
		return "no fit"
	case o.Err != nil:
		return "error"
	}
	return "placed"
}

// gap says how far a score is from a bound. Watts compare only at equal violations.
func gap(score, bound placement.Score) string {
	switch excess := max(score.Power-bound.Power, 0); {
	case score.Violations != bound.Violations:
		return "+" + count(score.Violations-bound.Violations, "violation")
	case bound.Power == 0:
		return fmt.Sprintf("+%.2f W", excess)
	default:
		return fmt.Sprintf("+%.2f%%", 100*excess/bound.Power)
	}
}

func count(n int, thing string) string {
	switch {
	case n == 1:
	case strings.HasSuffix(thing, "ch"):
		thing += "es"
	default:
		thing += "s"
	}
	return fmt.Sprint(n, " ", thing)
}

func brief(d time.Duration) string {
	if d < time.Second {
		return fmt.Sprintf("%.2f ms", milliseconds(d))
	}
	return fmt.Sprintf("%.1f s", d.Seconds())
}

// align sets the first column to the left and the others to the right, which
// text/tabwriter cannot mix.
func align(rows [][]string) string {
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
	}
	var text strings.Builder
	for _, row := range rows {
		fmt.Fprintf(&text, "%-*s", widths[0], row[0])
		for i := 1; i < len(row); i++ {
			fmt.Fprintf(&text, "  %*s", widths[i], row[i])
		}
		text.WriteByte('\n')
	}
	return text.String()
}
