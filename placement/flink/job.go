package flink

import (
	"errors"
	"fmt"
	"html"
	"math"
	"slices"
	"strings"
)

const (
	shortestPeriod   = 1000 // milliseconds
	mostBackPressure = 0.1  // of the time; up to here, Flink itself calls back pressure OK
)

// A job is what happened between two answers.
type job struct {
	name     string
	period   float64   // milliseconds
	vertices []*vertex // each after those that feed it
	leftOut  []string  // why, for each vertex that is not among them
}

// A vertex has its rates per second, over all its subtasks.
type vertex struct {
	name, description     string
	parallelism           int // the subtasks that still run
	recordsIn, recordsOut float64
	bytesIn, bytesOut     float64
	busy, backPressured   float64   // seconds per second; busy may be NaN
	bySubtask             []float64 // the records that each handled, if known
	inputs, outputs       []*stream
	plannedOutputs        int // its outputs in the plan, several of which may lead to one vertex
}

func between(before, after *answer) (*job, error) {
	if err := sameRun(before, after); err != nil {
		return nil, err
	}
	period, err := medianPeriod(before, after)
	if err != nil {
		return nil, err
	}
	j := &job{name: after.Name, period: period}
	for i, v := range after.Vertices {
		j.vertices = append(j.vertices, rates(before.Vertices[i], v, period))
	}
	if err := j.connect(after); err != nil {
		return nil, err
	}
	if err := j.checkPressure(); err != nil {
		return nil, err
	}
	if err := j.splitRecords(); err != nil {
		return nil, err
	}
	if err := j.leaveOutIdle(); err != nil {
		return nil, err
	}
	for _, v := range j.vertices {
		v.splitBytes()
	}
	return j, nil
}

// ownPeriod is the milliseconds between two readings of a vertex's counters. It is
// NaN if the vertex has no clock, or if that has stopped.
func ownPeriod(before, after vertexAnswer) float64 {
	if after.live() == 0 {
		return math.NaN()
	}
	return (after.Metrics.clock() - before.Metrics.clock()) / float64(after.live())
}

func medianPeriod(before, after *answer) (float64, error) {
	var periods []float64
	for i, v := range after.Vertices {
		period := ownPeriod(before.Vertices[i], v)
		if period < shortestPeriod {
			return 0, fmt.Errorf("the metrics of vertex %q are only %v apart: Flink renews them every 10s at most, and only when asked",
				v.Name, duration(period))
		}
		if !math.IsNaN(period) {
			periods = append(periods, period)
		}
	}
	if len(periods) == 0 && len(after.Vertices) > 1 { // Only a source can be without it for good.
		return 0, errors.New("no vertex reports its busy time, so the job is still starting; measure again")
	}
	if len(periods) == 0 {
		return 0, errors.New("no vertex reports its busy time; " + unchain)
	}
	slices.Sort(periods)
	return periods[len(periods)/2], nil
}

const unchain = "run the job with pipeline.operator-chaining.enabled set to false"

func sameRun(before, after *answer) error {
	switch {
	case before.ID != after.ID:
		return fmt.Errorf("the answers are of different jobs, %s and %s", before.ID, after.ID)
	case after.Now < before.Now:
		return errors.New("the second answer is older than the first")
	case before.Timestamps != after.Timestamps || len(before.Vertices) != len(after.Vertices):
		return errors.New("it restarted between the samples")
	}
	for i, v := range after.Vertices {
		was := before.Vertices[i]
		if v.ID != was.ID || v.Start != was.Start || v.Parallelism != was.Parallelism ||
			v.Metrics.RecordsIn < was.Metrics.RecordsIn || v.Metrics.RecordsOut < was.Metrics.RecordsOut ||
			v.Metrics.BytesIn < was.Metrics.BytesIn || v.Metrics.BytesOut < was.Metrics.BytesOut {
			return fmt.Errorf("vertex %q restarted between the samples", v.Name)
		}
		if math.IsNaN(was.Metrics.busy()) && !math.IsNaN(v.Metrics.busy()) { // Flink says NaN until a task has started.
			return fmt.Errorf("vertex %q was still starting when the first metrics were collected; measure again", v.Name)
		}
		if v.live() != was.live() {
			return fmt.Errorf("a subtask of vertex %q finished between the samples, so the rates were not steady; measure again", v.Name)
		}
	}
	return nil
}

