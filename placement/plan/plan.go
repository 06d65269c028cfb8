// Package plan says what a placement can bear: whether its SLAs hold, how much more
// load would break them, what each failure would cost, what would mend a missed SLA,
// and what to buy.
//
// [Make] places a problem afresh. [Check] judges a saved placement, and [Revise]
// changes one as little as it can. Each returns a [Plan], which package report
// below this one writes as text, JSON or a web page.
//
// A plan is about the running system, so a problem under the paper's model is
// planned under [latency.Queueing]. The same problem and seed give the same plan, on
// any number of cores.
package plan

import (
	"slices"
	"time"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/search"
	"github.com/edgesched/edgesched/power"
	"github.com/edgesched/edgesched/topology"
)

// A Plan is a placement and what it can bear. It is plain data, by names and in
// declared order.
type Plan struct {
	Network topology.Spec
	Margin  placement.Margin // that latencies, failures and advice allow for
	// SurviveHost says that the plan was to keep every SLA after the loss of any one host.
	SurviveHost  bool
	Applications []Application
	Hosts        []Host    // those that hold an operator
	Links        []Link    // those that carry a stream
	Failures     []Failure // of each of the Hosts, then of each of the Links
	Bill         Bill
	Moves        []search.Move // from the saved placement, in a plan by [Revise]
	// Savings are fixed settings that cost a tenth of the bill or more, in a plan that keeps every SLA. Their Cost is negative.
	Savings []Advice
	// MoreLoad bears rates that are higher by [Growth], and Surviving has the spares for the loss of any
	// one host. They are nil unless [Options.Alternatives] asks for them and every SLA is held.
	MoreLoad, Surviving *Alternative
	Notes               []string

	_ struct{}
}

// Kept reports whether every SLA is [Held] and, with SurviveHost, every host's loss is survived.
func (p *Plan) Kept() bool {
	return !slices.ContainsFunc(p.Applications, func(app Application) bool { return app.Verdict != Held }) &&
		!(p.SurviveHost && slices.ContainsFunc(p.Failures, func(f Failure) bool { return f.Kind == placement.HostQueue && !f.Survived() }))
}

// An Alternative is another design for the same applications, found with less effort than the plan's own.
type Alternative struct {
	Holds bool // false if none was found that keeps the SLAs
	Bill  Bill

	_ struct{}
}

// Assignments returns the host of every operator that has one.
func (p *Plan) Assignments() (all []placement.Assignment) {
	for _, app := range p.Applications {
		all = append(all, app.Assignments...)
	}
	return all
}

// A Verdict is a [placement.Verdict], and these are its values.
type Verdict = placement.Verdict

// Only Held counts as keeping an SLA.
const (
	Held    = placement.Held
	Missed  = placement.Missed
	Down    = placement.Down // an operator has no host, or does not fit the one it has
	Unknown = placement.Unknown
)

// An Application is how one application fares.
type Application struct {
	Name       string
	SLA        time.Duration
	Percentile float64 // that the SLA bounds; 0 for the mean
	Verdict    Verdict
	// Path names the source and the operators of the path that the figures are of, if it was simulated.
	// If sinks have SLAs of their own, it is the one that takes the largest share of its SLA.
	Path []string
	SLAs []placement.SLAResult // as measured at each sink and reply, if some have an SLA of their own
	// Why is the cause of a verdict other than Held, where there is more to say than
	// the latency does, such as "link pole → hub is overloaded".
	Why string
	// Latency is [latency.Never] if the application is down or overloaded. If it is Simulated, it is
	// what was measured or, for an SLA that is Held, the upper end of its 95% confidence interval.
	// If not, it is the queueing model's estimate.
	Latency   time.Duration
	Simulated bool
	// Breakdown says where the time goes. Waiting is what the other parts, which are
	// means, leave of Latency; so for a percentile it includes all the bad luck.
	Breakdown   placement.Breakdown
	Assignments []placement.Assignment // with the settings that were chosen
	Sources     []string               // the switches that its sources are at
	Headroom    *Headroom              // nil unless the SLA is known to hold at the declared load
	Advice      []Advice               // for an SLA that is Missed, or an application that is Down; the cheapest first

	_ struct{}
}

