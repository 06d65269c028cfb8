package placement_test

import (
	"encoding/json"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/internal/fixture"
	"github.com/edgesched/edgesched/topology"
)

type recordedRun struct {
	Placer       string
	Violations   int
	Power        float64 `json:"power_w"`
	Applications []struct {
		Name        string
		Latency     float64 `json:"latency_ms"`
		Assignments []struct {
			Operator, Host string
			Route          []string
		}
	}
}

func recordedRuns(t *testing.T, file string, want int) []recordedRun {
	t.Helper()
	var record struct{ Results []recordedRun }
	if err := json.Unmarshal(fixture.Data(t, file), &record); err != nil || len(record.Results) != want {
		t.Fatalf("%s: %d runs, %v", file, len(record.Results), err)
	}
	return record.Results
}

func (r recordedRun) assignments() (all []placement.Assignment) {
	for _, app := range r.Applications {
		for _, a := range app.Assignments {
			all = append(all, placement.Assignment{Application: app.Name, Operator: a.Operator, Host: a.Host})
		}
	}
	return all
}

func TestPlacersGiveTheExpectedHostsOnThePapersScenario(t *testing.T) {
	p := fixture.Paper(t).Problem(t)
	for _, want := range recordedRuns(t, "lapse/expected.json", 4) {
		got, err := placement.Place(t.Context(), p, paperPlacers[want.Placer])
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want.assignments(), got.Assignments()); diff != "" {
			t.Errorf("%s (-want +got):\n%s", want.Placer, diff)
		}
		if got.Violations != want.Violations || math.Abs(float64(got.Power)-want.Power) > 0.005 {
			t.Errorf("%s: got %+v, want %d violations and %v W", want.Placer, got.Score, want.Violations, want.Power)
		}
		for i, app := range want.Applications {
			if l := got.Applications[i].Latency; math.Abs(l.Seconds()*1e3-app.Latency) > 1e-4 {
				t.Errorf("%s: application %s takes %v, want %v ms", want.Placer, app.Name, l, app.Latency)
			}
		}
	}
}

// The authors' simulator breaks ties between routes in its own way, so this
// applies the equations to its routes.
func TestEquationsGiveTheAuthorsFiguresOnTheirRoutes(t *testing.T) {
	c := fixture.Paper(t)
	p, links := c.Problem(t), map[[2]string]*topology.Link{}
	for i, l := range c.Network.Links {
		links[[2]string{l.From, l.To}], links[[2]string{l.To, l.From}] = &c.Network.Links[i], &c.Network.Links[i]
	}
	along := func(route []string) (crossed []*topology.Link) {
		for i := 1; i < len(route); i++ {
			crossed = append(crossed, links[[2]string{route[i-1], route[i]}])
		}
		return crossed
	}
	for _, run := range recordedRuns(t, "lapse/authors-runs.json", 3) {
		result, err := placement.Evaluate(p, run.assignments())
		if err != nil || math.Abs(float64(result.Power)-run.Power) > 0.005 {
			t.Fatalf("%s: got %v, %v; want %v W", run.Placer, result, err, run.Power)
		}
		flows := map[*topology.Link]topology.BitRate{}
		for _, app := range run.Applications {
			for _, a := range app.Assignments {
				for _, link := range along(a.Route) {
					flows[link]++
				}
			}
		}
		for _, app := range run.Applications {
			var total latency.Seconds
			for _, a := range app.Assignments {
				share, delay := topology.BitRate(math.Inf(1)), time.Duration(0)
				for _, link := range along(a.Route) {
					share, delay = min(share, link.Bandwidth/flows[link]), delay+link.Delay
				}
				op, _ := p.FindOperator(app.Name, a.Operator)
				host, _ := p.Topology().FindHost(a.Host)
				total = latency.EndToEnd(total,
					latency.Delivery(latency.Transfer(slices.Collect(p.Inputs(op))[0].EventSize, share), delay),
					latency.Processing(p.Operator(op).Work, p.Topology().Host(host).CPU, result.Hosts[host].Tenants))
			}
			if math.Abs(float64(total)*1e3-app.Latency) > 1e-4 {
				t.Errorf("%s: application %s takes %v s, want %v ms", run.Placer, app.Name, total, app.Latency)
			}
		}
	}
}

