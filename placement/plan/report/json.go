package report

import (
	"encoding/json"
	"io"
	"time"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/plan"
	"github.com/edgesched/edgesched/placement/search"
)

// These types are the JSON format, whose fields docs/plan-json.md describes. A list is
// never null, and a figure that there is none of always is.
type (
	jsonPlan struct {
		Version      int                `json:"version"`
		Kept         bool               `json:"kept"`
		Margin       map[string]float64 `json:"margin"`
		SurviveHost  bool               `json:"survive_host"`
		Applications []jsonApplication  `json:"applications"`
		Failures     []jsonFailure      `json:"failures"`
		jsonBill
		Utilization map[string]float64 `json:"utilization"`
		Savings     []jsonSaving       `json:"savings"`
		MoreLoad    *jsonAlternative   `json:"more_load"`
		Surviving   *jsonAlternative   `json:"surviving"`
		Moves       []jsonMove         `json:"moves"`
		Notes       []string           `json:"notes"`
	}
	jsonApplication struct {
		Name    string       `json:"name"`
		Verdict plan.Verdict `json:"verdict"`
		Why     string       `json:"why,omitempty"`
		jsonLatency
		Evidence  string                 `json:"evidence"`
		Path      []string               `json:"path"`
		SLAs      []jsonSLA              `json:"slas"`
		Time      map[string]*float64    `json:"time_ms"`
		Headroom  *float64               `json:"headroom"`
		AtLeast   bool                   `json:"headroom_at_least"`
		GivesWay  *jsonQueue             `json:"gives_way"`
		Operators map[string]string      `json:"operators"`
		Settings  map[string]jsonSetting `json:"settings"`
		Advice    []jsonAdvice           `json:"advice"`
	}
	jsonLatency struct {
		Latency    *float64 `json:"latency_ms"`
		SLA        *float64 `json:"sla_ms"`
		Percentile float64  `json:"percentile,omitempty"`
	}
	jsonSLA struct {
		End string `json:"end"`
		jsonLatency
	}
	jsonQueue struct {
		Kind string  `json:"kind"`
		Name string  `json:"name"`
		At   float64 `json:"at"`
	}
	jsonSetting struct {
		Replicas int      `json:"replicas"`
		Count    int      `json:"batch_count"`
		Within   *float64 `json:"batch_within_ms"`
	}
	jsonSaving struct {
		Change string  `json:"change"`
		Watts  float64 `json:"watts"`
		Cost   float64 `json:"cost_per_hour"`
	}
	jsonAdvice struct {
		jsonSaving
		Latency *float64 `json:"latency_ms"`
		Moves   int      `json:"moves"`
	}
	jsonFailure struct {
		Kind      string             `json:"kind"`
		Name      string             `json:"name"`
		Breaks    []string           `json:"breaks"`
		Mended    bool               `json:"mended"`
		Survived  bool               `json:"survived"`
		Unmended  []string           `json:"unmended"`
		Stranded  []string           `json:"stranded"`
		Pinned    []string           `json:"pinned"`
		TakenOver []string           `json:"taken_over"`
		Moves     int                `json:"moves"`
		Restarts  []jsonMove         `json:"restarts"`
		Needs     map[string]float64 `json:"needs"`
		Evidence  string             `json:"evidence"`
	}
	jsonBill struct {
		Hosts       []jsonKind `json:"hosts"`
		Spares      []string   `json:"spares"`
		Watts       float64    `json:"watts"`
		Rent        float64    `json:"rent_per_hour"`
		Electricity float64    `json:"electricity_per_hour"`
		Fees        float64    `json:"fees_per_hour"`
		Cost        float64    `json:"cost_per_hour"`
	}
	jsonKind struct {
		Kind  string   `json:"kind"`
		Names []string `json:"names"`
		Watts float64  `json:"watts"`
		Rent  float64  `json:"rent_per_hour"`
	}
	jsonAlternative struct {
		Holds bool `json:"holds"`
		*jsonBill
	}
	jsonMove struct {
		Application string `json:"application"`
		Operator    string `json:"operator"`
		From        string `json:"from"`
		To          string `json:"to"`
	}
)

