// Package flink measures a running Apache Flink job and describes it as an
// application: its graph, rates, event sizes, replicas and work, and the buffers
// and windows that hold its events. Simulate that application to predict the job's
// latency at another load, with other settings or on another network.
//
// [Watch] asks Flink's REST API, and [Read] takes two saved answers. A job that
// would give wrong numbers, such as one that is back-pressured, gives an error.
// Flink assigns tasks to slots itself, so this measures a job and does not move it.
//
// It needs Flink 1.18 or later, which counts the records of side outputs
// (FLINK-18808). Versions 1.16 and 1.17 will do for a job without side outputs.
package flink

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"time"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/topology"
)

// Options supply what Flink does not know. Nil options are the defaults.
type Options struct {
	// Core is the speed of one core of the machines that run the job, which turns
	// busy time into work. Zero means 4000 MIPS.
	Core topology.MIPS
	// SLA is the application's. Zero means one second.
	SLA time.Duration
	// Switch is where the sources are, unless they are Known. Empty means "site".
	Switch string
	// BufferTimeout is the job's own, which the REST API does not show. As in Flink,
	// zero sends every record at once, and a negative time sends only full buffers.
	// Nil means the cluster's, or else Flink's default of 100 ms.
	BufferTimeout *time.Duration
	// Spread is the [placement.Operator.Spread] of every operator. Flink reports only
	// the total of the busy time, and not how it varies from record to record.
	Spread float64
	// Known are applications that have been described before, as in a scenario. If one has the job's name, the
	// measurement is that one with the job's work, rates and sizes. SLA, BufferTimeout and Spread change it only if set.
	Known []placement.Application
	// Client makes the requests of [Watch]. Nil means [http.DefaultClient].
	Client *http.Client

	_ struct{}
}

func (o *Options) withDefaults() (Options, error) {
	given := *cmp.Or(o, new(Options))
	if !(given.Core >= 0) || math.IsInf(float64(given.Core), 0) {
		return given, fmt.Errorf("the speed of a core is %v; it must be positive and finite", given.Core)
	}
	if given.SLA < 0 {
		return given, errors.New("the SLA must be positive")
	}
	if !(given.Spread >= 0) || math.IsInf(given.Spread, 0) {
		return given, fmt.Errorf("the spread is %v; it must be finite and not negative", given.Spread)
	}
	given.Core = cmp.Or(given.Core, 4000)
	given.Switch = cmp.Or(given.Switch, "site")
	given.Client = cmp.Or(given.Client, http.DefaultClient)
	return given, nil
}

// A Measurement is a job as an application.
//
// Each vertex, which is a chain of Flink's operators, is one operator, and its
// parallelism is the number of replicas. A vertex without inputs is a source and,
// if Flink reports its busy time, an operator too. Names are cut down to what a
// Kubernetes label may hold: "Calc[2]" becomes "calc-2". Only sources have a rate,
// so raising theirs scales the whole application. A vertex that has finished or that
// handled no records is left out, with a note.
type Measurement struct {
	Application placement.Application
	Notes       []string // what had to be assumed, a line each, to show to the user
	Changes     []string // to the one of [Options.Known] that it corrects, such as "sum: work 2 → 2.5"

	_ struct{}
}

// Read measures a job between two answers to GET /jobs/ID, of at most 64 MiB each,
// which hold less than [Watch] can see: the buffers are taken to be Flink's
// defaults, and the subtasks of a vertex to share its records equally.
func Read(before, after io.Reader, options *Options) (*Measurement, error) {
	o, err := options.withDefaults()
	if err != nil {
		return nil, err
	}
	var answers [2]answer
	for i, r := range []io.Reader{before, after} {
		if err := cmp.Or(decode(r, &answers[i]), answers[i].check()); err != nil {
			return nil, fmt.Errorf("the %s answer: %w", []string{"first", "second"}[i], err)
		}
	}
	return measure(&answers[0], &answers[1], configuration{err: errors.New("saved answers do not hold it")}, o)
}

// measure takes answers that have passed their check.
func measure(before, after *answer, config configuration, o Options) (*Measurement, error) {
	j, err := between(before, after)
	if err != nil {
		return nil, fmt.Errorf("job %q: %w", after.Name, err)
	}
	return j.describe(config, o)
}
