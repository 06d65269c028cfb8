package control

import (
	"math"
	"slices"
	"time"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/topology"
)

// A forecast is a placement whose estimated latencies are corrected by what was measured.
type forecast struct {
	present, atMargin *placement.State // with the same hosts: at the load that there is now, and with the margin

	past    history
	running []placement.ApplicationID // those that are not down
	factors map[placement.ApplicationID]float64
	horizon map[placement.ApplicationID]time.Duration // for how long its load is expected to last
}

// leastHorizon is how long any load is expected to last. An SLA that has been broken
// for longer is expected to stay so for as long again, so a long pause pays in the end.
const leastHorizon = 2 * time.Minute

func newForecast(p *placement.Problem, assignments []placement.Assignment, past history) *forecast {
	f := &forecast{past: past, factors: map[placement.ApplicationID]float64{}, horizon: map[placement.ApplicationID]time.Duration{}}
	f.atMargin = p.Carry(assignments)
	f.present = f.atMargin.Problem().WithoutMargin().Carry(assignments)
	all := past.byApplication()
	for app := range p.Applications() {
		if m := all[p.Name(app)]; p.Down(app) == nil {
			f.running = append(f.running, app)
			f.factors[app], f.horizon[app] = m.correction(f.present.Latency(app)), max(leastHorizon, m.brokenFor)
		}
	}
	return f.with(assignments)
}

func (f *forecast) corrected(p *placement.Problem, assignments []placement.Assignment) *placement.State {
	s := p.Carry(assignments)
	for app, factor := range f.factors {
		s.Correct(app, factor)
	}
	return s
}

// with returns the forecast for another placement of the same problem.
func (f forecast) with(assignments []placement.Assignment) *forecast {
	f.present, f.atMargin = f.corrected(f.present.Problem(), assignments), f.corrected(f.atMargin.Problem(), assignments)
	return &f
}

// try gives operators other hosts while keep runs, and for good if it returns true.
func (f *forecast) try(hosts map[placement.OperatorID]topology.HostID, keep func() bool) {
	f.present.Try(func() bool {
		return f.atMargin.Try(func() bool {
			for op, host := range hosts {
				f.present.Assign(op, host)
				f.atMargin.Assign(op, host)
			}
			return keep()
		})
	})
}

// neighbors returns a list for each running application: itself, and those with which it shares a queue that is over 30% busy.
func (f *forecast) neighbors() (all [][]placement.ApplicationID) {
	users := map[placement.Queue][]placement.ApplicationID{}
	for _, app := range f.running {
		for q := range f.present.Queues(app) {
			users[q] = append(users[q], app)
		}
	}
	for _, app := range f.running {
		apps := []placement.ApplicationID{app}
		for q := range f.present.Queues(app) {
			for _, other := range users[q] {
				if q.Utilization > 0.3 && !slices.Contains(apps, other) {
					apps = append(apps, other)
				}
			}
		}
		all = append(all, apps)
	}
	return all
}

func (f *forecast) lacksMargin(app placement.ApplicationID) bool {
	return f.atMargin.Latency(app) > f.atMargin.Problem().SLA(app)
}

const (
	// steepness makes an SLA break in 11% of the steps at a latency of 90% of it, in half
	// at 100%, and in 87% at 110%. It was fitted to steps of 10 s in generated towns.
	steepness  = 20
	marginRisk = 0.05 // the share of the time that a lost margin is taken to cost
	spareAfter = 0.1  // the share of a queue that is taken to be free once an overload has passed
)

// risk returns the share of the time in which an SLA is expected to break. An overload leaves
// a backlog that outlasts it, so its risk is above 1: at a utilization of 120% it is about 3.
func (f *forecast) risk(app placement.ApplicationID) float64 {
	estimate, busiest := f.present.Latency(app), 1.0
	if estimate == latency.Never {
		for q := range f.present.Queues(app) {
			busiest = max(busiest, q.Utilization)
		}
	}
	risk := 1/(1+math.Pow(float64(f.present.Problem().SLA(app))/float64(estimate), steepness)) + (busiest-1)/spareAfter
	if f.lacksMargin(app) {
		risk += marginRisk
	}
	return risk
}
