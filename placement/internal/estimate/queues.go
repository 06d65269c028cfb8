package estimate

import (
	"math"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement/internal/dataflow"
	"github.com/edgesched/edgesched/placement/internal/hardware"
	"github.com/edgesched/edgesched/placement/internal/nano"
	"github.com/edgesched/edgesched/placement/internal/traffic"
	"github.com/edgesched/edgesched/topology"
)

// A station is an operator on its host, as every one of its inputs finds it.
type station struct {
	op         *dataflow.Operator
	host       *hardware.Host  // nil if it has none
	endless    bool            // it cannot keep up
	processing latency.Seconds // for one event, or for the batch that it is in
	spacing    latency.Seconds // the least time between the events that it finishes
	batch      batching        // if it has batches
}

// prepare sets up an operator's station. The stages of its senders are known.
func (e *Estimator) prepare(at *station, id int) {
	op := &e.app.Operators[id]
	at.op, at.host, at.endless, at.processing = op, nil, false, 0
	if host := e.hosts[id]; host != hardware.Nowhere {
		at.host = &e.net.Hosts[host]
	}
	if op.Batch.Count > 1 {
		e.prepareBatch(at)
		return
	}
	if at.host != nil {
		effort, p := op.On(at.host)
		at.processing = e.askProcessing(op, effort.FullWork, at.host, e.loads.On(p))
		at.endless = !(op.Rate*float64(at.processing) < 1) || e.loads.Overloads(op, at.host)
	}
	at.spacing = spacingAfter(at.processing, op.WorkVariation)
}

// spacingAfter returns the least time between the events that leave a queue. A service
// time that varies is taken as a fixed part plus an exponential one, which has all its variance.
func spacingAfter(service latency.Seconds, variation float64) latency.Seconds {
	if variation == 0 {
		return service
	}
	return service * latency.Seconds(max(0, 1-math.Sqrt(variation)))
}

// travel takes a passage through a stream's buffer and along its route.
func (e *Estimator) travel(p *passage, i int) {
	in := &e.app.Streams[i]
	if in.Buffer.Every > 0 {
		p.buffer(in, e.routes[i] != nil && e.routes[i].Hops() == 0)
	}
	if route := e.routes[i]; route == nil || route.Hops() > 0 {
		p.fixed += latency.Delivery(e.crossing(i))
		if route != nil {
			e.waitForLanes(p, in, route)
		}
		if in.SlowStart {
			start := e.slowStart(i)
			p.fixed, p.workVariance, p.skew = p.fixed+start.mean, p.workVariance+start.variance, p.skew+start.skew
		}
	}
}

// deliver takes a passage along a stream and through the operator that it feeds.
func (e *Estimator) deliver(p *passage, i int, at *station) {
	in, op := &e.app.Streams[i], at.op
	e.travel(p, i)
	p.fixed += at.processing
	switch {
	case at.endless:
		p.wait.Mean = Endless
		return
	case op.Batch.Count > 1:
		p.throughBatch(in, &at.batch)
	case at.host != nil:
		e.waitForOperator(p, in, at)
	}
	if op.Window > 0 {
		p.untilWindowEnds(op.Window)
	}
}

func (e *Estimator) waitForOperator(p *passage, in *dataflow.Stream, at *station) {
	op, service := at.op, at.processing
	q := latency.Queue{Own: latency.Traffic{Utilization: in.Rate * float64(service), Service: service}}
	if others := op.Rate - in.Rate; (op.EndInput-op.FirstInput > 1 || op.Shared != "") && others > 0 {
		q.Others = latency.Traffic{
			Utilization: others * float64(service), Service: service,
			Burstiness: max(0, op.Burstiness*op.Rate-in.Burstiness*in.Rate) / others,
		}
	}
	if op.Uneven {
		q.Own.Variation, q.Others.Variation = op.WorkVariation, op.WorkVariation
		p.vary(service, op.WorkVariation)
		p.behindClumps(max(0, op.Clumps-in.Rate*in.Gathered*in.Rate)*float64(service*service), q.Others.Utilization)
	}
	p.add(e.waitAt(&q, p, in))
}

