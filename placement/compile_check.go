package placement

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/edgesched/edgesched/topology"
)

// Within these limits no load or bill overflows, wherever the operators go.
const (
	maxDemandCPU    topology.MIPS  = 4e9
	maxDemandMemory topology.Bytes = 1e18

	maxStreams           = 5_000_000
	maxClaim             = 1e9
	minTariff, maxTariff = 1e-9, 1e9
	maxSpread            = 100
	maxBatch             = 1_000_000
	maxMargin            = 100
	// Nothing ticks faster than this, and no hold is longer.
	minHold, maxHold = time.Microsecond, 366 * 24 * time.Hour
)

// An item names a part of an application in an error.
type item struct{ kind, name, to string }

func (it item) String() string {
	switch it.kind {
	case "stream":
		return fmt.Sprintf("stream %q to %q", it.name, it.to)
	case "":
		return "its streams"
	}
	return fmt.Sprintf("%s %q", it.kind, it.name)
}

func (c *compiler) fault(format string, args ...any) {
	c.faults = append(c.faults, fmt.Errorf("application %q: %w", c.Name, fmt.Errorf(format, args...)))
}

// strand reports that the network cannot serve the application. That is a mistake in a
// new problem, and in a derived one the sign that something has failed.
func (c *compiler) strand(format string, args ...any) {
	if c.parent == nil {
		c.fault(format, args...)
	} else if c.down == nil {
		c.down = fmt.Errorf("application %q: %s", c.Name, fmt.Sprintf(format, args...))
	}
}

// everHad reports whether some host meets a condition, and whether one that has failed did.
func (b *build) everHad(meets func(topology.Host) bool) (has, had bool) {
	for h := range b.top.Hosts() {
		if meets(b.top.Host(h)) {
			return true, true
		}
	}
	return false, slices.ContainsFunc(b.failures.hosts, func(f failed[topology.Host]) bool { return meets(f.part) })
}

// need checks that some host has what the application needs. If none ever had, that is a misspelling.
func (c *compiler) need(meets func(topology.Host) bool, format string, args ...any) {
	if has, had := c.everHad(meets); !had {
		c.fault(format, args...)
	} else if !has {
		c.strand(format, args...)
	}
}

func (o *Options) check() (faults []error) {
	if tariff := o.Electricity; !(tariff == 0 || tariff >= minTariff && tariff <= maxTariff) {
		faults = append(faults, fmt.Errorf("the price of electricity is %g per kWh; it must be from %g to %g", float64(tariff), minTariff, maxTariff))
	}
	if m := o.Margin; !(m.Rate >= 0 && m.Rate <= maxMargin && m.Work >= 0 && m.Work <= maxMargin) {
		faults = append(faults, fmt.Errorf("the margin is %g on rates and %g on work; each must be from 0 to %d, where 0.1 is 10%%", m.Rate, m.Work, maxMargin))
	}
	return faults
}

// check indexes the application's names and reports what is wrong in itself.
func (c *compiler) check() {
	if c.SLA <= 0 {
		c.fault("SLA %v is not positive", c.SLA)
	}
	c.checkPercentile("", c.Percentile)
	if len(c.Operators) == 0 {
		c.fault("it has no operators")
		return
	}
	c.nodes = make(map[string]int, len(c.Sources)+len(c.Operators))
	c.checkBuffer(item{}, c.Buffer)
	for i := range c.Sources {
		c.checkSource(i)
	}
	for i := range c.Operators {
		c.checkOperator(i)
	}
	c.checkReplicaRules()
	if len(c.Streams) == 0 && len(c.Sources) > 0 {
		c.fault("it has no streams; placement.Chain makes those of a chain")
	} else {
		c.connect()
	}
}

func (c *compiler) checkPercentile(where string, percentile float64) {
	if percentile > 0 && percentile < 1 {
		c.fault("%spercentile %v is below 1; write %.6g for that share of the events", where, percentile, 100*percentile)
	} else if !(percentile >= 0 && percentile < 100) {
		c.fault("%spercentile %v is not between 0 and 100", where, percentile)
	}
}

func (c *compiler) checkSource(i int) {
	s := &c.Sources[i]
	it := item{kind: "source", name: s.Name}
	c.addNode(it, i)
	if _, known := c.p.top.FindSwitch(s.Switch); !known {
		c.fault("%v: unknown switch %q", it, s.Switch)
	}
	switch {
	case s.Trace != nil && s.Trace.Len() == 0:
		c.fault("%v: its trace is empty; make one with NewTrace", it)
	case s.Trace != nil && s.Periodic:
		c.fault("%v: it is periodic and has a trace; give one", it)
	}
	c.checkAmount(it, "rate", s.Rate)
	c.checkAmount(it, "event size", float64(s.EventSize))
}

