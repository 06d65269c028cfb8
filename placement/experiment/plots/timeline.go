package plots

import (
	"cmp"
	"image/color"
	"slices"
	"time"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/experiment"
	"github.com/edgesched/edgesched/placement/experiment/figure"
	"github.com/edgesched/edgesched/placement/scenario"
	"github.com/edgesched/edgesched/placement/simulate"
)

var timelinePanels = []struct {
	label string
	value func(*simulate.Result) float64
}{
	{"SLAs held", func(step *simulate.Result) float64 { return float64(step.Held()) }},
	{"Power (W)", func(step *simulate.Result) float64 { return float64(step.Power) }},
	{"Moves", func(step *simulate.Result) float64 { return float64(len(step.Moves)) }},
}

var (
	rushShade    = color.NRGBA{0xf0, 0xe4, 0x42, 0x40}
	failureShade = color.NRGBA{0x99, 0x99, 0x99, 0x40}
)

// Timeline draws the plays of a single trial's outcomes step by step, as in timeline.svg.
// It shades the times in which the first one had raised rates or a failure.
func Timeline(outcomes ...experiment.Outcome) figure.Figure {
	type curve struct {
		steps []*simulate.Result
		style draw.LineStyle
	}
	var (
		curves        []curve
		end           time.Duration
		rush, failure []span
	)
	fig := figure.Figure{Width: 720, Height: 480}
	for _, o := range outcomes {
		for _, p := range o.Played {
			if p.History == nil {
				continue
			}
			c := curve{p.History.Steps, solid(figure.Color(len(curves)), 1.5)}
			if curves == nil {
				end = c.steps[len(c.steps)-1].End
				rush, failure = spans(o.Timeline, end, raisedRates), spans(o.Timeline, end, failedPart)
			}
			curves, fig.Legend = append(curves, c), append(fig.Legend, figure.Entry{Name: playName(o.Placer, p.Controller), Mark: lineMark(c.style)})
		}
	}
	if rush != nil {
		fig.Legend = append(fig.Legend, figure.Entry{Name: "rates raised", Mark: boxMark(rushShade)})
	}
	if failure != nil {
		fig.Legend = append(fig.Legend, figure.Entry{Name: "a host or link has failed", Mark: boxMark(failureShade)})
	}

	for _, panel := range timelinePanels {
		p, highest := figure.New("", "", panel.label), 0.0
		p.Add(shade(rush, rushShade), shade(failure, failureShade), figure.Grid())
		for _, curve := range curves {
			for _, step := range curve.steps {
				highest = max(highest, panel.value(step))
			}
			p.Add(layer(func(c pen) {
				var points []vg.Point
				for _, step := range curve.steps {
					y := panel.value(step)
					points = append(points, c.at(step.Start.Minutes(), y), c.at(step.End.Minutes(), y))
				}
				c.StrokeLines(curve.style, points)
			}))
		}
		p.X.Min, p.X.Max = 0, end.Minutes()
		fromZero(&p.Y, highest, max(1, highest/5))
		fig.Panels = append(fig.Panels, []*plot.Plot{p})
	}
	fig.Panels[len(fig.Panels)-1][0].X.Label.Text = "Time (minutes)"
	return fig
}

func wasPlayed(o experiment.Outcome) bool { return len(o.Played) > 0 }

func playName(placer, controller string) string {
	return figure.Label(placer) + ", " + figure.Label(controller)
}

type span struct{ from, to time.Duration }

// A condition says whether a change bears on it, for which subject, and whether it then holds.
type condition func(scenario.Change) (subject [3]string, holds, bears bool)

func raisedRates(c scenario.Change) (subject [3]string, holds, bears bool) {
	return [3]string{c.Application}, c.Factor > 1, c.Action == placement.ActionRates
}

func failedPart(c scenario.Change) (subject [3]string, holds, bears bool) {
	return [3]string{c.Host, slices.Min(c.Link[:]), slices.Max(c.Link[:])}, c.Action == placement.ActionFail, c.Action == placement.ActionFail || c.Action == placement.ActionRestore
}

// spans returns the times in which a condition holds for any subject. The empty subject stands for all.
func spans(timeline []scenario.Change, end time.Duration, of condition) (all []span) {
	holding := map[[3]string]bool{}
	for _, change := range slices.SortedStableFunc(slices.Values(timeline), func(a, b scenario.Change) int { return cmp.Compare(a.At, b.At) }) {
		subject, holds, bears := of(change)
		if !bears {
			continue
		}
		before := len(holding) > 0
		if subject == [3]string{} {
			clear(holding)
		}
		delete(holding, subject)
		if holds {
			holding[subject] = true
		}
		if after := len(holding) > 0; after && !before {
			all = append(all, span{change.At, end})
		} else if before && !after {
			all[len(all)-1].to = change.At
		}
	}
	return all
}

func shade(spans []span, fill color.Color) layer {
	return func(c pen) {
		for _, s := range spans {
			c.box(fill, vg.Point{X: c.x(s.from.Minutes()), Y: c.Min.Y}, vg.Point{X: c.x(s.to.Minutes()), Y: c.Max.Y})
		}
	}
}
