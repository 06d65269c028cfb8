// Package figure is the look of edgesched's plots: a palette, a style for gonum/plot, and
// pages saved as SVG, PDF or PNG. Use it to draw figures of your own that match those of the package plots.
package figure

import (
	"image/color"
	"math"
	"strings"
	"unicode"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/palette"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
)

// Okabe and Ito's palette, which stays distinct under color blindness, and two
// grays for context.
var (
	Blue       = color.RGBA{0x00, 0x72, 0xb2, 0xff}
	Orange     = color.RGBA{0xe6, 0x9f, 0x00, 0xff}
	Green      = color.RGBA{0x00, 0x9e, 0x73, 0xff}
	Vermilion  = color.RGBA{0xd5, 0x5e, 0x00, 0xff}
	Purple     = color.RGBA{0xcc, 0x79, 0xa7, 0xff}
	SkyBlue    = color.RGBA{0x56, 0xb4, 0xe9, 0xff}
	Yellow     = color.RGBA{0xf0, 0xe4, 0x42, 0xff}
	Black      = color.RGBA{0x00, 0x00, 0x00, 0xff}
	Gray       = color.RGBA{0x99, 0x99, 0x99, 0xff}
	LightGray  = color.RGBA{0xe4, 0xe4, 0xe4, 0xff}
	seriesHues = [...]color.Color{Blue, Orange, Green, Vermilion, Purple, SkyBlue, Black, Yellow}
)

// Color returns the color of the i-th series. Past the palette's eight, each is a golden
// angle further round the color wheel, in turn dark and bright, so that none repeats.
func Color(i int) color.Color {
	if i < len(seriesHues) {
		return seriesHues[i]
	}
	const indigo = 0.72 // a hue that the palette lacks
	_, hue := math.Modf(indigo + float64(i-len(seriesHues))*(math.Phi-1))
	return color.RGBAModel.Convert(palette.HSVA{H: hue, S: 0.85, V: 0.5 + 0.35*float64(i%2), A: 1})
}

// Style returns the style of text at a size in points.
func Style(size vg.Length) text.Style {
	return text.Style{
		Color:   Black,
		Font:    font.Font{Typeface: "Liberation", Variant: "Sans", Size: size},
		Handler: plot.DefaultTextHandler,
	}
}

// New returns an empty plot in the common style. Give units in the axis labels.
func New(title, xLabel, yLabel string) *plot.Plot {
	p := plot.New()
	p.Title.Text, p.X.Label.Text, p.Y.Label.Text = title, xLabel, yLabel
	p.Title.TextStyle.Font, p.Title.Padding = Style(12).Font, 6
	p.Legend.TextStyle.Font = Style(10).Font
	for _, axis := range []*plot.Axis{&p.X, &p.Y} {
		axis.Label.TextStyle.Font, axis.Label.Padding = Style(11).Font, 4
		axis.Tick.Label.Font, axis.Tick.Marker = Style(10).Font, RoundTicks(0)
	}
	return p
}

// Grid returns faint horizontal grid lines. Add them before the data.
func Grid() *plotter.Grid {
	grid := plotter.NewGrid()
	grid.Vertical.Color, grid.Horizontal.Color = nil, LightGray
	return grid
}

// Label makes a user's text fit for a plot: one line of at most 40 characters,
// with none that XML forbids. Markup needs no care, since it is escaped on saving.
func Label(s string) string {
	runes := []rune(strings.Map(func(r rune) rune {
		if !unicode.IsGraphic(r) {
			return ' '
		}
		return r
	}, s))
	if len(runes) > 40 {
		return string(runes[:39]) + "…"
	}
	return string(runes)
}
