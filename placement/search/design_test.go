package search_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/internal/fixture"
	"github.com/edgesched/edgesched/placement/scenario"
	"github.com/edgesched/edgesched/placement/search"
	"github.com/edgesched/edgesched/power"
	"github.com/edgesched/edgesched/topology"
)

const ms = time.Millisecond

// shop has slow boxes, fast servers and a card on offer, and two applications whose settings are open.
func shop(seed uint64) fixture.Case {
	random := rand.New(rand.NewPCG(seed, 9))
	around := func(x float64) float64 { return x * (0.5 + random.Float64()) }
	c := fixture.Case{Options: placement.Options{Latency: latency.Queueing{}, Electricity: []topology.Tariff{0, 0.25}[seed%2]}}
	c.Network.Switches = []topology.Switch{{Name: "shop"}, {Name: "center"}}
	c.Network.Links = []topology.Link{{From: "shop", To: "center", Delay: 8 * ms, Bandwidth: 100 * topology.Mbps}}
	box, server, gpu := topology.Price(around(0.05)), topology.Price(around(0.25)), topology.Price(around(0.4))
	for i := range 3 {
		c.Network.Hosts = append(c.Network.Hosts,
			topology.Host{Name: fmt.Sprint("box", i), Switch: "shop", CPU: 4000, Cores: 4, Memory: 8 * topology.GB, Power: power.Linear{Idle: 5, Max: 30}, Price: box})
	}
	c.Network.Hosts = append(c.Network.Hosts,
		topology.Host{Name: "server", Switch: "center", CPU: 24000, Cores: 8, Memory: 64 * topology.GB, Power: power.Linear{Idle: 60, Max: 200}, Price: server},
		topology.Host{
			Name: "gpu", Switch: "center", CPU: 8000, Cores: 4, Memory: 64 * topology.GB, Power: power.Linear{Idle: 60, Max: 200}, Price: gpu,
			Accelerators: []topology.Accelerator{{Kind: "card", Memory: 16 * topology.GB, Power: power.Linear{Idle: 10, Max: 70}}},
		})
	for _, name := range []string{"tills", "doors"} {
		detect := placement.Operator{
			Name: "detect", Work: around(18), WorkOn: map[string]float64{"card": around(1)}, Memory: topology.GB, Spread: 0.3,
			Batch:   placement.Batch{Within: time.Duration(around(40)) * ms, Work: around(25), WorkOn: map[string]float64{"card": around(8)}},
			Choices: placement.Choices{Replicas: []int{1, 2, 4}, Count: []int{1, 4, 16}},
		}
		app := placement.Chain(name, time.Duration(around(250))*ms, placement.Source{Switch: "shop", Rate: around(60), EventSize: 10 * topology.KB},
			placement.Operator{Name: "decode", Work: around(3)}, detect)
		c.Apps = append(c.Apps, app)
	}
	return c
}

// everySetting returns the best rank that search finds when it is given each combination of settings in turn, and that of the first.
func everySetting(tb testing.TB, p *placement.Problem, steps int) (best, first *placement.Result) {
	tb.Helper()
	var settings []placement.Setting
	for _, replicas := range []int{1, 2, 4} {
		for _, count := range []int{1, 4, 16} {
			settings = append(settings, placement.Setting{Replicas: replicas, Count: count})
		}
	}
	for i := range len(settings) * len(settings) {
		var changes []placement.Change
		for app, setting := range []placement.Setting{settings[i%len(settings)], settings[i/len(settings)]} {
			declared := p.Application(placement.ApplicationID(app))
			setting.Within = declared.Operators[1].Batch.Within
			changes = append(changes, placement.Configure(declared.Name, "detect", setting))
		}
		fixed, err := p.Apply(changes...)
		if err != nil {
			tb.Fatal(err)
		}
		result, err := placement.Place(tb.Context(), fixed, search.Placer{KeepSettings: true, Steps: steps})
		if err == nil && (best == nil || result.Compare(best.Score) < 0) {
			best = result
		}
		if i == 0 {
			first = result
		}
	}
	return best, first
}

// chosenWell reports whether search comes within 2% of trying every setting. It must never do worse than the first choices.
func chosenWell(tb testing.TB, seed uint64, steps int) bool {
	tb.Helper()
	p := shop(seed).Problem(tb)
	best, first := everySetting(tb, p, steps)
	got, err := placement.Place(tb.Context(), p, search.Placer{Seed: seed})
	if err != nil {
		tb.Fatal(err)
	}
	if again, err := placement.Evaluate(p, got.Assignments()); err != nil || again.Score != got.Score {
		tb.Errorf("seed %d: its assignments do not give its score: %v", seed, err)
	}
	if first != nil && first.Violations == 0 && (got.Violations > 0 || got.Bill > first.Bill*(1+1e-6)) {
		tb.Errorf("seed %d: got %+v, but the first choices give %+v", seed, got.Score, first.Score)
	}
	return got.Violations < best.Violations || got.Violations == best.Violations && got.Bill <= 1.02*best.Bill
}

