package placement

import (
	"cmp"
	"math"
	"slices"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement/internal/dataflow"
	"github.com/edgesched/edgesched/placement/internal/nano"
	"github.com/edgesched/edgesched/topology"
)

// A node is a source or a declared operator, with its rates worked out.
type node struct {
	dataflow.Sender
	rate, eventSize float64 // of its output
	inputBytes      float64 // per second
	receivers       int     // the replicas that each of its own sends to
	rules           *rules
}

// carries returns the rate and event size of a declared stream.
func (from *node) carries(s *Stream) (float64, topology.Bytes) {
	return cmp.Or(s.Rate, from.rate*cmp.Or(s.Share, 1)), wholeBytes(cmp.Or(float64(s.EventSize), from.eventSize))
}

// wholeBytes rounds, and saturates at a size that is past every limit.
func wholeBytes(size float64) topology.Bytes {
	if size <= float64(maxDemandMemory) {
		return topology.Bytes(math.Round(size))
	}
	return 2 * maxDemandMemory
}

// workOutRates follows the events from the sources on, and counts replicas and their streams.
func (c *compiler) workOutRates() {
	if c.down != nil {
		return
	}
	nodes := len(c.Sources) + len(c.Operators)
	c.rates, c.spare = c.spare[:nodes], c.spare[nodes:]
	for i, s := range c.Sources {
		n := &c.rates[i]
		n.Anchor, _ = c.top.FindSwitch(s.Switch)
		n.Name, n.Handled, n.Arrivals = s.Name, s.MeanRate(), s.arrivals()
		n.rate, n.eventSize = n.Handled, float64(s.meanSize())
	}
	for _, index := range c.order {
		c.workOutOperator(index)
		if c.faults != nil {
			return
		}
	}
}

func (c *compiler) workOutOperator(index int) {
	spec, n, inputs := &c.Operators[index], &c.rates[len(c.Sources)+index], c.inputs[index]
	n.Name, n.Anchor = spec.Name, c.rates[c.from[inputs[0]]].Anchor
	senders := 0
	for _, stream := range inputs {
		from := &c.rates[c.from[stream]]
		events, size := from.carries(&c.Streams[stream])
		n.Handled, n.inputBytes, senders = n.Handled+events, n.inputBytes+events*float64(size), senders+max(1, from.Replicas)
		// Each operator belongs to one part of the network, so any host there is reached by all of its streams.
		if !c.top.Connected(n.Anchor, from.Anchor) {
			c.strand("operator %q: no host can be reached from both of its sources, at switches %q and %q",
				spec.Name, c.top.Switch(n.Anchor).Name, c.top.Switch(from.Anchor).Name)
		}
	}
	n.rate, n.eventSize = n.Handled*cmp.Or(spec.Selectivity, 1), n.inputBytes/n.Handled*cmp.Or(spec.SizeRatio, 1)
	own := spec.ownRules()
	n.rules = c.compileRules(&own, n.Anchor)

	replicas := c.countReplicas(index, n)
	most := spec.Work
	for _, work := range spec.WorkOn {
		most = max(most, work)
	}
	cpu, memory := CPUDemand(most+spec.Batch.Work, n.Handled), MemoryDemand(spec.Memory, n.inputBytes*spec.share(0, int(min(replicas, MaxReplicas))))
	switch {
	case !(n.Handled > 0 && n.Handled <= math.MaxFloat64 && cpu <= maxDemandCPU && memory <= maxDemandMemory):
		c.fault("operator %q: its input (%g events/s, %g bytes/s) or its demand (%g MIPS) is out of range", spec.Name, n.Handled, n.inputBytes, cpu)
	case replicas > MaxReplicas:
		c.fault("operator %q: it needs %g replicas; the limit is %d", spec.Name, replicas, MaxReplicas)
	default:
		n.Replicas = int(replicas)
		c.count(n, inputs, senders)
	}
}

