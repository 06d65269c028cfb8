package kubernetes

import (
	"cmp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/edgesched/edgesched/placement"
)

// An application is one of the scenario's, in one namespace.
type application struct {
	*placement.Application
	title     string      // its name, after the namespace if there are several
	workloads []*workload // by operator
	// correction is what the placer last found its latency to be, over the model's estimate.
	correction float64
}

// A workload is the pods of one operator in one namespace. Applications that share the operator have the same workload.
type workload struct {
	spec      *placement.Operator
	app       *application // the first that has it
	namespace string
	declared  []placement.OperatorID // its replicas in the scenario
	pods      []*pod                 // oldest first, without those that are refused
}

// A pod is one of ours, and what has been decided about it.
type pod struct {
	*v1.Pod
	*workload
	node     string // where it runs or is to go
	approved string // where the placement or a pin has its replica, if anywhere
	message  string
	// displaced says why it does not go to its approved node.
	displaced string
	refused   bool
	// declaredShare asks only for the room of one declared replica, though there are fewer pods to share the load.
	declaredShare bool
	// followers were split off from its gang, and are refused with it.
	followers []*pod
}

func isOurs(p *v1.Pod) bool {
	return p.Spec.SchedulerName == SchedulerName && p.DeletionTimestamp == nil
}

func (p *pod) isPending() bool { return p.node == "" }

// olderFirst settles a tie, since creation times are whole seconds, by the order of writing.
func olderFirst(a, b *v1.Pod) int {
	return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(len(a.ResourceVersion), len(b.ResourceVersion)),
		cmp.Compare(a.ResourceVersion, b.ResourceVersion), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
}

// revision returns the Deployment that a pod comes from, if any, and which of its templates.
func (p *pod) revision() (deployment, hash string) {
	owner, hash := metav1.GetControllerOfNoCopy(p), p.Labels[appsv1.DefaultDeploymentUniqueLabelKey]
	if owner == nil || hash == "" {
		return "", ""
	}
	return strings.TrimSuffix(owner.Name, hash), hash
}

// isOutdated reports whether a rolling update has a pod waiting to take over from this one.
func (p *pod) isOutdated() bool {
	deployment, hash := p.revision()
	return hash != "" && slices.ContainsFunc(p.pods, func(other *pod) bool {
		if other.Spec.NodeName != "" {
			return false
		}
		d, h := other.revision()
		return d == deployment && h != hash && (p.Spec.NodeName != "" || olderFirst(p.Pod, other.Pod) < 0)
	})
}

// refuse leaves a pod Pending, and out of its application.
func (p *pod) refuse(message string) {
	p.message, p.refused = message, true
	if p.workload != nil {
		p.pods = slices.DeleteFunc(p.pods, func(other *pod) bool { return other == p })
	}
}

// has reports whether any of the application's pods passes a test.
func (a *application) has(test func(*pod) bool) bool {
	return slices.ContainsFunc(a.workloads, func(w *workload) bool { return slices.ContainsFunc(w.pods, test) })
}

// awaitsPods reports whether some of the application's pods are yet to come.
func (a *application) awaitsPods() bool {
	return slices.ContainsFunc(a.workloads, func(w *workload) bool { return slices.Contains(w.replicas(nil), nil) })
}

// placeholder returns the best guess at a pod that is yet to come: one like the newest, but for its
// volumes. Without any, it requests nothing of a Node, and takes only its operator's room in the scenario.
func (w *workload) placeholder() *pod {
	var like v1.Pod
	if len(w.pods) > 0 {
		like = *w.pods[len(w.pods)-1].Pod
		like.Spec.Volumes = nil
	}
	return &pod{Pod: &like, workload: w}
}

// isScaledDown reports whether an operator has fewer pods than declared, and no more will come.
// A Deployment makes all of its pods at once, whereas others may wait until the first run.
func (w *workload) isScaledDown() bool {
	return len(w.pods) > 0 && len(w.pods) < w.spec.Replicas && !slices.ContainsFunc(w.pods, func(p *pod) bool {
		deployment, _ := p.revision()
		return deployment == ""
	})
}

// replicas returns the pods that share an operator's input, with nil for each that is yet to come.
// The extra pods of a rolling update do not lighten anyone's load for long, so as many
// outdated ones are left out, unless they are being placed.
func (w *workload) replicas(placing map[*pod]bool) []*pod {
	var current, running, waiting []*pod
	for _, p := range w.pods {
		switch {
		case placing[p] || !p.isOutdated():
			current = append(current, p)
		case p.isPending():
			waiting = append(waiting, p)
		default:
			running = append(running, p)
		}
	}
	all := slices.Concat(current, running, waiting)
	if w.isScaledDown() && !slices.ContainsFunc(all, func(p *pod) bool { return placing[p] && p.declaredShare }) {
		return all
	}
	replicas := make([]*pod, max(w.spec.Replicas, len(current), len(running)+len(waiting)))
	copy(replicas, all)
	return replicas
}
