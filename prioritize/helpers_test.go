package prioritize_test

import (
	"testing"

	"github.com/edgesched/edgesched/prioritize"
)

func must(tb testing.TB, err error) {
	if err != nil {
		tb.Helper()
		tb.Fatal(err)
	}
}

func named(tb testing.TB, name string) prioritize.Policy {
	policy, err := prioritize.PolicyByName(name)
	must(tb, err)
	return policy
}

// newPrioritizer returns one that holds the given indices, at 1000 bytes each.
func newPrioritizer(tb testing.TB, opts *prioritize.Options, indices ...int64) *prioritize.Prioritizer {
	p, err := prioritize.New(opts)
	must(tb, err)
	for _, index := range indices {
		must(tb, p.Add(prioritize.Message{Index: index, Size: 1000}))
	}
	return p
}
