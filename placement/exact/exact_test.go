package exact_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/exact"
	"github.com/edgesched/edgesched/placement/internal/fixture"
	"github.com/edgesched/edgesched/placement/placementtest"
	"github.com/edgesched/edgesched/placement/search"
	"github.com/edgesched/edgesched/power"
)

// unaided starts from a poor placement, so that the tree has to find the best.
var unaided = exact.Placer{Search: search.Placer{Steps: 1}}

// smallProblem has replicas and rules from this seed on.
const firstWithRules = 600

// From this seed on, it also has hot replicas, rules for single ones, and applications that are down.
const firstUneven = 750

func smallProblem(t *testing.T, seed uint64) *placement.Problem {
	if seed >= firstUneven {
		return fixture.Uneven(t, fixture.Random(seed, fixture.Size{Switches: 4, Hosts: 3, Apps: 2, Operators: 3, Rules: true}), seed)
	}
	if seed >= firstWithRules {
		return fixture.Random(seed, fixture.Size{Switches: 4, Hosts: 3, Apps: 1 + int(seed%2), Operators: 4 - int(seed%2)*2, Rules: true}).Problem(t)
	}
	sizes := []fixture.Size{
		{Switches: 5, Hosts: 4, Apps: 2, Operators: 5},
		{Switches: 3, Hosts: 3, Apps: 3, Operators: 4},
		{Switches: 8, Hosts: 5, Apps: 3, Operators: 3, ChainsOnly: true},
		{Switches: 6, Hosts: 5, Apps: 1, Operators: 7},
		{Switches: 4, Hosts: 3, Apps: 5, Operators: 2},
		{Switches: 3, Hosts: 2, Apps: 3, Operators: 4},
	}
	return fixture.Random(seed, sizes[seed%6]).Problem(t)
}

func TestConforms(t *testing.T) {
	if err := placementtest.Check(exact.Placer{}); err != nil {
		t.Error(err)
	}
}

func TestEqualsBruteForce(t *testing.T) {
	fixture.Long(t)
	var infeasible, improved, violated int
	for seed := range uint64(firstUneven + 80) {
		p := smallProblem(t, seed)
		want, feasible := fixture.Optimum(p)
		got, err := unaided.Solve(t.Context(), p)
		if !feasible {
			if fit := new(*placement.FitError); !errors.Is(err, exact.ErrInfeasible) || !errors.As(err, fit) {
				t.Errorf("seed %d: nothing fits, but got %v", seed, err)
			}
			infeasible++
			continue
		}
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		if score := got.Result.Score; !got.Proven || got.Bound != score || score.Violations != want.Violations || math.Abs(float64(score.Power-want.Power)) > 2e-6 {
			t.Errorf("seed %d: got %+v, proven %v, bound %+v; want %+v", seed, score, got.Proven, got.Bound, want)
		}
		if start, err := placement.Place(t.Context(), p, unaided.Search); err != nil || start.Compare(want) > 0 {
			improved++
		}
		violated += min(1, want.Violations)
	}
	if infeasible < 20 || improved < 200 || violated < 100 {
		t.Errorf("the problems are too tame: %d infeasible, %d improved, %d with violations", infeasible, improved, violated)
	}
}

// A fuse is a context that ends once it has been asked so many times.
type fuse struct {
	context.Context
	left atomic.Int64
}

func (f *fuse) Err() error {
	if f.left.Add(-1) < 0 {
		return context.Canceled
	}
	return nil
}

func TestBoundHoldsWhereverItIsStopped(t *testing.T) {
	fixture.Long(t)
	unproven := 0
	for seed := range uint64(100) {
		p := smallProblem(t, seed)
		optimum, feasible := fixture.Optimum(p)
		for length := int64(1); ; length += 1 + length/4 {
			ctx := &fuse{Context: t.Context()}
			ctx.left.Store(length)
			got, err := unaided.Solve(ctx, p)
			if errors.Is(err, context.Canceled) {
				continue
			}
			if errors.Is(err, exact.ErrInfeasible) && !feasible {
				break
			}
			if err != nil {
				t.Fatalf("seed %d, stopped at %d: %v", seed, length, err)
			}
			if optimum.Power += 2e-6; got.Bound.Compare(optimum) > 0 {
				t.Fatalf("seed %d, stopped at %d: the bound %+v passes the optimum %+v", seed, length, got.Bound, optimum)
			}
			if optimum.Power -= 2e-6; got.Proven {
				break
			}
			unproven++
		}
	}
	if unproven < 500 {
		t.Errorf("only %d runs were stopped with a placement", unproven)
	}
}