// count adds an operator's replicas and the streams into them to the problem's totals.
func (c *compiler) count(n *node, inputs []int, senders int) {
	within := c.streams <= maxStreams
	c.operators, c.streams = c.operators+n.Replicas, c.streams+senders*n.Replicas
	if within && c.streams > maxStreams {
		c.fault("operator %q: its inputs take the problem past the limit of %d streams", n.Name, maxStreams)
	}
	for _, stream := range inputs {
		c.rates[c.from[stream]].receivers += n.Replicas
	}
	for replica := 0; replica < n.Replicas && n.Replicas > 1; replica++ {
		name := ReplicaName(n.Name, replica, n.Replicas)
		if _, taken := c.nodes[name]; taken {
			c.fault("operator %q: the name of its replica %q is used twice", n.Name, name)
		}
	}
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

func (c *compiler) countReplicas(index int, n *node) float64 {
	spec := &c.Operators[index]
	switch {
	case spec.Replicas != AutoReplicas:
		return float64(max(1, spec.Replicas))
	case c.p.raised != nil:
		replicas := c.p.raised.apps[c.id].replicas[index]
		return float64(replicas.end - replicas.first)
	}
	const mostOfCore = 0.8
	cores := c.leastCores(spec, n) / mostOfCore * (1 - 1e-12)
	if cores > 1 && spec.Hottest > 0 { // No number of replicas relieves the hot one.
		return 1 + math.Ceil(cores*(1-spec.Hottest))
	}
	return max(1, math.Ceil(cores))
}

// leastCores returns how many cores an operator's whole input takes, in full batches, on the fastest
// that it may use. It is 0 for one that fits nowhere, and a placer will say why.
func (c *compiler) leastCores(spec *Operator, n *node) float64 {
	p, least := c.p, math.Inf(1)
	for id := range p.top.Hosts() {
		h := &p.net.Hosts[id]
		if r := n.rules; r != nil && (r.forbid(p, id) != nothing ||
			slices.ContainsFunc(r.claims, func(c dataflow.Claim) bool { return c.Amount > p.stock(id, c.Resource) })) {
			continue
		}
		work, special := spec.WorkOn[h.KindName]
		if !special {
			work = spec.Work
		}
		core := float64(h.CPU)
		if p.net.Queueing {
			core = h.Core()
		}
		least = min(least, spec.Batch.effort(work, n.Handled).FullWork*n.Handled/core)
	}
	if math.IsInf(least, 1) {
		return 0
	}
	return least
}

// effort returns what events of some work, at some rate, ask of the CPU in such batches.
func (b Batch) effort(work, rate float64) dataflow.Effort {
	full, usual := work, work
	if b.Count > 0 {
		full += b.Work / float64(b.Count)
		usual += b.Work / min(float64(b.Count), 1+rate*b.Within.Seconds())
	}
	return dataflow.Effort{Work: work, FullWork: full, Usual: nano.Of(CPUDemand(usual, rate)), Least: nano.Of(CPUDemand(full, rate))}
}

// emit adds the application, its replicas and their streams to the graph.
func (c *compiler) emit(graph *dataflow.Builder, replicas []idRange) {
	app := dataflow.App{Name: c.Name, Percentile: c.Percentile}
	if c.Percentile > 0 {
		app.Deviations = math.Sqrt2 * math.Erfinv(c.Percentile/50-1)
	}
	graph.AddApp(app)
	if c.down != nil {
		return
	}
	c.replicas = replicas
	inputs := make([]dataflow.Input, 0, 4)
	for _, index := range c.order {
		inputs = inputs[:0]
		for _, stream := range c.inputs[index] {
			from, buffer := &c.rates[c.from[stream]], cmp.Or(c.Streams[stream].Buffer, &c.Buffer)
			rate, size := from.carries(&c.Streams[stream])
			inputs = append(inputs, dataflow.Input{From: &from.Sender, Rate: rate, EventSize: size, Buffer: dataflow.Buffer{Every: buffer.Every, Size: buffer.Size}})
		}
		n := &c.rates[len(c.Sources)+index]
		n.First = len(graph.Operators)
		replicas[index] = idRange{OperatorID(n.First), OperatorID(n.First + n.Replicas)}
		for replica := range n.Replicas {
			var op dataflow.Operator
			c.describeReplica(&op, index, replica)
			graph.AddOperator(&op, inputs, n.receivers)
		}
	}
}

// describeReplica fills in all of the next operator but its streams, and adds its rules to the problem.
func (c *compiler) describeReplica(op *dataflow.Operator, index, replica int) {
	p, spec, n := c.p, &c.Operators[index], &c.rates[len(c.Sources)+index]
	op.Name, op.Declared, op.Replica, op.Replicas = ReplicaName(spec.Name, replica, n.Replicas), spec.Name, replica, n.Replicas
	op.Share, op.Anchor, op.Spread, op.Window = spec.share(replica, n.Replicas), n.Anchor, spec.Spread, spec.Window
	op.Rate, op.Batch = n.Handled*op.Share, dataflow.Batch{Count: spec.Batch.Count, Within: spec.Batch.Within}
	op.Plain = p.options.Latency == latency.Paper{} && len(spec.WorkOn) == 0

	r, absent := n.rules, false
	if own := c.singled[replicaKey{index, replica}]; own != nil {
		r, absent = c.compileRules(own, n.Anchor), own.Absent
	}
	if r != nil {
		op.Ruled, op.Claims = true, r.claims
		if r.apart != nil {
			r.apart.members = append(r.apart.members, OperatorID(len(p.rules)))
		}
	}
	p.rules = append(p.rules, r)
	if absent {
		return
	}
	op.Effort, op.Batch.Work, op.Memory = spec.Batch.effort(spec.Work, op.Rate), spec.Batch.Work, MemoryDemand(spec.Memory, n.inputBytes*op.Share)
	if len(spec.WorkOn) > 0 {
		op.ByKind = slices.Repeat([]dataflow.Effort{op.Effort}, len(p.net.Kinds))
		for name, work := range spec.WorkOn {
			if kind, known := p.net.Kinds[name]; known {
				op.ByKind[kind] = spec.Batch.effort(work, op.Rate)
			}
		}
	}
}
