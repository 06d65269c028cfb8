package estimate

import (
	"fmt"
	"slices"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement/internal/dataflow"
	"github.com/edgesched/edgesched/placement/internal/hardware"
)

// Parts split a time by its cause.
type Parts struct {
	Propagation, Transfer, Processing, Waiting, Holding latency.Seconds
}

// Sum returns the whole time.
func (p Parts) Sum() latency.Seconds {
	return p.Transfer + p.Propagation + p.Waiting + p.Holding + p.Processing
}

// A Path is an application's slowest, or the one that takes most of its own SLA.
type Path struct {
	Names   []string
	Parts   // but for Waiting, which is all the rest of the latency
	End     *dataflow.End
	Latency latency.Seconds // as [Estimator.Latency] gives it
}

// CriticalPath returns an application's path, or none if it is down.
func (e *Estimator) CriticalPath(id int) (path Path, err error) {
	e.faulty = ""
	path.Latency = e.Latency(id)
	if len(e.app.Operators) == 0 {
		return path, nil
	}
	_, path.End = e.tightestEnd()
	if e.faulty != "" {
		return path, fmt.Errorf("%s/%s: the latency model gives it or its input a time that is negative or NaN", e.app.Name, e.faulty)
	}
	replica := 0
	if e.queues != nil {
		path.Holding = e.throughEnd(path.End).holding(path.End.Statistic)
	} else {
		_, replica = e.slowestReplica(path.End)
	}
	path.Names = make([]string, 0, len(e.app.Operators)+1)
	if path.End.Reply >= 0 {
		e.addStream(&path.Parts, path.End.Reply+replica, 1)
		path.Names = append(path.Names, path.End.Name)
	}
	for op := path.End.Operator + replica; op >= 0; {
		input := e.finishes[op].input
		in, name := &e.app.Streams[input], e.app.Operators[op].Name
		if e.queues != nil {
			name = e.app.Operators[op].Declared
		}
		e.addStep(&path.Parts, op, input)
		path.Names, op = append(path.Names, name), in.From
		if in.FromSource() {
			path.Names = append(path.Names, in.Sender)
		}
	}
	slices.Reverse(path.Names)
	return path, nil
}

// pooled returns how many operators count as one on a path, given the first. Under a QueueModel the
// ways through replicas are one path.
func (e *Estimator) pooled(first int) int {
	if first < 0 || e.queues == nil {
		return 1
	}
	return e.app.Operators[first].Replicas
}

// weight returns an operator's part in a pool of so many.
func (e *Estimator) weight(op, pool int) latency.Seconds {
	if pool == 1 {
		return 1
	}
	return latency.Seconds(e.app.Operators[op].Share)
}

// addStep adds an operator and one of its inputs.
func (e *Estimator) addStep(parts *Parts, id, input int) {
	op, pool := &e.app.Operators[id], e.pooled(id)
	for replica := range pool {
		share := e.weight(id+replica, pool)
		parts.Processing += share * e.processingOf(id+replica)
		e.addStream(parts, input+replica*(op.EndInput-op.FirstInput), share)
	}
}

func (e *Estimator) addStream(parts *Parts, first int, weight latency.Seconds) {
	from := e.app.Streams[first].From
	for sender, pool := 0, e.pooled(from); sender < pool; sender++ {
		transfer, delay := e.crossing(first + sender)
		if e.app.Streams[first].SlowStart {
			transfer += e.slowStart(first + sender).mean
		}
		share := weight * e.weight(from+sender, pool)
		parts.Propagation, parts.Transfer = parts.Propagation+share*latency.Of(delay), parts.Transfer+share*transfer
	}
}

// processingOf returns an operator's own time. Under a QueueModel, its stage must be known.
func (e *Estimator) processingOf(id int) latency.Seconds {
	switch {
	case e.queues != nil:
		return e.stages[e.stages[id].leader].processing
	case e.hosts[id] == hardware.Nowhere:
		return 0
	}
	op, host := &e.app.Operators[id], &e.net.Hosts[e.hosts[id]]
	_, p := op.On(host)
	return e.Processing(op, host, e.loads.On(p))
}

// Busy returns the share of the time that a placed operator without batches is at work, with
// what sharing cores adds. At 1 or more it does not keep up.
func (e *Estimator) Busy(id int) float64 {
	app := e.graph.SlotOf(id)
	e.Focus(app)
	var at station
	e.prepare(&at, id-app.First)
	return at.op.Rate * float64(at.processing)
}

// Step returns what an operator adds to the latency: its own time, and the delivery,
// the mean wait and the holding on the way from the input that takes longest.
func (e *Estimator) Step(id int) (slowest Parts) {
	app, op := e.graph.SlotOf(id), e.graph.Operators[id]
	e.Focus(app)
	id -= app.First
	var at *station
	if e.queues != nil {
		e.pass(id - op.Replica)
		at = new(station)
		e.prepare(at, id)
	}
	for i := op.FirstInput; i < op.EndInput; i++ {
		transfer, delay := e.crossing(i)
		way := Parts{Propagation: latency.Of(delay), Transfer: transfer}
		if at != nil {
			var p passage
			e.depart(&p, i)
			before := p.uneven
			p.wait = latency.Wait{}
			e.deliver(&p, i, at)
			way.Transfer += e.slowStart(i).mean
			way.Waiting, way.Holding = p.wait.Mean+(p.behind-before.behind), p.held-before.held
		}
		if way.Sum() > slowest.Sum() {
			slowest = way
		}
	}
	if at != nil {
		slowest.Processing = at.processing
	} else {
		slowest.Processing = e.processingOf(id)
	}
	return slowest
}
