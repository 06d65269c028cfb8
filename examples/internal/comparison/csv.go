package comparison

import (
	"encoding/csv"
	"io"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

var csvColumns = []string{
	"seed", "occupancy", "cpu_share", "applications", "placer", "status", "violations", "power_w",
	"mean_latency_ms", "hosts_used", "seconds", "proven", "bound_violations", "bound_power_w", "error",
}

// WriteCSV writes a row for each run of a placer on a scenario.
func WriteCSV(w io.Writer, trials []Trial) error {
	rows := [][]string{csvColumns}
	for _, t := range trials {
		for _, o := range t.Outcomes {
			cells := csvCells(t, o)
			rows = append(rows, each(csvColumns, func(column string) string { return cells[column] }))
		}
	}
	return csv.NewWriter(w).WriteAll(rows)
}

// csvCells returns, by column, the cells that apply.
func csvCells(t Trial, o Outcome) map[string]string {
	number := func(v float64) string { return strconv.FormatFloat(tidy(v), 'f', -1, 64) }
	cells := map[string]string{
		"seed": strconv.FormatUint(t.Seed, 10), "cpu_share": number(t.Size.CPUShare), "applications": strconv.Itoa(t.Size.Applications),
		"placer": o.Placer, "status": status(o), "seconds": number(o.Elapsed.Seconds()),
	}
	if t.Occupancy != 0 {
		cells["occupancy"] = number(t.Occupancy)
	}
	if o.Err != nil {
		cells["error"] = asText(o.Err.Error())
		return cells
	}
	cells["violations"], cells["power_w"] = strconv.Itoa(o.Violations), number(float64(o.Power))
	cells["mean_latency_ms"], cells["hosts_used"] = number(o.MeanLatency), strconv.Itoa(o.HostsUsed)
	if o.Bound != nil {
		cells["proven"] = strconv.FormatBool(o.Proven)
		cells["bound_violations"], cells["bound_power_w"] = strconv.Itoa(o.Bound.Violations), number(float64(o.Bound.Power))
	}
	return cells
}

// asText keeps a spreadsheet from taking a message, which may start with a name
// from the scenario, for a formula.
func asText(s string) string {
	if first, _ := utf8.DecodeRuneInString(s); !unicode.IsLetter(first) && !unicode.IsDigit(first) {
		s = "'" + s
	}
	return strings.Join(strings.Fields(s), " ")
}
