package placement

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/edgesched/edgesched/placement/internal/hardware"
	"github.com/edgesched/edgesched/placement/internal/nano"
	"github.com/edgesched/edgesched/topology"
)

// A Queue is a place where events would wait if the placement ran.
type Queue struct {
	Kind QueueKind
	Name string // such as "street → city", "cam/detect" or "pole"
	// Utilization is what it is offered over what it can serve. At 1 or more it
	// is overloaded, and grows without end.
	Utilization float64
	// Crowded says that an operator would keep up on a core of its own, but by the estimate does not
	// beside the others on its host. Its Utilization then counts what sharing cores does to it.
	Crowded bool `json:",omitzero"`
}

// A QueueKind says what events wait for.
type QueueKind string

// Events wait for one direction of a link, for an operator, which handles one at
// a time on one core, and for the cores of a host or its accelerators, named as "server/t4".
const (
	LaneQueue     QueueKind = "link"
	OperatorQueue QueueKind = "operator"
	HostQueue     QueueKind = "host"
)

// String returns text such as "link street → city at 120%".
func (q Queue) String() string {
	return fmt.Sprintf("%s %s at %.0f%%", q.Kind, q.Name, 100*q.Utilization)
}

// A queue is a Queue that has not been named yet.
type queue struct {
	kind        QueueKind
	id          int
	utilization nano.N
	processor   *hardware.Processor // of a HostQueue
	crowded     bool
}

const laneArrow = " → "

func (s *State) name(q queue) Queue {
	named := Queue{Kind: q.kind, Utilization: q.utilization.Float(), Crowded: q.crowded}
	switch q.kind {
	case LaneQueue:
		lane := s.p.top.Lane(topology.LaneID(q.id))
		named.Name = lane.From + laneArrow + lane.To
	case OperatorQueue:
		named.Name = s.p.path(OperatorID(q.id))
	case HostQueue:
		named.Name = q.processor.Name
	}
	return named
}

// Utilization returns what an operator is offered over what one core of a host can
// serve, in full batches. It and its two fellows on [State] are of the declared load.
func (p *Problem) Utilization(op OperatorID, host topology.HostID) float64 {
	return p.graph.Operators[op].Utilization(&p.net.Hosts[host]).Float()
}

// HostUtilization returns what a host is offered over what all its own cores can serve, in full batches.
func (s *State) HostUtilization(host topology.HostID) float64 {
	return s.loads.Offered(&s.p.net.Hosts[host].Processor).Float()
}

// LaneUtilization returns what a lane is offered over its bandwidth.
func (s *State) LaneUtilization(lane topology.LaneID) float64 { return s.traffic.Use()[lane].Float() }

// Queues yields, under any model, the queues that an application's placed
// operators and their streams use, each once.
func (s *State) Queues(app ApplicationID) iter.Seq[Queue] {
	return func(yield func(Queue) bool) {
		seen := map[queue]bool{}
		for op := range s.p.Operators(app) {
			more := s.atMargin.queuesAt(op, func(q queue) bool {
				first := !seen[q]
				seen[q] = true
				return !first || yield(s.name(q))
			})
			if !more {
				return
			}
		}
	}
}

// QueuesAt is [State.Queues] for one operator: the lanes of its inputs and its replies, then its own
// queue and that of its cores. It may yield a lane twice.
func (s *State) QueuesAt(op OperatorID) iter.Seq[Queue] {
	return func(yield func(Queue) bool) {
		s.atMargin.queuesAt(op, func(q queue) bool { return yield(s.name(q)) })
	}
}

func (s *State) queuesAt(id OperatorID, yield func(queue) bool) bool {
	lanes, op, app := s.traffic.Use(), s.p.graph.Operators[id], s.p.graph.SlotOf(int(id))
	for _, i := range op.Touching {
		route := s.traffic.Routes[app.FirstStream+i]
		if route == nil || i >= op.EndInput && !app.Streams[i].IsReply() {
			continue
		}
		for lane := range route.Lanes() {
			if !yield(queue{kind: LaneQueue, id: int(lane), utilization: lanes[lane]}) {
				return false
			}
		}
	}
	if s.loads.HostOf[id] == nowhere {
		return true
	}
	_, processor := op.On(&s.p.net.Hosts[s.loads.HostOf[id]])
	return yield(s.operatorQueue(id)) && yield(s.processorQueue(processor))
}

