package placement

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/edgesched/edgesched/topology"
)

// An Application is a directed acyclic graph of operators, fed by sources. Its
// sinks are the operators that feed no other. Its sources and operators share
// one set of names, apart from those of other applications.
type Application struct {
	Name      string
	SLA       time.Duration // the most that one event may take from a source through a sink
	Sources   []Source
	Operators []Operator
	Streams   []Stream
	// Percentile, from 1 to below 100, makes the SLA a bound on that percentile of
	// the latency. Zero bounds the mean. Only a [latency.QueueModel] heeds it.
	Percentile float64
	// Buffer is that of every stream that states none.
	Buffer Buffer
	// NoSlowStart leaves TCP's slow start out. Otherwise a stream that crosses links is a TCP
	// connection, and a large event after a pause takes extra round trips; see [latency.SlowStart].
	NoSlowStart bool
	// ReplicaRules give single replicas a pin or rules of their own.
	ReplicaRules []ReplicaRules

	_ struct{}
}

// A Source is a sensor at a switch.
type Source struct {
	Name      string
	Switch    string
	Rate      float64 // events per second; 0 for a source that is silent
	EventSize topology.Bytes
	// Periodic makes the gaps between events uniform within 10% of 1/Rate.
	// Otherwise arrivals are Poisson. Only a [latency.QueueModel] heeds it.
	Periodic bool
	// Trace, if not nil, is a recording that the source replays, stretched in time
	// to a mean of Rate. Where Rate or EventSize is zero, the trace's own mean counts.
	Trace *Trace

	_ struct{}
}

// An Operator processes events on a host. Its input rate is the sum over its
// incoming streams, and its input event size their mean, weighted by rate.
type Operator struct {
	Name        string
	Work        float64        // millions of instructions per event
	Memory      topology.Bytes // its own, without its input
	Selectivity float64        // events out per event in; 0 means 1
	SizeRatio   float64        // output event size over input event size; 0 means 1
	Pin         string         // the host that it must run on, if any

	// Replicas is how many copies share its input, up to [MaxReplicas], or
	// [AutoReplicas]. Zero means 1. Several are named name#1, name#2 and so on, and
	// each needs the operator's Memory and Resources.
	Replicas  int
	Requires  map[string]string  // labels that its host must have
	Resources map[string]int     // what it takes of its host's resources
	WorkOn    map[string]float64 // its Work on hosts or accelerators of a kind
	// Accelerator, if set, is the kind of accelerator that Work is for. The operator then runs
	// only there, and on the kinds in WorkOn. On a host that has an accelerator for which it has
	// work, any operator runs on that, and takes its memory there and none of the host's CPU.
	Accelerator string
	// Apart names a group within the application, no two of whose operators or
	// replicas share a host.
	Apart string

	// Spread is how much its work varies from event to event: the standard
	// deviation over the mean, up to 100. Zero means that every event takes the same.
	Spread float64
	// Hottest is the share of the input that replica 1 takes, as when one key is far
	// more common than the others. The other replicas split the rest. Zero means
	// equal shares, and with one replica it has no effect.
	Hottest float64
	// Window makes it hold its output until the next multiple of this time. For a
	// sliding window, give the slide.
	Window time.Duration
	// Batch makes it handle several events at once.
	Batch Batch
	// Choices leave its replicas and its batch open.
	Choices Choices

	// Shared makes it one operator with all others of that Shared name, in any application: they
	// have one host, one memory and one queue for each replica, and batches that mix their events.
	// They must agree in all but their Name, Selectivity and SizeRatio.
	Shared string
	// SLA and Percentile, on a sink, take the place of the application's for the paths that end
	// there. A sink with an SLA but no Percentile has the application's Percentile.
	SLA        time.Duration
	Percentile float64

	_ struct{}
}

// ReplicaRules say where one replica of an operator may run. They take the place
// of all of the operator's own rules, which are the fields of the same names.
type ReplicaRules struct {
	Operator string // by its declared name
	Replica  int    // from 1; an operator without replicas is its own replica 1

	Pin       string
	Requires  map[string]string
	Resources map[string]int
	Apart     string
	// Allow, if set, is asked in addition to [Options.Allow], under the same conditions.
	Allow func(topology.Host) bool
	// Absent makes the replica pass its events on but demand no CPU or memory, as
	// for one that runs outside the network or has not been started.
	Absent bool

	_ struct{}
}

