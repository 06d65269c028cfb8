package report

import (
	"cmp"
	"fmt"
	"slices"
	"unicode/utf8"

	"gonum.org/v1/gonum/spatial/r2"

	"github.com/edgesched/edgesched/placement/internal/layout"
	"github.com/edgesched/edgesched/placement/plan"
	"github.com/edgesched/edgesched/topology"
)

const (
	mapWidth = 900 // at most, in the pixels of a wide screen
	// maxSwitches is the most that are drawn. Of a larger network, only the part in use is.
	maxSwitches           = 150
	lineHeight, charWidth = 14.0, 7.0 // in pixels, as in page.html
	maxLabel              = 40        // characters in a line
)

// A drawing is the map of a plan.
type drawing struct {
	*layout.Map
	Unnamed int // sites whose label found no room
	Omitted int // switches that are not drawn
	Links   []topology.Link
	Used    []plan.Link
	Sites   []*site
}

// A site is a switch, with the hosts in use and the sources that are there.
type site struct {
	Name        string
	Hosts, Apps []string
	Unkept      []string // those of the Apps that are not shown to keep their SLA
	Label       []string
	LabelAt     r2.Vec
	Anchor      string
}

func draw(p *plan.Plan, hosts map[string]topology.Host) *drawing {
	sites, network := map[string]*site{}, p.Network
	at := func(name string) *site {
		sites[name] = cmp.Or(sites[name], &site{Name: name})
		return sites[name]
	}
	var root plan.Host // the one with the most operators
	for _, host := range p.Hosts {
		s := at(hosts[host.Name].Switch)
		s.Hosts = append(s.Hosts, host.Name)
		if host.Operators > root.Operators {
			root = host
		}
	}
	for _, app := range p.Applications {
		for _, s := range each(app.Sources, at) {
			s.Apps = append(s.Apps, app.Name)
			if app.Verdict != plan.Held {
				s.Unkept = append(s.Unkept, app.Name)
			}
		}
	}
	if len(network.Switches) > maxSwitches {
		network.Links = each(p.Links, func(l plan.Link) topology.Link { return topology.Link{From: at(l.From).Name, To: at(l.To).Name} })
		network.Switches = filter(network.Switches, func(s topology.Switch) bool { return sites[s.Name] != nil })
	}
	d := &drawing{
		Map: layout.New(network, hosts[root.Name].Switch, mapWidth), Omitted: len(p.Network.Switches) - len(network.Switches),
		Links: network.Links, Used: p.Links, Sites: each(network.Switches, func(s topology.Switch) *site { return at(s.Name) }),
	}
	// Those that matter most are named first, while there is room.
	for _, s := range slices.SortedStableFunc(slices.Values(d.Sites), func(a, b *site) int { return b.weight() - a.weight() }) {
		if named := len(s.Hosts) > 0 && d.label(s, s.Name, list(1, s.Hosts)) || d.label(s, s.Name); !named {
			d.Unnamed++
		}
	}
	return d
}

// Path returns a link as SVG's attribute d.
func (d *drawing) Path(from, to string) string {
	a, bend, b := d.At[from], d.Bend(from, to), d.At[to]
	return fmt.Sprintf("M%v %vQ%.1f %.1f %v %v", a.X, a.Y, bend.X, bend.Y, b.X, b.Y)
}

func (s *site) weight() int { return 1000*len(s.Unkept) + 10*len(s.Hosts) + len(s.Apps) }

// label gives a site a label of some lines, if there is room.
func (d *drawing) label(s *site, lines ...string) bool {
	const gap = 10
	size := r2.Vec{Y: lineHeight * float64(len(lines))}
	for i, text := range lines {
		if utf8.RuneCountInString(text) > maxLabel {
			lines[i] = string([]rune(text)[:maxLabel-1]) + "…"
		}
		size.X = max(size.X, charWidth*float64(utf8.RuneCountInString(lines[i])))
	}
	box, found := d.Label(s.Name, size, gap)
	if !found {
		return false
	}
	// The width is a guess, so the text is anchored at its end that is nearest to the site.
	s.Label, s.LabelAt, s.Anchor = lines, r2.Vec{X: d.At[s.Name].X, Y: box.Min.Y}, "middle"
	if box.Min.X > s.LabelAt.X {
		s.LabelAt.X, s.Anchor = box.Min.X, "start"
	} else if box.Max.X < s.LabelAt.X {
		s.LabelAt.X, s.Anchor = box.Max.X, "end"
	}
	return true
}
