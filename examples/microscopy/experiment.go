package main

import (
	"runtime"

	"golang.org/x/sync/errgroup"
	"gonum.org/v1/gonum/stat"

	"github.com/edgesched/edgesched/prioritize"
	"github.com/edgesched/edgesched/prioritize/replay"
)

// The policies that are compared, and the rows that are not policies.
var policyNames = []string{"random", "fifo", "spline", "adaptive", "oracle"}

const (
	none    = "none"    // Nothing is processed.
	offline = "offline" // Everything was processed beforehand.
	bound   = "bound"
)

type experiment struct {
	source string
	trace  replay.Trace
	node   replay.Node // Without its cores.
	cores  []int
	runs   int
	seed   uint64
}

// result is one configuration's means over its runs.
type result struct {
	Policy   string  `json:"policy"`
	Cores    int     `json:"cores"`
	Makespan float64 `json:"makespan_s"`
	// The bound is not a run, and has none of these.
	*measures
}

type measures struct {
	Latency   float64 `json:"mean_latency_s"`
	SentBytes float64 `json:"bytes_sent"`
	Processed float64 `json:"processed"`
	makespans []float64
}

func (e *experiment) results() ([]result, error) {
	results := []result{{Policy: none}, {Policy: offline}}
	for _, cores := range e.cores {
		for _, name := range policyNames {
			results = append(results, result{Policy: name, Cores: cores})
		}
		results = append(results, result{Policy: bound, Cores: cores})
	}
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range results {
		group.Go(func() error { return e.measure(&results[i]) })
	}
	return results, group.Wait()
}

func (e *experiment) measure(r *result) error {
	if r.Policy == bound {
		least, err := replay.Bound(e.trace, e.nodeWith(r.Cores))
		r.Makespan = least.Seconds()
		return err
	}
	runs := 1
	if r.Policy == "random" || r.Cores == 0 {
		runs = e.runs
	}
	m := &measures{}
	for i := range runs {
		run, err := e.replay(r.Policy, r.Cores, replay.Options{Seed: e.seed + uint64(i)})
		if err != nil {
			return err
		}
		m.makespans = append(m.makespans, run.Makespan.Seconds())
		m.SentBytes += float64(run.SentBytes)
		m.Processed += float64(run.Processed)
		for _, latency := range run.Latencies {
			m.Latency += latency.Seconds() / float64(len(e.trace))
		}
	}
	n := float64(runs)
	m.Latency, m.SentBytes, m.Processed = m.Latency/n, m.SentBytes/n, m.Processed/n
	r.Makespan, r.measures = stat.Mean(m.makespans, nil), m
	return nil
}

// replay makes one run of a row. As in the paper, the controls upload at random.
func (e *experiment) replay(row string, cores int, opts replay.Options) (*replay.Result, error) {
	trace := e.trace
	var err error
	switch row {
	case offline:
		trace, opts.Policy = trace.Offline(), prioritize.Random{}
	case none:
		opts.Policy = prioritize.Random{}
	case "oracle":
		opts.Policy = replay.Oracle(trace)
	default:
		if opts.Policy, err = prioritize.PolicyByName(row); err != nil {
			return nil, err
		}
	}
	return replay.Run(trace, e.nodeWith(cores), &opts)
}

func (e *experiment) nodeWith(cores int) replay.Node {
	node := e.node
	node.Cores = cores
	return node
}
