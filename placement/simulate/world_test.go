package simulate_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/simulate"
	"github.com/edgesched/edgesched/power"
	"github.com/edgesched/edgesched/topology"
)

// A script drives a simulation, and fails the test at any error.
type script struct {
	*simulate.Simulation
	t *testing.T
}

func start(t *testing.T, p *placement.Problem, hosts string) script {
	t.Helper()
	s, err := simulate.New(p, on(p, hosts), 1)
	if err != nil {
		t.Fatal(err)
	}
	return script{s, t}
}

func (s script) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s script) place(hosts string)                { s.t.Helper(); s.must(s.Place(on(s.Problem(), hosts))) }
func (s script) apply(changes ...placement.Change) { s.t.Helper(); s.must(s.Apply(changes...)) }

func (s script) advance(d time.Duration) *simulate.Result {
	s.t.Helper()
	r, err := s.Advance(s.t.Context(), d)
	s.must(err)
	return r
}

// stateful returns a periodic application whose memory takes so many seconds on a link of [line].
func stateful(name string, seconds topology.Bytes) placement.Application {
	return with(periodic(single(name, 100, 1, 1e-3)), func(o *placement.Operator) { o.Memory = seconds * 1e6 })
}

// pauseOf returns how long the first event of a pause waited.
func pauseOf(app simulate.ApplicationResult, step time.Duration) time.Duration {
	return app.P99 + step/100
}

func TestAMoveIsATransferBetweenTwoLiveHosts(t *testing.T) {
	c := line(with(periodic(single("app", 50, 1, 10)), func(o *placement.Operator) { o.Memory = 1e9 }))
	c.Options.SwitchOffEmptyHosts = true
	c.Network.Links[0].Bandwidth, c.Network.Links[0].Energy = 80e6, 1e-6
	for i := range c.Network.Hosts {
		c.Network.Hosts[i].Power = power.Linear{Idle: 100, Max: 200}
	}
	s := start(t, c.Problem(t), "A")
	s.place("B")
	r := s.advance(300 * time.Second)
	near(t, "the pause", r.Moves[0].Pause, 100*time.Second, 1e-3)
	near(t, "the lane's utilization", r.Lanes[0].Utilization, 1.0/3, 1e-3)
	near(t, "energy: the new host's, the old one's and the link's,", r.Energy, 45_000+10_000+8000, 1e-3)
	near(t, "power afterwards", s.advance(step).Power, 150, 0.01)
}

func TestMovesShareLanes(t *testing.T) {
	traffic := func(rate float64) placement.Application { return single("traffic", rate, 1000, 1e-3) }
	for _, tt := range []struct {
		name      string
		other     placement.Application
		from      string
		pause     time.Duration
		tolerance float64
		held      bool // the other's SLA, meanwhile
	}{
		{"with traffic", traffic(500), "AB", 4 * time.Second, 0.03, true},
		{"with a smaller move", stateful("other", 1), "AA", 3 * time.Second, 0.03, true},
		{"with a larger move", stateful("other", 5), "AA", 4 * time.Second, 0.03, false},
		{"with an overload", traffic(1010), "AB", 20 * time.Second, 0.25, false},
	} {
		t.Run(tt.name, func(t *testing.T) {
			p := line(stateful("app", 2), tt.other).Problem(t)
			s := start(t, p, tt.from)
			foreseen, err := simulate.Observation{Problem: p, Assignments: s.Assignments()}.Moves(on(p, "B"))
			s.must(err)
			s.place("B")
			r := s.advance(3 * step)
			near(t, "the forecast", r.Moves[0].Pause, tt.pause, 0.01)
			near(t, "the pause", pauseOf(r.Applications[0], 3*step), tt.pause, tt.tolerance)
			if foreseen[0] != r.Moves[0] || r.Applications[1].Held != tt.held {
				t.Errorf("%+v was foreseen; got %+v, and the other: %+v", foreseen, r.Moves, r.Applications[1])
			}
		})
	}
}

func TestPause(t *testing.T) {
	p := line(stateful("app", 2), single("traffic", 750, 1000, 1e-3)).Problem(t)
	s, err := p.State(on(p, "AB"))
	if err != nil {
		t.Fatal(err)
	}
	for hosts, want := range map[[2]topology.HostID]time.Duration{{0, 0}: 0, {0, 2}: 8004 * ms, {2, 0}: 2004 * ms} {
		near(t, fmt.Sprint("the pause for ", hosts), simulate.Pause(s, 0, hosts[0], hosts[1]), want, 1e-6)
	}
}

