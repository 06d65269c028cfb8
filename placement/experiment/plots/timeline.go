package plots

import (
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"

	"github.com/edgesched/edgesched/placement/experiment"
	"github.com/edgesched/edgesched/placement/experiment/figure"
	"github.com/edgesched/edgesched/placement/simulate"
)

var timelinePanels = []struct {
	label string
	value func(*simulate.Result) float64
}{
	{"Events a second", func(step *simulate.Result) (rate float64) {
		for _, app := range step.Applications {
			rate += app.Rate
		}
		return rate
	}},
	{"Hosts up", func(step *simulate.Result) float64 { return float64(len(step.Hosts)) }},
	{"SLAs held", func(step *simulate.Result) float64 { return float64(step.Held()) }},
	{"Power (W)", func(step *simulate.Result) float64 { return float64(step.Power) }},
	{"Moves", func(step *simulate.Result) float64 { return float64(len(step.Moves)) }},
}

// Timeline draws the plays of a single trial's outcomes step by step, as in timeline.svg.
func Timeline(outcomes ...experiment.Outcome) figure.Figure {
	fig := figure.Figure{Width: 720, Height: 640}
	for _, panel := range timelinePanels {
		p := figure.New("", "", panel.label)
		p.Add(figure.Grid())
		fig.Panels, fig.Legend = append(fig.Panels, []*plot.Plot{p}), nil
		for _, o := range outcomes {
			for _, play := range o.Played {
				if play.History == nil {
					continue
				}
				curve := line(figure.Color(len(fig.Legend)), 1.5)
				for _, step := range play.History.Steps {
					y := panel.value(step)
					curve.XYs = append(curve.XYs, plotter.XY{X: step.Start.Minutes(), Y: y}, plotter.XY{X: step.End.Minutes(), Y: y})
				}
				p.Add(curve)
				fig.Legend = append(fig.Legend, figure.Entry{Name: seriesName(o.Placer, play.Controller), Mark: curve})
			}
		}
		p.Y.Min, p.Y.Max = 0, max(1.1*p.Y.Max, 1)
		p.Y.Tick.Marker = figure.RoundTicks(max(1, p.Y.Max/5))
	}
	fig.Panels[len(fig.Panels)-1][0].X.Label.Text = "Time (minutes)"
	return fig
}
