package estimate

import (
	"math"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement/internal/dataflow"
)

// batching is how an operator with batches treats its events. Times are in seconds.
type batching struct {
	held, width   float64      // the mean and the range of the time for which an idle operator holds an event
	scatter, skew float64      // the second and third cumulants of the hold beyond that range, if arrivals decide its end
	wait          latency.Wait // for the batch before, or for several
	gathered      float64      // the time from a batch's first event to its start
	each          float64      // the part of a batch's time that is its events' own, for one of them
	size          float64      // the mean number of events in a batch
	variation     float64      // of an event's work
	utilization   float64      // with full batches
}

// prepareBatch is prepare for an operator with batches. One that is not placed takes no time, but still holds.
func (e *Estimator) prepareBatch(at *station) {
	op := at.op
	q := batchQueue{rate: op.Rate, count: float64(op.Batch.Count), within: op.Batch.Within.Seconds(), burstiness: op.Burstiness, variation: op.WorkVariation}
	if op.EndInput-op.FirstInput == 1 && op.Shared == "" && e.app.Streams[op.FirstInput].Gathered == 0 {
		var p passage
		e.depart(&p, op.FirstInput)
		q.spacing = float64(p.spacing)
	}
	if host := at.host; host != nil {
		effort, p := op.On(host)
		if work := effort.Demand(p).Float() / op.Rate; work > 0 {
			pace := float64(e.askProcessing(op, work, host, e.loads.On(p))) / work
			alone := op.Utilization(host).Float()
			if pace < math.MaxFloat64 && alone < 1 {
				// On a host that keeps up, so does each operator whose full batches a core would serve.
				pace = min(pace, (1+max(alone, e.loads.Offered(p).Float()))/2/(op.Rate*effort.FullWork))
			}
			q.fixed, q.each = pace*effort.BatchWork, pace*effort.Work
		}
		at.endless = !(q.utilization() < 1) || e.loads.Overloads(op, host)
	}
	if !at.endless {
		at.batch, at.processing = q.solve()
	}
	at.spacing = 0
}

// A batchQueue is an operator with batches, in seconds and events per second.
type batchQueue struct {
	rate, spacing, burstiness float64 // of its input
	count, within             float64
	fixed, each               float64 // the time of a batch, and of each event in it
	variation                 float64 // of each
}

func (q *batchQueue) service(size float64) float64 { return q.fixed + size*q.each }

func (q *batchQueue) utilization() float64 { return q.rate * q.service(q.count) / q.count }

// solve finds the size at which batches settle: a larger one takes longer, and so lets
// more events gather for the next. It also returns the time of the batch that an event is in.
func (q *batchQueue) solve() (b batching, processing latency.Seconds) {
	// While the first event waits out the timeout, others join it, unless they are spaced too far apart.
	timeout := min(q.within, (q.count-1)/q.rate)
	joining := 0.0
	if timeout > q.spacing {
		joining = q.rate * (timeout - q.spacing/2)
	}
	if timeout < q.within {
		joining = q.count - 1
	}
	// An operator that is never idle has batches of the events that came during the last.
	size := min(q.count, max(1+joining, q.rate*q.fixed/(1-q.rate*q.each)))
	var late, missed float64 // by how much a batch outlasts the timeout, and the chance that no event comes in that time
	for range 3 {            // Each round takes off most of what error is left.
		late = max(0, q.service(size)-max(timeout, q.spacing))
		missed = math.Exp(-q.rate * late)
		size = min(q.count, max(size, joining+q.rate*late+missed))
	}
	// These are the waits of all events of a batch together.
	held := timeout * (1 + joining/2)
	if timeout < q.within {
		held = timeout * q.count / 2
	}
	queued := q.rate*late*(timeout+late/2) - timeout*(1-missed)
	if busy := q.rate * q.service(size) / size; q.spacing > 0 {
		// Evenly spaced events that a batch outlasts fall ever farther behind, until two share one.
		queued = max(queued, math.Pow(busy, 8)*size*q.service(size)/2-held)
	}
	b = batching{held: held / size, each: q.each, size: size, variation: q.variation, utilization: q.utilization()}
	b.wait.Mean = latency.Seconds(queued / size)
	b.gathered = (size - 1) / q.rate
	b.width = max(timeout*min(1, joining), min(late+timeout, 2*(held+queued)/size))
	if timeout < q.within { // The hold is a sum of random gaps, as many as events are missing.
		gap := min(1, q.burstiness) / q.rate
		b.scatter, b.skew = b.held*gap, 2*b.held*gap*gap+b.width*b.width*gap/4
	}

	// Near its limit, events also wait for whole batches before their own.
	full := q.service(q.count)
	variance := b.utilization*full*full*q.burstiness/q.count + q.count*q.each*q.each*q.variation
	spare := q.count/q.rate - full
	backlog := variance / (2 * spare) * carriedOver(spare, variance)
	b.wait.Mean += latency.Seconds(backlog)
	b.wait.Variance = backlog * (backlog + 2*full/3)
	// Large batches hold more events, so an event's own is larger than the mean one.
	own := min(q.count, size+(size-1)/size*min(1, q.burstiness))
	return b, latency.Seconds(q.service(own))
}

// throughBatch takes a passage through an operator with batches.
func (p *passage) throughBatch(in *dataflow.Stream, b *batching) {
	if in.Log != nil {
		p.surge(in, b.utilization)
	}
	if longer := latency.Seconds(b.utilization)*p.gathered - p.clump; longer > 0 {
		p.behind, p.clump = p.behind+longer/2, p.clump+longer
	}
	p.add(b.wait)
	p.hold(latency.Seconds(b.held), latency.Seconds(b.width))
	p.holdVariance, p.skew = p.holdVariance+b.scatter, p.skew+b.skew
	p.vary(latency.Seconds(b.size*b.each), b.variation/b.size)
	if b.gathered > 0 {
		p.release(latency.Seconds(b.gathered))
	}
}
