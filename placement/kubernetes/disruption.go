package kubernetes

import (
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	corev1 "k8s.io/component-helpers/scheduling/corev1"
)

// systemCritical is the priority of system-cluster-critical. That of system-node-critical is higher.
const systemCritical = 2_000_000_000

// isSafeToEvict reports whether a pod would get a successor, and nothing would be lost with it.
func isSafeToEvict(p *v1.Pod) bool {
	owner := metav1.GetControllerOfNoCopy(p)
	if owner == nil || owner.Kind == "DaemonSet" || owner.Kind == "Node" { // The last two come back on the same node.
		return false
	}
	// A pod that runs to completion would lose its progress, and a Job would count that as a failure.
	finite := owner.Kind == "Job" || p.Spec.RestartPolicy == v1.RestartPolicyNever || p.Spec.RestartPolicy == v1.RestartPolicyOnFailure
	holdsData := slices.ContainsFunc(p.Spec.Volumes, func(v v1.Volume) bool {
		return v.EmptyDir != nil || v.HostPath != nil || v.Ephemeral != nil || v.PersistentVolumeClaim != nil
	})
	return !finite && !holdsData && corev1.PodPriority(p) < systemCritical
}

// overBudget returns the pods that a disruption budget would protect if all were evicted in
// turn, each with the reason as its message. A dry run cannot tell, since it spends no budget.
func (v view) overBudget(pods []*pod) (protected []*pod) {
	for _, budget := range v.budgets {
		selector, err := metav1.LabelSelectorAsSelector(budget.Spec.Selector)
		if err != nil { // The API server passes over such a budget too.
			continue
		}
		covered := slices.DeleteFunc(slices.Clone(pods), func(p *pod) bool {
			return p.Namespace != budget.Namespace || p.Status.Phase == v1.PodPending || !selector.Matches(labels.Set(p.Labels))
		})
		allowed := max(int(budget.Status.DisruptionsAllowed), 0)
		if budget.Status.ObservedGeneration < budget.Generation {
			allowed = 0
		}
		for _, p := range covered[min(allowed, len(covered)):] {
			p.message = fmt.Sprintf("the disruption budget %s allows %d of the %d evictions that would mend an SLA", budget.Name, allowed, len(covered))
			protected = append(protected, p)
		}
	}
	return protected
}
