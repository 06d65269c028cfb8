package simulate

import (
	"time"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/power"
)

// A Result is what was measured between two simulated times. It is plain data,
// in the order of the problem's IDs.
type Result struct {
	Start, End   time.Duration
	Applications []ApplicationResult
	Paths        [][]PathResult // of each application, in the same order in every run
	Sources      []SourceResult
	// Violations and Unknown count the applications whose SLA broke, and those of
	// which that is not known. The SLAs of the rest held.
	Violations, Unknown int

	Lanes, Operators, Hosts []QueueResult // a shared operator is there once
	Accelerators            []QueueResult // named as "server/t4"
	// Overloaded are the queues that are offered all that they can serve, or more.
	Overloaded []placement.Queue

	// Power is the mean draw of the hosts, by Equation 3 at their measured
	// utilization, and of the links, for the bits that they carried. See also [Run].
	Power  power.Watts
	Energy float64 // in joules

	Moves []Move // those that began at Start
	// Notes say what the figures leave out, in words for a user.
	Notes []string

	_ struct{}
}

// Held returns the number of SLAs that held.
func (r *Result) Held() int { return len(r.Applications) - r.Violations - r.Unknown }

// An ApplicationResult is how one application fared. Each of its times is that
// of the path, from a source through a sink, on which it is worst.
type ApplicationResult struct {
	Name string
	// SLA and Percentile are those of WorstPath. Paths with other SLAs count in Latency,
	// Low and High by the share of those that they take.
	SLA        time.Duration
	Percentile float64
	// Latency is what the SLA is about: the mean, or the application's percentile.
	// It is [latency.Never] if the application uses an overloaded queue, cannot
	// run or keeps getting slower, and 0 if it had no events.
	Latency time.Duration
	// Low and High are the 95% confidence interval of Latency. High is
	// [latency.Never] if that of any [PathResult] is.
	Low, High time.Duration
	// Mean, P95 and P99 are as measured, even if they would grow without end.
	Mean, P95, P99 time.Duration
	// WorstPath is the path with the longest measured Latency, as an index into the
	// application's [Result.Paths], and Breakdown is that path's.
	WorstPath int
	Breakdown placement.Breakdown

	// Verdict, from [Run], is on the steady state: [placement.VerdictOn] Low and High. In a step of
	// a timeline it is on that step's own events: held if every path had some, Latency is within the
	// SLA, and none was lost.
	Verdict placement.Verdict
	// Held and Unknown say that Verdict is [placement.Held] or [placement.Unknown].
	Held, Unknown bool
	// Down, if not nil, is why a change has left the application unable to run,
	// wherever it is placed. All the events of its sources are then lost.
	Down error

	Rate       float64 // events per second that came from its sources
	Events     int64   // that its sinks finished
	Throughput float64 // Events per second
	Lost       int64   // events that met a full queue or a failure

	_ struct{}
}

// A PathResult is the evidence about one way from a source through a sink. The ways
// through an operator's replicas are one path.
type PathResult struct {
	// Names are those of the source and the declared operators. An application with
	// over 1,000 paths has them pooled by sink, and this is the sink's name alone.
	// Results share the slice, so do not change it.
	Names      []string
	Events     int64         // that its sink finished
	SLA        time.Duration // the application's, or that of its sink
	Percentile float64
	// Rising says that the latency grew throughout a [Run], as an operator fell ever farther behind.
	Rising bool
	// Latency is as in [ApplicationResult].
	Latency time.Duration
	// Low and High are the 95% confidence interval of Latency. High is
	// [latency.Never] if the run cannot tell: it had under 30 events or too few past
	// the percentile, or it was too short for a trace or a window; see [LeastDuration].
	// If several traces meet in a queue, the interval is for the first rows that the
	// seed drew, which decide whether their peaks coincide. Try several seeds.
	Low, High time.Duration
	Mean      time.Duration
	// Breakdown splits the Mean. Transfer includes slow start. Holding is the time in buffers and windows, and the
	// time for which an idle operator waits to fill a batch. Processing is the time
	// that the event or its batch would take on a core of its own. Propagation
	// includes what a user's latency model adds. Waiting is the rest: for lanes, for
	// busy or paused operators, and for shared cores.
	Breakdown placement.Breakdown

	_ struct{}
}

// A SourceResult is what came from one source.
type SourceResult struct {
	Application, Name string
	Rate              float64 // events per second

	_ struct{}
}

// A QueueResult is how busy a lane, an operator or a host was.
type QueueResult struct {
	Name string // as in [placement.Queue]
	// Utilization is the share of the time that it was at work; for a host, the
	// mean over its cores.
	Utilization float64
	// Waiting is the mean length of its queue: the events whose turn has not come
	// or, for a host, the busy operators in excess of its cores.
	Waiting float64

	_ struct{}
}