type slower struct{ latency.Paper }

type flat struct{}

func (flat) Power(float64) power.Watts { return 1 }

func TestRefusesWhatItsBoundsDoNotCover(t *testing.T) {
	dip, err := power.NewTable(power.Point{Power: 10}, power.Point{Utilization: 0.5, Power: 5}, power.Point{Utilization: 1, Power: 20})
	if err != nil {
		t.Fatal(err)
	}
	for want, spoil := range map[string]func(*fixture.Case, *exact.Placer){
		"latency model exact_test.slower":  func(c *fixture.Case, _ *exact.Placer) { c.Options.Latency = slower{} },
		"the exact_test.flat of host h1":   func(c *fixture.Case, _ *exact.Placer) { c.Network.Hosts[1].Power = flat{} },
		"host h1 falls at utilization 0.5": func(c *fixture.Case, _ *exact.Placer) { c.Network.Hosts[1].Power = dip },
		"latency model latency.Queueing":   func(c *fixture.Case, _ *exact.Placer) { c.Options.Latency = latency.Queueing{} },
		"a price, which the host h0":       func(c *fixture.Case, _ *exact.Placer) { c.Network.Hosts[0].Price = 1 },
		"a fee":                            func(c *fixture.Case, _ *exact.Placer) { c.Network.Links[0].ReverseFee = 1 },
		"a shared operator":                func(c *fixture.Case, _ *exact.Placer) { c.Apps[0].Operators[0].Shared = "s" },
		"a reply": func(c *fixture.Case, _ *exact.Placer) {
			c.Apps[0].Streams = append(c.Apps[0].Streams, placement.Stream{From: "op0", To: "sensor"})
		},
		"a price of electricity":                   func(c *fixture.Case, _ *exact.Placer) { c.Options.Electricity = 0.3 },
		"energy, which the link from s1 to s0 has": func(c *fixture.Case, _ *exact.Placer) { c.Network.Links[0].Energy = 1e-9 },
		"work_on, which app0/op0 has": func(c *fixture.Case, _ *exact.Placer) {
			c.Network.Hosts[0].Kind, c.Apps[0].Operators[0].WorkOn = "gpu", map[string]float64{"gpu": 0.1}
		},
		"a margin": func(c *fixture.Case, _ *exact.Placer) { c.Options.Margin.Rate = 0.1 },
		"a batch's work, which app0/op0 has": func(c *fixture.Case, _ *exact.Placer) {
			c.Apps[0].Operators[0].Batch = placement.Batch{Count: 2, Within: time.Second, Work: 0.1}
		},
		"watts, and takes no ViolationPrice": func(_ *fixture.Case, pl *exact.Placer) { pl.Search.ViolationPrice = 5 },
	} {
		c, placer := fixture.Random(1, fixture.Size{Switches: 2, Hosts: 2, Apps: 1, Operators: 2}), exact.Placer{}
		spoil(&c, &placer)
		if _, err := placer.Solve(t.Context(), c.Problem(t)); !errors.Is(err, exact.ErrUnsupported) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v; want %q", err, want)
		}
	}
}

func TestProvesThePapersScenario(t *testing.T) {
	fixture.Long(t)
	got, err := exact.Placer{}.Solve(t.Context(), fixture.Paper(t).Problem(t))
	if err != nil {
		t.Fatal(err)
	}
	if !got.Proven || got.Bound.Violations != 0 || fmt.Sprintf("%.2f", got.Bound.Power) != "8258.64" {
		t.Errorf("proven %v, bound %+v", got.Proven, got.Bound)
	}
}
