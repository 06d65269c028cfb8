package kubernetes

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"

	"github.com/edgesched/edgesched/placement"
)

// A planner decides from one look at the cluster. It makes no requests.
type planner struct {
	*config
	view             view
	cluster          *cluster
	apps             []*application // by namespace and in the scenario's order, so that a plan does not depend on timing
	workloads        map[workloadName]*workload
	pending, running []*pod // as they were at the start, oldest first
}

// A workloadName has an application and an operator, or else a shared name.
type workloadName struct{ namespace, application, operator, shared string }

func (c *config) plan(ctx context.Context, v view, maxEvictions int) (plan []Decision, err error) {
	p := c.newPlanner(v)
	if err := p.placePending(ctx); err != nil {
		return nil, err
	}
	var moved []*pod
	if !slices.ContainsFunc(p.pending, func(p *pod) bool { return !p.isPending() }) {
		if moved, _, err = c.newPlanner(v).rebalance(ctx, maxEvictions, nil); err != nil {
			return nil, err
		}
	}
	for _, pod := range slices.Concat(p.pending, moved) {
		message := strings.Trim(pod.displaced+"; "+pod.message, "; ")
		plan = append(plan, Decision{Namespace: pod.Namespace, Pod: pod.Name, Node: pod.node, Message: message, Evict: pod.Spec.NodeName != ""})
	}
	slices.SortFunc(plan, func(a, b Decision) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Pod, b.Pod))
	})
	return plan, nil
}

func (c *config) newPlanner(v view) *planner {
	p := &planner{config: c, view: v, cluster: newCluster(v), workloads: make(map[workloadName]*workload)}
	ours := slices.DeleteFunc(slices.Clone(v.pods), func(p *v1.Pod) bool { return !isOurs(p) })
	slices.SortFunc(ours, olderFirst)
	namespaces := make(map[string]bool)
	for _, object := range ours {
		namespaces[object.Namespace] = true
	}
	for _, namespace := range slices.Sorted(maps.Keys(namespaces)) {
		p.addApplications(namespace, len(namespaces) > 1)
	}
	for _, object := range ours {
		pod := &pod{Pod: object, node: object.Spec.NodeName}
		if pod.message = p.enroll(pod); pod.isPending() {
			p.pending = append(p.pending, pod)
		} else if pod.workload != nil {
			p.running = append(p.running, pod)
		}
	}
	return p
}

// addApplications gives a namespace its own copy of each application, without pods.
func (p *planner) addApplications(namespace string, inTitle bool) {
	for i := range p.config.apps {
		app := &application{Application: &p.config.apps[i], correction: 1}
		if app.title = app.Name; inTitle {
			app.title = namespace + "/" + app.Name
		}
		for j, op := range app.Operators {
			shared := workloadName{namespace: namespace, shared: op.Shared}
			w := p.workloads[shared]
			if w == nil {
				w = &workload{spec: &app.Operators[j], app: app, namespace: namespace, declared: replicaIDs(p.declared, app.Name, op.Name)}
			}
			if op.Shared != "" {
				p.workloads[shared] = w
			}
			p.workloads[workloadName{namespace, app.Name, op.Name, ""}], app.workloads = w, append(app.workloads, w)
		}
		p.apps = append(p.apps, app)
	}
}

// enroll adds a pod to the workload that its labels name, or says why not.
func (p *planner) enroll(member *pod) (refusal string) {
	name := workloadName{member.Namespace, member.Labels[ApplicationLabel], member.Labels[OperatorLabel], member.Labels[SharedLabel]}
	if name.shared != "" {
		name.application, name.operator = "", ""
	}
	w := p.workloads[name]
	switch _, known := p.declared.FindApplication(name.application); {
	case w != nil:
	case name.shared != "":
		return fmt.Sprintf("the scenario has no shared operator %q", name.shared)
	case name.application == "" || name.operator == "":
		return fmt.Sprintf("the pod needs the labels %s and %s, or %s", ApplicationLabel, OperatorLabel, SharedLabel)
	case !known:
		return fmt.Sprintf("the scenario has no application %q", name.application)
	default:
		return fmt.Sprintf("the scenario's application %q has no operator %q", name.application, name.operator)
	}
	if constraint := unhonored(member.Pod); member.isPending() && constraint != "" {
		return fmt.Sprintf("%s does not honor %s", SchedulerName, constraint)
	}
	if gates := member.Spec.SchedulingGates; len(gates) > 0 {
		return "the pod waits for its scheduling gate " + gates[0].Name
	}
	if _, refusal := p.cluster.volumesOf(member.Pod); member.isPending() && refusal != "" {
		return refusal
	}
	if len(w.pods) == placement.MaxReplicas {
		return fmt.Sprintf("%s/%s has more pods than the limit of %d replicas", w.app.Name, w.spec.Name, placement.MaxReplicas)
	}
	p.cluster.use(member.Pod)
	member.workload, w.pods = w, append(w.pods, member)
	return ""
}

// placePending gives each pending pod a node, a message, or both.
func (p *planner) placePending(ctx context.Context) error {
	if err := p.place(ctx, p.gangs()); err != nil {
		return err
	}
	placed := slices.DeleteFunc(slices.Clone(p.pending), (*pod).isPending)
	if len(placed) == 0 {
		return nil
	}
	misses, err := p.misses()
	for _, pod := range placed {
		pod.message = misses[pod.app]
		if pod.approved != "" && pod.approved != pod.node {
			cause := cmp.Or(p.cluster.objections(pod.Pod)(pod.approved), "no room for it in the scenario")
			pod.displaced = fmt.Sprintf("cannot go to its approved node %s (%s)", pod.approved, cause)
		}
	}
	return err
}
