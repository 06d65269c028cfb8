package placement

import (
	"errors"
	"iter"
	"sync/atomic"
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

// Options say how placements are judged. The zero value is the default.
type Options struct {
	// Latency gives transfer and processing times. Nil means [latency.Queueing], in which events
	// wait as they do when the system runs. To compare with the Lapse paper, use [latency.Paper].
	Latency latency.Model
	// SwitchOffEmptyHosts makes a host without operators draw nothing.
	SwitchOffEmptyHosts bool
	// Allow, if set, says whether an operator, by its declared name, may run on a
	// host. It must depend on nothing but its arguments and be safe to call from
	// several goroutines.
	Allow func(application, operator string, host topology.Host) bool
	// Electricity is its price. With that, a host's price or a link's fee, placements are ranked by their [Score.Bill].
	Electricity topology.Tariff
	// Margin asks for placements that also hold at a higher load.
	Margin Margin
	// SurviveHost asks package plan for a design that keeps every SLA after the loss of any one host.
	SurviveHost bool

	_ struct{}
}

// A Problem is a valid set of applications on a network. It is immutable and
// safe to share between goroutines. Make one with [NewProblem], and others from it
// with [Problem.Apply].
type Problem struct {
	contents
	// private says that only one State has it, which may then change it in place.
	private atomic.Bool
}

type contents struct {
	top      *topology.Topology
	failures failures
	options  Options
	net      *hardware.Network
	graph    dataflow.Graph
	terms    load.Terms

	apps      []*application
	appIDs    map[string]ApplicationID
	sharesIDs bool     // with another problem, so that even a private one must copy them to change them
	resources []string // those that some operator takes
	demand    demand   // of all applications
	down      int      // how many of them are
	raised    *Problem // at the load of the margin; nil without one
}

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
	Batch  Batch // as chosen, if it has [Choices]
	// Shared is the name under which it is one with operators of other applications, if any. Its Rate,
	// CPU and Memory are then those of them all together, and assigning any of them assigns all.
	Shared string
}

// StreamInfo is a stream with its rate and event size worked out. A declared
// stream from n replicas to m is n × m of these.
type StreamInfo struct {
	FromSource bool
	Source     topology.SwitchID // if FromSource or Reply
	From       OperatorID        // if not FromSource
	To         OperatorID        // if not Reply
	Reply      bool              // it leads from an operator back to a source
	Rate       float64           // events per second
	EventSize  topology.Bytes

	Sender, Receiver string // the names of its ends
	// Ratio is the events sent to all replicas of To together, for each one that
	// the sender handles or emits.
	Ratio float64

	Buffer Buffer // its own or the application's
}

// NewProblem checks the applications against the network. The error lists every
// mistake, pins that do not fit or cannot be reached among them. Whether the
// other operators fit is for a placer to find out. Nil options are the
// default. All operators together may demand up to 4×10^9 MIPS and 10^18 bytes, and
// have up to 5 million streams between their replicas.
func NewProblem(top *topology.Topology, apps []Application, options *Options) (*Problem, error) {
	if top == nil {
		return nil, errors.New("the problem has no topology")
	}
	b := blueprint{top: top, entries: make([]entry, len(apps))}
	for i := range apps {
		declared := apps[i].clone()
		b.entries[i].description = description{&declared, asDeclared}
	}
	if options != nil {
		b.options = *options
	}
	return b.build()
}

// Topology returns the network.
func (p *Problem) Topology() *topology.Topology { return p.top }

// Options returns the options in force, with Latency filled in.
func (p *Problem) Options() Options { return p.options }

// NumApplications returns the number of application IDs, which includes any vacancies that [State.Apply] has left.
func (p *Problem) NumApplications() int { return len(p.apps) }

// NumOperators returns the number of operators in all applications.
func (p *Problem) NumOperators() int { return len(p.graph.Operators) }

// Applications yields the applications in declared order.
func (p *Problem) Applications() iter.Seq[ApplicationID] {
	return func(yield func(ApplicationID) bool) {
		for id, app := range p.apps {
			if app != vacancy && !yield(ApplicationID(id)) {
				return
			}
		}
	}
}

// Application returns a copy of an application, with the rates and the work that are in force.
func (p *Problem) Application(app ApplicationID) Application { return p.apps[app].clone() }

// Name returns an application's name.
func (p *Problem) Name(app ApplicationID) string { return p.apps[app].Name }

// FindApplication returns the application of that name.
func (p *Problem) FindApplication(name string) (app ApplicationID, ok bool) {
	app, ok = p.appIDs[name]
	return app, ok
}

