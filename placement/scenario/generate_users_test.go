package scenario_test

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/scenario"
)

func TestUsersComeGoAndRoam(t *testing.T) {
	const length, apps = 10 * time.Minute, 96
	// An application is there for 75% of a long time, and a little more when it starts there.
	const present = 0.75 + 0.25*0.075
	for _, c := range []struct {
		options           scenario.GenerateOptions
		departures, moves float64 // for each application
	}{
		{scenario.GenerateOptions{Town: true, Roaming: length}, 0, 10},
		{scenario.GenerateOptions{Arrivals: length}, present / 0.3, 0},
		{scenario.GenerateOptions{Town: true, Arrivals: length, Roaming: length, Day: length}, present / 0.3, 10 * present},
	} {
		c.options.Applications = apps
		s, p := generate(t, c.options)
		counts, last := map[placement.Action]float64{}, time.Duration(0)
		for _, change := range s.Timeline {
			var err error
			if p, err = p.Apply(change.Change); err != nil || change.At < last || change.At >= length {
				t.Fatalf("%v at %v, after %v: %v", change.Change, change.At, last, err)
			}
			if change.Action == placement.ActionMove && !strings.Contains(change.Switch, "-s") {
				t.Errorf("%v, which is no street", change.Change)
			}
			counts[change.Action], last = counts[change.Action]+1.0/apps, change.At
		}
		if math.Abs(counts[placement.ActionRemove]-c.departures) > 0.15*c.departures || math.Abs(counts[placement.ActionMove]-c.moves) > 0.15*c.moves {
			t.Errorf("each application has %v; want %.1f departures and %.1f moves", counts, c.departures, c.moves)
		}
	}
}

func TestDemandMayPassAllCapacity(t *testing.T) {
	for _, town := range []bool{false, true} {
		_, p := generate(t, scenario.GenerateOptions{Seed: 1, Town: town, Occupancy: 1.5})
		share := 0.0
		for op := range placement.OperatorID(p.NumOperators()) {
			share += float64(p.Operator(op).CPU)
		}
		capacity := 0.0
		for _, host := range p.Topology().Spec().Hosts {
			capacity += float64(host.CPU)
		}
		if share /= capacity; math.Abs(share-1.5) > 0.01 {
			t.Errorf("town: %t: the operators demand %v of the CPU", town, share)
		}
	}
}
