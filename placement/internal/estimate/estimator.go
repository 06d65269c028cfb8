// Package estimate works out an application's latency from where its operators
// are. It alone asks the latency model for times. Under a latency.QueueModel it
// follows events through every lane, operator, buffer, window and batch on their
// way, and adds up the means and the variances of their waits.
package estimate

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement/internal/dataflow"
	"github.com/edgesched/edgesched/placement/internal/hardware"
	"github.com/edgesched/edgesched/placement/internal/load"
	"github.com/edgesched/edgesched/placement/internal/traffic"
	"github.com/edgesched/edgesched/topology"
)

// Endless is [latency.Never] in seconds.
var Endless = latency.Seconds(math.Inf(1))

// An Estimator reads one placement's loads and traffic. It keeps only scratch space.
type Estimator struct {
	net     *hardware.Network
	graph   *dataflow.Graph
	loads   *load.Ledger
	traffic *traffic.Traffic
	model   latency.Model
	queues  latency.QueueModel // model, if it is one

	// These are of the last application asked about, by the indices of its own operators and streams.
	app      *dataflow.App
	hosts    []topology.HostID
	routes   []*topology.Route
	finishes []finish
	stages   []stage // under a QueueModel

	leaders []int // among the replicas of one operator
	end     mixture
	faulty  string // the receiver for which the model first gave a time that is negative or NaN
}

// New returns the estimator of a placement.
func New(net *hardware.Network, graph *dataflow.Graph, model latency.Model, loads *load.Ledger, traffic *traffic.Traffic) Estimator {
	queues, _ := model.(latency.QueueModel)
	return Estimator{net: net, graph: graph, loads: loads, traffic: traffic, model: model, queues: queues}
}

// Follow gives the estimator the graph that has taken the place of its own.
func (e *Estimator) Follow(graph *dataflow.Graph) { e.graph = graph }

// Focus makes an application the one that is asked about.
func (e *Estimator) Focus(app *dataflow.Slot) {
	e.traffic.Update()
	e.app, e.hosts, e.routes = app.App, e.loads.HostOf[app.First:], e.traffic.Routes[app.FirstStream:]
}

// A finish is when an operator is done with an event that came the slowest way.
type finish struct {
	time  latency.Seconds
	input int // the stream that ends that way
}

// Latency returns the time on an application's slowest path. Where paths have SLAs of their
// own, it is that of the one that takes most of its SLA, times its [dataflow.End.Scale].
func (e *Estimator) Latency(id int) latency.Seconds {
	e.Focus(&e.graph.Apps[id])
	if len(e.app.Operators) == 0 {
		return Endless
	}
	if e.queues != nil {
		e.pass(len(e.app.Operators))
	} else if longest := e.finishAll(); e.app.Uniform {
		return longest
	}
	longest, _ := e.tightestEnd()
	return longest
}

// Holding returns Latency under a QueueModel, for an application none of whose operators is placed.
func Holding(app *dataflow.App, model latency.QueueModel) latency.Seconds {
	e := Estimator{
		model: model, queues: model, app: app,
		hosts: slices.Repeat([]topology.HostID{hardware.Nowhere}, len(app.Operators)), routes: make([]*topology.Route, len(app.Streams)),
	}
	e.pass(len(app.Operators))
	longest, _ := e.tightestEnd()
	return longest
}

func (e *Estimator) tightestEnd() (longest latency.Seconds, tightest *dataflow.End) {
	for i := range e.app.Ends {
		end := &e.app.Ends[i]
		// Of ends that tie, the paper's model takes the last.
		if t := e.EndLatency(end) * latency.Seconds(end.Scale); tightest == nil || t > longest || t == longest && e.queues == nil {
			longest, tightest = t, end
		}
	}
	return longest, tightest
}

// EndLatency returns the time on the slowest path to one of the ends of the application whose Latency was last asked for.
func (e *Estimator) EndLatency(end *dataflow.End) latency.Seconds {
	if e.queues != nil {
		return e.throughEnd(end).measure(end.Statistic)
	}
	longest, _ := e.slowestReplica(end)
	return longest
}

// slowestReplica is EndLatency without a QueueModel, and also says which replica takes that long.
func (e *Estimator) slowestReplica(end *dataflow.End) (longest latency.Seconds, slowest int) {
	for replica := range e.app.Operators[end.Operator].Replicas {
		t := e.finishes[end.Operator+replica].time
		if end.Reply >= 0 {
			t += latency.Delivery(e.crossing(end.Reply + replica))
		}
		if t >= longest {
			longest, slowest = t, replica
		}
	}
	return longest, slowest
}

