package report

import (
	"fmt"

	"gonum.org/v1/gonum/spatial/r2"

	"github.com/edgesched/edgesched/placement/internal/layout"
	"github.com/edgesched/edgesched/placement/plan"
	"github.com/edgesched/edgesched/topology"
)

const (
	mapWidth = 900 // at most, in the pixels of a wide screen
	// maxSwitches is the most that are drawn. Of a larger network, only the part in use is.
	maxSwitches = 150
)

// A drawing is the map of a plan.
type drawing struct {
	*layout.Map
	Unnamed int // sites whose label found no room
	Omitted int // switches that are not drawn
	Lines   []line
	Sites   []*site
}

type line struct {
	From, Bend, To r2.Vec
	Class          string
	Width          float64
	Hint           string
}

// Path returns the line as SVG's attribute d.
func (l line) Path() string {
	return fmt.Sprintf("M%v %vQ%.1f %.1f %v %v", l.From.X, l.From.Y, l.Bend.X, l.Bend.Y, l.To.X, l.To.Y)
}

// A site is a switch, with the hosts in use and the sources that are there.
type site struct {
	At          r2.Vec
	Name        string
	Hosts, Apps []string
	Unkept      bool // a source there belongs to an application that does not keep its SLA
	Label       []labelLine
}

func draw(p *plan.Plan) *drawing {
	sites, network := sitesOf(p), p.Network
	if len(network.Switches) > maxSwitches {
		network = partInUse(p, sites)
	}
	d := &drawing{Map: layout.New(network, busiestSink(p), mapWidth), Omitted: len(p.Network.Switches) - len(network.Switches)}
	for _, s := range network.Switches {
		sites[s.Name].At = d.At[s.Name]
		d.Sites = append(d.Sites, sites[s.Name])
	}
	for _, l := range network.Links {
		d.Lines = append(d.Lines, line{d.At[l.From], d.Bend(l.From, l.To), d.At[l.To], "idle", 1, l.From + " – " + l.To})
	}
	for _, l := range p.Links {
		class := "used"
		if l.Utilization >= 1 {
			class = "overloaded"
		}
		hint := fmt.Sprintf("%s – %s: %s busy", l.From, l.To, percent(l.Utilization))
		d.Lines = append(d.Lines, line{d.At[l.From], d.Bend(l.From, l.To), d.At[l.To], class, tenths(1.5 + 6*min(l.Utilization, 1)), hint})
	}
	d.label()
	return d
}

func sitesOf(p *plan.Plan) map[string]*site {
	sites, switchOf := map[string]*site{}, map[string]string{}
	for _, s := range p.Network.Switches {
		sites[s.Name] = &site{Name: s.Name}
	}
	for _, host := range p.Network.Hosts {
		switchOf[host.Name] = host.Switch
	}
	for _, host := range p.Hosts {
		if s := sites[switchOf[host.Name]]; s != nil {
			s.Hosts = append(s.Hosts, host.Name)
		}
	}
	for _, app := range p.Applications {
		for _, name := range app.Sources {
			if s := sites[name]; s != nil {
				s.Apps, s.Unkept = append(s.Apps, app.Name), s.Unkept || app.Verdict != plan.Held
			}
		}
	}
	return sites
}

// busiestSink returns the switch at which the most applications end.
func busiestSink(p *plan.Plan) (name string) {
	ends, most := map[string]int{}, 0
	for _, app := range p.Applications {
		if n := len(app.Assignments); n > 0 {
			ends[app.Assignments[n-1].Host]++
		}
	}
	for _, host := range p.Network.Hosts {
		if ends[host.Name] > most {
			name, most = host.Switch, ends[host.Name]
		}
	}
	return name
}

func partInUse(p *plan.Plan, sites map[string]*site) (part topology.Spec) {
	crossed := map[string]bool{}
	for _, l := range p.Links {
		crossed[l.From], crossed[l.To] = true, true
		part.Links = append(part.Links, topology.Link{From: l.From, To: l.To})
	}
	for _, s := range p.Network.Switches {
		if crossed[s.Name] || len(sites[s.Name].Hosts)+len(sites[s.Name].Apps) > 0 {
			part.Switches = append(part.Switches, s)
		}
	}
	return part
}
