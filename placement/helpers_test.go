package placement_test

import (
	"math"
	"testing"
	"time"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/internal/fixture"
	"github.com/edgesched/edgesched/power"
	"github.com/edgesched/edgesched/topology"
)

const ms = time.Millisecond

var paperPlacers = map[string]placement.Placer{
	"lapse": placement.Lapse{}, "aels": placement.AELS{}, "aels-pa": placement.AELSPA{},
	"storm": placement.Storm{Seed: 1}, "storm-la": placement.StormLA{},
}

// line is a —10 ms— b —20 ms— c at 8 Mbit/s, so a kB takes a millisecond, with
// a host at each switch on which a unit of work takes a millisecond. Its one
// application is cam: source → decode → detect, from a.
func line() fixture.Case {
	c := fixture.Case{Network: topology.Spec{Links: []topology.Link{
		{From: "a", To: "b", Delay: 10 * ms, Bandwidth: 8 * topology.Mbps},
		{From: "b", To: "c", Delay: 20 * ms, Bandwidth: 8 * topology.Mbps},
	}}}
	for _, name := range []string{"a", "b", "c"} {
		c.Network.Switches = append(c.Network.Switches, topology.Switch{Name: name})
		c.Network.Hosts = append(c.Network.Hosts, topology.Host{
			Name: "h" + name, Switch: name, CPU: 1000, Memory: topology.GB, Power: power.Linear{Idle: 45, Max: 276},
		})
	}
	c.Apps = []placement.Application{placement.Chain("cam", 50*ms,
		placement.Source{Switch: "a", Rate: 100, EventSize: 2 * topology.KB},
		placement.Operator{Name: "decode", Work: 1}, placement.Operator{Name: "detect", Work: 5})}
	return c
}

// lone is line under the queueing model, with only detect, which takes 10 ms on any host.
func lone(rate float64) fixture.Case {
	c := line()
	c.Options.Latency = latency.Queueing{}
	c.Apps[0] = placement.Chain("cam", 50*ms, placement.Source{Switch: "a", Rate: rate}, placement.Operator{Name: "detect", Work: 10})
	return c
}

var bothModels = []latency.Model{latency.Paper{}, latency.Queueing{}}

func one[V comparable](name string, value V) map[string]V {
	return map[string]V{name: value}
}

func near[T ~float64](a, b T) bool {
	return math.Abs(float64(a-b)) <= 1e-6*max(1, math.Abs(float64(b)))
}

// stateOn puts the operators, replicas included, on hosts in the order of their IDs.
func stateOn(t *testing.T, c fixture.Case, hosts ...topology.HostID) *placement.State {
	t.Helper()
	s := placement.NewState(c.Problem(t))
	for op, host := range hosts {
		s.Assign(placement.OperatorID(op), host)
	}
	return s
}

func resultOn(t *testing.T, c fixture.Case, hosts ...topology.HostID) *placement.Result {
	t.Helper()
	result, err := stateOn(t, c, hosts...).Result()
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// on assigns the operators of the first application, in declared order.
func on(c fixture.Case, hosts ...string) (assignments []placement.Assignment) {
	for i, host := range hosts {
		assignments = append(assignments, placement.Assignment{Application: c.Apps[0].Name, Operator: c.Apps[0].Operators[i].Name, Host: host})
	}
	return assignments
}

func evaluate(t *testing.T, c fixture.Case, hosts ...string) *placement.Result {
	t.Helper()
	result, err := placement.Evaluate(c.Problem(t), on(c, hosts...))
	if err != nil {
		t.Fatal(err)
	}
	return result
}
