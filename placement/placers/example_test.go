package placers_test

import (
	"context"
	"fmt"
	"log"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/placers"
	"github.com/edgesched/edgesched/placement/scenario"
)

func Example() {
	chosen, err := placers.Find("Lapse") // As a flag or a file names it.
	if err != nil {
		log.Fatal(err)
	}
	world, err := scenario.Generate(&scenario.GenerateOptions{Seed: 1})
	if err != nil {
		log.Fatal(err)
	}
	problem, err := world.Problem(nil)
	if err != nil {
		log.Fatal(err)
	}
	result, err := placement.Place(context.Background(), problem, chosen.Limited(1))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s: %d violations at %.0f W\n", chosen.Name, result.Violations, result.Power)
	// Output: lapse: 4 violations at 8201 W
}
