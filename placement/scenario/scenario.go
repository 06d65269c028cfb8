package scenario

import (
	"cmp"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/topology"
)

// A Scenario is a network and the applications to place on it. It is plain
// data: change what you like, and [Scenario.Problem] checks it.
type Scenario struct {
	Description  string // free text for people
	Network      topology.Spec
	Applications []placement.Application
	// Latency is the model to judge placements by. Nil means [latency.Queueing], and [Read]
	// always fills it in. A file can hold that model and [latency.Paper].
	Latency latency.Model
	// Electricity is its price, as in [placement.Options].
	Electricity topology.Tariff
	// Margin asks for placements that also hold at a higher load, as in [placement.Options].
	Margin placement.Margin
	// SurviveHost asks for a design that keeps every SLA after the loss of any one host, as in [placement.Options].
	SurviveHost bool
	// Timeline is what happens when the scenario is played; see [Scenario.Changes]. Placers do not see it.
	Timeline []Change
	// Notes say what [Read] had to assume, a line each, to show to the user. [Write] leaves them out.
	Notes []string

	_ struct{}
}

// Problem checks the scenario and builds its problem, on a new topology that has
// no route cached. Where the options, which may be nil, leave Latency,
// Electricity, Margin or SurviveHost unset, the scenario's own apply. A mistake that many
// items share is reported once.
func (s *Scenario) Problem(options *placement.Options) (*placement.Problem, error) {
	top, err := topology.New(s.Network)
	if err != nil {
		return nil, foldRepeats(err)
	}
	o := *cmp.Or(options, &placement.Options{})
	if o.Latency == nil {
		o.Latency = s.Latency
	}
	o.Electricity, o.Margin = cmp.Or(o.Electricity, s.Electricity), cmp.Or(o.Margin, s.Margin)
	o.SurviveHost = o.SurviveHost || s.SurviveHost
	problem, err := placement.NewProblem(top, s.Applications, &o)
	return problem, foldRepeats(err)
}
