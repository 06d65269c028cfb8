// Package comparison runs placers on scenarios and reports how they fare, as
// tables, JSON and CSV.
package comparison

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/exact"
	"github.com/edgesched/edgesched/placement/search"
)

// DefaultPlacers are all but exact, which may take long.
const DefaultPlacers = "lapse,aels,aels-pa,storm,storm-la,search"

// ExactTimeout stops exact when no timeout is given, since it can run without end.
const ExactTimeout = 30 * time.Second

// A Placer is a placer by its name on the command line.
type Placer struct {
	Name string
	New  func(seed uint64) placement.Placer
}

var placers = []Placer{
	{"lapse", func(uint64) placement.Placer { return placement.Lapse{} }},
	{"aels", func(uint64) placement.Placer { return placement.AELS{} }},
	{"aels-pa", func(uint64) placement.Placer { return placement.AELSPA{} }},
	{"storm", func(seed uint64) placement.Placer { return placement.Storm{Seed: seed} }},
	{"storm-la", func(uint64) placement.Placer { return placement.StormLA{} }},
	{"search", func(seed uint64) placement.Placer { return search.Placer{Seed: seed} }},
	{"exact", func(seed uint64) placement.Placer { return exact.Placer{Search: search.Placer{Seed: seed}} }},
}

// Names lists all placers.
func Names() string {
	var names []string
	for _, p := range placers {
		names = append(names, p.Name)
	}
	return strings.Join(names, ", ")
}

// Rank returns a placer's place among all, which keeps its color the same in every figure.
func Rank(name string) int {
	return slices.IndexFunc(placers, func(p Placer) bool { return strings.EqualFold(p.Name, name) })
}

// Find returns the placer of that name, in any letter case.
func Find(name string) (Placer, error) {
	if i := Rank(name); i >= 0 {
		return placers[i], nil
	}
	return Placer{}, fmt.Errorf("unknown placer %q; choose from %s", name, Names())
}

// withTimeout is context.WithTimeout, with zero meaning no limit.
func withTimeout(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	if timeout == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(ctx, timeout)
}
