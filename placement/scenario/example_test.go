package scenario_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/scenario"
)

func Example() {
	s, err := scenario.Generate(&scenario.GenerateOptions{Seed: 1})
	if err != nil {
		log.Fatal(err)
	}
	problem, err := s.Problem(nil)
	if err != nil {
		log.Fatal(err)
	}
	result, err := placement.Place(context.Background(), problem, placement.Lapse{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%d of %d SLAs violated at %.0f W\n", result.Violations, len(s.Applications), result.Power)
	// Output: 4 of 8 SLAs violated at 8201 W
}

func ExampleRead() {
	_, err := scenario.Read(strings.NewReader(`{
  "version": 1,
  "switches": [{"name": "a"}, {"name": "b", "z": 3}],
  "links": [{"from": "a", "to": "b", "delay": 10, "bandwidth": "1Gbps"}]
}`))
	fmt.Println(err)
	// Output:
	// line 3, column 45: switches: unknown field "z"; the fields here are name, x, y
	// line 4, column 47: delay: 10 has no unit; write it like "10ms"
}

func ExampleWrite() {
	s, err := scenario.Generate(&scenario.GenerateOptions{Grid: 1, Hosts: 1, Operators: []int{2}})
	if err != nil {
		log.Fatal(err)
	}
	if err := scenario.Write(os.Stdout, s); err != nil {
		log.Fatal(err)
	}
	// Output:
	// {
	//   "version": 1,
	//   "description": "Generated from seed 0.",
	//   "switches": [
	//     {"name": "s1"}
	//   ],
	//   "links": [],
	//   "hosts": [
	//     {"name": "h1", "switch": "s1", "kind": "Model 2", "cpu": "3500MIPS", "memory": "64GB", "power": {"curve": "linear", "idle": "127W", "max": "559W"}}
	//   ],
	//   "applications": [
	//     {
	//       "name": "app1",
	//       "sla": "100ms",
	//       "sources": [
	//         {"name": "sensor", "switch": "s1", "rate": "5000/s", "event_size": "200kB"}
	//       ],
	//       "operators": [
	//         {"name": "op1", "work": "0.1MI", "memory": "100MB"},
	//         {"name": "op2", "work": "0.06MI", "memory": "80MB", "pin": "h1"}
	//       ]
	//     }
	//   ]
	// }
}
