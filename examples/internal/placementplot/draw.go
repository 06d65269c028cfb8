package placementplot

import (
	"image/color"
	"math"
	"strconv"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/edgesched/edgesched/examples/internal/comparison"
	"github.com/edgesched/edgesched/examples/internal/figure"
)

// A pen draws on a plot. Its method at turns data into places on the canvas.
type pen struct {
	draw.Canvas
	x, y func(float64) vg.Length
}

func (p pen) at(x, y float64) vg.Point { return vg.Point{X: p.x(x), Y: p.y(y)} }

func (p pen) box(fill color.Color, a, b vg.Point) {
	p.FillPolygon(fill, []vg.Point{a, {X: a.X, Y: b.Y}, b, {X: b.X, Y: a.Y}})
}

// A layer is a plot.Plotter. Unlike gonum's own it cannot fail, and leaves the axes alone.
type layer func(pen)

func (l layer) Plot(c draw.Canvas, p *plot.Plot) {
	x, y := p.Transforms(&c)
	l(pen{c, x, y})
}

// A mark is a legend's picture.
type mark func(pen)

func (m mark) Thumbnail(c *draw.Canvas) { m(pen{Canvas: *c}) }

func boxMark(fill color.Color) mark { return func(p pen) { p.box(fill, p.Min, p.Max) } }

func glyphMark(style draw.GlyphStyle) mark {
	return func(p pen) { p.DrawGlyphNoClip(style, p.Center()) }
}

func lineMark(style draw.LineStyle) mark {
	return func(p pen) { p.StrokeLine2(style, p.Min.X, p.Center().Y, p.Max.X, p.Center().Y) }
}

func solid(c color.Color, width vg.Length) draw.LineStyle {
	return draw.LineStyle{Color: c, Width: width}
}

func dashed(c color.Color, width vg.Length) draw.LineStyle {
	return draw.LineStyle{Color: c, Width: width, Dashes: []vg.Length{3 * width, 2 * width}}
}

// placerGlyph is a placer's marker. Those of search and exact are hollow and
// larger, since they often land on another's.
func placerGlyph(name string) draw.GlyphStyle {
	glyph := figure.Glyph(max(comparison.Rank(name), 0))
	glyph.Radius = 4.5
	switch name {
	case "search":
		glyph.Radius = 7
	case "exact":
		glyph.Radius = 10
	}
	return glyph
}

// linear spans an axis over the values, with a margin, and gives it round ticks
// no closer than minStep. An axis that starts at zero gets no margin there.
func linear(axis *plot.Axis, least, most, minStep float64) {
	margin := max(0.06*(most-least), minStep/2)
	if margin == 0 {
		margin = max(0.02*math.Abs(most), 1)
	}
	axis.Min, axis.Max = least-margin, most+margin
	axis.Tick.Marker = roundTicks(minStep)
}

// fromZero is linear for bars, which stand on the axis.
func fromZero(axis *plot.Axis, most, minStep float64) {
	linear(axis, 0, max(most, minStep), minStep)
	axis.Min = 0
}

// roundTicks puts about six ticks at multiples of 1, 2 or 5 times a power of ten.
func roundTicks(minStep float64) plot.TickerFunc {
	return func(least, most float64) (ticks []plot.Tick) {
		rough := max((most-least)/8, minStep)
		decade := math.Pow(10, math.Floor(math.Log10(rough)))
		step := 10 * decade
		for _, multiple := range []float64{5, 2, 1} {
			if multiple*decade >= rough {
				step = multiple * decade
			}
		}
		for i := range 10 {
			if v := (math.Ceil(least/step) + float64(i)) * step; v <= most {
				ticks = append(ticks, tick(v))
			}
		}
		return ticks
	}
}

// logarithmic spans an axis over positive values.
func logarithmic(axis *plot.Axis, least, most float64) {
	axis.Min, axis.Max, axis.Scale = least/1.5, most*1.5, plot.LogScale{}
	decades, multiples := math.Log10(axis.Max/axis.Min), []float64{1, 2, 5}
	if decades > 3.5 {
		multiples = multiples[:1]
	}
	var ticks plot.ConstantTicks
	for e := math.Floor(math.Log10(axis.Min)); e <= math.Log10(axis.Max); e += math.Ceil(decades / 10) {
		for _, multiple := range multiples {
			if v := multiple * math.Pow(10, e); v >= axis.Min && v <= axis.Max {
				ticks = append(ticks, tick(v))
			}
		}
	}
	axis.Tick.Marker = ticks
}

func tick(v float64) plot.Tick {
	return plot.Tick{Value: v, Label: strconv.FormatFloat(v+0, 'g', 9, 64)} // Adding 0 drops the sign of −0.
}

// byPlacer returns a plot with a column for each placer, at x = 0, 1, 2, …
func (s study) byPlacer(title, yLabel string) *plot.Plot {
	p := figure.New(title, "Placer", yLabel)
	var ticks plot.ConstantTicks
	for i, o := range s.placed {
		ticks = append(ticks, plot.Tick{Value: float64(i), Label: o.Placer})
	}
	p.X.Min, p.X.Max, p.X.Tick.Marker = -0.6, float64(len(s.placed))-0.4, ticks
	p.Add(figure.Grid())
	return p
}
