package tune

import (
	"slices"
	"time"

	"github.com/edgesched/edgesched/placement"
)

// A bound is an application's SLA or, where its sinks and replies have their own, one of those.
type bound struct {
	app placement.ApplicationID
	end string
	sla time.Duration
}

// learn corrects each application's estimate by what a trial measured.
func (r *run) learn(from *Trial, round int) {
	p, bare := from.State.Problem(), from.uncorrected()
	estimates, _ := bare.Result() // Without them, an application's SLAs get one correction.
	for _, app := range r.counted(p) {
		expectedToHold := from.State.Latency(app) <= p.SLA(app)
		claimed, _ := from.claim(app)
		f := from.Judgment.Findings[app]
		if estimates == nil || estimates.Applications[app].SLAs == nil {
			r.base.Correct(app, r.factor(bound{app, "", p.SLA(app)}, bare.Latency(app), claimed, round, expectedToHold))
			continue
		}
		var factors []float64
		for _, e := range estimates.Applications[app].SLAs {
			measured := e.Latency
			if e.SLA == f.SLA && (f.Path == nil || e.End == f.Path[len(f.Path)-1]) { // The verdict is on this one.
				measured = placement.Rescale(claimed, p.SLA(app), e.SLA)
			} else if i := slices.IndexFunc(f.SLAs, func(m placement.SLAResult) bool { return m.End == e.End }); i >= 0 {
				measured = f.SLAs[i].Latency
			}
			factors = append(factors, r.factor(bound{app, e.End, e.SLA}, e.Latency, measured, round, expectedToHold))
		}
		r.base.CorrectSLAs(app, factors)
	}
}

// factor returns the correction for one SLA. It remembers what a miss called for, if that came as a surprise.
func (r *run) factor(b bound, estimate, claimed time.Duration, round int, expectedToHold bool) float64 {
	factor := correction(estimate, claimed) * (1 + caution*float64(round))
	if claimed > b.sla && expectedToHold {
		r.least[b] = max(r.least[b]*(1+caution), factor)
	}
	factor = max(factor, r.least[b])
	if claimed <= b.sla && estimate > 0 {
		// An SLA that held is no reason to move, but it may leave no room for more.
		factor = min(factor, float64(b.sla)/(float64(estimate)+1))
	}
	return factor
}
