package scenario

import (
	"fmt"
	"slices"

	"github.com/edgesched/edgesched/placement"
)

func (e *encoder) application(app placement.Application) string {
	e.kind, e.name = "application", app.Name
	fields := []string{
		field("name", e.text(app.Name)),
		field("sla", quoted(app.SLA)),
		e.since(2, e.positive("percentile", app.Percentile, e.number(app.Percentile))),
		e.since(3, unlessZero("buffer", app.Buffer, e.buffer)),
		field("sources", list(app.Sources, 3, e.source)),
		field("operators", list(app.Operators, 3, e.operator)),
	}
	if len(app.Sources) != 1 || !slices.Equal(app.Streams, chainStreams(app)) {
		fields = append(fields, field("streams", list(app.Streams, 3, e.stream)))
	}
	if len(app.ReplicaRules) > 0 {
		fields = append(fields, e.since(3, field("replica_rules", list(app.ReplicaRules, 3, e.replicaRules))))
	}
	return block("{", fields, "}", 2)
}

func (e *encoder) source(s placement.Source) string {
	if s.Rate < 0 || s.Rate == 0 && s.Trace == nil {
		e.fail(fmt.Errorf("the rate of source %q is not above zero", s.Name))
	}
	size := field("event_size", quoted(s.EventSize))
	if s.EventSize == 0 && s.Trace != nil && s.Trace.Recording().Sizes != nil {
		size = ""
	}
	return object(field("name", e.text(s.Name)), field("switch", e.text(s.Switch)),
		unlessZero("rate", s.Rate, e.rate), size,
		e.since(2, unlessZero("arrivals", s.Periodic, func(bool) string { return `"periodic"` })),
		e.since(3, unlessZero("trace", s.Trace, e.trace)))
}

func (e *encoder) operator(op placement.Operator) string {
	replicas := field("replicas", `"auto"`)
	if op.Replicas != placement.AutoReplicas {
		replicas = e.positive("replicas", float64(op.Replicas), e.count(op.Replicas))
	}
	return object(field("name", e.text(op.Name)), field("work", e.work(op.Work)),
		unlessZero("memory", op.Memory, quoted), e.positive("selectivity", op.Selectivity, e.number(op.Selectivity)),
		e.positive("size_ratio", op.SizeRatio, e.number(op.SizeRatio)), unlessZero("pin", op.Pin, e.text),
		e.since(2, replicas, namedField(e, "requires", op.Requires, e.text), namedField(e, "resources", op.Resources, e.count),
			namedField(e, "work_on", op.WorkOn, e.work), unlessZero("apart", op.Apart, e.text)),
		e.since(3, unlessZero("spread", op.Spread, e.number), e.positive("hottest", op.Hottest, e.number(op.Hottest)),
			unlessZero("window", op.Window, quoted), unlessZero("batch", op.Batch.Count, func(int) string { return e.batch(op.Batch) })))
}

func (e *encoder) stream(s placement.Stream) string {
	return object(field("from", e.text(s.From)), field("to", e.text(s.To)),
		e.positive("rate", s.Rate, e.rate(s.Rate)), e.positive("event_size", float64(s.EventSize), quoted(s.EventSize)),
		e.since(2, e.positive("share", s.Share, e.number(s.Share))),
		e.since(3, unlessZero("buffer", s.Buffer, func(b *placement.Buffer) string { return e.buffer(*b) })))
}

func (e *encoder) buffer(b placement.Buffer) string {
	return object(field("every", quoted(b.Every)), e.positive("size", float64(b.Size), quoted(b.Size)))
}

func (e *encoder) batch(b placement.Batch) string {
	if b.Count <= 0 {
		e.fail(fmt.Errorf("the count of a batch is %d", b.Count))
	}
	return object(field("count", e.count(b.Count)), unlessZero("within", b.Within, quoted), unlessZero("work", b.Work, e.work))
}

func (e *encoder) replicaRules(r placement.ReplicaRules) string {
	if r.Allow != nil || r.Absent {
		e.fail(fmt.Errorf("replica %d of %q has Allow or Absent set, which have no written form", r.Replica, r.Operator))
	}
	return object(field("operator", e.text(r.Operator)), field("replica", e.count(r.Replica)), unlessZero("pin", r.Pin, e.text),
		namedField(e, "requires", r.Requires, e.text), namedField(e, "resources", r.Resources, e.count), unlessZero("apart", r.Apart, e.text))
}
