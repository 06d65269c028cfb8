package simulate

import (
	"math"
	"time"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/topology"
)

// A Move takes an operator from one host to another. Its own memory crosses the
// route in the time that events leave free, and takes about a tenth of a lane that
// has less to spare. Meanwhile both hosts are on, and the operator's events wait.
//
// If the old host has failed or is cut off, before the move or during it, the
// operator loses those events and starts afresh at once.
type Move struct {
	Application, Operator string
	From, To              string
	// Pause is the forecast of how long the move takes. It allows for the declared
	// traffic and for the other moves that begin with it.
	Pause time.Duration

	_ struct{}
}

// Pause returns the forecast of how long an operator would pause if it alone moved
// between two hosts, given the traffic in s. With 100 MB of its own memory, over a
// link of 100 Mbit/s that is half in use, that is 16 s plus the link's delay.
func Pause(s *placement.State, op placement.OperatorID, from, to topology.HostID) time.Duration {
	return pauses(s, []cargo{cargoOf(s.Problem(), op, from, to)})[0]
}

// Pauses is [Pause] for all operators whose hosts differ between two states of a problem, if
// they move at once. A shared operator's memory is sent once, and it pauses in all its applications.
func Pauses(now, next *placement.State) map[placement.OperatorID]time.Duration {
	p := now.Problem()
	var cargoes []cargo
	movers := map[member][]placement.OperatorID{}
	var order []member
	for op := range placement.OperatorID(p.NumOperators()) {
		from, runs := now.Host(op)
		if to, stays := next.Host(op); runs && stays && from != to {
			info := p.Operator(op)
			server := serverOf(p.Name(info.Application), info)
			if movers[server] == nil {
				order, cargoes = append(order, server), append(cargoes, cargoOf(p, op, from, to))
			}
			movers[server] = append(movers[server], op)
		}
	}
	all := map[placement.OperatorID]time.Duration{}
	for i, pause := range pauses(next, cargoes) {
		for _, op := range movers[order[i]] {
			all[op] = pause
		}
	}
	return all
}

// A cargo is the memory that a move has to send.
type cargo struct {
	bits  float64
	route *topology.Route // nil if the operator starts afresh
}

func cargoOf(p *placement.Problem, op placement.OperatorID, from, to topology.HostID) (c cargo) {
	if from == to {
		return c
	}
	info, top := p.Operator(op), p.Topology()
	for _, declared := range p.Application(info.Application).Operators {
		if declared.Name == info.Declared {
			c.bits = 8 * float64(declared.Memory)
		}
	}
	c.route = top.Route(top.SwitchOf(from), top.SwitchOf(to))
	return c
}

// leastShare is the part of a busy lane that moves take all the same.
const leastShare = 0.1

// pauses forecasts how long each of some moves takes if they begin together. They
// take turns on a lane, so each waits for as much of another as it sends itself.
func pauses(s *placement.State, cargoes []cargo) []time.Duration {
	onLane := map[topology.LaneID][]float64{}
	for _, c := range cargoes {
		if c.route != nil {
			for lane := range c.route.Lanes() {
				onLane[lane] = append(onLane[lane], c.bits)
			}
		}
	}
	all := make([]time.Duration, len(cargoes))
	for i, c := range cargoes {
		if c.route == nil {
			continue
		}
		slowest := 0.0
		for lane := range c.route.Lanes() {
			bits := 0.0
			for _, other := range onLane[lane] {
				bits += min(other, c.bits)
			}
			spare := float64(s.Problem().Topology().Lane(lane).Bandwidth) * max(1-s.LaneUtilization(lane), leastShare)
			slowest = max(slowest, bits/spare)
		}
		all[i] = latency.Delivery(latency.Seconds(slowest), c.route.Delay()).Duration()
	}
	return all
}

// A transfer is a move in progress. It books a small piece on all lanes of its
// route, and the next piece when they have sent that, so that events go in between.
type transfer struct {
	server *server
	from   *host
	timer  int

	lanes  []*lane
	delay  float64
	left   float64 // bits that are not booked yet
	booked bool    // the last piece too
	waited float64 // the last piece, for its turn
}

// shortestPiece is the least time that a piece takes on the narrowest lane, in seconds.
const shortestPiece = 1e-3

func (t *transfer) ring(e *engine) {
	if t.booked {
		t.end(e)
		t.server.resume(e)
		return
	}
	narrowest, rivals := math.Inf(1), 1
	for _, l := range t.lanes {
		narrowest, rivals = min(narrowest, l.bandwidth), max(rivals, l.transfers)
	}
	seconds := max(shortestPiece, t.waited*leastShare/(1-leastShare)/float64(rivals))
	piece, sent := min(t.left, seconds*narrowest), e.now
	t.left, t.waited = t.left-piece, 0
	for _, l := range t.lanes {
		t.waited = max(t.waited, l.book(e.now, piece)-e.now)
		sent = max(sent, l.free)
	}
	if t.left == 0 {
		t.booked, sent = true, sent+t.delay
	}
	e.agenda.set(t.timer, sent)
}

// steer gives the transfer the lanes of its route.
func (t *transfer) steer(lanes []*lane) {
	for _, l := range t.lanes {
		l.transfers--
	}
	t.lanes = lanes
	for _, l := range t.lanes {
		l.transfers++
	}
}

// end leaves the operator free to resume.
func (t *transfer) end(e *engine) {
	t.server.account(e.now)
	t.server.move = nil
	t.from.sending, t.from.sent = t.from.sending-1, e.now
	t.steer(nil)
	e.freeTimer(t.timer)
}

// pause takes a running operator off its host, which stays on to send its memory.
func (e *engine) pause(o *server) {
	o.account(e.now)
	o.host.evict(e, o)
	if o.batch != nil {
		o.batch.close(e)
	}
	o.move = &transfer{server: o, from: e.hosts[processor{host: o.host.name}]}
	o.move.timer = e.newTimer(o.move)
	o.move.from.sending++
}

// settle puts an operator on a host. If its memory is on another, that follows. A
// move that is in progress goes on by the present route, or anew if its aim has changed.
func (l *loader) settle(o *server, id placement.OperatorID, at topology.HostID, accelerator string) {
	h, holder := l.addHost(at, accelerator), o.host
	if o.move != nil {
		holder = o.move.from
	}
	var c cargo
	if holder != nil && holder != h {
		if from, up := l.top.FindHost(holder.name); up {
			c = cargoOf(l.p, id, from, at)
			if c.route != nil {
				l.addHost(from, "")
			}
		}
	}
	switch {
	case c.route != nil:
		l.ship(o, c, o.host != h)
	case holder == nil || holder.name != h.name || o.move == nil && holder != h:
		l.stop(o)
	case o.move != nil: // It is called back.
		o.move.steer(nil)
		o.move.booked = true
		l.agenda.set(o.move.timer, l.now)
	}
	if o.home != "" && o.home != h.name {
		l.begun = append(l.begun, Move{Application: o.owner.app.name, Operator: o.owner.name, From: o.home, To: h.name})
		l.cargoes = append(l.cargoes, c)
	}
	o.host, o.home, h.tenants, l.addHost(at, "").occupied = h, h.name, h.tenants+1, true
}

func (l *loader) ship(o *server, c cargo, anew bool) {
	if o.move == nil {
		l.pause(o)
	}
	t := o.move
	t.steer(l.addLanes(c.route))
	t.delay = c.route.Delay().Seconds()
	if anew {
		t.left, t.booked, t.waited = c.bits, false, 0
		l.agenda.set(t.timer, l.now)
	}
}
