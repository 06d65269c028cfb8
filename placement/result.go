package placement

import (
	"time"

	"github.com/edgesched/edgesched/power"
	"github.com/edgesched/edgesched/topology"
)

// A Result is a valid placement and what follows from it. It is plain data, by
// names and in declared order. A missed SLA is a result, not an error.
//
// With a [Margin], each latency is the worse of those at the declared and at the
// raised load, queues are those at the raised load, and all else is as declared.
type Result struct {
	Score
	Applications []ApplicationResult
	Hosts        []HostResult
	// OverloadedLinks are those whose streams offer more than they can carry, as the
	// problem's model sees it: the paper's counts both directions together, and a
	// [latency.QueueModel] lists the Lanes that are among the Overloaded queues.
	OverloadedLinks []LinkResult
	// Lanes are the directions of links that some stream crosses.
	Lanes []LinkResult
	// Overloaded are the queues that would grow without end if the placement
	// ran. Only a [latency.QueueModel] counts that against the SLAs.
	Overloaded []Queue
	LinkPower  power.Watts    // the part of Power that links draw
	Rent       topology.Price // of the hosts that hold an operator, or are bought
	Fees       topology.Price // of the links
	// Notes say what the problem states to no effect, such as cores under the paper's
	// model, and which SLAs holding alone breaks.
	Notes []string

	_ struct{}
}

// An ApplicationResult is how one application fares. If some of its sinks have SLAs of their
// own, its figures are those of the path that takes the largest share of its SLA.
type ApplicationResult struct {
	Name    string
	SLA     time.Duration
	Latency time.Duration // [latency.Never] if it is endless
	Slack   time.Duration // SLA − Latency; negative if the SLA is violated
	// CriticalPath names the source and the operators on the slowest path, and
	// Breakdown splits the latency along it. Under a [latency.QueueModel] the ways
	// through an operator's replicas are one path: it has the declared name, and
	// their mean times. Waiting is then all the rest of the latency, or endless if that is.
	CriticalPath []string
	Breakdown    Breakdown
	Assignments  []Assignment
	Streams      []StreamResult // by the operator that they feed, in topological order

	Percentile float64 // that Latency is of; 0 for the mean
	// Estimate is the model's own figure. It is Latency, unless [State.Correct] or
	// [State.Claim] changed that.
	Estimate time.Duration
	// Bottleneck is the busiest of the queues that it uses.
	Bottleneck Queue
	// Evidence says where Latency comes from.
	Evidence Evidence
	// Down, if not empty, is why it cannot be placed; see [Problem.Down].
	Down string
	// SLAs has every sink and reply, if some have an SLA of their own.
	SLAs []SLAResult `json:",omitzero"`

	_ struct{}
}

// An SLAResult is how the paths that end in one sink, or with one reply, fare. In a [Result], it is by the estimate.
type SLAResult struct {
	End          string // the name of the sink, or of the source that is answered
	SLA, Latency time.Duration
	Percentile   float64

	_ struct{}
}

// A StreamResult is one stream's way through the network. If both of its ends
// are at one switch, it has no Route, and Delay and Bandwidth are zero.
type StreamResult struct {
	From, To  string
	Rate      float64 // events per second
	EventSize topology.Bytes
	Route     []string // the switches, both ends included
	Delay     time.Duration
	Bandwidth topology.BitRate // Ω: its smallest share of any link

	_ struct{}
}

// A HostResult is one host's load and draw.
type HostResult struct {
	Name        string
	Kind        string
	Tenants     int // the number of operators
	CPUUsed     topology.MIPS
	MemoryUsed  topology.Bytes
	Utilization float64     // of CPU, from 0 to 1
	Power       power.Watts // with that of its accelerators
	// Accelerators have their own figures, under names such as "server/t4". Their operators count among the host's Tenants.
	Accelerators []HostResult `json:",omitzero"`

	_ struct{}
}

// A LinkResult is the traffic on one link, or on its lane from From to To.
type LinkResult struct {
	From, To  string
	Streams   int
	Offered   topology.BitRate
	Bandwidth topology.BitRate

	_ struct{}
}

// Assignments returns the host of every operator, in the form that [Evaluate] takes.
func (r *Result) Assignments() []Assignment {
	var all []Assignment
	for _, app := range r.Applications {
		all = append(all, app.Assignments...)
	}
	return all
}