func TestSettingsAreChosenWithTheHosts(t *testing.T) {
	fixture.Long(t)
	for seed := range uint64(3) {
		if !chosenWell(t, seed, 1000) {
			t.Errorf("seed %d: trying every setting is over 2%% cheaper", seed)
		}
	}
}

func BenchmarkSettings(b *testing.B) {
	for b.Loop() {
		within := 0.0
		for seed := range uint64(30) {
			if chosenWell(b, 500+seed, 0) {
				within++
			}
		}
		b.ReportMetric(within, "of-30-within-2%")
	}
}

func TestAutomaticReplicasAreCountedForTheCheapHostToo(t *testing.T) {
	c := shop(0)
	c.Apps = []placement.Application{placement.Chain("cam", 100*ms, placement.Source{Switch: "shop", Rate: 60},
		placement.Operator{Name: "detect", Work: 30, WorkOn: map[string]float64{"card": 2}, Replicas: placement.AutoReplicas})}
	got, err := placement.Place(t.Context(), c.Problem(t), search.Placer{})
	// Three replicas would hold. A fourth costs nothing, and gives more headroom.
	if err != nil || got.Violations != 0 || len(got.Assignments()) < 4 || float64(got.Rent-c.Network.Hosts[0].Price) > 1e-9 {
		t.Errorf("got %+v, %v; want at least four replicas on one box", got, err)
	}
}

func TestTooMuchDemandIsRefusedAtOnce(t *testing.T) {
	c := fixture.Generated(t, &scenario.GenerateOptions{})
	p, err := c.Problem(t).Apply(placement.ScaleWork("", 2.5))
	if err != nil {
		t.Fatal(err)
	}
	// With so many steps, a search would never end.
	_, err = placement.Place(t.Context(), p, search.Placer{Steps: 1 << 50})
	if !errors.As(err, new(*placement.FitError)) || !strings.Contains(err.Error(), "% of all hosts' CPU") {
		t.Errorf("got %v", err)
	}
}

// sharing has so many applications, in groups of ten on a box, that share one model in a center.
func sharing(applications int) fixture.Case {
	c := fixture.Case{Options: placement.Options{Latency: latency.Queueing{}, SwitchOffEmptyHosts: true}}
	c.Network.Switches = []topology.Switch{{Name: "center"}}
	for i := range 2 {
		c.Network.Hosts = append(c.Network.Hosts, topology.Host{
			Name: fmt.Sprint("server", i), Switch: "center", CPU: 64000, Cores: 16, Memory: 1e12, Power: power.Linear{Idle: 100, Max: 400},
			Accelerators: []topology.Accelerator{{Kind: "card", Memory: 16 * topology.GB, Power: power.Linear{Idle: 10, Max: 70}}},
		})
	}
	for i := range applications {
		site := fmt.Sprint("site", i/10)
		if i%10 == 0 {
			c.Network.Switches = append(c.Network.Switches, topology.Switch{Name: site})
			c.Network.Links = append(c.Network.Links, topology.Link{From: site, To: "center", Delay: 5 * ms, Bandwidth: 50 * topology.Mbps})
			c.Network.Hosts = append(c.Network.Hosts, topology.Host{Name: site, Switch: site, CPU: 4000, Cores: 4, Memory: 8 * topology.GB, Power: power.Linear{Idle: 5, Max: 25}})
		}
		c.Apps = append(c.Apps, placement.Chain(fmt.Sprint("cam", i), 150*ms, placement.Source{Switch: site, Rate: 5, EventSize: 10 * topology.KB},
			placement.Operator{Name: "decode", Work: 10},
			placement.Operator{Name: "detect", Shared: "model", Accelerator: "card", Work: 0.1, Batch: placement.Batch{Count: 64, Within: 10 * ms, Work: 3}, SizeRatio: 0.01},
			placement.Operator{Name: "alert", Work: 1}))
	}
	return c
}

func TestASharedOperatorIsSearchedAsOne(t *testing.T) {
	got, err := placement.Place(t.Context(), sharing(30).Problem(t), search.Placer{Steps: 30_000})
	if err != nil || got.Violations != 0 || got.Hosts[0].Tenants*got.Hosts[1].Tenants != 0 {
		t.Errorf("got %+v, %v; want one server off", got.Score, err)
	}
}

func BenchmarkSharing(b *testing.B) {
	for _, n := range []int{100, 1000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) { sharing(n).Benchmark(b, search.Placer{}) })
	}
}
