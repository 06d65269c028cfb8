package placement_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/internal/fixture"
	"github.com/edgesched/edgesched/topology"
)

func TestNewProblemNamesEveryMistake(t *testing.T) {
	type spoiler = func(*fixture.Case, *placement.Application)
	type (
		C = fixture.Case
		A = placement.Application
	)
	stream := func(from, to string) spoiler {
		return func(_ *C, a *A) { a.Streams = append(a.Streams, placement.Stream{From: from, To: to}) }
	}
	for want, spoil := range map[string]spoiler{
		`application #1: it has no name`:                     func(_ *C, a *A) { a.Name = "" },
		`application "cam": the name is used twice`:          func(c *C, a *A) { c.Apps = append(c.Apps, *a) },
		`SLA 0s is not positive`:                             func(_ *C, a *A) { a.SLA = 0 },
		`it has no streams; placement.Chain`:                 func(_ *C, a *A) { a.Streams = nil },
		`it has no operators`:                                func(_ *C, a *A) { a.Operators = nil },
		`operator "source": the name is used twice`:          func(_ *C, a *A) { a.Operators[0].Name = "source" },
		`operator #2: it has no name`:                        func(_ *C, a *A) { a.Operators[1].Name = "" },
		`source "source": unknown switch "x"`:                func(_ *C, a *A) { a.Sources[0].Switch = "x" },
		`it states a rate, but the rate of "source" is zero`: func(_ *C, a *A) { a.Sources[0].Rate, a.Streams[0].Rate = 0, 5 },
		`source "source": rate +Inf`:                         func(_ *C, a *A) { a.Sources[0].Rate = math.Inf(1) },
		`source "source": event size -1`:                     func(_ *C, a *A) { a.Sources[0].EventSize = -1 },
		`source "source": it feeds no operator`:              func(_ *C, a *A) { a.Streams = a.Streams[1:] },
		`operator "detect": no stream feeds it`:              func(_ *C, a *A) { a.Streams = a.Streams[:1] },
		`operator "detect": work NaN`:                        func(_ *C, a *A) { a.Operators[1].Work = math.NaN() },
		`operator "detect": memory -5`:                       func(_ *C, a *A) { a.Operators[1].Memory = -5 },
		`operator "decode": selectivity -1`:                  func(_ *C, a *A) { a.Operators[0].Selectivity = -1 },
		`operator "decode": size ratio -1`:                   func(_ *C, a *A) { a.Operators[0].SizeRatio = -1 },
		`stream "decode" to "detect": rate -2`:               func(_ *C, a *A) { a.Streams[1].Rate = -2 },
		`operator "detect": its input (+Inf events/s`:        func(_ *C, a *A) { a.Operators[0].Selectivity = 1e308 },
		`operator "detect": its input (100 events/s, 2e+20`:  func(_ *C, a *A) { a.Operators[0].SizeRatio = 1e308 },
		`operator "decode": its input (100 events/s, 20000`:  func(_ *C, a *A) { a.Operators[0].Memory = math.MaxInt64 },
		`"cam" takes the total demand past the limit`:        func(_ *C, a *A) { a.Operators[0].Work, a.Operators[1].Work = 3e7, 3e7 },
		`unknown source or operator "x"`:                     stream("x", "detect"),
		`unknown operator "source"`:                          stream("source", "source"),
		`stream "decode" to "detect": it is given twice`:     stream("decode", "detect"),
		`cycle: decode → detect → decode`:                    stream("detect", "decode"),
		`cycle: detect → detect`:                             stream("detect", "detect"),
		`pinned to the unknown host "x"`:                     func(_ *C, a *A) { a.Operators[1].Pin = "x" },
		`cam/detect does not fit its pin: ha has 400 of 500 MIPS`: func(_ *C, a *A) {
			a.Operators[0].Pin, a.Operators[0].Work, a.Operators[1].Pin = "ha", 6, "ha"
		},
		`cam/detect does not fit its pin: ha has 1GB of 1.0002GB of memory`: func(_ *C, a *A) {
			a.Operators[1].Pin, a.Operators[1].Memory = "ha", topology.GB
		},
		`cam/detect does not fit its pin: ha is ruled out`: func(c *C, a *A) {
			a.Operators[1].Pin, c.Options.Allow = "ha", func(string, string, topology.Host) bool { return false }
		},
		`operator "detect": pinned to host "hc", which cannot be reached`: func(c *C, a *A) {
			a.Operators[1].Pin, c.Network.Links = "hc", nil
		},
		`operator "detect": no host can be reached from both of its sources`: func(c *C, a *A) {
			a.Sources, c.Network.Links = append(a.Sources, placement.Source{Name: "far", Switch: "c", Rate: 1}), nil
			stream("far", "detect")(c, a)
		},
		`source #1: it has no name`:                              func(_ *C, a *A) { a.Sources[0].Name = "" },
		`"cam": percentile 100 is not between 0 and 100`:         func(_ *C, a *A) { a.Percentile = 100 },
		`"cam": percentile 0.99 is below 1; write 99 for`:        func(_ *C, a *A) { a.Percentile = 0.99 },
		`"cam": percentile NaN`:                                  func(_ *C, a *A) { a.Percentile = math.NaN() },
		`the price of electricity is -1 per kWh`:                 func(c *C, _ *A) { c.Options.Electricity = -1 },
		`the price of electricity is NaN per kWh`:                func(c *C, _ *A) { c.Options.Electricity = topology.Tariff(math.NaN()) },
		`"decode" to "detect": share 1.5 is not between 0 and 1`: func(_ *C, a *A) { a.Streams[1].Share = 1.5 },
		`"decode" to "detect": share NaN`:                        func(_ *C, a *A) { a.Streams[1].Share = math.NaN() },
		`"decode" to "detect": it has both a rate and a share`:   func(_ *C, a *A) { a.Streams[1].Share, a.Streams[1].Rate = 0.5, 1 },
		`operator "detect": 257 replicas is not from 1 to 256`:   func(_ *C, a *A) { a.Operators[1].Replicas = 257 },
		`operator "detect": -2 replicas is not from 1 to 256`:    func(_ *C, a *A) { a.Operators[1].Replicas = -2 },
		`operator "detect": it needs 500 replicas; the limit is 256`: func(_ *C, a *A) {
			a.Operators[1].Replicas, a.Operators[1].Work = placement.AutoReplicas, 4000
		},
		`operator "detect": the name of its replica "detect#2" is used twice`: func(_ *C, a *A) {
			a.Operators[1].Replicas, a.Sources[0].Name, a.Streams[0].From = 2, "detect#2", "detect#2"
		},
		`operator "detect": its inputs take the problem past the limit of 5000000 streams`: func(c *C, a *A) {
			a.Operators[0].Replicas, a.Operators[1].Replicas = 1, 256
			for i := range 20_000 {
				a.Sources = append(a.Sources, placement.Source{Name: fmt.Sprint(i), Switch: "a", Rate: 1})
				stream(fmt.Sprint(i), "detect")(c, a)
			}
		},
		`operator "detect": it requires the label "zone=south", which no host has`: func(c *C, a *A) {
			c.Network.Hosts[0].Labels, a.Operators[1].Requires = one("zone", "north"), one("zone", "south")
		},
		`operator "detect": it takes the resource "gpu", which no host has`:     func(_ *C, a *A) { a.Operators[1].Resources = one("gpu", 1) },
		`operator "detect": -1 of the resource "gpu" is not from 0 to`:          func(_ *C, a *A) { a.Operators[1].Resources = one("gpu", -1) },
		`operator "detect": it has work on the kind "tpu", which no host is of`: func(_ *C, a *A) { a.Operators[1].WorkOn = one("tpu", 1.0) },
		`operator "detect": work on "tpu" NaN is negative or not finite`: func(c *C, a *A) {
			c.Network.Hosts[0].Kind, a.Operators[1].WorkOn = "tpu", one("tpu", math.NaN())
		},
		`its demand (1e+302 MIPS) is out of range`: func(c *C, a *A) { c.Network.Hosts[0].Kind, a.Operators[1].WorkOn = "tpu", one("tpu", 1e300) },
		`"cam": the group "g" keeps 4 operators apart, but there are only 3 hosts`: func(_ *C, a *A) {
			a.Operators[0].Apart, a.Operators[1].Apart, a.Operators[1].Replicas = "g", "g", 3
		},
		`cam/detect#2 does not fit its pin: ha holds another of "g"`: func(_ *C, a *A) {
			a.Operators[1].Pin, a.Operators[1].Apart, a.Operators[1].Replicas = "ha", "g", 2
		},
		`cam/detect does not fit its pin: ha lacks zone=north`: func(c *C, a *A) {
			c.Network.Hosts[1].Labels, a.Operators[1].Requires, a.Operators[1].Pin = one("zone", "north"), one("zone", "north"), "ha"
		},
		`cam/detect does not fit its pin: ha has 1 of 2 gpu`: func(c *C, a *A) {
			c.Network.Hosts[0].Resources, a.Operators[1].Resources, a.Operators[1].Pin = one("gpu", 1), one("gpu", 2), "ha"
		},
		"application #2: it has no name\napplication \"cam\": SLA 0s is not positive": func(c *C, a *A) {
			a.SLA = 0
			c.Apps = append(c.Apps, A{})
		},
	} {
		c := line()
		spoil(&c, &c.Apps[0])
		top, err := topology.New(c.Network)
		if err != nil {
			t.Fatal(err)
		}
		if _, err := placement.NewProblem(top, c.Apps, &c.Options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v; want %q", err, want)
		}
	}
	if _, err := placement.NewProblem(nil, nil, nil); err == nil {
		t.Error("a nil topology gave no error")
	}
}

