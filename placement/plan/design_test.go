package plan_test

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/internal/fixture"
	"github.com/edgesched/edgesched/placement/plan"
	"github.com/edgesched/edgesched/placement/search"
)

// six has six applications that each take 40% of a host, and hosts on offer.
const six = `
version: 4
switches: [{name: site}]
hosts:
  - {each: {n: 1..6}, name: box$n, switch: site, kind: box, price: 10/month, cpu: 1000MIPS, memory: 8GB, power: {idle: 10W, max: 50W}}
applications:
  - each: {n: 1..6}
    name: app$n
    sla: 1s
    sources: [{name: in, switch: site, rate: 40/s, event_size: 1kB}]
    operators: [{name: work, work: 10MI}]
`

func monthly(b plan.Bill) float64 { return math.Round(float64(b.Cost())*730*100) / 100 }

func TestSurvivingAHost(t *testing.T) {
	const survive, large = "version: 4\nsurvive: host", "hosts:\n  - {each: [1, 2], name: rack$each, switch: site, kind: rack, price: 25/month, cpu: 3000MIPS, memory: 8GB, power: {idle: 10W, max: 50W}}"
	for name, test := range map[string]struct {
		edits  []string
		bill   float64
		spares int
		kept   bool
	}{
		"not asked":                  {nil, 30, 0, true},
		"a spare":                    {[]string{"version: 4", survive}, 40, 1, true},
		"one large host is cheapest": {[]string{"hosts:", large}, 25, 0, true},
		"but it needs a large spare": {[]string{"version: 4", survive, "hosts:", large}, 40, 1, true},
		"no spare is on offer":       {[]string{"version: 4", survive, "{n: 1..6}, name: box", "{n: 1..3}, name: box"}, 30, 0, false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			made := mustMake(t, problem(t, six, test.edits...))
			if monthly(made.Bill) != test.bill || len(made.Bill.Spares) != test.spares || made.Kept() != test.kept {
				t.Fatalf("got %+v, kept: %v; want %+v", made.Bill, made.Kept(), test)
			}
			for _, f := range made.Failures {
				onlyTheLost := !slices.ContainsFunc(f.Restarts, func(m search.Move) bool { return m.From != f.Name || m.To != made.Bill.Spares[0] })
				if test.spares > 0 && (!f.Mended() || len(f.Restarts) != 2 || !onlyTheLost) {
					t.Errorf("got %+v; want two operators started on the spare", f)
				}
			}
		})
	}
}

func TestAFailureIsMendedOnlyByWhatIsBought(t *testing.T) {
	made, err := plan.Make(t.Context(), problem(t, six), &plan.Options{Alternatives: true})
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range made.Failures {
		if f.Mended() || len(f.Needs) != 1 || math.Round(float64(f.Needs[0].Price)*730) != 10 {
			t.Errorf("got %+v; want it to need one more box", f)
		}
	}
	// With 30% more, only one application fits a host.
	if more, surviving := made.MoreLoad, made.Surviving; !more.Holds || monthly(more.Bill) != 60 || !surviving.Holds || monthly(surviving.Bill) != 40 {
		t.Errorf("the alternatives are %+v and %+v", more, surviving)
	}
}

func TestReplicasTakeOverAndPinsAreTheException(t *testing.T) {
	made := mustMake(t, problem(t, six, "version: 4", "version: 4\nsurvive: host", "  - each: {n: 1..6}\n    name: app$n", "  - name: app",
		"work: 10MI}", "work: 10MI, replicas: 2, apart: a}, {name: log, work: 0MI, pin: box6}"))
	var got []string
	for _, f := range made.Failures {
		got = append(got, fmt.Sprint(f.Name == "box6", len(f.Breaks), len(f.TakenOver), f.Pinned, f.Survived()))
	}
	if want := []string{"false 0 1 [] true", "true 1 0 [app] true"}; !cmp.Equal(got, want) || !made.Kept() || monthly(made.Bill) != 20 {
		t.Errorf("got %q at %v; want %q", got, monthly(made.Bill), want)
	}
}

const batched = "work: 1MI, batch: {count: [1, 8], within: 100ms, work: 9MI}"

