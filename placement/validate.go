package placement

import (
	"errors"
	"fmt"
	"math"

	"github.com/edgesched/edgesched/topology"
)

// With all demands together within these, no load overflows, wherever they go.
const (
	maxDemandCPU    topology.MIPS  = 4e9
	maxDemandMemory topology.Bytes = 1e18
)

func label(name string, index int) string {
	if name == "" {
		return fmt.Sprintf("#%d", index+1)
	}
	return fmt.Sprintf("%q", name)
}

// check indexes the application's names and reports what is wrong in itself.
func (c *compiler) check() {
	app := c.app
	if app.Name == "" {
		c.fault("it has no name")
	}
	if app.SLA <= 0 {
		c.fault("SLA %v is not positive", app.SLA)
	}
	if len(app.Operators) == 0 {
		c.fault("it has no operators")
		return
	}
	c.sources = make(map[string]Source, len(app.Sources))
	c.operators = make(map[string]int, len(app.Operators))
	for i, s := range app.Sources {
		item := "source " + label(s.Name, i)
		c.checkName(item, s.Name)
		c.sources[s.Name] = s
		if _, known := c.p.top.FindSwitch(s.Switch); !known {
			c.fault("%s: unknown switch %q", item, s.Switch)
		}
		if s.Rate == 0 {
			c.fault("%s: it has no rate", item)
		}
		c.checkAmount(item, "rate", s.Rate)
		c.checkAmount(item, "event size", float64(s.EventSize))
	}
	for i, op := range app.Operators {
		item := "operator " + label(op.Name, i)
		c.checkName(item, op.Name)
		c.operators[op.Name] = i
		if _, known := c.p.top.FindHost(op.Pin); !known && op.Pin != "" {
			c.fault("%s: pinned to the unknown host %q", item, op.Pin)
		}
		c.checkAmount(item, "work", op.Work)
		c.checkAmount(item, "memory", float64(op.Memory))
		c.checkAmount(item, "selectivity", op.Selectivity)
		c.checkAmount(item, "size ratio", op.SizeRatio)
	}
	if len(app.Streams) == 0 && len(app.Sources) > 0 {
		c.fault("it has no streams; placement.Chain makes those of a chain")
		return
	}
	c.checkStreams()
}

func (c *compiler) declares(name string) bool {
	_, isSource := c.sources[name]
	_, isOperator := c.operators[name]
	return isSource || isOperator
}

func (c *compiler) checkName(item, name string) {
	if name == "" {
		c.fault("%s: it has no name", item)
	} else if c.declares(name) {
		c.fault("%s: the name is used twice", item)
	}
}

func (c *compiler) checkAmount(item, quantity string, v float64) {
	if !(v >= 0 && v <= math.MaxFloat64) {
		c.fault("%s: %s %v is negative or not finite", item, quantity, v)
	}
}

func (c *compiler) checkStreams() {
	c.inputs = make([][]Stream, len(c.app.Operators))
	seen := make(map[[2]string]bool, len(c.app.Streams))
	feeds := make(map[string]bool, len(c.app.Streams))
	for _, s := range c.app.Streams {
		item := fmt.Sprintf("stream %q to %q", s.From, s.To)
		if !c.declares(s.From) {
			c.fault("%s: unknown source or operator %q", item, s.From)
		}
		if to, known := c.operators[s.To]; known {
			c.inputs[to] = append(c.inputs[to], s)
		} else {
			c.fault("%s: unknown operator %q", item, s.To)
		}
		if seen[[2]string{s.From, s.To}] {
			c.fault("%s: it is given twice", item)
		}
		seen[[2]string{s.From, s.To}], feeds[s.From] = true, true
		c.checkAmount(item, "rate", s.Rate)
		c.checkAmount(item, "event size", float64(s.EventSize))
	}
	for i, s := range c.app.Sources {
		if !feeds[s.Name] {
			c.fault("source %s: it feeds no operator", label(s.Name, i))
		}
	}
	for i, op := range c.app.Operators {
		if c.inputs[c.operators[op.Name]] == nil {
			c.fault("operator %s: no stream feeds it", label(op.Name, i))
		}
	}
}

// checkReach makes sure that each operator belongs to one part of the network,
// so that any host there is reached by all of its streams.
func (c *compiler) checkReach() {
	p, top := c.p, c.p.top
	for id := range p.Operators(ApplicationID(len(p.apps) - 1)) {
		op := &p.operators[id]
		for in := range p.Inputs(id) {
			anchor := in.Source
			if !in.FromSource {
				anchor = p.operators[in.From].anchor
			}
			if !top.Connected(op.anchor, anchor) {
				c.fault("operator %q: no host can be reached from both of its sources, at switches %q and %q",
					op.Name, top.Switch(op.anchor).Name, top.Switch(anchor).Name)
			}
		}
		if op.Pinned && !top.Connected(op.anchor, top.SwitchOf(op.Pin)) {
			c.fault("operator %q: pinned to host %q, which cannot be reached from its source at switch %q",
				op.Name, top.Host(op.Pin).Name, top.Switch(op.anchor).Name)
		}
	}
}

// checkDemands checks the limits on the whole problem, and that its pins fit.
func (p *Problem) checkDemands() error {
	var (
		cpu    topology.MIPS
		memory topology.Bytes
		faults []error
	)
	pinned := make([]load, len(p.hosts))
	for i := range p.operators {
		id, op := OperatorID(i), &p.operators[i]
		if cpu, memory = cpu+op.CPU, memory+op.Memory; cpu > maxDemandCPU || memory > maxDemandMemory {
			return fmt.Errorf("%s takes the total demand past the limit of %g MIPS or %g bytes",
				p.path(id), maxDemandCPU, float64(maxDemandMemory))
		}
		if !op.Pinned {
			continue
		}
		if why := p.obstacle(id, op.Pin, &pinned[op.Pin]); why != nothing {
			faults = append(faults, fmt.Errorf("%s does not fit its pin: %s", p.path(id), p.describe(why, id, op.Pin, &pinned[op.Pin])))
			continue
		}
		pinned[op.Pin].add(op, 1)
	}
	return errors.Join(faults...)
}
