package dataflow

import (
	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/topology"
)

// A Node is a source, or a declared operator with all its replicas together.
type Node struct {
	Name     string
	Anchor   topology.SwitchID // of the source, or of one that feeds the operator
	Handled  float64           // events per second
	Replicas int               // 0 for a source
	First    int               // its first replica, once they have been added
	Arrivals Arrivals          // at a source; an operator's are those at each replica
}

// An Edge is a declared stream, as a whole.
type Edge struct {
	From      *Node
	Rate      float64
	EventSize topology.Bytes
	Buffer    Buffer
}

// A Builder fills an App.
type Builder struct {
	*App
	Plain, SlowStart bool // of all streams

	arrivals []Arrivals // by operator: over all its inputs
	indices  []int      // room for the operators' Touching
}

// Start makes room in an application for so many operators and streams, and builds it from then on.
func (b *Builder) Start(app *App, operators, streams int) {
	app.Operators, app.Streams = make([]Operator, 0, operators), make([]Stream, 0, streams)
	b.App, b.arrivals, b.indices = app, b.arrivals[:0], make([]int, 2*streams)
}

// AddOperator adds a replica, with a stream from every replica of each of its senders.
// It will feed as many streams as outputs says.
func (b *Builder) AddOperator(replica *Operator, inputs []Edge, outputs int) {
	id := len(b.Operators)
	b.Operators = append(b.Operators, *replica)
	op := &b.Operators[id]
	op.FirstInput = len(b.Streams)
	touching := outputs
	for i := range inputs {
		touching += max(1, inputs[i].From.Replicas)
	}
	op.Touching, b.indices = b.indices[:0:touching], b.indices[touching:]

	var merged Arrivals
	for i := range inputs {
		for sender := range max(1, inputs[i].From.Replicas) {
			op.Touching = append(op.Touching, len(b.Streams))
			s := b.addStream(&inputs[i], sender, op.Share)
			s.To, s.Receiver = id, op.Name
			merged.include(&s.Arrivals, s.Rate/op.OwnRate)
			op.Clumps += s.Rate * s.Gathered * s.Rate
		}
	}
	op.EndInput, op.Burstiness = len(b.Streams), merged.Burstiness
	op.WorkVariation = (1+op.Spread*op.Spread)*(1+merged.WeightVariation) - 1
	op.noteUneven()
	b.Fills = b.Fills || op.Batch.Count > 1
	b.arrivals = append(b.arrivals, merged)
}

func (o *Operator) noteUneven() {
	o.Uneven = o.WorkVariation > 0 || o.Clumps > 0 || o.Window > 0 || o.Batch.Count > 1
}

// AddReply adds a stream from each replica of an operator to a source, and returns the first.
func (b *Builder) AddReply(edge *Edge, to *Node) (first int) {
	first = len(b.Streams)
	for sender := range edge.From.Replicas {
		s := b.addStream(edge, sender, 1)
		s.To, s.Source, s.Receiver = -1, to.Anchor, to.Name
	}
	return first
}

// addStream adds the part of a declared stream that one replica sends to a receiver with a share of the whole.
func (b *Builder) addStream(edge *Edge, sender int, share float64) *Stream {
	from, index := edge.From, len(b.Streams)
	b.Streams = b.Streams[:index+1]
	s := &b.Streams[index]
	s.Plain, s.Buffer = b.Plain, edge.Buffer
	s.Rate, s.EventSize, s.Ratio = edge.Rate*max(share, Silent), edge.EventSize, edge.Rate/from.Handled
	if from.Replicas == 0 {
		s.From, s.Source, s.Sender = -1, from.Anchor, from.Name
		s.Arrivals = from.Arrivals.through(s.Ratio, share)
	} else {
		s.From = from.First + sender
		upstream := &b.Operators[s.From]
		s.Sender, s.Rate, s.Gathered = upstream.Name, s.Rate*max(upstream.Share, Silent), upstream.gathers()
		s.Arrivals = b.arrivals[s.From].through(s.Ratio, share)
		upstream.Touching = append(upstream.Touching, index)
	}
	s.Gathered = max(s.Gathered, s.Holds())
	s.Uneven = s.Gathered > 0 || s.Log != nil
	s.SlowStart = b.SlowStart && s.EventSize > latency.InitialWindow && s.Pauses(latency.IdlePeriod(0)) > 0
	b.Fills = b.Fills || s.Buffer.Size > 0 || s.SlowStart
	return s
}

// Share makes one queue of a replica that several applications have: each sees the arrivals of all.
func Share(members []*Operator) {
	var burstiness, variation, clumps float64
	for _, m := range members {
		part := m.OwnRate / m.Rate
		burstiness, variation, clumps = burstiness+part*m.Burstiness, variation+part*m.WorkVariation, clumps+m.Clumps
	}
	for _, m := range members {
		m.Burstiness, m.WorkVariation, m.Clumps = burstiness, variation, clumps
		m.noteUneven()
	}
}
