package plan

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/internal/tune"
	"github.com/edgesched/edgesched/placement/search"
	"github.com/edgesched/edgesched/placement/simulate"
)

// A whatIf follows a design into a changed problem: a failure, or a change that may be advice.
type whatIf struct {
	*design
	changed *placement.Problem
	from    []placement.Assignment // the design's, under the names that the changed problem has
	target  string                 // the application whose SLA the change is to mend, if any
	share   float64                // of a quick simulation's effort
}

// whatIf keeps down the applications that do not run, but for the target.
func (d *design) whatIf(target string, changes ...placement.Change) (*whatIf, error) {
	changed, err := d.fixed.Derive(func(draft *placement.Draft) {
		draft.Apply(changes...)
		for app := range d.fixed.Applications() {
			name := d.fixed.Name(app)
			if name != target && !slices.ContainsFunc(d.assignments, func(a placement.Assignment) bool { return a.Application == name }) {
				draft.TakeDown(name, errors.New(d.findings[app].Why))
			}
		}
	})
	return &whatIf{design: d, changed: changed, from: d.assignments, target: target, share: 1}, err
}

func (w *whatIf) counts(app placement.ApplicationID) bool {
	return w.mustHold(app) || w.fixed.Name(app) == w.target
}

func (w *whatIf) tuner() tune.Tuner {
	return tune.Tuner{Rounds: 3, Worth: w.promising, Judge: simulate.JudgeOptions{Seed: w.Seed, Effort: w.share * cmp.Or(w.Effort, 1), Quick: true, Earlier: w.judgment}}
}

// An outcome is a placement in the changed problem, and how it fares.
type outcome struct {
	*tune.Trial
	broken    []string // the applications that are worse off than in the design, and the target if it is not mended
	estimated bool     // some of that rests on an estimate, for want of events
}

// asIs returns the outcome if nothing is moved.
func (w *whatIf) asIs(ctx context.Context) (*outcome, error) {
	s, err := running(w.changed, w.from)
	if err != nil {
		return nil, err
	}
	t := w.tuner()
	t.Judge.Applications = []placement.ApplicationID{}
	for app := range w.changed.Applications() {
		if w.counts(app) {
			t.Judge.Applications = append(t.Judge.Applications, app)
		}
	}
	trial, err := t.Verify(ctx, s)
	if err != nil {
		return nil, err
	}
	return w.assess(trial), nil
}

func (w *whatIf) assess(t *tune.Trial) *outcome {
	o, p := &outcome{Trial: t}, t.State.Problem()
	for app := range p.Applications() {
		before, f, name := w.findings[app], t.Judgment.Findings[app], p.Name(app)
		breaks := false
		switch {
		case p.Down(app) != nil:
			breaks = before.Verdict != Down || name == w.target
		case !w.counts(app):
			breaks = before.Latency < latency.Never && t.State.Latency(app) == latency.Never
		case f.Verdict != Unknown || name == w.target: // Advice must be shown to work.
			breaks = f.Verdict != Held
		case f.Evidence == placement.Simulated: // It is within a few percent of its SLA.
			breaks = f.Measured > f.SLA
		default:
			breaks, o.estimated = float64(f.Latency)*w.corrections[name] > float64(f.SLA), true
		}
		if breaks {
			o.broken = append(o.broken, name)
		}
	}
	return o
}

// replace moves what it takes. The outcome is nil if the operators do not fit, or if no placement is worth simulating.
func (w *whatIf) replace(ctx context.Context) (*outcome, error) {
	s, planned := placement.NewState(w.changed), carry(w.changed, w.from)
	for app := range w.changed.Applications() {
		// One that is overloaded as planned would outrank all else, so it stays where it is.
		for op := range w.changed.Operators(app) {
			if host, placed := planned.Host(op); placed && !w.counts(app) && w.findings[app].Latency == latency.Never && planned.Fits(op, host) {
				s.Assign(op, host)
			}
		}
	}
	t := w.tuner()
	t.Steps = max(8000, 20*w.changed.NumOperators())
	return w.search(ctx, t, s, search.ReplaceOptions{})
}

// restart moves nothing that still has its host, and starts the rest at the least expense.
func (w *whatIf) restart(ctx context.Context) (*outcome, error) {
	const stepsForEach = 400
	s, t := carry(w.changed, w.from), w.tuner()
	if s.TotalExcess() > 0 {
		return nil, nil // The replicas that took over do not fit.
	}
	t.Steps = stepsForEach * (2 + len(unplaced(s)))
	return w.search(ctx, t, s, search.ReplaceOptions{SavePower: true})
}

func (w *whatIf) search(ctx context.Context, t tune.Tuner, s *placement.State, options search.ReplaceOptions) (*outcome, error) {
	options.Waive = []string{}
	for app := range w.changed.Applications() {
		if name := w.changed.Name(app); w.counts(app) {
			s.Correct(app, w.corrections[name])
		} else {
			options.Waive = append(options.Waive, name)
		}
	}
	trial, err := t.Replace(ctx, s, w.from, options)
	if noFit := new(*placement.FitError); errors.As(err, noFit) || err == nil && trial == nil {
		return nil, nil
	}
	if err != nil || trial.Judgment == nil {
		return nil, cmp.Or(err, ctx.Err())
	}
	return w.assess(trial), nil
}

// promising reports whether, by the estimate, every SLA that counts is kept or nearly so.
func (w *whatIf) promising(s *placement.State) bool {
	const farOff = 1.25
	p := s.Problem()
	for app := range p.Applications() {
		// Its correction may be that of a placement near overload, which says little of this one.
		if w.counts(app) && p.Down(app) == nil && float64(s.Latency(app))/max(w.corrections[p.Name(app)], 1) > farOff*float64(p.SLA(app)) {
			return false
		}
	}
	return true
}

// better returns the outcome that leaves less broken, and the first on a tie. Either may be nil.
func better(a, b *outcome) *outcome {
	if a == nil || b != nil && len(b.broken) < len(a.broken) {
		return b
	}
	return a
}
