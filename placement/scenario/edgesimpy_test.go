package scenario_test

import (
	"errors"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/scenario"
	"github.com/edgesched/edgesched/power"
	"github.com/edgesched/edgesched/topology"
)

func TestDataset(t *testing.T) {
	want := &scenario.Scenario{
		Latency: latency.Paper{},
		Notes: []string{
			"1 of 2 EdgeServer objects have a square or cubic power model: took a curve that ends at max_power_consumption, as EdgeSimPy's may not",
		},
		Network: topology.Spec{
			Switches: []topology.Switch{{Name: "1"}, {Name: "2", X: 2}},
			Links:    []topology.Link{{From: "1", To: "2", Delay: 20 * time.Millisecond, Bandwidth: 100 * topology.Mbps}},
			Hosts: []topology.Host{
				{Name: "7", Switch: "2", Kind: "Model 3", CPU: 3000, Memory: 4096e6, Power: power.Linear{Idle: 50, Max: 200}},
				{Name: "8", Switch: "1", Kind: "Mini", CPU: 1000, Memory: 512e6, Power: power.Cubic{Idle: 10, Max: 20}},
			},
		},
		Applications: []placement.Application{{
			Name: "1", SLA: 80 * time.Millisecond,
			Sources:   []placement.Source{{Name: "sensor", Switch: "1", Rate: 1000, EventSize: 50000}},
			Operators: []placement.Operator{{Name: "12", Work: 0.06, Memory: 80e6}, {Name: "11", Work: 0.1, Memory: 90e6, Pin: "7"}},
			Streams: []placement.Stream{
				{From: "sensor", To: "12", Rate: 1000, EventSize: 50000}, {From: "12", To: "11", Rate: 250, EventSize: 2000},
			},
		}},
	}
	if diff := cmp.Diff(want, read(t, contents(t, datasetSample))); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

var datasetMistakes = []mistake{
	{`"input_event_rate": 250`, `"input_event_rate": 0`, "input_event_rate: want a positive rate, found 0"},
	{`"input_event_size": 2000`, `"input_event_size": 0`, "input_event_size: want at least 1 byte, found 0"},
	{`"input_event_size": 2000`, `"input_event_size": 0.2`, "input_event_size: want at least 1 byte"},
	{`"input_event_rate": 250,`, ``, `line 23, column 20: attributes: the field "input_event_rate" is missing`},
	{`"mips": 3000`, `"mips": Infinity`, "mips: want a finite number, found Infinity"},
	{`"memory": 512`, `"memory": 1e300`, "memory: 1e300 is too large"},
	{`"delay": 0.02`, `"delay": -1`, "delay: it cannot be negative"},
	{`0.25`, `250`, "static_power_percentage: want a fraction from 0 to 1"},
	{`0.25`, `30`, "stock servers give watts here, so if these are, write 0.15"},
	{`"mips": 1000`, `"mips": 1000, "mips_demand": 1000`, "mips_demand: it leaves nothing of the server's capacity"},
	{`"CubicServerPowerModel"`, `"Mine"`, "power_model: want LinearServerPowerModel"},
	{`[2, 0]`, `[2]`, "coordinates: want two numbers"},
	{`{"id": 8,`, `{"id": 7,`, "two of class EdgeServer have the id 7"},
	{`"EdgeServer", "id": 7`, `"EdgeServer", "id": 9`, "no EdgeServer has the id 9"},
	{`"BaseStation", "id": 5`, `"BaseStation", "id": 6`, "no BaseStation has the id 6"},
	{`"nodes": [{"class": "NetworkSwitch", "id": 1}, `, `"nodes": [`, "a link has 2 ends, not 1"},
	{`"users": [`, `"users": [{"id": 3}, `, "an application has 1 user, its sensor, not 2"},
	{`"Service", "id": 12`, `"Service", "id": 11`, "Service 11 is listed twice"},
	{`{"class": "Service", "id": 12}, `, ``, "no Application lists Service 12"},
	{`"NetworkLink"`, `"Links"`, `the field "NetworkLink" is missing`},
	{`"processing_latency_sla"`, `"sla"`, "lacks stream fields: Application.processing_latency_sla"},
}

func TestDatasetMistakes(t *testing.T) { checkMistakes(t, datasetSample, datasetMistakes) }

func TestDemandBeyondPinnedServices(t *testing.T) {
	// The pinned service demands 25 MIPS and 90.5 MB.
	for demand, want := range map[string]topology.Host{
		`"mips_demand": 25.0000001, "memory_demand": 90.5`: {CPU: 3000, Memory: 4096e6, Power: power.Linear{Idle: 50, Max: 200}},
		`"mips_demand": 0, "memory_demand": 186.5`:         {CPU: 3000, Memory: 4000e6, Power: power.Linear{Idle: 50, Max: 200}},
		`"mips_demand": 1525`:                              {CPU: 1500, Memory: 4096e6, Power: power.Linear{Idle: 125, Max: 200}},
	} {
		s := read(t, strings.Replace(contents(t, datasetSample), `"mips": 3000`, `"mips": 3000, `+demand, 1))
		want.Name, want.Switch, want.Kind = "7", "2", "Model 3"
		noted := strings.Contains(s.Notes[0], "took it from their capacity")
		if got := s.Network.Hosts[0]; !cmp.Equal(got, want) || noted != (got.CPU < 3000 || got.Memory < 4096e6) {
			t.Errorf("%s: got %v with the notes %q, want %v", demand, got, s.Notes, want)
		}
	}
}

func TestNullCoordinatesAreNoted(t *testing.T) {
	const want = "1 of 2 NetworkSwitch objects lack coordinates"
	text := strings.Replace(contents(t, datasetSample), "[2, 0]", "null", 1)
	network, err := scenario.ReadNetwork(strings.NewReader(text), nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, notes := range [][]string{network.Notes, read(t, text).Notes} {
		if !strings.HasPrefix(notes[0], want) {
			t.Errorf("got %q, want %q", notes, want)
		}
	}
}

func TestDatasetWithoutStreamFields(t *testing.T) {
	streams := contents(t, datasetSample)
	plain := strings.NewReplacer(`"mips`, `"cpu`, "input_event", "other", "processing_latency", "delay").Replace(streams)
	if _, err := scenario.Read(strings.NewReader(plain)); !errors.Is(err, scenario.ErrNoStreamFields) {
		t.Errorf("got %v, want ErrNoStreamFields", err)
	}
	for _, c := range []struct {
		text      string
		options   *scenario.NetworkOptions
		delay     time.Duration
		bandwidth topology.BitRate
		notes     string
	}{
		{plain, nil, 20 * time.Microsecond, 800 * topology.Kbps, "the links have no units: took a delay of 1 as 1ms and a bandwidth of 1 as 8Mbps"},
		{streams, nil, 20 * time.Millisecond, 100 * topology.Mbps, "the links have no units: took a delay of 1 as 1s and a bandwidth of 1 as 1Gbps"},
		{plain, &scenario.NetworkOptions{DelayUnit: time.Second, BandwidthUnit: topology.Mbps}, 20 * time.Millisecond, 100 * topology.Kbps, ""},
	} {
		network, err := scenario.ReadNetwork(strings.NewReader(c.text), c.options)
		if err != nil {
			t.Fatal(err)
		}
		want := []topology.Link{{From: "1", To: "2", Delay: c.delay, Bandwidth: c.bandwidth}}
		if diff := cmp.Diff(want, network.Spec.Links) + cmp.Diff(c.notes, strings.Join(network.Notes, "\n")); diff != "" {
			t.Error(diff)
		}
	}
	if _, err := scenario.ReadNetwork(strings.NewReader(plain), &scenario.NetworkOptions{DelayUnit: -1}); err == nil {
		t.Error("a negative unit was accepted")
	}
}

func published(t *testing.T, path string) string {
	t.Helper()
	dir := os.Getenv("EDGESCHED_DATA")
	if dir == "" {
		t.Skip("EDGESCHED_DATA is not set")
	}
	return contents(t, filepath.Join(dir, path))
}

func TestLapseDataset(t *testing.T) {
	s := read(t, published(t, "lapse/dataset.json"))
	if checkRoundTrip(t, s); s.Notes != nil {
		t.Errorf("it needs no assumption, but got %q", s.Notes)
	}
	problem, err := s.Problem(nil)
	if err != nil {
		t.Fatal(err)
	}
	result, err := placement.Place(t.Context(), problem, placement.Lapse{})
	if err != nil {
		t.Fatal(err)
	}
	if result.Violations != 2 || math.Abs(float64(result.Power)-9139.75) > 1e-6 {
		t.Errorf("Lapse scores %v, want 2 violations at 9139.75 W", result.Score)
	}
}

func TestPublishedDatasets(t *testing.T) {
	for name, want := range map[string][2]int{"tutorial": {16, 33}, "thea": {81, 208}} {
		text := published(t, "edgesimpy/"+name+".json")
		if _, err := scenario.Read(strings.NewReader(text)); !errors.Is(err, scenario.ErrNoStreamFields) {
			t.Errorf("%s: got %v, want ErrNoStreamFields", name, err)
		}
		network, err := scenario.ReadNetwork(strings.NewReader(text), nil)
		if err != nil {
			t.Fatal(err)
		}
		s, _ := generate(t, options{Network: network.Spec})
		if got := [2]int{len(s.Network.Switches), len(s.Network.Links)}; got != want {
			t.Errorf("%s has %v switches and links, want %v", name, got, want)
		}
	}
	_, err := scenario.ReadNetwork(strings.NewReader(published(t, "edgesimpy/other-schema.json")), nil)
	if err == nil || !strings.Contains(err.Error(), "unknown format: expected") {
		t.Errorf("another schema gave %v", err)
	}
}
