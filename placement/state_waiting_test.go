package placement_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/internal/fixture"
	"github.com/edgesched/edgesched/topology"
)

// tandem is lone with more operators in a row.
func tandem(rate float64, works ...float64) fixture.Case {
	c := lone(rate)
	operators := make([]placement.Operator, len(works))
	for i, work := range works {
		operators[i] = placement.Operator{Name: fmt.Sprint("op", i), Work: work}
	}
	c.Apps[0] = placement.Chain("cam", 50*ms, c.Apps[0].Sources[0], operators...)
	return c
}

func with(c fixture.Case, change func(*fixture.Case, *placement.Source)) fixture.Case {
	change(&c, &c.Apps[0].Sources[0])
	return c
}

func TestQueueingMeetsClosedForms(t *testing.T) {
	type (
		C = fixture.Case
		S = placement.Source
		B = placement.Breakdown
		H = []topology.HostID
	)
	tenKB := func(_ *C, s *S) { s.EventSize = 10 * topology.KB }
	for name, test := range map[string]struct {
		c     C
		hosts H
		want  B
	}{
		"M/D/1 at 50%": {lone(50), H{0}, B{Processing: 10 * ms, Waiting: 5 * ms}},
		"M/D/1 at 80%": {lone(80), H{0}, B{Processing: 10 * ms, Waiting: 20 * ms}},
		"a lone periodic event takes what Equation 5 says": {
			with(lone(50), func(_ *C, s *S) { s.Periodic, s.EventSize = true, 2*topology.KB }), H{2},
			B{Propagation: 30 * ms, Transfer: 2 * ms, Processing: 10 * ms},
		},
		"a lane is M/D/1":                        {with(tandem(50, 0), tenKB), H{1}, B{Propagation: 10 * ms, Transfer: 10 * ms, Waiting: 5 * ms}},
		"an equal lane after it adds only delay": {with(tandem(50, 0), tenKB), H{2}, B{Propagation: 30 * ms, Transfer: 10 * ms, Waiting: 5 * ms}},
		"the way back is another queue": {
			with(tandem(80, 0, 0), tenKB), H{1, 0}, B{Propagation: 20 * ms, Transfer: 20 * ms, Waiting: 20 * ms},
		},
		"in tandem only the slowest makes wait, if first": {tandem(50, 10, 4), H{0, 1}, B{Propagation: 10 * ms, Processing: 14 * ms, Waiting: 5 * ms}},
		"in tandem only the slowest makes wait, if last":  {tandem(50, 4, 10), H{0, 1}, B{Propagation: 10 * ms, Processing: 14 * ms, Waiting: 5 * ms}},
		"an operator has one core, and each may have its own": {
			with(tandem(50, 5, 5), func(c *C, _ *S) { c.Network.Hosts[0].Cores = 2 }), H{0, 0}, B{Processing: 20 * ms, Waiting: 5 * ms},
		},
		"two Poisson sources are one": {with(lone(30), func(c *C, _ *S) {
			c.Apps[0].Sources = append(c.Apps[0].Sources, S{Name: "second", Switch: "a", Rate: 50})
			c.Apps[0].Streams = append(c.Apps[0].Streams, placement.Stream{From: "second", To: "detect"})
		}), H{0}, B{Processing: 10 * ms, Waiting: 20 * ms}},
		"a share of a Poisson source is one": {
			with(lone(200), func(c *C, _ *S) { c.Apps[0].Streams[0].Share = 0.25 }), H{0}, B{Processing: 10 * ms, Waiting: 5 * ms},
		},
		"a lane that two applications share is M/G/1": {with(tandem(25, 0), func(c *C, s *S) {
			s.EventSize = 10 * topology.KB
			c.Apps = append(c.Apps, placement.Chain("other", ms, S{Switch: "a", Rate: 12.5, EventSize: 20 * topology.KB}, placement.Operator{Name: "op"}))
		}), H{1, 1}, B{Propagation: 10 * ms, Transfer: 10 * ms, Waiting: 7500 * time.Microsecond}},
	} {
		s := stateOn(t, test.c, test.hosts...)
		var explained B
		for op := range s.Problem().Operators(0) {
			b := s.Explain(op)
			explained = B{explained.Propagation + b.Propagation, explained.Transfer + b.Transfer, explained.Processing + b.Processing, explained.Waiting + b.Waiting, explained.Holding + b.Holding}
		}
		if got := resultOn(t, test.c, test.hosts...).Applications[0].Breakdown; got != test.want || explained != got || s.Latency(0) != sum(got) {
			t.Errorf("%s: got %v of %+v, explained as %+v; want %+v", name, s.Latency(0), got, explained, test.want)
		}
	}
}

