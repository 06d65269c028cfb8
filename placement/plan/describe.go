package plan

import (
	"fmt"
	"slices"
	"time"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/topology"
)

// describe fills in all of a plan that follows from the design alone.
func (d *design) describe(plan *Plan) {
	s := d.state()
	p, top := s.Problem(), s.Problem().Topology()
	plan.Bill = billOf(s)
	hosts := map[string][]placement.Assignment{}
	for _, a := range d.assignments {
		hosts[a.Application] = append(hosts[a.Application], a)
	}
	// Only a placement that is complete and fits has a result, and with it estimates of where the time goes.
	estimated, _ := s.Result()
	for id := range p.Applications() {
		f := d.findings[id]
		app := Application{
			Name: p.Name(id), SLA: f.SLA, Percentile: f.Percentile, Verdict: f.Verdict, Why: f.Why, Path: f.Path, SLAs: f.SLAs,
			Latency: f.Latency, Simulated: f.Evidence == placement.Simulated, Breakdown: f.Breakdown, Assignments: hosts[p.Name(id)],
		}
		if !app.Simulated && estimated != nil {
			app.Breakdown = estimated.Applications[id].Breakdown
		}
		parts := &app.Breakdown
		parts.Waiting = max(0, app.Latency-parts.Propagation-parts.Transfer-parts.Processing-parts.Holding)
		if holding := placement.Rescale(p.Holding(id), p.SLA(id), app.SLA); app.Verdict == Missed && app.Why == "" && holding > app.SLA {
			app.Why = fmt.Sprintf("holding alone takes %v, against an SLA of %v", holding.Round(time.Millisecond/10), app.SLA)
		}
		for _, source := range p.Application(id).Sources {
			if !slices.Contains(app.Sources, source.Switch) {
				app.Sources = append(app.Sources, source.Switch)
			}
		}
		plan.Applications = append(plan.Applications, app)
	}
	for id := range top.Hosts() {
		if load := s.Load(id); load.Tenants > 0 {
			plan.Hosts = append(plan.Hosts, hostOf(s, id))
		}
	}
	plan.Links, plan.Notes = linksOf(s), append(plan.Notes, p.Notes()...)
}

func hostOf(s *placement.State, id topology.HostID) Host {
	convert := func(r placement.HostResult) Host {
		return Host{Name: r.Name, Utilization: r.Utilization, CPU: r.CPUUsed, Memory: r.MemoryUsed, Operators: r.Tenants}
	}
	r := s.ExplainHost(id)
	host := convert(r)
	host.Utilization, host.Accelerators = s.HostUtilization(id), each(r.Accelerators, convert)
	return host
}

func linksOf(s *placement.State) (links []Link) {
	top := s.Problem().Topology()
	crossed := make([]bool, top.NumLinks())
	for app := range s.Problem().Applications() {
		for _, lane := range lanesOf(s, app) {
			crossed[lane.Link()] = true
		}
	}
	index := map[[2]string]int{} // of the Link that stands for those between two switches
	for id := range top.Links() {
		if !crossed[id] {
			continue
		}
		link := top.Link(id)
		ends := [2]string{min(link.From, link.To), max(link.From, link.To)}
		if _, listed := index[ends]; !listed {
			index[ends], links = len(links), append(links, Link{From: link.From, To: link.To})
		}
		use := &links[index[ends]]
		for i, fee := range []topology.Fee{link.Fee, link.ReverseFee} {
			lane := topology.LaneID(2*int(id) + i)
			share, bandwidth := s.LaneUtilization(lane), top.Lane(lane).Bandwidth
			if use.Fees += fee.Price(topology.BitRate(share) * bandwidth); share > use.Utilization || use.Bandwidth == 0 {
				use.Utilization, use.Bandwidth = share, bandwidth
			}
		}
	}
	return links
}

// lanesOf returns the lanes that an application's streams cross, each once.
func lanesOf(s *placement.State, app placement.ApplicationID) (lanes []topology.LaneID) {
	p := s.Problem()
	for op := range p.Operators(app) {
		for _, stream := range slices.AppendSeq(slices.Collect(p.Inputs(op)), p.Replies(op)) {
			if route := s.Route(stream); route != nil {
				lanes = slices.AppendSeq(lanes, route.Lanes())
			}
		}
	}
	slices.Sort(lanes)
	return slices.Compact(lanes)
}

func billOf(s *placement.State) Bill {
	p := s.Problem()
	b := Bill{LinkPower: s.LinkPower(), Power: s.Power(), Rent: s.Rent(), Fees: s.Fees()}
	b.Electricity = topology.Price(float64(b.Power) / 1000 * float64(p.Options().Electricity))
	for id := range p.Topology().Hosts() {
		host := p.Topology().Host(id)
		switch empty := s.Load(id).Tenants == 0; {
		case empty && host.Price == 0:
			b.IdleHosts, b.IdlePower = b.IdleHosts+1, b.IdlePower+s.HostPower(id)
			continue
		case empty && !host.Bought:
			continue
		case empty:
			b.Spares = append(b.Spares, host.Name)
		}
		i := slices.IndexFunc(b.Kinds, func(k Kind) bool { return k.Name == host.Kind })
		if i < 0 {
			i, b.Kinds = len(b.Kinds), append(b.Kinds, Kind{Name: host.Kind})
		}
		kind := &b.Kinds[i]
		kind.Hosts, kind.Power, kind.Rent = append(kind.Hosts, host.Name), kind.Power+s.HostPower(id), kind.Rent+host.Price
	}
	return b
}