// Operators yields an application's operators in stable topological order: as
// declared, except that each is preceded by all that are upstream of it. An
// application that is [Problem.Down] has none.
func (p *Problem) Operators(app ApplicationID) iter.Seq[OperatorID] {
	return between(OperatorID(p.graph.Apps[app].First), OperatorID(p.graph.Apps[app].End()))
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

// SLA returns the most latency that an application may have. [State.Latency] makes those of its sinks comparable with it.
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

// WithoutMargin returns the problem at its declared load alone, with the same IDs.
func (p *Problem) WithoutMargin() *Problem {
	if p.raised == nil {
		return p
	}
	bare := &Problem{contents: p.contents}
	bare.raised, bare.options.Margin = nil, Margin{}
	return bare
}

// Operator describes an operator.
func (p *Problem) Operator(op OperatorID) OperatorInfo {
	o := p.graph.Operators[op]
	info := OperatorInfo{
		Application: ApplicationID(p.graph.AppOf[op]), Name: o.Name, Work: o.Work, Rate: audible(o.Rate), CPU: CPUDemand(o.Work, audible(o.Rate)), Memory: o.Memory,
		Declared: o.Declared, Replica: o.Replica, Replicas: o.Replicas, Share: o.Share,
		Spread: o.Spread, Window: o.Window, Batch: Batch{Count: o.Batch.Count, Within: o.Batch.Within, Work: o.BatchWork}, Shared: o.Shared,
	}
	if r := p.rulesOf(op); r != nil && r.pinned {
		info.Pinned, info.Pin = true, r.pin
	}
	return info
}

// rulesOf returns nil for an operator that has none.
func (p *Problem) rulesOf(op OperatorID) *rules {
	if !p.graph.Operators[op].Ruled {
		return nil
	}
	app := p.graph.AppOf[op]
	return p.apps[app].rules[int(op)-p.graph.Apps[app].First]
}

// A Service is how a host would run an operator.
type Service struct {
	// Accelerator is the kind that it runs on, or empty for the host's own cores.
	Accelerator string
	Cores       int           // the host's, or the number of those accelerators
	CPU         topology.MIPS // of all of them together
	// Work and BatchWork are the millions of instructions for each event and each batch there.
	Work, BatchWork float64
	// Demand is what it takes of that CPU. A batch counts as the events that come
	// within its timeout, but an operator takes over one core only if full batches do.
	Demand topology.MIPS

	_ struct{}
}

// Service returns how a host would run an operator.
func (p *Problem) Service(op OperatorID, host topology.HostID) Service {
	e, on := p.graph.Operators[op].On(&p.net.Hosts[host])
	s := Service{Cores: on.Cores, CPU: on.CPU, Work: e.Work, BatchWork: e.BatchWork, Demand: mips(e.Demand(on))}
	if e.Accelerator > 0 {
		s.Accelerator = on.Kind
	}
	return s
}

// Work returns an operator's work on a host, in millions of instructions per event.
func (p *Problem) Work(op OperatorID, host topology.HostID) float64 { return p.Service(op, host).Work }

// Demand returns what an operator takes of a host's own CPU: the Demand of its [Service], or 0 if it would run on an accelerator.
func (p *Problem) Demand(op OperatorID, host topology.HostID) topology.MIPS {
	if s := p.Service(op, host); s.Accelerator == "" {
		return s.Demand
	}
	return 0
}

// FindOperator returns the operator of that name in the application of that name.
func (p *Problem) FindOperator(application, operator string) (op OperatorID, ok bool) {
	op, ok = p.Successor(application, operator)
	if !ok || p.graph.Operators[op].Name != operator {
		return 0, false
	}
	return op, true
}

// Successor is [Problem.FindOperator] for a name from a problem that had another
// number of replicas: "detect" and "detect#1" are the same operator.
func (p *Problem) Successor(application, operator string) (op OperatorID, ok bool) {
	app, index, number := p.findDeclared(application, operator)
	if app == nil || app.replicas[index].first+max(number, 1) > app.replicas[index].end {
		return 0, false
	}
	return OperatorID(p.graph.Apps[p.appIDs[application]].First + app.replicas[index].first + max(number, 1) - 1), true
}

// Sources yields the streams that leave an application's sources, in declared order.
func (p *Problem) Sources(app ApplicationID) iter.Seq[StreamInfo] {
	return func(yield func(StreamInfo) bool) {
		a, slot := p.apps[app], &p.graph.Apps[app]
		if a.down != nil {
			return
		}
		for _, feed := range a.feeds {
			for op := a.replicas[feed.operator].first; op < a.replicas[feed.operator].end; op++ {
				i := slot.Operators[op].FirstInput
				for range feed.input {
					i += slot.Senders(&slot.Streams[i])
				}
				if !yield(streamInfo(slot, i)) {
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
	return p.streamsAt(op, p.graph.Operators[op].Inputs(), false)
}

// Outputs yields the streams from an operator to others, by rising To. A sink has none.
func (p *Problem) Outputs(op OperatorID) iter.Seq[StreamInfo] {
	return p.streamsAt(op, p.graph.Operators[op].Outputs(), false)
}

// Replies yields the streams from an operator back to sources.
func (p *Problem) Replies(op OperatorID) iter.Seq[StreamInfo] {
	return p.streamsAt(op, p.graph.Operators[op].Outputs(), true)
}

func (p *Problem) streamsAt(op OperatorID, indices []int, replies bool) iter.Seq[StreamInfo] {
	return func(yield func(StreamInfo) bool) {
		slot := p.graph.SlotOf(int(op))
		for _, i := range indices {
			if slot.Streams[i].IsReply() == replies && !yield(streamInfo(slot, i)) {
				return
			}
		}
	}
}

func streamInfo(app *dataflow.Slot, i int) StreamInfo {
	s := &app.Streams[i]
	info := StreamInfo{
		FromSource: s.FromSource(), Reply: s.IsReply(), Source: s.Source, Rate: audible(s.Rate), EventSize: s.EventSize,
		Sender: s.Sender, Receiver: s.Receiver, Ratio: s.Ratio, Buffer: Buffer{Every: s.Buffer.Every, Size: s.Buffer.Size, InStep: s.Buffer.InStep},
	}
	if !s.FromSource() {
		info.From = OperatorID(app.First + s.From)
	}
	if !s.IsReply() {
		info.To = OperatorID(app.First + s.To)
	}
	return info
}

// path returns the name of an operator as errors give it.
func (p *Problem) path(op OperatorID) string { return p.graph.Path(int(op)) }
