package simulate_test

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/internal/fixture"
	"github.com/edgesched/edgesched/placement/simulate"
	"github.com/edgesched/edgesched/topology"
)

func judge(tb testing.TB, c fixture.Case, hosts string, options simulate.JudgeOptions) *simulate.Judgment {
	tb.Helper()
	c.Options.Latency = latency.Queueing{}
	p := c.Problem(tb)
	s := placement.NewState(p)
	if hosts != "" {
		s = p.Carry(on(p, hosts))
	}
	j, err := simulate.Judge(tb.Context(), s, &options)
	if err != nil {
		tb.Fatal(err)
	}
	return j
}

// unlikeVerdicts judges a scenario with an SLA that is 15% too tight, and with one that has 50% to spare.
func unlikeVerdicts(tb testing.TB, seed uint64, effort float64) (u fixture.Unlike, tight, loose simulate.Finding) {
	tb.Helper()
	u = fixture.NewUnlike(seed)
	if u.Latency == 0 {
		long := latency.Seconds(min(effort*3e6/u.Apps[0].Sources[0].Rate, 6e9)).Duration()
		r, err := simulate.Run(tb.Context(), u.Problem(tb), nil, &simulate.Options{Seed: seed, Duration: long})
		if err != nil {
			tb.Fatal(err)
		}
		u.Latency = r.Applications[0].Latency.Seconds()
	}
	with := func(factor float64) simulate.Finding {
		u.Apps[0].SLA = latency.Seconds(factor * u.Latency).Duration()
		return judge(tb, u.Case, "", simulate.JudgeOptions{Seed: seed, Effort: effort, Applications: []placement.ApplicationID{0}}).Findings[0]
	}
	return u, with(0.85), with(1.5)
}

func TestVerdictsOnUnlikeScenarios(t *testing.T) {
	fixture.Long(t)
	for seed := range uint64(21) {
		u, tight, loose := unlikeVerdicts(t, seed, 0.05)
		if tight.Verdict == placement.Held || loose.Verdict == placement.Missed || u.Load <= 0.8 && loose.Verdict != placement.Held {
			t.Errorf("seed %d, %s at %v, truly %.4g s: got %+v and %+v", seed, u.Shape, u.Load, u.Latency, tight, loose)
		}
	}
}

func BenchmarkUnlike(b *testing.B) {
	const scenarios, firstSeed = 300, 7000
	for b.Loop() {
		var wronglyHeld, missed, spare, held, wronglyMissed float64
		for seed := range uint64(scenarios) {
			u, tight, loose := unlikeVerdicts(b, firstSeed+seed, 1)
			count := func(n *float64, is bool) {
				if is {
					*n++
				}
			}
			count(&wronglyHeld, tight.Verdict == placement.Held)
			count(&missed, tight.Verdict == placement.Missed)
			count(&spare, u.Load <= 0.97)
			count(&held, u.Load <= 0.97 && loose.Verdict == placement.Held)
			count(&wronglyMissed, loose.Verdict == placement.Missed)
			if tight.Verdict != placement.Missed || loose.Verdict != placement.Held {
				fmt.Printf("seed %d, %s at %v: %s and %s. %s %s\n", firstSeed+seed, u.Shape, u.Load, tight.Verdict, loose.Verdict, tight.Why, loose.Why)
			}
		}
		b.ReportMetric(100*wronglyHeld/scenarios, "%tight-held")
		b.ReportMetric(100*missed/scenarios, "%tight-missed")
		b.ReportMetric(100*held/spare, "%spare-held")
		b.ReportMetric(100*wronglyMissed/scenarios, "%spare-missed")
	}
}

// crowd puts an operator that is so busy on two cores, beside some rivals of other applications.
func crowd(own, each float64, rivals int) fixture.Case {
	c := line(single("app", 1000, 0, own))
	c.Apps[0].SLA = time.Hour
	for i := range rivals {
		c.Apps = append(c.Apps, single(fmt.Sprint("rival", i), 1000, 0, each))
	}
	c.Network.Hosts[0].Cores, c.Network.Hosts[0].CPU = 2, 2000
	return c
}

func TestCrowdedOperators(t *testing.T) {
	for _, tt := range []struct {
		own, each float64
		rivals    int
		want      placement.Verdict
	}{{0.95, 0.45, 2, placement.Missed}, {0.8, 0.45, 2, placement.Held}, {0.8, 0.11, 10, placement.Missed}, {0.5, 0.13, 10, placement.Held}} {
		c := crowd(tt.own, tt.each, tt.rivals)
		got := judge(t, c, "A", simulate.JudgeOptions{Events: 20_000, Applications: []placement.ApplicationID{0}}).Findings[0]
		c.Options.Latency = latency.Queueing{}
		p := c.Problem(t)
		overloaded := p.Carry(on(p, "A")).Overloaded()
		if rising := tt.want == placement.Missed; got.Verdict != tt.want || strings.Contains(got.Why, "keeps rising") != rising || (len(overloaded) == 1) != rising {
			t.Errorf("%+v: got %+v, and by the estimate %v", tt, got, overloaded)
		}
	}
}

