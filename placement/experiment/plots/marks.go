package plots

import (
	"image/color"
	"slices"

	"gonum.org/v1/plot/vg/draw"

	"github.com/edgesched/edgesched/placement/experiment"
	"github.com/edgesched/edgesched/placement/experiment/figure"
	"github.com/edgesched/edgesched/placement/placers"
)

// placerMarks are the placers' markers, by name.
type placerMarks map[string]draw.GlyphStyle

// shapes are in the order of placers.Names. Those of the optimizing placers
// are hollow and larger, since they often land on another's. There is one more
// than there are colors, so that no pair of the two repeats before the 73rd.
var shapes = [...]draw.GlyphStyle{
	{Radius: 5, Shape: draw.CircleGlyph{}},
	{Radius: 6, Shape: polygon{4, 0.5, false}},
	{Radius: 6, Shape: polygon{3, 0, false}},
	{Radius: 6, Shape: polygon{3, 0.5, false}},
	{Radius: 6, Shape: polygon{4, 0, false}},
	{Radius: 9, Shape: polygon{4, 0.5, true}},
	{Radius: 12, Shape: polygon{6, 0, true}},
	{Radius: 8, Shape: polygon{4, 0, true}},
	{Radius: 6, Shape: polygon{5, 0, false}},
}

// markPlacers gives each of our placers its own marker, and the others those of absent ones.
func markPlacers(outcomes []experiment.Outcome, colors map[string]color.Color) placerMarks {
	marks, ours, taken := placerMarks{}, placers.Names(), map[int]bool{}
	for _, o := range outcomes {
		taken[slices.Index(ours, o.Placer)] = true
	}
	for _, o := range outcomes {
		rank := slices.Index(ours, o.Placer)
		if rank < 0 {
			for rank = 0; taken[rank]; {
				rank++
			}
			taken[rank] = true
		}
		glyph := shapes[rank%len(shapes)]
		if glyph.Color = colors[o.Placer]; glyph.Color == nil {
			glyph.Color = figure.Color(rank)
		}
		marks[o.Placer] = glyph
	}
	return marks
}

// entry returns a placer's item in a legend.
func (m placerMarks) entry(placer, remark string) figure.Entry {
	return figure.Entry{Name: figure.Label(placer) + remark, Mark: glyphMark(small(m[placer]))}
}

// small returns a marker at the size for a legend or a crowded panel.
func small(glyph draw.GlyphStyle) draw.GlyphStyle {
	glyph.Radius = min(0.75*glyph.Radius, 5)
	return glyph
}
