package scenario

import (
	"iter"
	"math/rand/v2"
	"slices"

	"github.com/edgesched/edgesched/placement/scenario/internal/kmeans"
	"github.com/edgesched/edgesched/topology"
)

// site spreads hosts and sensors over the network, so that every sensor reaches a host.
func site(top *topology.Topology, hosts, sensors int, rng *rand.Rand) (hostSites, sensorSites []topology.SwitchID) {
	parts := connectedParts(top)
	parts = parts[:min(len(parts), hosts)]
	sizes := make([]int, len(parts))
	for i, part := range parts {
		sizes[i] = len(part)
	}
	sensorsIn := apportion(sensors, sizes)
	sensorsIn = slices.DeleteFunc(sensorsIn, func(n int) bool { return n == 0 }) // the last, smallest parts
	moreHostsIn := apportion(hosts-len(sensorsIn), sensorsIn)
	for i, n := range sensorsIn {
		hostSites = append(hostSites, spread(top, parts[i], 1+moreHostsIn[i], rng)...)
		sensorSites = append(sensorSites, spread(top, parts[i], n, rng)...)
	}
	return hostSites, sensorSites
}

// spread picks n of the switches by K-means.
func spread(top *topology.Topology, switches []topology.SwitchID, n int, rng *rand.Rand) []topology.SwitchID {
	points := make([]kmeans.Point, len(switches))
	for i, id := range switches {
		points[i] = kmeans.Point{top.Switch(id).X, top.Switch(id).Y}
	}
	sites := make([]topology.SwitchID, n)
	for i, point := range kmeans.Sites(points, n, rng) {
		sites[i] = switches[point]
	}
	return sites
}

// apportion splits a total in proportion to weights that never rise. What is left
// after rounding down goes to the first shares, so those never rise either.
func apportion(total int, weights []int) []int {
	var sum int64
	for _, w := range weights {
		sum += int64(w)
	}
	shares, left, funded := make([]int, len(weights)), total, 0
	for i, w := range weights {
		if shares[i] = int(int64(total) * int64(w) / sum); shares[i] > 0 {
			left, funded = left-shares[i], funded+1
		}
	}
	if funded == 0 {
		funded = len(weights)
	}
	for i := range left {
		shares[i%funded]++
	}
	return shares
}

// connectedParts returns the switches of each connected part, largest part first.
func connectedParts(top *topology.Topology) (parts [][]topology.SwitchID) {
	w := newWalker(top)
	for s := range top.Switches() {
		if w.lastWalk[s] == 0 {
			var part []topology.SwitchID
			for _, ring := range w.rings(s) {
				part = append(part, ring...)
			}
			parts = append(parts, part)
		}
	}
	slices.SortStableFunc(parts, func(a, b []topology.SwitchID) int { return len(b) - len(a) })
	return parts
}

// A walker searches breadth first, many times over, without clearing its marks.
type walker struct {
	top      *topology.Topology
	walks    int
	lastWalk []int // by switch
}

func newWalker(top *topology.Topology) *walker {
	return &walker{top: top, lastWalk: make([]int, top.NumSwitches())}
}

// rings yields the switches that are 0, 1, 2, … hops from a switch.
func (w *walker) rings(from topology.SwitchID) iter.Seq2[int, []topology.SwitchID] {
	return func(yield func(int, []topology.SwitchID) bool) {
		w.walks++
		w.lastWalk[from] = w.walks
		ring := []topology.SwitchID{from}
		for hops := 0; len(ring) > 0 && yield(hops, ring); hops++ {
			var next []topology.SwitchID
			for _, s := range ring {
				for neighbor := range w.top.Neighbors(s) {
					if w.lastWalk[neighbor] != w.walks {
						w.lastWalk[neighbor], next = w.walks, append(next, neighbor)
					}
				}
			}
			ring = next
		}
	}
}
