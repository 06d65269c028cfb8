package placement

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/edgesched/edgesched/topology"
)

// Derive returns a changed problem: the same, but with more load, without some host,
// under another model. It hands edit a draft to change in any way. The new problem
// shares what has not changed, routes above all, and [Problem.Carry] brings a
// placement over to it.
//
// A mistake in the draft is an error, as in [NewProblem]. But an application that can
// no longer be placed, say because the host that it is pinned to has gone, stays in
// the problem as [Problem.Down].
func (p *Problem) Derive(edit func(*Draft)) (*Problem, error) {
	d := &Draft{Applications: make([]Application, len(p.apps)), Options: p.options, from: p}
	for i := range p.apps {
		app := &p.apps[i]
		d.Applications[i] = app.clone()
		if app.takenDown {
			d.TakeDown(app.Name, app.down)
		}
	}
	if edit != nil {
		edit(d)
	}
	if d.faults != nil {
		return nil, errors.Join(d.faults...)
	}
	top := p.top
	if d.network != nil {
		var err error
		if top, err = top.Derive(*d.network); err != nil {
			return nil, err
		}
	}
	return blueprint{top: top, apps: d.Applications, options: d.Options, parent: p, givenUp: d.givenUp}.build()
}

// A Draft is a copy of a problem's description, for [Problem.Derive]. Change its fields
// directly, or by its methods; a name that they do not find makes Derive fail.
type Draft struct {
	Applications []Application // those that are down too
	Options      Options

	from    *Problem
	network *topology.Spec // nil while it is that of from
	givenUp map[string]error
	faults  []error
}

// Network returns the draft's switches, links and hosts, to be changed in place.
func (d *Draft) Network() *topology.Spec {
	if d.network == nil {
		spec := d.from.top.Spec()
		d.network = &spec
	}
	return d.network
}

// Application returns one of the Applications, to be changed in place.
func (d *Draft) Application(name string) *Application {
	if id, known := d.from.appIDs[name]; known && int(id) < len(d.Applications) && d.Applications[id].Name == name {
		return &d.Applications[id]
	}
	for i := range d.Applications {
		if d.Applications[i].Name == name {
			return &d.Applications[i]
		}
	}
	d.faults = append(d.faults, fmt.Errorf("there is no application %q", name))
	return new(Application)
}

// ScaleRates multiplies the rates of the named applications, or of all if it names none, by a positive factor.
func (d *Draft) ScaleRates(factor float64, applications ...string) {
	d.scale("rates", factor, applications, (*Application).scaleRates)
}

// ScaleWork is [Draft.ScaleRates] for the work of their operators and batches.
func (d *Draft) ScaleWork(factor float64, applications ...string) {
	d.scale("work", factor, applications, (*Application).scaleWork)
}

func (d *Draft) scale(what string, factor float64, names []string, scale func(*Application, float64)) {
	if !(factor > 0 && factor <= math.MaxFloat64) {
		d.faults = append(d.faults, fmt.Errorf("cannot scale %s by %v; the factor must be positive and finite", what, factor))
		return
	}
	for _, name := range names {
		scale(d.Application(name), factor)
	}
	if len(names) == 0 {
		for i := range d.Applications {
			scale(&d.Applications[i], factor)
		}
	}
}

func (a *Application) scaleRates(factor float64) {
	for i := range a.Sources {
		a.Sources[i].Rate = a.Sources[i].MeanRate() * factor
	}
	for i := range a.Streams {
		a.Streams[i].Rate *= factor
	}
}

func (a *Application) scaleWork(factor float64) {
	for i := range a.Operators {
		op := &a.Operators[i]
		op.Work, op.Batch.Work = op.Work*factor, op.Batch.Work*factor
		if len(op.WorkOn) > 0 {
			works := maps.Clone(op.WorkOn)
			for kind := range works {
				works[kind] *= factor
			}
			op.WorkOn = works
		}
	}
}

// RemoveHost takes a host out of the network.
func (d *Draft) RemoveHost(name string) {
	network := d.Network()
	if i := slices.IndexFunc(network.Hosts, func(h topology.Host) bool { return h.Name == name }); i >= 0 {
		network.Hosts = slices.Delete(network.Hosts, i, i+1)
	} else {
		d.faults = append(d.faults, fmt.Errorf("the network has no host %q", name))
	}
}

// RemoveLink takes out every link between two switches.
func (d *Draft) RemoveLink(a, b string) {
	network := d.Network()
	links := len(network.Links)
	network.Links = slices.DeleteFunc(network.Links, func(l topology.Link) bool { return l.From == a && l.To == b || l.From == b && l.To == a })
	if len(network.Links) == links {
		d.faults = append(d.faults, fmt.Errorf("the network has no link between %q and %q", a, b))
	}
}

// Pin pins one operator or replica, by its name in the problem that the draft is
// from, such as "detect#2". Its other rules stay.
func (d *Draft) Pin(a Assignment) {
	op, known := d.from.FindOperator(a.Application, a.Operator)
	if !known {
		d.faults = append(d.faults, fmt.Errorf("%s/%s is not an operator of the problem", a.Application, a.Operator))
		return
	}
	app, info := d.Application(a.Application), d.from.Operator(op)
	for i := range app.ReplicaRules {
		if r := &app.ReplicaRules[i]; r.Operator == info.Declared && r.Replica == info.Replica+1 {
			r.Pin = a.Host
			return
		}
	}
	own := ReplicaRules{Operator: info.Declared}
	if i := slices.IndexFunc(app.Operators, func(op Operator) bool { return op.Name == info.Declared }); i >= 0 {
		own = app.Operators[i].ownRules()
	}
	own.Replica, own.Pin = info.Replica+1, a.Host
	app.ReplicaRules = append(app.ReplicaRules, own)
}

// KeepReplicas gives each operator with [AutoReplicas] as many as it has in the problem
// that the draft is from. Otherwise they are counted anew, for the new load and hosts.
func (d *Draft) KeepReplicas() {
	for _, app := range d.Applications {
		for i := range app.Operators {
			if op := &app.Operators[i]; op.Replicas == AutoReplicas {
				if replicas, _ := d.from.findReplica(app.Name, op.Name); replicas.end > replicas.first {
					op.Replicas = int(replicas.end - replicas.first)
				}
			}
		}
	}
}

// TakeDown gives an application up, as when there is no room for all. It is down in
// the new problem and in those derived from that, until it is called with a nil cause.
func (d *Draft) TakeDown(application string, cause error) {
	if d.givenUp == nil {
		d.givenUp = map[string]error{}
	}
	d.givenUp[d.Application(application).Name] = cause
}

// Carry brings a placement over from another problem, by name. It leaves out the
// operators and hosts that are gone, and pins win. Operators that are new have no
// host, and what it assigns need not fit.
func (p *Problem) Carry(assignments []Assignment) *State {
	s := NewState(p)
	for _, a := range assignments {
		op, stays := p.Successor(a.Application, a.Operator)
		host, exists := p.top.FindHost(a.Host)
		if stays && exists && s.loads.HostOf[op] == nowhere {
			s.Assign(op, host)
		}
	}
	return s
}

// Successor is [Problem.FindOperator] for a name from a problem that had another
// number of replicas: "detect" and "detect#1" are the same operator.
func (p *Problem) Successor(application, operator string) (op OperatorID, ok bool) {
	replicas, number := p.findReplica(application, operator)
	op = replicas.first + OperatorID(max(number, 1)-1)
	if op >= replicas.end {
		return 0, false
	}
	return op, true
}
