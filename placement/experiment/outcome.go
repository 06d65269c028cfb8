package experiment

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/scenario"
	"github.com/edgesched/edgesched/placement/simulate"
	"github.com/edgesched/edgesched/topology"
)

// A Trial is what all placers made of one scenario.
type Trial struct {
	Seed      uint64
	Point     string  // on the [Axis], if there is one
	Occupancy float64 // as asked for, or zero
	Scenario  *scenario.Scenario
	Queueing  bool      // whether events wait in the model
	Outcomes  []Outcome // in the order of the placers

	size   size
	margin placement.Margin
}

// size is a scenario in figures.
type size struct {
	Switches     int     `json:"switches"`
	Links        int     `json:"links"`
	Hosts        int     `json:"hosts"`
	Applications int     `json:"applications"`
	Operators    int     `json:"operators"` // counting each replica
	CPUShare     float64 `json:"cpu_share"` // of the hosts' CPU, what the operators demand
}

// An Outcome is what one placer made of a scenario.
type Outcome struct {
	Placer  string
	Elapsed time.Duration // to place, routing included
	Err     error         // if not nil, the fields below are zero
	// Stopped is "timeout" or "interrupt" if the placement is only the best by then.
	Stopped string

	// Result is the placer's own, with the latencies that it claims. Evaluated and the Score
	// are the model's for the same assignments, so that no placer sets its own score.
	Result, Evaluated *placement.Result
	placement.Score
	Values map[string]float64 // of the metrics that apply, by name
	Notes  []string           // of the result, the simulation and the plays

	Bound  *placement.Score // from a [Bounder]
	Proven bool             // that no placement is better

	// Simulation is nil if none was asked for, if it was interrupted, or if it failed with
	// SimulationErr. RaisedSimulation is at the load of the margin, if there is one.
	Simulation, RaisedSimulation *simulate.Result
	SimulationErr                error

	// Played has a play of the Timeline for each controller.
	Played   []Play
	Timeline []scenario.Change

	admissions      // with Admit
	ownClaims  bool // whether the placer claims more or fewer SLAs than the model
}

func queues(model latency.Model) bool {
	_, ok := model.(latency.QueueModel)
	return ok
}

// Bound returns the best bound of the trial, or nil, and whether it is a proven optimum.
func (t Trial) Bound() (bound *placement.Score, proven bool) {
	for _, o := range t.Outcomes {
		if o.Bound != nil && !proven && (bound == nil || o.Proven || o.Bound.Compare(*bound) > 0) {
			bound, proven = o.Bound, o.Proven
		}
	}
	return bound, proven
}

func (t *Trial) describe(p *placement.Problem) {
	top := p.Topology()
	t.Queueing, t.margin = queues(p.Options().Latency), p.Options().Margin
	t.size = size{
		Switches: top.NumSwitches(), Links: top.NumLinks(), Hosts: top.NumHosts(),
		Applications: p.NumApplications(), Operators: p.NumOperators(),
	}
	var demand, capacity topology.MIPS
	for op := range placement.OperatorID(p.NumOperators()) {
		demand += p.Operator(op).CPU
	}
	for host := range top.Hosts() {
		capacity += top.Host(host).CPU
	}
	if capacity > 0 {
		t.size.CPUShare = tidy(demand / capacity)
	}
}

func (t Trial) model() string {
	if t.Queueing {
		return "queueing"
	}
	return "paper"
}

// slim returns the trial without what grows with its scenario.
func (t Trial) slim() Trial {
	t.Scenario, t.Outcomes = nil, slices.Clone(t.Outcomes)
	for i := range t.Outcomes {
		o := &t.Outcomes[i]
		o.Result, o.Evaluated, o.Simulation, o.RaisedSimulation, o.Timeline = nil, nil, nil, nil, nil
		o.Played = each(o.Played, func(p Play) Play { return Play{Controller: p.Controller, Err: p.Err, Values: p.Values} })
	}
	return t
}

// NoFit reports whether the placer failed for want of room.
func (o Outcome) NoFit() bool { return errors.As(o.Err, new(*placement.FitError)) }

// status names how a placer ended.
func (o Outcome) status() string {
	switch {
	case o.NoFit():
		return "no fit"
	case o.Err != nil:
		return "error"
	}
	return "placed"
}

// verdict is the worse of those of an application's simulations, or empty if there was none.
func (o Outcome) verdict(app int) placement.Verdict {
	if o.Simulation == nil {
		return ""
	}
	verdict := o.Simulation.Applications[app].Verdict
	if raised := cmp.Or(o.RaisedSimulation, o.Simulation).Applications[app].Verdict; verdict == placement.Held || raised.Violated() {
		return raised
	}
	return verdict
}
