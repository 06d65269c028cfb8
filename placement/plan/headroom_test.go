package plan_test

import (
	"testing"
	"time"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement/internal/fixture"
	"github.com/edgesched/edgesched/placement/plan"
	"github.com/edgesched/edgesched/topology"
)

func TestHeadroomIsThatOfQueueingTheory(t *testing.T) {
	fixture.Long(t)
	const twin = `
  - name: twin
    sla: 10s
    sources: [{name: camera, switch: pole, rate: 25/s, event_size: 125kB}]
    operators: [{name: count, work: 30MI, memory: 1MB, pin: tiny}]
`
	for name, test := range map[string]struct {
		scenario    string
		edits       []string
		least, most float64
		queue       string
	}{
		"an operator":   {street, nil, 0.53, 0.61, "operator cam/detect"},
		"a link":        {street, []string{"100Gbps", "100Mbps", "1kB", "125kB", "10MI", "0.01MI"}, 0.53, 0.61, "link pole → hub"},
		"with a margin": {street, []string{"model:", "margin: {rate: 10%, work: 10%}\nmodel:"}, 0.53, 0.61, "operator cam/detect"},
		// The SLA is missed at 90 events a second, but headroom counts from the declared 50.
		"short of the margin":     {street, []string{"model:", "margin: {rate: 80%}\nmodel:"}, 0.53, 0.61, "operator cam/detect"},
		"replicas stay as chosen": {street, []string{"version: 3", "version: 4", "work:", "replicas: [1], work:"}, 0.53, 0.61, "operator cam/detect"},
		"up to an overload":       {street, []string{"30ms", "100s"}, 0.9, 0.99, "operator cam/detect"},
		// The twin's host is overfull from +34%, but its stream still fills the link.
		"beside an overloaded pin": {street + twin, []string{
			"100Gbps", "100Mbps", "50/s, event_size: 1kB", "25/s, event_size: 125kB", "10MI", "0.01MI, pin: box",
			"hosts:", "hosts:\n  - {name: tiny, switch: hub, cpu: 1000MIPS, memory: 8GB, power: {idle: 1W, max: 2W}}",
		}, 0.53, 0.61, "link pole → hub"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := mustMake(t, problem(t, test.scenario, test.edits...)).Applications[0].Headroom
			if h == nil {
				t.Fatal("it has no headroom")
			}
			if queue := string(h.Queue.Kind) + " " + h.Queue.Name; h.Share < test.least || h.Share > test.most || queue != test.queue {
				t.Errorf("the headroom is %v, and %s gives way; want %v to %v, and %s", h.Share, queue, test.least, test.most, test.queue)
			}
			if h.Breaks <= h.Share || h.Breaks > h.Share+0.05 {
				t.Errorf("it holds at %v and breaks at %v", h.Share, h.Breaks)
			}
		})
	}
}

func TestHeadroomEndsAtTheLimit(t *testing.T) {
	h := mustMake(t, problem(t, street, "50/s", "1/s")).Applications[0].Headroom
	if h == nil || *h != (plan.Headroom{Share: plan.MaxHeadroom}) {
		t.Errorf("the headroom is %+v", h)
	}
}

// The true headroom is where the formula of Pollaczek and Khinchine reaches the SLA.
func TestHeadroomAndFailuresOnUnlikeScenarios(t *testing.T) {
	for seed := uint64(0); seed < 7*fixture.Seeds(8); seed += 7 {
		u := fixture.NewUnlike(seed)
		app := &u.Apps[0]
		rate, service, spread := app.Sources[0].Rate, app.Operators[0].Work/1000, app.Operators[0].Spread
		if u.Load > 0.8 || spread > 1 {
			continue
		}
		const want = 0.15
		app.SLA = latency.Seconds(fixture.MeanTime(rate*(1+want), service, spread)).Duration()
		// A detour that takes the whole SLA breaks it.
		app.Sources[0].Switch, u.Network.Switches = "a", append(u.Network.Switches, topology.Switch{Name: "c"})
		u.Network.Links = append(u.Network.Links, topology.Link{From: "a", To: "c", Bandwidth: 1e9}, topology.Link{From: "c", To: "b", Bandwidth: 1e9, Delay: min(app.SLA, time.Hour)})
		made := mustMake(t, u.Problem(t))
		h := made.Applications[0].Headroom
		if h == nil || h.Share > want+0.02 || h.Breaks < want-0.1 || fixture.MeanTime(rate*(1+h.Share), service, spread) < 0.85*app.SLA.Seconds() {
			t.Errorf("seed %d, at %v: the headroom is %+v; want about %v", seed, u.Load, h, want)
		}
		if f := made.Failures[1]; len(f.Breaks) != 1 || !f.Simulated {
			t.Errorf("seed %d: got %+v", seed, f)
		}
	}
}