// operatorQueue returns that of a placed operator, which for a shared one has the ID of the first that shares it.
func (s *State) operatorQueue(id OperatorID) queue {
	op, host := s.p.graph.Operators[id], &s.p.net.Hosts[s.loads.HostOf[id]]
	if op.Shared != "" {
		id = OperatorID(s.p.graph.SharersOf(op)[0])
	}
	q := queue{kind: OperatorQueue, id: int(id), utilization: op.Utilization(host)}
	if _, p := op.On(host); s.p.net.Queueing && s.loads.On(p).Tenants > p.Cores && op.Batch.Count <= 1 && !s.loads.Overloads(op, host) {
		if busy := s.estimator.Busy(int(id)); busy >= 1 {
			q.utilization, q.crowded = nano.Utilization(busy), true
		}
	}
	return q
}

func (s *State) processorQueue(p *hardware.Processor) queue {
	return queue{kind: HostQueue, id: p.ID, utilization: s.loads.Offered(p), processor: p}
}

// bottleneck returns the busiest queue of an application that is placed.
func (s *State) bottleneck(id ApplicationID) Queue {
	s = s.atMargin
	app, lanes, busiest := &s.p.graph.Apps[id], s.traffic.Use(), queue{utilization: -1}
	for i, route := range s.traffic.Routes[app.FirstStream:][:len(app.Streams)] {
		for lane := range route.Lanes() {
			if lanes[lane] > busiest.utilization {
				busiest = queue{kind: LaneQueue, id: int(lane), utilization: lanes[lane]}
			}
		}
		if to := app.Streams[i].To; to < 0 || app.Operators[to].EndInput != i+1 {
			continue
		}
		op := OperatorID(app.First + app.Streams[i].To)
		_, processor := s.p.graph.Operators[op].On(&s.p.net.Hosts[s.loads.HostOf[op]])
		if q := s.operatorQueue(op); q.utilization > busiest.utilization {
			busiest = q
		}
		if s.loads.Offered(processor) > busiest.utilization {
			busiest = s.processorQueue(processor)
		}
	}
	if busiest.kind == "" {
		return Queue{}
	}
	return s.name(busiest)
}

// Overloaded returns, under any model, the queues that are offered all that they
// can serve, or more: lanes, then operators, then hosts.
func (s *State) Overloaded() (overloaded []Queue) {
	s = s.atMargin
	check := func(q queue) {
		if q.utilization >= nano.One {
			overloaded = append(overloaded, s.name(q))
		}
	}
	lanes, n := s.traffic.Use(), 0
	for _, utilization := range lanes {
		if utilization >= nano.One {
			n++
		}
	}
	overloaded = slices.Grow(overloaded, n) // The paper's scenarios overload most lanes in use.
	var names strings.Builder               // All share one allocation.
	names.Grow(24 * n)
	for id, utilization := range lanes {
		if utilization >= nano.One {
			lane, start := s.p.top.Lane(topology.LaneID(id)), names.Len()
			names.WriteString(lane.From)
			names.WriteString(laneArrow)
			names.WriteString(lane.To)
			overloaded = append(overloaded, Queue{Kind: LaneQueue, Name: names.String()[start:], Utilization: utilization.Float()})
		}
	}
	for id, host := range s.loads.HostOf {
		if host == nowhere || !s.p.net.Queueing && s.p.graph.Operators[id].Utilization(&s.p.net.Hosts[host]) < nano.One {
			continue
		}
		if q := s.operatorQueue(OperatorID(id)); q.id == id {
			check(q)
		}
	}
	for i := range s.p.net.Hosts {
		for p := range s.p.net.Hosts[i].Processors {
			check(s.processorQueue(p))
		}
	}
	return overloaded
}

// Congestion grades what an endless latency cannot: it returns the number of
// overloaded queues, and the sum of the fractions of their input that they cannot
// serve. It looks only at what has changed. Both are 0 unless the problem has a
// QueueModel.
func (s *State) Congestion() (queues int, unserved float64) {
	if !s.p.net.Queueing {
		return 0, 0
	}
	s = s.atMargin
	s.traffic.Update()
	c := s.loads.Total().Congestion
	c.Add(s.traffic.Congestion, 1)
	return c.Queues, c.Unserved.Float()
}
