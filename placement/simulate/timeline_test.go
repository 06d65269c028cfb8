package simulate_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/internal/fixture"
	"github.com/edgesched/edgesched/placement/simulate"
	"github.com/edgesched/edgesched/topology"
)

type changes = map[time.Duration][]placement.Change

const step = 10 * time.Second

func play(t *testing.T, c fixture.Case, hosts string, timeline simulate.Timeline) *simulate.History {
	t.Helper()
	p := c.Problem(t)
	h, err := simulate.Play(t.Context(), p, on(p, hosts), &timeline)
	if err != nil {
		t.Fatal(err)
	}
	return h
}

type controller func(simulate.Observation) ([]placement.Assignment, error)

func (c controller) Control(_ context.Context, seen simulate.Observation) ([]placement.Assignment, error) {
	return c(seen)
}

// Each case has one change after a step, and undoes it after another.
func TestChanges(t *testing.T) {
	app := periodic(single("app", 50, 1000, 1)) // On C, it takes 1 + 4 + 1 ms.
	pinned := periodic(single("app", 50, 1000, 1))
	pinned.Operators[0].Pin = "C"
	heavier := periodic(single("app", 50, 1000, 5))
	detour := line(app)
	detour.Network.Links = append(detour.Network.Links, topology.Link{From: "a", To: "c", Delay: 9 * ms, Bandwidth: 8e6})
	for _, tt := range []struct {
		c          fixture.Case
		do, undo   placement.Change
		latency    time.Duration
		done, lost int64
		watts      float64
		down       bool
	}{
		{line(app), placement.ScaleRates("app", 2), placement.ScaleRates("app", 1), 6 * ms, 1000, 0, 40, false},
		{line(app), placement.MoveSource("app", "source", "b"), placement.MoveSource("app", "source", "a"), 4 * ms, 500, 0, 35, false},
		{line(app), placement.Deploy(heavier), placement.Deploy(app), 10 * ms, 500, 0, 55, false},
		{line(app), placement.FailHost("A"), placement.RestoreHost("A"), 6 * ms, 500, 0, 25, false},
		{line(app), placement.FailHost("C"), placement.RestoreHost("C"), latency.Never, 0, 500, 20, false},
		{line(pinned), placement.FailHost("C"), placement.RestoreHost("C"), latency.Never, 0, 500, 20, true},
		{line(app), placement.FailLink("c", "b"), placement.RestoreLink("b", "c"), latency.Never, 0, 500, 30, false},
		{line(pinned), placement.FailLink("a", "b"), placement.RestoreLink("a", "b"), latency.Never, 0, 500, 30, true},
		{line(app), placement.ScaleRates("", 2), placement.ScaleRates("", 1), 6 * ms, 1000, 0, 40, false},
		{line(app), placement.SetBandwidth("b", "a", 1e6), placement.SetBandwidth("a", "b", 8e6), 13 * ms, 500, 0, 35, false},
		{line(app), placement.SetDelay("b", "c", 12*ms), placement.SetDelay("b", "c", 2*ms), 16 * ms, 500, 0, 35, false},
		{detour, placement.SetDelay("b", "c", 12*ms), placement.SetDelay("b", "c", 2*ms), 11 * ms, 500, 0, 35, false},
		{detour, placement.FailLink("a", "b"), placement.RestoreLink("a", "b"), 11 * ms, 500, 0, 35, false},
	} {
		t.Run(tt.do.String(), func(t *testing.T) {
			h := play(t, tt.c, "C", simulate.Timeline{Duration: 3 * step, Changes: changes{step: {tt.do}, 2 * step: {tt.undo}}})
			got := h.Steps[1].Applications[0]
			near(t, "latency", got.Latency, tt.latency, 0.01)
			near(t, "events, finished or lost,", got.Events+got.Lost, tt.done+tt.lost, 0.01)
			near(t, "power", float64(h.Steps[1].Power), tt.watts, 0.002)
			near(t, "energy", h.Energy, 10*(35+tt.watts+35), 0.002)
			if got.Lost < tt.lost-5 || got.Lost > tt.lost+5 || (got.Down != nil) != tt.down || h.Moves != 0 {
				t.Errorf("%d moves, and %+v; want %d lost, and down: %v", h.Moves, got, tt.lost, tt.down)
			}
			for _, i := range []int{0, 2} {
				near(t, fmt.Sprint("latency in step ", i), h.Steps[i].Applications[0].Latency, 6*ms, 0.01)
			}
		})
	}
}