// Headroom is how far the rates of all applications can rise together, with no
// operator moved, before one application's SLA breaks. It counts from the declared
// rates and work, whatever the margin.
type Headroom struct {
	// Share is the highest rise at which the SLA held in a simulation: 0.25 is 25%.
	Share float64
	// Breaks is the lowest rise at which a simulation did not show it to hold, or at
	// which a queue is overloaded. It is 0 if none was found, so that the headroom is
	// at least Share: the SLA still held at [MaxHeadroom], or a higher rise could not be simulated.
	Breaks float64
	// Queue is the one that gives way, with its estimated utilization at Breaks.
	Queue placement.Queue

	_ struct{}
}

// MaxHeadroom is the highest rise that is tried: ten times the declared rates.
const MaxHeadroom = 9.0

// A Host is one that holds an operator.
type Host struct {
	Name        string
	Utilization float64 // of its cores, at the declared load
	// CPU and Memory are what its operators take. The Network says how much it has.
	CPU          topology.MIPS
	Memory       topology.Bytes
	Operators    int
	Accelerators []Host // named as "server/t4"

	_ struct{}
}

// A Link stands for all the links between two switches.
type Link struct {
	From, To    string
	Utilization float64          // of its busiest lane, at the declared load
	Bandwidth   topology.BitRate // of that lane
	Fees        topology.Price   // in both directions

	_ struct{}
}

// A Failure is what the loss of one host or link would do.
type Failure struct {
	Kind placement.QueueKind // [placement.HostQueue] or [placement.LaneQueue]: "host" or "link"
	Name string              // such as "box3" or "pole – hub"
	// Breaks names the applications that would stop, or miss an SLA that they now keep, if nothing
	// were moved. Streams take another route where there is one, and replicas each other's share.
	Breaks []string
	// TakenOver names the lost replicas, as "cam/detect#2", whose share the others take for good.
	TakenOver []string
	// Unmended names the applications that are broken after re-placing on the hosts that are owned or
	// bought. Moves counts the operators that this moved, and Restarts lists them.
	// With SurviveHost, only what was on a lost host moves.
	Unmended []string
	Moves    int
	Restarts []search.Move
	// Stranded are those of Unmended that no placement could run, as when the host of their pin is
	// lost, and Pinned those of them that are pinned to the lost host.
	Stranded, Pinned []string
	// Needs are hosts on offer, and not on the bill, that would mend all but the Stranded.
	Needs []Offer
	// Simulated says that the latencies behind Breaks and Unmended were simulated, or that none was
	// needed. If not, some had too few events, and are estimates, corrected by the plan's own simulation.
	Simulated bool

	_ struct{}
}

// An Offer is a host that could be bought.
type Offer struct {
	Host  string
	Price topology.Price

	_ struct{}
}

// Mended reports whether re-placing leaves nothing broken. An application that
// misses its SLA even without the failure need only run again.
func (f Failure) Mended() bool { return len(f.Unmended) == 0 }

// Survived is Mended with the exception of the applications that are pinned to the lost host.
func (f Failure) Survived() bool { return len(f.Unmended) == len(f.Pinned) }

// Advice is one change to the problem after which, with some operators moved, an
// application's SLA held in a simulation and no other was broken.
type Advice struct {
	Change  string             // such as "give detect 3 replicas instead of 2"
	Changes []placement.Change // the same as data
	Latency time.Duration      // of the application afterwards
	Moves   int
	// Power and Cost are what it adds to the [Bill]'s.
	Power power.Watts
	Cost  topology.Price

	_ struct{}
}

// A Bill is what a placement needs and costs, estimated at the declared load.
type Bill struct {
	Kinds  []Kind   // of the hosts in use, and of the Spares
	Spares []string // hosts that are bought, and hold no operator until another is lost
	// IdleHosts is how many that are owned hold no operator. They draw IdlePower, which is zero
	// with [placement.Options.SwitchOffEmptyHosts].
	IdleHosts            int
	IdlePower, LinkPower power.Watts
	Power                power.Watts // in all
	// Electricity is the price of Power, or zero if the problem has no tariff.
	Rent, Electricity, Fees topology.Price

	_ struct{}
}

// Cost returns the rent, the electricity and the fees together.
func (b Bill) Cost() topology.Price { return b.Rent + b.Electricity + b.Fees }

// A Kind is the hosts of one kind that are to be bought or switched on.
type Kind struct {
	Name  string // empty for the hosts that state no kind
	Hosts []string
	Power power.Watts
	Rent  topology.Price

	_ struct{}
}
