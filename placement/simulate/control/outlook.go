package control

import (
	"math"
	"slices"
	"time"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement"
)

// An outlook is a placement, and what is to be expected of it. Its estimates are
// corrected by what was measured.
type outlook struct {
	// The two have the same IDs and the same hosts.
	present  *placement.State // at the load that there is now
	atMargin *placement.State

	past    record
	alarmed bool            // an SLA has just broken, and the estimate agrees
	factors []float64       // by application: its correction
	horizon []time.Duration // by application: for how long its fate is expected to last
}

// leastHorizon is how long any load is expected to last. An SLA that has been broken for
// some time is expected to stay so for that much longer, so a long pause pays in the end.
const leastHorizon = 2 * time.Minute

func newOutlook(p *placement.Problem, assignments []placement.Assignment, past record) (*outlook, error) {
	bare, err := p.Derive(func(d *placement.Draft) {
		d.KeepSettings()
		d.Options.Margin = placement.Margin{}
		for app := range p.Applications() {
			d.TakeDown(d.Applications[app].Name, p.Down(app))
		}
	})
	if err != nil {
		return nil, err
	}
	o := &outlook{present: bare.Carry(assignments), atMargin: p.Carry(assignments), past: past}
	evidence := past.evidence()
	for app := range p.Applications() {
		e, horizon := evidence[p.Name(app)], leastHorizon
		if e != nil {
			horizon += e.brokenFor
		}
		o.factors, o.horizon = append(o.factors, e.correction(o.present.Latency(app), p.SLA(app))), append(o.horizon, horizon)
	}
	o.correct(o.present)
	o.correct(o.atMargin)
	o.alarmed = slices.ContainsFunc(o.running(), func(app placement.ApplicationID) bool {
		e := evidence[p.Name(app)]
		return e != nil && e.justBroke && o.present.Latency(app) > p.SLA(app)
	})
	return o, nil
}

func (o *outlook) correct(s *placement.State) {
	for app, factor := range o.factors {
		s.Correct(placement.ApplicationID(app), factor)
	}
}

func (o *outlook) clone() *outlook {
	c := *o
	c.present, c.atMargin = o.present.Clone(), o.atMargin.Clone()
	return &c
}

// adopt gives operators the hosts that they have in s.
func (o *outlook) adopt(s *placement.State, ops ...placement.OperatorID) {
	for _, op := range ops {
		host, _ := s.Host(op)
		o.present.Assign(op, host)
		o.atMargin.Assign(op, host)
	}
}

// undone returns the placement without the moves of the past, as far as their hosts are still there.
func (o *outlook) undone() *placement.State {
	s := o.present.Clone()
	p := s.Problem()
	for _, step := range slices.Backward(o.past.last(memory)) {
		for _, move := range step.Moves {
			op, stays := p.Successor(move.Application, move.Operator)
			host, up := p.Topology().FindHost(move.From)
			if stays && up && p.Allows(op, host) {
				s.Assign(op, host)
			}
		}
	}
	return s
}

// running returns the applications that are not down.
func (o *outlook) running() []placement.ApplicationID {
	p := o.present.Problem()
	return slices.DeleteFunc(slices.Collect(p.Applications()), func(app placement.ApplicationID) bool { return p.Down(app) != nil })
}

// homeless names the applications that have an operator without a host.
func (o *outlook) homeless() (names []string) {
	for _, app := range o.running() {
		if len(slices.Collect(o.present.Unplaced(app))) > 0 {
			names = append(names, o.present.Problem().Name(app))
		}
	}
	return names
}

// urgent reports whether events are being lost, or are piling up.
func (o *outlook) urgent() bool {
	return o.present.Check() != nil ||
		slices.ContainsFunc(o.running(), func(app placement.ApplicationID) bool { return o.present.Latency(app) == latency.Never })
}

// troubled reports whether some SLA is not kept with the margin.
func (o *outlook) troubled() bool { return slices.ContainsFunc(o.running(), o.late) }

func (o *outlook) late(app placement.ApplicationID) bool {
	return o.atMargin.Latency(app) > o.atMargin.Problem().SLA(app)
}

// These were fitted to the steps of 10 s in generated towns; see BenchmarkRushHour.
const (
	// steepness makes an SLA break in 11% of the steps at a latency of 90% of it, in half
	// at 100%, and in 87% at 110%.
	steepness = 20
	// marginRisk is the share of the time that a lost margin is taken to cost.
	marginRisk = 0.05
	// overloadRisk is above 1, since an overload leaves a backlog that outlasts it.
	overloadRisk = 10
)

// brokenMinutes returns for how long SLAs are expected to break, summed over the applications.
func (o *outlook) brokenMinutes() (total float64) {
	for _, app := range o.running() {
		room := float64(o.present.Problem().SLA(app)) / float64(o.present.Latency(app))
		risk := 1 / (1 + math.Pow(room, steepness))
		if o.present.Latency(app) == latency.Never {
			risk = overloadRisk
		} else if o.late(app) {
			risk += marginRisk
		}
		total += risk * o.horizon[app].Minutes()
	}
	return total
}

// busiest returns the highest utilization of an application's operators.
func (o *outlook) busiest(app placement.ApplicationID) (utilization float64) {
	for q := range o.present.Queues(app) {
		if q.Kind == placement.OperatorQueue {
			utilization = max(utilization, q.Utilization)
		}
	}
	return utilization
}

// outageMinutes returns for how long a pause breaks an application's SLA: until the backlog
// has drained through an operator that busy, and the step in which that happens has ended.
func (o *outlook) outageMinutes(app placement.ApplicationID, pause time.Duration, utilization float64) float64 {
	if pause <= o.present.Problem().SLA(app) {
		return time.Second.Minutes() // so that nothing moves for next to no gain
	}
	step := o.past.latest().End - o.past.latest().Start
	return pause.Minutes()/(1-min(utilization, 0.8)) + step.Minutes()/2
}
