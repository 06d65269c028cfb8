package comparison

import (
	"math"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// A Level sums up the trials at one occupancy.
type Level struct {
	Occupancy float64   `json:"occupancy,omitempty"`
	CPUShare  float64   `json:"cpu_share"` // the mean
	Runs      int       `json:"runs"`
	Placers   []Summary `json:"placers"`
}

// A Summary is how one placer fared over many trials. Its estimates cover those
// in which it placed, and are nil if there were none.
type Summary struct {
	Placer     string    `json:"placer"`
	Placed     int       `json:"placed"`
	NoFit      int       `json:"no_fit"`
	Errors     int       `json:"errors"`
	Violations *Estimate `json:"violations,omitempty"`
	Power      *Estimate `json:"power_w,omitempty"`
	Seconds    *Estimate `json:"seconds,omitempty"`
	// The differences from the first placer are taken scenario by scenario, over
	// those that both placed, which removes the spread between scenarios.
	ViolationsDifference *Estimate `json:"violations_difference,omitempty"`
	PowerDifference      *Estimate `json:"power_difference_w,omitempty"`
}

// An Estimate is a mean with its 95% confidence interval, by Student's t.
type Estimate struct {
	Mean   float64  `json:"mean"`
	Margin *float64 `json:"margin,omitempty"` // half the interval; nil for a single value
}

// Summarize sums up the trials of a sweep.
func Summarize(trials []Trial) (levels []Level) {
	for len(trials) > 0 {
		level := Level{Occupancy: trials[0].Occupancy}
		for level.Runs < len(trials) && trials[level.Runs].Occupancy == level.Occupancy {
			level.CPUShare += trials[level.Runs].Size.CPUShare
			level.Runs++
		}
		level.CPUShare = tidy(level.CPUShare / float64(level.Runs))
		for i := range trials[0].Outcomes {
			level.Placers = append(level.Placers, summarize(trials[:level.Runs], i))
		}
		levels, trials = append(levels, level), trials[level.Runs:]
	}
	return levels
}

func summarize(trials []Trial, placer int) Summary {
	s := Summary{Placer: trials[0].Outcomes[placer].Placer}
	var violations, watts, seconds, moreViolations, moreWatts []float64
	for _, t := range trials {
		switch o, first := t.Outcomes[placer], t.Outcomes[0]; {
		case o.NoFit():
			s.NoFit++
		case o.Err != nil:
			s.Errors++
		default:
			s.Placed++
			violations, watts = append(violations, float64(o.Violations)), append(watts, float64(o.Power))
			seconds = append(seconds, o.Elapsed.Seconds())
			if placer > 0 && first.Err == nil {
				moreViolations = append(moreViolations, float64(o.Violations-first.Violations))
				moreWatts = append(moreWatts, float64(o.Power-first.Power))
			}
		}
	}
	s.Violations, s.Power, s.Seconds = estimate(violations), estimate(watts), estimate(seconds)
	s.ViolationsDifference, s.PowerDifference = estimate(moreViolations), estimate(moreWatts)
	return s
}

func estimate(values []float64) *Estimate {
	if len(values) == 0 {
		return nil
	}
	e := &Estimate{Mean: tidy(stat.Mean(values, nil))}
	if n := float64(len(values)); n > 1 {
		t := distuv.StudentsT{Sigma: 1, Nu: n - 1}.Quantile(0.975)
		margin := tidy(t * stat.StdDev(values, nil) / math.Sqrt(n))
		e.Margin = &margin
	}
	return e
}

// tidy rounds to a millionth, which drops the noise of long sums.
func tidy[T ~float64](v T) float64 { return math.Round(float64(v)*1e6) / 1e6 }
