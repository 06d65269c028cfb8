package kubernetes

import (
	"math"
	"strings"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/topology"
)

// defaultGPU is what a pod requests for an accelerator whose kind is not itself a Kubernetes resource.
const defaultGPU = "nvidia.com/gpu"

// isDevice reports whether a name is that of an extended resource, such as a device plugin offers.
func isDevice(name string) bool { return strings.Contains(name, "/") }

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
	case kind == "": // On an accelerator, it takes its memory there.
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