func sum(b placement.Breakdown) time.Duration {
	if b.Waiting == latency.Never {
		return latency.Never
	}
	return b.Propagation + b.Transfer + b.Processing + b.Waiting + b.Holding
}

// erlang is the chance of waiting at most t service times in an M/D/1 queue.
func erlang(utilization, t float64) (p float64) {
	for k := 0.0; k <= t; k++ {
		p += math.Pow(utilization*(k-t), k) / math.Gamma(k+1) * math.Exp(-utilization*(k-t))
	}
	return (1 - utilization) * p
}

func TestPercentilesAreNearThoseOfErlangsFormula(t *testing.T) {
	for _, rate := range []float64{30, 50, 80} {
		last := time.Duration(0)
		for _, percentile := range []float64{1, 50, 90, 95, 99, 99.999} {
			c := lone(rate)
			c.Apps[0].Percentile = percentile
			got := stateOn(t, c, 0).Latency(0)
			if got < max(last, 10*ms) || got > time.Second {
				t.Errorf("at %v/s, percentile %v is %v, after %v", rate, percentile, got, last)
			}
			if last = got; percentile > 99 {
				continue // The formula's terms cancel out to noise.
			}
			wait := 0.0
			for erlang(rate/100, wait) < percentile/100 {
				wait += 0.01
			}
			tolerance := 0.1
			if percentile < 99 {
				tolerance = 0.25 // Many events do not wait at all, which no gamma distribution allows for.
			}
			if want := 0.01 * (1 + wait); math.Abs(got.Seconds()/want-1) > tolerance {
				t.Errorf("at %v/s, percentile %v is %v; want about %.4f s", rate, percentile, got, want)
			}
		}
	}
}

func TestAQueueThatIsOfferedAllItCanServeIsEndless(t *testing.T) {
	for want, test := range map[string]struct {
		at    func(load float64) fixture.Case
		hosts []topology.HostID
	}{
		"link a → b at 100%": {func(load float64) fixture.Case {
			return with(tandem(100*load, 0), func(_ *fixture.Case, s *placement.Source) { s.EventSize = 10 * topology.KB })
		}, []topology.HostID{1}},
		"operator cam/detect at 100%": {func(load float64) fixture.Case {
			return with(lone(50*load), func(c *fixture.Case, _ *placement.Source) { c.Network.Hosts[0].Cores = 2 })
		}, []topology.HostID{0}},
		"host ha at 100%": {func(load float64) fixture.Case { return tandem(100*load, 10.0/3, 10.0/3, 10.0/3) }, []topology.HostID{0, 0, 0}},
	} {
		full := resultOn(t, test.at(1), test.hosts...)
		if app := full.Applications[0]; app.Latency != latency.Never || app.Breakdown.Waiting != latency.Never || full.Violations != 1 ||
			app.Bottleneck.String() != want ||
			!slices.Equal(full.Overloaded, []placement.Queue{app.Bottleneck}) {
			t.Errorf("got %+v, with %v overloaded; want %s", app, full.Overloaded, want)
		}
		if nearly := resultOn(t, test.at(0.999), test.hosts...); nearly.Applications[0].Latency > time.Minute || nearly.Overloaded != nil {
			t.Errorf("just short of %s: got %v, with %v overloaded", want, nearly.Applications[0].Latency, nearly.Overloaded)
		}
		if queues, unserved := stateOn(t, test.at(1.25), test.hosts...).Congestion(); queues != 1 || !near(unserved, 0.2) {
			t.Errorf("a quarter past %s: %d queues leave %v unserved", want, queues, unserved)
		}
	}
}

func TestAnOverloadHarmsOnlyThoseWhoShareTheQueue(t *testing.T) {
	// The first operator overloads a → b, and itself on one of hb's two cores.
	c := with(lone(50), func(c *fixture.Case, s *placement.Source) { s.EventSize, c.Network.Hosts[1].Cores = 20*topology.KB, 2 })
	for _, at := range []string{"a", "c"} {
		c.Apps = append(c.Apps, placement.Chain("from "+at, time.Second, placement.Source{Switch: at, Rate: 1}, placement.Operator{Name: "op"}))
	}
	s := stateOn(t, c, 1, 1, 1)
	if s.Latency(1) != latency.Never || s.Latency(2) != 20*ms {
		t.Errorf("across the overloaded lane it takes %v, and beside the overloaded operator %v", s.Latency(1), s.Latency(2))
	}
	if got, want := fmt.Sprint(slices.Collect(s.Queues(2))), "[link c → b at 0% operator from c/op at 0% host hb at 50%]"; got != want {
		t.Errorf("got %s; want %s", got, want)
	}
}