func TestAnApplicationThatIsDownLeavesTheOthersRunning(t *testing.T) {
	var apps []placement.Application
	for i := range 7 {
		apps = append(apps, single(fmt.Sprint("app", i), 5, 1, 1))
		apps[i].Operators[0].Pin = "ABCAACA"[i:][:1]
	}
	h := play(t, line(apps...), "ABCAACA", simulate.Timeline{Duration: step, Changes: changes{0: {placement.FailHost("C")}}})
	for i, app := range h.Steps[0].Applications {
		if down := i == 2 || i == 5; app.Name != apps[i].Name || (app.Down != nil) != down || app.Held == down {
			t.Errorf("application %d: %+v", i, app)
		}
	}
	near(t, "the share of SLAs held", h.Held, 5.0/7, 1e-9)
}

func TestAnApplicationOutlivesTheLastHostOfAKind(t *testing.T) {
	c := line(periodic(single("app", 50, 1, 10)))
	c.Network.Hosts[0].Kind, c.Apps[0].Operators[0].WorkOn = "gpu", map[string]float64{"gpu": 1}
	h := play(t, c, "B", simulate.Timeline{
		Duration: 3 * step, Changes: changes{0: {placement.FailHost("A")}, step: {placement.RestoreHost("A")}},
		Controller: controller(func(seen simulate.Observation) ([]placement.Assignment, error) {
			if seen.Measured.End < 2*step {
				return nil, nil
			}
			return on(seen.Problem, "A"), nil
		}),
	})
	for i, want := range []time.Duration{12 * ms, 12 * ms, ms} {
		near(t, fmt.Sprint("latency in step ", i), h.Steps[i].Applications[0].Latency, want, 0.03)
	}
}

func TestABacklogBuildsAndDrains(t *testing.T) {
	for _, tt := range []struct {
		app   placement.Application
		queue func(*simulate.Result) simulate.QueueResult
	}{
		{single("app", 50, 1, 10), func(r *simulate.Result) simulate.QueueResult { return r.Operators[0] }},
		{single("app", 50, 10_000, 1), func(r *simulate.Result) simulate.QueueResult { return r.Lanes[0] }},
	} {
		h := play(t, line(periodic(tt.app)), "B", simulate.Timeline{
			Duration: 3 * step, Changes: changes{0: {placement.ScaleRates("app", 3)}, step: {placement.ScaleRates("app", 1)}},
		})
		for i, want := range []simulate.QueueResult{{Utilization: 1, Waiting: 250}, {Utilization: 1, Waiting: 250}, {Utilization: 0.5}} {
			got := tt.queue(h.Steps[i])
			near(t, fmt.Sprint("utilization in step ", i), got.Utilization, want.Utilization, 0.02)
			near(t, fmt.Sprint("one more than the queue in step ", i), got.Waiting+1, want.Waiting+1, 0.03)
		}
		if near(t, "the share of SLAs held", h.Held, 1.0/3, 1e-9); h.Lost != 0 {
			t.Errorf("%d events are lost", h.Lost)
		}
	}
}

func TestAMovedOperatorPauses(t *testing.T) {
	app := periodic(single("app", 50, 1, 0.001))
	app.Operators[0].Memory = 3e6
	h := play(t, line(app), "A", simulate.Timeline{Duration: 3 * step, Controller: controller(func(seen simulate.Observation) ([]placement.Assignment, error) {
		return on(seen.Problem, "C"), nil
	})})
	want := []simulate.Move{{Application: "app", Operator: "op", From: "A", To: "C", Pause: 3_004_150_008}}
	if diff := cmp.Diff(want, h.Steps[1].Moves); diff != "" || h.Moves != 1 || h.Lost != 0 {
		t.Errorf("%d moves and %d lost; the moves (-want +got):\n%s", h.Moves, h.Lost, diff)
	}
	near(t, "the mean during the move", h.Steps[1].Applications[0].Mean, 1500*ms*3/10+4*ms, 0.02)
	near(t, "the mean after it", h.Steps[2].Applications[0].Mean, 4*ms, 0.01)
}

