package prioritize

// Adaptive is the default policy.
type Adaptive struct{}

// NewQueue implements [Policy].
func (Adaptive) NewQueue(seed uint64) Queue { return Spline{}.NewQueue(seed) }