func TestLatencyIsEndlessJustWhereAQueueIsOverloaded(t *testing.T) {
	seen := map[bool]int{}
	for seed := range uint64(600) {
		c := fixture.Random(seed, rich)
		c.Options.Latency = latency.Queueing{}
		// Storm packs hosts, and so crowds their cores.
		result, err := placement.Place(t.Context(), c.Problem(t), placement.Storm{Seed: seed})
		if fit := new(*placement.FitError); errors.As(err, fit) {
			continue
		} else if err != nil {
			t.Fatal(err)
		}
		for _, app := range result.Applications {
			endless := app.Latency == latency.Never
			if seen[endless]++; endless != slices.Contains(result.Overloaded, app.Bottleneck) {
				t.Errorf("seed %d: %s takes %v, with %v", seed, app.Name, app.Latency, app.Bottleneck)
			}
		}
	}
	if min(seen[true], seen[false]) < 200 {
		t.Errorf("the problems were one-sided: %v", seen)
	}
}

// Every result is sound, whatever the numbers, unless the problem is refused for them.
func TestResultsAddUpOnOddNumbers(t *testing.T) {
	placed := 0
	for seed := range uint64(1500) {
		c, random := fixture.Random(seed, rich), rand.New(rand.NewPCG(seed, 4))
		odd := func(v *float64, values ...float64) {
			if random.IntN(5) == 0 {
				*v = values[random.IntN(len(values))]
			}
		}
		c.Options.Latency = bothModels[min(1, seed%4)]
		app := &c.Apps[0]
		odd(&app.Percentile, 1, 99.999)
		odd(&app.Sources[0].Rate, 1e-300, 1e-9, 1e9, 1e200)
		if seed%2 == 0 {
			app.Sources[0].EventSize = 0
		}
		for i := range app.Operators {
			odd(&app.Operators[i].Work, 0, 1e-300, 1e-9)
			odd(&app.Operators[i].Selectivity, 1e-200, 1e-9, 3, 1e9, 1e200)
			if seed%4 == 2 {
				app.Operators[i].Work, app.Operators[i].WorkOn = 0, nil
			}
		}
		top, _ := topology.New(c.Network)
		p, err := placement.NewProblem(top, c.Apps, &c.Options)
		if err != nil {
			continue
		}
		s := placement.NewState(p)
		if (placement.Storm{Seed: seed}).Place(t.Context(), s) != nil {
			continue
		}
		result, err := s.Result()
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		placed++
		for _, app := range result.Applications {
			b, overloaded := app.Breakdown, seed%4 > 0 && app.Bottleneck.Utilization >= 1
			if sum(b) != app.Latency || min(b.Propagation, b.Transfer, b.Processing, b.Waiting) < 0 || overloaded && app.Latency != latency.Never {
				t.Errorf("seed %d: %v is split into %+v, at %v", seed, app.Latency, b, app.Bottleneck)
			}
		}
	}
	if placed < 700 {
		t.Errorf("only %d of 1500 problems were placed", placed)
	}
}

func TestAWhatIfUnderQueueingAllocatesNothing(t *testing.T) {
	c := line()
	c.Options.Latency, c.Apps[0].Percentile, c.Apps[0].Operators[1].Replicas, c.Apps[0].Operators[1].Apart = latency.Queueing{}, 99, 2, "g"
	c.Network.Links[0].Energy = 1e-9
	s := stateOn(t, c, 0, 0, 1)
	if allocations := testing.AllocsPerRun(100, func() {
		s.Try(func() bool {
			s.Assign(1, 2)
			s.Explain(1)
			s.Congestion()
			return s.Latency(0) == 0 || s.TimeOn(0, 1) == 0 || s.Expense() == 0 || s.TotalExcess() > 0
		})
	}); allocations > 0 {
		t.Errorf("%v allocations", allocations)
	}
}

// fixedWait is the queueing model, but for the wait at every queue.
type fixedWait struct {
	latency.Queueing
	wait latency.Wait
}

func (m fixedWait) Wait(latency.Queue) latency.Wait { return m.wait }

func TestAFaultyWaitIsRefused(t *testing.T) {
	for _, wait := range []latency.Wait{{Mean: -1}, {Mean: latency.Seconds(math.NaN())}, {Variance: -1}, {Variance: math.NaN()}} {
		c := lone(50)
		c.Options.Latency = fixedWait{wait: wait}
		s := stateOn(t, c, 1)
		if _, err := s.Result(); s.Latency(0) != latency.Never || err == nil || !strings.Contains(err.Error(), "cam/detect: the latency model") {
			t.Errorf("%+v takes %v, with the error %v", wait, s.Latency(0), err)
		}
	}
}
