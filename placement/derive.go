package placement

import (
	"errors"
	"fmt"
	"slices"

	"github.com/edgesched/edgesched/topology"
)

// Apply returns the problem after some changes. It compiles only the applications that they
// touch, or all if they touch the network. [Problem.Carry] brings a placement over.
//
// A change that names nothing known is an error, and so is a mistake in what it deploys. But an
// application that can no longer be placed, say because the host that it is pinned to has failed,
// stays in the problem as [Problem.Down].
func (p *Problem) Apply(changes ...Change) (*Problem, error) {
	d := p.newDraft()
	d.Apply(changes...)
	return d.build(false)
}

// Derive is [Problem.Apply] for what no [Change] expresses, such as another model. It hands
// edit a draft to change in any way, and compiles every application anew.
func (p *Problem) Derive(edit func(*Draft)) (*Problem, error) {
	d := p.newDraft()
	d.all()
	if edit != nil {
		edit(d)
	}
	return d.build(false)
}

// A Draft is a copy of a problem's description, for [Problem.Derive]. Change its fields
// directly, or by its methods; a name that they do not find makes Derive fail.
type Draft struct {
	// Applications are as they were declared, before any [ScaleRates], and include those that are down.
	Applications []Application
	Options      Options

	from *Problem
	// Until it is whole, Applications are only those that changes have touched.
	whole    bool
	removed  []string
	index    map[string]int // into Applications; an entry may be out of date
	adjusted map[string]*adjustment
	network  *topology.Spec // nil while it is that of from
	failures failures
	faults   []error
}

// An adjustment is what has happened to an application since it was declared.
type adjustment struct {
	rates, work float64 // factors
	givenUp     error
	lost        map[string]bool // the names of replicas whose share the others have taken over
}

var asDeclared = adjustment{rates: 1, work: 1}

func (p *Problem) newDraft() *Draft {
	return &Draft{Options: p.options, from: p, failures: p.failures, index: map[string]int{}, adjusted: map[string]*adjustment{}}
}

// Network returns the draft's switches, links and hosts, to be changed in place. Those that have failed are not among them.
func (d *Draft) Network() *topology.Spec {
	if d.network == nil {
		spec := d.from.top.Spec()
		d.network, d.failures = &spec, failures{slices.Clone(d.failures.hosts), slices.Clone(d.failures.links)}
	}
	return d.network
}

// Application returns one of the Applications, to be changed in place.
func (d *Draft) Application(name string) *Application {
	if app := d.find(name); app != nil {
		return app
	}
	d.faults = append(d.faults, fmt.Errorf("there is no application %q", name))
	return new(Application)
}

// ScaleRates applies [ScaleRates] to the named applications, or to all if it names none.
func (d *Draft) ScaleRates(factor float64, applications ...string) {
	if len(applications) == 0 {
		applications = []string{""}
	}
	for _, name := range applications {
		d.Apply(ScaleRates(name, factor))
	}
}

// RemoveHost applies [FailHost].
func (d *Draft) RemoveHost(name string) { d.Apply(FailHost(name)) }

// KeepSettings gives each operator that has [Choices] or [AutoReplicas] the setting that it has in the
// problem that the draft is from. Otherwise automatic replicas are counted anew, for the new load and hosts.
func (d *Draft) KeepSettings() {
	for open := range d.from.OpenOperators() {
		if d.find(open.Application) != nil {
			d.Apply(Configure(open.Application, open.Operator, open.Setting))
		}
	}
}

// TakeDown gives an application up, as when there is no room for all. It is down in
// the new problem and in those derived from that, until it is called with a nil cause.
func (d *Draft) TakeDown(application string, cause error) {
	d.adjustment(d.Application(application).Name).givenUp = cause
}

// held returns the application of that name among the draft's own, or nil.
func (d *Draft) held(name string) *Application {
	i, known := d.index[name]
	if known && (i >= len(d.Applications) || d.Applications[i].Name != name) || !known && d.whole {
		i = slices.IndexFunc(d.Applications, func(app Application) bool { return app.Name == name })
		d.index[name], known = max(i, 0), i >= 0
	}
	if !known {
		return nil
	}
	return &d.Applications[i]
}

