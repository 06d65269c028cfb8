package kubernetes

import (
	"maps"
	"slices"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/topology"
)

// A model is the problem of placing some pods around the others: a census, with rules for
// each replica. A running pod is pinned, and one that is being placed may go where both the
// scenario and the cluster allow. Any other is absent: it passes events on and takes nothing.
type model struct {
	state    *placement.State
	apps     []*application // by ID
	subjects []*subject
}

// A subject is a pod that is being placed, or a stand-in for one that is yet to come.
type subject struct {
	seat
	standIn    bool
	pin        string         // the scenario's
	objections map[string]int // the cluster's, each with the number of hosts
}

// A builder makes a model.
type builder struct {
	*planner
	census   *census
	requests requestScale
	held     map[topology.HostID]map[string]int // the resources of the pods that run on each host
	groups   map[groupOnHost]bool               // those that have a running pod there
}

type groupOnHost struct {
	app   *application
	group string
	host  topology.HostID
}

// newModel models the placing of pods. Those that are running may also stay where they are.
// It keeps room for the pods that are yet to come in each role that is awaited.
func (p *planner) newModel(pods []*pod, awaited func(role) bool) (*model, error) {
	placing := make(map[*pod]bool)
	for _, pod := range pods {
		placing[pod] = true
	}
	c, err := p.newCensus(placing)
	if err != nil {
		return nil, err
	}
	m := &model{apps: c.apps}
	for _, s := range c.seats {
		switch {
		case placing[s.pod]:
			m.subjects = append(m.subjects, &subject{seat: s})
		case s.pod == nil && awaited(s.role):
			s.pod = p.standIn(s.role)
			m.subjects = append(m.subjects, &subject{seat: s, standIn: true})
		}
	}
	b := builder{
		planner: p, census: c, requests: newRequestScale(m.subjects, p.cluster),
		held: make(map[topology.HostID]map[string]int), groups: make(map[groupOnHost]bool),
	}
	rules := b.rules(m.subjects)
	overfull, err := c.overfull()
	if err != nil {
		return nil, err
	}
	problem, err := c.state.Problem().Derive(func(d *placement.Draft) {
		for i, app := range c.apps {
			d.Applications[i].ReplicaRules = rules[app]
		}
		b.resize(d.Network().Hosts, overfull)
	})
	if err != nil {
		return nil, err
	}
	for app := range problem.Applications() {
		if err := problem.Down(app); err != nil {
			return nil, err
		}
	}
	m.state = placement.NewState(problem)
	return m, nil
}

// rules returns those of every replica.
func (b *builder) rules(subjects []*subject) map[*application][]placement.ReplicaRules {
	byID := make(map[placement.OperatorID]*subject)
	for _, s := range subjects {
		byID[s.id] = s
	}
	all := make(map[*application][]placement.ReplicaRules)
	for _, s := range b.census.seats {
		declared := s.declaredRules()
		rules := placement.ReplicaRules{Operator: declared.Operator, Replica: declared.Replica}
		host, running := b.census.state.Host(s.id)
		switch subject := byID[s.id]; {
		case subject != nil:
			rules = b.subjectRules(subject, declared)
		case running:
			rules.Pin, rules.Apart, rules.Resources = s.pod.node, declared.Apart, declared.Resources
		default:
			rules.Absent = true
		}
		if running {
			b.occupy(host, s.app, &rules)
		}
		all[s.app] = append(all[s.app], rules)
	}
	return all
}

// declaredRules returns what the scenario asks of a replica.
func (s seat) declaredRules() placement.ReplicaRules {
	op, own := s.spec(), s.app.ReplicaRules
	if i := slices.IndexFunc(own, func(r placement.ReplicaRules) bool { return r.Operator == op.Name && r.Replica == s.replica+1 }); i >= 0 {
		return own[i]
	}
	return placement.ReplicaRules{Operator: op.Name, Replica: s.replica + 1, Pin: op.Pin, Requires: op.Requires, Resources: op.Resources, Apart: op.Apart}
}

// subjectRules adds the cluster's rules to the scenario's. A pin becomes the only host that is
// allowed, since a pin that does not fit would spoil the problem for all.
func (b *builder) subjectRules(s *subject, rules placement.ReplicaRules) placement.ReplicaRules {
	s.pin, s.objections = rules.Pin, make(map[string]int)
	top, allow, objection := b.declared.Topology(), b.declared.Options().Allow, b.cluster.objections(s.pod.Pod)
	allowed := map[string]bool{s.pod.node: true}
	for id := range top.Hosts() {
		host := top.Host(id)
		if s.pin != "" && s.pin != host.Name || allow != nil && !allow(s.app.Name, rules.Operator, host) || rules.Allow != nil && !rules.Allow(host) {
			continue
		}
		if cause := objection(host.Name); cause != "" {
			s.objections[cause]++
		} else {
			allowed[host.Name] = true
		}
	}
	resources := map[string]int{}
	maps.Copy(resources, rules.Resources)
	maps.Copy(resources, b.requests.needed(s.pod))
	rules.Pin, rules.Absent, rules.Resources = "", false, resources
	rules.Allow = func(host topology.Host) bool { return allowed[host.Name] }
	return rules
}

// occupy notes what a running pod holds on its host.
func (b *builder) occupy(host topology.HostID, app *application, rules *placement.ReplicaRules) {
	group := groupOnHost{app, rules.Apart, host}
	if b.groups[group] {
		rules.Apart = "" // The rule is already broken, and the other pod keeps newcomers away.
	}
	b.groups[group] = true
	if b.held[host] == nil {
		b.held[host] = make(map[string]int)
	}
	for name, count := range rules.Resources {
		b.held[host][name] += count
	}
}

// resize offers each node's free resources as its host's. A host that is
// overfull is made just large enough for its pods, since they stay regardless.
func (b *builder) resize(hosts []topology.Host, overfull map[topology.HostID]placement.Load) {
	for i := range hosts {
		host, id := &hosts[i], topology.HostID(i)
		if load, ok := overfull[id]; ok {
			const rounding = 1e-6
			host.CPU = max(host.CPU, load.CPU*(1+rounding))
			host.Memory = max(host.Memory, load.Memory+topology.Bytes(load.Tenants))
		}
		resources := map[string]int{}
		maps.Copy(resources, host.Resources)
		for name, held := range b.held[id] {
			resources[name] = max(resources[name], held)
		}
		for name, free := range b.requests.offered(b.cluster.nodes[host.Name]) {
			resources[name] += free
		}
		host.Resources = resources
	}
}
