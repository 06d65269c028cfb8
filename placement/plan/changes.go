package plan

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/topology"
)

// changesFor returns the changes to try for an application, by sort.
func (pl *planner) changesFor(s *placement.State, id placement.ApplicationID) [][]change {
	app := pl.problem.Application(id)
	sorts := [][]change{moreReplicas(s, id), shorterBuffers(app)}
	for i, op := range app.Operators {
		sorts = append(sorts,
			shorter(op.Window, "the window of "+op.Name, func(d *placement.Draft, to time.Duration) { d.Application(app.Name).Operators[i].Window = to }),
			shorter(op.Batch.Within, "the wait for a batch of "+op.Name, func(d *placement.Draft, to time.Duration) { d.Application(app.Name).Operators[i].Batch.Within = to }))
	}
	sources := pl.plan.Applications[id].Sources
	sorts = append(sorts, fasterLinks(s, id, sources), anotherHost(s, id, sources[0]))
	return slices.DeleteFunc(sorts, func(changes []change) bool { return len(changes) == 0 })
}

// moreReplicas gives one more to each of the two busiest operators, and then as many
// as would leave the busiest idle for half of the time.
func moreReplicas(s *placement.State, id placement.ApplicationID) (changes []change) {
	p := s.Problem()
	utilization := func(op placement.OperatorID) float64 {
		host, _ := s.Host(op)
		return p.Utilization(op, host)
	}
	firsts := slices.DeleteFunc(slices.Collect(p.Operators(id)), func(op placement.OperatorID) bool { return p.Operator(op).Replica > 0 })
	slices.SortStableFunc(firsts, func(a, b placement.OperatorID) int { return cmp.Compare(utilization(b), utilization(a)) })
	add := func(op placement.OperatorInfo, replicas int) {
		changes = append(changes, change{
			text: fmt.Sprintf("give %s %d replicas instead of %d", op.Declared, replicas, op.Replicas),
			edit: func(d *placement.Draft) {
				operators := d.Application(p.Application(id).Name).Operators
				operators[slices.IndexFunc(operators, func(o placement.Operator) bool { return o.Name == op.Declared })].Replicas = replicas
			},
		})
	}
	for _, op := range firsts[:min(2, len(firsts))] {
		add(p.Operator(op), p.Operator(op).Replicas+1)
	}
	if len(firsts) > 0 {
		op := p.Operator(firsts[0])
		if enough := math.Ceil(2 * utilization(firsts[0]) * float64(op.Replicas)); enough > float64(op.Replicas+1) && enough <= placement.MaxReplicas {
			add(op, int(enough))
		}
	}
	return changes
}

// shorter cuts a time to a half, a fifth, a tenth and a fiftieth.
func shorter(from time.Duration, what string, set func(*placement.Draft, time.Duration)) (changes []change) {
	for _, divisor := range []time.Duration{2, 5, 10, 50} {
		if to := from / divisor; to > 0 {
			changes = append(changes, change{text: fmt.Sprintf("shorten %s from %v to %v", what, from, to), edit: func(d *placement.Draft) { set(d, to) }})
		}
	}
	return changes
}

// shorterBuffers lowers the limit on all buffers of an application.
func shorterBuffers(app placement.Application) []change {
	longest := app.Buffer.Every
	for _, stream := range app.Streams {
		if stream.Buffer != nil {
			longest = max(longest, stream.Buffer.Every)
		}
	}
	return shorter(longest, "its buffers", func(d *placement.Draft, to time.Duration) {
		app := d.Application(app.Name)
		app.Buffer.Every = min(app.Buffer.Every, to)
		for i, stream := range app.Streams {
			if stream.Buffer != nil {
				app.Streams[i].Buffer = &placement.Buffer{Every: min(stream.Buffer.Every, to), Size: stream.Buffer.Size}
			}
		}
	})
}

// fasterLinks widens each of the three links with the least bandwidth to spare, of
// those that the application crosses or that lead away from its sources.
func fasterLinks(s *placement.State, id placement.ApplicationID, sources []string) (changes []change) {
	top, lanes := s.Problem().Topology(), lanesOf(s, id)
	for lane := range topology.LaneID(top.NumLanes()) {
		if slices.Contains(sources, top.Lane(lane).From) && !slices.Contains(lanes, lane) {
			lanes = append(lanes, lane)
		}
	}
	spare := func(lane topology.LaneID) float64 {
		return float64(top.Lane(lane).Bandwidth) * (1 - s.LaneUtilization(lane))
	}
	slices.SortStableFunc(lanes, func(a, b topology.LaneID) int { return cmp.Compare(spare(a), spare(b)) })
	for _, factor := range []topology.BitRate{2, 10} {
		for _, id := range lanes[:min(3, len(lanes))] {
			lane := top.Lane(id)
			changes = append(changes, change{
				text: fmt.Sprintf("make the link %s – %s faster: %v instead of %v", lane.From, lane.To, factor*lane.Bandwidth, lane.Bandwidth),
				edit: func(d *placement.Draft) {
					link := &d.Network().Links[id.Link()]
					link.Bandwidth, link.ReverseBandwidth = factor*link.Bandwidth, factor*link.ReverseBandwidth
				},
			})
		}
	}
	return changes
}

// anotherHost adds a host of each kind, beside the application's busiest host or at its source.
func anotherHost(s *placement.State, id placement.ApplicationID, source string) (changes []change) {
	top := s.Problem().Topology()
	site, most := source, 0.0
	for op := range s.Problem().Operators(id) {
		if host, _ := s.Host(op); s.HostUtilization(host) > most {
			site, most = top.Host(host).Switch, s.HostUtilization(host)
		}
	}
	name := "new"
	for _, taken := top.FindHost(name); taken; _, taken = top.FindHost(name) {
		name += "er"
	}
	for _, host := range kinds(top) {
		what := "of the kind " + host.Kind
		if host.Kind == "" {
			what = "like " + host.Name
		}
		for _, at := range slices.Compact([]string{site, source}) {
			host := host
			host.Name, host.Switch = name, at
			changes = append(changes, change{
				text: fmt.Sprintf("add a host %s at %s", what, at), newHost: name,
				edit: func(d *placement.Draft) { d.Network().Hosts = append(d.Network().Hosts, host) },
			})
		}
	}
	return changes
}

// kinds returns a host of each of up to five kinds, the cheapest first. It has only
// the labels that all of its kind share, since the others may tell where it stands.
func kinds(top *topology.Topology) (hosts []topology.Host) {
	for id := range top.Hosts() {
		host := top.Host(id)
		i := slices.IndexFunc(hosts, func(h topology.Host) bool {
			return h.Kind == host.Kind && (h.Kind != "" || h.CPU == host.CPU && h.Cores == host.Cores)
		})
		if i < 0 {
			hosts = append(hosts, host)
			continue
		}
		shared := maps.Clone(hosts[i].Labels)
		maps.DeleteFunc(shared, func(name, value string) bool {
			other, has := host.Labels[name]
			return !has || other != value
		})
		hosts[i].Labels, hosts[i].Price = shared, max(hosts[i].Price, host.Price)
	}
	slices.SortStableFunc(hosts, func(a, b topology.Host) int { return cmp.Or(cmp.Compare(a.Price, b.Price), cmp.Compare(a.CPU, b.CPU)) })
	if len(hosts) > 5 {
		hosts = append(hosts[:4], hosts[len(hosts)-1])
	}
	return hosts
}
