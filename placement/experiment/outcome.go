package experiment

import (
	"errors"
	"slices"
	"time"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/scenario"
	"github.com/edgesched/edgesched/placement/simulate"
	"github.com/edgesched/edgesched/topology"
)

// An Outcome is what one placer made of a scenario.
type Outcome struct {
	Placer  string
	Elapsed time.Duration // to place, routing included
	Err     error         // if not nil, the fields below are zero
	// Stopped is "timeout" or "interrupt" if the placement is only the best by then.
	Stopped string

	// The Score and the figures below it are the model's for the assignments, whatever
	// the placer claims.
	placement.Score
	Cost      topology.Price // the hosts' rent, and electricity if it has a price
	HostsUsed int
	// Overloads counts the links that are offered more than they carry or, under
	// the queueing model, all queues that grow without end.
	Overloads int
	// MeanLatency is over the applications, and [latency.Never] if one's is endless.
	MeanLatency time.Duration
	// MeanHolding is the part of that in buffers, windows and batches.
	MeanHolding time.Duration
	Notes       []string // of the result, the simulation and the plays

	// Result is the placer's own, with the latencies that it claims. Claimed counts the
	// SLAs that hold by those, less any whose evidence is unknown. It is nil if the
	// placer claims no more and no less than the model.
	Result  *placement.Result
	Claimed *int

	Bound  *placement.Score // from a [Bounder]
	Proven bool             // that no placement is better

	// Held counts the SLAs that held in the Simulation. Both are nil if none was
	// asked for, if it was interrupted, or if it failed with SimulationErr.
	// With a margin, an SLA must also have held in the RaisedSimulation.
	Held                         *int
	Simulation, RaisedSimulation *simulate.Result
	SimulationErr                error

	// Played has a play of the Timeline for each controller.
	Played   []Play
	Timeline []scenario.Change

	_ struct{}
}

// The values of Outcome.Stopped.
const (
	byTimeout   = "timeout"
	byInterrupt = "interrupt"
)

// NoFit reports whether the placer failed for want of room.
func (o Outcome) NoFit() bool {
	var fit *placement.FitError
	return errors.As(o.Err, &fit)
}

// judge scores the result's assignments afresh, since a placer can correct its own latencies.
func (o *Outcome) judge(p *placement.Problem) error {
	r, err := placement.Evaluate(p, o.Result.Assignments())
	if err != nil {
		return err
	}
	o.Score, o.Cost, o.Overloads = r.Score, max(r.Rent, r.Bill), len(r.OverloadedLinks)
	if queues(p.Options().Latency) {
		o.Overloads = len(r.Overloaded)
	}
	for _, host := range r.Hosts {
		o.HostsUsed += min(host.Tenants, 1)
	}
	o.MeanLatency = meanOf(r.Applications, func(app placement.ApplicationResult) time.Duration { return app.Latency })
	o.MeanHolding = meanOf(r.Applications, func(app placement.ApplicationResult) time.Duration { return app.Breakdown.Holding })
	o.note(o.Result.Notes...)

	claimed := 0
	for _, app := range o.Result.Applications {
		if app.Slack >= 0 && app.Evidence != placement.NoEvidence {
			claimed++
		}
	}
	if claimed != len(r.Applications)-r.Violations {
		o.Claimed = &claimed
	}
	return nil
}

// The verdicts on a simulated SLA.
const (
	slaHeld    = "held"
	slaBroken  = "broken"
	slaUnknown = "unknown"
)

// verdict is the worst of an application's simulations, or empty if there was none.
func (o Outcome) verdict(app int) string {
	if o.Simulation == nil {
		return ""
	}
	verdict := slaHeld
	for _, run := range []*simulate.Result{o.Simulation, o.RaisedSimulation} {
		switch {
		case run == nil || run.Applications[app].Held:
		case run.Applications[app].Unknown:
			verdict = slaUnknown
		default:
			return slaBroken
		}
	}
	return verdict
}

// meanOf is [latency.Never] if one of the times is.
func meanOf(apps []placement.ApplicationResult, of func(placement.ApplicationResult) time.Duration) time.Duration {
	var mean latency.Seconds
	for _, app := range apps {
		if of(app) == latency.Never {
			return latency.Never
		}
		mean += latency.Of(of(app)) / latency.Seconds(len(apps))
	}
	return mean.Duration()
}

// note adds those notes that the outcome lacks.
func (o *Outcome) note(notes ...string) {
	for _, note := range notes {
		if !slices.Contains(o.Notes, note) {
			o.Notes = append(o.Notes, note)
		}
	}
}
