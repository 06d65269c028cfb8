package placementtest

import (
	"fmt"
	"time"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/power"
	"github.com/edgesched/edgesched/topology"
)

type testCase struct {
	name      string
	network   topology.Spec
	apps      []placement.Application
	options   placement.Options
	placed    []placement.Assignment // before the placer is called
	refusable bool
}

// chains returns chains of three operators on a ring with two hosts for each.
// A host has the CPU for exactly two operators.
func chains(name string, n int) testCase {
	c := testCase{name: name}
	switches := 2*n + 1
	at := func(i int) string { return fmt.Sprint("s", i%switches) }
	for i := range switches {
		c.network.Switches = append(c.network.Switches, topology.Switch{Name: at(i)})
		c.network.Links = append(c.network.Links, topology.Link{
			From: at(i), To: at(i + 1), Delay: time.Duration(1+i%3) * time.Millisecond, Bandwidth: 100 * topology.Mbps,
		})
		c.network.Hosts = append(c.network.Hosts, topology.Host{
			Name: fmt.Sprint("h", i), Switch: at(i), CPU: 1000, Memory: 4 * topology.GB,
			Power: power.Linear{Idle: 40, Max: power.Watts(100 + 70*(i%3))},
		})
	}
	for i := range n {
		c.apps = append(c.apps, placement.Chain(fmt.Sprint("app", i), 25*time.Millisecond,
			sensor("sensor", at(2*i)), operator("parse"), operator("detect"), operator("store")))
	}
	return c
}

func sensor(name, at string) placement.Source {
	return placement.Source{Name: name, Switch: at, Rate: 100, EventSize: 10 * topology.KB}
}

func operator(name string) placement.Operator {
	return placement.Operator{Name: name, Work: 5, Memory: 100 * topology.MB}
}

func variant(name string, change func(*testCase)) testCase {
	c := chains(name, 2)
	change(&c)
	return c
}

func roomyCases() []testCase {
	return []testCase{
		chains("chains that fill hosts exactly", 2),
		variant("no applications", func(c *testCase) { c.apps = nil }),
		variant("memory is scarcer than CPU", func(c *testCase) {
			for i := range c.network.Hosts {
				c.network.Hosts[i].CPU, c.network.Hosts[i].Memory = 10000, 250*topology.MB
			}
		}),
		variant("pinned operators", func(c *testCase) {
			c.apps[0].Operators[2].Pin, c.apps[1].Operators[0].Pin, c.apps[1].Operators[1].Pin = "h2", "h4", "h0"
		}),
		variant("a partly placed state", func(c *testCase) {
			c.placed = []placement.Assignment{{Application: "app0", Operator: "detect", Host: "h2"}}
		}),
		variant("a rule, and hosts that switch off", func(c *testCase) {
			c.options.SwitchOffEmptyHosts = true
			c.options.Allow = func(_, _ string, host topology.Host) bool { return host.Name != "h0" }
		}),
		variant("an attractive host that cannot be reached", func(c *testCase) {
			c.network.Switches = append(c.network.Switches, topology.Switch{Name: "island"})
			c.network.Hosts = append([]topology.Host{{
				Name: "away", Switch: "island", CPU: 1e5, Memory: 64 * topology.GB, Power: power.Linear{Max: 1},
			}}, c.network.Hosts...)
		}),
		variant("a DAG, and an SLA that cannot hold", func(c *testCase) { c.apps = []placement.Application{forkAndJoin()} }),
	}
}

// forkAndJoin declares its operators against the flow of its streams.
func forkAndJoin() placement.Application {
	app := placement.Application{
		Name: "fusion", SLA: time.Millisecond,
		Sources:   []placement.Source{sensor("left", "s0"), sensor("right", "s2")},
		Operators: []placement.Operator{operator("alarm"), operator("archive"), operator("join"), operator("filter")},
		Streams: []placement.Stream{
			{From: "left", To: "filter"}, {From: "filter", To: "join", Rate: 50}, {From: "right", To: "join", Rate: 50},
			{From: "join", To: "alarm"}, {From: "join", To: "archive"},
		},
	}
	app.Operators[0].Pin = "h3"
	return app
}

func hopelessCases() []testCase {
	return []testCase{
		variant("an operator larger than any host", func(c *testCase) { c.apps[1].Operators[1].Work = 11 }),
		variant("more demand than capacity", func(c *testCase) { c.network.Hosts = c.network.Hosts[:2] }),
		variant("no hosts", func(c *testCase) { c.network.Hosts = nil }),
		variant("a rule that allows an operator nowhere", func(c *testCase) {
			c.options.Allow = func(_, operator string, _ topology.Host) bool { return operator != "store" }
		}),
	}
}

// onLook has f called whenever the placer asks where an operator may run.
func (c *testCase) onLook(f func()) {
	c.options.Allow = func(string, string, topology.Host) bool {
		f()
		return true
	}
}

// state builds the case anew. The cases are fixed and tested, so it cannot fail.
func (c testCase) state() *placement.State {
	top, err := topology.New(c.network)
	if err != nil {
		panic(err)
	}
	if c.options.Latency == nil {
		c.options.Latency = latency.Paper{}
	}
	p, err := placement.NewProblem(top, c.apps, &c.options)
	if err != nil {
		panic(err)
	}
	s := placement.NewState(p)
	for _, a := range c.placed {
		op, _ := p.FindOperator(a.Application, a.Operator)
		host, _ := top.FindHost(a.Host)
		s.Assign(op, host)
	}
	return s
}
