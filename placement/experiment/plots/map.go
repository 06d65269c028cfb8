package plots

import (
	"fmt"
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/gonum/spatial/r2"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/experiment"
	"github.com/edgesched/edgesched/placement/experiment/figure"
	"github.com/edgesched/edgesched/placement/internal/layout"
	"github.com/edgesched/edgesched/placement/scenario"
	"github.com/edgesched/edgesched/topology"
)

// Networks of up to this many switches have their names shown.
const maxNamed = 25

// A networkMap is the plotter of one placement, which draws at the layout's own scale.
type networkMap struct {
	*layout.Map
	*scenario.Scenario
	result *placement.Result
	kinds  grouping
	unit   vg.Length // half the side of a host
}

func (d drawer) networkMap(o experiment.Outcome) figure.Figure {
	network := d.Scenario.Network
	if d.Geographic { // A degree of longitude is shorter than one of latitude.
		squeeze := max(math.Cos(network.Switches[0].Y*math.Pi/180), 0.2)
		network.Switches = slices.Clone(network.Switches)
		for i := range network.Switches {
			network.Switches[i].X *= squeeze
		}
	}
	side := math.Sqrt(float64(len(network.Switches)))
	m := networkMap{layout.New(network, "", min(max(40*side, 800), 1400)), d.Scenario, o.Evaluated, d.hostKinds(), vg.Length(min(max(100/side, 1.8), 6))}
	p := figure.New(fmt.Sprintf("%s: %d of %d SLAs violated, %.0f W", figure.Label(o.Placer), o.Violations, len(m.result.Applications), o.Power), "", "")
	if m.Schematic {
		p.Title.Text += " (schematic)"
	}
	p.HideAxes()
	p.Add(m)
	const titleAndLegend = 110
	return figure.Figure{Width: vg.Length(max(m.Width+20, 640)), Height: vg.Length(m.Height + titleAndLegend), Panels: figure.Row(p), Legend: m.legend()}
}

// Plot implements plot.Plotter.
func (m networkMap) Plot(c draw.Canvas, _ *plot.Plot) {
	c.Push()
	defer c.Pop()
	c.Translate(c.Center().Add(vg.Point{X: vg.Length(-m.Width / 2), Y: vg.Length(m.Height / 2)}))
	m.stroke(c, unusedLink(), m.Network.Links...)
	for _, lane := range m.result.Lanes {
		m.stroke(c, usedLink(float64(lane.Offered/lane.Bandwidth), m.unit), topology.Link{From: lane.From, To: lane.To})
	}
	m.stroke(c, violatedRoute(), m.violatedLinks()...)
	for _, s := range m.Network.Switches {
		c.DrawGlyphNoClip(draw.GlyphStyle{Color: figure.Gray, Radius: m.unit / 3, Shape: draw.BoxGlyph{}}, point(m.At[s.Name]))
	}
	m.drawHosts(c)
	for _, app := range m.Applications {
		for _, source := range app.Sources {
			c.DrawGlyphNoClip(sensor(m.unit), point(m.At[source.Switch]).Add(vg.Point{Y: 1.7 * m.unit}))
		}
	}
	if style := figure.Style(9); len(m.At) <= maxNamed {
		for _, s := range m.Network.Switches {
			name := figure.Label(s.Name)
			if box, found := m.Label(s.Name, r2.Vec{X: float64(style.Width(name)), Y: 10}, 3*float64(m.unit)); found {
				c.FillText(style, point(r2.Vec{X: box.Min.X, Y: box.Max.Y}), name)
			}
		}
	}
}

func point(v r2.Vec) vg.Point { return vg.Point{X: vg.Length(v.X), Y: vg.Length(-v.Y)} }

func (m networkMap) stroke(c draw.Canvas, like *plotter.Line, links ...topology.Link) {
	var path vg.Path
	for _, l := range links {
		path.Move(point(m.At[l.From]))
		path.QuadTo(point(m.Bend(l.From, l.To)), point(m.At[l.To]))
	}
	c.SetLineStyle(like.LineStyle)
	c.Stroke(path)
}

