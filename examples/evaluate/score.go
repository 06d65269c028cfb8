package main

import (
	"fmt"
	"time"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement"
)

type (
	score struct {
		Feasible     bool          `json:"feasible"`
		Excess       float64       `json:"excess"`
		Violations   int           `json:"violations"`
		Power        float64       `json:"power_w"`
		Cost         *float64      `json:"cost_per_hour,omitempty"` // nil if nothing has a price
		Fees         float64       `json:"fees_per_hour,omitempty"`
		Applications []application `json:"applications"`
		Settings     []operator    `json:"settings,omitempty"`
	}
	application struct {
		Name string `json:"name"`
		sla
		SLAs []sla `json:"slas,omitempty"`
	}
	sla struct {
		End     string   `json:"end,omitempty"`
		SLA     *float64 `json:"sla_ms"`
		Latency *float64 `json:"latency_ms"`
	}
	operator struct {
		Application string  `json:"application"`
		Operator    string  `json:"operator"`
		Setting     setting `json:"setting,omitzero"` // as in a placement file
	}
	setting struct {
		Replicas int    `json:"replicas"`
		Count    int    `json:"count,omitempty"`
		Within   string `json:"within,omitempty"`
	}
)

// scoreOf makes the whole result, which takes longer, only if sinks have SLAs of their own.
func scoreOf(p *placement.Problem, assignments []placement.Assignment, sinksHaveSLAs bool) (*score, error) {
	s, err := p.State(assignments)
	if err != nil {
		return nil, err
	}
	p = s.Problem() // It has the assignments' settings.
	total := s.Score()
	out := &score{Excess: s.TotalExcess(), Violations: total.Violations, Power: float64(total.Power), Fees: float64(s.Fees()), Applications: []application{}}
	if out.Feasible = out.Excess == 0; p.Billed() {
		out.Cost = (*float64)(&total.Bill)
	}
	for app := range p.Applications() {
		for op := range s.Unplaced(app) { // It would count as free, and flatter the score.
			return nil, fmt.Errorf("%s/%s has no host", p.Name(app), p.Operator(op).Name)
		}
		out.Applications = append(out.Applications, application{Name: p.Name(app), sla: sla{"", milliseconds(p.SLA(app)), milliseconds(s.Latency(app))}})
	}
	for open := range p.OpenOperators() {
		chosen := setting{Replicas: open.Setting.Replicas, Count: open.Setting.Count}
		if chosen.Count > 0 {
			chosen.Within = open.Setting.Within.String()
		}
		out.Settings = append(out.Settings, operator{open.Application, open.Operator, chosen})
	}
	if !out.Feasible || !sinksHaveSLAs {
		return out, nil
	}
	result, err := s.Result()
	if err != nil {
		return nil, err
	}
	for i, app := range result.Applications {
		for _, own := range app.SLAs {
			out.Applications[i].SLAs = append(out.Applications[i].SLAs, sla{own.End, milliseconds(own.SLA), milliseconds(own.Latency)})
		}
	}
	return out, nil
}

// milliseconds is nil for an endless time.
func milliseconds(d time.Duration) *float64 {
	if d == latency.Never {
		return nil
	}
	ms := float64(d) / float64(time.Millisecond)
	return &ms
}
