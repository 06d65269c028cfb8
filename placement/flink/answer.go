package flink

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

const (
	running  = "RUNNING"
	finished = "FINISHED"
)

// An answer is what Flink says to GET /jobs/ID. Its times are in milliseconds.
type answer struct {
	ID         string `json:"jid"`
	Name       string
	State      string
	Now        int64
	Timestamps struct{ Running int64 }
	Vertices   []vertexAnswer
	Plan       struct{ Nodes []planNode }
	errorAnswer
}

type planNode struct {
	ID          string
	Description string // of each operator in the chain, as HTML
	Inputs      []struct {
		ID       string
		Strategy string `json:"ship_strategy"`
	}
}

type vertexAnswer struct {
	ID, Name    string
	Status      string
	Parallelism int
	Start       int64 `json:"start-time"`
	Tasks       struct{ Finished int }
	Metrics     counters

	subtasks subtasks // from a request of their own, so not in a saved answer
}

// live is the number of subtasks that still run. One finishes when its part of a
// bounded input is read, or at once if it is given none.
func (v vertexAnswer) live() int {
	if v.Status == finished {
		return 0
	}
	return v.Parallelism - v.Tasks.Finished
}

// The counters are sums over a vertex's subtasks, since these started.
type counters struct {
	BytesIn    float64 `json:"read-bytes"`
	BytesOut   float64 `json:"write-bytes"`
	RecordsIn  float64 `json:"read-records"`
	RecordsOut float64 `json:"write-records"`

	BytesInKnown    bool `json:"read-bytes-complete"`
	BytesOutKnown   bool `json:"write-bytes-complete"`
	RecordsInKnown  bool `json:"read-records-complete"`
	RecordsOutKnown bool `json:"write-records-complete"`

	BackPressured float64   `json:"accumulated-backpressured-time"`
	Idle          float64   `json:"accumulated-idle-time"`
	Busy          *busyTime `json:"accumulated-busy-time"`
}

// A busyTime is a number, or the string "NaN" for a source that runs its own loop.
type busyTime float64

func (b *busyTime) UnmarshalJSON(text []byte) error {
	n, err := strconv.ParseFloat(strings.Trim(string(text), `"`), 64)
	if err != nil || math.IsInf(n, 0) {
		return fmt.Errorf("accumulated-busy-time is %.40s, not a number", text)
	}
	*b = busyTime(n)
	return nil
}

func (c counters) complete() bool {
	return c.BytesInKnown && c.BytesOutKnown && c.RecordsInKnown && c.RecordsOutKnown
}

func (c counters) busy() float64 {
	if c.Busy == nil {
		return math.NaN()
	}
	return float64(*c.Busy)
}

// clock is how many milliseconds the subtasks had run between them when the counters
// were read, or NaN. Flink serves counters from a cache, so the time of the answer
// does not say.
func (c counters) clock() float64 { return c.busy() + c.Idle + c.BackPressured }

// checkRunning reports why the answer is not of a job whose parts all run or have finished.
func (a *answer) checkRunning() error {
	switch {
	case len(a.Errors) > 0:
		return fmt.Errorf("it is an error from Flink: %s", a.cause())
	case a.ID == "" || a.State == "":
		return errors.New("it has no jid or no state, so it does not come from GET /jobs/ID")
	case a.State != running:
		return fmt.Errorf("job %q is not running: it is %s", a.Name, a.State)
	case len(a.Vertices) == 0:
		return fmt.Errorf("job %q has no vertices", a.Name)
	}
	for _, v := range a.Vertices {
		if v.Status != running && v.Status != finished {
			return fmt.Errorf("vertex %q is not running: it is %s", v.Name, v.Status)
		}
		if v.Parallelism < 1 {
			return fmt.Errorf("vertex %q has a parallelism of %d", v.Name, v.Parallelism)
		}
		if v.Tasks.Finished < 0 || v.Tasks.Finished > v.Parallelism {
			return fmt.Errorf("vertex %q has %d finished subtasks of %d", v.Name, v.Tasks.Finished, v.Parallelism)
		}
	}
	return nil
}

// check reports why the answer cannot be measured from.
func (a *answer) check() error {
	if err := a.checkRunning(); err != nil {
		return err
	}
	// A task starts after its vertex does, but the two are timed on different machines.
	const slack = 5000
	for _, v := range a.Vertices {
		switch {
		case v.live() == 0:
		case v.Metrics.Busy == nil:
			return fmt.Errorf("vertex %q has no accumulated-busy-time, which Flink reports from version 1.16 on", v.Name)
		case !v.Metrics.complete():
			return fmt.Errorf("the metrics of vertex %q are incomplete: Flink collects them when asked, so ask again", v.Name)
		case v.Metrics.clock()/float64(v.Parallelism) > 1.001*float64(a.Now-v.Start)+slack:
			return fmt.Errorf("the metrics of vertex %q date from before it restarted: ask again", v.Name)
		}
	}
	return nil
}

func duration(milliseconds float64) time.Duration {
	return time.Duration(milliseconds * float64(time.Millisecond)).Round(100 * time.Millisecond)
}
