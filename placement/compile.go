package placement

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/edgesched/edgesched/topology"
)

// compile turns names into IDs and works out rates and demands.
func (p *Problem) compile(apps []Application) error {
	operators, streams := 0, 0
	for _, app := range apps {
		operators, streams = operators+len(app.Operators), streams+len(app.Streams)
	}
	p.operators, p.streams = make([]operator, 0, operators), make([]StreamInfo, 0, streams)

	var faults []error
	for i, app := range apps {
		c := compiler{p: p, app: app, label: label(app.Name, i)}
		if _, taken := p.appIDs[app.Name]; taken && app.Name != "" {
			c.fault("the name is used twice")
		}
		p.appIDs[app.Name] = ApplicationID(i)
		// Each stage relies on the one before having found nothing.
		for _, stage := range []func(){c.check, c.sort, c.emit, c.checkReach} {
			if stage(); c.faults != nil {
				break
			}
		}
		faults = append(faults, c.faults...)
	}
	if faults != nil {
		return errors.Join(faults...)
	}
	return p.checkDemands()
}

// A compiler adds one application to a problem. It knows operators and streams
// by their index in the Application.
type compiler struct {
	p      *Problem
	app    Application
	label  string
	faults []error

	sources   map[string]Source
	operators map[string]int
	inputs    [][]Stream // by operator
	order     []int
}

func (c *compiler) fault(format string, args ...any) {
	c.faults = append(c.faults, fmt.Errorf("application %s: %s", c.label, fmt.Sprintf(format, args...)))
}

// sort orders the operators, or finds a cycle.
func (c *compiler) sort() {
	const unvisited, open, done = 0, 1, 2
	status := make([]uint8, len(c.app.Operators))
	var trail []string
	var visit func(op int)
	visit = func(op int) {
		name := c.app.Operators[op].Name
		switch {
		case status[op] == open && c.faults == nil:
			cycle := append(slices.Clone(trail[slices.Index(trail, name):]), name)
			slices.Reverse(cycle)
			c.fault("its streams form a cycle: %s", strings.Join(cycle, " → "))
		case status[op] == unvisited:
			status[op], trail = open, append(trail, name)
			for _, in := range c.inputs[op] {
				if upstream, isOperator := c.operators[in.From]; isOperator {
					visit(upstream)
				}
			}
			status[op], trail = done, trail[:len(trail)-1]
			c.order = append(c.order, op)
		}
	}
	for op := range c.app.Operators {
		visit(op)
	}
}

// An output is what a source or an operator sends down each of its streams.
type output struct{ rate, eventSize float64 }

// emit appends the application, its operators and its streams to the problem.
func (c *compiler) emit() {
	p := c.p
	app := application{
		name: c.app.Name, sla: c.app.SLA, first: OperatorID(len(p.operators)),
		declared: make([]OperatorID, len(c.order)), ids: make(map[string]OperatorID, len(c.order)),
	}
	outputs := make(map[string]output, len(c.sources)+len(c.order))
	for _, s := range c.app.Sources {
		outputs[s.Name] = output{s.Rate, float64(s.EventSize)}
	}
	firstStream := len(p.streams)
	for _, i := range c.order {
		spec, id := c.app.Operators[i], OperatorID(len(p.operators))
		app.declared[i], app.ids[spec.Name] = id, id
		op := operator{firstInput: len(p.streams), endInput: len(p.streams) + len(c.inputs[i])}
		op.Application, op.Name, op.Work = ApplicationID(len(p.apps)), spec.Name, spec.Work
		op.Pin, op.Pinned = p.top.FindHost(spec.Pin)
		bytesPerSecond := 0.0
		for _, s := range c.inputs[i] {
			size := cmp.Or(float64(s.EventSize), outputs[s.From].eventSize)
			in := StreamInfo{
				From: app.ids[s.From], To: id, fromName: s.From,
				Rate: cmp.Or(s.Rate, outputs[s.From].rate), EventSize: wholeBytes(size),
			}
			if source, isSource := c.sources[s.From]; isSource {
				in.FromSource = true
				in.Source, _ = p.top.FindSwitch(source.Switch)
			}
			op.Rate += in.Rate
			bytesPerSecond += in.Rate * float64(in.EventSize)
			p.connect(&op, in)
		}
		op.CPU, op.Memory = CPUDemand(spec.Work, op.Rate), MemoryDemand(spec.Memory, bytesPerSecond)
		if !(op.Rate > 0 && op.Rate <= math.MaxFloat64 && op.CPU <= maxDemandCPU && op.Memory <= maxDemandMemory) {
			c.fault("operator %q: its input (%g events/s, %g bytes/s) or its demand (%g MIPS) is out of range",
				spec.Name, op.Rate, bytesPerSecond, op.CPU)
			return
		}
		op.ticks = ticks(op.CPU)
		outputs[spec.Name] = output{op.Rate * cmp.Or(spec.Selectivity, 1), bytesPerSecond / op.Rate * cmp.Or(spec.SizeRatio, 1)}
		p.operators = append(p.operators, op)
	}
	app.end = OperatorID(len(p.operators))
	app.sources = c.sourceStreams(p.streams[firstStream:])
	p.apps = append(p.apps, app)
}

// connect appends a stream into op, which is yet to be appended itself.
func (p *Problem) connect(op *operator, in StreamInfo) {
	anchor := in.Source
	if !in.FromSource {
		upstream := &p.operators[in.From]
		upstream.touching, anchor = append(upstream.touching, len(p.streams)), upstream.anchor
	}
	if op.touching == nil {
		op.anchor = anchor
	}
	op.touching = append(op.touching, len(p.streams))
	p.streams = append(p.streams, in)
}

func (c *compiler) sourceStreams(streams []StreamInfo) (ordered []StreamInfo) {
	bySource := make(map[string][]StreamInfo, len(c.sources))
	for _, s := range streams {
		if s.FromSource {
			bySource[s.fromName] = append(bySource[s.fromName], s)
		}
	}
	for _, source := range c.app.Sources {
		ordered = append(ordered, bySource[source.Name]...)
	}
	return ordered
}

// wholeBytes rounds, and saturates at a size that is past every limit.
func wholeBytes(size float64) topology.Bytes {
	if size <= float64(maxDemandMemory) {
		return topology.Bytes(math.Round(size))
	}
	return 2 * maxDemandMemory
}
