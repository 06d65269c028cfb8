package placement_test

import (
	"maps"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/internal/fixture"
	"github.com/edgesched/edgesched/power"
	"github.com/edgesched/edgesched/topology"
)

// A scratch evaluates an assignment from nothing, with the formulas written out.
type scratch struct {
	p       *placement.Problem
	hostOf  map[placement.OperatorID]topology.HostID
	tenants map[topology.HostID]float64
	flows   map[topology.LinkID]float64
}

func newScratch(p *placement.Problem, hostOf map[placement.OperatorID]topology.HostID) scratch {
	e := scratch{p, hostOf, map[topology.HostID]float64{}, map[topology.LinkID]float64{}}
	for op, host := range hostOf {
		e.tenants[host]++
		for in := range p.Inputs(op) {
			if route, _ := e.route(in); route != nil {
				for link := range route.Links() {
					e.flows[link]++
				}
			}
		}
	}
	return e
}

func (e scratch) route(in placement.StreamInfo) (route *topology.Route, bothPlaced bool) {
	top, from := e.p.Topology(), in.Source
	upstream, placed := e.hostOf[in.From]
	if _, here := e.hostOf[in.To]; !here || !placed && !in.FromSource {
		return nil, false
	} else if !in.FromSource {
		from = top.SwitchOf(upstream)
	}
	return top.Route(from, top.SwitchOf(e.hostOf[in.To])), true
}

func (e scratch) finish(op placement.OperatorID) (seconds float64) {
	top := e.p.Topology()
	for in := range e.p.Inputs(op) {
		arrival := 0.0
		if route, bothPlaced := e.route(in); route != nil {
			for link := range route.Links() {
				arrival = max(arrival, 8*float64(in.EventSize)*e.flows[link]/float64(top.Link(link).Bandwidth))
			}
			arrival += route.Delay().Seconds()
		} else if bothPlaced {
			arrival = math.Inf(1)
		}
		if !in.FromSource {
			arrival += e.finish(in.From)
		}
		seconds = max(seconds, arrival)
	}
	if host, placed := e.hostOf[op]; placed {
		seconds += e.p.Operator(op).Work * e.tenants[host] / float64(top.Host(host).CPU)
	}
	return seconds
}

func (e scratch) check(t *testing.T, s *placement.State) {
	t.Helper()
	watts := 0.0
	for id := range e.p.Topology().Hosts() {
		host, want := e.p.Topology().Host(id), placement.Load{}
		for op, on := range e.hostOf {
			if on == id {
				want.CPU, want.Memory, want.Tenants = want.CPU+e.p.Operator(op).CPU, want.Memory+e.p.Operator(op).Memory, want.Tenants+1
			}
		}
		got := s.Load(id)
		if math.Abs(float64(got.CPU-want.CPU)) > 1e-6 || got.Memory != want.Memory || got.Tenants != want.Tenants ||
			s.OverCapacity(id) != (want.CPU > host.CPU+1e-6 || want.Memory > host.Memory) {
			t.Fatalf("host %d has the load %+v, want %+v", id, got, want)
		}
		if want.Tenants > 0 || !e.p.Options().SwitchOffEmptyHosts {
			watts += float64(host.Power.Power(min(1, float64(want.CPU/host.CPU))))
		}
	}
	if math.Abs(float64(s.Power())-watts) > 1e-6 {
		t.Fatalf("power is %v, want %v", s.Power(), watts)
	}
	for app := range e.p.Applications() {
		longest, begun := 0.0, false
		for op := range e.p.Operators(app) {
			_, placed := s.Host(op)
			longest, begun = max(longest, e.finish(op)), begun || placed
		}
		if !begun {
			longest = math.Inf(1)
		}
		if got, want := s.Latency(app), latency.Seconds(longest).Duration(); (got - want).Abs() > 1 {
			t.Fatalf("application %d takes %v, want %v", app, got, want)
		}
	}
}

// A shuffler makes random moves, and keeps its own record of where operators are.
type shuffler struct {
	*rand.Rand
	s      *placement.State
	hostOf map[placement.OperatorID]topology.HostID
}

func newShuffler(seed uint64, p *placement.Problem) *shuffler {
	m := &shuffler{rand.New(rand.NewPCG(seed, 2)), placement.NewState(p), map[placement.OperatorID]topology.HostID{}}
	for op := range placement.OperatorID(p.NumOperators()) {
		if info := p.Operator(op); info.Pinned {
			m.hostOf[op] = info.Pin
		}
	}
	return m
}