// riotBench returns one of RIoTBench's dataflows. Its sources send 1 kB events
// from a, each operator has a work of 0.1, and its sink is pinned to hc.
func riotBench(t *testing.T, name string) placement.Application {
	t.Helper()
	var shapes struct {
		Apps map[string]struct {
			Operators, Sources []string
			Edges              []struct{ Src, Dst string }
		}
	}
	if err := json.Unmarshal(fixture.Data(t, "applications/riotbench-shapes.json"), &shapes); err != nil {
		t.Fatal(err)
	}
	app, shape := placement.Application{Name: name, SLA: 100 * ms}, shapes.Apps[name]
	for _, op := range shape.Operators {
		switch {
		case slices.Contains(shape.Sources, op):
			app.Sources = append(app.Sources, placement.Source{Name: op, Switch: "a", Rate: 100, EventSize: topology.KB})
		case op == "sink":
			app.Operators = append(app.Operators, placement.Operator{Name: op, Work: 0.1, Pin: "hc"})
		default:
			app.Operators = append(app.Operators, placement.Operator{Name: op, Work: 0.1})
		}
	}
	for _, e := range shape.Edges {
		app.Streams = append(app.Streams, placement.Stream{From: e.Src, To: e.Dst})
	}
	return app
}

func TestRIoTBenchDataflows(t *testing.T) {
	all := line()
	all.Apps = nil
	// With n operators on ha, d of them on the longest path, and the sink on hc,
	// an event takes d × n × 0.1 ms, then 30 + 1 ms to cross, then 0.1 ms.
	for name, shape := range map[string]struct{ n, d time.Duration }{"ETL": {8, 8}, "STATS": {7, 5}, "PRED": {7, 4}, "TRAIN": {6, 5}} {
		c := line()
		c.Apps = []placement.Application{riotBench(t, name)}
		got := evaluate(t, c, slices.Repeat([]string{"ha"}, int(shape.n))...).Applications[0].Latency
		if want := (shape.d*shape.n + 311) * ms / 10; got != want {
			t.Errorf("%s takes %v, want %v", name, got, want)
		}
		all.Apps = append(all.Apps, c.Apps[0])
	}
	all.Network.Hosts[0].CPU, all.Network.Hosts[1].CPU = 200, 200
	if placed := checkAgainstPlain(t, "the four dataflows", all.Problem(t)); placed != len(paperPlacers) {
		t.Errorf("%d placers placed them", placed)
	}
}

func TestETLsSelectivitiesShapeItsStreams(t *testing.T) {
	var operators []placement.Operator
	for _, row := range strings.Fields(string(fixture.Data(t, "applications/etl-costs.csv")))[2:] {
		cells := strings.Split(row, ",")
		selectivity, _ := strconv.ParseFloat(cells[3], 64) // The sink has none.
		sizeRatio, _ := strconv.ParseFloat(cells[4], 64)
		operators = append(operators, placement.Operator{Name: cells[0], Selectivity: selectivity, SizeRatio: sizeRatio})
	}
	c := line()
	c.Apps[0] = placement.Chain("ETL", time.Second, placement.Source{Switch: "a", Rate: 10, EventSize: 1000}, operators...)
	streams := evaluate(t, c, slices.Repeat([]string{"ha"}, len(operators))...).Applications[0].Streams
	// Parsing makes five events of each and joining one of five; sizes go × 0.33 × 1.3 × 2.
	if second, last := streams[1], streams[len(streams)-1]; second.Rate != 50 || second.EventSize != 330 || last.Rate != 10 || last.EventSize != 858 {
		t.Errorf("after parsing: %+v; into the sink: %+v", second, last)
	}
}
