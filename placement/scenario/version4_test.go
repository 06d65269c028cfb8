package scenario_test

import (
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

const fourthSample = "testdata/version4.json"

var t4 = topology.Accelerator{Kind: "t4", Count: 2, Memory: 32e9, Power: power.Linear{Idle: 20, Max: 140}}

func TestVersion4(t *testing.T) {
	sample := contents(t, fourthSample)
	folder := folderWith(t, "s.json", sample, "requests.csv", contents(t, "testdata/requests.csv"), "minutes.csv", contents(t, "testdata/minutes.csv"))
	got := readFile(t, filepath.Join(folder, "s.json"))
	want := &scenario.Scenario{
		Description: got.Description, Notes: got.Notes, Latency: latency.Queueing{}, SurviveHost: true,
		Network: topology.Spec{
			Switches: []topology.Switch{{Name: "gate"}, {Name: "core"}},
			Links:    []topology.Link{{From: "gate", To: "core", Delay: 2 * ms, Bandwidth: 8e7, Fee: 0.01, ReverseFee: 0.09}},
			Hosts: []topology.Host{
				{Name: "a", Switch: "gate", CPU: 8000, Memory: 4e9, Power: power.Linear{Idle: 3, Max: 9}},
				{Name: "b", Switch: "core", CPU: 8000, Memory: 8e9, Power: power.Linear{Idle: 30, Max: 90}, Accelerators: []topology.Accelerator{t4}},
			},
		},
		Applications: []placement.Application{{
			Name: "barrier", SLA: time.Second, NoSlowStart: true,
			Sources: []placement.Source{{Name: "camera", Switch: "gate", EventSize: 50e3}},
			Operators: []placement.Operator{
				{
					Name: "detect", Shared: "model", Work: 8, Accelerator: "t4", Batch: placement.Batch{Work: 0.25},
					Choices: placement.Choices{Replicas: []int{1, 2}, Count: []int{1, 16}, Within: []time.Duration{0, 10 * ms}},
				},
				{Name: "read", Work: 40, WorkOn: one("t4", 1.0), Batch: placement.Batch{Count: 4, WorkOn: one("t4", 6.0)}},
				{Name: "count", Work: 1, SLA: 12 * time.Second, Percentile: 95},
			},
			Streams: []placement.Stream{{From: "camera", To: "detect"}, {From: "detect", To: "read"}, {From: "detect", To: "count"}, {From: "read", To: "camera"}},
		}, got.Applications[1]},
		Timeline: []scenario.Change{
			{At: time.Minute, Change: placement.AddHost(topology.Host{Name: "c", Switch: "core", CPU: 1000, Memory: 1e9, Power: power.Linear{Idle: 1, Max: 2}})},
			{At: 2 * time.Minute, Change: placement.FailHost("c")},
		},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("read (-want +got):\n%s", diff)
	}
	logs := got.Applications[1].Sources
	if diff := cmp.Diff([]int{9, 9, 3}, []int{logs[0].Trace.Len(), logs[1].Trace.Len(), logs[2].Trace.Len()}); diff != "" || logs[2].Trace.Rate() != 10 {
		t.Errorf("got %v and the events\n%s", logs[2].Trace, diff)
	}
	path := filepath.Join(folder, "written.json")
	must(t, scenario.WriteFile(path, want))
	if diff := cmp.Diff(sample, contents(t, path)); diff != "" {
		t.Errorf("written (-want +got):\n%s", diff)
	}
	checkRoundTrip(t, want)
	problem, err := got.Problem(nil)
	must(t, err)
	if !problem.Options().SurviveHost {
		t.Error("the problem need not survive a host")
	}
}

func TestEachNewFieldAloneNeedsVersion4(t *testing.T) {
	type app = placement.Application
	for name, set := range map[string]func(*scenario.Scenario, *app){
		"survive":      func(s *scenario.Scenario, _ *app) { s.SurviveHost = true },
		"fee":          func(s *scenario.Scenario, _ *app) { s.Network.Links[0].Fee = 1.0 / 3 },
		"reverse_fee":  func(s *scenario.Scenario, _ *app) { s.Network.Links[0].ReverseFee = 1 },
		"accelerators": func(s *scenario.Scenario, _ *app) { s.Network.Hosts[0].Accelerators = []topology.Accelerator{t4} },
		"add": func(s *scenario.Scenario, _ *app) {
			s.Timeline = []scenario.Change{{Change: placement.AddHost(topology.Host{Name: "e", Switch: "core", Power: power.Linear{}})}}
		},
		"slow_start": func(_ *scenario.Scenario, a *app) { a.NoSlowStart = true },
		"rate":       func(_ *scenario.Scenario, a *app) { a.Sources[0].Rate = 0 },
		"to": func(_ *scenario.Scenario, a *app) {
			a.Streams = append(a.Streams, placement.Stream{From: "alert", To: "camera"})
		},
		"shared":     func(_ *scenario.Scenario, a *app) { a.Operators[0].Shared = "x" },
		"sla":        func(_ *scenario.Scenario, a *app) { a.Operators[1].SLA = 1 },
		"percentile": func(_ *scenario.Scenario, a *app) { a.Operators[1].Percentile = 50 },
		"replicas":   func(_ *scenario.Scenario, a *app) { a.Operators[0].Choices.Replicas = []int{2, 1} },
		"count":      func(_ *scenario.Scenario, a *app) { a.Operators[0].Choices.Count = []int{2, 1} },
		"work_on": func(_ *scenario.Scenario, a *app) {
			a.Operators[0].Batch = placement.Batch{Count: 1, WorkOn: one("box", 1.0)}
		},
	} {
		s := read(t, contents(t, ownSample))
		set(s, &s.Applications[0])
		checkRoundTrip(t, s)
		_, err := scenario.Read(strings.NewReader(strings.Replace(written(t, s), `"version": 4`, `"version": 3`, 1)))
		if want := name + `: this needs "version": 4`; err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("as version 3: got %v, want only %s", err, want)
		}
	}
}