// rates times a vertex by its own clock or, if it has none, by the job's period.
func rates(before, after vertexAnswer, period float64) *vertex {
	if after.live() == 0 {
		return &vertex{name: after.Name}
	}
	if own := ownPeriod(before, after); !math.IsNaN(own) {
		period = own
	}
	was, is, seconds := before.Metrics, after.Metrics, period/1000
	return &vertex{
		name:        after.Name,
		parallelism: after.live(),
		recordsIn:   (is.RecordsIn - was.RecordsIn) / seconds,
		recordsOut:  (is.RecordsOut - was.RecordsOut) / seconds,
		bytesIn:     (is.BytesIn - was.BytesIn) / seconds,
		bytesOut:    (is.BytesOut - was.BytesOut) / seconds,
		// A wait counts as busy until it ends, so the busy time of a quiet vertex can fall.
		busy:          max(is.busy()-was.busy(), 0) / period,
		backPressured: (is.BackPressured - was.BackPressured) / period,
		bySubtask:     after.subtasks.since(before.subtasks),
	}
}

// connect adds the plan's streams. Flink lists the vertices in topological order.
func (j *job) connect(a *answer) error {
	nodes := make(map[string]planNode)
	for _, node := range a.Plan.Nodes {
		nodes[node.ID] = node
	}
	earlier := make(map[string]*vertex)
	for i, to := range j.vertices {
		node, planned := nodes[a.Vertices[i].ID]
		if !planned {
			return fmt.Errorf("vertex %q is not in the plan", to.name)
		}
		to.description = html.UnescapeString(node.Description)
		for _, input := range node.Inputs {
			from := earlier[input.ID]
			if from == nil {
				return fmt.Errorf("vertex %q is fed by %q, which is not among the vertices before it", to.name, input.ID)
			}
			if input.Strategy == "BROADCAST" {
				link(from, to, to.parallelism)
			} else {
				link(from, to, 1)
			}
		}
		earlier[node.ID] = to
	}
	return nil
}

// checkPressure reports the vertices whose rates are not those that the job is offered.
func (j *job) checkPressure() error {
	var faults []error
	for _, v := range j.vertices {
		if share := v.backPressured / float64(v.parallelism); share > mostBackPressure {
			faults = append(faults, fmt.Errorf(
				"vertex %q is back-pressured %.0f%% of the time, so the rates are what the job manages, not what it is offered", v.name, 100*share))
		}
		if len(v.inputs) > 0 && math.IsNaN(v.busy) {
			faults = append(faults, fmt.Errorf("vertex %q reports no busy time", v.name))
		}
	}
	return errors.Join(faults...)
}

// leaveOutIdle drops the streams that carried nothing, and the vertices that then
// have nothing to measure. It is an error if that is all of them.
func (j *job) leaveOutIdle() error {
	empty := func(s *stream) bool { return s.rate == 0 }
	j.vertices = slices.DeleteFunc(j.vertices, func(v *vertex) bool {
		alone := len(v.inputs)+len(v.outputs) == 0
		v.inputs, v.outputs = slices.DeleteFunc(v.inputs, empty), slices.DeleteFunc(v.outputs, empty)
		var why string
		switch {
		case len(v.inputs)+len(v.outputs) > 0:
			return false
		case v.recordsIn > 0 && !math.IsNaN(v.busy): // Its connector counts what it reads.
			return false
		case v.parallelism == 0:
			why = "has finished"
		case alone:
			why = "is one chain from source to sink, and Flink counts its records only between chains; " + unchain
		default:
			why = fmt.Sprintf("is idle: it passed no records in %v", duration(j.period))
		}
		j.leftOut = append(j.leftOut, fmt.Sprintf("vertex %q %s", v.name, why))
		return true
	})
	if len(j.vertices) == 0 {
		return errors.New(strings.Join(j.leftOut, "\n"))
	}
	return nil
}
