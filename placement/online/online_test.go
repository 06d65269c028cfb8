package online_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/internal/fixture"
	"github.com/edgesched/edgesched/placement/online"
	"github.com/edgesched/edgesched/placement/search"
	"github.com/edgesched/edgesched/power"
	"github.com/edgesched/edgesched/topology"
)

func host(name, at string) topology.Host {
	return topology.Host{Name: name, Switch: at, CPU: 1000, Memory: topology.GB, Power: power.Linear{Idle: 10, Max: 110}}
}

// app takes so many percent of a host, from the switch a.
func app(name string, percent float64, pin string) placement.Application {
	return placement.Chain(name, 50*time.Millisecond, placement.Source{Switch: "a", Rate: percent}, placement.Operator{Name: "op", Work: 10, Pin: pin})
}

// start has the hosts A and B, 5 ms apart, an island without any, and two applications on A.
func start(t *testing.T, placer placement.Placer, options *online.Options) *online.System {
	t.Helper()
	c := fixture.Case{
		Network: topology.Spec{
			Switches: []topology.Switch{{Name: "a"}, {Name: "b"}, {Name: "island"}},
			Links:    []topology.Link{{From: "a", To: "b", Delay: 5 * time.Millisecond, Bandwidth: topology.Gbps}},
			Hosts:    []topology.Host{host("A", "a"), host("B", "b")},
		},
		Apps: []placement.Application{app("one", 30, ""), app("two", 30, "")}, Options: placement.Options{Latency: latency.Queueing{}},
	}
	running := []placement.Assignment{{Application: "one", Operator: "op", Host: "A"}, {Application: "two", Operator: "op", Host: "A"}}
	system, err := online.Resume(t.Context(), c.Problem(t), running, placer, options)
	if err != nil {
		t.Fatal(err)
	}
	return system
}

func describe(o online.Outcome, s *placement.State) string {
	var words []string
	for _, name := range o.Admitted {
		words = append(words, "+"+name)
	}
	for _, r := range o.Rejected {
		words = append(words, "rejected "+r.Application)
	}
	for _, r := range o.Evicted {
		words = append(words, "evicted "+r.Application)
	}
	for _, m := range o.Moves {
		words = append(words, m.Application+" "+m.From+">"+m.To)
	}
	return fmt.Sprint(words, s.Assignments())
}

func TestOutcomes(t *testing.T) {
	type changes = []placement.Change
	const both = "{one op A} {two op A}"
	for want, step := range map[string]changes{
		"[+new] [" + both + " {new op B}]":                    {placement.Deploy(app("new", 50, ""))},
		"[+x +z rejected y] [" + both + " {x op B} {z op A}]": {placement.Deploy(app("x", 60, "")), placement.Deploy(app("y", 60, "")), placement.Deploy(app("z", 40, ""))},
		"[rejected pinned] [" + both + "]":                    {placement.Deploy(app("pinned", 50, "A"))},
		"[rejected one] [" + both + "]":                       {placement.Deploy(app("one", 500, ""))},
		"[+late] [{late op A} {two op A}]":                    {placement.Remove("one"), placement.Deploy(app("late", 70, "A"))},
		"[one A>B two A>B] [{one op B} {two op B}]":           {placement.FailHost("A")},
		"[one A>B] [{one op B} {two op A}]":                   {placement.ScaleRates("one", 3)},
		"[evicted one] [{two op A}]":                          {placement.MoveSource("one", "source", "island")},
		"[one A>C] [{one op C} {two op A}]":                   {placement.AddHost(host("C", "island")), placement.MoveSource("one", "source", "island")},
		"[evicted two one A>B] [{one op B}]":                  {placement.ScaleRates("", 2), placement.FailHost("A")},
		"[] [" + both + "]":                                   {placement.ScaleRates("one", 0), placement.MoveSource("two", "source", "b")},
	} {
		system := start(t, placement.StormLA{}, nil)
		outcome, err := system.Apply(t.Context(), step...)
		if got := describe(outcome, system.State()); err != nil || got != want || system.State().Check() != nil {
			t.Errorf("%v: got %s, %v; want %s", step, got, err, want)
		}
	}
}