func TestTheModelOfAFileThatNamesNone(t *testing.T) {
	const file = `
version: VERSION
switches: [{name: a}]
hosts: [{name: h, switch: a, cpu: 1MIPS, memory: 1GB, power: {idle: 1W, max: 2W}, HOST}]
applications:
  - {name: x, sla: 1s, sources: [{name: s, switch: a, rate: 1/s, event_size: 1B, SOURCE}], operators: [{name: o, work: 1MI, OPERATOR}], APP}`
	for _, c := range []struct {
		version, at, field string
		want               latency.Model
	}{
		{"1", "", "", latency.Paper{}},
		{"3", "", "", latency.Paper{}},
		{"3", "OPERATOR", "replicas: 2, hottest: 0.6", latency.Paper{}},
		{"3", "HOST", "price: 1/h, cores: ~", latency.Paper{}},
		{"3\nmodel: paper", "HOST", "cores: 2", latency.Paper{}},
		{"4\nmodel: Paper", "APP", "slow_start: false", latency.Paper{}},
		{"4", "", "", latency.Queueing{}},
		{"2", "HOST", "cores: 2", latency.Queueing{}},
		{"2", "SOURCE", "arrivals: periodic", latency.Queueing{}},
		{"2", "APP", "percentile: 99", latency.Queueing{}},
		{"3", "SOURCE", `trace: {csv: "t_s\n0\n0.5", time: t_s}`, latency.Queueing{}},
		{"3", "APP", "buffer: {every: 1s}", latency.Queueing{}},
		{"3", "APP", "streams: [{from: s, to: o, buffer: {every: 1s}}]", latency.Queueing{}},
		{"3", "OPERATOR", "spread: 1", latency.Queueing{}},
		{"3", "OPERATOR", "window: 1min", latency.Queueing{}},
		{"3", "OPERATOR", "batch: {count: 2}", latency.Queueing{}},
	} {
		text := strings.NewReplacer("VERSION", c.version, "HOST", "", "SOURCE", "", "OPERATOR", "", "APP", "").Replace(strings.Replace(file, c.at, c.field, 1))
		s := read(t, text)
		if s.Latency != c.want {
			t.Errorf("version %s with %q: got %T", c.version, c.field, s.Latency)
		}
		checkRoundTrip(t, s)
	}
}

