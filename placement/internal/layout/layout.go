// Package layout says where a map shows each switch and its label, for the figures and for the plan's report.
package layout

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/spatial/r2"

	"github.com/edgesched/edgesched/topology"
)

const (
	sideBorder, topBorder = 125.0, 30.0 // room for labels
	maxRows, columnWidth  = 48, 150.0   // of a tree that is not bent into rings
)

// A Map is measured in pixels, from its top left corner.
type Map struct {
	Width, Height float64
	Schematic     bool              // the network states no positions, so they are made up
	At            map[string]r2.Vec // by switch

	links []topology.Link
	taken []r2.Box // by switches and labels
}

// New lays a network out within a width. One without positions becomes a tree, from the root if
// that names a switch, and a large tree is bent into rings.
func New(network topology.Spec, root string, width float64) *Map {
	m := &Map{links: network.Links}
	m.Schematic = !slices.ContainsFunc(network.Switches, func(s topology.Switch) bool {
		return s.X != network.Switches[0].X || s.Y != network.Switches[0].Y
	})
	at, rows := tree(network, root)
	low, high := r2.Vec{X: math.Inf(1), Y: math.Inf(1)}, r2.Vec{X: math.Inf(-1), Y: math.Inf(-1)}
	for _, s := range network.Switches {
		v := at[s.Name]
		if !m.Schematic {
			const farthest = 1e12 // keeps the arithmetic finite
			v = r2.Vec{X: min(max(s.X, -farthest), farthest), Y: -min(max(s.Y, -farthest), farthest)}
		} else if rows > maxRows {
			sin, cos := math.Sincos(2 * math.Pi * v.Y / rows)
			v = r2.Vec{X: v.X * cos, Y: v.X * sin}
		}
		at[s.Name], low, high = v, r2.Vec{X: min(low.X, v.X), Y: min(low.Y, v.Y)}, r2.Vec{X: max(high.X, v.X), Y: max(high.Y, v.Y)}
	}
	size, room := r2.Vec{X: max(high.X-low.X, 0), Y: max(high.Y-low.Y, 0)}, width-2*sideBorder
	scale := r2.Vec{X: min(room/size.X, columnWidth), Y: min(max(360/rows, 22), 60)}
	if !m.Schematic || rows > maxRows { // The proportions are kept, and more switches get more room.
		scale.X = min(columnWidth*math.Sqrt(float64(len(at)-1)), room) / max(size.X, size.Y, 1e-12)
		scale.Y = scale.X
	}
	for name, v := range at {
		v = r2.Vec{X: math.Round(10*(sideBorder+scale.X*(v.X-low.X))) / 10, Y: math.Round(10*(topBorder+scale.Y*(v.Y-low.Y))) / 10}
		at[name], m.taken = v, append(m.taken, r2.NewBox(v.X-5, v.Y-5, v.X+5, v.Y+5))
	}
	m.At, m.Width, m.Height = at, math.Ceil(2*sideBorder+scale.X*size.X), math.Ceil(2*topBorder+scale.Y*size.Y)
	return m
}

// Bend returns the control point of a link's curve. An upright link of a schematic is bent,
// since it would run through the switches between its ends.
func (m *Map) Bend(from, to string) r2.Vec {
	a, b := m.At[from], m.At[to]
	bend := r2.Scale(0.5, r2.Add(a, b))
	if m.Schematic && a.X == b.X {
		bend.X += min(math.Abs(a.Y-b.Y)/3, 90)
	}
	return bend
}

// Label finds room of some size at a gap from a switch, where it covers no switch and no earlier label.
func (m *Map) Label(name string, size r2.Vec, gap float64) (box r2.Box, found bool) {
	// Of the free sides, that which faces away from the switch's links is the clearest.
	var pull r2.Vec
	for _, l := range m.links {
		if from, to := m.At[l.From], m.At[l.To]; (l.From == name || l.To == name) && from != to {
			pull = r2.Add(pull, r2.Unit(r2.Sub(r2.Add(from, to), r2.Scale(2, m.At[name]))))
		}
	}
	sides := []r2.Vec{{X: 1}, {Y: -1}, {Y: 1}, {X: -1}, {X: 1, Y: -1}, {X: 1, Y: 1}, {X: -1, Y: -1}, {X: -1, Y: 1}}
	facing := func(side r2.Vec) float64 { return r2.Dot(side, pull) / r2.Norm2(side) } // A corner could be a neighbor's, and counts less.
	slices.SortStableFunc(sides, func(a, b r2.Vec) int { return cmp.Compare(facing(a), facing(b)) })
	for _, side := range sides {
		edge := r2.Add(m.At[name], r2.Scale(gap, r2.Unit(side)))
		box.Min = r2.Vec{X: edge.X + (side.X-1)*size.X/2, Y: edge.Y + (side.Y-1)*size.Y/2}
		box.Max = r2.Add(box.Min, size)
		covers := func(other r2.Box) bool {
			return box.Min.X < other.Max.X && other.Min.X < box.Max.X && box.Min.Y < other.Max.Y && other.Min.Y < box.Max.Y
		}
		if box.Min.X >= 0 && box.Min.Y >= 0 && box.Max.X <= m.Width && box.Max.Y <= m.Height && !slices.ContainsFunc(m.taken, covers) {
			m.taken = append(m.taken, box)
			return box, true
		}
	}
	return box, false
}
