package kubernetes

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/resource"
)

const (
	// These prefixes keep a node's resources apart from the scenario's. A node has one of each port.
	allocatable, hostPort = "allocatable ", "host port "
	// mostUnits is the most of a resource that a host of a problem may have.
	mostUnits = 1e9
)

// Amounts of CPU are in thousandths of a core, and others in their own units.
type amounts map[string]int64

func amountsOf(list v1.ResourceList) amounts {
	result := make(amounts, len(list))
	for name, quantity := range list {
		switch {
		case quantity.IsZero():
		case name == v1.ResourceCPU:
			result[allocatable+string(name)] = quantity.MilliValue()
		default:
			result[allocatable+string(name)] = quantity.Value()
		}
	}
	return result
}

// requestsOf returns all that a pod takes of a node. One that is being resized in place counts at the larger of its two sizes.
func requestsOf(p *v1.Pod) amounts {
	resizing := resource.PodResourcesOptions{UseStatusResources: true, InPlacePodLevelResourcesVerticalScalingEnabled: true}
	requests := amountsOf(resource.PodRequests(p, resizing))
	requests[allocatable+"pods"] = 1
	for _, container := range slices.Concat(p.Spec.InitContainers, p.Spec.Containers) {
		for _, port := range container.Ports {
			if port.HostPort > 0 {
				requests[fmt.Sprintf("%s%d (%s)", hostPort, port.HostPort, cmp.Or(port.Protocol, v1.ProtocolTCP))] = 1
			}
		}
	}
	return requests
}

// room returns what is left of a resource on a node, which may be nil.
func (n *node) room(name string) int64 {
	switch {
	case n == nil:
		return 0
	case strings.HasPrefix(name, hostPort):
		return max(n.free[name]+1, 0)
	}
	return max(n.free[name], 0)
}

// unitsFor returns how much of each requested resource counts as 1 in a problem, whose counts cannot go as high as bytes do.
// A unit divides every request, so that exact fits stay exact, unless it would then be too small for some node.
func (c *cluster) unitsFor(placing []*replica) amounts {
	units := make(amounts)
	for _, r := range placing {
		for name, amount := range requestsOf(r.pod.Pod) {
			for amount != 0 { // Euclid's algorithm
				units[name], amount = amount, units[name]%amount
			}
		}
	}
	for name := range units {
		for _, n := range c.nodes {
			units[name] = max(units[name], n.room(name)/(mostUnits/10)+1)
		}
	}
	return units
}
