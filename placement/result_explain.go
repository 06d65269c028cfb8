package placement

import (
	"fmt"
	"slices"
	"time"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement/internal/dataflow"
	"github.com/edgesched/edgesched/placement/internal/estimate"
	"github.com/edgesched/edgesched/placement/internal/hardware"
	"github.com/edgesched/edgesched/placement/internal/nano"
	"github.com/edgesched/edgesched/topology"
)

// Result explains the state, or returns the error of [State.Check]. It also
// refuses what a faulty power or latency model has computed.
func (s *State) Result() (*Result, error) {
	if err := s.Check(); err != nil {
		return nil, err
	}
	p := s.p
	r := &Result{
		Score:        Score{Power: s.Power(), Bill: s.bill()},
		Applications: make([]ApplicationResult, 0, len(p.apps)),
		Hosts:        make([]HostResult, len(p.net.Hosts)),
		Overloaded:   s.Overloaded(),
		Rent:         s.Rent(),
		Fees:         s.Fees(),
		Notes:        p.Notes(),
	}
	if err := s.explainLinks(r); err != nil {
		return nil, err
	}
	for id := range p.top.Hosts() {
		h := &r.Hosts[id]
		if *h = s.ExplainHost(id); !(h.Power >= 0 && h.Power <= hardware.MaxPower) {
			return nil, fmt.Errorf("host %s: its power model gives %g W at utilization %v", h.Name, h.Power, h.Utilization)
		}
	}
	for id := range p.Applications() {
		app, err := s.explainApplication(id)
		if err != nil {
			return nil, err
		}
		r.Applications = append(r.Applications, app)
		if app.Slack < 0 {
			r.Violations++
			r.Notes = append(r.Notes, p.holdingNote(id)...)
		}
	}
	return r, nil
}

// ExplainHost returns a host's part of a [Result], for a state that need not be valid.
func (s *State) ExplainHost(id topology.HostID) (r HostResult) {
	explain := func(r *HostResult, p *hardware.Processor) {
		l := s.loads.On(p)
		r.Name, r.Kind, r.Tenants, r.CPUUsed, r.MemoryUsed, r.Utilization = p.Name, p.Kind, l.Tenants, mips(l.CPU), l.Memory, s.loads.Busy(p)
	}
	host := &s.p.net.Hosts[id]
	explain(&r, &host.Processor)
	r.Tenants, r.Power = s.loads.Tenants(id), s.HostPower(id)
	for i := range host.Accelerators {
		var a HostResult
		if explain(&a, &host.Accelerators[i]); r.Power > 0 {
			a.Power = host.Accelerators[i].Power.Power(a.Utilization)
		}
		r.Accelerators = append(r.Accelerators, a)
	}
	return r
}

func (s *State) explainApplication(id ApplicationID) (ApplicationResult, error) {
	p, app, slot := s.p, s.p.apps[id], &s.p.graph.Apps[id]
	worse := s
	if s.atMargin != s {
		worse, _ = s.slower(id)
	}
	path, err := worse.estimator.CriticalPath(int(id))
	estimated := path.Latency
	if err != nil {
		return ApplicationResult{}, err
	}
	r := ApplicationResult{Name: app.Name, SLA: app.SLA, Percentile: app.Percentile, Estimate: estimated.Duration(), CriticalPath: path.Names}
	r.Latency, r.Evidence = s.corrected(id, worse, estimated)
	if slices.ContainsFunc(slot.Ends, func(end dataflow.End) bool { return end.SLA != app.SLA || end.Percentile != app.Percentile }) {
		for i := range slot.Ends {
			end := &slot.Ends[i]
			r.SLAs = append(r.SLAs, SLAResult{End: end.Name, SLA: end.SLA, Percentile: end.Percentile, Latency: worse.estimator.EndLatency(end).Duration()})
		}
		r.SLA, r.Percentile, r.Estimate = path.End.SLA, path.End.Percentile, worse.estimator.EndLatency(path.End).Duration()
		r.Latency = Rescale(r.Latency, app.SLA, r.SLA)
	}
	r.Slack, r.Breakdown, r.Bottleneck = r.SLA-r.Latency, p.breakdown(path.Parts, r.Latency), s.bottleneck(id)
	if !p.net.Queueing {
		r.Percentile = 0
	}
	if app.down != nil {
		r.Down = app.down.Error()
	}
	r.Assignments = s.appendAssignments(make([]Assignment, 0, len(slot.Operators)), id)
	r.Streams = make([]StreamResult, len(slot.Streams))
	switches := 0
	for _, route := range s.traffic.Routes[slot.FirstStream:][:len(slot.Streams)] {
		switches += route.Hops() + min(route.Hops(), 1)
	}
	room := make([]string, switches)
	for i := range r.Streams {
		room = s.explainStream(&r.Streams[i], slot, i, room)
	}
	return r, nil
}

