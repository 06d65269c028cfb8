package kubernetes

import (
	"cmp"
	"maps"
	"slices"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/topology"
)

// A model is the problem of placing some pods around the others: a layout, with rules for
// each replica. A running pod is pinned, and one that is being placed may go where both the
// scenario and the cluster allow. Any other is absent: it passes events on and takes nothing.
type model struct {
	*layout
	placing      []*replica      // the pods that are being placed, and the placeholders
	overCapacity map[string]bool // the hosts that are so with the pods where they run
}

// A builder makes a model.
type builder struct {
	*planner
	*model
	units amounts
	hosts []topology.Host
	// unlimited hosts are over capacity even without the pods being placed. Their pods stay
	// regardless, so the model gives them all the room that they ask, and sends no other there.
	unlimited map[string]bool
	held      map[string]map[string]int // by host, the resources of the replicas that are on it
}

// newModel models the placing of pods. Those that are running may also stay where they are.
// It keeps room for the pods that are yet to come in each workload that is awaited.
func (p *planner) newModel(pods []*pod, awaited map[*workload]bool) (*model, error) {
	placing := make(map[*pod]bool)
	for _, pod := range pods {
		placing[pod] = true
	}
	l, err := p.newLayout(placing)
	if err != nil {
		return nil, err
	}
	m := &model{layout: l, overCapacity: l.hostsOverCapacity()}
	var workloads []*workload
	for id, r := range l.byID {
		if r.id != placement.OperatorID(id) {
			continue
		}
		if r.index == 0 {
			workloads = append(workloads, r.workload)
		}
		if r.placeholder = r.pod == nil && awaited[r.workload]; r.placeholder {
			r.pod = r.workload.placeholder()
			placing[r.pod] = true
		}
		if placing[r.pod] {
			m.placing = append(m.placing, r)
			l.state.Unassign(r.id)
		}
	}
	b := builder{
		planner: p, model: m, units: p.cluster.unitsFor(m.placing), hosts: p.declared.Topology().Spec().Hosts,
		unlimited: l.hostsOverCapacity(), held: make(map[string]map[string]int),
	}
	for _, w := range workloads {
		b.setRules(w, placing)
	}
	problem, err := derive(l.state.Problem(), b.edit)
	if err != nil {
		return nil, err
	}
	m.state = placement.NewState(problem)
	return m, nil
}

// setRules works out those of a workload's replicas.
func (b *builder) setRules(w *workload, placing map[*pod]bool) {
	most := make(map[string]int)
	for _, r := range b.replicas[w] {
		declared := *cmp.Or(w.ownRules(r.index), &placement.ReplicaRules{Pin: w.spec.Pin, Requires: w.spec.Requires, Resources: w.spec.Resources, Apart: w.spec.Apart})
		switch {
		case placing[r.pod]:
			r.rules = b.placingRules(r, declared)
		case r.running:
			r.rules = placement.ReplicaRules{Pin: r.pod.node, Apart: declared.Apart, Resources: declared.Resources}
		case w.spec.Shared != "":
			r.rules.Pin = b.addHostFor(w)
		default:
			r.rules.Absent = true
		}
		for name, count := range r.rules.Resources {
			most[name] = max(most[name], count)
		}
	}
	for _, r := range b.replicas[w] {
		if w.spec.Shared != "" { // A problem gives all replicas of a shared operator the same resources.
			r.rules.Resources = most
		}
		host := r.rules.Pin
		if r.running {
			host = r.pod.node
		}
		if b.held[host] == nil {
			b.held[host] = make(map[string]int)
		}
		for name, count := range r.rules.Resources {
			b.held[host][name] += count
		}
	}
}

// addHostFor adds a host outside the cluster, since a problem does not let a shared operator's replica be absent.
func (b *builder) addHostFor(w *workload) (name string) {
	like, _ := b.likelyHost(w.declared[0])
	host := b.hosts[like]
	if host.Name = "like " + host.Name + ", outside the cluster"; !b.unlimited[host.Name] {
		b.hosts, b.unlimited[host.Name] = append(b.hosts, host), true
	}
	return host.Name
}

