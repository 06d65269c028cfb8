package report_test

import (
	"log"
	"os"
	"time"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/plan"
	"github.com/edgesched/edgesched/placement/plan/report"
	"github.com/edgesched/edgesched/topology"
)

// small stands for what [plan.Make] returns.
func small() *plan.Plan {
	const ms = time.Millisecond
	return &plan.Plan{
		Network: topology.Spec{Hosts: []topology.Host{{Name: "box", Cores: 4, Memory: 8e9, Price: 0.1}}},
		Applications: []plan.Application{{
			Name: "cam", SLA: 30 * ms, Percentile: 99, Verdict: plan.Held, Latency: 15 * ms, Simulated: true,
			Breakdown:   placement.Breakdown{Processing: 10 * ms, Waiting: 5 * ms},
			Assignments: []placement.Assignment{{Application: "cam", Operator: "detect", Host: "box"}},
			Headroom:    &plan.Headroom{Share: 0.25, Breaks: 0.27, Queue: placement.Queue{Kind: placement.OperatorQueue, Name: "cam/detect"}},
		}, {
			Name: "door", SLA: time.Second, Verdict: plan.Missed, Why: "link pole → hub is overloaded", Latency: latency.Never,
			Assignments: []placement.Assignment{{Application: "door", Operator: "ring", Host: "box"}},
			Advice:      []plan.Advice{{Change: "add a host at pole", Latency: 20 * ms, Moves: 1, Power: 12, Cost: 0.1}},
		}},
		Hosts:    []plan.Host{{Name: "box", Utilization: 0.5, Memory: 2e9}},
		Failures: []plan.Failure{{Kind: placement.HostQueue, Name: "box", Breaks: []string{"cam", "door"}, Moves: 2, Simulated: true}},
		Bill:     plan.Bill{Kinds: []plan.Kind{{Name: "small", Hosts: []string{"box"}, Power: 20, Rent: 0.1}}, Power: 20, Rent: 0.1},
	}
}

func Example() {
	if err := report.WriteText(os.Stdout, small()); err != nil {
		log.Fatal(err)
	}
	// Output:
	// Applications (simulated; the worst case of those that are alike)
	//   application  verdict  latency  SLA                      headroom  what gives way
	//   door         missed   endless  1000 ms on average       –
	//     door runs ring on box.
	//   cam          held     15 ms    30 ms for 99% of events  25%       operator cam/detect, at +27%
	//     cam runs detect on box.
	//     Its 15 ms are processing 10 ms, waiting 5 ms.
	//
	// Use of hosts (estimated)
	//   host  busy  processors in use  memory in use
	//   box   50%   2.00 of 4 cores    2 GB of 8 GB
	//
	// If one host fails (simulated)
	//   host  it breaks  and then
	//   box   cam, door  mended by moving work, with nothing more to buy
	//
	// What to buy, and its rent a month
	//   1 × small  73.00  box
	//
	// The bill for a month (estimated)
	//   rent                  73.00
	//   electricity for 20 W  no price given
	//   fees for traffic      0.00
	//   total                 73.00
	//
	// What is wrong, and what would mend it (each change simulated on its own)
	//   door (missed): link pole → hub is overloaded
	//     add a host at pole (20 ms, 1 move, +12.0 W, +73.00 a month)
	//
	// The SLA of door is not kept.
	//   Simulated at the declared load, with no margin.
	//   73.00 a month for 1 host, 20 W (estimated).
	//   Warning: 1 of 1 host failure would break an application; moving work mends 1.
}
