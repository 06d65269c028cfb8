package experiment

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"

	"github.com/edgesched/edgesched/placement"
)

// remarks are the lines below the tables, which say what their figures do not show.
func (r *Report) remarks() (lines []string) {
	if len(r.Trials) == 0 {
		return nil
	}
	if r.IsSweep() {
		lines = r.sweepRemarks()
	} else {
		lines = r.Trials[0].remarks()
	}
	for _, o := range r.Trials[0].Outcomes {
		for _, note := range o.Notes {
			lines = append(lines, "Note: "+note)
		}
	}
	return distinct(each(lines, oneLine))
}

func (r *Report) sweepRemarks() []string {
	lines := []string{
		"Means ± 95% confidence, over the runs in which a placer placed every operator.",
		"Differences are paired, over the runs in which both placers did.",
	}
	for i, placer := range r.experiment.Placers {
		if stopped := countIf(r.Trials, func(t Trial) bool { return t.Outcomes[i].Stopped != "" }); stopped > 0 {
			lines = append(lines, fmt.Sprintf("The timeout stopped %s in %s, where its best by then counts.", placer.Name, count(stopped, "run")))
		}
	}
	return lines
}

func (t Trial) remarks() (lines []string) {
	if bound, proven := t.Bound(); proven {
		lines = append(lines, fmt.Sprintf("Proven optimal: %s at %s.", count(bound.Violations, "violation"), expense(*bound)))
	} else if bound != nil {
		lines = append(lines, fmt.Sprintf("Bound: every placement has at least %s, and with so many draws at least %s.",
			count(bound.Violations, "violation"), expense(*bound)))
	}
	for _, o := range t.Outcomes {
		if o.Stopped != "" {
			lines = append(lines, fmt.Sprintf("The %s stopped %s, whose row is its best by then.", o.Stopped, o.Placer))
		}
		lines = append(lines, o.evidence()...)
		for _, p := range o.Played {
			if down := p.down(); down != nil {
				lines = append(lines, fmt.Sprintf("The timeline left %s down for a time, which no controller can mend: %s.",
					count(len(down), "application"), firstFew(down)))
			}
		}
	}
	return lines
}

// evidence names the applications that a placer which simulates has no simulated latency for.
func (o Outcome) evidence() (lines []string) {
	by := map[placement.Evidence][]string{}
	for _, app := range cmp.Or(o.Result, &placement.Result{}).Applications {
		by[app.Evidence] = append(by[app.Evidence], app.Name)
	}
	if names := by[placement.Estimated]; names != nil && by[placement.Simulated] != nil {
		lines = append(lines, fmt.Sprintf("%s simulated its claims, but has only an estimate for %s.", o.Placer, firstFew(names)))
	}
	if names := by[placement.NoEvidence]; names != nil {
		lines = append(lines, fmt.Sprintf("%s has no evidence, and so no claim, for %s.", o.Placer, firstFew(names)))
	}
	return lines
}

// expense gives what ranks a score among those of equal violations.
func expense(s placement.Score) string {
	if s.Bill != 0 {
		return fmt.Sprintf("%.4f per hour", float64(s.Bill))
	}
	return fmt.Sprintf("%.2f W", s.Power)
}

func firstFew(names []string) string {
	const most = 5
	if len(names) > most {
		names = append(names[:most:most], "…")
	}
	return strings.Join(names, ", ")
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

func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, unicode.IsControl), " ")
}
