package plots

import (
	"time"

	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg/draw"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/experiment/figure"
)

// simulation sets the model's estimate of each application against what was measured.
func (d drawer) simulation() figure.Figure {
	p := figure.New("Latency of each application: estimate against simulation", "Simulated (ms)", "Estimated (ms)")
	fig := figure.Figure{Height: 520, Panels: figure.Row(p)}
	var (
		series []*plotter.Scatter
		all    []float64
	)
	for _, o := range d.placed {
		if o.Simulation == nil {
			continue
		}
		points := dots(d.placerMarker(o.Placer))
		for i, app := range o.Evaluated.Applications {
			x, y := multiple(o.Simulation.Applications[i].Latency, time.Millisecond), multiple(app.Latency, time.Millisecond)
			points.XYs, all = append(points.XYs, plotter.XY{X: x, Y: y}), append(all, x, y)
		}
		series, fig.Legend = append(series, points), append(fig.Legend, figure.Entry{Name: figure.Label(o.Placer), Mark: points})
	}
	x, y := logScale(&p.X, all), logScale(&p.Y, all)
	equal := dashed(line(figure.Gray, 1, plotter.XY{X: p.X.Min, Y: p.Y.Min}, plotter.XY{X: p.X.Max, Y: p.Y.Max}))
	p.Add(figure.Grid(), equal)
	for _, points := range series {
		for i, at := range points.XYs {
			points.XYs[i] = plotter.XY{X: x(at.X), Y: y(at.Y)}
		}
		p.Add(points)
	}
	fig.Legend = append(fig.Legend, figure.Entry{Name: "equal; below it, the estimate was too low", Mark: equal})
	return fig
}

// tradeOff shows violations against power, or against the bill where that ranks placements.
func (d drawer) tradeOff() figure.Figure {
	what, yLabel := "power", "Power (W)"
	at := func(s placement.Score) plotter.XY { return plotter.XY{X: float64(s.Violations), Y: float64(s.Power)} }
	if d.placed[0].Bill != 0 {
		what, yLabel = "cost", "Cost (per hour)"
		at = func(s placement.Score) plotter.XY { return plotter.XY{X: float64(s.Violations), Y: float64(s.Bill)} }
	}
	p := figure.New("Violations against "+what+": lower left is better", "SLA violations (applications)", yLabel)
	fig := figure.Figure{Panels: figure.Row(p)}
	p.Add(figure.Grid())
	if len(d.TradeOff) > 0 {
		curve := line(figure.Gray, 1.2)
		for _, result := range d.TradeOff {
			curve.XYs = append(curve.XYs, at(result.Score))
		}
		p.Add(curve)
		fig.Legend = append(fig.Legend, figure.Entry{Name: "least " + what + " that search finds", Mark: curve})
	}
	for i, o := range d.placed {
		point := dots(d.placerMarker(o.Placer), at(o.Score))
		fig.Legend = append(fig.Legend, figure.Entry{Name: figure.Label(o.Placer), Mark: dots(point.GlyphStyle)})
		for _, later := range d.placed[i:] {
			if later.Score == o.Score {
				point.Radius += 2 // so that the later one does not hide it
			}
		}
		p.Add(point)
	}
	if bound, proven := d.Bound(); bound != nil && !proven {
		point := dots(draw.GlyphStyle{Color: figure.Black, Radius: 7, Shape: draw.PlusGlyph{}}, at(*bound))
		p.Add(point)
		fig.Legend = append(fig.Legend, figure.Entry{Name: "lower bound", Mark: point})
	}
	p.X.Min, p.X.Max, p.X.Tick.Marker = -0.5, max(p.X.Max, 1)+0.5, figure.RoundTicks(1)
	p.Y.Min, p.Y.Max = 0.97*p.Y.Min, 1.03*p.Y.Max
	return fig
}