// violatedLinks returns each link that an application with a violated SLA crosses, once, since
// dashes that are drawn twice would close up.
func (m networkMap) violatedLinks() (links []topology.Link) {
	seen := map[[2]string]bool{}
	for _, app := range m.result.Applications {
		for _, stream := range app.Streams {
			for i := 1; i < len(stream.Route) && app.Slack < 0; i++ {
				if ends := [2]string{slices.Min(stream.Route[i-1 : i+1]), slices.Max(stream.Route[i-1 : i+1])}; !seen[ends] {
					links, seen[ends] = append(links, topology.Link{From: ends[0], To: ends[1]}), true
				}
			}
		}
	}
	return links
}

// drawHosts draws the hosts of one switch side by side, with a ring round each that holds a sink.
func (m networkMap) drawHosts(c draw.Canvas) {
	hasSink, drawn := map[string]bool{}, map[string]vg.Length{}
	for _, app := range m.result.Applications {
		for _, a := range app.Assignments {
			feeds := func(s placement.StreamResult) bool { return s.From == a.Operator }
			hasSink[a.Host] = hasSink[a.Host] || !slices.ContainsFunc(app.Streams, feeds)
		}
	}
	for i, h := range m.Network.Hosts {
		at := point(m.At[h.Switch]).Add(vg.Point{X: 2.4 * m.unit * drawn[h.Switch]})
		drawn[h.Switch]++
		c.DrawGlyphNoClip(host(figure.Color(m.kinds.of[h.Name]), m.unit, m.result.Hosts[i].Utilization), at)
		if hasSink[h.Name] {
			c.DrawGlyphNoClip(sink(m.unit), at)
		}
	}
}

func (m networkMap) legend() (entries []figure.Entry) {
	for kind, name := range m.kinds.names {
		entries = append(entries, figure.Entry{Name: name, Mark: dots(host(figure.Color(kind), 4.5, 1))})
	}
	return append(entries, []figure.Entry{
		{Name: "host, filled to its CPU load", Mark: dots(host(figure.Gray, 4.5, 0.5))},
		{Name: "sensor", Mark: dots(sensor(5))},
		{Name: "sink", Mark: dots(sink(3))},
		{Name: "unused link", Mark: unusedLink()},
		{Name: "link 25% loaded", Mark: usedLink(0.25, 6)},
		{Name: "75% loaded", Mark: usedLink(0.75, 6)},
		{Name: "overloaded", Mark: usedLink(1, 6)},
		{Name: "route of a violated SLA", Mark: violatedRoute()},
	}...)
}

func unusedLink() *plotter.Line    { return line(color.Gray{Y: 0xcc}, 0.7) }
func violatedRoute() *plotter.Line { return dashed(line(figure.Vermilion, 1.3)) }

func usedLink(load float64, unit vg.Length) *plotter.Line {
	if load >= 1 {
		return line(color.RGBA{0xf6, 0xcb, 0xa8, 0xff}, 1.9*unit)
	}
	return line(color.RGBA{0x9c, 0xc8, 0xe4, 0xff}, unit*vg.Length(0.4+1.5*load))
}

func sink(unit vg.Length) draw.GlyphStyle {
	return draw.GlyphStyle{Color: figure.Black, Radius: 1.75 * unit, Shape: draw.RingGlyph{}}
}

func sensor(unit vg.Length) draw.GlyphStyle {
	return draw.GlyphStyle{Color: figure.Black, Radius: 0.9 * unit, Shape: draw.PyramidGlyph{}}
}

func host(hue color.Color, unit vg.Length, utilization float64) draw.GlyphStyle {
	return draw.GlyphStyle{Color: hue, Radius: unit, Shape: filledBox(utilization)}
}

// A filledBox is a square that is filled to this share of its height.
type filledBox float64

func (share filledBox) DrawGlyph(c *draw.Canvas, style draw.GlyphStyle, at vg.Point) {
	box := vg.Rectangle{Min: at.Add(style.Rectangle().Min), Max: at.Add(style.Rectangle().Max)}
	c.SetColor(color.White)
	c.Fill(box.Path())
	c.SetLineStyle(line(style.Color, style.Radius/4).LineStyle)
	c.Stroke(box.Path())
	box.Max.Y = box.Min.Y + box.Size().Y*vg.Length(share)
	c.Fill(box.Path())
}