// finishAll is Equation 8: it works out every operator's finish, and returns the latest.
func (e *Estimator) finishAll() (longest latency.Seconds) {
	operators, streams, routes := e.app.Operators, e.app.Streams, e.routes
	e.finishes = slices.Grow(e.finishes[:0], len(operators))[:len(operators)]
	finishes, hosts := e.finishes[:len(operators)], e.hosts[:len(operators)]
	for n := range operators {
		op, slowest := &operators[n], finish{time: -1}
		for i := op.FirstInput; i < op.EndInput; i++ {
			var arrival latency.Seconds
			if route := routes[i]; route == nil || route.Hops() > 0 {
				arrival = latency.Delivery(e.crossing(i))
			}
			if in := &streams[i]; !in.FromSource() {
				arrival += finishes[in.From].time
			}
			if arrival > slowest.time {
				slowest = finish{arrival, i}
			}
		}
		if host := hosts[n]; host != hardware.Nowhere {
			h := &e.net.Hosts[host]
			var own latency.Seconds
			if op.Plain {
				own = latency.Seconds(op.Work) * h.Pace(e.loads.On(&h.Processor).Tenants)
			} else {
				own = e.processingOf(n)
			}
			slowest.time = latency.EndToEnd(slowest.time, 0, own)
		}
		finishes[n] = slowest
		if slowest.time > longest {
			longest = slowest.time
		}
	}
	return longest
}

// crossing returns the transfer time and the delay of a stream as it is routed.
func (e *Estimator) crossing(i int) (transfer latency.Seconds, delay time.Duration) {
	s, route := &e.app.Streams[i], e.routes[i]
	if route != nil {
		return e.Transfer(s, e.traffic.Share(route, 0), route.Delay(), route.Hops()), route.Delay()
	}
	if (s.FromSource() || e.hosts[s.From] != hardware.Nowhere) && (s.IsReply() || e.hosts[s.To] != hardware.Nowhere) {
		return Endless, 0
	}
	return 0, 0
}

// The one fast path is for plain streams and operators, where filling in a Flow
// and a Task would double the time of a what-if.

// Transfer returns the time to push one of a stream's events through a route.
func (e *Estimator) Transfer(s *dataflow.Stream, share topology.BitRate, delay time.Duration, hops int) latency.Seconds {
	if s.Plain {
		return latency.Transfer(s.EventSize, share)
	}
	return e.askTransfer(s, share, delay, hops)
}

// Processing returns the time that an operator of the application in focus takes over one
// event, on a host whose processor has some load.
func (e *Estimator) Processing(op *dataflow.Operator, host *hardware.Host, l *load.Load) latency.Seconds {
	if op.Plain {
		return latency.Seconds(op.Work) * host.Pace(l.Tenants)
	}
	effort, _ := op.On(host)
	return e.askProcessing(op, effort.Work, host, l)
}

func (e *Estimator) askTransfer(s *dataflow.Stream, share topology.BitRate, delay time.Duration, hops int) latency.Seconds {
	if hops == 0 {
		return 0
	}
	return e.trust(s.Receiver, e.model.Transfer(latency.Flow{
		Rate: s.Rate, EventSize: s.EventSize, Bandwidth: share, Delay: delay, Hops: hops,
	}))
}

func (e *Estimator) askProcessing(op *dataflow.Operator, work float64, host *hardware.Host, l *load.Load) latency.Seconds {
	_, p := op.On(host)
	task := latency.Task{
		Application: e.app.Name, Operator: op.Declared, Rate: op.Rate, Work: work,
		Host: host.Name, HostKind: p.Kind, CPU: p.CPU, Load: topology.MIPS(l.CPU.Float()), Tenants: l.Tenants,
	}
	if e.queues != nil {
		if e.loads.Overloads(op, host) {
			return latency.Processing(work, p.CPU, p.Cores) // What is endless is the wait.
		}
		task.Cores, task.SquaredLoad = p.Cores, l.Squares.Float()
		if task.Load >= p.CPU { // Only with batches, which grow until the host keeps up.
			task.Load = p.CPU * topology.MIPS(1+e.loads.Offered(p).Float()) / 2
		}
	}
	return e.trust(op.Name, e.model.Processing(task))
}

// trust passes on a time from the latency model. Placers see one that is
// negative or NaN as endless, and CriticalPath refuses it.
func (e *Estimator) trust(receiver string, t latency.Seconds) latency.Seconds {
	if t >= 0 {
		return t
	}
	e.faulty = cmp.Or(e.faulty, receiver)
	return Endless
}
