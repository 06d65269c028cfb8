package placement

import (
	"cmp"
	"math"
	"slices"

	"github.com/edgesched/edgesched/placement/internal/dataflow"
	"github.com/edgesched/edgesched/topology"
)

// A node is a source or a declared operator, with its rates worked out.
type node struct {
	dataflow.Node
	rate, eventSize float64 // of its output
	inputBytes      float64 // per second
	receivers       int     // the replicas and sources that each of its own sends to
	setting         Setting
	shared          *sharedOperator // if it is one
	rules           *rules
}

// An input is events and bytes per second.
type input struct{ events, bytes float64 }

// input returns all that comes to the operator, from other applications too.
func (n *node) input() input {
	if n.shared != nil {
		return n.shared.input
	}
	return input{n.Handled, n.inputBytes}
}

// carries returns the rate and event size of a declared stream.
func (n *node) carries(s *Stream) (float64, topology.Bytes) {
	return cmp.Or(s.Rate, n.rate*cmp.Or(s.Share, 1)), wholeBytes(cmp.Or(float64(s.EventSize), n.eventSize))
}

// wholeBytes rounds, and saturates at a size that is past every limit.
func wholeBytes(size float64) topology.Bytes {
	if size <= float64(maxDemandMemory) {
		return topology.Bytes(math.Round(size))
	}
	return 2 * maxDemandMemory
}

// workOutRates follows the events from the sources on.
func (c *compiler) workOutRates() {
	if c.down != nil {
		return
	}
	c.rates = make([]node, len(c.Sources)+len(c.Operators))
	for i := range c.Sources {
		s, n := &c.Sources[i], &c.rates[i]
		n.Anchor, _ = c.top.FindSwitch(s.Switch)
		n.Name, n.Handled = s.Name, cmp.Or(s.MeanRate(), dataflow.Silent)
		n.rate, n.eventSize, n.Arrivals = n.Handled, float64(s.meanSize()), s.arrivals(n.Handled)
	}
	for i := 0; i < len(c.order) && c.faults == nil; i++ {
		c.workOutOperator(c.order[i])
	}
	for _, r := range c.replies {
		from, to := &c.rates[c.from[r.stream]], &c.rates[r.source]
		if !c.top.Connected(from.Anchor, to.Anchor) {
			c.strand("operator %q: its reply cannot reach the source %q", from.Name, to.Name)
		}
	}
	if c.down == nil && c.parent != nil {
		c.checkHostsLeft()
	}
}

func (c *compiler) workOutOperator(index int) {
	spec, n, inputs := &c.Operators[index], &c.rates[len(c.Sources)+index], c.inputs[index]
	n.Name, n.Anchor = spec.Name, c.rates[c.from[inputs[0]]].Anchor
	for _, stream := range inputs {
		from := &c.rates[c.from[stream]]
		events, size := from.carries(&c.Streams[stream])
		n.Handled, n.inputBytes = n.Handled+events, n.inputBytes+events*float64(size)
		if audible(events) > 0 && audible(from.Handled) == 0 {
			c.fault("stream %q to %q: it states a rate, but the rate of %q is zero", from.Name, spec.Name, from.Name)
		}
		// Each operator belongs to one part of the network, so any host there is reached by all of its streams.
		if !c.top.Connected(n.Anchor, from.Anchor) {
			c.strand("operator %q: no host can be reached from both of its sources, at switches %q and %q",
				spec.Name, c.top.Switch(n.Anchor).Name, c.top.Switch(from.Anchor).Name)
		}
	}
	n.rate, n.eventSize = n.Handled*cmp.Or(spec.Selectivity, 1), n.inputBytes/n.Handled*cmp.Or(spec.SizeRatio, 1)
	own := spec.ownRules()
	n.rules, n.setting = c.compileRules(spec, &own, n.Anchor), spec.settingIf(spec.Choices.Chosen)
	if !(n.Handled > 0 && n.Handled <= math.MaxFloat64) {
		c.fault("operator %q: its input (%g events/s) is out of range", spec.Name, n.Handled)
	}
}

// audible returns 0 for a rate that follows from [dataflow.Silent], and any other as it is.
func audible(rate float64) float64 {
	if rate < dataflow.Silent*1e50 {
		return 0
	}
	return rate
}