const stores = `
version: 4
kinds: {box: 4000MIPS}
switches: [{name: hub}, {each: s08..s10, name: $each}]
links: [{each: [s08..s10], from: $each, to: hub, delay: 8 ms, bandwidth: 30 Mb/s, fee: 90/TB}]
hosts:
  - name: server
    switch: hub
    kind: server
    price: 73/month
    cpu: 8000MIPS
    cores: 4
    memory: 4Gi
    power: {idle: 100W, max: 0.3kW}
    accelerators: [{kind: t4, memory: 16GB, power: {idle: 10W, max: 70W}}]
applications:
  - each: {store: s08..s10, storey: [1..2, roof]}
    name: $store-$storey
    sla: 1min
    sources: [{name: camera, switch: $store, rate: 960/min, event_size: 150kB}]
    operators:
      - {name: decode, work: 4ms on box, work_on: {box: 3ms on box, server: 2ms on server}}
      - {each: {step: 1..2}, name: $store.$step, work: 8ms on t4, batch: {count: 4, work: 500us on t4}}
`

func TestAShortFileOfVersion4(t *testing.T) {
	s := read(t, stores)
	var names []string
	for _, app := range s.Applications {
		names = append(names, app.Name)
	}
	want := placement.Chain("s10-roof", time.Minute, placement.Source{Name: "camera", Switch: "s10", Rate: 16, EventSize: 150e3},
		placement.Operator{Name: "decode", Work: 16, WorkOn: one("server", 4.0)},
		placement.Operator{Name: "s10.1", Work: 8, Accelerator: "t4", Batch: placement.Batch{Count: 4, Work: 0.5}},
		placement.Operator{Name: "s10.2", Work: 8, Accelerator: "t4", Batch: placement.Batch{Count: 4, Work: 0.5}})
	wantNames := strings.Fields("s08-1 s08-2 s08-roof s09-1 s09-2 s09-roof s10-1 s10-2 s10-roof")
	if diff := cmp.Diff(wantNames, names) + cmp.Diff(want, s.Applications[len(names)-1]); diff != "" {
		t.Error(diff)
	}
	if h := s.Network.Hosts[0]; h.Price != 0.1 || h.Memory != 4<<30 || h.Power.Power(1) != 300 || s.Network.Links[2].Fee != 0.09 {
		t.Errorf("got %v and %v", h, s.Network.Links)
	}
	must(t, mistakesIn(stores))
	s.Applications[0].Operators[1].Work = 1.0 / 3 // which is no whole number of nanoseconds
	checkRoundTrip(t, s)
}

