// Failover is a small time-stepped simulator. Hosts fail and are repaired, and
// after each change search re-places the operators with few moves.
//
// With -rush-hour, it runs a town event by event through a rush hour and a
// failure, with and without a controller.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"

	"github.com/edgesched/edgesched/placement/scenario"
	"github.com/edgesched/edgesched/placement/search"
)

func main() {
	log.SetFlags(0)
	log.SetPrefix("failover: ")
	seed := flag.Uint64("seed", 1, "`N` seeds the scenario, the failures and the search")
	steps := flag.Uint("steps", 12, "simulate `N` steps, in each of which a host fails")
	repair := flag.Uint("repair", 4, "a failed host is back after `N` steps")
	rush := flag.Bool("rush-hour", false, "in place of the steps, run a town through a rush hour and a failure, with and without a controller")
	plot := flag.String("plot", "", "with -rush-hour, draw both runs in `FILE`, which ends in .svg, .pdf or .png")
	flag.Parse()
	if flag.NArg() > 0 || *repair == 0 {
		fmt.Fprintln(os.Stderr, "failover takes only these flags, and -repair is at least 1:")
		flag.PrintDefaults()
		os.Exit(2)
	}
	flag.Visit(func(f *flag.Flag) {
		if *rush && (f.Name == "steps" || f.Name == "repair") {
			log.Fatalf("-%s does not go with -rush-hour", f.Name)
		} else if !*rush && f.Name == "plot" {
			log.Fatal("-plot needs -rush-hour")
		}
	})

	var err error
	if *rush {
		err = show(context.Background(), rushHour(*seed), *plot, os.Stdout)
	} else {
		err = onPapersScenario(context.Background(), *seed, *steps, *repair)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func onPapersScenario(ctx context.Context, seed uint64, steps, repairSteps uint) error {
	world, err := scenario.Generate(&scenario.GenerateOptions{Seed: seed})
	if err != nil {
		return err
	}
	intact, err := world.Problem(nil)
	if err != nil {
		return err
	}
	return failAtRandom(ctx, intact, search.Placer{Seed: seed}, steps, repairSteps, os.Stdout)
}
