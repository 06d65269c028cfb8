package flink

import (
	"fmt"
	"math"
	"regexp"
	"slices"
)

// The counts at the two ends of a stream differ by the records that were on their way.
const (
	inFlight     = 0.05 // their usual share at most
	mostInFlight = 0.2  // the share past which they spoil a measurement
	fewInFlight  = 5    // so many never do, however thin the stream
)

// A stream is all that one vertex sends to another.
type stream struct {
	from, to *vertex
	copies   int     // how often a record arrives that is sent down all of it; a broadcast has several
	rate     float64 // records per second, as they arrive
	size     float64 // bytes per record
}

func link(from, to *vertex, copies int) {
	from.plannedOutputs++
	if i := slices.IndexFunc(to.inputs, func(s *stream) bool { return s.from == from }); i >= 0 {
		to.inputs[i].copies += copies
		return
	}
	s := &stream{from: from, to: to, copies: copies}
	from.outputs, to.inputs = append(from.outputs, s), append(to.inputs, s)
}

// whole is the rate of a stream that carries all of its sender's records.
func (s *stream) whole() float64 { return s.from.recordsOut * float64(s.copies) }

var sinkWriter = regexp.MustCompile(`: Writer\b`)

// writesOutside reports whether the chain has a sink in it. What that writes to a
// file or a database is added to the records and bytes that the vertex sends.
func (v *vertex) writesOutside() bool { return sinkWriter.MatchString(v.name) }

// splitRecords gives the streams their rates, from Flink's counts by vertex.
func (j *job) splitRecords() error {
	for _, v := range j.vertices {
		if len(v.inputs) == 0 {
			continue // What a source reads comes from outside Flink.
		}
		if err := v.splitRecords(1000 * fewInFlight / j.period); err != nil {
			return err
		}
	}
	return nil
}

// splitRecords gives the inputs their rates. A sender counts a record once, however
// many outputs it goes to, so a stream out of a fork may carry any part of the count.
// Rates that differ by no more than slack count as equal.
func (v *vertex) splitRecords(slack float64) error {
	var forked []*stream
	var whole, certain float64
	for _, s := range v.inputs {
		s.rate = s.whole()
		whole += s.rate
		if s.rate > 0 && (s.from.plannedOutputs > 1 || s.from.writesOutside()) {
			forked = append(forked, s)
		} else {
			certain += s.rate
		}
	}
	switch {
	case v.recordsIn > (1+mostInFlight)*whole+slack:
		return fmt.Errorf("vertex %q read %.4g records a second but was sent only %.4g; before version 1.18, Flink does not count side outputs; on a later one, watch for longer",
			v.name, v.recordsIn, whole)
	case v.recordsIn < (1-mostInFlight)*certain-slack:
		return fmt.Errorf("vertex %q read %.4g records a second but was sent %.4g; watch for longer", v.name, v.recordsIn, certain)
	case v.recordsIn == 0 || whole == 0:
		v.recordsIn = 0
		for _, s := range v.inputs {
			s.rate = 0
		}
	case len(forked) == 0 || math.Abs(v.recordsIn-whole) <= inFlight*forked[0].rate:
	case len(forked) == 1 || v.recordsIn <= certain:
		for _, s := range forked {
			s.rate = min(max(v.recordsIn-certain, 0), s.rate)
		}
	case v.recordsIn < (1-inFlight)*whole:
		return fmt.Errorf("vertex %q has several inputs and reads only a part of what they send, and Flink does not count which part", v.name)
	}
	return nil
}

// splitBytes gives the inputs their event sizes. Senders count bytes by the full
// buffer, so their counts serve only to weigh one input against another.
func (v *vertex) splitBytes() {
	weighed := !slices.ContainsFunc(v.inputs, func(s *stream) bool { return s.from.bytesOut == 0 || s.from.writesOutside() })
	var records, weights float64
	for _, s := range v.inputs {
		if s.size = 1; weighed {
			s.size = s.from.bytesOut / totalRate(s.from.outputs)
		}
		records += s.rate
		weights += s.rate * s.size
	}
	for _, s := range v.inputs {
		s.size *= v.sizeIn() / (weights / records)
	}
}

// sizeIn is the mean size of the records that a vertex read, and at least a byte.
func (v *vertex) sizeIn() float64 { return max(v.bytesIn/v.recordsIn, 1) }

func totalRate(streams []*stream) (rate float64) {
	for _, s := range streams {
		rate += s.rate
	}
	return rate
}