func (m *shuffler) move(depth int, after func()) {
	p := m.s.Problem()
	op := placement.OperatorID(m.IntN(p.NumOperators()))
	switch kind := m.IntN(8); {
	case kind == 0:
		m.s.Unassign(op)
		delete(m.hostOf, op)
	case kind == 1 && depth == 0:
		original := m.s
		m.s = original.Clone()
		original.Unassign(op)
	case kind < 4 && depth < 3:
		before, power := maps.Clone(m.hostOf), m.s.Power()
		if !m.s.Try(func() bool {
			for range m.IntN(4) {
				m.move(depth+1, after)
			}
			return m.IntN(2) == 0
		}) {
			if m.hostOf = before; m.s.Power() != power {
				panic("an undo did not restore the power exactly")
			}
		}
	default:
		m.hostOf[op] = topology.HostID(m.IntN(p.Topology().NumHosts()))
		m.s.Assign(op, m.hostOf[op])
	}
	after()
}

var (
	medium = fixture.Size{Switches: 12, Hosts: 8, Apps: 3, Operators: 6}
	rich   = fixture.Size{Switches: 8, Hosts: 8, Apps: 2, Operators: 4, Rules: true, Costs: true}
)

func TestStateEqualsScratchAfterAnyMoves(t *testing.T) {
	for seed := range uint64(60) {
		m := newShuffler(seed, fixture.Random(seed, medium).Problem(t))
		for range 60 {
			m.move(0, func() { newScratch(m.s.Problem(), m.hostOf).check(t, m.s) })
		}
	}
}

// A reading is all that a state says of itself.
type reading struct {
	Score            placement.Score
	Expense          power.Watts
	Excess, Unserved float64
	Congested        int
	Overloaded       []placement.Queue
	Latencies        []time.Duration
	Breakdowns       []placement.Breakdown
}

func read(s *placement.State) reading {
	r := reading{Score: s.Score(), Expense: s.Expense(), Excess: s.TotalExcess(), Overloaded: s.Overloaded()}
	r.Congested, r.Unserved = s.Congestion()
	for app := range s.Problem().Applications() {
		r.Latencies = append(r.Latencies, s.Latency(app))
		for op := range s.Problem().Operators(app) {
			r.Breakdowns = append(r.Breakdowns, s.Explain(op))
		}
	}
	return r
}

func (m *shuffler) afresh() *placement.State {
	s := placement.NewState(m.s.Problem())
	for op := range placement.OperatorID(s.Problem().NumOperators()) {
		if host, placed := m.hostOf[op]; placed {
			s.Assign(op, host)
		} else {
			s.Unassign(op)
		}
	}
	return s
}

func TestStateEqualsAFreshOneAfterAnyMoves(t *testing.T) {
	for seed := range uint64(120) {
		c := fixture.Random(seed, rich)
		c.Options.Latency = bothModels[seed%2]
		m := newShuffler(seed, c.Problem(t))
		compare := func() {
			if m.IntN(4) > 0 {
				return // What is worked out lazily must pile up, too.
			}
			got, want := read(m.s), read(m.afresh())
			if !reflect.DeepEqual(got, want) {
				t.Fatalf("seed %d (-afresh +moved):\n%s", seed, cmp.Diff(want, got))
			}
			if seed%2 == 1 && got.Congested != len(got.Overloaded) {
				t.Fatalf("seed %d: %d queues are congested, and these overloaded: %v", seed, got.Congested, got.Overloaded)
			}
		}
		for range 100 {
			m.move(0, compare)
		}
	}
}

func TestNoExcessMeansValid(t *testing.T) {
	seen := map[bool]int{}
	for seed := range uint64(200) {
		p, random := fixture.Random(seed, rich).Problem(t), rand.New(rand.NewPCG(seed, 3))
		s := placement.NewState(p)
		if (placement.AELS{}).Place(t.Context(), s) != nil {
			continue
		}
		for range 30 {
			s.Try(func() bool {
				op, host := placement.OperatorID(random.IntN(p.NumOperators())), topology.HostID(random.IntN(p.Topology().NumHosts()))
				fits := s.Fits(op, host)
				s.Assign(op, host)
				if err := s.Check(); fits != (err == nil) || fits != (s.TotalExcess() == 0) || fits != (s.Excess(host) == 0) {
					t.Fatalf("seed %d: it fits: %v; the excess is %v, of %v; the error is %v", seed, fits, s.Excess(host), s.TotalExcess(), err)
				}
				seen[fits]++
				return fits
			})
		}
	}
	if min(seen[true], seen[false]) < 1000 {
		t.Errorf("the moves were one-sided: %v", seen)
	}
}

// brittle is a power model that panics at one load.
type brittle struct{ power.Linear }

func (b brittle) Power(utilization float64) power.Watts {
	if utilization == 0.6 {
		panic("oops")
	}
	return b.Linear.Power(utilization)
}

