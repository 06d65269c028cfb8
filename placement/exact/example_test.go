package exact_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/edgesched/edgesched/placement/exact"
	"github.com/edgesched/edgesched/placement/scenario"
)

func Example() {
	generated, err := scenario.Generate(&scenario.GenerateOptions{Hosts: 10, Applications: 3, Operators: []int{8}})
	if err != nil {
		log.Fatal(err)
	}
	problem, err := generated.Problem(nil)
	if err != nil {
		log.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	solution, err := exact.Placer{}.Solve(ctx, problem)
	cancel()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(solution.Proven, solution.Bound == solution.Result.Score)
	// Output: true true
}
