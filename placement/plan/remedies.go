package plan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/topology"
)

// remediesFor returns those to try for an application, by sort.
func (d *design) remediesFor(s *placement.State, id placement.ApplicationID) [][]remedy {
	app := d.fixed.Application(id)
	edited := func(edit func(*placement.Application)) placement.Change {
		app := d.fixed.Application(id)
		edit(&app)
		return placement.Deploy(app)
	}
	sorts := append(moreReplicas(s, id), shorter(longestBuffer(app), "its buffers", func(to time.Duration) placement.Change {
		return edited(func(app *placement.Application) { limitBuffers(app, to) })
	}))
	for i, op := range app.Operators {
		setting := placement.Setting{Replicas: max(op.Replicas, 1), Count: op.Batch.Count, Within: op.Batch.Within}
		sorts = append(sorts, largerBatches(app.Name, op.Name, setting),
			shorter(op.Window, "the window of "+op.Name, func(to time.Duration) placement.Change {
				return edited(func(app *placement.Application) { app.Operators[i].Window = to })
			}),
			shorter(op.Batch.Within, "the wait for a batch of "+op.Name, func(to time.Duration) placement.Change {
				return placement.Configure(app.Name, op.Name, placement.Setting{Replicas: setting.Replicas, Count: setting.Count, Within: to})
			}))
	}
	sources := d.plan.Applications[id].Sources
	sorts = append(sorts, fasterLinks(s, id, sources), anotherHost(s, id, sources[0]))
	return slices.DeleteFunc(sorts, func(remedies []remedy) bool { return len(remedies) == 0 })
}

// moreReplicas gives each of the two busiest operators one more at a time, from the fewest that keep up.
func moreReplicas(s *placement.State, id placement.ApplicationID) (sorts [][]remedy) {
	p := s.Problem()
	utilization := func(op placement.OperatorID) float64 {
		host, placed := s.Host(op)
		if !placed {
			return 0
		}
		return p.Raised().Utilization(op, host)
	}
	firsts := slices.DeleteFunc(slices.Collect(p.Operators(id)), func(op placement.OperatorID) bool { return p.Operator(op).Replica > 0 })
	slices.SortStableFunc(firsts, func(a, b placement.OperatorID) int { return cmp.Compare(utilization(b), utilization(a)) })
	for _, first := range firsts[:min(2, len(firsts))] {
		op, setting := p.Operator(first), settingOf(p.Operator(first))
		cores := utilization(first) * float64(op.Replicas)
		var remedies []remedy
		const leastBusy = 0.2 // More replicas than leave each so busy have hardly any waiting to take off.
		for n := max(op.Replicas, int(cores)) + 1; n <= placement.MaxReplicas && (remedies == nil || cores/float64(n-1) > leastBusy); n += 1 + n/12 {
			setting.Replicas = n
			remedies = append(remedies, remedy{
				fmt.Sprintf("give %s %d replicas instead of %d", op.Declared, n, op.Replicas), []placement.Change{placement.Configure(p.Name(id), op.Declared, setting)},
			})
		}
		sorts = append(sorts, remedies)
	}
	return sorts
}

// largerBatches doubles a batch's count again and again.
func largerBatches(application, operator string, setting placement.Setting) (remedies []remedy) {
	for from, factor := setting.Count, 2; from > 0 && factor <= 32; factor *= 2 {
		setting.Count = factor * from
		remedies = append(remedies, remedy{
			fmt.Sprintf("give %s batches of %d instead of %d", operator, setting.Count, from), []placement.Change{placement.Configure(application, operator, setting)},
		})
	}
	return remedies
}

// shorter cuts a time to a half, a fifth, a tenth and a fiftieth.
func shorter(from time.Duration, what string, set func(time.Duration) placement.Change) (remedies []remedy) {
	for _, divisor := range []time.Duration{2, 5, 10, 50} {
		if to := from / divisor; to > 0 {
			remedies = append(remedies, remedy{fmt.Sprintf("shorten %s from %v to %v", what, from, to), []placement.Change{set(to)}})
		}
	}
	return remedies
}

func longestBuffer(app placement.Application) time.Duration {
	longest := app.Buffer.Every
	for _, stream := range app.Streams {
		if stream.Buffer != nil {
			longest = max(longest, stream.Buffer.Every)
		}
	}
	return longest
}

func limitBuffers(app *placement.Application, to time.Duration) {
	app.Buffer.Every = min(app.Buffer.Every, to)
	for _, stream := range app.Streams {
		if stream.Buffer != nil {
			stream.Buffer.Every = min(stream.Buffer.Every, to)
		}
	}
}

// fasterLinks widens each of the three links with the least bandwidth to spare, of
// those that the application crosses or that lead away from its sources.
func fasterLinks(s *placement.State, id placement.ApplicationID, sources []string) (remedies []remedy) {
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
			remedies = append(remedies, remedy{
				text:    fmt.Sprintf("make the link %s – %s faster: %v instead of %v", lane.From, lane.To, factor*lane.Bandwidth, lane.Bandwidth),
				changes: []placement.Change{placement.SetBandwidth(lane.From, lane.To, factor*lane.Bandwidth)},
			})
		}
	}
	return remedies
}

// anotherHost adds a host of each kind, beside the application's busiest host or at its source.
func anotherHost(s *placement.State, id placement.ApplicationID, source string) (remedies []remedy) {
	top := s.Problem().Topology()
	site, most := source, 0.0
	for op := range s.Problem().Operators(id) {
		if host, placed := s.Host(op); placed && s.HostUtilization(host) > most {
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
			host.Name, host.Switch, host.Bought = name, at, false
			remedies = append(remedies, remedy{
				text: fmt.Sprintf("add a host %s at %s", what, at), changes: []placement.Change{placement.AddHost(host)},
			})
		}
	}
	return remedies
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
