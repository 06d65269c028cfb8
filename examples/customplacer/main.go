// Customplacer shows how to write a placer, and compares it with Lapse.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/scenario"
)

func main() {
	generated, err := scenario.Generate(nil)
	if err != nil {
		log.Fatal(err)
	}
	problem, err := generated.Problem(nil)
	if err != nil {
		log.Fatal(err)
	}
	for _, placer := range []placement.Placer{placement.Lapse{}, Frugal{}} {
		result, err := placement.Place(context.Background(), problem, placer)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%-16T %d violations, %.2f W\n", placer, result.Violations, result.Power)
	}
}