func TestTryUndoesAfterAPanic(t *testing.T) {
	for name, fail := range map[string]func(*placement.State){
		"the what-if":     func(*placement.State) { panic("oops") },
		"a nested one":    func(s *placement.State) { s.Try(func() bool { s.Unassign(0); panic("oops") }) },
		"a host's ID":     func(s *placement.State) { s.Assign(0, 3) },
		"the rule":        func(s *placement.State) { s.Assign(0, 2) },
		"the power model": func(s *placement.State) { s.Assign(1, 1); s.Power() },
	} {
		for _, model := range bothModels {
			c := line()
			c.Options.Latency, c.Network.Hosts[1].Power = model, brittle{power.Linear{Idle: 1, Max: 2}}
			c.Options.Allow = func(_, operator string, host topology.Host) bool {
				if operator == "decode" && host.Name == "hc" {
					panic("oops")
				}
				return true
			}
			s := stateOn(t, c, 1, 0)
			want := read(s)
			func() {
				defer func() {
					if recover() == nil {
						t.Errorf("%s did not panic", name)
					}
				}()
				s.Try(func() bool {
					s.Assign(1, 2)
					s.Latency(0)
					fail(s)
					return true
				})
			}()
			if diff := cmp.Diff(want, read(s)); diff != "" {
				t.Errorf("after a panic in %s (-before +after):\n%s", name, diff)
			}
		}
	}
}

// congested is the paper's model with times that rise steeply with load.
type congested struct{}

func (congested) Transfer(f latency.Flow) latency.Seconds {
	t := latency.Paper{}.Transfer(f)
	return t*latency.Seconds(f.Hops) + t*t*latency.Seconds(f.Rate)
}

func (congested) Processing(t latency.Task) latency.Seconds {
	return latency.Paper{}.Processing(t) / latency.Seconds(max(0, 1-t.Load/t.CPU))
}

// A state reuses its last look outward, and a clone starts without one.
func TestCandidatesDoNotDependOnEarlierCalls(t *testing.T) {
	for seed := range uint64(60) {
		m := newShuffler(seed, fixture.Random(seed, medium).Problem(t))
		watched := placement.OperatorID(m.IntN(m.s.Problem().NumOperators()))
		compare := func() {
			got, want := slices.Collect(m.s.Candidates(watched)), slices.Collect(m.s.Clone().Candidates(watched))
			if !slices.Equal(got, want) {
				t.Fatalf("seed %d: candidates %v, want %v", seed, got, want)
			}
		}
		for range 60 {
			m.move(0, compare)
		}
	}
}

func TestCandidatesAreTheHostsThatFitWithTrueBounds(t *testing.T) {
	for seed := range uint64(240) {
		c := fixture.Random(seed, []fixture.Size{medium, rich}[seed%2])
		c.Options.Latency = []latency.Model{latency.Paper{}, congested{}, latency.Queueing{}}[seed%3]
		m := newShuffler(seed, c.Problem(t))
		for range 15 {
			m.move(0, func() {})
		}
		for op := range placement.OperatorID(m.s.Problem().NumOperators()) {
			var got []topology.HostID
			floor := latency.Seconds(0)
			for c := range m.s.Candidates(op) {
				got, floor = append(got, c.Host), max(floor, latency.Of(c.Delay))
				if exact := m.s.TimeOn(op, c.Host); exact < c.Least || exact > c.Most || exact < floor {
					t.Fatalf("seed %d, operator %d: %+v takes %v after a floor of %v", seed, op, c, exact, floor)
				}
			}
			want := slices.DeleteFunc(slices.Collect(m.s.Problem().Topology().Hosts()), func(h topology.HostID) bool { return !m.s.Fits(op, h) })
			if slices.Sort(got); !slices.Equal(got, want) {
				t.Fatalf("seed %d, operator %d: candidates %v, want %v", seed, op, got, want)
			}
		}
	}
}

func TestWhatIfExplainsAndAllocatesNothing(t *testing.T) {
	p := line().Problem(t)
	s := placement.NewState(p)
	s.Assign(0, 1)
	var got placement.Breakdown
	allocations := testing.AllocsPerRun(100, func() {
		s.Try(func() bool {
			s.Assign(1, 0)
			got = s.Explain(1)
			return s.Latency(0) == 0
		})
	})
	if want := (placement.Breakdown{Propagation: 10 * ms, Transfer: 4 * ms, Processing: 5 * ms}); got != want || allocations > 0 {
		t.Errorf("got %+v with %v allocations; want %+v with none", got, allocations, want)
	}
	if got := s.Bandwidth(p.Topology().Route(0, 2)); got != 4*topology.Mbps {
		t.Errorf("a second stream on a–b would get %v", got)
	}
}
