package placement

import (
	"cmp"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement/internal/dataflow"
	"github.com/edgesched/edgesched/placement/internal/hardware"
	"github.com/edgesched/edgesched/placement/internal/nano"
)

// emit makes the application's replicas and their streams.
func (c *compiler) emit() {
	if c.down != nil {
		return
	}
	operators, streams := 0, 0
	for _, n := range c.rates {
		operators, streams = operators+n.Replicas, streams+max(1, n.Replicas)*n.receivers
	}
	b := &c.builder
	b.Plain, b.SlowStart = c.p.options.Latency == latency.Paper{}, c.p.net.Queueing && !c.NoSlowStart
	b.Start(&c.compiled, operators, streams)
	c.replicas, c.rules = make([]idRange, len(c.Operators)), make([]*rules, 0, operators)
	inputs := make([]dataflow.Edge, 0, 4)
	for _, index := range c.order {
		inputs = inputs[:0]
		for _, stream := range c.inputs[index] {
			inputs = append(inputs, c.edge(stream))
		}
		n := &c.rates[len(c.Sources)+index]
		n.First = len(b.Operators)
		c.replicas[index] = idRange{n.First, n.First + n.Replicas}
		for replica := range n.Replicas {
			var op dataflow.Operator
			c.describeReplica(&op, index, replica)
			b.AddOperator(&op, inputs, n.receivers)
		}
	}
	c.emitEnds()
	c.checkGroups()
}

func (c *compiler) edge(stream int) dataflow.Edge {
	from, buffer := &c.rates[c.from[stream]], cmp.Or(c.Streams[stream].Buffer, &c.Buffer)
	rate, size := from.carries(&c.Streams[stream])
	return dataflow.Edge{From: &from.Node, Rate: rate, EventSize: size, Buffer: dataflow.Buffer{Every: buffer.Every, Size: buffer.Size, InStep: buffer.InStep}}
}

// emitEnds adds the sinks and the replies, each with its SLA.
func (c *compiler) emitEnds() {
	app := &c.compiled
	app.Statistic, app.Uniform = dataflow.StatisticOf(c.Percentile), c.replies == nil
	add := func(index int, name string, reply int) {
		op := &c.Operators[index]
		sla := cmp.Or(op.SLA, c.SLA)
		app.Uniform = app.Uniform && op.SLA == 0
		app.Ends = append(app.Ends, dataflow.End{
			Name: name, Operator: c.replicas[index].first, Reply: reply,
			SLA: sla, Statistic: dataflow.StatisticOf(cmp.Or(op.Percentile, c.Percentile)), Scale: float64(c.SLA) / float64(sla),
		})
	}
	for _, index := range c.order {
		if n := &c.rates[len(c.Sources)+index]; n.receivers == 0 {
			add(index, n.Name, -1)
		}
	}
	for _, r := range c.replies {
		edge, to := c.edge(r.stream), &c.rates[r.source].Node
		add(c.from[r.stream]-len(c.Sources), to.Name, c.builder.AddReply(&edge, to))
	}
}

// describeReplica fills in all of the next operator but its streams, and adds its rules to the application.
func (c *compiler) describeReplica(op *dataflow.Operator, index, replica int) {
	spec, n := &c.Operators[index], &c.rates[len(c.Sources)+index]
	op.Name, op.Declared, op.Replica, op.Replicas = ReplicaName(spec.Name, replica, n.Replicas), spec.Name, replica, n.Replicas
	op.Share, op.Anchor, op.Spread, op.Window = c.shareOf(spec, replica, n.Replicas), n.Anchor, spec.Spread, spec.Window
	op.Rate, op.OwnRate = n.input().events*max(op.Share, dataflow.Silent), n.Handled*max(op.Share, dataflow.Silent)
	op.Batch = dataflow.Batch{Count: n.setting.Count, Within: n.setting.Within}
	op.Plain, op.Shared = c.builder.Plain && !spec.variesByHost(), spec.Shared

	r, absent := n.rules, false
	if own := c.singled[replicaKey{index, replica}]; own != nil {
		r, absent = c.compileRules(spec, own, n.Anchor), own.Absent
	}
	if r != nil {
		op.Ruled, op.Claims = true, r.claims
		if r.apart != nil {
			r.apart.members = append(r.apart.members, len(c.rules))
		}
	}
	c.rules = append(c.rules, r)
	if absent {
		return
	}
	op.Effort, op.Memory = effortOf(n.setting, spec.Work, spec.Batch.Work, op.Rate), MemoryDemand(spec.Memory, n.input().bytes*op.Share)
	most := op.Usual
	if spec.variesByHost() {
		for _, class := range c.p.net.Classes {
			effort, _ := spec.effortOn(class, n.setting, op.Rate)
			op.ByClass, most = append(op.ByClass, effort), max(most, effort.Usual)
		}
	}
	if !c.demand.pastLimit() && (n.shared == nil || n.shared.first == spec) {
		c.demand.cpu, c.demand.memory = c.demand.cpu+most, c.demand.memory+op.Memory
	}
}

// shareOf returns the part of an operator's input that one of its replicas takes, if none goes to those that are lost.
func (c *compiler) shareOf(op *Operator, replica, replicas int) float64 {
	rank, left := replica, replicas
	for other := 0; c.lost != nil && other < replicas; other++ {
		switch {
		case !c.lost[ReplicaName(op.Name, other, replicas)]:
		case other == replica:
			return 0
		case other < replica:
			rank, left = rank-1, left-1
		default:
			left--
		}
	}
	return op.share(rank, left)
}

// share returns the part of an operator's input that one of its replicas takes.
func (op *Operator) share(replica, replicas int) float64 {
	switch {
	case op.Hottest == 0 || replicas == 1:
		return 1 / float64(replicas)
	case replica == 0:
		return op.Hottest
	}
	return (1 - op.Hottest) / float64(replicas-1)
}

func (op *Operator) variesByHost() bool {
	return len(op.WorkOn) > 0 || len(op.Batch.WorkOn) > 0 || op.Accelerator != ""
}

// effortOn returns what an operator asks of a host, and whether it has work that can be done there.
// Of the accelerators for which it has work, it takes the one that needs the least time.
func (op *Operator) effortOn(h *hardware.Host, s Setting, rate float64) (best dataflow.Effort, runs bool) {
	on := func(kind string) (_ dataflow.Effort, stated bool) {
		work, stated := op.WorkOn[kind]
		if !stated {
			work = op.Work
		}
		batch, special := op.Batch.WorkOn[kind]
		if !special {
			batch = op.Batch.Work
		}
		return effortOf(s, work, batch, rate), stated || kind == op.Accelerator && kind != ""
	}
	best, runs = on(h.Kind)
	for i, a := range h.Accelerators {
		if e, stated := on(a.Kind); stated && (best.Accelerator == 0 || e.FullWork < best.FullWork) {
			best, runs = e, true
			best.Accelerator = i + 1
		}
	}
	return best, runs || op.Accelerator == ""
}

// effortOf returns what events of some work, at some rate, ask of a processor in the batches of a setting.
func effortOf(s Setting, work, batchWork, rate float64) dataflow.Effort {
	e := dataflow.Effort{Work: work, FullWork: work}
	usual := work
	if s.Count > 0 {
		e.BatchWork, e.FullWork = batchWork, work+batchWork/float64(s.Count)
		usual += batchWork / min(float64(s.Count), 1+rate*s.Within.Seconds())
	}
	e.Usual, e.Least = nano.Of(CPUDemand(usual, rate)), nano.Of(CPUDemand(e.FullWork, rate))
	return e
}
