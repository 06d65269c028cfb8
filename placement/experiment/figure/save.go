package figure

import (
	"bytes"
	"cmp"
	"fmt"
	"image/color"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgpdf"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/edgesched/edgesched/internal/atomicfile"
)

// Figure is a page of plots.
type Figure struct {
	Width, Height vg.Length      // In points; 640 × 360 by default.
	Panels        [][]*plot.Plot // Rows of equal length, with aligned axes; nil leaves a gap.
	Legend        []Entry        // Drawn under the panels, where it hides no data.
}

// Entry is one item of a legend. Scatters, lines and bar charts are Thumbnailers.
type Entry struct {
	Name string
	Mark plot.Thumbnailer
}

// Row returns panels side by side, or a single one.
func Row(plots ...*plot.Plot) [][]*plot.Plot { return [][]*plot.Plot{plots} }

const (
	margin     vg.Length = 10
	legendRow  vg.Length = 16
	markWidth  vg.Length = 18
	markGap    vg.Length = 5
	entryGap   vg.Length = 16
	panelSpace vg.Length = 16
)

// Save writes the figure in the format that the path ends in: .svg, .pdf or .png, at
// 300 dots per inch. It creates the folder if need be.
func (f Figure) Save(path string) error {
	if len(f.Panels) == 0 || slices.ContainsFunc(f.Panels, func(row []*plot.Plot) bool { return len(row) == 0 || len(row) != len(f.Panels[0]) }) {
		return fmt.Errorf("draw %s: a figure needs panels, in rows of equal length", path)
	}
	canvas, err := newCanvas(path, cmp.Or(f.Width, 640), cmp.Or(f.Height, 360))
	if err != nil {
		return err
	}
	page := draw.New(canvas)
	page.SetColor(color.White) // A transparent page is unreadable in a dark theme.
	page.Fill(page.Path())
	page = f.drawLegend(draw.Crop(page, margin, -margin, margin, -margin))

	tiles := draw.Tiles{Rows: len(f.Panels), Cols: len(f.Panels[0]), PadX: panelSpace, PadY: panelSpace}
	for i, row := range plot.Align(f.Panels, tiles, page) {
		for j, panel := range row {
			if p := f.Panels[i][j]; p != nil {
				p.Draw(panel)
			}
		}
	}

	var out bytes.Buffer
	if _, err := canvas.WriteTo(&out); err != nil {
		return fmt.Errorf("draw %s: %w", path, err)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	content := out.Bytes()
	if _, isSVG := canvas.(*vgsvg.Canvas); isSVG {
		// Few readers have Liberation Sans. Arial has the same metrics.
		content = bytes.ReplaceAll(content, []byte("font-family:Liberation Sans;"), []byte("font-family:Liberation Sans,Arial,sans-serif;"))
	}
	return atomicfile.Write(path, content)
}

// CheckPath returns the error that [Figure.Save] would for a path of no known format,
// so that a program can refuse it before any long work.
func CheckPath(path string) error {
	_, err := newCanvas(path, 1, 1)
	return err
}

func newCanvas(path string, width, height vg.Length) (vg.CanvasWriterTo, error) {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".svg":
		return vgsvg.New(width, height), nil
	case ".pdf":
		return vgpdf.New(width, height), nil
	case ".png":
		return vgimg.PngCanvas{Canvas: vgimg.NewWith(vgimg.UseWH(width, height), vgimg.UseDPI(300))}, nil
	}
	return nil, fmt.Errorf("draw %s: want a name that ends in .svg, .pdf or .png", path)
}

// drawLegend draws centered rows of entries at the foot of c, and returns the rest.
func (f Figure) drawLegend(c draw.Canvas) draw.Canvas {
	style := Style(10)
	style.YAlign = draw.YCenter
	widthOf := func(e Entry) vg.Length { return markWidth + markGap + style.Width(e.Name) + entryGap }

	var rows [][]Entry
	var widths []vg.Length
	for _, e := range f.Legend {
		if len(rows) == 0 || widths[len(rows)-1]+widthOf(e) > c.Size().X {
			rows, widths = append(rows, nil), append(widths, 0)
		}
		last := len(rows) - 1
		rows[last], widths[last] = append(rows[last], e), widths[last]+widthOf(e)
	}
	for i, row := range rows {
		x := c.Center().X - (widths[i]-entryGap)/2
		y := c.Min.Y + legendRow*(vg.Length(len(rows)-i)-0.5)
		for _, e := range row {
			e.Mark.Thumbnail(&draw.Canvas{Canvas: c.Canvas, Rectangle: vg.Rectangle{
				Min: vg.Point{X: x, Y: y - 4}, Max: vg.Point{X: x + markWidth, Y: y + 4},
			}})
			c.FillText(style, vg.Point{X: x + markWidth + markGap, Y: y + 1}, e.Name)
			x += widthOf(e)
		}
	}
	if len(rows) > 0 {
		c.Min.Y += legendRow*vg.Length(len(rows)) + markGap
	}
	return c
}
