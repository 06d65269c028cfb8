package tune

import (
	"slices"
	"time"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/search"
	"github.com/edgesched/edgesched/placement/simulate"
)

// A Trial is a placement, and how it fared in simulations.
type Trial struct {
	State    *placement.State
	Moves    []search.Move      // from the earlier placement, when re-placing
	Judgment *simulate.Judgment // nil if there was no time for one

	bare *placement.State
}

// uncorrected returns the placement with the model's own estimates.
func (t *Trial) uncorrected() *placement.State {
	if t.bare == nil {
		t.bare = t.State.Problem().Carry(t.State.Assignments())
	}
	return t.bare
}

// claim returns the latency that there is evidence for, as [placement.State.Latency] would give it.
func (t *Trial) claim(app placement.ApplicationID) (time.Duration, placement.Evidence) {
	p := t.State.Problem()
	switch {
	case t.Judgment == nil && recorded(p, app):
		return t.uncorrected().Latency(app), placement.NoEvidence
	case t.Judgment == nil || t.Judgment.Findings[app].Verdict == "":
		return t.uncorrected().Latency(app), placement.Estimated
	}
	f := t.Judgment.Findings[app]
	if f.Verdict == placement.Unknown && f.High < latency.Never {
		f.Latency = f.High
	}
	return placement.Rescale(f.Latency, f.SLA, p.SLA(app)), f.Evidence
}

func recorded(p *placement.Problem, app placement.ApplicationID) bool {
	return slices.ContainsFunc(p.Application(app).Sources, func(s placement.Source) bool { return s.Trace != nil })
}

// Corrections returns, by application, the factors that would have made the estimates right.
func (t *Trial) Corrections() map[string]float64 {
	p, factors := t.State.Problem(), map[string]float64{}
	for app := range p.Applications() {
		claimed, _ := t.claim(app)
		factors[p.Name(app)] = correction(t.uncorrected().Latency(app), claimed)
	}
	return factors
}

// correction returns the factor that would have made an estimate right, or 1 if there is none.
func correction(estimate, measured time.Duration) float64 {
	switch {
	case min(estimate, measured) <= 0 || estimate == latency.Never:
		return 1
	case measured == latency.Never: // It is so near to overload that the estimate cannot tell.
		return 4
	}
	return float64(measured) / float64(estimate)
}

// Complete gives a state of the same applications the trial's settings, hosts and claims.
func (t *Trial) Complete(s *placement.State) error {
	from := t.State.Problem()
	var changes []placement.Change
	for open := range from.OpenOperators() {
		changes = append(changes, placement.Configure(open.Application, open.Operator, open.Setting))
	}
	if changes != nil {
		if err := s.Apply(changes...); err != nil {
			return err
		}
	}
	CopyHosts(s, t.State)
	for app := range from.Applications() {
		own, _ := s.Problem().FindApplication(from.Name(app))
		claimed, evidence := t.claim(app)
		s.Claim(own, claimed, evidence)
	}
	return nil
}

// CopyHosts is for two states with the same operators and hosts.
func CopyHosts(to, from *placement.State) {
	for op := range placement.OperatorID(from.Problem().NumOperators()) {
		if host, placed := from.Host(op); placed {
			to.Assign(op, host)
		}
	}
}