var storeMistakes = []mistake{
	{"150kB", "150kb", `line 20, column 73: event_size: "150kb" could mean bits or bytes`},
	{"30 Mb/s", "30 MBPS", `bandwidth: "30 MBPS" could mean bits or bytes`},
	{"90/TB", "90/tb", `fee: "90/tb" could mean bits or bytes`},
	{"4ms on box", "4ms on bxo", `work: no host or accelerator is of the kind "bxo"; the kinds are ["box" "server" "t4"]. For a kind of host ` +
		`that is not on offer, put the speed of one core at the top of a file of version 4, as in "kinds": {"bxo": "3000MIPS"}`},
	{"server: 2ms", "sever: 2ms", `no host or accelerator is of the kind "sever"`},
	{"8ms on t4, batch: {count: 4, work: 500us on t4}", "8ms on a100", `no host or accelerator is of the kind "a100"`},
	{"{box: 4000MIPS}", "{box: 4000MIPS, server: 1MIPS}", `hosts of the kind "server" have cores of both 1MIPS and 2000MIPS`},
	{"{box: 4000MIPS}", "{box: 0MIPS}", `box: it cannot be zero`},
	{"2ms on server", "2ms on t4", `server: a time on the accelerator "t4" belongs in work_on, under that kind`},
	{"work: 8ms on t4", "work: 8MI", `work: a time on the accelerator "t4" belongs in work_on`},
	{"500us on t4", "500us on box", `work: this work is for an accelerator, so measure it there, as in "8ms on t4"`},
	{"cores: 4", "cores: 4\n    resources: {server: 1}", `line 9, column 11: kind: "server" is also one of the host's resources, ` +
		`so each of its 4 cores would work as one; state it in accelerators`},
	{"count: 4", "count: []", "count: the list is empty"},
	{"count: 4", "count: [4, 0]", "count: it cannot be zero"},
	{"name: decode,", "name: decode, replicas: [1, auto],", `replicas: "auto" is any count`},
	{"rate: 960/min", `rate: 0/s, trace: {csv: "", time: t}`, "rate: want a rate above zero, or none for the trace's own"},
	{"kinds:", "survive: link\nkinds:", `survive: want "host", found "link"`},
	{"sla: 1min", "sla: 1min\n    slow_start: no", `slow_start: want true or false`},
	{"1..2, roof", "2..1", "storey: want a range that rises"},
	{"1..2, roof", "1...2", `want names like [north, south], or a range like 1..12, found "1...2"`},
	{"1..2, roof", "1, ..., 12", `or a range like 1..12`},
	{"1..2, roof", "a..f", `or a range like 1..12`},
	{"1..2, roof", "1-12", `or a range like 1..12`},
	{"{step: 1..2}", "12", `or a range like 1..12, found 12`},
	{"{step: 1..2}", "{1: [a]}", `want a word to name this list`},
	{"1..2, roof", "1..999999999", `with every "each" written out, the file would pass the limit of 64 MiB`},
	{"$store-$storey", "$store", `line 18, column 11: name: another application has the name "s08"`},
	{"$store.$step", "$store", `name: another source or operator has the name "s08"`},
	{"switch: $store", "switch: $shop", `line 20, column 38: switch: unknown switch "$shop"`},
}

func TestMistakesInVersion4(t *testing.T) { checkOneErrorEach(t, stores, storeMistakes) }

func TestEarlierVersionsKeepWhatVersion4Refuses(t *testing.T) {
	s := read(t, strings.NewReplacer("50kB", "50kb", `"80Mbps"`, `"80 MBPS"`, `"kind": "gpu",`, `"kind": "gpu", "cores": 8,`).Replace(contents(t, secondSample)))
	if size, bandwidth := s.Applications[0].Sources[0].EventSize, s.Network.Links[0].Bandwidth; size != 50e3 || bandwidth != 80e6 {
		t.Errorf("got %v and %v", size, bandwidth)
	}
	checkRoundTrip(t, s)
}

func TestSharedRetailDesign(t *testing.T) {
	text := published(t, "designs/retail.yaml")
	must(t, storedSchema(t).Validate(parsed(t, text)))
	s := read(t, text)
	want := placement.Operator{
		Name: "detect", Shared: "detector", Work: 180, WorkOn: one("card", 1.0), Batch: placement.Batch{WorkOn: one("card", 6.0)},
		Choices:  placement.Choices{Count: []int{1, 4, 16, 64}, Within: []time.Duration{0, 10 * ms, 100 * ms}},
		Replicas: placement.AutoReplicas, Spread: 0.2, Memory: 2e9, SizeRatio: 0.003,
	}
	if diff := cmp.Diff(want, s.Applications[11].Operators[1]); diff != "" {
		t.Error(diff)
	}
	must(t, mistakesIn(text))
	checkRoundTrip(t, s)
}