func (e *Estimator) waitForLanes(p *passage, in *dataflow.Stream, route *topology.Route) {
	// Streams that have queued together on one lane are in line for the next. Which ones
	// go on together is not tracked, so half are taken to. This is fitted:
	// TestStreamsThatQueuedTogetherWaitLessOnTheNextLane fails with none, and with all.
	const together = 0.5
	var before, slowest latency.Seconds // the wait on the lane before, and the longest service so far
	uses := e.traffic.Use()
	for lane := range route.Lanes() {
		if uses[lane] >= nano.One {
			p.wait.Mean = Endless
			return
		}
		service := latency.Transfer(in.EventSize, e.net.Bandwidth[lane])
		all, own, ownUse := &e.traffic.Work[lane], traffic.WorkOf(in, service), traffic.UseOf(in, service)
		q := latency.Queue{Lane: true, Own: latency.Traffic{Utilization: ownUse.Float(), Service: service, Variation: in.SizeVariation}}
		if use, weight := uses[lane]-ownUse, float64(all.Service-own.Service); weight > 0 && use > 0 {
			q.Others = latency.Traffic{
				Utilization: use.Float(), Service: latency.Seconds(weight / float64(use) / 1e3),
				Burstiness: float64(all.Burstiness-own.Burstiness) / weight,
			}
			if all.Variation|all.Clumps != 0 {
				q.Others.Variation = float64(all.Variation-own.Variation) / weight
				p.behindClumps((all.Clumps-own.Clumps).Float()/1e3, q.Others.Utilization)
			}
		}
		w := e.waitAt(&q, p, in)
		whole := w.Mean
		if before > 0 && whole > 0 && whole < Endless {
			kept := 1 - together*nano.Lesser(1, before/whole)
			w = latency.Wait{Mean: whole * kept, Variance: w.Variance * float64(kept)}
		}
		p.add(w)
		before, slowest = whole, max(slowest, service)
	}
	if in.SizeVariation > 0 {
		p.vary(slowest, in.SizeVariation)
	}
}

// waitAt asks the model about a queue, which then spaces the passage's events out.
func (e *Estimator) waitAt(q *latency.Queue, p *passage, in *dataflow.Stream) latency.Wait {
	q.Own.Burstiness, q.Siblings, q.Spacing, q.SiblingSpacing = in.Burstiness, in.Siblings, p.spacing, p.siblingSpacing
	if in.Log != nil {
		p.surge(in, q.Own.Utilization/(1-q.Others.Utilization))
	}
	if p.gathered > 0 {
		p.drainClump(q)
	}
	w := e.queues.Wait(*q)
	if !(w.Variance >= 0) {
		w.Mean = -1
	}
	w.Mean = e.trust(in.Receiver, w.Mean)
	spacing := spacingAfter(q.Own.Service, q.Own.Variation)
	p.spacing, p.siblingSpacing = max(p.spacing-(q.Own.Service-spacing), spacing), max(p.siblingSpacing, q.Own.Service)
	return w
}

// vary adds the scatter of a log-normal time, given its mean and its variance over the square of that.
func (p *passage) vary(mean latency.Seconds, variation float64) {
	variance := variation * float64(mean*mean)
	p.workVariance += variance
	p.skew += variance * float64(mean) * variation * (3 + variation)
}

// surge adds the wait that a recording's bursts cause at a queue of which they take
// a share of the free time. Of queues in a row, a burst piles up at the busiest.
func (p *passage) surge(in *dataflow.Stream, utilization float64) {
	if !(utilization > p.busiest) {
		return
	}
	meanBefore, varianceBefore := in.Log.Surge(p.busiest)
	mean, variance := in.Log.Surge(utilization)
	p.add(latency.Wait{Mean: latency.Seconds(max(0, mean-meanBefore) * in.MeanGap), Variance: max(0, variance-varianceBefore) * in.MeanGap * in.MeanGap})
	p.busiest = utilization
}
