package placement

import (
	"slices"
	"time"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement/internal/estimate"
	"github.com/edgesched/edgesched/topology"
)

// Latency is Equation 8: the time that one event takes on the slowest path from
// a source through a sink. Under a [latency.QueueModel] it is the mean of that,
// or the application's percentile, and [latency.Never] across an overloaded
// queue. It is linear in the size of the application.
//
// It is Never too while none of the application's operators has a host. From the first on, it is the
// time so far: the others, and their streams, take no time but that for which they hold events.
//
// A sink's own SLA counts by the share of it that is used: 6 s against 12 s, in an application
// whose SLA is 400 ms, read as 200 ms. So the latency is above [Problem.SLA] if any SLA is missed.
func (s *State) Latency(app ApplicationID) time.Duration {
	if slot := &s.p.graph.Apps[app]; !slices.ContainsFunc(s.loads.HostOf[slot.First:slot.End()], func(h topology.HostID) bool { return h != nowhere }) {
		return latency.Never
	}
	if s.atMargin == s && s.corrections == nil {
		return s.estimator.Latency(int(app)).Duration()
	}
	worse, estimate := s.slower(app)
	corrected, _ := s.corrected(app, worse, estimate)
	return corrected
}

// Rescale returns the latency that takes the same share of another SLA; see [State.Latency].
func Rescale(t, sla, other time.Duration) time.Duration {
	if t == latency.Never || sla == other {
		return t
	}
	scaled := (latency.Of(t) * latency.Seconds(other) / latency.Seconds(sla)).Duration()
	if t > sla {
		return max(scaled, other+1) // Rounding must not keep an SLA.
	}
	return min(scaled, other)
}

// slower returns the state, at the declared load or at the margin, in which an application takes longer.
func (s *State) slower(app ApplicationID) (*State, latency.Seconds) {
	raised := s.atMargin.estimator.Latency(int(app))
	// In our own models, less load is slower only where it leaves a batch or a buffer unfilled, or a connection idle.
	if _, ours := latency.NameOf(s.p.options.Latency); s.atMargin != s && (s.p.graph.Apps[app].Fills || !ours) {
		if declared := s.estimator.Latency(int(app)); declared > raised {
			return s, declared
		}
	}
	return s.atMargin, raised
}

// A correction is what a placer has learned about an application.
type correction struct {
	factor float64
	bySLA  []float64 // in place of factor, by the index of the application's ends
	// A claim holds while the estimate is the one that it was made at.
	at       latency.Seconds
	claimed  time.Duration
	evidence Evidence // empty without a claim
}

// Correct makes an application's latency the model's estimate times a positive
// factor, in this state, its clones and its result. It is for a placer that has
// measured better than the model can estimate. [State.Try] does not undo it.
//
// What a placer says this way is its claim. [Evaluate] scores its assignments without it.
func (s *State) Correct(app ApplicationID, factor float64) {
	if !(factor > 0) {
		panic("placement: a correction must be positive")
	}
	*s.correction(app) = correction{factor: factor}
}

// CorrectSLAs is [State.Correct] with a factor for each of [ApplicationResult.SLAs], in their order. The
// estimate of a queue on one sink's path may be far off, while that of a window on another's is exact.
func (s *State) CorrectSLAs(app ApplicationID, factors []float64) {
	if len(factors) != len(s.p.graph.Apps[app].Ends) || slices.ContainsFunc(factors, func(f float64) bool { return !(f > 0) }) {
		panic("placement: each SLA needs a correction, which must be positive")
	}
	*s.correction(app) = correction{bySLA: slices.Clone(factors)}
}

// Claim is [State.Correct] for the placement as it stands: it states an application's
// latency outright, with its evidence. The claim lapses while a move changes the application's estimate.
func (s *State) Claim(app ApplicationID, claimed time.Duration, evidence Evidence) {
	if claimed < 0 || evidence == "" {
		panic("placement: a claim needs evidence, and a latency that is not negative")
	}
	c := s.correction(app)
	_, c.at = s.slower(app)
	c.claimed, c.evidence = claimed, evidence
}

func (s *State) correction(app ApplicationID) *correction {
	s.corrections = append(s.corrections, make([]correction, len(s.p.apps)-len(s.corrections))...)
	return &s.corrections[app]
}

// corrected takes the state that has just given the estimate.
func (s *State) corrected(app ApplicationID, worse *State, estimate latency.Seconds) (time.Duration, Evidence) {
	if int(app) < len(s.corrections) && s.p.apps[app].down == nil {
		c := &s.corrections[app]
		if c.evidence != "" && c.at == estimate {
			return c.claimed, c.evidence
		}
		if c.factor > 0 {
			estimate *= latency.Seconds(c.factor)
		} else if ends := s.p.graph.Apps[app].Ends; len(c.bySLA) == len(ends) { // Or it has been deployed anew, with other sinks.
			estimate = 0
			for i := range ends {
				estimate = max(estimate, worse.estimator.EndLatency(&ends[i])*latency.Seconds(ends[i].Scale*c.bySLA[i]))
			}
		}
	}
	return estimate.Duration(), Estimated
}

// Holding returns the latency that an application would have if hosts and links took
// no time: that of its buffers, windows and batches alone. No placement keeps an SLA
// below it. It is 0 unless the problem has a [latency.QueueModel].
func (p *Problem) Holding(app ApplicationID) time.Duration {
	model, queues := p.options.Latency.(latency.QueueModel)
	if !queues || p.Down(app) != nil {
		return 0
	}
	holding := estimate.Holding(p.graph.Apps[app].App, model)
	if p.raised != nil {
		holding = max(holding, estimate.Holding(p.raised.graph.Apps[app].App, model))
	}
	return holding.Duration()
}

// A Breakdown splits a latency by its cause. Only a [latency.QueueModel] has Waiting,
// which is the time in queues, and Holding, the time in buffers, windows and batches.
type Breakdown struct {
	Propagation, Transfer, Processing, Waiting, Holding time.Duration
}

// Explain returns what an operator adds to an event's latency at the declared load:
// the delivery that takes longest among its inputs, the mean times waited and held on
// that way, and its own processing.
func (s *State) Explain(op OperatorID) Breakdown {
	step := s.estimator.Step(int(op))
	return Breakdown{step.Propagation.Duration(), step.Transfer.Duration(), step.Processing.Duration(), step.Waiting.Duration(), step.Holding.Duration()}
}

// TimeOn returns the sum that [State.Explain] would give if the operator were
// on the host, with its own streams and tenancy counted.
func (s *State) TimeOn(op OperatorID, host topology.HostID) (t latency.Seconds) {
	s.Try(func() bool {
		s.Assign(op, host)
		t = s.estimator.Step(int(op)).Sum()
		return false
	})
	return t
}
