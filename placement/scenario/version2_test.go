package scenario_test

import (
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

const secondSample = "testdata/version2.json"

func one[V comparable](name string, value V) map[string]V {
	return map[string]V{name: value}
}

func TestVersion2(t *testing.T) {
	app := placement.Chain("video", 90*time.Millisecond,
		placement.Source{Name: "camera", Switch: "gate", Rate: 25, EventSize: 50e3, Periodic: true},
		placement.Operator{Name: "decode", Work: 9, Replicas: placement.AutoReplicas, Requires: one("zone", "north"), Apart: "ends"},
		placement.Operator{Name: "detect", Work: 100, Replicas: 2, Resources: one("gpu", 1), WorkOn: one("gpu", 10.0)},
		placement.Operator{Name: "store", Work: 1, Apart: "ends"})
	app.Percentile, app.Streams[1].Share = 99.9, 0.25
	want := &scenario.Scenario{
		Description: "Every field that version 2 added. Never change this file: it shows that old files keep opening.",
		Latency:     latency.Queueing{},
		Electricity: 0.3,
		Network: topology.Spec{
			Switches: []topology.Switch{{Name: "gate"}, {Name: "core"}},
			Links:    []topology.Link{{From: "gate", To: "core", Delay: 2 * time.Millisecond, Bandwidth: 8e7, ReverseBandwidth: 8e8, Energy: 30e-9}},
			Hosts: []topology.Host{
				{
					Name: "a", Switch: "gate", CPU: 8000, Cores: 4, Memory: 4e9, Power: power.Linear{Idle: 3, Max: 9},
					Labels: map[string]string{"Zone": "n", "zone": "north"},
				},
				{
					Name: "b", Switch: "core", Kind: "gpu", CPU: 8000, Memory: 8e9, Power: power.Linear{Idle: 30, Max: 90},
					Resources: one("gpu", 2), Price: 0.4,
				},
			},
		},
		Applications: []placement.Application{app},
	}
	sample := contents(t, secondSample)
	if diff := cmp.Diff(want, read(t, sample)); diff != "" {
		t.Errorf("read (-want +got):\n%s", diff)
	}
	if diff := cmp.Diff(sample, written(t, want)); diff != "" {
		t.Errorf("written (-want +got):\n%s", diff)
	}
	if _, err := want.Problem(nil); err != nil {
		t.Error(err)
	}
}

func TestEachNewFieldAloneNeedsVersion2(t *testing.T) {
	for name, set := range map[string]func(*scenario.Scenario){
		"model":             func(s *scenario.Scenario) { s.Latency = latency.Queueing{} },
		"electricity":       func(s *scenario.Scenario) { s.Electricity = 0.1 },
		"reverse_bandwidth": func(s *scenario.Scenario) { s.Network.Links[0].ReverseBandwidth = 1 },
		"energy":            func(s *scenario.Scenario) { s.Network.Links[0].Energy = 1e-9 / 3 },
		"cores":             func(s *scenario.Scenario) { s.Network.Hosts[0].Cores = 1 },
		"labels":            func(s *scenario.Scenario) { s.Network.Hosts[0].Labels = one(`"`, "") },
		"price":             func(s *scenario.Scenario) { s.Network.Hosts[0].Price = 1 },
		"percentile":        func(s *scenario.Scenario) { s.Applications[0].Percentile = 50 },
		"arrivals":          func(s *scenario.Scenario) { s.Applications[0].Sources[0].Periodic = true },
		"replicas":          func(s *scenario.Scenario) { s.Applications[0].Operators[0].Replicas = 1 },
		"requires":          func(s *scenario.Scenario) { s.Applications[0].Operators[0].Requires = one("a", "b") },
		"resources":         func(s *scenario.Scenario) { s.Applications[0].Operators[0].Resources = one("a", 0) },
		"work_on":           func(s *scenario.Scenario) { s.Applications[0].Operators[0].WorkOn = one("box", 0.0) },
		"apart":             func(s *scenario.Scenario) { s.Applications[0].Operators[0].Apart = "a" },
		"share":             func(s *scenario.Scenario) { s.Applications[0].Streams[0].Share = 1 },
	} {
		s := read(t, contents(t, ownSample))
		set(s)
		checkRoundTrip(t, s)
		_, err := scenario.Read(strings.NewReader(strings.NewReplacer(`"version": 2`, `"version": 1`, `"model": "paper",`, "").Replace(written(t, s))))
		if want := name + `: this needs "version": 2`; err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("as version 1: got %v, want %s", err, want)
		}
	}
}

func TestOtherSpellingsOfVersion1StayVersion1(t *testing.T) {
	sample := contents(t, ownSample)
	s := read(t, sample)
	s.Latency = latency.Paper{}
	hosts := s.Network.Hosts
	hosts[0].Power, hosts[1].Power, hosts[2].Power = &power.Linear{Idle: 45, Max: 276}, &power.Square{Idle: 1, Max: 2}, &power.Cubic{Max: 2.5}
	if diff := cmp.Diff(sample, written(t, s)); diff != "" {
		t.Error(diff)
	}
}

var secondMistakes = []mistake{
	{`"queueing"`, `"queuing"`, `line 4, column 12: model: want "paper" or "queueing", found "queuing"`},
	{`"0.3/kWh"`, `"-1/kWh"`, "line 5, column 18: electricity: it cannot be negative"},
	{`"0.3/kWh"`, `0.3`, `electricity: 0.3 has no unit; write it like "0.30/kWh"`},
	{`"800Mbps"`, `"0bps"`, "reverse_bandwidth: it cannot be zero"},
	{`"30nJ/bit"`, `"30nJ"`, `energy: "30nJ" has the unknown unit`},
	{`"cores": 4`, `"cores": 0`, "cores: it cannot be zero"},
	{`"cores": 4`, `"cores": 1.5`, "cores: want a whole number"},
	{`"cores": 4`, `"cores": 1e30`, "cores: want a whole number"},
	{`"Zone"`, `"zone"`, `labels: "zone" is given twice`},
	{`"n"`, `[]`, `Zone: want one value, found a list`},
	{`{"gpu": 2}`, `["gpu"]`, `resources: want an object in { }, found a list`},
	{`99.9`, `0`, "percentile: it cannot be zero"},
	{`"periodic"`, `"regular"`, `arrivals: want "poisson" or "periodic"`},
	{`"auto"`, `"all"`, `replicas: want a count from 1 to 256, or "auto"`},
	{`"auto"`, `0`, "replicas: want a count"},
	{`"auto"`, `-1`, "replicas: want a count"},
	{`"10MI"`, `10`, `gpu: want work like "25MI"`},
	{`"10MI"`, `null`, "gpu: want one value, found null"},
	{`0.25`, `-0.25`, "share: it cannot be zero or negative"},
}

func TestMistakesInVersion2(t *testing.T) { checkMistakes(t, secondSample, secondMistakes) }

func TestSharedTowns(t *testing.T) {
	data := os.Getenv("EDGESCHED_DATA")
	if data == "" {
		t.Skip("EDGESCHED_DATA is not set")
	}
	for _, name := range []string{"town1.json", "town2.json", "town3.json"} {
		s := read(t, contents(t, filepath.Join(data, "towns", name)))
		if _, err := s.Problem(nil); err != nil || s.Latency != (latency.Queueing{}) {
			t.Errorf("%s: got the model %T and the error %v", name, s.Latency, err)
		}
		checkRoundTrip(t, s)
	}
}
