package experiment

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement"
)

const blank = "-"

// WriteTable writes the report for people: each placer's figures in a single
// trial, or a sweep's means and paired differences.
func (r *Report) WriteTable(w io.Writer) error {
	var text string
	if r.IsSweep() {
		text = r.sweepTable()
	} else {
		text = r.Trials[0].table()
	}
	_, err := io.WriteString(w, text)
	return err
}

func (t Trial) table() string {
	bound, proven := t.Bound()
	simulated, overloads := t.Simulated > 0, "overloaded links"
	if t.Queueing {
		overloads = "overloads"
	}
	holds := slices.ContainsFunc(t.Outcomes, func(o Outcome) bool { return o.MeanHolding > 0 })
	// placed gives a cell only to a placer that has figures.
	placed := func(cell func(Outcome) string) func(Outcome) string {
		return func(o Outcome) string {
			if o.Err != nil {
				return blank
			}
			return cell(o)
		}
	}
	rows := tabulate([]column[Outcome]{
		{true, "placer", func(o Outcome) string { return o.Placer }},
		{!simulated, "violations", func(o Outcome) string { return strconv.Itoa(o.Violations) }},
		{simulated || t.hasOwnClaims(), "SLAs claimed", placed(func(o Outcome) string { return strconv.Itoa(t.claimed(o)) })},
		{simulated, "SLAs held", held},
		{true, "power (W)", placed(func(o Outcome) string { return fmt.Sprintf("%.2f", o.Power) })},
		{t.Priced, "cost (/h)", placed(func(o Outcome) string { return fmt.Sprintf("%.4f", float64(o.Cost)) })},
		{true, "mean latency (ms)", placed(func(o Outcome) string { return inMilliseconds(o.MeanLatency) })},
		{holds, "of it holding", placed(func(o Outcome) string { return inMilliseconds(o.MeanHolding) })},
		{true, "hosts used", placed(func(o Outcome) string { return strconv.Itoa(o.HostsUsed) })},
		{true, overloads, placed(func(o Outcome) string { return strconv.Itoa(o.Overloads) })},
		{true, "time", func(o Outcome) string { return brief(o.Elapsed) }},
		{bound != nil, "gap to bound", placed(func(o Outcome) string { return gap(o.Score, *bound) })},
	}, t.Outcomes)

	var remarks []string
	if proven {
		remarks = append(remarks, fmt.Sprintf("Proven optimal: %s at %s.", count(bound.Violations, "violation"), expense(*bound)))
	} else if bound != nil {
		remarks = append(remarks, fmt.Sprintf("Bound: every placement has at least %s, and with so many draws at least %s.",
			count(bound.Violations, "violation"), expense(*bound)))
	}
	for i, o := range t.Outcomes {
		switch {
		case isInterruption(o.Err):
			rows[i+1][1] = "interrupted"
		case o.Err != nil:
			rows[i+1][1] = status(o)
		case o.Stopped != "":
			remarks = append(remarks, fmt.Sprintf("The %s stopped %s, whose row is its best by then.", o.Stopped, o.Placer))
		}
		remarks = append(remarks, o.evidence()...)
	}
	text := fmt.Sprintf("%v, %.0f%% of the CPU, seed %d%s\n\n%s", t.Size, 100*t.Size.CPUShare, t.Seed, t.conditions(), align(rows))
	text += playTable(newLevel([]Trial{t}), t, false)
	remarks = slices.Concat(remarks, t.playRemarks(), t.notes())
	if len(remarks) > 0 {
		text += "\n" + strings.Join(remarks, "\n") + "\n"
	}
	return text
}

