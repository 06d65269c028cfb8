package experiment

import (
	"cmp"
	"encoding/csv"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// These columns keep their places, for readers that go by position. The other metrics follow.
var (
	firstColumns = []string{
		"seed", "occupancy", "cpu_share", "applications", "placer", "status", "violations", "power_w",
		"mean_latency_ms", "hosts_used", "seconds", "proven", "bound_violations", "bound_power_w", "error",
		"stopped", "model", "overloads", "cost_per_hour", "slas_held", "slas_claimed",
	}
	playColumns = []string{"controller", "held_share", "played_power_w", "moves", "lost"}
	sizeColumns = []string{"point", "switches", "hosts"}
)

// WriteCSV writes a row for each run of a placer on a scenario or, if the
// experiment played timelines, for each controller after each such run.
func (r *Report) WriteCSV(w io.Writer) error {
	ofPlacements, ofPlays := r.experiment.metrics(false), r.experiment.metrics(true)
	columns := slices.Concat(firstColumns, sizeColumns, each(ofPlacements, Metric.column))
	if r.experiment.Play > 0 {
		columns = slices.Concat(firstColumns, playColumns, columns, each(ofPlays, Metric.column))
	}
	columns = distinct(columns)
	rows := [][]string{columns}
	add := func(cells map[string]string) {
		rows = append(rows, each(columns, func(column string) string { return cells[column] }))
	}
	for _, t := range r.Trials {
		for _, o := range t.Outcomes {
			cells := withValues(csvCells(t, o), ofPlacements, o.Values, cmp.Or(o.Err, o.SimulationErr))
			if r.experiment.Play == 0 {
				add(cells)
			}
			for i, controller := range r.experiment.Controllers {
				if cells["controller"] = asText(controller.Name); o.Err != nil {
					add(cells)
				} else {
					add(withValues(cells, ofPlays, o.Played[i].Values, o.Played[i].Err))
				}
			}
		}
	}
	return csv.NewWriter(w).WriteAll(rows)
}

// column tells a metric of a play from that of the placement, which is in the same row.
func (m Metric) column() string {
	if m.OfPlay != nil && slices.ContainsFunc(ourMetrics, func(our Metric) bool { return our.Of != nil && our.Name == m.Name }) {
		return "played_" + m.Name
	}
	return m.Name
}

// csvCells returns, by column, the cells that are no metric.
func csvCells(t Trial, o Outcome) map[string]string {
	cells := map[string]string{
		"seed": strconv.FormatUint(t.Seed, 10), "point": asText(t.Point), "model": t.model(), "cpu_share": plain(t.size.CPUShare),
		"switches": strconv.Itoa(t.size.Switches), "hosts": strconv.Itoa(t.size.Hosts), "applications": strconv.Itoa(t.size.Applications),
		"placer": asText(o.Placer), "status": o.status(), "stopped": o.Stopped, "seconds": plain(tidy(o.Elapsed.Seconds())),
	}
	if t.Occupancy != 0 {
		cells["occupancy"] = plain(t.Occupancy)
	}
	if o.Bound != nil {
		cells["proven"] = strconv.FormatBool(o.Proven)
		cells["bound_violations"], cells["bound_power_w"] = strconv.Itoa(o.Bound.Violations), plain(tidy(o.Bound.Power))
	}
	return cells
}

// withValues returns a copy of the cells, with those of the metrics and of an error.
func withValues(cells map[string]string, metrics []Metric, values map[string]float64, err error) map[string]string {
	cells = maps.Clone(cells)
	for _, m := range metrics {
		if v, ok := values[m.Name]; ok && finite(v) {
			cells[m.column()] = plain(m.round(v))
		}
	}
	if err != nil {
		cells["error"] = asText(err.Error())
	}
	return cells
}

var plain = decimals(-1)

// asText keeps a spreadsheet from taking a name, or a message that starts with
// one, for a formula.
func asText(s string) string {
	if first, _ := utf8.DecodeRuneInString(s); s != "" && !unicode.IsLetter(first) && !unicode.IsDigit(first) {
		s = "'" + s
	}
	return strings.Join(strings.Fields(s), " ")
}
