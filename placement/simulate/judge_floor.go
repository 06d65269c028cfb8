package simulate

import (
	"cmp"
	"slices"
	"time"

	"github.com/edgesched/edgesched/placement"
)

// A floor is a proven lower bound on the mean latency of the worst path to an operator.
type floor struct {
	end       string
	mean, sla time.Duration
}

// leastMean returns a floor that is above its SLA if there is one, at the load of the margin.
//
// Whatever delays Poisson events on their way to an operator, and whoever shares its cores, they
// leave it no sooner on average than from a queue of their own that they reach at once. For that queue the
// formula of Pollaczek and Khinchine is exact. This settles what would take a simulation billions of events.
func leastMean(s *placement.State, app placement.ApplicationID) (missed floor) {
	p := s.Problem().Raised()
	declared := p.Application(app)
	type bound struct {
		poisson      bool
		fixed, worst float64 // seconds: the least mean without any waiting, and the floor
	}
	bounds := map[string]bound{}
	for _, source := range declared.Sources {
		bounds[source.Name] = bound{poisson: !source.Periodic && source.Trace == nil}
	}
	for first := range p.Operators(app) {
		info := p.Operator(first)
		if info.Replica > 0 {
			continue
		}
		b := bound{poisson: true, fixed: endless}
		for in := range p.Inputs(first) {
			sender := in.Sender
			if !in.FromSource {
				sender = p.Operator(in.From).Declared
			}
			if from := bounds[sender]; in.Rate > 0 {
				b = bound{b.poisson && from.poisson, min(b.fixed, from.fixed), max(b.worst, from.worst)}
			}
		}
		if b.fixed == endless { // It is silent.
			continue
		}
		service, wait := aloneAt(s, p, first)
		if !b.poisson || info.Batch.Count > 1 {
			wait = 0
		}
		b.fixed, b.worst = b.fixed+service, max(b.worst, b.fixed+wait)+service
		bounds[info.Declared] = b

		op := declared.Operators[slices.IndexFunc(declared.Operators, func(op placement.Operator) bool { return op.Name == info.Declared })]
		f := floor{op.Name, duration(b.worst), cmp.Or(op.SLA, declared.SLA)}
		if f.mean > f.sla && cmp.Or(op.Percentile, declared.Percentile) == 0 && len(slices.Collect(p.Outputs(first))) == 0 {
			missed = f
		}
	}
	return missed
}

// aloneAt returns the mean time of an event at an operator's replicas, and its wait if they had
// a core each, and only their own application's events as Poisson arrivals.
func aloneAt(s *placement.State, p *placement.Problem, first placement.OperatorID) (service, wait float64) {
	for op := first; op < first+placement.OperatorID(p.Operator(first).Replicas); op++ {
		host, placed := s.Host(op)
		if !placed {
			continue
		}
		info, on, rate := p.Operator(op), p.Service(op, host), 0.0
		for in := range p.Inputs(op) {
			rate += in.Rate
		}
		each := on.Work * float64(on.Cores) / float64(on.CPU)
		service, wait = service+info.Share*each, wait+info.Share*rate*each*each*(1+info.Spread*info.Spread)/(2*(1-rate*each))
	}
	return service, wait
}
