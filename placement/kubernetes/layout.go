package kubernetes

import (
	"fmt"
	"slices"
	"time"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement"
)

// A layout is what runs where. Its problem is the scenario's with a replica for each
// pod, and without the scenario's rules, which a running pod may break.
type layout struct {
	state    *placement.State
	apps     []*application // by ID
	byID     []*replica     // One of a shared operator has an ID in each application.
	replicas map[*workload][]*replica
}

// A replica is one of a layout's, and the pod that it stands for.
type replica struct {
	*workload
	index   int                  // from 0
	id      placement.OperatorID // its first
	pod     *pod                 // nil if it is yet to come
	running bool                 // on one of the scenario's hosts

	// A model fills in the rest.
	rules       placement.ReplicaRules
	placeholder bool           // its pod is a guess at one that is yet to come
	objections  map[string]int // the cluster's, each with the number of hosts
}

// newLayout covers the applications that have pods which run or are being placed.
func (p *planner) newLayout(placing map[*pod]bool) (*layout, error) {
	l := &layout{replicas: make(map[*workload][]*replica)}
	var specs []placement.Application
	for _, app := range p.apps {
		if !app.has(func(p *pod) bool { return !p.isPending() || placing[p] }) {
			continue
		}
		spec := *app.Application
		spec.Name, spec.Operators, spec.ReplicaRules = app.title, slices.Clone(app.Operators), nil
		for i, w := range app.workloads {
			if l.replicas[w] == nil {
				l.replicas[w] = p.number(w, w.replicas(placing))
			}
			op := &spec.Operators[i]
			op.Replicas, op.Pin, op.Apart, op.Requires, op.Resources = len(l.replicas[w]), "", "", nil, nil
			if op.Shared != "" {
				op.Shared = w.namespace + "/" + op.Shared
			}
		}
		l.apps, specs = append(l.apps, app), append(specs, spec)
	}
	problem, err := derive(p.declared, func(d *placement.Draft) { d.Applications, d.Options.Allow = specs, nil })
	if err != nil {
		return nil, err
	}
	l.state, l.byID = placement.NewState(problem), make([]*replica, problem.NumOperators())
	for _, app := range slices.Backward(l.apps) {
		for i, w := range app.workloads {
			for index, id := range replicaIDs(problem, app.title, app.Operators[i].Name) {
				l.byID[id] = l.replicas[w][index]
				l.byID[id].id = id
			}
		}
	}
	for _, r := range l.byID {
		if r.pod == nil {
			continue
		}
		// A pod on a node outside the scenario, or cut off from its sources, has no host.
		if host, known := problem.Topology().FindHost(r.pod.node); known && problem.Allows(r.id, host) {
			l.state.Assign(r.id, host)
			r.running = true
		}
	}
	return l, nil
}

// derive is [placement.Problem.Derive] with an error for an application that is down.
func derive(from *placement.Problem, edit func(*placement.Draft)) (*placement.Problem, error) {
	problem, err := from.Derive(edit)
	for app := 0; err == nil && app < problem.NumApplications(); app++ {
		err = problem.Down(placement.ApplicationID(app))
	}
	return problem, err
}

// number decides which replica each pod is, since pods have no numbers. A replica with an approved
// node or rules of its own is a pod that runs as they say, or else one that is pending and could.
func (p *planner) number(w *workload, pods []*pod) (replicas []*replica) {
	suitability := func(pod *pod, id placement.OperatorID) int {
		approved := p.approved[id]
		if pod == nil || pod.isPending() && (approved == "" || p.cluster.objections(pod.Pod)(approved) == "") {
			return 1
		}
		if host, known := p.declared.Topology().FindHost(pod.node); known && p.declared.Allows(id, host) && (approved == "" || approved == pod.node) {
			return 2
		}
		return 0
	}
	matched := make([]bool, len(pods))
	for want := 2; want > 0; want-- {
		for index, id := range w.declared[:min(len(pods), len(w.declared))] {
			for i := 0; i < len(pods) && !matched[index] && (p.approved[id] != "" || w.ownRules(index) != nil); i++ {
				if !matched[i] && suitability(pods[i], id) == want {
					pods[i], pods[index], matched[index] = pods[index], pods[i], true
				}
			}
		}
	}
	for i, pod := range pods {
		replicas = append(replicas, &replica{workload: w, index: i, pod: pod})
	}
	return replicas
}

// ownRules returns those that the scenario gives one replica, or nil.
func (w *workload) ownRules(index int) *placement.ReplicaRules {
	for i, r := range w.app.ReplicaRules {
		if r.Operator == w.spec.Name && r.Replica == index+1 {
			return &w.app.ReplicaRules[i]
		}
	}
	return nil
}

// hostsOverCapacity returns the names of those that are too small for their pods, with the margin.
func (l *layout) hostsOverCapacity() map[string]bool {
	over, top := make(map[string]bool), l.state.Problem().Topology()
	for h := range top.Hosts() {
		over[top.Host(h).Name] = l.state.OverCapacity(h)
	}
	return over
}

// misses describes each application that misses an SLA with its pods where they are.
func (p *planner) misses() (map[*application]string, error) {
	l, err := p.newLayout(nil)
	if err != nil {
		return nil, err
	}
	misses, load := make(map[*application]string), ""
	if p.declared.Options().Margin != (placement.Margin{}) {
		load = "with the margin, "
	}
	for i, app := range l.apps {
		id := placement.ApplicationID(i)
		l.state.Correct(id, app.correction)
		switch expected := l.state.Latency(id); {
		case expected <= app.SLA:
		case expected == latency.Never:
			misses[app] = fmt.Sprintf("%s will miss its SLA of %v: %sa link, operator or host is overloaded", app.title, app.SLA, load)
		case slices.ContainsFunc(app.Operators, func(op placement.Operator) bool { return op.SLA > 0 }):
			misses[app] = fmt.Sprintf("%s will miss one of its SLAs: %sits latency is about %.0f%% of it", app.title, load, 100*expected.Seconds()/app.SLA.Seconds())
		default:
			misses[app] = fmt.Sprintf("%s will miss its SLA of %v: %sits latency is about %v", app.title, app.SLA, load, expected.Round(10*time.Microsecond))
		}
	}
	return misses, nil
}
