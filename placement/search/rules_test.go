package search_test

import (
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/internal/fixture"
	"github.com/edgesched/edgesched/placement/search"
)

// standing is what search ranks by, in order: endless applications, overloaded
// queues, violations, misses in steps of 10%, and expense in milliwatts.
func standing(s *placement.State) []int {
	p := s.Problem()
	_, queueing := p.Options().Latency.(latency.QueueModel)
	endless, misses := 0, 0
	for app := range p.Applications() {
		if took := s.Latency(app); queueing && took == latency.Never {
			endless++
		} else if queueing && took > p.SLA(app) {
			misses += int(math.Log(float64(took)/float64(p.SLA(app))) / math.Log(1.1))
		}
	}
	overloaded, _ := s.Congestion()
	return []int{endless, overloaded, s.Score().Violations, misses, int(math.Round(1000 * float64(s.Expense())))}
}

func TestFindsTheOptimumOfTinyProblemsWithRulesAndCosts(t *testing.T) {
	for seed := range fixture.Seeds(100) {
		c := fixture.Random(seed, fixture.Size{Switches: 4, Hosts: 4, Apps: 2, Operators: 3, Rules: true, Costs: true, Workloads: seed >= 60, Deployments: seed%5 == 2})
		if seed%2 == 1 {
			c.Options.Latency = latency.Queueing{}
		}
		p := c.Problem(t)
		if seed >= 60 {
			p = fixture.Uneven(t, c, seed)
		}
		if p.NumOperators() > 7 {
			continue
		}
		var want []int
		fixture.EachPlacement(p, func(s *placement.State) {
			if got := standing(s); want == nil || slices.Compare(got, want) < 0 {
				want = got
			}
		})
		s := placement.NewState(p)
		err := search.Placer{Seed: seed, KeepSettings: true}.Place(t.Context(), s)
		if fit := new(*placement.FitError); want == nil && errors.As(err, fit) {
			continue
		}
		if err := errors.Join(err, s.Check()); err != nil {
			t.Errorf("seed %d: %v", seed, err)
		} else if got := standing(s); !slices.Equal(got[:4], want[:4]) || got[4] > want[4]+tieBreak(p) {
			t.Errorf("seed %d: got %v; want %v", seed, got, want)
		}
	}
}

// tieBreak is the milliwatts that search may miss where they only break ties between equal bills.
func tieBreak(p *placement.Problem) int {
	if p.Billed() && p.Options().Electricity == 0 {
		return 1000
	}
	return 0
}
