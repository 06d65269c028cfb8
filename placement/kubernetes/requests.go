package kubernetes

import "slices"

const (
	// requestPrefix keeps a node's resources apart from the scenario's.
	requestPrefix = "allocatable "
	// mostUnits is the most of a resource that a host may have.
	mostUnits = 1e9
)

// A requestScale turns what some pods ask of a node into countable resources, which a placer can share out.
type requestScale struct {
	units amounts // of each request, since a count cannot go as high as bytes do
	ports map[hostPort]bool
}

// newRequestScale picks units that divide every request, so that exact fits stay
// exact. Where those would be too small for some node, requests are rounded up.
func newRequestScale(placing []*replica, c *cluster) requestScale {
	s := requestScale{make(amounts), make(map[hostPort]bool)}
	for _, r := range placing {
		for name, amount := range requestsOf(r.pod.Pod) {
			s.units[name] = gcd(s.units[name], amount)
		}
		for _, port := range hostPortsOf(r.pod.Pod) {
			s.ports[port] = true
		}
	}
	for _, n := range c.nodes {
		for name, amount := range amountsOf(n.Status.Allocatable) {
			if unit, requested := s.units[name]; requested {
				s.units[name] = max(unit, amount/(mostUnits/10)+1)
			}
		}
	}
	return s
}

func gcd(a, b int64) int64 {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}

func (s requestScale) needed(p *pod) map[string]int {
	counts, own := make(map[string]int), hostPortsOf(p.Pod)
	for name, amount := range requestsOf(p.Pod) {
		counts[requestPrefix+string(name)] = int(min((amount-1)/s.units[name]+1, mostUnits))
	}
	for port := range s.ports {
		if slices.ContainsFunc(own, func(mine hostPort) bool { return mine.covers(port) }) {
			counts[port.String()] = 1
		}
	}
	return counts
}

// offered has every requested resource, even for a node that has none or is nil.
func (s requestScale) offered(n *node) map[string]int {
	counts := make(map[string]int)
	for name, unit := range s.units {
		var free int64
		if n != nil {
			free = max(n.free[name]/unit, 0)
		}
		counts[requestPrefix+string(name)] = int(free)
	}
	for port := range s.ports {
		counts[port.String()] = 0
		if n != nil && port.isFreeOn(n) {
			counts[port.String()] = 1
		}
	}
	return counts
}
