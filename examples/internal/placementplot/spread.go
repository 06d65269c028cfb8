package placementplot

import (
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/edgesched/edgesched/examples/internal/figure"
	"github.com/edgesched/edgesched/topology"
)

// bandwidth is the Lapse paper's Figure 5.
func (s study) bandwidth() figure.Figure {
	p := s.byPlacer("Bandwidth of each stream that crosses a link", "Smallest share of a link (Mbit/s)")
	var all []float64
	for i, o := range s.placed {
		var shares []float64
		for _, app := range o.Result.Applications {
			for _, stream := range app.Streams {
				if len(stream.Route) > 0 {
					shares = append(shares, plottable(float64(stream.Bandwidth/topology.Mbps)))
				}
			}
		}
		if shares != nil {
			p.Add(boxAndWhiskers(float64(i), shares))
		}
		all = append(all, shares...)
	}
	spanValues(&p.Y, all)
	return figure.Figure{Panels: figure.Row(p), Legend: []figure.Entry{
		{Name: "median", Mark: lineMark(solid(figure.Black, 2.5))},
		{Name: "middle half", Mark: boxMark(figure.SkyBlue)},
		{Name: "least to most", Mark: lineMark(solid(figure.Gray, 1))},
	}}
}

func boxAndWhiskers(x float64, values []float64) layer {
	slices.Sort(values)
	return func(c pen) {
		at := func(offset, quantile float64) vg.Point {
			return c.at(x+offset, stat.Quantile(quantile, stat.Empirical, values, nil))
		}
		c.StrokeLines(solid(figure.Gray, 1),
			[]vg.Point{at(0, 0), at(0, 1)}, []vg.Point{at(-0.1, 0), at(0.1, 0)}, []vg.Point{at(-0.1, 1), at(0.1, 1)})
		c.box(figure.SkyBlue, at(-0.25, 0.25), at(0.25, 0.75))
		c.StrokeLines(solid(figure.Black, 2.5), []vg.Point{at(-0.25, 0.5), at(0.25, 0.5)})
	}
}

// latency shows each application against its SLA, in declared order within a column.
func (s study) latency() figure.Figure {
	p := s.byPlacer("Latency of each application against its SLA", "Latency (% of the SLA)")
	apps := float64(len(s.Scenario.Applications))
	glyph := func(c color.Color, shape draw.GlyphDrawer, radius float64) draw.GlyphStyle {
		return draw.GlyphStyle{Color: c, Shape: shape, Radius: vg.Length(radius)}
	}
	radius := min(max(20/math.Sqrt(apps), 1), 3.5)
	limit := dashed(figure.Black, 1)
	p.Add(layer(func(c pen) { c.StrokeLine2(limit, c.Min.X, c.y(100), c.Max.X, c.y(100)) }))
	all := []float64{100}
	for i, o := range s.placed {
		for k, app := range o.Result.Applications {
			x := float64(i) + 0.7*((float64(k)+0.5)/apps-0.5)
			percent, style := plottable(100*float64(app.Latency)/float64(app.SLA)), glyph(figure.Blue, draw.CircleGlyph{}, 0.85*radius)
			if app.Slack < 0 {
				style = glyph(figure.Vermilion, draw.PyramidGlyph{}, radius)
			}
			p.Add(layer(func(c pen) { c.DrawGlyph(style, c.at(x, percent)) }))
			all = append(all, percent)
		}
	}
	spanValues(&p.Y, all)
	return figure.Figure{Panels: figure.Row(p), Legend: []figure.Entry{
		{Name: "SLA met", Mark: glyphMark(glyph(figure.Blue, draw.CircleGlyph{}, 3))},
		{Name: "SLA violated", Mark: glyphMark(glyph(figure.Vermilion, draw.PyramidGlyph{}, 3.5))},
		{Name: "the SLA", Mark: lineMark(limit)},
	}}
}

// plottable keeps a value where a logarithmic axis can show it.
func plottable(v float64) float64 { return min(max(v, 1e-3), 1e15) }

// spanValues makes an axis logarithmic if a linear one would crush most values together.
func spanValues(axis *plot.Axis, values []float64) {
	if len(values) == 0 {
		fromZero(axis, 1, 0)
		return
	}
	slices.Sort(values)
	least, lower, most := values[0], values[len(values)/4], values[len(values)-1]
	if most > 6*lower {
		logarithmic(axis, least, most)
		axis.Label.Text += ", log scale"
	} else {
		fromZero(axis, most, 0)
	}
}
