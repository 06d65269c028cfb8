package placement

import (
	"errors"
	"iter"
	"sync"
	"time"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement/internal/dataflow"
	"github.com/edgesched/edgesched/placement/internal/hardware"
	"github.com/edgesched/edgesched/placement/internal/load"
	"github.com/edgesched/edgesched/topology"
)

// An ApplicationID is an index into the applications given to [NewProblem].
type ApplicationID int

// An OperatorID numbers the operators of all applications from 0. Those of one
// application are consecutive, in the order of [Problem.Operators]. Each replica
// is an operator, and those of one declared operator are consecutive.
type OperatorID int

// Options change the paper's model. The zero value changes nothing.
type Options struct {
	// Latency gives transfer and processing times. Nil means [latency.Paper].
	// For latencies that hold when the system runs, use [latency.Queueing].
	Latency latency.Model
	// SwitchOffEmptyHosts makes a host without operators draw nothing.
	SwitchOffEmptyHosts bool
	// Allow, if set, says whether an operator, by its declared name, may run on a
	// host. It must depend on nothing but its arguments and be safe to call from
	// several goroutines.
	Allow func(application, operator string, host topology.Host) bool
	// Electricity, if not zero, ranks placements by their [Score.Bill] in place of their watts.
	Electricity topology.Tariff
	// Margin asks for placements that also hold at a higher load.
	Margin Margin
	// SurviveHost asks package plan for a design that keeps every SLA after the loss of any one host.
	SurviveHost bool

	_ struct{}
}

// A Problem is a valid set of applications on a network. It is immutable and
// safe to share between goroutines. Make one with [NewProblem], and others from it
// with [Problem.Derive].
type Problem struct {
	top     *topology.Topology
	options Options
	net     *hardware.Network
	graph   *dataflow.Graph
	setting load.Setting

	apps      []application
	appIDs    map[string]ApplicationID
	rules     []*rules // by operator; nil for one that has none
	resources []string // those that some operator takes
	raised    *Problem // at the load of the margin; nil without one

	holdingOnce sync.Once
	holding     []time.Duration // by application
}

// An application is what was declared, and what became of its operators.
type application struct {
	Application
	*shape
	replicas  []idRange // by declared operator; nil if it is down
	down      error
	takenDown bool // by Draft.TakeDown, so that it stays down
}

type idRange struct{ first, end OperatorID }

// OperatorInfo is what a placer may want to know about an operator.
type OperatorInfo struct {
	Application ApplicationID
	Name        string
	Work        float64        // millions of instructions per event; see also [Problem.Work]
	Rate        float64        // events per second, over all inputs
	CPU         topology.MIPS  // its [CPUDemand] at that Work; see also [Problem.Demand]
	Memory      topology.Bytes // its [MemoryDemand]
	Pinned      bool
	Pin         topology.HostID // if Pinned

	Declared          string // Name without the number of the replica
	Replica, Replicas int    // which one it is, from 0, and of how many

	Share  float64 // of the declared operator's input that this replica takes
	Spread float64
	Window time.Duration
	Batch  Batch
}

// StreamInfo is a stream with its rate and event size worked out. A declared
// stream from n replicas to m is n × m of these.
type StreamInfo struct {
	FromSource bool
	Source     topology.SwitchID // if FromSource
	From       OperatorID        // if not FromSource
	To         OperatorID
	Rate       float64 // events per second
	EventSize  topology.Bytes

	Sender string // the name of the source or of From
	// Ratio is the events sent to all replicas of To together, for each one that
	// the sender handles or emits.
	Ratio float64

	Buffer Buffer // its own or the application's
}

// NewProblem checks the applications against the network. The error lists every
// mistake, pins that do not fit or cannot be reached among them. Whether the
// other operators fit is for a placer to find out. Nil options are the paper's
// model. All operators together may demand up to 4×10^9 MIPS and 10^18 bytes, and
// have up to 5 million streams between their replicas.
func NewProblem(top *topology.Topology, apps []Application, options *Options) (*Problem, error) {
	if top == nil {
		return nil, errors.New("the problem has no topology")
	}
	b := blueprint{top: top, apps: apps}
	if options != nil {
		b.options = *options
	}
	return b.build()
}

// Topology returns the network.
func (p *Problem) Topology() *topology.Topology { return p.top }

// Options returns the options in force, with Latency filled in.
func (p *Problem) Options() Options { return p.options }

// NumApplications returns the number of applications.
func (p *Problem) NumApplications() int { return len(p.apps) }

// NumOperators returns the number of operators in all applications.
func (p *Problem) NumOperators() int { return len(p.graph.Operators) }

// Applications yields the applications in declared order.
func (p *Problem) Applications() iter.Seq[ApplicationID] {
	return between(0, ApplicationID(len(p.apps)))
}

// Application returns a copy of an application as it was declared.
func (p *Problem) Application(app ApplicationID) Application { return p.apps[app].clone() }

