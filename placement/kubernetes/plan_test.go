package kubernetes

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	v1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/scenario"
	"github.com/edgesched/edgesched/placement/search"
	"github.com/edgesched/edgesched/topology"
)

// On this street "near" is the best host, "next" will do, and "far" misses the SLA.
const street = `{"version": 2,
	"switches": [{"name": "gate"}, {"name": "cloud"}],
	"links": [{"from": "gate", "to": "cloud", "delay": "200ms", "bandwidth": "1Gbps"}],
	"hosts": [
		{"name": "near", "switch": "gate", "cpu": "4000MIPS", "memory": "4GB", "power": {"idle": "1W", "max": "10W"}},
		{"name": "next", "switch": "gate", "cpu": "4000MIPS", "memory": "4GB", "power": {"idle": "1W", "max": "20W"}, "labels": {"zone": "b"}},
		{"name": "far", "switch": "cloud", "cpu": "4000MIPS", "memory": "4GB", "power": {"idle": "1W", "max": "30W"}}],
	"applications": [
		{"name": "cam", "sla": "150ms", "sources": [{"name": "in", "switch": "gate", "rate": "10/s", "event_size": "1kB"}],
			"operators": [{"name": "detect", "work": "40MI"}, {"name": "store", "work": "10MI"}]},
		{"name": "log", "sla": "1s", "sources": [{"name": "in", "switch": "gate", "rate": "10/s", "event_size": "1kB"}],
			"operators": [{"name": "sum", "work": "10MI"}]}]}`

// A world is a scenario and a cluster, as plain data.
type world struct {
	*scenario.Scenario
	view
	placer       placement.Placer
	options      *placement.Options
	approved     []placement.Assignment
	maxEvictions int
}

func quantities(pairs ...string) v1.ResourceList {
	list := make(v1.ResourceList)
	for pair := range slices.Chunk(pairs, 2) {
		list[v1.ResourceName(pair[0])] = resource.MustParse(pair[1])
	}
	return list
}

func newWorld(t *testing.T) *world {
	t.Helper()
	s, err := scenario.Read(strings.NewReader(street))
	if err != nil {
		t.Fatal(err)
	}
	w := &world{Scenario: s, placer: search.Placer{Steps: 2000}}
	for _, host := range s.Network.Hosts {
		w.nodes = append(w.nodes, &v1.Node{
			ObjectMeta: metav1.ObjectMeta{Name: host.Name, Labels: map[string]string{"name": host.Name}},
			Status: v1.NodeStatus{
				Allocatable: quantities("cpu", "4", "memory", "4Gi", "pods", "110"),
				Conditions:  []v1.NodeCondition{{Type: v1.NodeReady, Status: v1.ConditionTrue}},
			},
		})
	}
	return w
}

// add makes a pod named like "cam-detect" or "cam-detect-2", on a node or pending.
func (w *world) add(name, node string, requests ...string) *v1.Pod {
	parts := strings.Split(name, "-")
	p := &v1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: "default", Name: name, UID: types.UID(name), ResourceVersion: strconv.Itoa(len(w.pods)),
			Labels: map[string]string{ApplicationLabel: parts[0], OperatorLabel: parts[1]},
		},
		Spec: v1.PodSpec{
			SchedulerName: SchedulerName, NodeName: node,
			Containers: []v1.Container{{Resources: v1.ResourceRequirements{Requests: quantities(requests...)}}},
		},
	}
	w.pods = append(w.pods, p)
	return p
}

// deployed makes a pod that of a Deployment's template.
func deployed(p *v1.Pod, hash string) *v1.Pod {
	controller := true
	p.Labels["pod-template-hash"] = hash
	p.OwnerReferences = []metav1.OwnerReference{{Name: p.Labels[OperatorLabel] + "-" + hash, Controller: &controller}}
	return p
}

func only(p *v1.Pod, node string) { p.Spec.NodeSelector = map[string]string{"name": node} }

func (w *world) detect() *placement.Operator { return &w.Applications[0].Operators[0] }

func (w *world) plan(t *testing.T) []Decision {
	t.Helper()
	c, err := newConfig(w.Scenario, w.placer, Options{Model: w.options, Placement: w.approved})
	if err != nil {
		t.Fatal(err)
	}
	plan, err := c.plan(t.Context(), w.view, w.maxEvictions)
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

// A planCase wants for each pod a node, or "evict" and a node, or nothing; then perhaps a colon and a part of its message.
type planCase struct {
	setUp func(w *world)
	want  map[string]string
}

func checkPlans(t *testing.T, cases map[string]planCase) {
	t.Helper()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			c.setUp(w)
			got := make(map[string]string)
			for _, d := range w.plan(t) {
				if got[d.Pod] = d.Node; d.Evict {
					got[d.Pod] = "evict " + d.Node
				}
				if _, part, _ := strings.Cut(c.want[d.Pod], ": "); part != "" && strings.Contains(d.Message, part) {
					got[d.Pod] += ": " + part
				} else if d.Message != "" {
					got[d.Pod] += ": " + d.Message
				}
			}
			if diff := cmp.Diff(c.want, got); diff != "" {
				t.Errorf("plan (-want +got):\n%s", diff)
			}
		})
	}
}

func TestTheClusterHasTheLastWord(t *testing.T) {
	cases := make(map[string]planCase)
	goesTo := func(node, name string, change func(w *world, near *v1.Node, p *v1.Pod)) {
		cases[name] = planCase{func(w *world) { change(w, w.nodes[0], w.add("log-sum", "", "cpu", "1")) }, map[string]string{"log-sum": node}}
	}
	other := func(w *world, requests ...string) *v1.Pod {
		p := w.add("other-pod", "near", requests...)
		p.Spec.SchedulerName = v1.DefaultSchedulerName
		return p
	}
	taint := v1.Taint{Key: "k", Effect: v1.TaintEffectNoSchedule}
	goesTo("near", "nothing", func(*world, *v1.Node, *v1.Pod) {})
	goesTo("next", "gone", func(w *world, _ *v1.Node, _ *v1.Pod) { w.nodes = w.nodes[1:] })
	goesTo("next", "not ready", func(_ *world, n *v1.Node, _ *v1.Pod) { n.Status.Conditions[0].Status = v1.ConditionUnknown })
	goesTo("next", "cordon", func(_ *world, n *v1.Node, _ *v1.Pod) { n.Spec.Unschedulable = true })
	goesTo("next", "taint", func(_ *world, n *v1.Node, _ *v1.Pod) { n.Spec.Taints = []v1.Taint{taint} })
	goesTo("near", "soft taint", func(_ *world, n *v1.Node, _ *v1.Pod) {
		n.Spec.Taints = []v1.Taint{{Key: "k", Effect: v1.TaintEffectPreferNoSchedule}}
	})
	goesTo("near", "toleration", func(_ *world, n *v1.Node, p *v1.Pod) {
		n.Spec.Taints, p.Spec.Tolerations = []v1.Taint{taint}, []v1.Toleration{{Key: "k", Operator: v1.TolerationOpExists}}
	})
	goesTo("far", "selector", func(_ *world, _ *v1.Node, p *v1.Pod) { only(p, "far") })
	goesTo("next", "affinity", func(_ *world, _ *v1.Node, p *v1.Pod) {
		notNear := v1.NodeSelectorRequirement{Key: "name", Operator: v1.NodeSelectorOpNotIn, Values: []string{"near"}}
		p.Spec.Affinity = &v1.Affinity{NodeAffinity: &v1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: &v1.NodeSelector{
			NodeSelectorTerms: []v1.NodeSelectorTerm{{MatchExpressions: []v1.NodeSelectorRequirement{notNear}}},
		}}}
	})
	goesTo("near", "an exact fit", func(w *world, _ *v1.Node, _ *v1.Pod) { other(w, "cpu", "3") })
	goesTo("next", "another's request", func(w *world, _ *v1.Node, _ *v1.Pod) { other(w, "cpu", "3001m") })
	goesTo("next", "a pod that is still shrinking as a whole", func(w *world, _ *v1.Node, _ *v1.Pod) {
		p := other(w)
		p.Spec.Resources = &v1.ResourceRequirements{Requests: quantities("cpu", "1")}
		p.Status.Resources = &v1.ResourceRequirements{Requests: quantities("cpu", "4")}
	})
	goesTo("next", "a nominated pod", func(w *world, _ *v1.Node, _ *v1.Pod) {
		p := other(w, "cpu", "4")
		p.Spec.NodeName, p.Status.NominatedNodeName = "", "near"
	})
	goesTo("next", "the count of pods", func(w *world, n *v1.Node, _ *v1.Pod) {
		other(w)
		n.Status.Allocatable["pods"] = resource.MustParse("1")
	})
	goesTo("far", "an init container's device", func(w *world, _ *v1.Node, p *v1.Pod) {
		w.nodes[2].Status.Allocatable["example.com/gpu"] = resource.MustParse("1")
		p.Spec.InitContainers = []v1.Container{{Resources: v1.ResourceRequirements{Requests: quantities("example.com/gpu", "1")}}}
	})
	goesTo("next", "another's anti-affinity", func(w *world, _ *v1.Node, p *v1.Pod) {
		other(w).Spec.Affinity = &v1.Affinity{PodAntiAffinity: &v1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: []v1.PodAffinityTerm{
			{TopologyKey: "name", LabelSelector: &metav1.LabelSelector{MatchLabels: p.Labels}},
		}}}
	})
	goesTo(": log/sum fits 0 of 3 hosts", "no room", func(w *world, _ *v1.Node, _ *v1.Pod) { w.nodes = nil })
	goesTo(": the cluster rules out 2 short of allocatable example.com/gpu, 1 cordoned", "causes", func(_ *world, n *v1.Node, p *v1.Pod) {
		n.Spec.Unschedulable, p.Spec.Containers[0].Resources.Requests = true, quantities("example.com/gpu", "1")
	})
	goesTo(": attached without a claim (volume disk)", "a disk", func(_ *world, _ *v1.Node, p *v1.Pod) {
		p.Spec.Volumes = []v1.Volume{{Name: "disk", VolumeSource: v1.VolumeSource{ISCSI: new(v1.ISCSIVolumeSource)}}}
	})
	goesTo("near", "a scratch volume", func(_ *world, _ *v1.Node, p *v1.Pod) {
		p.Spec.Volumes = []v1.Volume{{VolumeSource: v1.VolumeSource{EmptyDir: new(v1.EmptyDirVolumeSource)}}}
	})
	goesTo(": does not honor required topology spread", "spread", func(_ *world, _ *v1.Node, p *v1.Pod) {
		p.Spec.TopologySpreadConstraints = []v1.TopologySpreadConstraint{{WhenUnsatisfiable: v1.DoNotSchedule}}
	})
	goesTo(": does not honor required pod affinity", "pod affinity", func(_ *world, _ *v1.Node, p *v1.Pod) {
		p.Spec.Affinity = &v1.Affinity{PodAffinity: &v1.PodAffinity{RequiredDuringSchedulingIgnoredDuringExecution: make([]v1.PodAffinityTerm, 1)}}
	})
	goesTo(": scheduling gate quota", "a gate", func(_ *world, _ *v1.Node, p *v1.Pod) {
		p.Spec.SchedulingGates = []v1.PodSchedulingGate{{Name: "quota"}}
	})
	goesTo(": needs the labels", "no labels", func(_ *world, _ *v1.Node, p *v1.Pod) { p.Labels = nil })
	goesTo(`: no application "x"`, "unknown application", func(_ *world, _ *v1.Node, p *v1.Pod) { p.Labels[ApplicationLabel] = "x" })
	goesTo(`: no operator "x"`, "unknown operator", func(_ *world, _ *v1.Node, p *v1.Pod) { p.Labels[OperatorLabel] = "x" })
	goesTo("next", "the caller's rule", func(w *world, _ *v1.Node, _ *v1.Pod) {
		w.options = &placement.Options{Allow: func(_, op string, host topology.Host) bool { return op != "sum" || host.Name != "near" }}
	})
	goesTo(": out of order", "a failing placer", func(w *world, _ *v1.Node, _ *v1.Pod) { w.placer = brokenPlacer{errors.New("out of order")} })
	goesTo(": log/sum is not placed", "a lazy placer", func(w *world, _ *v1.Node, _ *v1.Pod) { w.placer = brokenPlacer{} })
	checkPlans(t, cases)
}

type brokenPlacer struct{ err error }

func (p brokenPlacer) Place(context.Context, *placement.State) error { return p.err }

func TestApplicationsArePlacedWhole(t *testing.T) {
	checkPlans(t, map[string]planCase{
		"one pod fits nowhere": {func(w *world) {
			w.add("cam-detect", "", "cpu", "5")
			w.add("cam-store", "")
			w.add("log-sum", "")
		}, map[string]string{"cam-detect": ": cam/detect fits 0 of 3", "cam-store": ": cam/detect fits 0 of 3", "log-sum": "near"}},
		"an older application that cannot fit does not block a younger": {func(w *world) {
			w.nodes = w.nodes[:1]
			w.add("cam-detect", "", "memory", "3Gi")
			w.add("cam-store", "", "memory", "3Gi")
			w.add("log-sum", "", "memory", "3Gi")
		}, map[string]string{"cam-detect": ": fits 0 of 3", "cam-store": ": fits 0 of 3", "log-sum": "near"}},
		"an absurd request harms no other": {func(w *world) {
			w.add("cam-detect", "", "memory", "7Ei")
			w.add("cam-store", "")
			w.add("log-sum", "", "memory", "1Mi")
		}, map[string]string{"cam-detect": ": 3 short of allocatable memory", "cam-store": ": fits 0 of 3", "log-sum": "near"}},
		"a placer's own findings decide the warning": {func(w *world) {
			w.placer = lastHost{correction: 6}
			w.add("log-sum", "")
		}, map[string]string{"log-sum": "far: will miss its SLA of 1s: its latency is about 1.215"}},
		"priority goes before age": {func(w *world) {
			w.nodes = w.nodes[:1]
			w.add("cam-detect", "", "cpu", "3")
			w.add("cam-store", "")
			high := int32(1)
			w.add("log-sum", "", "cpu", "3").Spec.Priority = &high
		}, map[string]string{"cam-detect": ": fits 0 of 3", "cam-store": ": fits 0 of 3", "log-sum": "near"}},
		"requests fill a node exactly": {func(w *world) {
			w.nodes = w.nodes[:1]
			w.add("cam-detect", "", "memory", "1000Mi")
			w.add("cam-store", "", "memory", "3096Mi")
		}, map[string]string{"cam-detect": "near", "cam-store": "near"}},
		"also in decimal units": {func(w *world) {
			w.nodes = w.nodes[:1]
			w.nodes[0].Status.Allocatable["memory"] = resource.MustParse("3G")
			w.add("cam-detect", "", "memory", "1G")
			w.add("cam-store", "", "memory", "2G")
		}, map[string]string{"cam-detect": "near", "cam-store": "near"}},
		"a sink's own SLA": {func(w *world) {
			w.Applications[1].Operators[0].SLA = 100 * time.Millisecond
			only(w.add("log-sum", ""), "far")
		}, map[string]string{"log-sum": "far: will miss one of its SLAs: its latency is about 203% of it"}},
		"a missed SLA is bound": {func(w *world) {
			only(w.add("cam-detect", ""), "far")
			only(w.add("cam-store", ""), "far")
		}, map[string]string{"cam-detect": "far: will miss its SLA of 150ms: its latency is about 225", "cam-store": "far: will miss its SLA"}},
		"each namespace has its own copy": {func(w *world) {
			w.add("cam-detect", "")
			w.add("cam-store", "", "cpu", "5").Namespace = "test"
		}, map[string]string{"cam-detect": "near", "cam-store": ": test/cam/store fits 0 of 3"}},
		"the scenario's pins and labels": {func(w *world) {
			w.detect().Requires = map[string]string{"zone": "b"}
			w.Applications[1].Operators[0].Pin = "far"
			w.add("cam-detect", "")
			w.add("cam-store", "")
			w.add("log-sum", "")
		}, map[string]string{"cam-detect": "next", "cam-store": "near", "log-sum": "far"}},
		"a pin on a lost node": {func(w *world) {
			w.Applications[1].Operators[0].Pin = "far"
			w.nodes = w.nodes[:2]
			w.add("log-sum", "")
		}, map[string]string{"log-sum": ": 1 not in the cluster"}},
		"pods are replicas, each with rules of its own": {func(w *world) {
			w.detect().Work = 420 // too much for one host
			w.Applications[0].SLA = time.Second
			only(w.add("cam-detect-1", ""), "far")
			only(w.add("cam-detect-2", ""), "next")
			w.add("cam-store", "")
		}, map[string]string{"cam-detect-1": "far", "cam-detect-2": "next", "cam-store": "near"}},
	})
}

func TestRunningPodsStay(t *testing.T) {
	checkPlans(t, map[string]planCase{
		"on a cordoned node, which its sibling may not join": {func(w *world) {
			w.nodes[0].Spec.Unschedulable = true
			w.add("log-sum-1", "near")
			w.add("log-sum-2", "")
		}, map[string]string{"log-sum-2": "next"}},
		"on a node outside the scenario": {func(w *world) {
			w.add("cam-detect", "elsewhere")
			w.add("cam-store", "")
		}, map[string]string{"cam-store": "near"}},
		"on a host that is too small for them": {func(w *world) {
			w.detect().Work = 500
			w.add("cam-detect", "near")
			w.add("log-sum", "")
		}, map[string]string{"log-sum": "next"}},
		"against their rules": {func(w *world) {
			w.detect().Apart, w.detect().Requires = "a", map[string]string{"zone": "b"}
			w.add("cam-detect-1", "near")
			w.add("cam-detect-2", "near")
			w.add("cam-store", "near")
			w.add("cam-detect-3", "")
			w.add("cam-detect-4", "")
		}, map[string]string{"cam-detect-3": "next", "cam-detect-4": ": fits 0 of 3"}},
		"a terminating pod holds its requests and is no replica": {func(w *world) {
			w.Applications[1].Operators[0].Apart = "a"
			w.add("log-sum-1", "near", "cpu", "3").DeletionTimestamp = new(metav1.Time)
			w.add("log-sum-2", "next").DeletionTimestamp = new(metav1.Time)
			w.add("log-sum-3", "", "cpu", "3")
		}, map[string]string{"log-sum-3": "next"}},
		"the new pod of a rollout gets room for the whole load": {func(w *world) {
			w.Network.Hosts[0].CPU, w.Applications[1].Operators[0].Work = 2000, 300
			deployed(w.add("log-sum-1", "far"), "old")
			deployed(w.add("log-sum-2", ""), "new")
		}, map[string]string{"log-sum-2": "next"}},
		"a rollout that is stuck leaves the old pod's load in place": {func(w *world) {
			w.Applications[1].Operators[0].Work = 400
			deployed(w.add("log-sum-1", "near"), "old")
			only(deployed(w.add("log-sum-2", ""), "new"), "nowhere")
			w.add("cam-detect", "")
			w.add("cam-store", "")
		}, map[string]string{"log-sum-2": ": fits 0 of 3", "cam-detect": "next", "cam-store": "next"}},
		"a rollout mends a pod that never fitted": {func(w *world) {
			only(deployed(w.add("log-sum-1", ""), "old"), "nowhere")
			deployed(w.add("log-sum-2", ""), "new")
		}, map[string]string{"log-sum-1": ": a newer pod", "log-sum-2": "near"}},
	})
}

func TestRebalancing(t *testing.T) {
	stranded := func(limit int, change func(w *world)) func(*world) {
		return func(w *world) {
			w.maxEvictions = limit
			deployed(w.add("cam-detect", "far", "cpu", "1"), "a")
			deployed(w.add("cam-store", "far", "cpu", "1"), "a")
			deployed(w.add("log-sum", "far"), "a")
			change(w)
		}
	}
	none := map[string]string{}
	mended := map[string]string{"cam-detect": "evict near: mend", "cam-store": "evict near: mend"}
	budget := func(allowed int32, namespace string) func(*world) {
		return stranded(5, func(w *world) {
			b := &policyv1.PodDisruptionBudget{ObjectMeta: metav1.ObjectMeta{Namespace: namespace}}
			b.Spec.Selector, b.Status.DisruptionsAllowed = new(metav1.LabelSelector), allowed
			w.budgets = append(w.budgets, b)
		})
	}
	checkPlans(t, map[string]planCase{
		"a budget of none":   {budget(0, "default"), none},
		"a budget for half":  {budget(1, "default"), none},
		"a budget for all":   {budget(2, "default"), mended},
		"a budget elsewhere": {budget(0, "test"), mended},
		"a DaemonSet":        {stranded(5, func(w *world) { w.pods[0].OwnerReferences[0].Kind = "DaemonSet" }), none},
		"a pod that ends":    {stranded(5, func(w *world) { w.pods[0].Spec.RestartPolicy = v1.RestartPolicyOnFailure }), none},
		"a host path": {stranded(5, func(w *world) {
			w.pods[0].Spec.Volumes = []v1.Volume{{VolumeSource: v1.VolumeSource{HostPath: new(v1.HostPathVolumeSource)}}}
		}), none},
		"a host port": {stranded(5, func(w *world) { w.pods[0].Spec.Containers[0].Ports = []v1.ContainerPort{{HostPort: 80}} }), mended},
		"mends": {stranded(5, func(*world) {}), map[string]string{
			"cam-detect": "evict near: leaves far to mend the SLA of cam", "cam-store": "evict near: mend",
		}},
		"pods on their approved nodes": {stranded(5, func(w *world) {
			w.approve("cam/detect far", "cam/store far")
			w.nodes[2].Status.Allocatable["cpu"] = resource.MustParse("2")
		}), none},
		"beside a host that cannot be relieved": {stranded(5, func(w *world) {
			w.sum().Work, w.pods[2].Spec.NodeName = 500, "next"
		}), mended},
		"a host that is over capacity": {func(w *world) {
			w.maxEvictions, w.Latency, w.Network.Hosts[0].CPU, w.nodes = 5, latency.Queueing{}, 50, w.nodes[:2]
			deployed(w.add("log-sum", "near"), "a")
		}, map[string]string{"log-sum": "evict next: mend"}},
		"off":                {stranded(0, func(*world) {}), none},
		"too low a limit":    {stranded(1, func(*world) {}), none},
		"nowhere better":     {stranded(5, func(w *world) { w.nodes = w.nodes[2:] }), none},
		"no successor":       {stranded(5, func(w *world) { w.pods[0].OwnerReferences = nil }), none},
		"a stubborn placer":  {stranded(5, func(w *world) { w.placer = lastHost{correction: 1} }), none},
		"nothing is missing": {stranded(5, func(w *world) { w.Applications[0].SLA = time.Second }), none},
	})
}

type lastHost struct{ correction float64 }

func (p lastHost) Place(_ context.Context, s *placement.State) error {
	for app := range s.Problem().Applications() {
		s.Correct(app, p.correction)
		for op := range s.Unplaced(app) {
			s.Assign(op, topology.HostID(s.Problem().Topology().NumHosts()-1))
		}
	}
	return nil
}

func TestPlansNeverOvercommitANode(t *testing.T) {
	for seed := range uint64(60) {
		w, random := newWorld(t), rand.New(rand.NewPCG(seed, 0))
		w.placer = []placement.Placer{search.Placer{Steps: 300}, placement.Lapse{}, placement.Storm{Seed: seed}}[seed%3]
		for i := range 12 {
			name := []string{"cam-detect", "cam-store", "log-sum"}[i%3]
			node := []string{"", "", "", "", "", "near", "next", "elsewhere"}[random.IntN(8)]
			p := w.add(fmt.Sprint(name, "-", i), node, "cpu", fmt.Sprint(random.IntN(2000), "m"), "memory", fmt.Sprint(random.IntN(2<<30)))
			deployed(p, strconv.Itoa(random.IntN(2)))
		}
		plan, added := w.plan(t), make(map[string]bool)
		random.Shuffle(len(w.pods), func(i, j int) { w.pods[i], w.pods[j] = w.pods[j], w.pods[i] })
		if diff := cmp.Diff(plan, w.plan(t)); diff != "" {
			t.Errorf("seed %d: the plan depends on the order of the pods:\n%s", seed, diff)
		}
		for _, d := range plan {
			if d.Node == "" && !strings.Contains(d.Message, "fits 0 of") && !strings.Contains(d.Message, "newer pod") {
				t.Errorf("seed %d: %s waits with the message %q", seed, d.Pod, d.Message)
			}
			added[d.Node] = true
			w.pods[slices.IndexFunc(w.pods, func(p *v1.Pod) bool { return p.Name == d.Pod })].Spec.NodeName = d.Node
		}
		for name, n := range newCluster(w.view).nodes {
			if added[name] && (n.free[allocatable+"cpu"] < 0 || n.free[allocatable+"memory"] < 0) {
				t.Errorf("seed %d: %s is left with %v", seed, name, n.free)
			}
		}
	}
}
