// Failover is a small time-stepped simulator. Hosts fail and are repaired, and
// after each change search re-places the operators with few moves.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"

	"github.com/edgesched/edgesched/placement/scenario"
)

func main() {
	log.SetFlags(0)
	log.SetPrefix("failover: ")
	seed := flag.Uint64("seed", 1, "`N` seeds the scenario, the failures and the search")
	steps := flag.Uint("steps", 12, "simulate `N` steps, in each of which a host fails")
	repair := flag.Uint("repair", 4, "a failed host is back after `N` steps")
	flag.Parse()
	if flag.NArg() > 0 || *repair == 0 {
		fmt.Fprintln(os.Stderr, "failover takes only these flags, and -repair is at least 1:")
		flag.PrintDefaults()
		os.Exit(2)
	}

	world, err := scenario.Generate(&scenario.GenerateOptions{Seed: *seed})
	if err != nil {
		log.Fatal(err)
	}
	if err := newSimulation(world, *seed, *repair).run(context.Background(), *steps, os.Stdout); err != nil {
		log.Fatal(err)
	}
}
