package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/plan"
	"github.com/edgesched/edgesched/topology"
)

// A summary is a plan in words. The text and the page only lay it out.
type summary struct {
	Verdict, Basis string
	Kept           bool
	Facts          []fact

	Purchases, Bill, Alternatives, Advice, Applications, Settings table
	Hosts, Links, HostFailures, LinkFailures, Moves, Notes        table

	plan    *plan.Plan
	network map[string]topology.Host
}

// A fact goes with the verdict.
type fact struct {
	Figure, Meaning string
	Warning         bool
}

// A table is one part of a summary, already in words. One without rows is left out.
type table struct {
	Title   string
	Columns []string // their headings, if they have any
	Rows    []row
	// Brief, unless 0, says that the rows go from worst to best, and that a terminal needs only so many.
	Brief int
}

type row struct {
	Cells   []string
	Notes   []string // lines below the cells
	Warning bool
	Bar     []barPart // on the page only
	Details []string  // on the page only, when the reader opens them
}

func (t *table) add(cells ...string) { t.Rows = append(t.Rows, row{Cells: cells}) }

// A barPart is the share of some limit, such as an SLA, that one cause takes.
type barPart struct {
	Cause string
	Share float64
}

func summarize(p *plan.Plan) *summary {
	s := &summary{plan: p, network: map[string]topology.Host{}, Verdict: verdict(p), Kept: p.Kept()}
	for _, host := range p.Network.Hosts {
		s.network[host.Name] = host
	}
	s.Basis = "Simulated at the declared load, with no margin."
	if m := p.Margin; m != (placement.Margin{}) {
		s.Basis = fmt.Sprintf("Simulated at the declared load, and with rates %s and work %s higher.", percent(m.Rate), percent(m.Work))
	}
	s.addBill(p.Bill)
	s.addApplications()
	s.HostFailures, s.LinkFailures = s.failures(placement.HostQueue), s.failures(placement.LaneQueue)
	s.addAlternatives()
	s.addUse()
	s.Moves = table{Title: "Moves from the saved placement", Columns: []string{"operator", "from", "to"}}
	for _, move := range p.Moves {
		s.Moves.add(move.Application+"/"+move.Operator, move.From, move.To)
	}
	s.Notes = table{Title: "Assumptions", Rows: each(p.Notes, func(note string) row { return row{Cells: []string{note}} })}
	return s
}

// Warns reports whether anything on the page's first screen is a warning.
func (s *summary) Warns() bool {
	return slices.ContainsFunc(s.Facts, func(f fact) bool { return f.Warning }) ||
		slices.ContainsFunc(s.Alternatives.Rows, func(r row) bool { return r.Warning })
}

func verdict(p *plan.Plan) string {
	apps, slas := p.Applications, 0
	for _, app := range apps {
		slas += max(1, len(app.SLAs))
	}
	broken := filter(apps, func(app plan.Application) bool { return app.Verdict.Violated() })
	unknown := filter(apps, func(app plan.Application) bool { return app.Verdict == plan.Unknown })
	holds := fmt.Sprintf("All %d SLAs hold", slas)
	switch {
	case slas == 0:
		return "There is no application to place."
	case len(broken)+len(unknown) > 0:
		return strings.TrimSpace(someSLAs(broken, len(apps), "not kept") + " " + someSLAs(unknown, len(apps), "not known to hold"))
	case slas == 1:
		holds = "The SLA holds"
	}
	fatal := filter(p.Failures, func(f plan.Failure) bool { return f.Kind == placement.HostQueue && !f.Survived() })
	if p.SurviveHost && len(fatal) > 0 {
		return fmt.Sprintf("%s, but not after every loss of a host: %s.", holds, list(2, each(fatal, failureName)))
	}
	return holds + "."
}

// someSLAs says what the SLAs of some applications are, or nothing if there are none.
func someSLAs(apps []plan.Application, all int, are string) string {
	switch {
	case len(apps) == 0:
		return ""
	case len(apps) == 1:
		return fmt.Sprintf("The SLA of %s is %s.", apps[0].Name, are)
	}
	return fmt.Sprintf("SLAs are %s for %d of %d applications: %s.", are, len(apps), all, list(2, each(apps, applicationName)))
}
