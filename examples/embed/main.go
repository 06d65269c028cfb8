// Embed is a simulator of its own that uses the library. For an hour, users come, roam and leave a town.
package main

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/online"
	"github.com/edgesched/edgesched/placement/scenario"
)

// nearest gives each operator the nearest host that has room.
type nearest struct{}

func (nearest) Place(_ context.Context, s *placement.State) error {
	for app := range s.Problem().Applications() {
		for op := range s.Unplaced(app) {
			for candidate := range s.Candidates(op) {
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
	ctx, random := context.Background(), rand.New(rand.NewPCG(1, 2))
	town, err := scenario.Generate(&scenario.GenerateOptions{Town: true, Hosts: 24, Applications: 60, Occupancy: 0.9})
	check(err)
	users, switches := town.Applications, town.Network.Switches
	town.Applications = nil
	problem, err := town.Problem(&placement.Options{SwitchOffEmptyHosts: true})
	check(err)

	system, err := online.New(ctx, problem, nearest{}, nil)
	check(err)
	var joules float64
	var latencies []time.Duration
	for range 3600 { // The clock is ours: one step a second.
		user := users[random.IntN(len(users))]
		change := placement.Deploy(user)
		if _, runs := system.Find(user.Name); runs && random.Float64() < 0.2 {
			change = placement.Remove(user.Name)
		} else if runs {
			change = placement.MoveSource(user.Name, user.Sources[0].Name, switches[random.IntN(len(switches))].Name)
		}
		_, err := system.Apply(ctx, change)
		check(err)

		state := system.State()
		joules += float64(state.Power())
		for app := range state.Problem().Applications() {
			latencies = append(latencies, state.Latency(app))
		}
	}
	slices.Sort(latencies)
	fmt.Printf("accepted %.0f%% of arrivals; median latency %v; %.2f kWh\n",
		100*system.Totals().Acceptance(), latencies[len(latencies)/2].Round(time.Millisecond), joules/3.6e6)
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
