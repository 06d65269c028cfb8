package kubernetes

import (
	"maps"
	"slices"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	corev1 "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/klog/v2"
)

// A cluster says, by Kubernetes' rules, which pod may go to which node.
type cluster struct {
	nodes      map[string]*node
	exclusions []exclusion
	claims     []*v1.PersistentVolumeClaim
	volumes    []*v1.PersistentVolume
	claimUsers map[types.NamespacedName]*v1.Pod // a pod that uses each
}

type node struct {
	*v1.Node
	free amounts // negative if it is overcommitted
}

// An exclusion is a running pod's required anti-affinity, which binds newcomers too.
type exclusion struct {
	pods       labels.Selector
	namespaces []string // nil means all
	key, value string   // the label of the nodes that it covers
}

func newCluster(v view) *cluster {
	c := &cluster{nodes: make(map[string]*node, len(v.nodes)), claims: v.claims, volumes: v.volumes, claimUsers: make(map[types.NamespacedName]*v1.Pod)}
	for _, n := range v.nodes {
		c.nodes[n.Name] = &node{Node: n, free: amountsOf(n.Status.Allocatable)}
	}
	for _, p := range v.pods {
		if p.Spec.NodeName == "" {
			c.add(p, p.Status.NominatedNodeName) // Another scheduler is making room for it there.
		} else {
			c.add(p, p.Spec.NodeName)
		}
	}
	return c
}

func (c *cluster) add(p *v1.Pod, nodeName string) {
	n := c.nodes[nodeName]
	if n == nil {
		return
	}
	c.use(p)
	for name, amount := range requestsOf(p) {
		n.free[name] -= amount
	}
	for _, term := range antiAffinity(p) {
		value, covered := n.Labels[term.TopologyKey]
		selector, err := metav1.LabelSelectorAsSelector(term.LabelSelector)
		if err != nil || !covered {
			continue
		}
		e := exclusion{pods: selector, namespaces: term.Namespaces, key: term.TopologyKey, value: value}
		if term.NamespaceSelector != nil {
			e.namespaces = nil // Namespaces are not watched, so err on the safe side.
		} else if len(e.namespaces) == 0 {
			e.namespaces = []string{p.Namespace}
		}
		c.exclusions = append(c.exclusions, e)
	}
}

// objections returns a function that says why a node will not take the pod, or "" if it will.
func (c *cluster) objections(p *v1.Pod) func(nodeName string) string {
	affinity, requests := nodeaffinity.GetRequiredNodeAffinity(p), requestsOf(p)
	resources := slices.Sorted(maps.Keys(requests))
	volumes, noVolumes := c.volumesOf(p)
	exclusions := slices.DeleteFunc(slices.Clone(c.exclusions), func(e exclusion) bool {
		return !e.pods.Matches(labels.Set(p.Labels)) || e.namespaces != nil && !slices.Contains(e.namespaces, p.Namespace)
	})
	return func(nodeName string) string {
		n := c.nodes[nodeName]
		switch {
		case n == nil:
			return "not in the cluster"
		case !isReady(n.Node):
			return "not ready"
		case n.Spec.Unschedulable && !tolerates(p, v1.Taint{Key: v1.TaintNodeUnschedulable, Effect: v1.TaintEffectNoSchedule}):
			return "cordoned"
		case !tolerates(p, n.Spec.Taints...):
			return "tainted"
		case noVolumes != "" || slices.ContainsFunc(volumes, func(pv *v1.PersistentVolume) bool { return !reaches(pv, n.Node) }):
			return "out of reach of its volumes"
		}
		if matches, _ := affinity.Match(n.Node); !matches { // A term that does not parse matches nothing.
			return "outside its node selector or affinity"
		}
		for _, e := range exclusions {
			if value, ok := n.Labels[e.key]; ok && value == e.value {
				return "barred by another pod's anti-affinity"
			}
		}
		for _, name := range resources {
			if requests[name] > n.room(name) {
				return "short of " + name
			}
		}
		return ""
	}
}

func isReady(n *v1.Node) bool {
	return slices.ContainsFunc(n.Status.Conditions, func(c v1.NodeCondition) bool {
		return c.Type == v1.NodeReady && c.Status == v1.ConditionTrue
	})
}

func tolerates(p *v1.Pod, taints ...v1.Taint) bool {
	required := func(t *v1.Taint) bool { return t.Effect != v1.TaintEffectPreferNoSchedule }
	_, found := corev1.FindMatchingUntoleratedTaint(klog.Background(), taints, p.Spec.Tolerations, required, true)
	return !found
}

func antiAffinity(p *v1.Pod) []v1.PodAffinityTerm {
	if a := p.Spec.Affinity; a != nil && a.PodAntiAffinity != nil {
		return a.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	}
	return nil
}

// unhonored names a hard constraint of the pod that a cluster does not check, or is "".
func unhonored(p *v1.Pod) string {
	spec := &p.Spec
	switch a := spec.Affinity; {
	case a != nil && a.PodAffinity != nil && len(a.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution) > 0:
		return "required pod affinity"
	case len(antiAffinity(p)) > 0:
		return "required pod anti-affinity"
	case len(spec.ResourceClaims) > 0:
		return "resource claims"
	}
	for _, spread := range spec.TopologySpreadConstraints {
		if spread.WhenUnsatisfiable == v1.DoNotSchedule {
			return "required topology spread constraints"
		}
	}
	for _, volume := range spec.Volumes {
		// Claims are checked, and these other kinds work on any node. Whatever else is set is tied to some, or limited on each.
		rest := volume.VolumeSource
		rest.EmptyDir, rest.HostPath, rest.ConfigMap, rest.Secret, rest.DownwardAPI = nil, nil, nil, nil, nil
		rest.Projected, rest.NFS, rest.CSI, rest.Image, rest.PersistentVolumeClaim, rest.Ephemeral = nil, nil, nil, nil, nil, nil
		if rest != (v1.VolumeSource{}) {
			return "disks that are attached without a claim (volume " + volume.Name + ")"
		}
	}
	return ""
}
