package placement_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/internal/fixture"
	"github.com/edgesched/edgesched/topology"
)

func apply(t *testing.T, p *placement.Problem, changes ...placement.Change) *placement.Problem {
	t.Helper()
	changed, err := p.Apply(changes...)
	if err != nil {
		t.Fatal(err)
	}
	return changed
}

func TestFactorsAreOfTheDeclaredRates(t *testing.T) {
	p := line().Problem(t)
	doubled := apply(t, p, placement.ScaleRates("", 2))
	for want, changed := range map[float64]*placement.Problem{
		300: apply(t, doubled, placement.ScaleRates("cam", 3)),
		400: derive(t, doubled, func(d *placement.Draft) { d.ScaleRates(9); d.ScaleRates(4) }),
		200: derive(t, doubled, nil),
		100: apply(t, apply(t, p, placement.ScaleRates("", 0)), placement.ScaleRates("", 1)),
		0:   apply(t, p, placement.ScaleRates("", 0)),
		600: apply(t, doubled, placement.Deploy(doubled.Application(0)), placement.ScaleRates("", 3)),
	} {
		if got, declared := changed.Operator(1).Rate, changed.Application(0).Sources[0].Rate; got != want || declared != want {
			t.Errorf("the rate is %v, and %v in the description; want %v", got, declared, want)
		}
	}
}

func TestASilentApplicationTakesNothingAndWaitsForNothing(t *testing.T) {
	result, err := placement.Place(t.Context(), lone(0).Problem(t), placement.AELS{})
	if err != nil || result.Applications[0].Latency != 10*ms || result.Power != 3*45 || result.Applications[0].Streams[0].Rate != 0 {
		t.Errorf("got %+v, %v", result, err)
	}
}

func TestFailuresCanBeUndone(t *testing.T) {
	p := line().Problem(t)
	failed := apply(t, p, placement.FailHost("ha"), placement.FailHost("ha"), placement.FailLink("b", "a"), placement.SetDelay("a", "b", 3*ms))
	if top := failed.Topology(); top.NumHosts() != 2 || top.NumLinks() != 1 || failed.Down(0) == nil {
		t.Fatalf("got %+v, and down: %v", top.Spec(), failed.Down(0))
	}
	want := p.Topology().Spec()
	want.Links[0].Delay = 3 * ms
	restored := apply(t, failed, placement.RestoreLink("a", "b"), placement.RestoreHost("ha"))
	if diff := cmp.Diff(want, restored.Topology().Spec()); diff != "" || restored.Down(0) != nil {
		t.Errorf("down: %v; (-want +got):\n%s", restored.Down(0), diff)
	}
}

func TestAChangeThatNamesNothingKnownIsAnError(t *testing.T) {
	misspelt := line().Apps[0]
	misspelt.Operators[0].Pin = "hx"
	for want, change := range map[string]placement.Change{
		"hx fails: the network has no such host":         placement.FailHost("hx"),
		"hx returns: the network has no such host":       placement.RestoreHost("hx"),
		"link a – c fails: the network has no such link": placement.FailLink("a", "c"),
		"can is removed: there is no such application":   placement.Remove("can"),
		"the application has no such source":             placement.MoveSource("cam", "eye", "b"),
		`unknown switch "z"`:                             placement.MoveSource("cam", "source", "z"),
		"the factor must be 0, or positive":              placement.ScaleWork("", -1),
		"the application has no such operator":           placement.Configure("cam", "x", placement.Setting{Replicas: 1}),
		`pinned to the unknown host "hx"`:                placement.Deploy(misspelt),
		`host "ha": the name is used twice`:              placement.AddHost(line().Network.Hosts[0]),
		"there is no such action":                        {},
	} {
		p := line().Problem(t)
		s := placement.NewState(p)
		_, err := p.Apply(change)
		for _, err := range []error{err, s.Apply(placement.ScaleRates("cam", 2), change)} {
			if err == nil || !strings.Contains(err.Error(), want) || s.Problem() != p {
				t.Errorf("got %v; want %s, and nothing changed", err, want)
			}
		}
	}
}

// randomChange returns one for the problem that a case has become.
func randomChange(random *rand.Rand, c fixture.Case, p *placement.Problem) placement.Change {
	app := c.Apps[random.IntN(len(c.Apps))]
	if _, runs := p.FindApplication(app.Name); !runs {
		return placement.Deploy(app)
	}
	host := c.Network.Hosts[random.IntN(len(c.Network.Hosts))].Name
	return []placement.Change{
		placement.Remove(app.Name), placement.Remove(app.Name), placement.Deploy(app),
		placement.ScaleRates(app.Name, []float64{0, 0.5, 1.2}[random.IntN(3)]), placement.ScaleWork("", 0.9),
		placement.MoveSource(app.Name, "sensor", c.Network.Switches[random.IntN(len(c.Network.Switches))].Name),
		placement.Configure(app.Name, "op0", placement.Setting{Replicas: 3 + random.IntN(2)}),
		placement.FailHost(host), placement.RestoreHost(host),
	}[random.IntN(9)]
}

