package experiment

import (
	"cmp"
	"encoding/json"
	"io"
	"slices"
	"strings"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/simulate"
)

const jsonVersion = 1

// WriteJSON writes a single trial with every placement in full, or a sweep's
// [Report.Levels]. docs/result-formats.md defines the fields.
func (r *Report) WriteJSON(w io.Writer) error {
	e := r.experiment
	document := object{set("version", jsonVersion), set("seed", e.Seed)}
	if len(r.Trials) > 0 {
		t := r.Trials[0]
		document = append(document, set("model", t.model()), optional("simulated_s", e.Simulate.Seconds()), optional("played_s", e.Play.Seconds()))
		if t.margin != (placement.Margin{}) {
			document = append(document, set("margin", object{set("rate", t.margin.Rate), set("work", t.margin.Work)}))
		}
	}
	if r.IsSweep() {
		document = append(document, optional("axis", r.Axis), set("levels", each(r.Levels(), r.levelJSON)))
	} else {
		document = append(document, set("scenario", r.Trials[0].size), set("results", each(r.Trials[0].Outcomes, r.outcomeJSON)))
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(document)
}

// isField reports whether the JSON or the CSV has a name of its own beside the metrics.
func isField(name string) bool {
	inJSON := []string{"bound", "notes", "played", "overloaded", "overloaded_links", "down", "placed", "no_fit", "errors", "runs"}
	return strings.Contains(name, "_difference") || strings.HasPrefix(name, "played_") ||
		slices.Contains(slices.Concat(inJSON, firstColumns, playColumns, sizeColumns), name)
}

func (r *Report) levelJSON(l Level) object {
	return object{
		optional("point", l.Point), optional("occupancy", l.Occupancy), set("cpu_share", l.CPUShare), set("runs", l.Runs),
		set("placers", each(l.Placers, r.summaryJSON)),
	}
}

func (r *Report) summaryJSON(s Summary) object {
	out := object{set("placer", s.Placer), set("placed", s.Placed), set("no_fit", s.NoFit), set("errors", s.Errors)}
	if s.Controller != "" {
		out = object{set("controller", s.Controller), set("runs", s.Placed)}
	}
	add := func(name string, e *Estimate) {
		if e != nil {
			out = append(out, set(name, object{number("mean", e.Mean), optional("margin", e.Margin)}))
		}
	}
	for _, m := range r.experiment.metrics(s.Controller != "") {
		add(m.Name, s.Means[m.Name])
		add(cmp.Or(m.difference, m.Name+"_difference"), s.Differences[m.Name])
	}
	return append(out, optional("played", each(s.Played, r.summaryJSON)))
}

func (r *Report) valuesJSON(values map[string]float64, ofPlay bool) (out object) {
	for _, m := range r.experiment.metrics(ofPlay) {
		if v, ok := values[m.Name]; ok {
			out = append(out, number(m.Name, m.round(v)))
		}
	}
	return out
}

func (r *Report) outcomeJSON(o Outcome) object {
	if o.Err != nil {
		return object{set("placer", o.Placer), set("seconds", o.Elapsed.Seconds()), set("error", o.Err.Error())}
	}
	out := append(object{set("placer", o.Placer), optional("stopped", o.Stopped)}, r.valuesJSON(o.Values, false)...)
	if o.Bound != nil {
		bound := object{set("violations", o.Bound.Violations), set("power_w", tidy(o.Bound.Power))}
		out = append(out, set("proven", o.Proven), set("bound", bound))
	}
	applications := make([]object, len(o.Result.Applications))
	for i := range applications {
		applications[i] = applicationJSON(o, i)
	}
	return append(out,
		optional("notes", o.Notes),
		optional("played", each(o.Played, r.playJSON)),
		set("applications", applications),
		set("hosts", each(o.Result.Hosts, hostJSON)),
		set("overloaded_links", each(o.Result.OverloadedLinks, linkJSON)),
		optional("overloaded", each(o.Result.Overloaded, queueJSON)))
}

func applicationJSON(o Outcome, i int) object {
	app := o.Result.Applications[i]
	out := object{set("name", app.Name), duration("sla_ms", app.SLA), optional("percentile", app.Percentile), duration("latency_ms", app.Latency)}
	if app.Estimate != app.Latency {
		out = append(out, duration("estimate_ms", app.Estimate))
	}
	return append(out,
		set("evidence", app.Evidence),
		optional("slas", each(app.SLAs, slaJSON)),
		duration("propagation_ms", app.Breakdown.Propagation),
		duration("transfer_ms", app.Breakdown.Transfer),
		duration("processing_ms", app.Breakdown.Processing),
		duration("waiting_ms", app.Breakdown.Waiting),
		duration("holding_ms", app.Breakdown.Holding),
		optional("bottleneck", queueJSON(app.Bottleneck)),
		optional("simulated", simulatedJSON(o.Simulation, i)),
		optional("simulated_at_margin", simulatedJSON(o.RaisedSimulation, i)),
		optional("verdict", strings.Replace(string(o.verdict(i)), string(placement.Missed), "broken", 1)),
		set("critical_path", app.CriticalPath),
		set("assignments", each(app.Assignments, assignmentJSON)))
}

func slaJSON(s placement.SLAResult) object {
	return object{set("end", s.End), duration("sla_ms", s.SLA), optional("percentile", s.Percentile), duration("latency_ms", s.Latency)}
}

// assignmentJSON writes a setting as a placement file does.
func assignmentJSON(a placement.Assignment) object {
	out := object{set("operator", a.Operator), set("host", a.Host)}
	if s := a.Setting; s.Count > 0 {
		out = append(out, set("setting", object{set("replicas", s.Replicas), set("count", s.Count), set("within", s.Within.String())}))
	} else if s.Replicas > 0 {
		out = append(out, set("setting", object{set("replicas", s.Replicas)}))
	}
	return out
}

func simulatedJSON(run *simulate.Result, i int) object {
	if run == nil {
		return nil
	}
	app := run.Applications[i]
	return object{
		duration("latency_ms", app.Latency), duration("mean_ms", app.Mean), duration("p95_ms", app.P95), duration("p99_ms", app.P99),
		set("events", app.Events), duration("waiting_ms", app.Breakdown.Waiting), duration("holding_ms", app.Breakdown.Holding),
	}
}

func hostJSON(h placement.HostResult) object {
	return object{
		set("name", h.Name), set("operators", h.Tenants), set("utilization", tidy(h.Utilization)), set("power_w", tidy(h.Power)),
		optional("accelerators", each(h.Accelerators, hostJSON)),
	}
}

func linkJSON(l placement.LinkResult) object {
	return object{set("from", l.From), set("to", l.To), number("offered_bps", float64(l.Offered)), number("bandwidth_bps", float64(l.Bandwidth))}
}

func queueJSON(q placement.Queue) object {
	if q.Name == "" {
		return nil
	}
	return object{set("kind", q.Kind), set("name", q.Name), set("utilization", tidy(min(q.Utilization, 1e9)))} // JSON has no infinity.
}

func (r *Report) playJSON(p Play) object {
	out := object{set("controller", p.Controller)}
	if p.Err != nil {
		return append(out, set("error", p.Err.Error()))
	}
	out = append(out, r.valuesJSON(p.Values, true)...)
	return append(out, optional("down", p.down()), optional("applications", each(p.History.Applications, historyJSON)))
}

func historyJSON(app simulate.ApplicationHistory) object {
	return object{
		set("name", app.Name), set("held_share", tidy(app.Held)), optional("unknown_share", tidy(app.Unknown)),
		duration("latency_ms", app.Latency), duration("mean_ms", app.Mean), duration("p95_ms", app.P95), duration("p99_ms", app.P99),
		set("events", app.Events), set("lost", app.Lost),
	}
}