func TestARejectionHasItsReasonAndIsNoViolation(t *testing.T) {
	system := start(t, placement.StormLA{}, &online.Options{KeepSLAs: true})
	outcome, err := system.Apply(t.Context(), placement.Deploy(app("large", 101, "")), placement.Deploy(app("crowding", 38, "A")), placement.Deploy(app("small", 1, "")))
	if err != nil || len(outcome.Rejected) != 2 {
		t.Fatalf("got %+v, %v", outcome, err)
	}
	if !errors.As(outcome.Rejected[0].Reason, new(*placement.FitError)) || !errors.Is(outcome.Rejected[1].Reason, online.ErrSLA) {
		t.Errorf("got %+v", outcome.Rejected)
	}
	if totals := system.Totals(); totals.Acceptance() != 1.0/3 || system.State().Score().Violations != 0 {
		t.Errorf("got %+v, and %+v", totals, system.State().Score())
	}
}

type placerFunc func(*placement.State) error

func (f placerFunc) Place(_ context.Context, s *placement.State) error { return f(s) }

func TestAFaultLeavesTheSystemAsItWas(t *testing.T) {
	arrival := []placement.Change{placement.Remove("two"), placement.Deploy(app("new", 1, ""))}
	for want, test := range map[string]struct {
		placer  placerFunc
		changes []placement.Change
	}{
		"no such application":  {nil, []placement.Change{placement.Remove("one"), placement.Remove("three")}},
		"it panicked: oops":    {func(s *placement.State) error { s.Assign(0, 1); panic("oops") }, arrival},
		"the placer: no":       {func(*placement.State) error { return errors.New("no") }, arrival},
		"new/op is not placed": {func(*placement.State) error { return nil }, arrival},
		"it moved one/op":      {func(s *placement.State) error { s.Assign(0, 1); s.Assign(1, 1); return nil }, arrival},
	} {
		system := start(t, test.placer, nil)
		before := system.State().Assignments()
		if _, err := system.Apply(t.Context(), test.changes...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v; want %s", err, want)
		}
		if _, runs := system.Find("two"); !runs || !slices.Equal(system.State().Assignments(), before) {
			t.Errorf("after %q, the placement is %v", want, system.State().Assignments())
		}
	}
}

func TestTheStateIsAlwaysValidAndOnlyTheDisplacedMove(t *testing.T) {
	placers := []placement.Placer{placement.Lapse{}, placement.AELS{}, placement.Storm{}, search.Placer{Steps: 200}}
	for seed := range fixture.Seeds(60) {
		c := fixture.Random(seed, fixture.Size{Switches: 6, Hosts: 5, Apps: 6, Operators: 3, Rules: true, Costs: true, Workloads: seed%3 == 0, Deployments: seed%2 == 0})
		c.Options.Latency = latency.Queueing{}
		apps, random := c.Apps, rand.New(rand.NewPCG(seed, 0))
		c.Apps = nil
		system, err := online.New(t.Context(), c.Problem(t), placers[seed%4], nil)
		if err != nil {
			t.Fatal(err)
		}
		ids := map[string]placement.ApplicationID{}
		for range 40 {
			app, host := apps[random.IntN(len(apps))], c.Network.Hosts[random.IntN(5)].Name
			change := placement.Deploy(app)
			if _, runs := system.Find(app.Name); runs {
				change = []placement.Change{
					placement.Remove(app.Name), placement.ScaleRates(app.Name, 2*random.Float64()), placement.FailHost(host), placement.RestoreHost(host),
					placement.MoveSource(app.Name, "sensor", c.Network.Switches[random.IntN(len(c.Network.Switches))].Name),
				}[random.IntN(5)]
			}
			before := system.State().Assignments()
			outcome, err := system.Apply(t.Context(), change)
			if _, invalid := system.State().Result(); err != nil || invalid != nil {
				t.Fatalf("seed %d, %v: %v, %v", seed, change, err, invalid)
			}
			checkMoves(t, before, system.State(), outcome)
			for _, app := range apps {
				id, runs := system.Find(app.Name)
				if old, ran := ids[app.Name]; runs && (ran && id != old || system.State().Problem().Name(id) != app.Name) {
					t.Fatalf("seed %d, %v: %s has the ID %d, and had %d", seed, change, app.Name, id, old)
				}
				if ids[app.Name] = id; !runs {
					delete(ids, app.Name)
				}
			}
		}
	}
}

func checkMoves(t *testing.T, before []placement.Assignment, after *placement.State, outcome online.Outcome) {
	t.Helper()
	for _, was := range before {
		op, stays := after.Problem().Successor(was.Application, was.Operator)
		if !stays {
			continue
		}
		host, _ := after.Host(op)
		listed := slices.ContainsFunc(outcome.Moves, func(m online.Move) bool { return m.Application == was.Application && m.From == was.Host })
		if after.Problem().Topology().Host(host).Name != was.Host && !listed {
			t.Fatalf("%v moved, but the outcome is %+v", was, outcome)
		}
	}
}
