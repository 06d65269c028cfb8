package placement

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/edgesched/edgesched/topology"
)

// Apply makes changes to the draft, in order.
func (d *Draft) Apply(changes ...Change) {
	for _, c := range changes {
		if err := d.apply(c); err != nil {
			d.faults = append(d.faults, fmt.Errorf("%v: %w", c, err))
		}
	}
}

func (d *Draft) apply(c Change) error {
	switch c.Action {
	case ActionFail, ActionRestore:
		return d.failOrRestore(c)
	case ActionAdd:
		return d.addHost(c.Added)
	case ActionBuy:
		return d.eachHost(c.Host, func(h *topology.Host) { h.Bought = true })
	case ActionBandwidth:
		return d.setBandwidth(c.Link, c.Bandwidth)
	case ActionDelay:
		if c.Delay < 0 {
			return errors.New("the delay must not be negative")
		}
		return d.eachLink(c.Link, func(l *topology.Link) { l.Delay = c.Delay })
	case ActionRates, ActionWork:
		return d.scale(c)
	case ActionMove:
		return d.moveSource(c)
	case ActionDeploy:
		return d.deploy(c.Deployed)
	case ActionRemove:
		return d.remove(c.Application)
	case ActionConfigure:
		return d.configure(c)
	}
	return errors.New("there is no such action; make a change with a function such as FailHost")
}

var (
	errNoApplication = errors.New("there is no such application")
	errNoHost        = errors.New("the network has no such host")
	errNoLink        = errors.New("the network has no such link")
)

// A failed is a host or a link that is out of the network, and its place in the list that it returns to.
type failed[Part topology.Host | topology.Link] struct {
	part  Part
	index int
}

// failures are what a problem's network has lost.
type failures struct {
	hosts []failed[topology.Host]
	links []failed[topology.Link]
}

func (d *Draft) failOrRestore(c Change) error {
	network := d.Network()
	if c.Host != "" {
		setFailed(&network.Hosts, &d.failures.hosts, func(h topology.Host) bool { return h.Name == c.Host }, c.Action == ActionFail)
		return d.eachHost(c.Host, func(*topology.Host) {})
	}
	setFailed(&network.Links, &d.failures.links, func(l topology.Link) bool { return joins(l, c.Link) }, c.Action == ActionFail)
	return d.eachLink(c.Link, func(*topology.Link) {})
}

// setFailed moves the parts that are meant from those that are up to those that are down, or back.
func setFailed[Part topology.Host | topology.Link](up *[]Part, down *[]failed[Part], meant func(Part) bool, fail bool) {
	for i := len(*up) - 1; fail && i >= 0; i-- {
		if meant((*up)[i]) {
			*down = append(*down, failed[Part]{(*up)[i], i})
			*up = slices.Delete(*up, i, i+1)
		}
	}
	for i := len(*down) - 1; !fail && i >= 0; i-- {
		if f := (*down)[i]; meant(f.part) {
			*up, *down = slices.Insert(*up, min(f.index, len(*up)), f.part), slices.Delete(*down, i, i+1)
		}
	}
}

// editParts edits the parts that are meant, failed ones too, and reports whether there are any.
func editParts[Part topology.Host | topology.Link](up []Part, down []failed[Part], meant func(Part) bool, edit func(*Part)) (found bool) {
	visit := func(part *Part) {
		if meant(*part) {
			edit(part)
			found = true
		}
	}
	for i := range up {
		visit(&up[i])
	}
	for i := range down {
		visit(&down[i].part)
	}
	return found
}

func (d *Draft) eachHost(name string, edit func(*topology.Host)) error {
	if hosts := d.Network().Hosts; !editParts(hosts, d.failures.hosts, func(h topology.Host) bool { return h.Name == name }, edit) {
		return errNoHost
	}
	return nil
}

func (d *Draft) eachLink(ends [2]string, edit func(*topology.Link)) error {
	if links := d.Network().Links; !editParts(links, d.failures.links, func(l topology.Link) bool { return joins(l, ends) }, edit) {
		return errNoLink
	}
	return nil
}

func joins(l topology.Link, ends [2]string) bool {
	return ends == [2]string{l.From, l.To} || ends == [2]string{l.To, l.From}
}

func (d *Draft) addHost(host *topology.Host) error {
	if host == nil {
		return errors.New("the change has no host")
	}
	network := d.Network()
	d.failures.hosts = slices.DeleteFunc(d.failures.hosts, func(f failed[topology.Host]) bool { return f.part.Name == host.Name })
	network.Hosts = append(network.Hosts, *host)
	return nil
}

func (d *Draft) setBandwidth(ends [2]string, bandwidth topology.BitRate) error {
	if !(bandwidth > 0) {
		return errors.New("the bandwidth must be positive; a link without any has failed")
	}
	return d.eachLink(ends, func(l *topology.Link) {
		there, back := &l.Bandwidth, &l.ReverseBandwidth
		if l.From != ends[0] && l.ReverseBandwidth != 0 {
			there, back = back, there
		}
		*there, *back = bandwidth, *back / *there * bandwidth
	})
}

func (d *Draft) scale(c Change) error {
	if !(c.Factor >= 0 && c.Factor <= math.MaxFloat64) {
		return errors.New("the factor must be 0, or positive and finite")
	}
	var apps []Application
	if c.Application == "" {
		apps = d.all()
	} else if app := d.find(c.Application); app != nil {
		apps = []Application{*app}
	} else {
		return errNoApplication
	}
	for i := range apps {
		if a := d.adjustment(apps[i].Name); c.Action == ActionRates {
			a.rates = c.Factor
		} else {
			a.work = c.Factor
		}
	}
	return nil
}

func (d *Draft) moveSource(c Change) error {
	app := d.find(c.Application)
	if app == nil {
		return errNoApplication
	}
	i := slices.IndexFunc(app.Sources, func(s Source) bool { return s.Name == c.Source })
	if i < 0 {
		return errors.New("the application has no such source")
	}
	app.Sources[i].Switch = c.Switch
	return nil
}

func (d *Draft) deploy(app *Application) error {
	if app == nil {
		return errors.New("the change has no application")
	}
	if old := d.find(app.Name); old != nil {
		*old = app.clone()
	} else {
		d.add(app.clone())
	}
	*d.adjustment(app.Name) = asDeclared
	return nil
}

func (d *Draft) remove(name string) error {
	if d.find(name) == nil {
		return errNoApplication
	}
	d.Applications = slices.DeleteFunc(d.Applications, func(app Application) bool { return app.Name == name })
	d.removed = append(d.removed, name)
	return nil
}

func (d *Draft) configure(c Change) error {
	app := d.find(c.Application)
	if app == nil {
		return errNoApplication
	}
	i := slices.IndexFunc(app.Operators, func(op Operator) bool { return op.Name == c.Operator })
	switch {
	case i < 0:
		return errors.New("the application has no such operator")
	case c.Setting.Replicas < 1:
		return errors.New("it needs at least one replica")
	case app.Operators[i].Shared == "":
		app.Operators[i].configure(c.Setting)
		return nil
	}
	shared := app.Operators[i].Shared
	for _, app := range d.all() {
		for i := range app.Operators {
			if op := &app.Operators[i]; op.Shared == shared {
				op.configure(c.Setting)
			}
		}
	}
	return nil
}