// WriteJSON writes a plan in version 1 of its JSON format, which docs/plan-json.md describes.
func WriteJSON(w io.Writer, p *plan.Plan) error {
	busy := map[string]float64{}
	for _, host := range p.Hosts {
		for _, h := range append([]plan.Host{host}, host.Accelerators...) {
			busy[h.Name] = h.Utilization
		}
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(jsonPlan{
		Version: 1, Kept: p.Kept(), Margin: map[string]float64{"rate": p.Margin.Rate, "work": p.Margin.Work}, SurviveHost: p.SurviveHost,
		Applications: each(p.Applications, applicationToJSON), Failures: each(p.Failures, failureToJSON),
		jsonBill: *billToJSON(p.Bill), Utilization: busy, Savings: each(p.Savings, savingToJSON),
		MoreLoad: alternativeToJSON(p.MoreLoad), Surviving: alternativeToJSON(p.Surviving),
		Moves: each(p.Moves, moveToJSON), Notes: notNull(p.Notes),
	})
}

func applicationToJSON(app plan.Application) jsonApplication {
	out := jsonApplication{
		Name: app.Name, Verdict: app.Verdict, Why: app.Why, Evidence: basis(app.Simulated), Path: notNull(app.Path),
		jsonLatency: jsonLatency{milliseconds(app.Latency), milliseconds(app.SLA), app.Percentile},
		Operators:   map[string]string{}, Settings: map[string]jsonSetting{},
		SLAs: each(app.SLAs, func(e placement.SLAResult) jsonSLA {
			return jsonSLA{e.End, jsonLatency{milliseconds(e.Latency), milliseconds(e.SLA), e.Percentile}}
		}),
		Advice: each(app.Advice, func(a plan.Advice) jsonAdvice { return jsonAdvice{savingToJSON(a), milliseconds(a.Latency), a.Moves} }),
	}
	if app.Latency != latency.Never {
		out.Time = map[string]*float64{}
		for i, part := range parts(app.Breakdown) {
			out.Time[causes[i]] = milliseconds(part)
		}
	}
	if h := app.Headroom; h != nil {
		out.Headroom, out.AtLeast = &h.Share, h.Breaks == 0
		if h.Breaks > 0 {
			out.GivesWay = &jsonQueue{string(h.Queue.Kind), h.Queue.Name, h.Breaks}
		}
	} else if app.Verdict.Violated() {
		out.Headroom = new(float64)
	}
	for _, a := range app.Assignments {
		out.Operators[a.Operator] = a.Host
		if s := a.Setting; s != (placement.Setting{}) {
			out.Settings[declared(a.Operator)] = jsonSetting{s.Replicas, s.Count, milliseconds(s.Within)}
		}
	}
	return out
}

func failureToJSON(f plan.Failure) jsonFailure {
	needs := map[string]float64{}
	for _, offer := range f.Needs {
		needs[offer.Host] = float64(offer.Price)
	}
	return jsonFailure{
		Kind: string(f.Kind), Name: f.Name, Breaks: notNull(f.Breaks), Mended: f.Mended(), Survived: f.Survived(),
		Unmended: notNull(f.Unmended), Stranded: notNull(f.Stranded), Pinned: notNull(f.Pinned), TakenOver: notNull(f.TakenOver),
		Moves: f.Moves, Restarts: each(f.Restarts, moveToJSON), Needs: needs, Evidence: basis(f.Simulated),
	}
}

func billToJSON(b plan.Bill) *jsonBill {
	kinds := each(b.Kinds, func(k plan.Kind) jsonKind { return jsonKind{k.Name, k.Hosts, float64(k.Power), float64(k.Rent)} })
	return &jsonBill{kinds, notNull(b.Spares), float64(b.Power), float64(b.Rent), float64(b.Electricity), float64(b.Fees), float64(b.Cost())}
}

func alternativeToJSON(a *plan.Alternative) *jsonAlternative {
	switch {
	case a == nil:
		return nil
	case !a.Holds:
		return &jsonAlternative{}
	}
	return &jsonAlternative{true, billToJSON(a.Bill)}
}

func savingToJSON(a plan.Advice) jsonSaving {
	return jsonSaving{a.Change, float64(a.Power), float64(a.Cost)}
}

func moveToJSON(m search.Move) jsonMove { return jsonMove{m.Application, m.Operator, m.From, m.To} }

func milliseconds(d time.Duration) *float64 {
	if d == latency.Never {
		return nil
	}
	ms := float64(d) / float64(time.Millisecond)
	return &ms
}

func notNull(names []string) []string { return append([]string{}, names...) }
