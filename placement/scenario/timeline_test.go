package scenario_test

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/scenario"
	"github.com/edgesched/edgesched/placement/simulate"
)

func play(t *testing.T, s *scenario.Scenario, duration time.Duration) map[time.Duration][]placement.Change {
	t.Helper()
	problem, err := s.Problem(nil)
	must(t, err)
	result, err := placement.Place(t.Context(), problem, placement.AELS{})
	must(t, err)
	changes := s.Changes()
	_, err = simulate.Play(t.Context(), problem, result.Assignments(), &simulate.Timeline{Duration: duration, Changes: changes})
	must(t, err)
	return changes
}

func TestEveryChangeOfAFilePlays(t *testing.T) {
	s := readFile(t, thirdSample)
	want := map[time.Duration][]placement.Change{
		0:         {placement.ScaleRates("", 1.3)},
		1000 * ms: {placement.ScaleRates("chat", 0)},
		2000 * ms: {placement.FailHost("a"), placement.FailLink("core", "gate")},
		3000 * ms: {placement.RestoreHost("a"), placement.RestoreLink("gate", "core")},
		4000 * ms: {placement.SetBandwidth("gate", "core", 8e6), placement.SetDelay("gate", "core", 0)},
		5000 * ms: {placement.Deploy(*s.Timeline[8].Deployed)},
		6000 * ms: {placement.MoveSource("probe", "van", "core")},
		7000 * ms: {placement.Remove("probe")},
	}
	if diff := cmp.Diff(want, play(t, s, 8*time.Second)); diff != "" {
		t.Error(diff)
	}
	s.Timeline[0].Change = placement.BuyHost("a")
	if err := scenario.Write(new(strings.Builder), s); err == nil || err.Error() != "the change at 0s has no written form: a is bought" {
		t.Errorf("got %v", err)
	}
}

func TestOneItemMayMakeSeveralChanges(t *testing.T) {
	s := read(t, contents(t, shortSample)+"timeline: [{at: 1m, each: *sites, link: [$each, 007], delay: 5ms, bandwidth: 1Mbps}]")
	var want []scenario.Change
	for _, site := range []string{"north", "south"} {
		want = append(want, scenario.Change{At: time.Minute, Change: placement.SetBandwidth(site, "007", 1e6)},
			scenario.Change{At: time.Minute, Change: placement.SetDelay(site, "007", 5*ms)})
	}
	if diff := cmp.Diff(want, s.Timeline); diff != "" {
		t.Error(diff)
	}
}

func TestAGeneratedDay(t *testing.T) {
	const day, hour = 2400 * ms, 100 * ms
	quiet, _ := generate(t, options{Town: true, Seed: 5})
	s, _ := generate(t, options{Town: true, Seed: 5, Day: day})
	other, _ := generate(t, options{Town: true, Seed: 6, Day: day})
	if !cmp.Equal(quiet.Applications, s.Applications) || cmp.Equal(s.Timeline, other.Timeline) {
		t.Error("a day must follow the seed, and leave the town as it is")
	}
	failed, outages := map[string]time.Duration{}, 0
	for _, c := range s.Timeline {
		switch c.Action {
		case placement.ActionFail:
			failed[c.Host] = c.At
		case placement.ActionRestore:
			outages++
			if start, ok := failed[c.Host]; !ok || c.At-start < hour-ms || c.At-start > 3*hour {
				t.Errorf("%s is down from %v to %v", c.Host, start, c.At)
			}
		}
	}
	for _, app := range s.Applications {
		if pin := app.Operators[len(app.Operators)-1].Pin; failed[pin] > 0 {
			t.Errorf("%s fails, though %s is pinned to it", pin, app.Name)
		}
	}
	if len(failed) != 6 || outages != 6 {
		t.Errorf("%d of 24 hosts fail and %d return; want 6", len(failed), outages)
	}
	play(t, s, day)
	checkRoundTrip(t, s)
}