func TestRatesAndSizesFollowTheDAG(t *testing.T) {
	c := line()
	c.Apps[0] = placement.Application{
		Name: "dag", SLA: ms,
		Sources: []placement.Source{{Name: "s", Switch: "a", Rate: 100, EventSize: 1000}},
		Operators: []placement.Operator{
			{Name: "sink", Work: 1},
			{Name: "join", Work: 2, SizeRatio: 0.1},
			{Name: "split", Work: 3, Memory: 7, Selectivity: 0.5, SizeRatio: 4},
		},
		Streams: []placement.Stream{
			{From: "join", To: "sink"}, {From: "split", To: "join"}, {From: "s", To: "join", Rate: 150, EventSize: 400}, {From: "s", To: "split"},
		},
	}
	p := c.Problem(t)
	var got []placement.OperatorInfo
	for op := range p.Operators(0) {
		got = append(got, p.Operator(op))
	}
	want := []placement.OperatorInfo{
		{Name: "split", Work: 3, Rate: 100, CPU: 300, Memory: 7 + 100*1000},
		{Name: "join", Work: 2, Rate: 200, CPU: 400, Memory: 50*4000 + 150*400},
		{Name: "sink", Work: 1, Rate: 200, CPU: 200, Memory: 200 * 130},
	}
	for i := range want {
		want[i].Declared, want[i].Replicas, want[i].Share = want[i].Name, 1, 1
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	if out := slices.Collect(p.Outputs(0)); len(out) != 1 || out[0].To != 1 || out[0].Rate != 50 || out[0].EventSize != 4000 {
		t.Errorf("split puts out %+v", out)
	}
}
