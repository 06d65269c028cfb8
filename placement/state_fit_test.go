package placement_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/internal/fixture"
	"github.com/edgesched/edgesched/topology"
)

func TestRulesDecideWhatFits(t *testing.T) {
	type (
		H = []topology.Host
		O = *placement.Operator
	)
	// decode is on ha. The error is for detect beside it.
	for want, test := range map[string]struct {
		change func(hosts H, decode, detect O)
		fits   []topology.HostID
	}{
		"cam/detect is misplaced: ha lacks zone=north": {func(hosts H, _, detect O) {
			detect.Requires = map[string]string{"arch": "arm", "zone": "north"}
			hosts[0].Labels = map[string]string{"arch": "arm", "zone": "south"}
			hosts[1].Labels, hosts[2].Labels = one("zone", "north"), detect.Requires
		}, []topology.HostID{2}},
		"cam/decode is misplaced: ha has 0 of 1 gpu\ncam/detect is misplaced: ha has 1 of 2 gpu": {func(hosts H, decode, detect O) {
			hosts[0].Resources, hosts[1].Resources, decode.Resources, detect.Resources = one("gpu", 2), one("gpu", 2), one("gpu", 1), one("gpu", 2)
		}, []topology.HostID{1}},
		"cam/decode is misplaced: ha holds another of \"g\"\ncam/detect is misplaced: ha holds another of \"g\"": {
			func(_ H, decode, detect O) { decode.Apart, detect.Apart = "g", "g" }, []topology.HostID{1, 2},
		},
		"host ha is over capacity: 1100 of 1000 MIPS": {func(hosts H, _, detect O) {
			hosts[0].Kind, hosts[1].Kind, detect.WorkOn = "slow", "slow", one("slow", 10.0)
		}, []topology.HostID{1, 2}},
		"<nil>": {func(hosts H, decode, detect O) {
			decode.Apart, detect.Apart, hosts[2].Resources, detect.Resources = "g", "h", one("gpu", 1), one("gpu", 0)
		}, []topology.HostID{0, 1, 2}},
	} {
		c := line()
		test.change(c.Network.Hosts, &c.Apps[0].Operators[0], &c.Apps[0].Operators[1])
		s := stateOn(t, c, 0)
		var fits []topology.HostID
		for candidate := range s.Candidates(1) {
			fits = append(fits, candidate.Host)
		}
		if _, err := placement.Evaluate(s.Problem(), on(c, "ha", "ha")); fmt.Sprint(err) != want || !slices.Equal(fits, test.fits) {
			t.Errorf("detect fits %v, and on ha gives %q; want %v and %q", fits, err, test.fits, want)
		}
	}
}

func TestAGroupBelongsToOneApplication(t *testing.T) {
	c := lone(10)
	c.Apps[0].Operators[0].Apart = "g"
	c.Apps = append(c.Apps, c.Apps[0])
	c.Apps[1].Name = "other"
	want := []string{
		`cam/detect is alone in the group "g", so it is kept apart from nothing`,
		`other/detect is alone in the group "g", so it is kept apart from nothing`,
	}
	if got := resultOn(t, c, 0, 0).Notes; !slices.Equal(got, want) {
		t.Errorf("got %q; want %q", got, want)
	}
}

func TestWorkOnAKindChangesLoadPowerAndTime(t *testing.T) {
	for _, model := range bothModels {
		c := lone(50)
		c.Options.Latency, c.Network.Hosts[0].Kind, c.Apps[0].Operators[0].WorkOn = model, "gpu", one("gpu", 1.0)
		for host, work := range []float64{1, 10} {
			r := resultOn(t, c, topology.HostID(host))
			if got := r.Hosts[host]; float64(got.CPUUsed) != 50*work || !near(float64(got.Power), 45+231*work/20) ||
				r.Applications[0].Breakdown.Processing.Seconds() != work/1000 || c.Problem(t).Work(0, topology.HostID(host)) != work {
				t.Errorf("%T, for a work of %v: got %+v and %+v", model, work, got, r.Applications[0].Breakdown)
			}
		}
	}
}

func TestFitErrorTalliesTheRules(t *testing.T) {
	// Whether or not a replica takes a host's last GPU, the group is the cause.
	for _, gpus := range []int{1, 2} {
		c := fixture.Random(1, fixture.Size{Switches: 1, Hosts: 25})
		c.Network.Hosts, c.Options.Allow = c.Network.Hosts[:25], nil
		for i := range 3 {
			c.Network.Hosts[8*i].Resources = one("gpu", gpus)
		}
		c.Apps = []placement.Application{placement.Chain("cam", ms, placement.Source{Switch: "s0", Rate: 1},
			placement.Operator{Name: "detect", Replicas: 4, Apart: "detectors", Resources: one("gpu", 1)})}
		for name, placer := range paperPlacers {
			const want = `cam/detect#4 fits 0 of 25 hosts: 22 lack gpu, 3 hold another of "detectors"`
			_, err := placement.Place(t.Context(), c.Problem(t), placer)
			if fit := new(*placement.FitError); !errors.As(err, fit) || err.Error() != want || (*fit).Resources != 22 || (*fit).Apart != 3 {
				t.Errorf("%s, with %d GPUs: got %v; want %s", name, gpus, err, want)
			}
		}
	}
	c := line()
	c.Network.Hosts[1].Labels, c.Network.Hosts[1].CPU, c.Apps[0].Operators[1].Requires = one("zone", "north"), 400, one("zone", "north")
	const want = "cam/detect fits 0 of 3 hosts: 2 lack zone=north, 1 cpu; nearest hb has 400 of 500 MIPS"
	if err := stateOn(t, c, 0).NoFit(1); err.Error() != want {
		t.Errorf("got %v; want %s", err, want)
	}
}

func TestExcessGrowsWithTheDemand(t *testing.T) {
	last := 0.0
	for _, work := range []float64{9.000001, 10, 20} {
		c := line()
		c.Apps[0].Operators[1].Work = work
		s := stateOn(t, c, 0, 0)
		if got := s.Excess(0); got <= last || !near(s.TotalExcess(), got) {
			t.Errorf("a work of %v has an excess of %v, in all %v, after %v", work, got, s.TotalExcess(), last)
		}
		last = s.Excess(0)
	}
}
