package comparison

import (
	"encoding/json"
	"io"

	"github.com/edgesched/edgesched/placement"
)

const jsonVersion = 1

type (
	trialJSON struct {
		Version  int          `json:"version"`
		Seed     uint64       `json:"seed"`
		Scenario Size         `json:"scenario"`
		Results  []resultJSON `json:"results"`
	}
	sweepJSON struct {
		Version int     `json:"version"`
		Seed    uint64  `json:"seed"`
		Levels  []Level `json:"levels"`
	}
	resultJSON struct {
		Placer  string  `json:"placer"`
		Seconds float64 `json:"seconds"`
		Error   string  `json:"error,omitempty"`
		*placedJSON
	}
	placedJSON struct {
		scoreJSON
		Proven          *bool             `json:"proven,omitempty"`
		Bound           *scoreJSON        `json:"bound,omitempty"`
		Applications    []applicationJSON `json:"applications"`
		Hosts           []hostJSON        `json:"hosts"`
		OverloadedLinks []linkJSON        `json:"overloaded_links"`
	}
	scoreJSON struct {
		Violations int     `json:"violations"`
		Power      float64 `json:"power_w"`
	}
	applicationJSON struct {
		Name         string           `json:"name"`
		SLA          float64          `json:"sla_ms"`
		Latency      float64          `json:"latency_ms"`
		Propagation  float64          `json:"propagation_ms"`
		Transfer     float64          `json:"transfer_ms"`
		Processing   float64          `json:"processing_ms"`
		CriticalPath []string         `json:"critical_path"`
		Assignments  []assignmentJSON `json:"assignments"`
	}
	assignmentJSON struct {
		Operator string `json:"operator"`
		Host     string `json:"host"`
	}
	hostJSON struct {
		Name        string  `json:"name"`
		Operators   int     `json:"operators"`
		Utilization float64 `json:"utilization"`
		Power       float64 `json:"power_w"`
	}
	linkJSON struct {
		From      string  `json:"from"`
		To        string  `json:"to"`
		Offered   float64 `json:"offered_bps"`
		Bandwidth float64 `json:"bandwidth_bps"`
	}
)

// WriteJSON writes a trial with every placement in full.
func WriteJSON(w io.Writer, t Trial) error {
	return encode(w, trialJSON{jsonVersion, t.Seed, t.Size, each(t.Outcomes, newResultJSON)})
}

// WriteSummaryJSON writes the summary of a sweep.
func WriteSummaryJSON(w io.Writer, firstSeed uint64, levels []Level) error {
	return encode(w, sweepJSON{jsonVersion, firstSeed, levels})
}

func encode[T trialJSON | sweepJSON](w io.Writer, document T) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(document)
}

func newResultJSON(o Outcome) resultJSON {
	out := resultJSON{Placer: o.Placer, Seconds: o.Elapsed.Seconds()}
	if o.Err != nil {
		out.Error = o.Err.Error()
		return out
	}
	out.placedJSON = &placedJSON{
		scoreJSON:    scoreJSON{o.Violations, tidy(o.Power)},
		Applications: each(o.Result.Applications, newApplicationJSON),
		Hosts: each(o.Result.Hosts, func(h placement.HostResult) hostJSON {
			return hostJSON{h.Name, h.Tenants, tidy(h.Utilization), tidy(h.Power)}
		}),
		OverloadedLinks: each(o.Result.OverloadedLinks, func(l placement.LinkResult) linkJSON {
			return linkJSON{l.From, l.To, float64(l.Offered), float64(l.Bandwidth)}
		}),
	}
	if o.Bound != nil {
		out.Proven, out.Bound = &o.Proven, &scoreJSON{o.Bound.Violations, tidy(o.Bound.Power)}
	}
	return out
}

func newApplicationJSON(app placement.ApplicationResult) applicationJSON {
	return applicationJSON{
		Name: app.Name, SLA: milliseconds(app.SLA), Latency: milliseconds(app.Latency),
		Propagation:  milliseconds(app.Breakdown.Propagation),
		Transfer:     milliseconds(app.Breakdown.Transfer),
		Processing:   milliseconds(app.Breakdown.Processing),
		CriticalPath: app.CriticalPath,
		Assignments:  each(app.Assignments, func(a placement.Assignment) assignmentJSON { return assignmentJSON{a.Operator, a.Host} }),
	}
}

// each converts a list. It never returns nil, which would be written as null.
func each[From, To any](items []From, convert func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}
