package placement

import (
	"fmt"
	"math"
	"slices"

	"github.com/edgesched/edgesched/latency"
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
		Score:           Score{Power: s.Power()},
		Applications:    make([]ApplicationResult, len(p.apps)),
		Hosts:           make([]HostResult, len(p.hosts)),
		OverloadedLinks: s.overloadedLinks(),
	}
	for id := range p.top.Hosts() {
		host, load, watts := p.top.Host(id), s.Load(id), s.HostPower(id)
		r.Hosts[id] = HostResult{
			Name: host.Name, Kind: host.Kind, Tenants: load.Tenants,
			CPUUsed: load.CPU, MemoryUsed: load.Memory, Utilization: s.utilization(id), Power: watts,
		}
		if !(watts >= 0 && watts <= nanowatts(math.MaxInt64).watts()) {
			return nil, fmt.Errorf("host %s: its power model gives %g W at utilization %v", host.Name, watts, s.utilization(id))
		}
	}
	for id := range p.Applications() {
		app, err := s.explainApplication(id)
		if err != nil {
			return nil, err
		}
		if r.Applications[id] = app; app.Slack < 0 {
			r.Violations++
		}
	}
	return r, nil
}

func (s *State) explainApplication(id ApplicationID) (ApplicationResult, error) {
	p, app := s.p, &s.p.apps[id]
	last, longest := s.finishTimes(id)
	if longest >= faulty {
		first := app.first + OperatorID(slices.IndexFunc(s.finishes, func(f finish) bool { return f.time >= faulty }))
		return ApplicationResult{}, fmt.Errorf("%s: the latency model gives it or its input a time that is negative or NaN", p.path(first))
	}
	r := ApplicationResult{Name: app.name, SLA: app.sla, Latency: longest.Duration(), Slack: app.sla - longest.Duration()}
	r.CriticalPath, r.Breakdown = s.criticalPath(app, last)
	r.Assignments = make([]Assignment, len(app.declared))
	for i, op := range app.declared {
		r.Assignments[i] = Assignment{app.name, p.operators[op].Name, p.top.Host(s.hostOf[op]).Name}
	}
	first, end := p.operators[app.first].firstInput, p.operators[app.end-1].endInput
	r.Streams = make([]StreamResult, end-first)
	for i := range r.Streams {
		r.Streams[i] = s.explainStream(first + i)
	}
	return r, nil
}

// criticalPath walks back from last through the application's finishTimes.
func (s *State) criticalPath(app *application, last OperatorID) ([]string, Breakdown) {
	var propagation, transfer latency.Seconds
	path := append(make([]string, 0, len(app.declared)+1), s.p.operators[last].Name)
	for op, atSource := last, false; !atSource; {
		i := s.finishes[op-app.first].input
		t, delay := s.crossing(i)
		propagation, transfer = propagation+latency.Of(delay), transfer+t
		in := &s.p.streams[i]
		path, op, atSource = append(path, in.fromName), in.From, in.FromSource
	}
	slices.Reverse(path)
	// Rounding running totals, not parts, makes the parts add up to the latency.
	total := s.finishes[last-app.first].time.Duration()
	network := min((propagation + transfer).Duration(), total)
	delay := min(propagation.Duration(), network)
	return path, Breakdown{delay, network - delay, total - network}
}

func (s *State) explainStream(i int) StreamResult {
	top, stream, route := s.p.top, &s.p.streams[i], s.routes[i]
	r := StreamResult{From: stream.fromName, To: s.p.operators[stream.To].Name, Rate: stream.Rate, EventSize: stream.EventSize}
	if route.Hops() > 0 {
		from, _ := s.origin(stream)
		r.Route = append(make([]string, 0, route.Hops()+1), top.Switch(from).Name)
		for _, to := range route.Links() {
			r.Route = append(r.Route, top.Switch(to).Name)
		}
		r.Delay, r.Bandwidth = route.Delay(), s.share(route, 0)
	}
	return r
}

func (s *State) overloadedLinks() (overloaded []LinkResult) {
	offered := make([]topology.BitRate, len(s.flows))
	for i, route := range s.routes {
		stream := &s.p.streams[i]
		for link := range route.Links() {
			offered[link] += topology.BitRate(8 * stream.Rate * float64(stream.EventSize))
		}
	}
	for id := range s.p.top.Links() {
		if offered[id] > s.p.bandwidth[id]*(1+1e-12) {
			link := s.p.top.Link(id)
			overloaded = append(overloaded, LinkResult{
				From: link.From, To: link.To, Streams: int(s.flows[id]), Offered: offered[id], Bandwidth: link.Bandwidth,
			})
		}
	}
	return overloaded
}