func (r *Report) sweepTable() string {
	if len(r.Trials) == 0 {
		return ""
	}
	var text strings.Builder
	first := r.Trials[0]
	priced, simulated := slices.ContainsFunc(r.Trials, func(t Trial) bool { return t.Priced }), first.Simulated > 0
	ownClaims := slices.ContainsFunc(r.Trials, Trial.hasOwnClaims)
	for _, level := range r.Levels() {
		versus := "vs " + level.Placers[0].Placer
		rows := tabulate([]column[Summary]{
			{true, "placer", func(s Summary) string { return s.Placer }},
			{true, "placed", func(s Summary) string { return strconv.Itoa(s.Placed) }},
			{true, "no fit", func(s Summary) string { return strconv.Itoa(s.NoFit) }},
			{true, "errors", func(s Summary) string { return strconv.Itoa(s.Errors) }},
			{!simulated, "violations", func(s Summary) string { return s.Violations.format("%.2f") }},
			{!simulated, versus, func(s Summary) string { return s.ViolationsDifference.format("%+.2f") }},
			{simulated || ownClaims, "SLAs claimed", func(s Summary) string { return s.Claimed.format("%.2f") }},
			{simulated, "SLAs held", func(s Summary) string { return s.Held.format("%.2f") }},
			{simulated, versus, func(s Summary) string { return s.HeldDifference.format("%+.2f") }},
			{true, "power (W)", func(s Summary) string { return s.Power.format("%.0f") }},
			{true, versus, func(s Summary) string { return s.PowerDifference.format("%+.0f") }},
			{priced, "cost (/h)", func(s Summary) string { return s.Cost.format("%.4f") }},
			{priced, versus, func(s Summary) string { return s.CostDifference.format("%+.4f") }},
			{true, "time", meanTime},
		}, level.Placers)
		fmt.Fprintf(&text, "%s at %.3g%% of the CPU%s\n\n%s%s\n",
			count(level.Runs, "run"), 100*level.CPUShare, first.conditions(), align(rows), playTable(level, first, true))
	}
	text.WriteString("Means ± 95% confidence, over the runs in which a placer placed every operator.\n" +
		"Differences are paired, over the runs in which both placers did.\n")
	for placer, o := range first.Outcomes {
		stopped := 0
		for _, t := range r.Trials {
			if t.Outcomes[placer].Stopped != "" {
				stopped++
			}
		}
		if stopped > 0 {
			fmt.Fprintf(&text, "The timeout stopped %s in %s, where its best by then counts.\n", o.Placer, count(stopped, "run"))
		}
	}
	for _, note := range first.notes() {
		text.WriteString(note + "\n")
	}
	return text.String()
}

// conditions says how a trial differs from the paper's.
func (t Trial) conditions() (text string) {
	if t.Queueing {
		text = ", queueing model"
	}
	switch rate, work := 100*t.Margin.Rate, 100*t.Margin.Work; {
	case rate != work:
		text += fmt.Sprintf(", margin %.4g%% on rates and %.4g%% on work", rate, work)
	case rate != 0:
		text += fmt.Sprintf(", margin %.4g%%", rate)
	}
	if t.Simulated > 0 {
		text += fmt.Sprintf(", %g s simulated", t.Simulated.Seconds())
	}
	return text
}

// notes returns the notes of all outcomes, once each and a line each.
func (t Trial) notes() (lines []string) {
	for _, o := range t.Outcomes {
		for _, note := range o.Notes {
			if line := "Note: " + oneLine(note); !slices.Contains(lines, line) {
				lines = append(lines, line)
			}
		}
	}
	return lines
}

// evidence names the applications that are down, and those that a placer which
// simulates has no simulated latency for.
func (o Outcome) evidence() (lines []string) {
	if o.Result == nil {
		return nil
	}
	var down []string
	by := map[placement.Evidence][]string{}
	for _, app := range o.Result.Applications {
		if app.Down != "" {
			down = append(down, app.Name)
		} else {
			by[app.Evidence] = append(by[app.Evidence], app.Name)
		}
	}
	if names := by[placement.Estimated]; names != nil && by[placement.Simulated] != nil {
		lines = append(lines, fmt.Sprintf("%s simulated its claims, but has only an estimate for %s.", o.Placer, some(names)))
	}
	if names := by[placement.NoEvidence]; names != nil {
		lines = append(lines, fmt.Sprintf("%s has no evidence, and so no claim, for %s.", o.Placer, some(names)))
	}
	if down != nil {
		lines = append(lines, fmt.Sprintf("Down under %s, and counted as violations: %s.", o.Placer, some(down)))
	}
	return lines
}

func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, unicode.IsControl), " ")
}

func held(o Outcome) string {
	if o.Held == nil {
		return blank
	}
	return strconv.Itoa(*o.Held)
}

func inMilliseconds(d time.Duration) string {
	if d == latency.Never {
		return "endless"
	}
	return fmt.Sprintf("%.1f", milliseconds(d))
}

func meanTime(s Summary) string {
	if s.Seconds == nil {
		return blank
	}
	return brief(time.Duration(s.Seconds.Mean * float64(time.Second)))
}

// expense gives what ranks a score among those of equal violations.
func expense(s placement.Score) string {
	if s.Bill != 0 {
		return fmt.Sprintf("%.4f per hour", float64(s.Bill))
	}
	return fmt.Sprintf("%.2f W", s.Power)
}

// String lists the counts.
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
