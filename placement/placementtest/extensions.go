package placementtest

import (
	"errors"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/topology"
)

var (
	north = map[string]string{"zone": "north"}
	gpu   = map[string]int{"gpu": 1}
)

// extension returns a case that goes beyond the paper. Any host has the CPU for
// all operators, so that no early choice takes the room that a rule needs later.
func extension(name string, change func(c *testCase, hosts []topology.Host, detect *placement.Operator)) testCase {
	return variant(name, func(c *testCase) {
		c.refusable = true
		for i := range c.network.Hosts {
			c.network.Hosts[i].CPU = 10000
		}
		change(c, c.network.Hosts, &c.apps[0].Operators[1])
	})
}

func (c *testCase) excuses(err error) bool {
	return c.refusable && errors.Is(err, errors.ErrUnsupported)
}

func roomyExtensions() []testCase {
	return []testCase{
		extension("replicas that must be apart", func(c *testCase, _ []topology.Host, detect *placement.Operator) {
			detect.Replicas, detect.Apart, c.apps[0].Streams[1].Share = 3, "detectors", 0.5
		}),
		extension("a label that one host has", func(_ *testCase, hosts []topology.Host, detect *placement.Operator) {
			hosts[3].Labels, detect.Requires = north, north
		}),
		extension("a resource for each of two operators", func(c *testCase, hosts []topology.Host, detect *placement.Operator) {
			hosts[1].Resources, hosts[4].Resources, detect.Resources, c.apps[1].Operators[1].Resources = gpu, gpu, gpu, gpu
		}),
		extension("more work on hosts of a kind", func(_ *testCase, hosts []topology.Host, detect *placement.Operator) {
			hosts[0].Kind, hosts[1].Kind, detect.WorkOn = "slow", "slow", map[string]float64{"slow": 101}
		}),
		extension("rent, and links that are uneven and draw power", func(c *testCase, hosts []topology.Host, _ *placement.Operator) {
			c.options.Electricity, hosts[0].Price = 0.3, 0.4
			c.network.Links[0].ReverseBandwidth, c.network.Links[1].Energy = 50*topology.Mbps, 30e-9
		}),
		extension("an accelerator that one host has", func(_ *testCase, hosts []topology.Host, detect *placement.Operator) {
			hosts[2].Accelerators = []topology.Accelerator{{Kind: "card", Count: 10, Memory: hosts[2].Memory, Power: hosts[2].Power}}
			detect.Accelerator = "card"
		}),
		extension("an operator that two applications share", func(c *testCase, _ []topology.Host, detect *placement.Operator) {
			other := &c.apps[1].Operators[1]
			detect.Shared = "detector"
			*other = placement.Operator{Name: other.Name, Shared: detect.Shared, Work: detect.Work, Memory: detect.Memory}
		}),
		extension("a reply, a sink's own SLA and a fee", func(c *testCase, _ []topology.Host, _ *placement.Operator) {
			app := &c.apps[0]
			sink := &app.Operators[len(app.Operators)-1]
			sink.SLA, c.network.Links[0].Fee = 2*app.SLA, 0.09
			app.Streams = append(app.Streams, placement.Stream{From: sink.Name, To: app.Sources[0].Name})
		}),
		extension("the queueing model", func(c *testCase, hosts []topology.Host, detect *placement.Operator) {
			c.options.Latency, c.apps[0].Percentile, c.apps[1].Sources[0].Periodic = latency.Queueing{}, 99, true
			hosts[0].Cores, hosts[2].Cores, detect.Replicas = 4, 2, 2
		}),
	}
}

func hopelessExtensions() []testCase {
	return []testCase{
		extension("too little of a resource", func(_ *testCase, hosts []topology.Host, detect *placement.Operator) {
			hosts[1].Resources, detect.Resources, detect.Replicas = gpu, gpu, 2
		}),
		extension("too few hosts to keep replicas apart", func(_ *testCase, hosts []topology.Host, detect *placement.Operator) {
			hosts[3].Labels, detect.Requires, detect.Replicas, detect.Apart = north, north, 2, "detectors"
		}),
	}
}
