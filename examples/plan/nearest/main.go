// Nearest is the placer of docs/tutorial.md. It plans shop.yaml, and prints the plan.
package main

import (
	"context"
	"log"
	"os"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/plan"
	"github.com/edgesched/edgesched/placement/plan/report"
	"github.com/edgesched/edgesched/placement/scenario"
)

type nearest struct{}

func (nearest) Place(ctx context.Context, s *placement.State) error {
	for app := range s.Problem().Applications() {
		for op := range s.Unplaced(app) {
			if err := ctx.Err(); err != nil {
				return err
			}
			for candidate := range s.Candidates(op) { // those with room, nearest first
				s.Assign(op, candidate.Host)
				break
			}
			if _, placed := s.Host(op); !placed {
				return s.NoFit(op)
			}
		}
	}
	return nil
}

func main() {
	shop, err := scenario.ReadFile("shop.yaml")
	check(err)
	problem, err := shop.Problem(nil)
	check(err)
	made, err := plan.Make(context.Background(), problem, &plan.Options{Placer: nearest{}})
	check(err)
	check(report.WriteText(os.Stdout, made))
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