func TestSettingsAreChosenSavedAndKept(t *testing.T) {
	p := problem(t, six, "work: 10MI", batched)
	made := mustMake(t, p)
	saved := made.Assignments()
	if want := (placement.Setting{Replicas: 1, Count: 8, Within: 100 * time.Millisecond}); monthly(made.Bill) != 10 || saved[0].Setting != want {
		t.Fatalf("got %+v for %v; want %v for 10", saved[0].Setting, monthly(made.Bill), want)
	}
	for _, again := range []func(context.Context, *placement.Problem, []placement.Assignment, *plan.Options) (*plan.Plan, error){plan.Check, plan.Revise} {
		if got, err := again(t.Context(), p, saved, nil); err != nil || !got.Kept() || !slices.Equal(got.Assignments(), saved) {
			t.Errorf("got %+v, %v", got, err)
		}
	}
	// The first application can no longer wait for a batch.
	tighter, err := p.Derive(func(d *placement.Draft) { d.Applications[0].SLA = 40 * time.Millisecond })
	if err != nil {
		t.Fatal(err)
	}
	revised, err := plan.Revise(t.Context(), tighter, saved, nil)
	if err != nil {
		t.Fatal(err)
	}
	var counts []int
	for _, a := range revised.Assignments() {
		counts = append(counts, a.Setting.Count)
	}
	if want := []int{1, 8, 8, 8, 8, 8}; !revised.Kept() || !slices.Equal(counts, want) || !strings.Contains(fmt.Sprint(revised.Notes), "app1/work has") {
		t.Errorf("the batches are %v, with the notes %q; want %v", counts, revised.Notes, want)
	}
}

func TestADearFixedSettingIsNamed(t *testing.T) {
	made := mustMake(t, problem(t, six, "work: 10MI", "work: 1MI, batch: {count: 1, work: 9MI}"))
	if len(made.Savings) != 1 || math.Round(float64(made.Savings[0].Cost)*730) != -20 || !strings.Contains(made.Savings[0].Change, "work") {
		t.Errorf("the bill is %v, and the savings %+v; want 20 of 30", monthly(made.Bill), made.Savings)
	}
}

// Each of these files opens with its right answer.
func TestVerdictsOfTheOutsideData(t *testing.T) {
	for name, want := range map[string]struct {
		verdict plan.Verdict
		latency time.Duration // 0 for endless
		bill    float64
		breaks  []int // by failure
	}{
		"day-bill":           {plan.Held, 160 * time.Millisecond, 17.5, []int{1}},
		"day-with-neighbour": {plan.Held, 160 * time.Millisecond, 0, []int{2}},
		"detour":             {plan.Held, 161 * time.Millisecond, 0, []int{1, 1}},
		"heavy-tail":         {plan.Missed, 515 * time.Millisecond, 0, []int{1}},
		"hour-window":        {plan.Held, 30 * time.Minute, 0, []int{1}},
		"large-window":       {plan.Held, 31 * time.Second, 0, []int{1}},
		"nearly-full":        {plan.Missed, 5005 * time.Millisecond, 0, []int{1}},
		"rent-only":          {plan.Held, 15 * time.Millisecond, 7.3, []int{1}},
		"two-replicas":       {plan.Held, 10300 * time.Microsecond, 146, []int{0, 0}},
		"unstable":           {plan.Missed, 0, 0, []int{1}},
	} {
		t.Run(name, func(t *testing.T) {
			fixture.Long(t)
			t.Parallel()
			made := mustMake(t, fixture.File(t, "verdicts/"+name+".yaml").Problem(t))
			var breaks []int
			for _, f := range made.Failures {
				breaks = append(breaks, len(f.Breaks))
			}
			app := made.Applications[0]
			if app.Latency == latency.Never {
				app.Latency = 0
			}
			if app.Verdict != want.verdict || (app.Latency-want.latency).Abs() > want.latency/30 || monthly(made.Bill) != want.bill || !slices.Equal(breaks, want.breaks) {
				t.Errorf("got %s at %v for %v, breaking %v; want %+v", app.Verdict, app.Latency, monthly(made.Bill), breaks, want)
			}
		})
	}
}
