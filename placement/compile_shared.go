package placement

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A sharedOperator is the operators of one Shared name, as one.
type sharedOperator struct {
	first *Operator
	path  string   // of the first
	input          // from all applications
	feeds []string // the names of the shared operators that come next after it
	// replicas is 0 until they have been counted.
	replicas float64
}

func (a *Application) shares() bool {
	for i := range a.Operators {
		if a.Operators[i].Shared != "" {
			return true
		}
	}
	return false
}

// share adds the application's shared operators to those of the problem.
func (c *compiler) share() {
	if c.down != nil || !c.shares() {
		return
	}
	if c.shared == nil {
		c.shared = map[string]*sharedOperator{}
	}
	before := make([][]*sharedOperator, len(c.rates)) // by node: the nearest shared operators at it or upstream
	for _, index := range c.order {
		op, at := &c.Operators[index], len(c.Sources)+index
		for _, stream := range c.inputs[index] {
			for _, s := range before[c.from[stream]] {
				before[at] = appendNew(before[at], s)
			}
		}
		if op.Shared == "" {
			continue
		}
		s := c.shared[op.Shared]
		if s == nil {
			s = &sharedOperator{first: op, path: c.Name + "/" + op.Name}
			c.shared[op.Shared] = s
		}
		if field := disagreement(s.first, op); field != "" {
			c.fault("operator %q: it is shared with %s as %q, but they differ in %s", op.Name, s.path, op.Shared, field)
		}
		for _, upstream := range before[at] {
			upstream.feeds = appendNew(upstream.feeds, op.Shared)
		}
		n := &c.rates[at]
		s.events, s.bytes, n.shared, before[at] = s.events+n.Handled, s.bytes+n.inputBytes, s, []*sharedOperator{s}
	}
}

func appendNew[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

// disagreement names the first field, as files spell it, that keeps two operators from being one.
func disagreement(a, b *Operator) string {
	x, y := a.settingIf(a.Choices.Chosen), b.settingIf(b.Choices.Chosen)
	for _, field := range []struct {
		name string
		same bool
	}{
		{"work", a.Work == b.Work && a.Accelerator == b.Accelerator},
		{"work_on", maps.Equal(a.WorkOn, b.WorkOn)},
		{"memory", a.Memory == b.Memory},
		{"pin", a.Pin == b.Pin},
		{"replicas", x.Replicas == y.Replicas && slices.Equal(a.Choices.Replicas, b.Choices.Replicas)},
		{"requires", maps.Equal(a.Requires, b.Requires)},
		{"resources", maps.Equal(a.Resources, b.Resources)},
		{"apart", a.Apart == b.Apart},
		{"spread", a.Spread == b.Spread},
		{"hottest", a.Hottest == b.Hottest},
		{"window", a.Window == b.Window},
		{"batch.count", x.Count == y.Count && slices.Equal(a.Choices.Count, b.Choices.Count)},
		{"batch.within", x.Within == y.Within && slices.Equal(a.Choices.Within, b.Choices.Within)},
		{"batch.work", a.Batch.Work == b.Batch.Work},
		{"batch.work_on", maps.Equal(a.Batch.WorkOn, b.Batch.WorkOn)},
	} {
		if !field.same {
			return field.name
		}
	}
	return ""
}

// checkSharedCycles finds shared operators that feed each other, though no application has a cycle.
func (b *build) checkSharedCycles() error {
	names := slices.Sorted(maps.Keys(b.shared))
	_, cycle := sortUpstreamFirst(len(names), func(i int, visit func(int)) {
		for _, next := range b.shared[names[i]].feeds {
			j, _ := slices.BinarySearch(names, next)
			visit(j)
		}
	})
	if cycle == nil {
		return nil
	}
	var steps []string
	for _, i := range cycle {
		steps = append(steps, fmt.Sprintf("%q (%s)", names[i], b.shared[names[i]].path))
	}
	return fmt.Errorf("sharing makes a cycle: %s", strings.Join(steps, " → "))
}
