package placement

import (
	"fmt"
	"math"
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
	c.faults = append(c.faults, fmt.Errorf("application %q: %s", c.Name, fmt.Sprintf(format, args...)))
}

// strand reports that the network lacks what the application needs. In a new problem
// that is likely a misspelling; in a derived one, something has failed.
func (c *compiler) strand(format string, args ...any) {
	if c.parent == nil {
		c.fault(format, args...)
	} else if c.down == nil {
		c.down = fmt.Errorf("application %q: %s", c.Name, fmt.Sprintf(format, args...))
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
	if c.Percentile > 0 && c.Percentile < 1 {
		c.fault("percentile %v is below 1; write %.6g for that share of the events", c.Percentile, 100*c.Percentile)
	} else if !(c.Percentile >= 0 && c.Percentile < 100) {
		c.fault("percentile %v is not between 0 and 100", c.Percentile)
	}
	if len(c.Operators) == 0 {
		c.fault("it has no operators")
		return
	}
	c.checkBuffer(item{}, c.Buffer)
	for i := range c.Sources {
		c.checkSource(i)
	}
	for i := range c.Operators {
		c.checkOperator(i)
	}
	c.checkReplicaRules()
	switch {
	case len(c.Streams) == 0 && len(c.Sources) > 0:
		c.fault("it has no streams; placement.Chain makes those of a chain")
	case c.before == nil:
		c.connect()
	default:
		for i := range c.Streams {
			c.checkStream(i)
		}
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
	case s.MeanRate() == 0:
		c.fault("%v: its rate is zero; it must be positive", it)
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
	if op.Replicas != AutoReplicas && (op.Replicas < 0 || op.Replicas > MaxReplicas) {
		c.fault("%v: %d replicas is not from 1 to %d", it, op.Replicas, MaxReplicas)
	}
	c.checkNeeds(it, op.Requires, op.Resources)
	for kind, work := range op.WorkOn {
		c.checkAmount(it, fmt.Sprintf("work on %q", kind), work)
		if _, known := c.p.net.Kinds[kind]; !known && c.parent == nil {
			c.fault("%v: it has work on the kind %q, which no host is of", it, kind)
		}
	}
	if !(op.Spread >= 0 && op.Spread <= maxSpread) {
		c.fault("%v: spread %v is not from 0 to %d", it, op.Spread, maxSpread)
	}
	if !(op.Hottest >= 0 && op.Hottest < 1) {
		c.fault("%v: hottest %v is not a share from 0 to below 1", it, op.Hottest)
	}
	c.checkHold(it, "window", op.Window)
	if b := op.Batch; b.Count != 0 || b.Within != 0 || b.Work != 0 {
		if b.Count < 1 || b.Count > maxBatch {
			c.fault("%v: a batch's count of %d is not from 1 to %d", it, b.Count, maxBatch)
		}
		c.checkHold(it, "a batch's timeout", b.Within)
		c.checkAmount(it, "a batch's work", b.Work)
	}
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
