package plots

import (
	"cmp"
	"fmt"
	"slices"

	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/experiment/figure"
)

// barCharts are the Lapse paper's Figures 3 and 4.
func (d drawer) barCharts() map[string]figure.Figure {
	kinds, sizes := d.hostKinds(), make([]string, len(d.Scenario.Applications))
	for i, app := range d.Scenario.Applications {
		sizes[i] = fmt.Sprintf("%d-operator applications", len(app.Operators))
	}
	violated := func(r *placement.Result, app int) float64 {
		if r.Applications[app].Slack < 0 {
			return 1
		}
		return 0
	}
	hops := func(r *placement.Result, app int) (hops float64) {
		for _, stream := range r.Applications[app].Streams {
			hops += float64(max(len(stream.Route)-1, 0))
		}
		return hops
	}
	watts := func(r *placement.Result, host int) float64 { return float64(r.Hosts[host].Power) }
	percentUsed := func(r *placement.Result, host int) float64 { return 100 * r.Hosts[host].Utilization }
	return map[string]figure.Figure{
		"violations": d.bars(fmt.Sprintf("SLA violations, of %d possible", len(sizes)), "Violations (applications)", true, group(sizes), violated),
		"paths":      d.bars("Path length by application size", "Mean over applications (links crossed)", false, group(sizes), hops),
		"power":      d.bars("Power by kind of host", "Power (W)", true, kinds, watts),
		"occupation": d.bars("Occupation by kind of host", "CPU in use (%, mean over hosts)", false, kinds, percentUsed),
	}
}

// bars draws a bar for each placer and group: the sums of the groups' items stacked, or else their means side by side.
func (d drawer) bars(title, yLabel string, stacked bool, groups grouping, value func(r *placement.Result, item int) float64) figure.Figure {
	p, fig, column := d.byPlacer(title, yLabel)
	var below *plotter.BarChart
	for g, name := range groups.names {
		bars := &plotter.BarChart{Values: make(plotter.Values, len(d.placed)), Width: 0.8 * column, Color: figure.Color(g)}
		items := 0.0
		for item, in := range groups.of {
			if in != g {
				continue
			}
			items++
			for i, o := range d.placed {
				bars.Values[i] += value(o.Evaluated, item)
			}
		}
		if !stacked {
			for i := range bars.Values {
				bars.Values[i] /= items
			}
			bars.Width /= vg.Length(len(groups.names))
			bars.Offset = bars.Width * (vg.Length(g) - vg.Length(len(groups.names)-1)/2)
		} else if below != nil {
			bars.StackOn(below)
		}
		p.Add(bars)
		below, fig.Legend = bars, append(fig.Legend, figure.Entry{Name: name, Mark: bars})
	}
	p.Y.Min, p.Y.Max, p.Y.Tick.Marker = 0, max(1.05*p.Y.Max, 1), figure.RoundTicks(1)
	return fig
}

// A grouping sorts hosts or applications into a few named groups.
type grouping struct {
	names []string
	of    []int // by item
}

func (d drawer) hostKinds() grouping {
	var kinds []string
	for _, h := range d.Scenario.Network.Hosts {
		kinds = append(kinds, figure.Label(cmp.Or(h.Kind, "no kind given")))
	}
	return group(kinds)
}

// group puts the items of one name together. The rarest names may share a group.
func group(nameOf []string) (g grouping) {
	const most = 5 // More would be hard to tell apart.
	counts := map[string]int{}
	for _, name := range nameOf {
		if counts[name]++; counts[name] == 1 {
			g.names = append(g.names, name)
		}
	}
	// Shorter names come first, so that 8 operators come before 12.
	slices.SortFunc(g.names, func(a, b string) int { return cmp.Or(len(a)-len(b), cmp.Compare(a, b)) })
	if len(g.names) > most {
		slices.SortStableFunc(g.names, func(a, b string) int { return counts[b] - counts[a] })
		g.names = append(g.names[:most-1], "others")
	}
	for _, name := range nameOf {
		i := slices.Index(g.names, name)
		if i < 0 {
			i = most - 1
		}
		g.of = append(g.of, i)
	}
	return g
}