// ReplicaName returns the name of one of an operator's replicas, counted from 0 as
// in [OperatorInfo]: the second of three is "detect#2", and the only one "detect".
func ReplicaName(operator string, replica, replicas int) string {
	if replicas <= 1 {
		return operator
	}
	return operator + "#" + strconv.Itoa(replica+1)
}

const (
	// AutoReplicas leaves the number open, as [Choices] do. A placer that chooses only hosts gets the
	// fewest replicas that keep each at or below 80% of the fastest core that it may use.
	AutoReplicas = -1
	// MaxReplicas is the most replicas that an operator may have.
	MaxReplicas = 256
)

// A Stream carries events from a source or an operator to an operator. One from an operator
// back to a source is a reply: that path ends when the event arrives at the source's switch.
type Stream struct {
	From, To string
	// Rate and EventSize, where zero, are those that From puts out, the size
	// rounded to a byte.
	Rate      float64
	EventSize topology.Bytes
	// Share is the fraction of From's output that it carries, in place of a Rate.
	// Zero means 1, so each stream out of a fork carries the whole output.
	Share float64
	// Buffer, if not nil, takes the place of the application's. A zero Buffer is none.
	Buffer *Buffer

	_ struct{}
}

func (a Application) clone() Application {
	a.Sources, a.Operators, a.Streams = slices.Clone(a.Sources), slices.Clone(a.Operators), slices.Clone(a.Streams)
	a.ReplicaRules = slices.Clone(a.ReplicaRules)
	for i := range a.Operators {
		a.Operators[i].detach()
	}
	for i := range a.Streams {
		if shared := a.Streams[i].Buffer; shared != nil {
			own := *shared
			a.Streams[i].Buffer = &own
		}
	}
	for i := range a.ReplicaRules {
		r := &a.ReplicaRules[i]
		r.Requires, r.Resources = maps.Clone(r.Requires), maps.Clone(r.Resources)
	}
	return a
}

// detach gives a copy of an operator maps and slices of its own.
func (op *Operator) detach() {
	op.Requires, op.Resources, op.WorkOn, op.Batch.WorkOn = maps.Clone(op.Requires), maps.Clone(op.Resources), maps.Clone(op.WorkOn), maps.Clone(op.Batch.WorkOn)
	c := &op.Choices
	c.Replicas, c.Count, c.Within = slices.Clone(c.Replicas), slices.Clone(c.Count), slices.Clone(c.Within)
}

// scaled returns the application with its rates and its work multiplied.
func (a Application) scaled(rates, work float64) Application {
	if rates == 1 && work == 1 {
		return a
	}
	a = a.clone()
	for i := range a.Sources {
		s := &a.Sources[i]
		s.Rate = s.MeanRate() * rates
		if s.Rate == 0 { // With a trace, that would mean the trace's own rate.
			s.EventSize, s.Trace = s.meanSize(), nil
		}
	}
	for i := range a.Streams {
		a.Streams[i].Rate *= rates
	}
	for i := range a.Operators {
		op := &a.Operators[i]
		op.Work, op.Batch.Work = op.Work*work, op.Batch.Work*work
		for _, works := range []map[string]float64{op.WorkOn, op.Batch.WorkOn} {
			for kind := range works {
				works[kind] *= work
			}
		}
	}
	return a
}

// Chain returns the application in which source feeds the first operator and
// each operator the next. A source without a name is called "source".
func Chain(name string, sla time.Duration, source Source, operators ...Operator) Application {
	source.Name = cmp.Or(source.Name, "source")
	app := Application{Name: name, SLA: sla, Sources: []Source{source}, Operators: slices.Clone(operators)}
	from := source.Name
	for _, op := range operators {
		app.Streams = append(app.Streams, Stream{From: from, To: op.Name})
		from = op.Name
	}
	return app
}
