package plots

import (
	"cmp"
	"image/color"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/edgesched/edgesched/placement/experiment"
	"github.com/edgesched/edgesched/placement/experiment/figure"
)

const barWidth = 50 // points, of the 80 or more that a placer has

var shapes = [...]draw.GlyphDrawer{draw.CircleGlyph{}, draw.BoxGlyph{}, draw.PyramidGlyph{}}

// marker returns that of the i-th series, which may have a color of the user's.
func (d drawer) marker(i int, name string) draw.GlyphStyle {
	return draw.GlyphStyle{Color: cmp.Or(d.Colors[name], figure.Color(i)), Radius: 4, Shape: shapes[i%len(shapes)]}
}

func (d drawer) placerMarker(name string) draw.GlyphStyle {
	return d.marker(slices.IndexFunc(d.Outcomes, func(o experiment.Outcome) bool { return o.Placer == name }), name)
}

func dots(style draw.GlyphStyle, points ...plotter.XY) *plotter.Scatter {
	return &plotter.Scatter{GlyphStyle: style, XYs: points}
}

func line(hue color.Color, width vg.Length, points ...plotter.XY) *plotter.Line {
	return &plotter.Line{LineStyle: draw.LineStyle{Color: hue, Width: width}, XYs: points}
}

func dashed(l *plotter.Line) *plotter.Line {
	l.Dashes = []vg.Length{3 * l.Width, 2 * l.Width}
	return l
}

// byPlacer returns a figure with a column for each placer, at x = 0, 1, 2, ….
func (d drawer) byPlacer(title, yLabel string) (*plot.Plot, figure.Figure) {
	p := figure.New(title, "Placer", yLabel)
	var ticks plot.ConstantTicks
	for i, o := range d.placed {
		ticks = append(ticks, plot.Tick{Value: float64(i), Label: figure.Label(o.Placer)})
	}
	p.X.Min, p.X.Max, p.X.Tick.Marker = -0.5, float64(len(ticks))-0.5, ticks
	p.Add(figure.Grid())
	return p, figure.Figure{Width: max(640, 80*vg.Length(len(ticks))), Panels: figure.Row(p)}
}

// logScale gives an axis ticks at 1, 2 and 5 times the powers of ten that span some values, and
// returns where on it a value goes. An infinite one goes to a tick of its own, past the others.
// (With gonum's LogScale, the axis label pushes the plot down from its title.)
func logScale(axis *plot.Axis, values []float64) (position func(float64) float64) {
	log := func(v float64) float64 { return math.Log10(min(max(v, 1e-3), 1e15)) }
	finite := slices.DeleteFunc(slices.Clone(values), func(v float64) bool { return math.IsInf(v, 1) })
	hasEndless := len(finite) < len(values)
	if len(finite) == 0 {
		finite = []float64{1}
	}
	axis.Min, axis.Max = log(slices.Min(finite))-0.35, log(slices.Max(finite))+0.35
	var ticks plot.ConstantTicks
	for power := math.Floor(axis.Min); power <= axis.Max; power++ {
		for _, multiple := range []float64{1, 2, 5} {
			if at := power + math.Log10(multiple); at >= axis.Min && at <= axis.Max && (multiple == 1 || axis.Max-axis.Min < 4) {
				ticks = append(ticks, plot.Tick{Value: at, Label: strconv.FormatFloat(math.Pow(10, at), 'g', 7, 64)})
			}
		}
	}
	if hasEndless {
		axis.Max += (axis.Max - axis.Min) / 8
		ticks = append(ticks, plot.Tick{Value: axis.Max, Label: "endless"})
	}
	axis.Tick.Marker, axis.Label.Text = ticks, axis.Label.Text+", log scale"
	endless := axis.Max
	return func(v float64) float64 { return min(log(v), endless) }
}
