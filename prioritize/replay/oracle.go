package replay

import "github.com/edgesched/edgesched/prioritize"

// Oracle returns the policy that knows every true ratio in the trace: it
// processes the highest and uploads the lowest. It shows what perfect estimates
// are worth. It does not plan ahead, so unlike [Bound] it can be beaten.
func Oracle(trace Trace) prioritize.Policy {
	ratio := make(map[int64]float64, len(trace))
	for _, r := range trace {
		ratio[r.Index] = r.Ratio()
	}
	return prioritize.ByScore(func(m prioritize.Message) float64 { return ratio[m.Index] })
}
