// Package plots draws an experiment's report as figures. It stands apart from
// the package experiment so that those who draw nothing compile no plotting.
package plots

import (
	"cmp"
	"errors"
	"image/color"
	"net/url"
	"path/filepath"
	"slices"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/experiment"
	"github.com/edgesched/edgesched/placement/experiment/figure"
)

// Options adjust the figures. The zero value changes nothing.
type Options struct {
	// Colors gives placers their colors, by name. Otherwise each has one of its own, by its
	// place in the experiment.
	Colors map[string]color.Color
	// Geographic says that the switches' positions are degrees east and north.
	Geographic bool
	// TradeOff is a curve for tradeoff.svg, as search's method of that name gives it.
	TradeOff []*placement.Result
	// Format is "svg", "pdf" or "png", and ends the files' names. Empty means "svg".
	Format string

	_ struct{}
}

// Save writes the figures that docs/experiments.md lists into a folder, which it creates if
// need be. Options may be nil.
func Save(dir string, report *experiment.Report, options *Options) error {
	if report == nil || len(report.Trials) == 0 {
		return errors.New("no figures: the report has no trial")
	}
	d := drawer{Trial: report.Trials[0], Options: cmp.Or(options, &Options{})}
	d.placed = slices.DeleteFunc(slices.Clone(d.Outcomes), func(o experiment.Outcome) bool { return o.Result == nil })
	figures := map[string]figure.Figure{}
	switch {
	case report.IsSweep():
		figures["sweep"] = d.means(report, false)
	case len(d.placed) == 0:
		return errors.New("no figures: no placer gave a placement")
	default:
		figures = d.figures()
		figures["metrics"] = d.means(report, false)
	}
	if len(report.Metrics(true)) > 0 {
		figures["controllers"] = d.means(report, true)
	}
	for name, fig := range figures {
		if err := fig.Save(filepath.Join(dir, name+"."+cmp.Or(d.Format, "svg"))); err != nil {
			return err
		}
	}
	return nil
}

// A drawer makes the figures of a report, from its first trial.
type drawer struct {
	experiment.Trial
	*Options
	placed []experiment.Outcome // those with a placement
}

// figures are those of a single trial, by name.
func (d drawer) figures() map[string]figure.Figure {
	figures := d.barCharts()
	figures["latency"], figures["tradeoff"] = d.latency(), d.tradeOff()
	if !d.Queueing {
		figures["bandwidth"] = d.bandwidth()
	}
	if len(d.placed[0].Played) > 0 {
		figures["timeline"] = Timeline(d.placed...)
	}
	if d.placed[0].Simulation != nil {
		figures["simulation"] = d.simulation()
	}
	for _, o := range d.placed {
		figures["map-"+url.QueryEscape(o.Placer)] = d.networkMap(o) // A name is no path.
	}
	return figures
}
