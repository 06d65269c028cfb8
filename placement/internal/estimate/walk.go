package estimate

import (
	"slices"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement/internal/dataflow"
)

// A stage is an operator's place in the estimate. Replicas that are alike and share
// a host fare alike, so only the first of them, their leader, is worked out.
type stage struct {
	passage                    // to its end, on the slowest path
	processing latency.Seconds // its own time
	leader     int             // as an index of stages
	share      float64         // of the declared operator's input, for all that it leads
}

// throughEnd pools the ways to an end through the replicas of its operator. The answer lasts until the next call.
func (e *Estimator) throughEnd(end *dataflow.End) *passage {
	replicas := e.stages[end.Operator:][:e.app.Operators[end.Operator].Replicas]
	if len(replicas) == 1 && end.Reply < 0 {
		return &replicas[0].passage
	}
	e.end = mixture{}
	for i := range replicas {
		s := &replicas[i]
		switch {
		case s.share == 0:
		case end.Reply < 0:
			e.end.include(&s.passage, s.share)
		default:
			var p passage
			e.depart(&p, end.Reply+i)
			e.travel(&p, end.Reply+i)
			e.end.include(&p, s.share)
		}
	}
	return e.end.pooled()
}

// pass works out the stages and finishes of the first n operators.
func (e *Estimator) pass(n int) {
	e.stages, e.finishes = slices.Grow(e.stages[:0], n)[:n], slices.Grow(e.finishes[:0], n)[:n]
	var at station
	for id := range n {
		op, s := &e.app.Operators[id], &e.stages[id]
		s.leader, s.share = id, op.Share
		if op.Replicas > 1 && e.follow(id) {
			continue
		}
		e.prepare(&at, id)
		s.processing = at.processing
		if op.EndInput-op.FirstInput == 1 {
			e.finishes[id].input = op.FirstInput
			e.depart(&s.passage, op.FirstInput)
			e.deliver(&s.passage, op.FirstInput, &at)
		} else {
			e.join(&s.passage, id, &at)
		}
	}
}

// follow hands a replica's share to the leader of those like it, and reports whether there is one.
func (e *Estimator) follow(id int) bool {
	operators, hosts := e.app.Operators, e.hosts
	op := &operators[id]
	if op.Replica == 0 {
		e.leaders = e.leaders[:0]
	}
	for _, leader := range e.leaders {
		other := &operators[leader]
		if hosts[leader] == hosts[id] && other.Share == op.Share && other.Effort == op.Effort && len(other.ByClass) == len(op.ByClass) {
			own := &e.stages[id]
			own.leader, own.share = leader, 0
			e.stages[own.leader].share += op.Share
			return true
		}
	}
	e.leaders = append(e.leaders, id)
	return false
}

// join finds the slowest way through an operator that has several inputs.
func (e *Estimator) join(slowest *passage, id int, at *station) {
	op, finish := &e.app.Operators[id], finish{-1, e.app.Operators[id].FirstInput}
	var p passage
	for first := op.FirstInput; first < op.EndInput; {
		in := &e.app.Streams[first]
		senders := e.app.Senders(in)
		if senders == 1 {
			e.depart(&p, first)
			e.deliver(&p, first, at)
		} else {
			var m mixture
			for sender := range senders {
				if share := e.stages[in.From+sender].share; share > 0 {
					e.depart(&p, first+sender)
					e.deliver(&p, first+sender, at)
					m.include(&p, share)
				}
			}
			p = *m.pooled()
		}
		var t latency.Seconds
		if senders < op.EndInput-op.FirstInput {
			t = p.measure(e.app.Statistic)
		}
		if t > finish.time {
			*slowest, finish.time, finish.input = p, t, first
		}
		first += senders
	}
	slowest.spacing, slowest.siblingSpacing = at.spacing, at.spacing // Merged inputs keep no spacing of their own.
	e.finishes[id] = finish
}

// depart sets a passage to how a stream's events leave its sender, whose stage is known.
func (e *Estimator) depart(p *passage, i int) {
	// A periodic source's gaps are from 0.9 to 1.1 periods. The shorter half, which
	// alone can make an event wait, has this mean.
	const shortGap = 0.95
	in := &e.app.Streams[i]
	if in.FromSource() {
		*p = passage{spacing: latency.Seconds(shortGap * in.Period)}
	} else {
		*p = e.stages[e.stages[in.From].leader].passage
	}
	if in.Ratio > 1 {
		p.spacing, p.siblingSpacing = p.spacing/latency.Seconds(in.Ratio), 0
	}
}
