package dataflow

import "slices"

// A Graph numbers the operators and streams of all applications of a problem. The
// applications know nothing of these numbers, so problems share those that are the same.
type Graph struct {
	Apps      []Slot
	Operators []*Operator // those of one application are consecutive
	AppOf     []int32     // by operator
	Streams   int
	Sharers   map[SharedReplica][]int // the operators that are one
}

// A SharedReplica names a replica of a shared operator.
type SharedReplica struct {
	Name    string
	Replica int
}

// A Slot is an application, and the numbers of its first operator and its first stream.
type Slot struct {
	*App
	First, FirstStream int
}

// End returns the number after that of the application's last operator.
func (s *Slot) End() int { return s.First + len(s.Operators) }

// NewGraph returns an empty graph with room for so many applications and operators.
func NewGraph(apps, operators int) Graph {
	return Graph{Apps: make([]Slot, 0, apps), Operators: make([]*Operator, 0, operators), AppOf: make([]int32, 0, operators)}
}

// Append adds an application.
func (g *Graph) Append(app *App) {
	g.Apps = append(g.Apps, Slot{app, len(g.Operators), g.Streams})
	g.Streams += len(app.Streams)
	for i := range app.Operators {
		op := &app.Operators[i]
		if op.Shared != "" {
			if g.Sharers == nil {
				g.Sharers = map[SharedReplica][]int{}
			}
			key := SharedReplica{op.Shared, op.Replica}
			g.Sharers[key] = append(g.Sharers[key], len(g.Operators))
		}
		g.Operators, g.AppOf = append(g.Operators, op), append(g.AppOf, int32(len(g.Apps)-1))
	}
}

// Replace puts another application in a slot, and renumbers the operators after it. The
// graph must have no shared operators.
func (g *Graph) Replace(id int, app *App) {
	slot, operators := &g.Apps[id], make([]*Operator, len(app.Operators))
	for i := range operators {
		operators[i] = &app.Operators[i]
	}
	g.Operators = slices.Replace(g.Operators, slot.First, slot.End(), operators...)
	g.AppOf = slices.Replace(g.AppOf, slot.First, slot.End(), slices.Repeat([]int32{int32(id)}, len(operators))...)
	moreOperators, moreStreams := len(operators)-len(slot.Operators), len(app.Streams)-len(slot.Streams)
	slot.App, g.Streams = app, g.Streams+moreStreams
	if moreOperators == 0 && moreStreams == 0 {
		return
	}
	later := g.Apps[id+1:]
	for i := range later {
		later[i].First += moreOperators
		later[i].FirstStream += moreStreams
	}
}

// Clone returns a copy that may be changed.
func (g *Graph) Clone() Graph {
	return Graph{slices.Clone(g.Apps), slices.Clone(g.Operators), slices.Clone(g.AppOf), g.Streams, g.Sharers}
}

// SharersOf returns the operators that are one with op, itself included, or nil if it is not shared.
func (g *Graph) SharersOf(op *Operator) []int {
	if op.Shared == "" {
		return nil
	}
	return g.Sharers[SharedReplica{op.Shared, op.Replica}]
}

// SlotOf returns the application of an operator.
func (g *Graph) SlotOf(op int) *Slot { return &g.Apps[g.AppOf[op]] }

// Path returns the name of an operator as errors give it, such as "cam/detect".
func (g *Graph) Path(op int) string { return g.SlotOf(op).Name + "/" + g.Operators[op].Name }