// find returns the application of that name, to be changed in place, or nil.
func (d *Draft) find(name string) *Application {
	app := d.held(name)
	if id, known := d.from.appIDs[name]; app == nil && known && !d.whole && !slices.Contains(d.removed, name) {
		return d.add(d.from.apps[id].declared.clone())
	}
	return app
}

func (d *Draft) add(app Application) *Application {
	d.index[app.Name], d.Applications = len(d.Applications), append(d.Applications, app)
	return &d.Applications[len(d.Applications)-1]
}

// all makes the draft whole, and returns its applications.
func (d *Draft) all() []Application {
	if !d.whole {
		entries := d.entries(false)
		d.Applications, d.whole = make([]Application, 0, len(entries)), true
		for _, e := range entries {
			if e.compiled != nil {
				d.add(e.declared.clone())
			} else {
				d.add(*e.declared)
			}
		}
	}
	return d.Applications
}

func (d *Draft) adjustment(name string) *adjustment {
	if d.adjusted[name] == nil {
		a := asDeclared
		if id, known := d.from.appIDs[name]; known {
			a = d.from.apps[id].adjustment
		}
		d.adjusted[name] = &a
	}
	return d.adjusted[name]
}

func (d *Draft) entry(app *Application) entry {
	declared := app.clone() // Nothing that a caller holds may lead into a problem.
	return entry{description: description{&declared, *d.adjustment(app.Name)}}
}

// entries lists the applications of the new problem: those of the old one in their order, and
// then the new ones. To keep IDs, one that is removed leaves a vacancy, which a new one may fill.
func (d *Draft) entries(keepIDs bool) (entries []entry) {
	if d.whole && !keepIDs {
		for i := range d.Applications {
			entries = append(entries, d.entry(&d.Applications[i]))
		}
		return entries
	}
	entries = make([]entry, 0, len(d.from.apps)+len(d.Applications))
	for id, old := range d.from.apps {
		switch {
		case old != vacancy && d.held(old.Name) != nil:
			entries = append(entries, d.entry(d.held(old.Name)))
		case old != vacancy && !slices.Contains(d.removed, old.Name):
			entries = append(entries, entry{old.description, old, d.from.Raised().apps[id]})
		case keepIDs:
			entries = append(entries, vacantEntry)
		}
	}
	for i := range d.Applications {
		if _, old := d.from.appIDs[d.Applications[i].Name]; old {
			continue
		}
		if free := slices.IndexFunc(entries, func(e entry) bool { return e.compiled == vacancy }); free >= 0 {
			entries[free] = d.entry(&d.Applications[i])
		} else {
			entries = append(entries, d.entry(&d.Applications[i]))
		}
	}
	return entries
}

func (d *Draft) build(keepIDs bool) (*Problem, error) {
	if d.faults != nil {
		return nil, errors.Join(d.faults...)
	}
	b := blueprint{top: d.from.top, entries: d.entries(keepIDs), options: d.Options, parent: d.from}
	if d.network != nil {
		var err error
		if b.top, err = b.top.Derive(*d.network); err != nil {
			return nil, err
		}
		d.noteDeleted(b.top)
	}
	b.failures = d.failures
	b.forgetStale()
	return b.build()
}

// noteDeleted takes a host that was deleted from the Network for one that has failed, so that a pin to it is no misspelling.
func (d *Draft) noteDeleted(top *topology.Topology) {
	noted := map[string]bool{}
	for _, f := range d.failures.hosts {
		noted[f.part.Name] = true
	}
	for id := range d.from.top.Hosts() {
		host := d.from.top.Host(id)
		if _, stays := top.FindHost(host.Name); !stays && !noted[host.Name] {
			d.failures.hosts = append(d.failures.hosts, failed[topology.Host]{host, int(id)})
		}
	}
}