func (c *compiler) checkOperator(i int) {
	op := &c.Operators[i]
	it := item{kind: "operator", name: op.Name}
	c.addNode(it, len(c.Sources)+i)
	c.checkPin(it, op.Pin)
	c.checkAmount(it, "work", op.Work)
	c.checkAmount(it, "memory", float64(op.Memory))
	c.checkAmount(it, "selectivity", op.Selectivity)
	c.checkAmount(it, "size ratio", op.SizeRatio)
	c.checkNeeds(it, op.Requires, op.Resources)
	if op.variesByHost() {
		c.checkKinds(it, op)
	}
	if !(op.Spread >= 0 && op.Spread <= maxSpread) {
		c.fault("%v: spread %v is not from 0 to %d", it, op.Spread, maxSpread)
	}
	if !(op.Hottest >= 0 && op.Hottest < 1) {
		c.fault("%v: hottest %v is not a share from 0 to below 1", it, op.Hottest)
	}
	c.checkHold(it, "window", op.Window)
	c.checkSettings(it, op)
	if op.SLA < 0 || op.SLA == 0 && op.Percentile != 0 {
		c.fault("%v: its own SLA is %v; it must be positive", it, op.SLA)
	} else if op.Percentile != 0 {
		c.checkPercentile(it.String()+": ", op.Percentile)
	}
}

// checkKinds checks the work that an operator has for kinds of host and of accelerator.
func (c *compiler) checkKinds(it item, op *Operator) {
	carries := func(kind string) func(topology.Host) bool {
		return func(h topology.Host) bool {
			return slices.ContainsFunc(h.Accelerators, func(a topology.Accelerator) bool { return a.Kind == kind })
		}
	}
	if _, had := c.everHad(carries(op.Accelerator)); op.Accelerator != "" && !had {
		c.fault("%v: it needs an accelerator of the kind %q, which no host has", it, op.Accelerator)
	}
	for _, works := range []map[string]float64{op.WorkOn, op.Batch.WorkOn} {
		for _, kind := range sortedKeys(works) {
			c.checkAmount(it, fmt.Sprintf("work on %q", kind), works[kind])
			_, ofHost := c.everHad(func(h topology.Host) bool { return h.Kind == kind })
			_, ofAccelerator := c.everHad(carries(kind))
			_, eventsToo := op.WorkOn[kind]
			switch {
			case !ofHost && !ofAccelerator:
				c.fault("%v: it has work on the kind %q, which no host is of, and no accelerator", it, kind)
			case ofHost && ofAccelerator:
				c.fault("%v: it has work on the kind %q, which is that of a host and of an accelerator; rename one", it, kind)
			case ofAccelerator && !eventsToo && kind != op.Accelerator:
				c.fault("%v: its batch has work on the accelerator %q, but its events have none there", it, kind)
			}
		}
	}
}

func sortedKeys[V string | int | float64](m map[string]V) []string {
	if len(m) == 0 {
		return nil // Most are, and this spares them an allocation.
	}
	return slices.Sorted(maps.Keys(m))
}

// checkSettings checks an operator's replicas and batch, with every value that they may take.
func (c *compiler) checkSettings(it item, op *Operator) {
	choices, b := &op.Choices, &op.Batch
	if n := float64(max(1, len(choices.Replicas))) * float64(max(1, len(choices.Count))) * float64(max(1, len(choices.Within))); n > maxSettings {
		c.fault("%v: its choices make %.0f settings; the limit is %d", it, n, maxSettings)
		return
	}
	if op.Replicas == AutoReplicas && len(choices.Replicas) > 0 {
		c.fault("%v: its replicas are both automatic and a list; give one", it)
	}
	inForce := op.settingIf(choices.Chosen)
	for _, replicas := range orOnly(choices.Replicas, inForce.Replicas) {
		if (replicas < 1 || replicas > MaxReplicas) && (replicas != AutoReplicas || len(choices.Replicas) > 0) {
			c.fault("%v: %d replicas is not from 1 to %d", it, replicas, MaxReplicas)
		}
	}
	if inForce.Count == 0 && inForce.Within == 0 && b.Work == 0 && len(b.WorkOn)+len(choices.Count)+len(choices.Within) == 0 {
		return
	}
	for _, count := range orOnly(choices.Count, b.Count) {
		if count < 1 || count > maxBatch {
			c.fault("%v: a batch's count of %d is not from 1 to %d", it, count, maxBatch)
		}
	}
	for _, within := range orOnly(choices.Within, b.Within) {
		c.checkHold(it, "a batch's timeout", within)
	}
	c.checkAmount(it, "a batch's work", b.Work)
}

func (c *compiler) checkStream(i int) {
	s := &c.Streams[i]
	it := item{"stream", s.From, s.To}
	c.checkAmount(it, "rate", s.Rate)
	c.checkAmount(it, "event size", float64(s.EventSize))
	if !(s.Share >= 0 && s.Share <= 1) {
		c.fault("%v: share %v is not between 0 and 1", it, s.Share)
	} else if s.Share > 0 && s.Rate > 0 {
		c.fault("%v: it has both a rate and a share; give one", it)
	}
	if s.Buffer != nil {
		c.checkBuffer(it, *s.Buffer)
	}
}

func (c *compiler) checkBuffer(it item, b Buffer) {
	c.checkHold(it, "a buffer's time", b.Every)
	c.checkAmount(it, "a buffer's size", float64(b.Size))
	if b.Size > 0 && b.Every == 0 {
		c.fault("%v: a buffer with a size needs a time too, after which it is sent unfilled", it)
	}
}

func (c *compiler) checkHold(it item, what string, d time.Duration) {
	if d != 0 && (d < minHold || d > maxHold) {
		c.fault("%v: %s of %v is not from %v to a year", it, what, d, minHold)
	}
}

func (c *compiler) checkAmount(it item, quantity string, v float64) {
	if !(v >= 0 && v <= math.MaxFloat64) {
		c.fault("%v: %s %v is negative or not finite", it, quantity, v)
	}
}
