package plots

import (
	"math"
	"slices"
	"time"

	"gonum.org/v1/plot/plotter"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/experiment/figure"
	"github.com/edgesched/edgesched/topology"
)

// bandwidth is the Lapse paper's Figure 5. Only the paper's model gives a stream a share of a link.
func (d drawer) bandwidth() figure.Figure {
	return d.boxes("Bandwidth of the streams that cross a link", "Smallest share of a link (Mbit/s)", nil,
		func(app placement.ApplicationResult) (shares []float64) {
			for _, stream := range app.Streams {
				if len(stream.Route) > 0 {
					shares = append(shares, float64(stream.Bandwidth/topology.Mbps))
				}
			}
			return shares
		})
}

func (d drawer) latency() figure.Figure {
	return d.boxes("Estimated latency of the applications against their SLAs", "Latency (% of the SLA)", []float64{100},
		func(app placement.ApplicationResult) []float64 {
			return []float64{100 * multiple(app.Latency, app.SLA)}
		})
}

// boxes draws a box plot for each placer, of the values of all applications, and a line at each limit.
func (d drawer) boxes(title, yLabel string, limits []float64, of func(placement.ApplicationResult) []float64) figure.Figure {
	p, fig := d.byPlacer(title+": least, quartiles and most", yLabel)
	values := make([][]float64, len(d.placed))
	for i, o := range d.placed {
		for _, app := range o.Evaluated.Applications {
			values[i] = append(values[i], of(app)...)
		}
	}
	y := logScale(&p.Y, append(slices.Concat(values...), limits...))
	for i, positions := range values {
		for k, v := range positions {
			positions[k] = y(v)
		}
		box, err := plotter.NewBoxPlot(barWidth, float64(i), plotter.Values(positions))
		if err != nil {
			continue // There is no value.
		}
		box.FillColor, box.MedianStyle.Width = figure.SkyBlue, 2
		box.AdjLow, box.AdjHigh, box.Outside = box.Min, box.Max, nil
		p.Add(box)
	}
	for _, limit := range limits {
		p.Add(dashed(line(figure.Vermilion, 1.2, plotter.XY{X: p.X.Min, Y: y(limit)}, plotter.XY{X: p.X.Max, Y: y(limit)})))
	}
	return fig
}

// multiple returns a time as a multiple of another, or +Inf if it is endless.
func multiple(d, unit time.Duration) float64 {
	if d == latency.Never {
		return math.Inf(1)
	}
	return float64(d) / float64(unit)
}
