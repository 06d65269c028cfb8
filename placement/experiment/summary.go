package experiment

import (
	"gonum.org/v1/gonum/stat"

	"github.com/edgesched/edgesched/placement/internal/confidence"
)

// A Level sums up the trials at one point of the axis and one occupancy.
type Level struct {
	Point     string
	Occupancy float64
	CPUShare  float64 // what the operators demand of all CPU, on average
	Runs      int
	Placers   []Summary

	_ struct{}
}

// A Summary is how one placer fared over the runs of a level, or one controller from that
// placer's placements.
type Summary struct {
	Placer, Controller string
	// Placed, NoFit and Errors count the runs that ended in each way. A controller has only
	// Placed, which counts the plays that it finished.
	Placed, NoFit, Errors int

	// Means are of the runs that were Placed, by the names of the metrics. Differences are from
	// the first placer, or from its first controller. They are taken scenario by scenario,
	// which removes the spread between scenarios.
	Means, Differences map[string]*Estimate
	// Those of the two metrics that rank placements also have fields.
	Violations, ViolationsDifference, Power, PowerDifference *Estimate

	Played []Summary // a placer's, for each controller

	_ struct{}
}

// An Estimate is a mean with its 95% confidence interval, by Student's t.
type Estimate struct {
	Mean   float64
	Margin *float64 // half the interval; nil for a single value
}

// Levels sums up the trials, by point and occupancy.
func (r *Report) Levels() (levels []Level) {
	for trials := r.Trials; len(trials) > 0; {
		runs := 1
		for runs < len(trials) && trials[runs].Point == trials[0].Point && trials[runs].Occupancy == trials[0].Occupancy {
			runs++
		}
		levels, trials = append(levels, r.level(trials[:runs])), trials[runs:]
	}
	return levels
}

func (r *Report) level(trials []Trial) Level {
	level := Level{Point: trials[0].Point, Occupancy: trials[0].Occupancy, Runs: len(trials)}
	level.CPUShare = tidy(stat.Mean(each(trials, func(t Trial) float64 { return t.size.CPUShare }), nil))
	for i, placer := range r.experiment.Placers {
		s := r.summarize(trials, row{i, noController})
		s.Placer, s.NoFit = placer.Name, countIf(trials, func(t Trial) bool { return t.Outcomes[i].NoFit() })
		s.Errors = len(trials) - s.Placed - s.NoFit
		for k, controller := range r.experiment.Controllers {
			played := r.summarize(trials, row{i, k})
			played.Placer, played.Controller = placer.Name, controller.Name
			s.Played = append(s.Played, played)
		}
		level.Placers = append(level.Placers, s)
	}
	return level
}

// A row is a placer, or one of its controllers, by their indexes.
type row struct{ placer, controller int }

const noController = -1

// values returns nil if the row has no figures in a trial.
func (at row) values(t Trial) map[string]float64 {
	switch o := t.Outcomes[at.placer]; {
	case at.controller == noController:
		return o.Values
	case o.Err == nil:
		return o.Played[at.controller].Values
	}
	return nil
}

func (r *Report) summarize(trials []Trial, at row) Summary {
	s := Summary{Means: map[string]*Estimate{}, Differences: map[string]*Estimate{}}
	s.Placed = countIf(trials, func(t Trial) bool { return at.values(t) != nil })
	first := row{0, min(at.controller, 0)}
	for _, m := range r.experiment.metrics(at.controller != noController) {
		var values, differences []float64
		for _, t := range trials {
			if value, ok := at.values(t)[m.Name]; ok {
				values = append(values, value)
				if base, ok := first.values(t)[m.Name]; ok && at != first {
					differences = append(differences, value-base)
				}
			}
		}
		if values != nil {
			s.Means[m.Name] = m.estimate(values)
		}
		if differences != nil {
			s.Differences[m.Name] = m.estimate(differences)
		}
	}
	s.Violations, s.ViolationsDifference = s.Means["violations"], s.Differences["violations"]
	s.Power, s.PowerDifference = s.Means["power_w"], s.Differences["power_w"]
	return s
}

func (m Metric) estimate(values []float64) *Estimate {
	mean := stat.Mean(values, nil)
	e := &Estimate{Mean: m.round(mean)}
	if len(values) > 1 && finite(mean) {
		margin := m.round(confidence.Margin(values, mean))
		e.Margin = &margin
	}
	return e
}
