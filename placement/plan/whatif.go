package plan

import (
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/internal/evidence"
	"github.com/edgesched/edgesched/placement/search"
)

const noApplication placement.ApplicationID = -1

// derive returns the problem after a change, with as many replicas as before. The
// applications that do not run stay down, but for one.
func (pl *planner) derive(revive placement.ApplicationID, change func(*placement.Draft)) (*placement.Problem, error) {
	return pl.problem.Derive(func(d *placement.Draft) {
		d.KeepSettings()
		for id, why := range pl.stopped {
			if why != nil && placement.ApplicationID(id) != revive {
				d.TakeDown(pl.plan.Applications[id].Name, why)
			}
		}
		change(d)
	})
}

// A whatIf follows the plan's placement into a changed problem: a failure, or a
// change that may be advice.
type whatIf struct {
	*planner
	changed *placement.Problem
	patient placement.ApplicationID // whose SLA the change is to mend, if any
	// mostSimulated is how many applications it may simulate at once. Past that it
	// relies on corrected estimates, and sets estimated.
	mostSimulated int
	estimated     bool
	// By application, as last judged:
	factors   []float64 // that make the estimate right
	latencies []time.Duration
}

func (pl *planner) whatIf(patient placement.ApplicationID, change func(*placement.Draft)) (*whatIf, error) {
	changed, err := pl.derive(patient, change)
	w := &whatIf{planner: pl, changed: changed, patient: patient, mostSimulated: math.MaxInt, latencies: make([]time.Duration, len(pl.estimates))}
	for id, app := range pl.plan.Applications {
		w.factors = append(w.factors, evidence.Correction(pl.estimates[id], app.Latency))
	}
	return w, err
}

// mustHold reports whether an application's SLA counts. The others need only run.
func (w *whatIf) mustHold(app placement.ApplicationID) bool {
	verdict := w.plan.Applications[app].Verdict
	return app == w.patient || verdict == Held || verdict == Unknown
}

// broken returns the applications that are worse off in s than in the plan, and the
// patient if it is not mended.
func (w *whatIf) broken(ctx context.Context, s *placement.State) (broken []placement.ApplicationID, _ error) {
	moved := w.moved(s)
	var touched []placement.ApplicationID
	for app := range w.changed.Applications() {
		estimate, before := s.Latency(app), w.plan.Applications[app]
		w.latencies[app] = min(latency.Of(estimate)*latency.Seconds(w.factors[app]), latency.Of(latency.Never)).Duration()
		// Simulating again what has hardly changed would only let chance overturn its verdict.
		same := app != w.patient && !moved[before.Name] && float64(estimate) <= 1.005*float64(w.estimates[app])
		switch {
		case estimate == latency.Never:
			w.latencies[app] = latency.Never
		case same:
			w.latencies[app] = before.Latency
		case w.mustHold(app):
			touched = append(touched, app)
		}
	}
	if err := w.remeasure(ctx, s, touched); err != nil {
		return nil, err
	}
	for app := range w.changed.Applications() {
		before := w.plan.Applications[app]
		stops := s.Problem().Down(app) != nil && w.stopped[app] == nil || w.latencies[app] == latency.Never && before.Latency < latency.Never
		if stops || w.mustHold(app) && w.latencies[app] > before.SLA {
			broken = append(broken, app)
		}
	}
	return broken, nil
}

// moved marks the applications, by name, with an operator that is not where the plan has it.
func (w *whatIf) moved(s *placement.State) map[string]bool {
	planned, moved := map[placement.Assignment]bool{}, map[string]bool{}
	for _, a := range w.assignments {
		planned[a] = true
	}
	for _, a := range s.Assignments() {
		moved[a.Application] = moved[a.Application] || !planned[a]
	}
	return moved
}

// remeasure replaces the corrected estimates of some applications by simulated latencies.
func (w *whatIf) remeasure(ctx context.Context, s *placement.State, apps []placement.ApplicationID) error {
	if len(evidence.Neighbors(s, apps)) > w.mostSimulated {
		w.estimated = true
		return nil
	}
	findings, err := evidence.Probe(ctx, s, apps, w.Seed)
	for app, found := range findings {
		sla := w.changed.SLA(app)
		if found.Inconclusive(sla) && app != w.patient {
			w.estimated = true // Advice must be shown to work, so the patient gets no such benefit.
			continue
		}
		w.latencies[app] = found.Bound()
		if w.latencies[app] > sla {
			const caution = 1.03 // The next placement will be picked for looking good.
			w.factors[app] = max(w.factors[app], caution*evidence.Correction(s.Latency(app), w.latencies[app]))
		}
	}
	return err
}

// A repair is the outcome of re-placing.
type repair struct {
	state  *placement.State
	moves  int
	broken []placement.ApplicationID
}

// replace searches and judges in turn, until nothing is broken that the search
// expected to hold. It returns nil if the operators do not fit, or if the patient is
// beyond help.
func (w *whatIf) replace(ctx context.Context) (best *repair, _ error) {
	const rounds = 3
	for round := range uint64(rounds) {
		replaced, err := search.Placer{Seed: w.Seed + round}.ReplaceFrom(ctx, w.start(), w.assignments, nil)
		if noFit := new(placement.FitError); errors.As(err, &noFit) {
			return best, nil
		} else if err != nil {
			return nil, err
		}
		r := &repair{state: w.changed.Carry(replaced.Result.Assignments()), moves: len(replaced.Moves)}
		if w.hopeless(r.state) {
			return best, nil
		}
		r.broken, err = w.broken(ctx, r.state)
		if err != nil {
			return nil, err
		}
		if best == nil || len(r.broken) < len(best.broken) {
			best = r
		}
		if !slices.ContainsFunc(r.broken, func(app placement.ApplicationID) bool { return replaced.Result.Applications[app].Slack >= 0 }) {
			break
		}
	}
	return best, nil
}

// start returns the state for a search to complete: with what has been measured, and
// with the applications whose SLAs do not count left where they are, if they can be.
func (w *whatIf) start() *placement.State {
	s, planned := placement.NewState(w.changed), w.changed.Carry(w.assignments)
	for app := range w.changed.Applications() {
		if w.mustHold(app) {
			s.Correct(app, w.factors[app])
			continue
		}
		const neverLate = 1e-9
		s.Correct(app, neverLate)
		for op := range w.changed.Operators(app) {
			if host, placed := planned.Host(op); placed && w.estimates[app] == latency.Never && planned.Fits(op, host) {
				s.Assign(op, host)
			}
		}
	}
	return s
}

// hopeless reports whether the estimate shows that s is not worth simulating: the
// patient is no better off, or still far from its SLA.
func (w *whatIf) hopeless(s *placement.State) bool {
	if w.patient == noApplication {
		return false
	}
	estimate, before := s.Latency(w.patient), w.plan.Applications[w.patient]
	return before.Verdict == Missed && estimate >= w.estimates[w.patient] ||
		float64(estimate)*min(w.factors[w.patient], 1) > 1.25*float64(before.SLA)
}

func (pl *planner) names(apps []placement.ApplicationID) (names []string) {
	for _, app := range apps {
		names = append(names, pl.plan.Applications[app].Name)
	}
	return names
}