// countReplicas adds the application's replicas and their streams to the problem's totals.
func (c *compiler) countReplicas() {
	for i := 0; i < len(c.order) && c.down == nil && c.faults == nil; i++ {
		index := c.order[i]
		spec, n := &c.Operators[index], &c.rates[len(c.Sources)+index]
		replicas, in := c.replicasOf(index, n), n.input()
		cpu := CPUDemand(most(spec.Work, spec.WorkOn)+most(spec.Batch.Work, spec.Batch.WorkOn), in.events)
		switch memory := MemoryDemand(spec.Memory, in.bytes*spec.share(0, int(min(replicas, MaxReplicas)))); {
		case !(cpu <= maxDemandCPU && memory <= maxDemandMemory):
			c.fault("operator %q: its input (%g events/s, %g bytes/s) or its demand (%g MIPS) is out of range", spec.Name, in.events, in.bytes, cpu)
		case replicas > MaxReplicas:
			c.fault("operator %q: it needs %g replicas; the limit is %d", spec.Name, replicas, MaxReplicas)
		default:
			n.Replicas = int(replicas)
			c.count(n, c.inputs[index])
		}
	}
	for i := 0; i < len(c.replies) && c.down == nil; i++ {
		c.rates[c.from[c.replies[i].stream]].receivers++
	}
}

func most(work float64, on map[string]float64) float64 {
	for _, other := range on {
		work = max(work, other)
	}
	return work
}

func (c *compiler) count(n *node, inputs []int) {
	within := c.streams <= maxStreams
	c.operators += n.Replicas
	for _, stream := range inputs {
		from := &c.rates[c.from[stream]]
		from.receivers, c.streams = from.receivers+n.Replicas, c.streams+max(1, from.Replicas)*n.Replicas
	}
	if within && c.streams > maxStreams {
		c.fault("operator %q: its inputs take the problem past the limit of %d streams", n.Name, maxStreams)
	}
	for replica := 0; replica < n.Replicas && n.Replicas > 1; replica++ {
		name := ReplicaName(n.Name, replica, n.Replicas)
		if _, taken := c.nodes[name]; taken {
			c.fault("operator %q: the name of its replica %q is used twice", n.Name, name)
		}
	}
}

func (c *compiler) replicasOf(index int, n *node) float64 {
	switch {
	case n.setting.Replicas != AutoReplicas:
		return float64(n.setting.Replicas)
	case c.p.raised != nil:
		return float64(c.p.raised.apps[c.id].setting(index).Replicas)
	case n.shared == nil:
		return c.enoughReplicas(&c.Operators[index], n)
	case n.shared.replicas == 0:
		n.shared.replicas = c.enoughReplicas(&c.Operators[index], n)
	}
	return n.shared.replicas
}

// enoughReplicas is the rule of [AutoReplicas].
func (c *compiler) enoughReplicas(spec *Operator, n *node) float64 {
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
	p, least, rate := c.p, math.Inf(1), n.input().events
	for id := range p.top.Hosts() {
		if r := n.rules; r != nil && (r.forbid(p, id) != nothing ||
			slices.ContainsFunc(r.claims, func(c dataflow.Claim) bool { return c.Amount > p.top.Host(id).Resources[p.resources[c.Resource]] })) {
			continue
		}
		h := &p.net.Hosts[id]
		effort, _ := spec.effortOn(h, n.setting, rate)
		processor := h.ProcessorAt(effort.Accelerator)
		core := float64(processor.CPU)
		if p.net.Queueing {
			core = processor.Core()
		}
		least = min(least, effort.FullWork*rate/core)
	}
	if math.IsInf(least, 1) {
		return 0
	}
	return least
}

// arrivals returns how a source's events come at a rate.
func (s *Source) arrivals(rate float64) dataflow.Arrivals {
	switch t := s.Trace; {
	case t != nil:
		log := t.log()
		return dataflow.Arrivals{Burstiness: log.Burstiness, Log: log, MeanGap: 1 / rate, WeightVariation: t.weightVariation, SizeVariation: t.sizeVariation}
	case s.Periodic:
		return dataflow.Periodic(rate)
	}
	return dataflow.Poisson()
}
