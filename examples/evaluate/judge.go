package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement"
)

const example = `{"assignments": [{"application": "…", "operator": "…", "host": "…"}]}`

type (
	assignment struct {
		Application string `json:"application"`
		Operator    string `json:"operator"`
		Host        string `json:"host"`
	}
	verdict struct {
		Feasible     bool          `json:"feasible"`
		Excess       float64       `json:"excess"`
		Violations   int           `json:"violations"`
		Power        float64       `json:"power_w"`
		Cost         *float64      `json:"cost_per_hour,omitempty"` // nil if nothing has a price
		Applications []application `json:"applications"`
	}
	application struct {
		Name    string   `json:"name"`
		SLA     float64  `json:"sla_ms"`
		Latency *float64 `json:"latency_ms"` // nil if endless
	}
)

// A judge scores one request after another.
type judge struct {
	problem *placement.Problem
	names   []string // of the applications
	priced  bool     // whether a host or electricity has a price
	// Both lists are reused, to spare the garbage collector.
	decoded     []assignment
	assignments []placement.Assignment
}

func newJudge(p *placement.Problem) *judge {
	j := &judge{problem: p, names: applicationNames(p), priced: p.Options().Electricity != 0, decoded: make([]assignment, p.NumOperators())}
	for host := range p.Topology().Hosts() {
		j.priced = j.priced || p.Topology().Host(host).Price > 0
	}
	return j
}

func applicationNames(p *placement.Problem) (names []string) {
	for app := range p.Applications() {
		names = append(names, p.Application(app).Name)
	}
	return names
}

func (j *judge) decide(line []byte) (*verdict, error) {
	if err := j.parse(line); err != nil {
		return nil, err
	}
	p := j.problem
	s, err := p.State(j.assignments)
	if err != nil {
		return nil, err
	}
	v := &verdict{Excess: s.TotalExcess(), Applications: make([]application, p.NumApplications())}
	for app := range p.Applications() {
		for op := range s.Unplaced(app) { // It would count as free, and flatter the score.
			return nil, fmt.Errorf("%s/%s has no host", j.names[app], p.Operator(op).Name)
		}
		v.Applications[app] = application{Name: j.names[app], SLA: milliseconds(p.SLA(app))}
		if d := s.Latency(app); d != latency.Never {
			ms := milliseconds(d)
			v.Applications[app].Latency = &ms
		}
	}
	score := s.Score()
	v.Feasible, v.Violations, v.Power = v.Excess == 0, score.Violations, float64(score.Power)
	if j.priced {
		cost := float64(max(s.Rent(), score.Bill)) // A bill includes the rent.
		v.Cost = &cost
	}
	return v, nil
}

func (j *judge) parse(line []byte) error {
	if len(line) > maxLine {
		return fmt.Errorf("longer than the limit of %d MiB", maxLine>>20)
	}
	clear(j.decoded) // A field that this line lacks must not be the last line's.
	request := struct {
		Version     float64      `json:"version"` // A placement file has one.
		Assignments []assignment `json:"assignments"`
	}{1, j.decoded[:0]}
	var wrong *json.UnmarshalTypeError
	switch err := json.Unmarshal(bytes.TrimPrefix(line, []byte("\ufeff")), &request); {
	case request.Version != 1:
		return fmt.Errorf("the placement has format version %v, and this release reads version 1", request.Version)
	case errors.As(err, &wrong):
		return fmt.Errorf("unexpected %s before byte %d; want %s", wrong.Value, wrong.Offset+1, example)
	case err != nil:
		return fmt.Errorf("not one line of JSON: %w", err)
	case len(request.Assignments) == 0 && !bytes.Contains(line, []byte(`"assignments"`)):
		return errors.New("no assignments; want " + example)
	}
	j.assignments = j.assignments[:0]
	for _, a := range request.Assignments {
		j.assignments = append(j.assignments, placement.Assignment{Application: a.Application, Operator: a.Operator, Host: a.Host})
	}
	return nil
}

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }
