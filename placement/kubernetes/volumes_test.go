package kubernetes

import (
	"testing"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func mount(p *v1.Pod, claim string) {
	p.Spec.Volumes = append(p.Spec.Volumes, v1.Volume{
		VolumeSource: v1.VolumeSource{PersistentVolumeClaim: &v1.PersistentVolumeClaimVolumeSource{ClaimName: claim}},
	})
}

func TestVolumeClaims(t *testing.T) {
	cases := make(map[string]planCase)
	type (
		claim  = v1.PersistentVolumeClaim
		volume = v1.PersistentVolume
	)
	goesTo := func(node, name string, change func(w *world, c *claim, pv *volume)) {
		cases[name] = planCase{func(w *world) {
			w.volumes = []*volume{{ObjectMeta: metav1.ObjectMeta{Name: "disk"}}}
			w.claims = []*claim{{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "data"}}}
			w.claims[0].Spec.VolumeName, w.claims[0].Status.Phase = "disk", v1.ClaimBound
			mount(w.add("log-sum", ""), "data")
			change(w, w.claims[0], w.volumes[0])
		}, map[string]string{"log-sum": node}}
	}
	tie := func(pv *volume, node string) {
		pv.Spec.NodeAffinity = &v1.VolumeNodeAffinity{Required: &v1.NodeSelector{NodeSelectorTerms: []v1.NodeSelectorTerm{
			{MatchExpressions: []v1.NodeSelectorRequirement{{Key: "name", Operator: v1.NodeSelectorOpIn, Values: []string{node}}}},
		}}}
	}
	shared := func(mode v1.PersistentVolumeAccessMode) func(*world, *claim, *volume) {
		return func(w *world, c *claim, _ *volume) {
			c.Spec.AccessModes = []v1.PersistentVolumeAccessMode{mode}
			mount(w.add("other-pod", "far"), "data")
		}
	}
	goesTo("near", "anywhere", func(*world, *claim, *volume) {})
	goesTo("far", "local", func(_ *world, _ *claim, pv *volume) { tie(pv, "far") })
	goesTo(": 3 out of reach of its volumes", "on a lost node", func(_ *world, _ *claim, pv *volume) { tie(pv, "gone") })
	goesTo("next", "zonal", func(w *world, _ *claim, pv *volume) {
		pv.Labels = map[string]string{v1.LabelFailureDomainBetaZone: "b__c"}
		w.nodes[0].Labels[v1.LabelTopologyZone], w.nodes[1].Labels[v1.LabelTopologyZone] = "a", "c"
	})
	goesTo(": data does not exist", "another namespace's", func(_ *world, c *claim, _ *volume) { c.Namespace = "test" })
	goesTo(": data is not bound", "unbound", func(_ *world, c *claim, _ *volume) { c.Status.Phase = v1.ClaimPending })
	goesTo(": data is being deleted", "deleted", func(_ *world, c *claim, _ *volume) { c.DeletionTimestamp = new(metav1.Time) })
	goesTo(": has lost its volume disk", "lost", func(w *world, _ *claim, _ *volume) { w.volumes = nil })
	goesTo("near", "shared", shared(v1.ReadWriteMany))
	goesTo(": other-pod has it", "for one pod", shared(v1.ReadWriteOncePod))
	goesTo(": log-sum-tmp was not made for this pod", "ephemeral", func(w *world, c *claim, _ *volume) {
		c.Name, w.pods[0].Spec.Volumes = "log-sum-tmp", []v1.Volume{{Name: "tmp", VolumeSource: v1.VolumeSource{Ephemeral: new(v1.EphemeralVolumeSource)}}}
	})
	cases["for one of two that wait"] = planCase{func(w *world) {
		cases["anywhere"].setUp(w)
		w.claims[0].Spec.AccessModes = []v1.PersistentVolumeAccessMode{v1.ReadWriteOncePod}
		mount(w.add("log-sum-2", ""), "data")
	}, map[string]string{"log-sum": "near", "log-sum-2": ": log-sum has it"}}
	checkPlans(t, cases)
}

func TestHostPorts(t *testing.T) {
	cases := make(map[string]planCase)
	for name, c := range map[string]struct {
		first, second v1.ContainerPort
		want          string
	}{
		"the same":         {v1.ContainerPort{HostPort: 80}, v1.ContainerPort{HostPort: 80, Protocol: v1.ProtocolTCP}, "next"},
		"another number":   {v1.ContainerPort{HostPort: 80}, v1.ContainerPort{HostPort: 81}, "near"},
		"another protocol": {v1.ContainerPort{HostPort: 80}, v1.ContainerPort{HostPort: 80, Protocol: v1.ProtocolUDP}, "near"},
		"another address":  {v1.ContainerPort{HostPort: 80, HostIP: "192.0.2.1"}, v1.ContainerPort{HostPort: 80, HostIP: "192.0.2.2"}, "next"},
		"all, then one":    {v1.ContainerPort{HostPort: 80}, v1.ContainerPort{HostPort: 80, HostIP: "192.0.2.2"}, "next"},
		"one, then all":    {v1.ContainerPort{HostPort: 80, HostIP: "192.0.2.1"}, v1.ContainerPort{HostPort: 80}, "next"},
	} {
		setUp := func(node string) func(*world) {
			return func(w *world) {
				only(w.add("cam-detect", node), "near")
				w.add("cam-store", "")
				w.pods[0].Spec.Containers[0].Ports, w.pods[1].Spec.Containers[0].Ports = []v1.ContainerPort{c.first}, []v1.ContainerPort{c.second}
			}
		}
		cases[name+", running"] = planCase{setUp("near"), map[string]string{"cam-store": c.want}}
		cases[name+", together"] = planCase{setUp(""), map[string]string{"cam-detect": "near", "cam-store": c.want}}
	}
	checkPlans(t, cases)
}

// The answers are those of kube-scheduler's VolumeZone plugin.
func TestVolumeZones(t *testing.T) {
	type labels = map[string]string
	const zone, region, betaZone = v1.LabelTopologyZone, v1.LabelTopologyRegion, v1.LabelFailureDomainBetaZone
	for name, c := range map[string]struct {
		volume, node labels
		want         bool
	}{
		"a node without topology":     {labels{zone: "a"}, nil, true},
		"one of its zones":            {labels{zone: "a__b"}, labels{zone: "b", region: "r"}, true},
		"another zone":                {labels{zone: "a__b"}, labels{zone: "c"}, false},
		"a node with only a region":   {labels{zone: "a"}, labels{region: "r"}, false},
		"a node without the region":   {labels{zone: "a", region: "r"}, labels{zone: "a"}, false},
		"an old label on the volume":  {labels{betaZone: "a"}, labels{zone: "a"}, true},
		"an old label on the node":    {labels{zone: "a"}, labels{betaZone: "a"}, false},
		"old labels that differ":      {labels{betaZone: "a"}, labels{betaZone: "b", zone: "a"}, false},
		"both labels on the volume":   {labels{zone: "a", betaZone: "b"}, labels{zone: "a"}, false},
		"a list that cannot be read":  {labels{zone: "a____b"}, labels{zone: "c"}, true},
		"a volume without a topology": {nil, labels{zone: "a"}, true},
	} {
		pv, node := new(v1.PersistentVolume), new(v1.Node)
		pv.Labels, node.Labels = c.volume, c.node
		if got := reaches(pv, node); got != c.want {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}
