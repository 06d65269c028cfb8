package placement_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"time"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/power"
	"github.com/edgesched/edgesched/topology"
)

// fans draws 30 W more once the host is over half full.
type fans struct{ power.Linear }

func (f fans) Power(utilization float64) power.Watts {
	if utilization > 0.5 {
		return f.Linear.Power(utilization) + 30
	}
	return f.Linear.Power(utilization)
}

// crowded slows an operator as its host fills up, as in an M/M/1 queue.
type crowded struct{ latency.Paper }

func (crowded) Processing(t latency.Task) latency.Seconds {
	if t.Load >= t.CPU {
		return latency.Seconds(math.Inf(1))
	}
	return latency.Seconds(t.Work / float64(t.CPU-t.Load))
}

// plant has two hosts at one switch: a GPU with its own power model, and a PC.
func plant() *topology.Topology {
	top, err := topology.New(topology.Spec{
		Switches: []topology.Switch{{Name: "hall"}},
		Hosts: []topology.Host{
			{Name: "gpu1", Switch: "hall", Kind: "gpu", CPU: 1000, Memory: topology.GB, Power: fans{power.Linear{Idle: 50, Max: 150}}},
			{Name: "pc1", Switch: "hall", CPU: 1000, Memory: topology.GB, Power: power.Linear{Idle: 10, Max: 60}},
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	return top
}

func inspection() []placement.Application {
	app := placement.Application{
		Name: "inspect", SLA: 100 * time.Millisecond,
		Sources: []placement.Source{{Name: "camera", Switch: "hall", Rate: 20, EventSize: topology.MB}},
		Operators: []placement.Operator{
			{Name: "decode", Work: 5}, {Name: "infer", Work: 30, SizeRatio: 0.01},
			{Name: "measure", Work: 5, Selectivity: 0.5}, {Name: "decide", Work: 1},
		},
		Streams: []placement.Stream{
			{From: "camera", To: "decode"}, {From: "decode", To: "infer"}, {From: "decode", To: "measure"},
			{From: "infer", To: "decide"}, {From: "measure", To: "decide"},
		},
	}
	return []placement.Application{app}
}

// A DAG under a power model, a latency model and a rule of the caller's own.
func ExampleOptions() {
	problem, err := placement.NewProblem(plant(), inspection(), &placement.Options{
		Latency: crowded{},
		Allow: func(_, operator string, host topology.Host) bool {
			return (operator == "infer") == (host.Kind == "gpu")
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	result, err := placement.Place(context.Background(), problem, placement.AELS{})
	if err != nil {
		log.Fatal(err)
	}
	app := result.Applications[0]
	fmt.Println(app.CriticalPath, app.Latency.Round(time.Microsecond), result.Power)
	// Output: [camera decode infer decide] 82.792ms 161.5W
}

// radio is the queueing model, but events on a busy lane collide and are sent again.
type radio struct{ latency.Queueing }

func (r radio) Wait(q latency.Queue) latency.Wait {
	wait := r.Queueing.Wait(q)
	if q.Lane {
		wait.Mean += latency.Seconds(q.Own.Utilization+q.Others.Utilization) * q.Own.Service
	}
	return wait
}

// A queue model of the caller's own, which sees the load on a link.
func ExampleOptions_queueModel() {
	top, err := topology.New(topology.Spec{
		Switches: []topology.Switch{{Name: "field"}, {Name: "barn"}},
		Links:    []topology.Link{{From: "field", To: "barn", Bandwidth: 8 * topology.Mbps}},
		Hosts:    []topology.Host{{Name: "pc", Switch: "barn", CPU: 1000, Memory: topology.GB, Power: power.Linear{Idle: 10, Max: 60}}},
	})
	if err != nil {
		log.Fatal(err)
	}
	herd := placement.Chain("herd", time.Second,
		placement.Source{Switch: "field", Rate: 50, EventSize: 10 * topology.KB}, placement.Operator{Name: "count"})
	for _, model := range []latency.QueueModel{latency.Queueing{}, radio{}} {
		problem, err := placement.NewProblem(top, []placement.Application{herd}, &placement.Options{Latency: model})
		if err != nil {
			log.Fatal(err)
		}
		result, err := placement.Place(context.Background(), problem, placement.AELS{})
		if err != nil {
			log.Fatal(err)
		}
		app := result.Applications[0]
		fmt.Println(app.Latency, "of which", app.Breakdown.Waiting, "waiting;", app.Bottleneck)
	}
	// Output:
	// 15ms of which 5ms waiting; link field → barn at 50%
	// 20ms of which 10ms waiting; link field → barn at 50%
}

func ExampleEvaluate() {
	problem, err := placement.NewProblem(plant(), inspection(), &placement.Options{Latency: latency.Paper{}})
	if err != nil {
		log.Fatal(err)
	}
	var assignments []placement.Assignment
	for _, operator := range []string{"decode", "infer", "measure", "decide"} {
		assignments = append(assignments, placement.Assignment{Application: "inspect", Operator: operator, Host: "pc1"})
	}
	result, err := placement.Evaluate(problem, assignments)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Violations, result.Applications[0].Slack)

	_, err = placement.Evaluate(problem, assignments[:3])
	fmt.Println(err)
	// Output:
	// 1 -44ms
	// inspect/decide is not placed
}