// The move from A to C would take 10 s. Each case steps in after 4 s.
func TestAMoveIsInterrupted(t *testing.T) {
	for name, tt := range map[string]struct {
		do    func(script)
		pause time.Duration
		lost  int64
	}{
		"by nothing": {func(s script) { s.apply() }, 10 * time.Second, 0},
		"by a wider link": {func(s script) {
			s.apply(placement.SetBandwidth("a", "b", 16e6), placement.SetBandwidth("b", "c", 16e6))
		}, 7 * time.Second, 0},
		"by another move":    {func(s script) { s.place("B") }, 14 * time.Second, 0},
		"by being recalled":  {func(s script) { s.place("A") }, 4 * time.Second, 0},
		"by a failed sender": {func(s script) { s.apply(placement.FailHost("A")) }, 0, 400},
	} {
		t.Run(name, func(t *testing.T) {
			s := start(t, line(stateful("app", 10)).Problem(t), "A")
			s.place("C")
			s.advance(4 * time.Second)
			tt.do(s)
			got := s.advance(16 * time.Second).Applications[0]
			near(t, "lost", got.Lost, tt.lost, 0.01)
			near(t, "one second more than the pause", pauseOf(got, 2*step)+time.Second, max(tt.pause, 200*ms)+time.Second, 0.01)
		})
	}
}

func TestPowerFollowsWhatArrives(t *testing.T) {
	chain := func(rate float64, size topology.Bytes) placement.Application {
		return placement.Chain("app", time.Second, placement.Source{Switch: "a", Rate: rate, EventSize: size, Periodic: true},
			placement.Operator{Name: "first", Work: 1}, placement.Operator{Name: "second", Work: 4})
	}
	for name, tt := range map[string]struct {
		app    placement.Application
		change placement.Change
		want   power.Watts
	}{
		"behind a failed host":      {chain(100, 1), placement.FailHost("A"), 20},
		"behind an overloaded lane": {chain(100, 1000), placement.SetBandwidth("a", "b", 400e3), 30 + 10 + 20},
		"from a silent source":      {chain(100, 1), placement.ScaleRates("", 0), 30},
	} {
		h := play(t, line(tt.app), "AB", simulate.Timeline{Duration: step, Changes: changes{0: {tt.change}}})
		near(t, "the power "+name, h.Power, tt.want, 0.01)
	}
	near(t, "the power of an overloaded run", run(t, line(chain(200, 20_000)), "AB", 0).Power, 30+20+20, 0.01)
}

func TestABacklogOnALinkFollowsChanges(t *testing.T) {
	for name, tt := range map[string]struct {
		hog     placement.Application
		changes []placement.Change
		clears  time.Duration
	}{
		"its application leaves":   {single("hog", 20, 1e6, 1), []placement.Change{placement.Remove("hog")}, 200 * ms},
		"one huge event is on it":  {periodic(single("hog", 0.1, 30e6, 1)), []placement.Change{placement.Remove("hog")}, 200 * ms},
		"the link becomes quicker": {periodic(single("hog", 4, 500e3, 1)), []placement.Change{placement.ScaleRates("hog", 0), placement.SetBandwidth("a", "b", 800e6)}, time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			s := start(t, line(periodic(single("app", 10, 1000, 1)), tt.hog).Problem(t), "B")
			before := s.advance(step)
			s.apply(tt.changes...)
			during, after := s.advance(tt.clears), s.advance(step)
			if after.Applications[0].P99 > 4100*time.Microsecond || after.Lanes[0].Waiting > 1e-6 {
				t.Errorf("the backlog is still there: %+v, %+v", after.Applications[0], after.Lanes[0])
			}
			near(t, "the lane's utilization", after.Lanes[0].Utilization, after.Applications[0].Breakdown.Transfer.Seconds()*10, 0.02)
			var events int64
			for _, r := range []*simulate.Result{before, during, after} {
				events += r.Applications[0].Events + r.Applications[0].Lost
			}
			near(t, "the events, finished or lost,", float64(events), 10*s.Now().Seconds(), 0.05)
		})
	}
}

func TestAHistorySumsUpTheWholeRun(t *testing.T) {
	app := periodic(single("app", 50, 1, 1))
	app.Percentile, app.SLA = 95, 10*ms
	h := play(t, line(app), "B", simulate.Timeline{Duration: 25 * step, Changes: changes{
		step: {placement.SetDelay("a", "b", 19*ms)}, 2 * step: {placement.SetDelay("a", "b", 2*ms)},
		20*step + step/2: {placement.ScaleRates("", 0)},
	}})
	got := h.Applications[0]
	near(t, "the 95th percentile", got.Latency, 3*ms, 0.003)
	near(t, "P99", got.P99, 20*ms, 0.003)
	near(t, "the mean", got.Mean.Seconds(), 0.003+0.017/20.5, 0.01)
	near(t, "events", got.Events, 10_250, 0.01)
	near(t, "the share held", h.Held, 19.5/20.5, 1e-9)
	near(t, "the share unknown", h.Unknown, 4.5/25, 0.25) // The last event may end in the next step.
	near(t, "power", h.Power, 30+5*20.5/25, 0.01)

	h = play(t, line(app), "B", simulate.Timeline{Duration: step, Changes: changes{0: {placement.FailHost("B")}}})
	if got := h.Applications[0]; got.Latency != latency.Never || got.Held != 0 || got.Lost != h.Lost || h.Lost < 490 {
		t.Errorf("all events were lost; got %+v", got)
	}
}

