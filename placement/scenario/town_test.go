package scenario_test

import (
	"math"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/simulate"
	"github.com/edgesched/edgesched/topology"
)

func TestTownSizesFollowEachOther(t *testing.T) {
	for _, c := range []struct {
		options options
		want    [3]int // switches, hosts, applications
	}{
		{options{}, [3]int{20, 24, 16}},
		{options{Hosts: 1}, [3]int{20, 1, 1}},
		{options{Applications: 1}, [3]int{20, 2, 1}},
		{options{Hosts: 25, Applications: 3}, [3]int{40, 25, 3}},
		{options{Applications: 1000}, [3]int{63 * 20, 1500, 1000}},
		{options{Grid: 18}, [3]int{100, 100, 67}},
		{options{Network: islands(40, 1)}, [3]int{41, 13, 9}},
	} {
		c.options.Town = true
		s, _ := generate(t, c.options)
		if got := [3]int{len(s.Network.Switches), len(s.Network.Hosts), len(s.Applications)}; got != c.want || s.Latency != (latency.Queueing{}) {
			t.Errorf("%+v gave %v under %T, want %v", c.options, got, s.Latency, c.want)
		}
	}
}

func TestSameSeedSameTown(t *testing.T) {
	first, _ := generate(t, options{Town: true})
	other, _ := generate(t, options{Town: true, Seed: 1, Occupancy: 0.5})
	same, _ := generate(t, options{Town: true})
	if diff := cmp.Diff(first, same); diff != "" || cmp.Equal(first.Network, other.Network) {
		t.Errorf("the seed does not decide the town: %s", diff)
	}
	checkRoundTrip(t, first)
	checkRoundTrip(t, other)
}

func TestTownOccupancy(t *testing.T) {
	for _, occupancy := range []float64{0.001, 0.3, 1} {
		_, problem := generate(t, options{Town: true, Occupancy: occupancy})
		checkOccupancy(t, problem, occupancy)
	}
}

func TestTownSLAsAreTightButAttainable(t *testing.T) {
	const towns, applications = 10, 160
	var fastest, thriftiest int
	for seed := range uint64(towns) {
		_, problem := generate(t, options{Town: true, Seed: seed})
		for placer, violations := range map[placement.Placer]*int{placement.AELS{}: &fastest, placement.Lapse{}: &thriftiest} {
			result, err := placement.Place(t.Context(), problem, placer)
			if err != nil {
				t.Fatal(err)
			}
			*violations += result.Violations
		}
	}
	if fastest > applications/10 || thriftiest < applications/4 {
		t.Errorf("of %d SLAs, AELS, which minds only latency, misses %d, and Lapse %d", applications, fastest, thriftiest)
	}
}

func TestRealSLAsAreTightButAttainable(t *testing.T) {
	const towns, applications = 3, 48
	var fastest, thriftiest int
	for seed := range uint64(towns) {
		_, problem := generate(t, options{RealWorkload: true, Seed: 10 + seed})
		for placer, violations := range map[placement.Placer]*int{placement.AELS{}: &fastest, placement.Lapse{}: &thriftiest} {
			result, err := placement.Place(t.Context(), problem, placer)
			must(t, err)
			run, err := simulate.Run(t.Context(), problem, result.Assignments(), &simulate.Options{Duration: 10 * time.Second})
			must(t, err)
			for _, app := range run.Applications {
				if app.Latency > app.SLA {
					*violations++
				}
			}
		}
	}
	if fastest > applications/10 || thriftiest < applications/8 {
		t.Errorf("of %d SLAs, AELS misses %d in a simulation, and Lapse %d", applications, fastest, thriftiest)
	}
}

func TestTownLinksCarryTheirStreams(t *testing.T) {
	narrow := islands(30)
	for i := range narrow.Links {
		narrow.Links[i].Bandwidth = topology.Mbps
	}
	for _, o := range []options{{}, {Occupancy: 0.8}, {Applications: 300}, {Hosts: 6, Applications: 60}, {Network: narrow}} {
		o.Town = true
		s, problem := generate(t, o)
		top, offered := problem.Topology(), map[topology.LaneID]float64{}
		for _, app := range s.Applications {
			source := app.Sources[0]
			sensor, _ := top.FindSwitch(source.Switch)
			sink, _ := top.FindHost(app.Operators[len(app.Operators)-1].Pin)
			for lane := range top.Route(sensor, top.SwitchOf(sink)).Lanes() {
				offered[lane] += 8 * source.Rate * float64(source.EventSize)
			}
		}
		for lane, bits := range offered {
			if bits <= 0 || bits > 0.501*float64(top.Lane(lane).Bandwidth) {
				t.Errorf("%+v is offered %.0f bit/s", top.Lane(lane), bits)
			}
		}
	}
}

func TestARealWorkloadIsTheSameTownWithMore(t *testing.T) {
	tidy, _ := generate(t, options{Town: true, Seed: 3})
	town, _ := generate(t, options{RealWorkload: true, Seed: 3})
	again, _ := generate(t, options{RealWorkload: true, Seed: 3})
	if diff := cmp.Diff(tidy.Network, town.Network) + cmp.Diff(town, again, byRows); diff != "" {
		t.Error(diff)
	}
	has := map[string]bool{}
	for i, app := range town.Applications {
		if app.SLA <= tidy.Applications[i].SLA {
			t.Errorf("%s has an SLA of %v, and %v in the tidy town", app.Name, app.SLA, tidy.Applications[i].SLA)
		}
		has["buffer"] = has["buffer"] || app.Buffer.Every > 0
		for k, op := range app.Operators {
			if alone := op.Work + op.Batch.Work; op.Spread == 0 || math.Abs(alone-tidy.Applications[i].Operators[k].Work) > 1e-9 {
				t.Errorf("%s/%s has a spread of %v and takes %v MI for one event", app.Name, op.Name, op.Spread, alone)
			}
			has["window"], has["batch"] = has["window"] || op.Window > 0, has["batch"] || op.Batch.Count > 1
		}
		if trace := app.Sources[0].Trace; trace != nil {
			has["bursts"] = dispersion(trace, 100) > 2
		}
	}
	if diff := cmp.Diff(map[string]bool{"buffer": true, "window": true, "batch": true, "bursts": true}, has); diff != "" {
		t.Error(diff)
	}
	checkFileRoundTrip(t, town)
}

// dispersion returns how much the time for n events varies, where that of Poisson arrivals is 1.
func dispersion(trace *placement.Trace, n int) (sum float64) {
	span := 0.0
	for i := range trace.Len() {
		gap, _, _ := trace.Event(i)
		span += gap - 1
		if (i+1)%n == 0 {
			sum, span = sum+span*span, 0
		}
	}
	return sum / float64(trace.Len())
}
