package experiment

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement"
)

// A Metric is a number that is measured of every placement, or of every play. It becomes a
// column of the table and the CSV, a field of the JSON and a panel of the figures.
type Metric struct {
	// Name is its field and column in the files: lower-case letters, digits and underscores.
	Name string
	// Heading names it, with its unit, in the table and the figures. Empty means the Name.
	Heading string
	// Of measures a placement, or else OfPlay a play. They return NaN where the metric does not
	// apply, and may be called from several goroutines at once. With neither, the metric is
	// ours of that Name, which the table and the figures then show even if they usually do not.
	Of     func(p *placement.Problem, o Outcome) float64
	OfPlay func(p Play) float64
	// Format writes a value in the table. Nil gives two decimals.
	Format func(float64) string
	// Percent makes the table and the figures show a share of 0.25 as 25.
	Percent bool

	shown      where
	meanFormat func(float64) string // for a mean over runs; nil means Format
	difference string               // the JSON's name for its paired difference, if not Name_difference
	users      bool                 // whether a user defined it
}

// where says which outputs show a metric, besides the JSON and the CSV, which show all.
type where int

const (
	inTable    where = 1 << iota // of a single trial
	inSweep                      // the table of many
	paired                       // there, with its difference from the first row
	inFigure                     // of the means
	unlessZero                   // but none of those, if it is zero throughout

	everywhere = inTable | inSweep | paired | inFigure
)

var metricName = regexp.MustCompile(`^[a-z][a-z0-9_]*$`)

// withOurMetrics returns ours, followed by the user's.
func withOurMetrics(chosen []Metric) ([]Metric, error) {
	all := slices.Clone(ourMetrics)
	err := resolveAll("metric", &chosen, func(m *Metric) (string, error) {
		ours := slices.ContainsFunc(ourMetrics, func(our Metric) bool { return our.Name == m.Name })
		switch named := m.Of == nil && m.OfPlay == nil; {
		case named && !ours:
			names := slices.Compact(slices.Sorted(slices.Values(each(ourMetrics, func(m Metric) string { return m.Name }))))
			return "", fmt.Errorf("unknown metric %q; choose from %s", m.Name, strings.Join(names, ", "))
		case named:
			for i := range all {
				if all[i].Name == m.Name {
					all[i].shown = everywhere
				}
			}
		case m.Of != nil && m.OfPlay != nil:
			return "", fmt.Errorf("metric %q has both Of and OfPlay; want one", m.Name)
		case !metricName.MatchString(m.Name) || ours || isField(m.Name):
			return "", fmt.Errorf("a metric is named %q; want lower-case letters, digits and underscores, and no name that the JSON or CSV has", m.Name)
		default:
			m.shown, m.users = everywhere, true
			all = append(all, *m)
		}
		return m.Name, nil
	})
	return all, err
}

// measure returns the values of the metrics that apply, by name.
func measure(metrics []Metric, of func(Metric) float64) map[string]float64 {
	values := map[string]float64{}
	for _, m := range metrics {
		if v := of(m); !math.IsNaN(v) {
			values[m.Name] = v
		}
	}
	return values
}

// round drops the noise of long sums from our metrics. A user's may be of any size.
func (m Metric) round(v float64) float64 {
	if m.users {
		return v
	}
	return tidy(v)
}

func tidy[T ~float64](v T) float64 { return math.Round(float64(v)*1e6) / 1e6 }

// milliseconds is +Inf for an endless time. That includes the endless part of a breakdown,
// which falls short of [latency.Never] by the other parts.
func milliseconds(d time.Duration) float64 {
	if d > latency.Never/2 {
		return math.Inf(1)
	}
	return float64(d) / float64(time.Millisecond)
}

func decimals(n int) func(float64) string {
	return func(v float64) string { return strconv.FormatFloat(v, 'f', n, 64) }
}

func brief(seconds float64) string {
	if math.Abs(seconds) < 1 {
		return fmt.Sprintf("%.2f ms", 1000*seconds)
	}
	return fmt.Sprintf("%.1f s", seconds)
}