// placingRules adds the cluster's rules to the scenario's. A pin becomes the only host that is
// allowed, since a pin that does not fit would spoil the problem for all.
func (b *builder) placingRules(r *replica, rules placement.ReplicaRules) placement.ReplicaRules {
	r.objections, r.pod.approved = make(map[string]int), rules.Pin
	isDeclared := r.index < len(r.declared)
	if isDeclared {
		r.pod.approved = cmp.Or(b.approved[r.declared[r.index]], rules.Pin)
	}
	top, allow, objection := b.declared.Topology(), b.declared.Options().Allow, b.cluster.objections(r.pod.Pod)
	requests := requestsOf(r.pod.Pod)
	hasDevice := len(r.pods) == 0 || slices.ContainsFunc(slices.Collect(maps.Keys(requests)), isDevice)
	allowed := map[string]bool{r.pod.node: true}
	for id := range top.Hosts() {
		host := top.Host(id)
		if isDeclared && !b.declared.Allows(r.declared[r.index], id) || rules.Pin != "" && rules.Pin != host.Name || allow != nil && !allow(r.app.Name, r.spec.Name, host) {
			continue
		}
		switch cause := objection(host.Name); {
		case cause != "":
			r.objections[cause]++
		case b.unlimited[host.Name]:
			r.objections["already over capacity"]++
		case !hasDevice && b.state.Problem().Service(r.id, id).Accelerator != "":
			r.objections["where it would run on an accelerator that it does not request"]++
		default:
			allowed[host.Name] = true
		}
	}
	resources := make(map[string]int)
	for name, amount := range requests {
		resources[name] = int(min((amount-1)/b.units[name]+1, mostUnits))
	}
	maps.Copy(resources, rules.Resources)
	return placement.ReplicaRules{Requires: rules.Requires, Resources: resources, Apart: rules.Apart, Allow: func(host topology.Host) bool { return allowed[host.Name] }}
}

// edit gives the layout's problem the rules of every replica, and the hosts to go with them.
func (b *builder) edit(d *placement.Draft) {
	for i, app := range b.model.apps {
		spec, groups := &d.Applications[i], make(map[[2]string]bool)
		for j, w := range app.workloads {
			for _, r := range b.replicas[w] {
				rules := r.rules
				rules.Operator, rules.Replica = spec.Operators[j].Name, r.index+1
				if w.spec.Shared != "" {
					spec.Operators[j].Resources = rules.Resources
				}
				if r.running {
					group := [2]string{rules.Apart, r.pod.node}
					if groups[group] {
						rules.Apart = "" // The rule is already broken, and the other pod keeps newcomers away.
					}
					groups[group] = true
				}
				spec.ReplicaRules = append(spec.ReplicaRules, rules)
			}
		}
	}
	d.Network().Hosts = b.hosts
	for i := range b.hosts {
		b.resize(&b.hosts[i])
	}
}

// resize adds a node's free resources to those of its host.
func (b *builder) resize(host *topology.Host) {
	if b.unlimited[host.Name] {
		const mostMIPS, mostBytes, mostCards = 1e9, 1e15, 1e4
		host.CPU, host.Memory, host.Accelerators = mostMIPS, mostBytes, slices.Clone(host.Accelerators)
		for i := range host.Accelerators {
			host.Accelerators[i].Count, host.Accelerators[i].Memory = mostCards, mostBytes
		}
	}
	resources := map[string]int{}
	maps.Copy(resources, host.Resources)
	for name, held := range b.held[host.Name] {
		resources[name] = max(resources[name], held)
	}
	for name, unit := range b.units {
		resources[name] = int(min(int64(resources[name])+b.cluster.nodes[host.Name].room(name)/unit, mostUnits))
	}
	host.Resources = resources
}
