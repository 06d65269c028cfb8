package experiment_test

import (
	"context"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/experiment"
	"github.com/edgesched/edgesched/placement/scenario"
)

// large takes 60% of one of the camera's hosts, and 10 ms for an event if it has that to itself.
func large(name string, sla time.Duration) placement.Application {
	return placement.Chain(name, sla, placement.Source{Name: "in", Switch: "street", Rate: 60, EventSize: 100, Periodic: true},
		placement.Operator{Name: "work", Work: 10})
}

func at(seconds time.Duration, change placement.Change) scenario.Change {
	return scenario.Change{At: seconds * time.Second, Change: change}
}

func pick(values map[string]float64, names ...string) (picked []float64) {
	for _, name := range names {
		picked = append(picked, values[name])
	}
	return picked
}

func TestAdmitRejectsWhatDoesNotFit(t *testing.T) {
	for keepSLAs, want := range map[bool][]float64{false: {3, 1, 0.75, 1}, true: {3, 1, 0.75, 0}} {
		e := camera(time.Second, "")
		s, _ := e.Scenario(0, 0)
		// There is room for two of these, and no placement keeps the SLA of the first.
		s.Applications = append(s.Applications, large("hasty", time.Millisecond), large("second", time.Second), large("third", time.Second))
		e.Admit, e.KeepSLAs = true, keepSLAs
		report := run(t, e)
		if diff := cmp.Diff(want, pick(report.Trials[0].Outcomes[0].Values, "admitted", "rejected", "acceptance", "violations")); diff != "" {
			t.Errorf("keeping SLAs: %t: %s", keepSLAs, diff)
		}
		wantIn(t, report.WriteTable, "placer admitted rejected violations", "aels 3 1 ")
	}
}

func TestRejectionsAreCountedApartFromViolations(t *testing.T) {
	e := camera(time.Second, "",
		at(10, placement.Deploy(large("x", time.Second))), at(20, placement.Deploy(large("y", time.Second))),
		at(30, placement.Deploy(large("z", time.Second))), // finds no room
		at(40, placement.Remove("x")),                     // which does not bring z back
		at(70, placement.Remove("z")), at(80, placement.Deploy(large("z", time.Second))))
	e.Play, e.Controllers = 100*time.Second, []experiment.Controller{{Name: "none"}, {Name: "online"}}
	report := run(t, e)
	for i, want := range [][]float64{{0, 4, 1, 0, 0}, {3, 1, 1, 0, 0}} {
		p := report.Trials[0].Outcomes[0].Played[i]
		if diff := cmp.Diff(want, pick(p.Values, "admitted", "rejected", "held_share", "lost", "moves")); diff != "" || p.History.Held > 0.9 {
			t.Errorf("%s, whose history held %v: %v, %s", p.Controller, p.History.Held, p.Err, diff)
		}
	}
	wantIn(t, report.WriteJSON, `"controller": "online", "admitted": 3, "rejected": 1,`)
	wantIn(t, report.WriteCSV, ",played_admitted,played_rejected,")
}

func TestOnlineUsesTheRowsOwnPlacer(t *testing.T) {
	e := camera(time.Second, "", at(10, placement.Deploy(large("x", time.Second))))
	choosy := named("choosy", func(ctx context.Context, s *placement.State) error {
		if op, arrived := s.Problem().FindOperator("x", "work"); arrived {
			return s.NoFit(op)
		}
		return placement.AELS{}.Place(ctx, s)
	})
	e.Play, e.Controllers, e.Placers = 20*time.Second, []experiment.Controller{{Name: "online"}}, append(e.Placers, choosy)
	wantIn(t, run(t, e).WriteTable, "aels online 1 0 100.0 ", "choosy online 0 1 100.0 ")
}

func TestOnlineBringsBackWhatLostItsRoom(t *testing.T) {
	e := camera(time.Second, "", at(20, placement.FailHost("a")), at(20, placement.FailHost("b")), at(50, placement.RestoreHost("b")))
	e.Play, e.Controllers = 100*time.Second, []experiment.Controller{{Name: "online"}}
	// It has no host for three steps, and the controller sees b in the fourth.
	wantIn(t, run(t, e).WriteTable, "aels online 60.0 ")
}

func TestTheTimelineOfARejectedApplicationIsLeftOut(t *testing.T) {
	e := camera(time.Second, "", at(30, placement.Deploy(large("z", time.Second))), at(40, placement.Remove("z")),
		at(10, placement.Remove("z")), at(20, placement.Remove("x")))
	s, _ := e.Scenario(0, 0)
	s.Applications = append(s.Applications, large("x", time.Second), large("y", time.Second), large("z", time.Second))
	e.Admit, e.Play, e.Controllers = true, time.Minute, []experiment.Controller{{Name: "online"}}
	p := run(t, e).Trials[0].Outcomes[0].Played[0]
	if p.Err != nil || p.Values["admitted"] != 1 || len(p.History.Steps[len(p.History.Steps)-1].Applications) != 2 {
		t.Errorf("got %v, and the error %v", p.Values, p.Err)
	}
}
