package replay

import (
	"errors"
	"time"

	"github.com/edgesched/edgesched/prioritize"
)

// Options configure a run. The zero value is the default.
type Options struct {
	// Policy, Seed and MaxPassedOver are those of [prioritize.Options].
	Policy        prioritize.Policy
	Seed          uint64
	MaxPassedOver int
	// KeepEvents asks for [Result.Events].
	KeepEvents bool

	_ struct{}
}

// Result is what a run measured.
type Result struct {
	// Makespan runs from the first arrival to the end of the last upload.
	Makespan  time.Duration
	SentBytes int64
	// Processed counts the messages that were given to a core.
	Processed int
	// Latencies run from each message's arrival to the end of its upload, in the
	// order of the trace.
	Latencies []time.Duration
	// Events are all changes of state in order, if [Options.KeepEvents] is set.
	Events []Event

	_ struct{}
}

// Event is one message's change of state in a run.
type Event struct {
	Time    time.Duration // Since the first arrival.
	Index   int64
	State   prioritize.State // The state entered: Waiting on arrival, Absent once uploaded.
	Explore bool             // As in [prioritize.Pick].
}

// Run replays a trace on a node, in O(n log n) time for n messages. Nil options
// mean the defaults. The same arguments always give the same result.
//
// Whenever something arrives or ends, free cores are offered work first, and
// then free upload slots.
func Run(trace Trace, node Node, opts *Options) (*Result, error) {
	if opts == nil {
		opts = &Options{}
	}
	if err := node.validate(); err != nil {
		return nil, err
	}
	position, err := trace.positions()
	if err != nil {
		return nil, err
	}
	p, err := prioritize.New(&prioritize.Options{Policy: opts.Policy, Seed: opts.Seed, MaxPassedOver: opts.MaxPassedOver, Uplink: node.Uplink})
	if err != nil {
		return nil, err
	}
	s := &simulation{
		Prioritizer: p,
		trace:       trace,
		position:    position,
		node:        node,
		keepEvents:  opts.KeepEvents,
		arrivals:    trace.byArrival(),
		link:        link{bytesPerSecond: node.bytesPerSecond()},
		result:      Result{Latencies: make([]time.Duration, len(trace))},
	}
	for len(s.arrivals) > 0 || p.Len() > 0 {
		if err := s.advance(); err != nil {
			return nil, err
		}
		s.dispatch()
		if err := p.Err(); err != nil {
			return nil, err
		}
	}
	result := s.result // A copy, so that the simulation can be freed.
	result.Makespan = toDuration(s.now)
	return &result, nil
}

// simulation is a run in progress. Its times are seconds since the first arrival.
type simulation struct {
	*prioritize.Prioritizer
	trace      Trace
	position   map[int64]int // Of each index in trace.
	node       Node
	keepEvents bool

	now        float64
	arrivals   Trace  // Still to come.
	processing agenda // By the time that they end.
	connecting agenda // By the time that their dead time ends.
	link       link
	result     Result
}

// advance moves to the next moment at which anything arrives or ends, and reports
// all of that to the Prioritizer.
func (s *simulation) advance() error {
	next := min(s.processing.next(), s.connecting.next(), s.link.nextEnd())
	if len(s.arrivals) > 0 {
		next = min(next, s.arrivals[0].Arrival.Seconds())
	}
	if next > maxTime.Seconds() {
		return errTooLong
	}
	s.now = next
	s.link.advance(next)

	var err error
	for job := range s.link.finished() {
		err = errors.Join(err, s.Uploaded(job.Index))
		s.result.SentBytes += job.Size
		s.result.Latencies[s.position[job.Index]] += toDuration(s.now)
		s.log(job, prioritize.Absent)
	}
	for job := range s.connecting.due(s.now) {
		s.link.start(job)
	}
	for job := range s.processing.due(s.now) {
		err = errors.Join(err, s.Processed(job.Index, s.trace[s.position[job.Index]].outcome()))
		s.result.Processed++
		s.log(prioritize.Job{Index: job.Index}, prioritize.Ready)
	}
	for ; len(s.arrivals) > 0 && s.arrivals[0].Arrival.Seconds() <= s.now; s.arrivals = s.arrivals[1:] {
		r := s.arrivals[0]
		err = errors.Join(err, s.Add(r.message()))
		s.result.Latencies[s.position[r.Index]] -= toDuration(s.now)
		s.log(prioritize.Job{Index: r.Index}, prioritize.Waiting)
	}
	return err
}

// dispatch fills the free cores and upload slots.
func (s *simulation) dispatch() {
	for len(s.processing) < s.node.Cores {
		job, ok := s.NextProcess()
		if !ok {
			break
		}
		s.processing.add(s.now+s.trace[s.position[job.Index]].CPU.Seconds(), job)
		s.log(job, prioritize.Processing)
	}
	for len(s.connecting)+len(s.link.sending) < s.node.slots() {
		job, ok := s.NextUpload()
		if !ok {
			break
		}
		s.connecting.add(s.now+s.node.DeadTime.Seconds(), job)
		s.log(job, prioritize.Uploading)
	}
}

func (s *simulation) log(job prioritize.Job, state prioritize.State) {
	if s.keepEvents {
		s.result.Events = append(s.result.Events, Event{
			Time: toDuration(s.now), Index: job.Index, State: state, Explore: job.Explore && state != prioritize.Absent,
		})
	}
}
