package search

import (
	"math"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/topology"
)

type resources struct{ cpu, memory float64 }

func loadOn(s *placement.State, h topology.HostID) resources {
	load := s.Load(h)
	return resources{float64(load.CPU), float64(load.Memory)}
}

func (r resources) plus(other resources, sign float64) resources {
	return resources{r.cpu + sign*other.cpu, r.memory + sign*other.memory}
}

// excess measures, in typical operators, how far a load is past a limit. Any
// excess at all counts for something, or slight ones would never be mended.
func (j *job) excess(load, limit resources) float64 {
	const drift, least = 1e-13, 0.2
	excess := 0.0
	if load.cpu > limit.cpu*(1+drift)+5e-7 {
		excess += least + (load.cpu-limit.cpu)/j.typical.cpu
	}
	if load.memory > limit.memory {
		excess += least + (load.memory-limit.memory)/j.typical.memory
	}
	const grain = 1 << 20 // Sums of multiples of its inverse are exact.
	return math.Floor(excess*grain) / grain
}
