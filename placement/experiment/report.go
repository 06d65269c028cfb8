package experiment

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A Report is what an experiment found.
type Report struct {
	// Trials are by point, then occupancy, then seed. To save memory, those of a sweep have
	// no Scenario, and their outcomes no results, simulations, Timeline or History;
	// [Experiment.Progress] sees them whole.
	Trials []Trial
	Axis   string // the name of the experiment's, if it has one

	experiment Experiment // with its defaults filled in
	sweep      bool
}

// IsSweep reports whether the experiment had several trials, even if only one finished.
func (r *Report) IsSweep() bool { return r.sweep || len(r.Trials) != 1 }

// Failures joins the errors of the placers, simulations and plays, each under its
// placer's name. It leaves out the end of the context, which [Experiment.Run]
// reports, and in a sweep a failure to fit, which is a finding.
func (r *Report) Failures() error {
	var faults []error
	add := func(t Trial, name string, err error) {
		if err == nil || isInterruption(err) {
			return
		}
		// The name comes once, whether or not the placer's error has it.
		err = reworded{name + ": " + strings.TrimPrefix(err.Error(), name+": "), err}
		if r.IsSweep() {
			err = fmt.Errorf("%s: %w", r.name(t), err)
		}
		faults = append(faults, err)
	}
	for _, t := range r.Trials {
		for _, o := range t.Outcomes {
			if !r.IsSweep() || !o.NoFit() {
				add(t, o.Placer, errors.Join(o.Err, o.SimulationErr))
			}
			for _, p := range o.Played {
				add(t, o.Placer+" with "+p.Controller, p.Err)
			}
		}
	}
	return errors.Join(faults...)
}

// name tells a trial from the others of a sweep, as "hosts 50, seed 3".
func (r *Report) name(t Trial) string {
	return fmt.Sprint(r.at(t.Point, ", "), "seed ", t.Seed)
}

// at names a point on the axis and adds a separator, or is empty if there is no axis.
func (r *Report) at(point, separator string) string {
	if r.Axis == "" {
		return ""
	}
	return oneLine(r.Axis) + " " + point + separator
}

// Metrics returns the metrics that figures show, of the plays or else of the placements.
func (r *Report) Metrics(ofPlays bool) []Metric { return r.shown(inFigure, ofPlays) }

// shown returns the metrics for one output that have a value in some trial.
func (r *Report) shown(in where, ofPlays bool) (shown []Metric) {
	for _, m := range r.experiment.metrics(ofPlays) {
		isIn := func(values map[string]float64) bool {
			v, ok := values[m.Name]
			return ok && (m.shown&unlessZero == 0 || m.cell(&Estimate{Mean: v}, "") != m.cell(&Estimate{}, ""))
		}
		hasIt := func(o Outcome) bool {
			return !ofPlays && isIn(o.Values) || ofPlays && slices.ContainsFunc(o.Played, func(p Play) bool { return isIn(p.Values) })
		}
		if m.shown&in != 0 && r.someOutcome(hasIt) {
			shown = append(shown, m)
		}
	}
	return shown
}

func (r *Report) someOutcome(is func(Outcome) bool) bool {
	return slices.ContainsFunc(r.Trials, func(t Trial) bool { return slices.ContainsFunc(t.Outcomes, is) })
}
