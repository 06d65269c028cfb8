package simulate_test

import (
	"math"
	"testing"
	"time"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/internal/fixture"
	"github.com/edgesched/edgesched/placement/simulate"
	"github.com/edgesched/edgesched/power"
	"github.com/edgesched/edgesched/topology"
)

const ms = time.Millisecond

// line returns the switches a, b and c in a row, with the hosts A, B and C. One
// MI takes 1 ms on any host, and so does 1 kB on any link, whose delay is 2 ms.
func line(apps ...placement.Application) fixture.Case {
	c := fixture.Case{Apps: apps}
	for _, names := range [][2]string{{"a", "A"}, {"b", "B"}, {"c", "C"}} {
		c.Network.Switches = append(c.Network.Switches, topology.Switch{Name: names[0]})
		c.Network.Hosts = append(c.Network.Hosts, topology.Host{
			Name: names[1], Switch: names[0], CPU: 1000, Memory: 1e12, Power: power.Linear{Idle: 10, Max: 110},
		})
	}
	c.Network.Links = []topology.Link{{From: "a", To: "b", Delay: 2 * ms, Bandwidth: 8e6}, {From: "b", To: "c", Delay: 2 * ms, Bandwidth: 8e6}}
	return c
}

// single returns an application of one operator, "op", whose source is at a.
func single(name string, rate float64, size topology.Bytes, work float64) placement.Application {
	return placement.Chain(name, 100*ms, placement.Source{Switch: "a", Rate: rate, EventSize: size}, placement.Operator{Name: "op", Work: work})
}

func periodic(app placement.Application) placement.Application {
	for i := range app.Sources {
		app.Sources[i].Periodic = true
	}
	return app
}

// on gives the operators their hosts, a letter each, in the order of their IDs.
// The last letter serves the rest.
func on(p *placement.Problem, hosts string) (all []placement.Assignment) {
	for app := range p.Applications() {
		for op := range p.Operators(app) {
			host := hosts[min(int(op), len(hosts)-1)]
			all = append(all, placement.Assignment{Application: p.Name(app), Operator: p.Operator(op).Name, Host: string(host)})
		}
	}
	return all
}

func run(t *testing.T, c fixture.Case, hosts string, d time.Duration) *simulate.Result {
	t.Helper()
	p := c.Problem(t)
	r, err := simulate.Run(t.Context(), p, on(p, hosts), &simulate.Options{Seed: 1, Duration: d})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func near[T ~int | ~int64 | ~float64](t *testing.T, what string, got, want T, tolerance float64) {
	t.Helper()
	if !(math.Abs(float64(got)-float64(want)) <= tolerance*float64(want)) {
		t.Errorf("%s is %v; want %v within %g%%", what, got, want, 100*tolerance)
	}
}