func TestAFailedHostLosesItsQueue(t *testing.T) {
	p := line(periodic(single("app", 200, 1, 10))).Problem(t)
	s, err := simulate.New(p, on(p, "A"), 1)
	if err != nil {
		t.Fatal(err)
	}
	_, err = s.Advance(t.Context(), step)
	if err = errors.Join(err, s.Apply(placement.FailHost("A")), s.Place(on(p, "B"))); err != nil {
		t.Fatal(err)
	}
	r, err := s.Advance(t.Context(), step)
	if err != nil {
		t.Fatal(err)
	}
	near(t, "lost", r.Applications[0].Lost, 1000, 0.01)
	if diff := cmp.Diff([]simulate.Move{{Application: "app", Operator: "op", From: "A", To: "B"}}, r.Moves); diff != "" {
		t.Error(diff)
	}
}

func TestApplicationsComeAndGo(t *testing.T) {
	h := play(t, line(single("old", 5, 1, 1)), "A", simulate.Timeline{
		Duration: 35 * time.Second,
		Changes:  changes{5 * time.Second: {placement.Deploy(single("new", 5, 1, 1))}, 25 * time.Second: {placement.Remove("old")}},
		Controller: controller(func(seen simulate.Observation) ([]placement.Assignment, error) {
			return on(seen.Problem, "A"), nil
		}),
	})
	var got []string
	for _, r := range h.Steps {
		for _, app := range r.Applications {
			got = append(got, fmt.Sprint(r.End, " ", app.Name, " ", app.Held))
		}
	}
	want := []string{"5s old true", "15s old true", "15s new false", "25s old true", "25s new true", "35s new true"}
	if diff := cmp.Diff(want, got); diff != "" || h.Moves != 0 {
		t.Errorf("%d moves; (-want +got):\n%s", h.Moves, diff)
	}
}

func TestANewReplicaStartsBesideTheLast(t *testing.T) {
	c := line(single("app", 50, 1, 5))
	c.Apps[0].Operators[0].Replicas, c.Options.Latency = placement.AutoReplicas, latency.Queueing{}
	c.Network.Hosts[1].CPU, c.Network.Hosts[1].Cores = 4000, 4
	h := play(t, c, "B", simulate.Timeline{Duration: 2 * step, Changes: changes{step: {placement.ScaleRates("app", 8)}}})
	if r := h.Steps[1]; len(r.Operators) != 3 || h.Held != 1 || h.Moves != 0 {
		t.Errorf("want three replicas that keep the SLA, and no moves; got %+v", r)
	}
}

// Whatever happens, an event is finished or lost, and a second run is the same.
func TestRandomTimelines(t *testing.T) {
	for seed := range fixture.Seeds(24) {
		c := fixture.Random(seed, fixture.Size{Switches: 5, Hosts: 6, Apps: 3, Operators: 4})
		probe := periodic(single("probe", 100, 1000, 1e-3))
		probe.Sources[0].Switch, probe.Operators[0].Memory = c.Network.Switches[0].Name, 1e6
		c.Apps = append(c.Apps, probe, holder("holder", c.Network.Switches[1].Name, seed))
		first, second := playAtRandom(t, c, seed), playAtRandom(t, c, seed)
		sameError := cmp.Comparer(func(a, b error) bool { return fmt.Sprint(a) == fmt.Sprint(b) })
		if diff := cmp.Diff(first, second, sameError); diff != "" {
			t.Fatalf("seed %d: two runs differ:\n%s", seed, diff)
		}
		for _, app := range first.Applications[3:] {
			near(t, fmt.Sprint("seed ", seed, ": the events of ", app.Name), app.Events+app.Lost, 1000, 0.01)
		}
	}
}

// holder returns a chain that has a buffer, a batch or a window for each low bit of a number.
func holder(name, at string, bits uint64) placement.Application {
	app := placement.Chain(name, time.Second, placement.Source{Switch: at, Rate: 100, EventSize: 1000, Periodic: true},
		placement.Operator{Name: "first", Work: 0.1, Spread: 1, Memory: 1e6}, placement.Operator{Name: "second", Work: 0.1, Replicas: 2})
	if bits&1 != 0 {
		app.Buffer = placement.Buffer{Every: 20 * ms, Size: 2000}
	}
	if bits&2 != 0 {
		app.Operators[0].Batch = placement.Batch{Count: 4, Within: 25 * ms, Work: 1}
	}
	if bits&4 != 0 {
		app.Operators[0].Window, app.Operators[1].Window = 30*ms, 20*ms
	}
	return app
}

