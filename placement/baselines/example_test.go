package baselines_test

import (
	"context"
	"fmt"
	"log"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/baselines"
	"github.com/edgesched/edgesched/placement/scenario"
)

func Example() {
	town, err := scenario.Generate(&scenario.GenerateOptions{Seed: 1, Town: true})
	if err != nil {
		log.Fatal(err)
	}
	problem, err := town.Problem(&placement.Options{SwitchOffEmptyHosts: true})
	if err != nil {
		log.Fatal(err)
	}
	for _, placer := range []placement.Placer{baselines.FirstFit{}, baselines.RoundRobin{}} {
		result, err := placement.Place(context.Background(), problem, placer)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%T draws %.0f W\n", placer, result.Power)
	}
	// Output:
	// baselines.FirstFit draws 207 W
	// baselines.RoundRobin draws 418 W
}
