package kubernetes

import (
	"math"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/topology"
)

// defaultGPU is what a pod requests for an accelerator whose kind is not itself a Kubernetes resource.
const defaultGPU = "nvidia.com/gpu"

// isDevice reports whether a name is that of an extended resource, such as a device plugin offers.
func isDevice[Name ~string](name Name) bool { return strings.Contains(string(name), "/") }

// A demand is what the scenario says that a replica takes, in Kubernetes' terms.
type demand struct {
	Millicores, Kilobytes int64
	Devices               map[string]int
	Others                map[string]int // resources that a pod cannot request
}

// likelyHost returns a replica's approved host, or else the one on which it takes the fewest cores, and those cores.
func (c *config) likelyHost(id placement.OperatorID) (best topology.HostID, fewest float64) {
	p, found := c.declared.Raised(), false
	for h := range p.Topology().Hosts() {
		if !p.Allows(id, h) {
			continue
		}
		host := p.Topology().Host(h)
		cores := float64(p.Demand(id, h)/host.CPU) * float64(max(host.Cores, 1))
		if host.Name == c.approved[id] {
			return h, cores
		}
		if !found || cores < fewest {
			best, fewest, found = h, cores, true
		}
	}
	return best, fewest
}

func (c *config) demandOf(op *placement.Operator, id placement.OperatorID) demand {
	round := math.Ceil
	if c.approved[id] != "" { // Pods that fill their host exactly must fit its Node too.
		round = func(x float64) float64 { return math.Floor(x + 1e-6) }
	}
	host, cores := c.likelyHost(id)
	d := demand{Millicores: int64(round(1000 * cores)), Devices: make(map[string]int), Others: make(map[string]int)}
	switch kind := c.declared.Service(id, host).Accelerator; {
	case kind == "":
		d.Kilobytes = int64(round(float64(c.declared.Raised().Operator(id).Memory) / 1000))
	case isDevice(kind):
		d.Devices[kind] = 1
	default:
		d.Devices[defaultGPU] = 1
	}
	for name, count := range op.Resources {
		if strings.EqualFold(name, "gpu") {
			name = defaultGPU
		}
		if isDevice(name) {
			d.Devices[name] = max(d.Devices[name], count)
		} else {
			d.Others[name] = count
		}
	}
	return d
}

// placeholder returns the best guess at a pod that is yet to come: one like the workload's
// newest, but for its volumes, or else one like those of [WriteManifests].
func (c *config) placeholder(w *workload, index int) *pod {
	if len(w.pods) > 0 {
		like := *w.pods[len(w.pods)-1].Pod
		like.Spec.Volumes = nil
		return &pod{Pod: &like, workload: w}
	}
	d := c.demandOf(w.spec, w.declared[index])
	requests := v1.ResourceList{
		v1.ResourceCPU:    *resource.NewMilliQuantity(d.Millicores, resource.DecimalSI),
		v1.ResourceMemory: *resource.NewScaledQuantity(d.Kilobytes, resource.Kilo),
	}
	for name, count := range d.Devices {
		requests[v1.ResourceName(name)] = *resource.NewQuantity(int64(count), resource.DecimalSI)
	}
	return &pod{workload: w, Pod: &v1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: w.namespace, Labels: labelsOf(w.app.Name, w.spec)},
		Spec:       v1.PodSpec{Containers: []v1.Container{{Resources: v1.ResourceRequirements{Requests: requests}}}},
	}}
}