func TestAChangedStateIsTheOneThatWouldBeMadeAfresh(t *testing.T) {
	for seed := range fixture.Seeds(120) {
		size := rich
		size.Workloads, size.Deployments = seed%2 == 0, seed%3 == 0
		c, random := fixture.Random(seed, size), rand.New(rand.NewPCG(seed, 2))
		c.Options.Latency = bothModels[seed%4/2]
		s := placement.NewState(c.Problem(t))
		ids := map[string]placement.ApplicationID{}
		for range 25 {
			_ = placement.AELS{}.Place(t.Context(), s) // What does not fit stays unplaced.
			before := s.Clone()
			earlier, p := before.Rank(), before.Problem()
			for app := range p.Applications() {
				ids[p.Name(app)] = app
			}
			changes := []placement.Change{randomChange(random, c, p), placement.ScaleWork(c.Apps[0].Name, 1)}
			if _, err := p.Apply(changes...); err != nil {
				continue
			}
			for _, change := range changes { // The second meets a problem that the state has to itself.
				if err := s.Apply(change); err != nil {
					t.Fatalf("seed %d: %v", seed, err)
				}
			}
			checkAgainstAfresh(t, fmt.Sprintf("seed %d, %v", seed, changes[0]), s, ids)
			if before.Rank() != earlier {
				t.Fatalf("seed %d: %v changed a clone", seed, changes[0])
			}
			clear(ids)
		}
	}
}

func checkAgainstAfresh(t *testing.T, when string, s *placement.State, ids map[string]placement.ApplicationID) {
	t.Helper()
	p := s.Problem()
	afresh := derive(t, p, nil).Carry(s.Assignments())
	if slices.ContainsFunc(slices.Collect(afresh.Problem().Applications()), func(app placement.ApplicationID) bool {
		own, _ := p.FindApplication(afresh.Problem().Name(app))
		return afresh.Problem().Down(app) != nil && p.Down(own) == nil
	}) {
		if s.Valid() {
			t.Fatalf("%s: pins do not fit, but the state is valid", when)
		}
		return
	}
	for app := range p.Applications() {
		other, _ := afresh.Problem().FindApplication(p.Name(app))
		id, ran := ids[p.Name(app)]
		if got, want := s.Latency(app), afresh.Latency(other); got != want || ran && id != app {
			t.Fatalf("%s: %s has the ID %d (was %d) and takes %v; want %v", when, p.Name(app), app, id, got, want)
		}
	}
	if s.Rank() != afresh.Rank() || s.Valid() != afresh.Valid() || (s.Check() == nil) != (afresh.Check() == nil) {
		t.Fatalf("%s: got %+v, valid: %v; want %+v, %v", when, s.Rank(), s.Valid(), afresh.Rank(), afresh.Valid())
	}
}

func TestOtherReplicasTakeOver(t *testing.T) {
	c := lone(100)
	c.Network.Hosts[1].Switch, c.Network.Hosts[2].Switch = "a", "a"
	c.Apps[0].Operators[0].Replicas = 3
	s := stateOn(t, c, 0, 1, 2)
	for _, want := range []struct {
		lost    placement.OperatorID
		latency time.Duration
	}{{0, 15 * ms}, {2, latency.Never}} { // Two replicas get 50/s each, and one cannot keep up.
		s.Unassign(want.lost)
		running, err := s.Failover()
		if err != nil || running.Latency(0) != want.latency {
			t.Errorf("without replica %d: got %v, %v; want %v", want.lost, running.Latency(0), err, want.latency)
		}
	}
}

func TestAPlacementTravelsWithItsSettings(t *testing.T) {
	c := lone(100)
	c.Apps[0].Operators[0].Choices = placement.Choices{Replicas: []int{1, 2}, Count: []int{1, 8}}
	p, chosen := c.Problem(t), placement.Setting{Replicas: 2, Count: 8}
	result, err := placement.Place(t.Context(), apply(t, p, placement.Configure("cam", "detect", chosen)), placement.AELS{})
	if err != nil {
		t.Fatal(err)
	}
	assignments := result.Assignments()
	if again, err := placement.Evaluate(p, assignments); err != nil || !cmp.Equal(again, result) || assignments[1].Setting != chosen || p.NumOperators() != 1 {
		t.Errorf("got %+v, %v; want %+v", again, err, result)
	}
	assignments[0].Setting.Count, assignments[1].Setting.Count = 4, 4
	if _, err := placement.Evaluate(p, assignments); err == nil || !strings.Contains(err.Error(), "which its choices do not allow") {
		t.Errorf("got %v", err)
	}
	if got := p.Carry(assignments).Assignments()[1].Setting; got != (placement.Setting{Replicas: 2, Count: 1}) {
		t.Errorf("carried %v; want the replicas, and the first count", got)
	}
}

func TestAHostOnOfferCostsNothingUntilItIsBought(t *testing.T) {
	c := lone(50)
	c.Network.Hosts[0].Price, c.Network.Hosts[1].Price, c.Network.Hosts[2].Price = 0.01, 5, 1
	for want, changes := range map[placement.Score][]placement.Change{
		{Power: 160.5, Bill: topology.Price(0.01)}: nil,
		{Power: 205.5, Bill: topology.Price(5.01)}: {placement.BuyHost("hb")},
	} {
		if got := apply(t, c.Problem(t), changes...).Carry(on(c, "ha")).Score(); got.Power != want.Power || !near(got.Bill, want.Bill) {
			t.Errorf("%v: got %+v; want %+v", changes, got, want)
		}
	}
}
