package kubernetes

import (
	"fmt"
	"slices"
	"time"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/topology"
)

// A census is what runs where. Its problem is the scenario's with a replica for each
// pod, and without the scenario's rules, which a running pod may break.
type census struct {
	apps  []*application // by ID
	seats []seat
	state *placement.State
}

// A seat is one replica in a census, and the pod that it stands for.
type seat struct {
	role
	replica int // from 0
	id      placement.OperatorID
	pod     *pod // nil if it is yet to come
}

// newCensus counts the applications that have started or have pods being placed.
func (p *planner) newCensus(placing map[*pod]bool) (*census, error) {
	c := new(census)
	var specs []placement.Application
	for _, app := range p.present {
		if !app.isStarted() && !slices.ContainsFunc(slices.Concat(app.pods...), func(p *pod) bool { return placing[p] }) {
			continue
		}
		spec := *app.Application
		spec.Name, spec.Operators, spec.ReplicaRules = app.title, nil, nil
		for i, op := range app.Operators {
			r := role{app, i}
			pods := p.matchToRules(r, r.replicas(placing))
			for j, pod := range pods {
				c.seats = append(c.seats, seat{role: r, replica: j, pod: pod})
			}
			op.Pin, op.Apart, op.Requires, op.Resources = "", "", nil, nil
			op.Replicas = len(pods)
			spec.Operators = append(spec.Operators, op)
		}
		c.apps, specs = append(c.apps, app), append(specs, spec)
	}
	problem, err := p.declared.Derive(func(d *placement.Draft) { d.Applications, d.Options.Allow = specs, nil })
	if err != nil {
		return nil, err
	}
	c.state = placement.NewState(problem)
	ids := make(map[role][]placement.OperatorID)
	for i := range c.seats {
		s := &c.seats[i]
		if s.replica == 0 {
			ids[s.role] = replicas(problem, s.app.title, s.spec().Name)
		}
		s.id = ids[s.role][s.replica]
		if s.pod == nil {
			continue
		}
		// A pod on a node outside the scenario, or cut off from its sources, has no host.
		if host, known := problem.Topology().FindHost(s.pod.node); known && problem.Allows(s.id, host) {
			c.state.Assign(s.id, host)
		}
	}
	return c, nil
}

// matchToRules orders an operator's pods, since pods have no numbers. A replica with rules
// of its own is a running pod that keeps them, or else one that has no node yet.
func (p *planner) matchToRules(r role, pods []*pod) []*pod {
	ids, matched := replicas(p.declared, r.app.Name, r.spec().Name), make([]bool, len(pods))
	suitability := func(pod *pod, replica int) int {
		if pod == nil || pod.isPending() {
			return 1
		}
		if host, known := p.declared.Topology().FindHost(pod.node); known && p.declared.Allows(ids[replica], host) {
			return 2
		}
		return 0
	}
	for _, rules := range r.app.ReplicaRules {
		replica := rules.Replica - 1
		if rules.Operator != r.spec().Name || replica >= min(len(pods), len(ids)) {
			continue
		}
		for i := range pods {
			if !matched[i] && suitability(pods[i], replica) > suitability(pods[replica], replica) {
				pods[i], pods[replica] = pods[replica], pods[i]
			}
		}
		matched[replica] = true
	}
	return pods
}

// overfull returns what the pods ask, with the margin, of each host that is too small for them.
func (c *census) overfull() (map[topology.HostID]placement.Load, error) {
	raised, assignments := c.state.Problem().Raised(), c.state.Assignments()
	now, loads := raised.Carry(assignments), make(map[topology.HostID]placement.Load)
	hosts := slices.DeleteFunc(slices.Collect(raised.Topology().Hosts()), func(h topology.HostID) bool { return !now.OverCapacity(h) })
	if len(hosts) == 0 {
		return loads, nil
	}
	// An operator with batches takes more of a faster core, so ask what it takes of the fastest.
	const mostMIPS = 1e9
	roomy, err := raised.Derive(func(d *placement.Draft) {
		for _, h := range hosts {
			d.Network().Hosts[h].CPU = mostMIPS
		}
	})
	if err != nil {
		return nil, err
	}
	unbounded := roomy.Carry(assignments)
	for _, h := range hosts {
		loads[h] = unbounded.Load(h)
	}
	return loads, nil
}

// misses describes each application that misses its SLA with its pods where they are.
func (p *planner) misses() (map[*application]string, error) {
	c, err := p.newCensus(nil)
	if err != nil {
		return nil, err
	}
	misses, load := make(map[*application]string), ""
	if p.declared.Options().Margin != (placement.Margin{}) {
		load = "with the margin, "
	}
	for i, app := range c.apps {
		id := placement.ApplicationID(i)
		c.state.Correct(id, app.correction)
		switch expected := c.state.Latency(id); {
		case expected == latency.Never:
			misses[app] = fmt.Sprintf("%s will miss its SLA of %v: %sa link, operator or host is overloaded", app.title, app.SLA, load)
		case expected > app.SLA:
			misses[app] = fmt.Sprintf("%s will miss its SLA of %v: %sits latency is about %v", app.title, app.SLA, load, expected.Round(10*time.Microsecond))
		}
	}
	return misses, nil
}