// breakdown splits a latency. Rounding running totals, not parts, makes the parts add up to it.
func (p *Problem) breakdown(parts estimate.Parts, total time.Duration) Breakdown {
	busy, held := total, total
	if p.net.Queueing {
		busy = min((parts.Propagation + parts.Transfer + parts.Processing).Duration(), total)
		held = min((parts.Propagation + parts.Transfer + parts.Processing + parts.Holding).Duration(), total)
	}
	network := min((parts.Propagation + parts.Transfer).Duration(), busy)
	delay := min(parts.Propagation.Duration(), network)
	waiting := total - held
	if total == latency.Never && waiting > 0 {
		waiting = latency.Never
	}
	return Breakdown{Propagation: delay, Transfer: network - delay, Processing: busy - network, Holding: held - busy, Waiting: waiting}
}

// explainStream writes the route into the start of some room, and returns the rest of that.
func (s *State) explainStream(r *StreamResult, app *dataflow.Slot, i int, room []string) (rest []string) {
	top, stream, route := s.p.top, &app.Streams[i], s.traffic.Routes[app.FirstStream+i]
	r.From, r.To, r.Rate, r.EventSize = stream.Sender, stream.Receiver, audible(stream.Rate), stream.EventSize
	if route.Hops() > 0 {
		from := s.traffic.At(s.loads.HostOf[app.First:], stream.From, stream.Source)
		r.Route = room[: 1 : route.Hops()+1]
		r.Route[0] = top.Switch(from).Name
		for _, to := range route.Links() {
			r.Route = append(r.Route, top.Switch(to).Name)
		}
		r.Delay, r.Bandwidth = route.Delay(), s.traffic.Share(route, 0)
	}
	return room[len(r.Route):]
}

func (s *State) explainLinks(r *Result) error {
	p, uses := s.p, s.traffic.Use()
	offered, streams := make([]topology.BitRate, len(p.net.Bandwidth)), make([]int32, len(p.net.Bandwidth))
	used := 0
	for stream, route := range s.traffic.Routed {
		for lane := range route.Lanes() {
			offered[lane] += topology.BitRate(audible(float64(stream.Offers())))
			streams[lane]++
			if streams[lane] == 1 {
				used++
			}
		}
	}
	r.Lanes = slices.Grow(r.Lanes, used)
	for id := range topology.LaneID(len(offered)) {
		if s.traffic.Flows[id.Link()] == 0 || streams[id] == 0 && id%2 == 1 {
			continue
		}
		lane := p.top.Lane(id)
		use := LinkResult{From: lane.From, To: lane.To, Streams: int(streams[id]), Offered: offered[id], Bandwidth: lane.Bandwidth}
		if use.Streams > 0 {
			r.Lanes = append(r.Lanes, use)
		}
		if p.net.Costs != nil {
			r.LinkPower += p.net.Costs[id].Energy.Power(use.Offered)
		}
		overloaded := p.net.Queueing && uses[id] >= nano.One
		if back := id + 1; !p.net.Queueing && id%2 == 0 {
			overloaded = offered[id]/lane.Bandwidth+offered[back]/p.net.Bandwidth[back] > 1+1e-12
			if offered[back]/p.net.Bandwidth[back] > offered[id]/lane.Bandwidth {
				use.Bandwidth = p.net.Bandwidth[back]
			}
			use.Streams, use.Offered = int(s.traffic.Flows[id.Link()]), offered[id]+offered[back]
		}
		if overloaded {
			r.OverloadedLinks = append(r.OverloadedLinks, use)
		}
	}
	if !(r.LinkPower <= hardware.MaxPower) {
		return fmt.Errorf("the links draw %g W; the limit is %g W", float64(r.LinkPower), float64(hardware.MaxPower))
	}
	return nil
}
