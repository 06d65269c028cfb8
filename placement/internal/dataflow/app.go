// Package dataflow holds applications in compiled form: every replica is an
// operator, every pair of replicas has a stream, and all rates are worked out.
// Nothing here depends on where operators run.
package dataflow

import (
	"math"
	"time"

	"github.com/edgesched/edgesched/placement/internal/hardware"
	"github.com/edgesched/edgesched/placement/internal/nano"
	"github.com/edgesched/edgesched/topology"
)

// Silent stands in for a rate of 0, so that the shares and the sizes that follow from rates stay numbers.
const Silent = 1e-100

// An App is one application, which is immutable once it is built. Its operators and streams refer
// to each other by their indices here. It has none of either if it is down.
type App struct {
	Name      string
	Operators []Operator // in topological order
	Streams   []Stream   // those into one operator are consecutive, and replies come last
	Ends      []End
	Statistic
	// Uniform says that all paths end in sinks, and have the application's SLA.
	Uniform bool
	// Fills says that it has a batch, a buffer or a slow start that more load makes shorter.
	Fills bool
}

// A Statistic is what an SLA bounds.
type Statistic struct {
	Percentile float64 // 0 for the mean
	Deviations float64 // the standard normal deviate of Percentile
}

// StatisticOf returns the statistic for a percentile, or for the mean if that is 0.
func StatisticOf(percentile float64) Statistic {
	if percentile == 0 {
		return Statistic{}
	}
	return Statistic{percentile, math.Sqrt2 * math.Erfinv(percentile/50-1)}
}

// An End is where paths end: in a sink, or with a reply.
type End struct {
	Name     string // of the sink, or of the source that is answered
	Operator int    // the first replica of the sink, or of the operator that replies
	Reply    int    // that replica's stream, which those of the other replicas follow; -1 for a sink
	SLA      time.Duration
	Statistic
	// Scale is the application's SLA over this one. Scaled by it, all latencies of an
	// application can be compared with each other and with one SLA.
	Scale float64
}

// An Operator is one replica of a declared operator.
type Operator struct {
	Effort
	ByClass []Effort // by class of host; nil if all are alike
	Memory  topology.Bytes
	Claims  []Claim
	Rate    float64 // events per second, over all inputs, and over all applications that share it

	Ruled  bool // more than CPU and memory may keep it off some host
	Plain  bool // the model is the paper's, and ByClass is nil
	Uneven bool // its work varies, or it holds events

	FirstInput, EndInput int
	Touching             []int // its inputs, then its outputs and replies

	Replica, Replicas int
	Share             float64 // of the declared operator's input; 0 if the replica is lost
	OwnRate           float64 // the part of Rate that is its own application's
	Burstiness        float64 // of all its inputs together
	Clumps            float64 // the sum over its inputs of Rate² × Gathered

	Spread float64 // of its own work, as declared
	// WorkVariation is the variance of an event's work over the square of its mean,
	// from Spread and from the weights in recorded sources.
	WorkVariation float64
	Window        time.Duration
	Batch         Batch

	Anchor         topology.SwitchID // of a source that feeds it
	Name, Declared string
	Shared         string // the name under which other applications have it too, if any
}

// A Batch says when an operator starts on the events that wait.
type Batch struct {
	Count  int
	Within time.Duration
}

// An Effort is what an operator asks of one class of host. Without a
// batch, its two works are equal, and so are its two demands.
type Effort struct {
	Work      float64 // of each event
	BatchWork float64 // of each batch
	FullWork  float64 // Work, with the event's part of a full batch
	// Usual is the demand, in MIPS, with batches as large as arrive in time, and Least that with full ones.
	Usual, Least nano.N
	Accelerator  int // which of the host's it runs on, from 1; 0 for the CPU
}

// A Claim is an amount of one of the problem's resources.
type Claim struct{ Resource, Amount int }

// A Stream joins a source or a replica to a replica or, as a reply, a replica to a source.
type Stream struct {
	From, To  int               // each an operator, or -1 for a source
	Source    topology.SwitchID // if one end is a source
	Rate      float64
	EventSize topology.Bytes
	Plain     bool // the model is the paper's
	Uneven    bool // it has a buffer, a recorded source, or events that come in clumps
	SlowStart bool // its events are large, and may follow a pause

	Ratio float64 // the events sent to all replicas of To, for each one that the sender handles
	Arrivals
	Buffer Buffer
	// Gathered is the time, in seconds, whose events set out together, because a
	// buffer or the sender's window or batch has held them.
	Gathered float64

	Sender, Receiver string
}

// On returns the operator's effort on a host, and the processor that it takes there.
func (o *Operator) On(h *hardware.Host) (*Effort, *hardware.Processor) {
	if o.ByClass == nil {
		return &o.Effort, &h.Processor
	}
	e := &o.ByClass[h.Class]
	return e, h.ProcessorAt(e.Accelerator)
}

// Demand returns the MIPS that the effort takes of a processor. An operator that cannot
// keep up with small batches gets larger ones, so it takes more than a core only if full batches do.
func (e *Effort) Demand(p *hardware.Processor) nano.N { return max(e.Least, min(e.Usual, p.CoreLimit)) }

// Utilization returns what the operator is offered over what one core of a host can serve, in full batches.
func (o *Operator) Utilization(h *hardware.Host) nano.N {
	e, p := o.On(h)
	return nano.Utilization(o.Rate * e.FullWork / p.Core())
}

// Inputs returns the indices of the streams into the operator.
func (o *Operator) Inputs() []int { return o.Touching[:o.EndInput-o.FirstInput] }

// Outputs returns the indices of the streams out of the operator, and then of its replies.
func (o *Operator) Outputs() []int { return o.Touching[o.EndInput-o.FirstInput:] }

// FromSource reports whether a source sends the stream.
func (s *Stream) FromSource() bool { return s.From < 0 }

// IsReply reports whether the stream leads to a source.
func (s *Stream) IsReply() bool { return s.To < 0 }

// Offers returns the stream's bits per second.
func (s *Stream) Offers() topology.BitRate {
	return topology.BitRate(8 * s.Rate * float64(s.EventSize))
}

// Senders returns how many replicas a stream's sender is one of.
func (a *App) Senders(s *Stream) int {
	if s.FromSource() {
		return 1
	}
	return a.Operators[s.From].Replicas
}