func playAtRandom(t *testing.T, c fixture.Case, seed uint64) *simulate.History {
	t.Helper()
	random := rand.New(rand.NewPCG(seed, 2))
	scatter := func(p *placement.Problem) []placement.Assignment {
		all := on(p, "?")
		for i := range all {
			all[i].Host = p.Topology().Host(topology.HostID(random.IntN(p.Topology().NumHosts()))).Name
		}
		return all
	}
	timeline := simulate.Timeline{Seed: seed, Duration: step, Step: 500 * ms, Changes: changes{}}
	for range 18 {
		host, link := c.Network.Hosts[1+random.IntN(5)].Name, c.Network.Links[random.IntN(len(c.Network.Links))]
		app := c.Apps[random.IntN(3)]
		at := time.Duration(random.IntN(9000)) * ms
		timeline.Changes[at] = append(timeline.Changes[at], []placement.Change{
			placement.FailHost(host), placement.RestoreHost(host), placement.FailLink(link.From, link.To), placement.RestoreLink(link.From, link.To),
			placement.ScaleRates(app.Name, 0.1+2*random.Float64()), placement.MoveSource(app.Name, app.Sources[0].Name, link.To),
			placement.SetBandwidth(link.From, link.To, link.Bandwidth/10), placement.SetDelay(link.From, link.To, link.Delay/2),
			placement.Deploy(holder("holder", link.To, random.Uint64())),
		}[random.IntN(9)])
	}
	// In the end the links are clear and nothing has a host, so that no event is under way.
	for _, app := range c.Apps[:3] {
		timeline.Changes[9*time.Second] = append(timeline.Changes[9*time.Second], placement.Remove(app.Name))
	}
	timeline.Controller = controller(func(seen simulate.Observation) ([]placement.Assignment, error) {
		all := scatter(seen.Problem)
		if seen.Measured.End >= 9*time.Second {
			all = []placement.Assignment{}
		}
		if len(seen.Earlier) > 0 && seen.Earlier[len(seen.Earlier)-1].End != seen.Measured.Start {
			t.Errorf("the earlier steps do not lead up to %v", seen.Measured.Start)
		}
		return all, nil
	})
	p := c.Problem(t)
	h, err := simulate.Play(t.Context(), p, scatter(p), &timeline)
	if err != nil {
		t.Fatal(err)
	}
	return h
}

func TestTimelineMistakes(t *testing.T) {
	p := line(single("app", 1, 1, 1)).Problem(t)
	at := func(c placement.Change) simulate.Timeline { return simulate.Timeline{Changes: changes{step: {c}}} }
	for want, timeline := range map[string]simulate.Timeline{
		"at 10s: simulate: Z fails: the network has no such host": at(placement.FailHost("Z")),
		"link a – c returns: the network has no such link":        at(placement.RestoreLink("a", "c")),
		"cam is removed: there is no such application":            at(placement.Remove("cam")),
		"must be 0, or positive and finite":                       at(placement.ScaleRates("app", -1)),
		"the bandwidth must be positive":                          at(placement.SetBandwidth("a", "b", 0)),
		"link a – b takes -1ms":                                   at(placement.SetDelay("a", "b", -ms)),
		"no such source":                                          at(placement.MoveSource("app", "op", "a")),
		`unknown switch "z"`:                                      at(placement.MoveSource("app", "source", "z")),
		`application "bad"`:                                       at(placement.Deploy(single("bad", -1, 1, 1))),
		"no such action":                                          at(placement.Change{}),
		"a change at 5m0s is outside":                             {Changes: changes{5 * time.Minute: nil}},
		"must not be negative":                                    {Step: -1},
		"the limit is 10000":                                      {Step: ms},
		"at 10s: the controller: no": {Controller: controller(func(simulate.Observation) ([]placement.Assignment, error) {
			return nil, errors.New("no")
		})},
	} {
		if _, err := simulate.Play(t.Context(), p, on(p, "A"), &timeline); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v; want %q", err, want)
		}
	}
}

func TestARefusedChangeChangesNothing(t *testing.T) {
	p := line(single("app", 1, 1, 1)).Problem(t)
	s, err := simulate.New(p, on(p, "A"), 1)
	if err != nil {
		t.Fatal(err)
	}
	if s.Apply(placement.FailHost("A"), placement.ScaleRates("app", 2), placement.Remove("app"), placement.FailHost("Z")) == nil {
		t.Fatal("an unknown host has failed")
	}
	if err := s.Apply(); err != nil || s.Problem().Operator(0).Rate != 1 || !cmp.Equal(s.Assignments(), on(p, "A")) {
		t.Errorf("error %v, and the assignments %v", err, s.Assignments())
	}
}
