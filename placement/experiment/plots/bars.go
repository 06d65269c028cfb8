package plots

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"

	"github.com/edgesched/edgesched/placement/experiment/figure"
)

// barCharts are the Lapse paper's Figures 3 and 4.
func (d drawer) barCharts() map[string]figure.Figure {
	sizeOf := map[string]string{}
	for _, app := range d.Scenario.Applications {
		sizeOf[app.Name] = fmt.Sprintf("%d-operator applications", len(app.Operators))
	}
	sizes, kinds := group(sizeOf), d.hostKinds()
	by := func(g grouping) bars { return bars{g, map[[2]int][]float64{}} }
	violations, hops, watts, percents := by(sizes), by(sizes), by(kinds), by(kinds)
	for i, o := range d.placed {
		for _, app := range o.Evaluated.Applications {
			crossed := 0
			for _, stream := range app.Streams {
				crossed += max(len(stream.Route)-1, 0)
			}
			if hops.add(i, app.Name, float64(crossed)); app.Slack < 0 {
				violations.add(i, app.Name, 1)
			}
		}
		for _, host := range o.Evaluated.Hosts {
			watts.add(i, host.Name, float64(host.Power))
			percents.add(i, host.Name, 100*host.Utilization)
		}
	}
	return map[string]figure.Figure{
		"violations": d.drawBars(violations, true, fmt.Sprintf("SLA violations, of %d possible", len(sizeOf)), "Violations (applications)"),
		"paths":      d.drawBars(hops, false, "Path length by application size", "Mean over applications (links crossed)"),
		"power":      d.drawBars(watts, true, "Power by kind of host", "Power (W)"),
		"occupation": d.drawBars(percents, false, "Occupation by kind of host", "CPU in use (%, mean over hosts)"),
	}
}

// bars has the values of hosts or applications, by their group and the placer's index.
type bars struct {
	grouping
	values map[[2]int][]float64
}

func (b bars) add(placer int, item string, value float64) {
	at := [2]int{b.of[item], placer}
	b.values[at] = append(b.values[at], value)
}

// drawBars draws a bar for each placer and group: their sums stacked, or else their means side by side.
func (d drawer) drawBars(b bars, stacked bool, title, yLabel string) figure.Figure {
	p, fig := d.byPlacer(title, yLabel)
	var below *plotter.BarChart
	for g, name := range b.names {
		chart := &plotter.BarChart{Values: make(plotter.Values, len(d.placed)), Width: barWidth, Color: figure.Color(g)}
		for i := range chart.Values {
			values := b.values[[2]int{g, i}]
			if chart.Values[i] = floats.Sum(values); !stacked {
				chart.Values[i] /= float64(max(len(values), 1))
			}
		}
		if !stacked {
			chart.Width /= vg.Length(len(b.names))
			chart.Offset = chart.Width * (vg.Length(g) - vg.Length(len(b.names)-1)/2)
		} else if below != nil {
			chart.StackOn(below)
		}
		p.Add(chart)
		below, fig.Legend = chart, append(fig.Legend, figure.Entry{Name: name, Mark: chart})
	}
	p.Y.Min, p.Y.Max, p.Y.Tick.Marker = 0, max(1.05*p.Y.Max, 1), figure.RoundTicks(1)
	return fig
}

// A grouping sorts hosts or applications into a few named groups.
type grouping struct {
	names []string
	of    map[string]int // by the item's name
}

func (d drawer) hostKinds() grouping {
	kindOf := map[string]string{}
	for _, h := range d.Scenario.Network.Hosts {
		kindOf[h.Name] = figure.Label(cmp.Or(h.Kind, "no kind given"))
	}
	return group(kindOf)
}

// group puts the items of one label together. The rarest labels may share a group.
func group(labelOf map[string]string) grouping {
	const most = 5 // More would be hard to tell apart.
	counts := map[string]int{}
	for _, label := range labelOf {
		counts[label]++
	}
	// Shorter names come first, so that 8 operators come before 12.
	g := grouping{slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(len(a)-len(b), cmp.Compare(a, b)) }), map[string]int{}}
	if len(g.names) > most {
		slices.SortStableFunc(g.names, func(a, b string) int { return counts[b] - counts[a] })
		g.names = append(g.names[:most-1], "others")
	}
	for item, label := range labelOf {
		if g.of[item] = slices.Index(g.names, label); g.of[item] < 0 {
			g.of[item] = most - 1
		}
	}
	return g
}
