// Package placers finds the library's placers by name, for a program that lets its user choose one.
package placers

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/baselines"
	"github.com/edgesched/edgesched/placement/exact"
	"github.com/edgesched/edgesched/placement/search"
	"github.com/edgesched/edgesched/placement/verified"
)

// A Named is a placer with a name.
type Named struct {
	Name string
	// New makes the placer for one seed. It may be called from several goroutines at once.
	New func(seed uint64) placement.Placer
	// Timeout, if not zero, limits each run. That of exact, which could run for days, is 30 seconds.
	Timeout time.Duration

	_ struct{}
}

var all = []Named{
	{Name: "lapse", New: func(uint64) placement.Placer { return placement.Lapse{} }},
	{Name: "aels", New: func(uint64) placement.Placer { return placement.AELS{} }},
	{Name: "aels-pa", New: func(uint64) placement.Placer { return placement.AELSPA{} }},
	{Name: "storm", New: func(seed uint64) placement.Placer { return placement.Storm{Seed: seed} }},
	{Name: "storm-la", New: func(uint64) placement.Placer { return placement.StormLA{} }},
	{Name: "search", New: func(seed uint64) placement.Placer { return search.Placer{Seed: seed} }},
	{Name: "verified", New: func(seed uint64) placement.Placer { return verified.Placer{Seed: seed} }},
	{Name: "exact", Timeout: 30 * time.Second, New: func(seed uint64) placement.Placer { return exact.Placer{Search: search.Placer{Seed: seed}} }},
	{Name: "random", New: func(seed uint64) placement.Placer { return baselines.Random{Seed: seed} }},
	{Name: "round-robin", New: func(uint64) placement.Placer { return baselines.RoundRobin{} }},
	{Name: "first-fit", New: func(uint64) placement.Placer { return baselines.FirstFit{} }},
	{Name: "best-fit", New: func(uint64) placement.Placer { return baselines.BestFit{} }},
	{Name: "r-storm", New: func(uint64) placement.Placer { return baselines.RStorm{} }},
	{Name: "edgeward", New: func(uint64) placement.Placer { return baselines.Edgeward{} }},
}

// Names returns the names that [Find] knows.
func Names() (names []string) {
	for _, n := range all {
		names = append(names, n.Name)
	}
	return names
}

// Find returns the placer of that name, in any letter case.
func Find(name string) (Named, error) {
	for _, n := range all {
		if strings.EqualFold(n.Name, name) {
			return n, nil
		}
	}
	return Named{}, fmt.Errorf("unknown placer %q; choose from %s", name, strings.Join(Names(), ", "))
}

// Limited is New for a placer whose every run ends at the Timeout.
func (n Named) Limited(seed uint64) placement.Placer {
	if n.Timeout == 0 {
		return n.New(seed)
	}
	return limited{n.New(seed), n.Timeout}
}

type limited struct {
	placer  placement.Placer
	timeout time.Duration
}

func (l limited) Place(ctx context.Context, s *placement.State) error {
	ctx, cancel := context.WithTimeout(ctx, l.timeout)
	defer cancel()
	return l.placer.Place(ctx, s)
}
