package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/plan"
)

// littleHeadroom is the headroom below which the reader is warned.
const littleHeadroom = 0.1

func (s *summary) addApplications() {
	s.Applications = table{Title: "Applications (simulated; the worst case of those that are alike)", Brief: 10}
	s.Applications.Columns = []string{"application", "verdict", "latency", "SLA", "headroom", "what gives way"}
	s.Advice = table{Title: "What is wrong, and what would mend it (each change simulated on its own)", Brief: 10}
	ranked := slices.SortedStableFunc(slices.Values(s.plan.Applications), worseFirst)
	for _, alike := range groupBy(ranked, likeness) {
		s.Applications.Rows = append(s.Applications.Rows, applicationRow(alike))
		if alike[0].Verdict != plan.Held {
			s.Advice.Rows = append(s.Advice.Rows, each(groupBy(alike, diagnosis), adviceRow)...)
		}
	}
	if len(ranked) > 0 && ranked[0].Verdict == plan.Held {
		meaning := "for the load to grow before " + ranked[0].Name + " misses its SLA."
		s.Facts = append(s.Facts, fact{headroom(ranked[0]) + " headroom", meaning, room(ranked[0]) < littleHeadroom})
	}
	s.Settings = table{Title: "Replicas and batches that were chosen", Columns: []string{"operator", "setting", "in"}}
	chosen := filter(s.plan.Assignments(), func(a placement.Assignment) bool { return a.Setting != placement.Setting{} })
	for _, same := range groupBy(chosen, func(a placement.Assignment) string { return declared(a.Operator) + "/" + a.Setting.String() }) {
		apps := slices.Compact(each(same, func(a placement.Assignment) string { return a.Application }))
		s.Settings.add(declared(same[0].Operator), same[0].Setting.String(), list(3, apps))
	}
}

func applicationName(app plan.Application) string { return app.Name }

// room is an application's headroom, or less than any if that is not known.
func room(app plan.Application) float64 { return cmp.Or(app.Headroom, &plan.Headroom{Share: -1}).Share }

// slower compares the shares of their SLAs that two applications take.
func slower(a, b plan.Application) int {
	return cmp.Compare(float64(a.Latency)*float64(b.SLA), float64(b.Latency)*float64(a.SLA))
}

func worseFirst(a, b plan.Application) int {
	order := []plan.Verdict{plan.Down, plan.Missed, plan.Unknown, plan.Held}
	return cmp.Or(slices.Index(order, a.Verdict)-slices.Index(order, b.Verdict), cmp.Compare(room(a), room(b)), slower(b, a))
}

// likeness is the same for applications that may share a row.
func likeness(app plan.Application) string {
	slas := each(app.SLAs, func(e placement.SLAResult) string { return fmt.Sprint(e.End, e.SLA, e.Percentile) })
	if len(slas) == 0 {
		slas = append(slas, fmt.Sprint(app.SLA, app.Percentile))
	}
	operators := slices.Compact(each(app.Assignments, func(a placement.Assignment) string { return declared(a.Operator) }))
	return fmt.Sprintf("%q %q %q", app.Verdict, slas, operators)
}

// applicationRow takes each figure from the application for which it is worst. The first has the least headroom.
func applicationRow(alike []plan.Application) row {
	tightest, slowest := alike[0], slices.MaxFunc(alike, slower)
	givesWay := ""
	if h := tightest.Headroom; h != nil && h.Breaks > 0 {
		givesWay = fmt.Sprintf("%s %s, at +%s", h.Queue.Kind, h.Queue.Name, percent(h.Breaks))
	}
	r := row{Warning: tightest.Verdict != plan.Held, Cells: []string{
		list(1, each(alike, applicationName)), string(tightest.Verdict), latencyOf(slowest),
		sla(slowest.SLA, slowest.Percentile), headroom(tightest), givesWay,
	}}
	for i, end := range slowest.SLAs {
		for _, app := range alike {
			end.Latency = max(end.Latency, app.SLAs[i].Latency)
		}
		r.Notes = append(r.Notes, fmt.Sprintf("Up to %s: measured %s, against %s.", end.End, duration(end.Latency), sla(end.SLA, end.Percentile)))
	}
	if len(slowest.Assignments) > 0 {
		r.Notes = append(r.Notes, slowest.Name+" runs "+runsOn(slowest)+".")
	}
	if latencyOf(slowest) != none && slowest.Latency != latency.Never {
		var times []string
		for i, part := range parts(slowest.Breakdown) {
			if part > 0 {
				times = append(times, causes[i]+" "+duration(part))
				r.Bar = append(r.Bar, barPart{causes[i], float64(part) / float64(max(slowest.SLA, 1))})
			}
		}
		r.Notes = append(r.Notes, fmt.Sprintf("Its %s are %s.", duration(slowest.Latency), strings.Join(times, ", ")))
	}
	if len(alike) > 1 {
		r.Details = each(alike, func(app plan.Application) string {
			return fmt.Sprintf("%s: latency %s, headroom %s; %s", app.Name, latencyOf(app), headroom(app), runsOn(app))
		})
	}
	return r
}

// runsOn returns text such as "decode, motion on pole1; detect on rack".
func runsOn(app plan.Application) string {
	return strings.Join(each(groupBy(app.Assignments, func(a placement.Assignment) string { return a.Host }), func(there []placement.Assignment) string {
		return list(12, each(there, func(a placement.Assignment) string { return a.Operator })) + " on " + there[0].Host
	}), "; ")
}

// diagnosis is the same for applications with the same cause and the same advice.
func diagnosis(app plan.Application) string {
	return fmt.Sprintf("%q %q", app.Why, each(app.Advice, func(a plan.Advice) string { return a.Change }))
}

func adviceRow(alike []plan.Application) row {
	app, names := slices.MaxFunc(alike, slower), list(2, each(alike, applicationName))
	why := cmp.Or(app.Why, latencyOf(app)+" against "+sla(app.SLA, app.Percentile))
	r := row{Cells: []string{fmt.Sprintf("%s (%s): %s", names, app.Verdict, why)}, Notes: each(app.Advice, advice)}
	switch {
	case app.Verdict == plan.Unknown:
		r.Notes = append(r.Notes, "a longer simulation, with a higher -effort, may settle it")
	case len(app.Advice) == 0:
		r.Notes = append(r.Notes, "no single change was shown to mend it")
	case len(alike) > 1:
		r.Cells[0] += "; the figures are for " + app.Name + " alone"
	}
	return r
}
