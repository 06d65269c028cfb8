package plots

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"

	"github.com/edgesched/edgesched/placement/experiment"
	"github.com/edgesched/edgesched/placement/experiment/figure"
)

// means has a panel for each metric, of the placements or of the plays. A panel has a column for
// each level, in which the means and intervals of the placers or controllers stand side by side.
func (d drawer) means(report *experiment.Report, ofPlays bool) figure.Figure {
	levels, metrics := report.Levels(), report.Metrics(ofPlays)
	if report.Axis == "" {
		slices.SortStableFunc(levels, func(a, b experiment.Level) int { return cmp.Compare(a.CPUShare, b.CPUShare) })
	}
	var (
		fig    figure.Figure
		ticks  plot.ConstantTicks
		failed bool
	)
	for column := range levels {
		level := &levels[column]
		if ofPlays {
			var plays []experiment.Summary
			for _, s := range level.Placers {
				plays = append(plays, s.Played...)
			}
			level.Placers = plays
		}
		for _, s := range level.Placers {
			if 2*s.Placed < level.Runs { // The few scenarios that it managed are the easy ones.
				clear(s.Means)
			}
			s.Means[finished.Name], failed = &experiment.Estimate{Mean: float64(s.Placed) / float64(level.Runs)}, failed || s.Placed < level.Runs
		}
		if column%((len(levels)+7)/8) == 0 {
			label := fmt.Sprintf("%s\n%.3g%%", figure.Label(level.Point), 100*level.CPUShare)
			ticks = append(ticks, plot.Tick{Value: float64(column), Label: strings.TrimSpace(label)})
		}
	}
	if failed || len(metrics) == 0 {
		metrics = append(metrics, finished)
	}
	xLabel := "share of all CPU that is demanded"
	if report.Axis != "" {
		xLabel = figure.Label(report.Axis) + ", and " + xLabel
	}
	panels := make([]*plot.Plot, len(metrics)+len(metrics)%2)
	for i, m := range metrics {
		panels[i] = d.meansPanel(levels, m)
		panels[i].X.Label.Text, panels[i].X.Tick.Marker = xLabel, ticks
	}
	for i, s := range levels[0].Placers {
		name := seriesName(s.Placer, s.Controller)
		fig.Legend = append(fig.Legend, figure.Entry{Name: name, Mark: dots(d.marker(i, name))})
	}
	fig.Panels = slices.Collect(slices.Chunk(panels, 2))
	fig.Width, fig.Height = 800, 60+280*vg.Length(len(fig.Panels))
	return fig
}

// finished is drawn as a metric if some run failed. Its name is one that no metric may have.
var finished = experiment.Metric{Name: "runs", Heading: "runs finished (%); a mean needs half", Percent: true}

func (d drawer) meansPanel(levels []experiment.Level, m experiment.Metric) *plot.Plot {
	p, scale := figure.New(figure.Label(cmp.Or(m.Heading, m.Name)), "", ""), 1.0
	if m.Percent {
		scale = 100
	}
	if levels[0].Runs > 1 && m.Name != finished.Name {
		p.Y.Label.Text = "mean and 95% interval"
	}
	p.Add(figure.Grid())
	least := 0.0 // An interval reaches below zero only where some mean does.
	for column, level := range levels {
		for i, s := range level.Placers {
			e := s.Means[m.Name]
			if e == nil || math.IsInf(e.Mean, 0) || math.IsNaN(e.Mean) {
				continue
			}
			x, margin := float64(column)+0.7*((float64(i)+0.5)/float64(len(level.Placers))-0.5), scale**cmp.Or(e.Margin, new(float64))
			mean := dots(d.marker(i, seriesName(s.Placer, s.Controller)), plotter.XY{X: x, Y: scale * e.Mean})
			interval := &plotter.YErrorBars{XYs: mean.XYs, YErrors: plotter.YErrors{{Low: margin, High: margin}}, LineStyle: line(mean.Color, 1.2).LineStyle}
			p.Add(interval, mean)
			if e.Mean < 0 {
				least = min(least, scale*e.Mean-margin)
			}
		}
	}
	p.X.Min, p.X.Max, p.Y.Min, p.Y.Max = -0.5, float64(len(levels))-0.5, least, cmp.Or(1.05*max(p.Y.Max, 0), 1)
	return p
}

func seriesName(placer, controller string) string {
	if controller == "" {
		return figure.Label(placer)
	}
	return figure.Label(placer) + ", " + figure.Label(controller)
}