// Operators yields an application's operators in stable topological order: as
// declared, except that each is preceded by all that are upstream of it. An
// application that is [Problem.Down] has none.
func (p *Problem) Operators(app ApplicationID) iter.Seq[OperatorID] {
	return between(OperatorID(p.graph.Apps[app].First), OperatorID(p.graph.Apps[app].End))
}

func between[ID ~int](first, end ID) iter.Seq[ID] {
	return func(yield func(ID) bool) {
		for id := first; id < end; id++ {
			if !yield(id) {
				return
			}
		}
	}
}

// SLA returns the most latency that an application may have.
func (p *Problem) SLA(app ApplicationID) time.Duration { return p.apps[app].SLA }

// Down returns why an application of a derived problem cannot be placed, or nil.
// One that is down has no operators and no sources, and counts as a violation.
func (p *Problem) Down(app ApplicationID) error { return p.apps[app].down }

// Raised returns the problem at the load that its [Margin] asks for, with the same
// IDs and no margin of its own. A problem without a margin returns itself.
func (p *Problem) Raised() *Problem {
	if p.raised != nil {
		return p.raised
	}
	return p
}

// Operator describes an operator.
func (p *Problem) Operator(op OperatorID) OperatorInfo {
	o := &p.graph.Operators[op]
	info := OperatorInfo{
		Application: ApplicationID(o.App), Name: o.Name, Work: o.Work, Rate: o.Rate, CPU: CPUDemand(o.Work, o.Rate), Memory: o.Memory,
		Declared: o.Declared, Replica: o.Replica, Replicas: o.Replicas, Share: o.Share,
		Spread: o.Spread, Window: o.Window, Batch: Batch{Count: o.Batch.Count, Within: o.Batch.Within, Work: o.Batch.Work},
	}
	if r := p.rules[op]; r != nil && r.pinned {
		info.Pinned, info.Pin = true, r.pin
	}
	return info
}

// Work returns an operator's work on a host, in millions of instructions per event.
func (p *Problem) Work(op OperatorID, host topology.HostID) float64 {
	return p.graph.Operators[op].On(&p.net.Hosts[host]).Work
}

// Demand returns the CPU that an operator takes of a host: its [CPUDemand] at its
// work there, with the work of its batches. A batch counts as the events that come
// within its timeout, but an operator takes over one core only if full batches do.
func (p *Problem) Demand(op OperatorID, host topology.HostID) topology.MIPS {
	h := &p.net.Hosts[host]
	return mips(p.graph.Operators[op].On(h).Demand(h))
}

// FindOperator returns the operator of that name in the application of that name.
func (p *Problem) FindOperator(application, operator string) (op OperatorID, ok bool) {
	op, ok = p.Successor(application, operator)
	if !ok || p.graph.Operators[op].Name != operator {
		return 0, false
	}
	return op, true
}

// Sources yields the streams that leave an application's sources, in declared order.
func (p *Problem) Sources(app ApplicationID) iter.Seq[StreamInfo] {
	return func(yield func(StreamInfo) bool) {
		a := &p.apps[app]
		if a.down != nil {
			return
		}
		for _, feed := range a.feeds {
			for op := a.replicas[feed.operator].first; op < a.replicas[feed.operator].end; op++ {
				i := p.graph.Operators[op].FirstInput
				for range feed.input {
					i += p.graph.Senders(&p.graph.Streams[i])
				}
				if !yield(streamInfo(&p.graph.Streams[i])) {
					return
				}
			}
		}
	}
}

// Inputs is Equation 4: it yields the streams into an operator, each from a
// source or from an upstream operator. There is at least one. In the chain
// camera → decode → detect, the input of decode comes from the source camera
// and that of detect from the operator decode.
func (p *Problem) Inputs(op OperatorID) iter.Seq[StreamInfo] {
	return p.streamsAt(p.graph.Operators[op].Inputs())
}

// Outputs yields the streams out of an operator, by rising To. A sink has none.
func (p *Problem) Outputs(op OperatorID) iter.Seq[StreamInfo] {
	return p.streamsAt(p.graph.Operators[op].Outputs())
}

func (p *Problem) streamsAt(indices []int) iter.Seq[StreamInfo] {
	return func(yield func(StreamInfo) bool) {
		for _, i := range indices {
			if !yield(streamInfo(&p.graph.Streams[i])) {
				return
			}
		}
	}
}

func streamInfo(s *dataflow.Stream) StreamInfo {
	return StreamInfo{
		FromSource: s.From < 0, Source: s.Source, From: OperatorID(max(s.From, 0)), To: OperatorID(s.To), Rate: s.Rate, EventSize: s.EventSize,
		Sender: s.Sender, Ratio: s.Ratio, Buffer: Buffer{Every: s.Buffer.Every, Size: s.Buffer.Size},
	}
}

// sender returns From as a dataflow.Stream has it.
func (s *StreamInfo) sender() int {
	if s.FromSource {
		return -1
	}
	return int(s.From)
}

// path returns the name of an operator as errors give it.
func (p *Problem) path(op OperatorID) string { return p.graph.Path(int(op)) }
