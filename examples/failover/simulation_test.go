package main

import (
	"strings"
	"testing"

	"github.com/edgesched/edgesched/placement/scenario"
	"github.com/edgesched/edgesched/placement/search"
)

// rows returns the fields of each step, from step 0, on nine hosts.
func rows(t *testing.T, steps, repairSteps uint) (all [][]string) {
	t.Helper()
	world, err := scenario.Generate(&scenario.GenerateOptions{Seed: 1, Hosts: 9, Applications: 2, Operators: []int{6}})
	if err != nil {
		t.Fatal(err)
	}
	intact, err := world.Problem(nil)
	if err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	if err := failAtRandom(t.Context(), intact, search.Placer{Seed: 1, Steps: 2000}, steps, repairSteps, &out); err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(out.String()) {
		all = append(all, strings.Fields(line))
	}
	return all[1:]
}

func TestOperatorsLeaveFailedHosts(t *testing.T) {
	evacuated := false
	for _, row := range rows(t, 12, 2)[2:] {
		if evacuated = evacuated || row[3] != "0"; row[2] != "7" {
			t.Errorf("want 7 hosts up in %v", row)
		}
	}
	if !evacuated {
		t.Error("no operator left a failed host")
	}
}

func TestRunGoesOnThroughAnOutage(t *testing.T) {
	if got := rows(t, 10, 100); len(got) != 11 || got[1][2] == "outage:" || got[8][2] != "outage:" || got[10][5] != "2" {
		t.Errorf("want steps 0 to 10, with an outage in step 8 and both applications down at the end; got %v", got)
	}
}