func TestALongWindowIsStretchedForItsNeighborsToo(t *testing.T) {
	// Every hour, a clump takes the link for 6 minutes.
	c := line(
		placement.Chain("hourly", 2*time.Hour, placement.Source{Switch: "a", Rate: 50_000, EventSize: 2},
			placement.Operator{Name: "count", Work: 0.001, Window: time.Hour}, placement.Operator{Name: "store"}),
		single("neighbor", 1000, 10, 0))
	c.Apps[1].SLA = 10 * time.Second
	got := judge(t, c, "ABC", simulate.JudgeOptions{}).Findings
	near(t, "the hourly mean", got[0].Measured, (30+3)*time.Minute, 0.02)
	near(t, "the neighbor's mean", got[1].Measured, 18*time.Second, 0.15) // A tenth of its events wait for half of the clump.
	if got[0].Verdict != placement.Held || got[1].Verdict != placement.Missed {
		t.Errorf("got %+v", got)
	}
}

func TestAnEventAnHourBesideManyIsJudged(t *testing.T) {
	c := line(single("rare", 1.0/3600, 10*topology.KB, 1), single("busy", 20_000, 10, 0))
	c.Apps[0].Percentile = 99
	if got := judge(t, c, "BC", simulate.JudgeOptions{}).Findings[0]; got.Verdict != placement.Held || (got.Measured-13*ms).Abs() > 10*ms {
		t.Errorf("got %+v; want about 13ms", got)
	}
}

func TestUnknownNamesThePathAndTheEffort(t *testing.T) {
	c := line(placement.Chain("app", time.Second, placement.Source{Switch: "a", Rate: 100}, placement.Operator{Name: "sift", Selectivity: 1e-9}, placement.Operator{Name: "alarm"}))
	got := judge(t, c, "A", simulate.JudgeOptions{Effort: 0.01}).Findings[0]
	if got.Verdict != placement.Unknown || !strings.Contains(got.Why, "source → sift → alarm had 0 events") || !strings.Contains(got.Why, "an effort of about") {
		t.Errorf("got %+v", got)
	}
}

func TestSixEventsProveNoPercentile(t *testing.T) {
	c := line(single("app", 0.02, 0, 10))
	c.Apps[0].Percentile = 99
	if got := run(t, c, "A", 0).Applications[0]; got.Events == 0 || got.Verdict != placement.Unknown || got.Held {
		t.Errorf("got %+v", got)
	}
}

func TestOnlyWhatHasChangedIsSimulatedAgain(t *testing.T) {
	c := line(single("one", 50, 1000, 5), single("two", 50, 1000, 5), single("apart", 50, 1000, 5))
	earlier := judge(t, c, "BCA", simulate.JudgeOptions{Seed: 1})
	c.Apps[1].Sources[0].Rate = 100 // It shares a lane with the first.
	again := judge(t, c, "BCA", simulate.JudgeOptions{Seed: 2, Earlier: earlier})
	var same []bool
	for i := range again.Findings {
		same = append(same, cmp.Equal(again.Findings[i], earlier.Findings[i]))
	}
	if want := []bool{false, false, true}; !cmp.Equal(same, want) {
		t.Errorf("these findings are the earlier ones: %v; want %v", same, want)
	}
}

func TestAVerdictOutlivesOnlyTheSharersThatItDoesNotNeed(t *testing.T) {
	for name, c := range map[string]struct {
		leaving float64 // events a second
		kept    bool
		want    placement.Verdict
	}{
		"a slight one leaves":                    {0.5, true, placement.Held},
		"the one that filled the batches leaves": {400, false, placement.Missed},
	} {
		t.Run(name, func(t *testing.T) {
			// Alone, the first of 8 events waits for 7 more, and the mean one for 3.5 gaps of 20 ms.
			shop := line(single("stays", 50, 0, 0.1), single("leaves", c.leaving, 0, 0.1))
			for i := range shop.Apps {
				op := &shop.Apps[i].Operators[0]
				shop.Apps[i].SLA, op.Shared, op.Batch = 50*ms, "model", placement.Batch{Count: 8, Within: time.Second}
				if c.kept {
					shop.Apps[i].SLA = 100 * ms
				}
			}
			earlier := judge(t, shop, "AA", simulate.JudgeOptions{Seed: 1})
			shop.Apps = shop.Apps[:1]
			before, after := earlier.Findings[0], judge(t, shop, "A", simulate.JudgeOptions{Seed: 2, Earlier: earlier}).Findings[0]
			if before.Verdict != placement.Held || after.Verdict != c.want || cmp.Equal(before, after) != c.kept {
				t.Errorf("got %+v, and then %+v", before, after)
			}
		})
	}
}

func TestTheEstimateFollowsADayWithAPeak(t *testing.T) {
	for seed := uint64(4); seed < 7*fixture.Seeds(20); seed += 7 {
		u := fixture.NewUnlike(seed)
		if got := placement.NewState(u.Problem(t)).Latency(0).Seconds(); math.Abs(math.Log(got/u.Latency)) > math.Log(1.25) {
			t.Errorf("seed %d, %s at %v: the estimate is %.4g s, and the truth %.4g s", seed, u.Shape, u.Load, got, u.Latency)
		}
	}
}
