package experiment_test

import (
	"encoding/json"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/experiment"
	"github.com/edgesched/edgesched/placement/scenario"
	"github.com/edgesched/edgesched/topology"
)

func TestAUsersMetricIsInEveryOutput(t *testing.T) {
	e := camera(time.Second, "")
	e.Play, e.Controllers, e.Metrics = 20*time.Second, []experiment.Controller{{Name: "none"}}, []experiment.Metric{
		{Name: "busiest", Heading: "busiest host (%)", Percent: true, Of: func(_ *placement.Problem, o experiment.Outcome) float64 {
			return max(o.Result.Hosts[0].Utilization, o.Result.Hosts[1].Utilization)
		}},
		{Name: "tiny", Of: func(*placement.Problem, experiment.Outcome) float64 { return 3e-9 }},
		{Name: "never", Of: func(*placement.Problem, experiment.Outcome) float64 { return math.NaN() }},
		{Name: "steps", OfPlay: func(p experiment.Play) float64 { return float64(len(p.History.Steps)) }},
	}
	one := run(t, e)
	wantIn(t, one.WriteTable, "time busiest host (%) tiny aels ", " ms 20.00 0.00 Played", "events lost steps aels none ", " 0 2.00 ")
	wantIn(t, one.WriteJSON, `"busiest": 0.2, "tiny": 3e-9, "`, `"steps": 2,`)
	wantIn(t, one.WriteCSV, ",busiest,tiny,never,", ",0.2,0.000000003,,", ",steps ")

	e.Runs, e.Placers = 2, append(e.Placers, lapse)
	many := run(t, e)
	wantIn(t, many.WriteTable, "busiest host (%) vs aels", "20.00 ± 0.00 +0.00 ± 0.00", "steps vs first")
	wantIn(t, many.WriteJSON, `"busiest": { "mean": 0.2, "margin": 0 }, "busiest_difference": { "mean": 0,`)
}

func TestAMetricThatPanicsFailsItsRun(t *testing.T) {
	e := camera(time.Second, "")
	e.Metrics = []experiment.Metric{{Name: "wild", Of: func(*placement.Problem, experiment.Outcome) float64 { panic("boom") }}}
	report := run(t, e)
	if err := report.Failures(); err == nil || !strings.Contains(err.Error(), "aels: panic: boom, at metric_test.go") {
		t.Errorf("the failures are %v", err)
	}
	wantIn(t, report.WriteTable, "aels error")
}

// A name that the JSON has beside the metrics would be written twice.
func TestNoMetricMayTakeTheNameOfAField(t *testing.T) {
	e := camera(time.Second, "")
	e.Play, e.Simulate = 20*time.Second, time.Second
	var one, many strings.Builder
	if err := run(t, e).WriteJSON(&one); err != nil {
		t.Fatal(err)
	}
	e.Runs, e.Placers = 2, append(e.Placers, lapse)
	if err := run(t, e).WriteJSON(&many); err != nil {
		t.Fatal(err)
	}
	var document struct {
		Results []map[string]json.RawMessage
		Levels  []struct{ Placers []map[string]json.RawMessage }
	}
	for _, text := range []string{one.String(), many.String()} {
		if err := json.Unmarshal([]byte(text), &document); err != nil {
			t.Fatal(err)
		}
	}
	for _, fields := range append(document.Results, document.Levels[0].Placers...) {
		for name := range fields {
			if e.Metrics = []experiment.Metric{{Name: name, Of: func(*placement.Problem, experiment.Outcome) float64 { return 0 }}}; e.Check() == nil {
				t.Errorf("a metric may be named %s", name)
			}
		}
	}
}

func TestNetworkUsageIsTheDataInFlight(t *testing.T) {
	e := camera(time.Second, "")
	s, _ := e.Scenario(0, 0)
	s.Network.Switches = append(s.Network.Switches, topology.Switch{Name: "field"})
	s.Network.Links = []topology.Link{{From: "field", To: "street", Delay: 150 * time.Millisecond, Bandwidth: topology.Gbps}}
	s.Applications[0].Sources[0].Switch = "field"
	e.Metrics = []experiment.Metric{{Name: "network_usage_kb"}}
	// 20 events of 1 kB a second are each 0.15 s on their way.
	wantIn(t, run(t, e).WriteTable, "network usage (kB) hosts used", " 3.0 1 0 ")
}

func TestAnAxisIsAnyFunction(t *testing.T) {
	slas := []time.Duration{time.Second, time.Millisecond}
	report := run(t, experiment.Experiment{
		Placers: []experiment.Placer{lapse}, Runs: 2, Occupancies: []float64{0.25, 0.5},
		Axis: experiment.Over("SLA", slas, func(o scenario.GenerateOptions, sla time.Duration) (*scenario.Scenario, error) {
			s, err := camera(sla, "").Scenario(0, 0)
			s.Applications[0].Sources[0].Rate = 100 * o.Occupancy
			return s, err
		}),
	})
	wantIn(t, report.WriteTable, "SLA 1s: 2 runs at 12.5% ", "SLA 1s: 2 runs at 25% ", "SLA 1ms: 2 runs at 12.5% ", "SLA 1ms: 2 runs at 25% ")
	wantIn(t, report.WriteJSON, `"axis": "SLA", "levels": [ { "point": "1s", "occupancy": 0.25,`)
	wantIn(t, report.WriteCSV, ",point,switches,hosts,", ",1ms,1,2,")
	for i, level := range report.Levels() {
		if got := level.Placers[0].Violations.Mean; got != float64(i/2) {
			t.Errorf("%s has %v violations", level.Point, got)
		}
	}
}