func TestAnApplicationThatIsDownStaysInTheProblem(t *testing.T) {
	s := start(t, line(with(single("pinned", 5, 1, 1), func(o *placement.Operator) { o.Pin = "C" }), single("free", 5, 1, 1)).Problem(t), "CA")
	s.apply(placement.FailHost("C"))
	r, err := placement.Evaluate(s.Problem(), s.Assignments())
	s.must(err)
	if s.Problem().Down(0) == nil || r.Violations != 1 || s.advance(step).Violations != 1 {
		t.Errorf("the pinned application must be down, and a violation; got %+v", r)
	}

	// So it is for a simulation that starts from there.
	if r := start(t, s.Problem(), "A").advance(step); r.Violations != 1 || r.Applications[0].Down == nil || r.Applications[0].Lost != 50 {
		t.Errorf("got %+v", r.Applications)
	}
}

func TestTheDeclaredLoadRunsWhateverTheMargin(t *testing.T) {
	c := line(with(periodic(single("app", 40, 10_000, 10)), func(o *placement.Operator) { o.Pin = "B" }))
	c.Options.Latency, c.Options.Margin = latency.Queueing{}, placement.Margin{Rate: 1}
	s := start(t, c.Problem(t), "B")
	for _, tt := range []struct {
		change placement.Change
		rate   float64
		margin float64
	}{
		{placement.SetBandwidth("a", "b", 4e6), 40, 1}, // The margin would overload the lane.
		{placement.SetBandwidth("a", "b", 80e6), 40, 1},
		{placement.ScaleRates("", 2), 80, 0}, // With it, the pin would not fit.
		{placement.ScaleRates("", 1), 40, 1},
	} {
		s.apply(tt.change)
		r := s.advance(step)
		near(t, "the rate", r.Applications[0].Rate, tt.rate, 0.01)
		if margin := s.Problem().Options().Margin.Rate; r.Held() != 1 || len(r.Overloaded) > 0 || margin != tt.margin {
			t.Errorf("when %v: a margin of %v, %v overloaded, and %+v", tt.change, margin, r.Overloaded, r.Applications[0])
		}
	}
}

func TestAHopelessLaneLosesWhatItIsOffered(t *testing.T) {
	h := play(t, line(single("app", 50, 1000, 1)), "B", simulate.Timeline{Duration: step, Changes: changes{0: {placement.SetBandwidth("a", "b", 1e-3)}}})
	near(t, "lost", h.Lost, 500, 0.01)
	near(t, "the rate", h.Steps[0].Applications[0].Rate, 50, 0.01)
}

// An event that keeps to its old route still meets the applications on it.
func TestAnOldRouteIsStillShared(t *testing.T) {
	other := periodic(single("other", 10, 1000, 1))
	other.Sources[0].Switch = "b"
	c := line(periodic(single("big", 0.1, 3e6, 1)), other)
	c.Network.Links[0].Delay = 15 * time.Second
	s := start(t, c.Problem(t), "C")
	s.advance(step) // One big event is on its way to b.
	s.place("BC")
	s.advance(100 * ms) // The move is over.
	if got := s.advance(2 * step).Applications[1]; got.P99 < 2*time.Second || got.P99 > 3100*ms {
		t.Errorf("the other must wait for 3 s behind it; got %+v", got)
	}
}

// The 2 MB take 2 s, however many applications share them.
func TestASharedOperatorMovesOnce(t *testing.T) {
	first, second := stateful("first", 2), stateful("second", 2)
	first.Operators[0].Shared, second.Operators[0].Shared = "model", "model"
	p := line(first, second).Problem(t)
	moves, err := simulate.Observation{Problem: p, Assignments: on(p, "A")}.Moves(on(p, "B"))
	if err != nil || len(moves) != 1 {
		t.Fatalf("got %v and the error %v; want one move", moves, err)
	}
	near(t, "the pause", moves[0].Pause, 2*time.Second, 0.01)
	if pauses := simulate.Pauses(p.Carry(on(p, "A")), p.Carry(on(p, "B"))); pauses[0] != moves[0].Pause || pauses[1] != moves[0].Pause {
		t.Errorf("the pauses are %v; want %v in both applications", pauses, moves[0].Pause)
	}
}
