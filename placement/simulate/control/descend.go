package control

import (
	"context"
	"maps"
	"slices"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/topology"
)

// A descent tries up to longestRun consecutive operators together, on each of the nearHosts that are nearest.
const longestRun, nearHosts = 4, 24

// A candidate is new hosts for some operators of one application.
type candidate struct {
	hosts map[placement.OperatorID]topology.HostID
	cost  cost
}

// best descends from a start, and returns what it finds, or nil unless that is better than the present placement.
func (o *objective) best(ctx context.Context, start []placement.Assignment) ([]placement.Assignment, error) {
	next := o.now.with(start)
	found := o.descend(ctx, next)
	if ctx.Err() != nil || slices.Equal(next.present.Assignments(), o.now.present.Assignments()) ||
		o.now.present.Check() == nil && found.compare(o.cost(o.now, o.now.running, unbounded)) >= 0 {
		return nil, ctx.Err()
	}
	return next.present.Assignments(), nil
}

// descend improves a placement by local search, until no application has a candidate that lowers the cost.
func (o *objective) descend(ctx context.Context, next *forecast) cost {
	for {
		least := o.cost(next, next.running, unbounded)
		var found []candidate
		for i, neighbors := range next.neighbors() {
			if best := o.bestCandidate(ctx, next, next.running[i], neighbors, least); best.hosts != nil {
				found = append(found, best)
			}
		}
		if len(found) == 0 {
			return least
		}
		// Several may relieve the same queue, so the best goes first, and the others must still pay after it.
		slices.SortStableFunc(found, func(a, b candidate) int { return a.cost.compare(b.cost) })
		for _, c := range found {
			next.try(c.hosts, func() bool { return o.lowers(&least, next, next.running) })
		}
	}
}

// lowers reports whether next costs less than least, and if so makes that its cost.
func (o *objective) lowers(least *cost, next *forecast, apps []placement.ApplicationID) bool {
	if c := o.cost(next, apps, *least); c.compare(*least) < 0 {
		*least = c
		return true
	}
	return false
}

// bestCandidate returns the best of an application's candidates that cost less than least. Each run of its
// operators may go back to where it is now and, if the aim is to mend and there is need, to each host nearby.
func (o *objective) bestCandidate(ctx context.Context, next *forecast, app placement.ApplicationID, neighbors []placement.ApplicationID, least cost) candidate {
	p, best, before := next.present.Problem(), candidate{cost: least}, o.cost(next, neighbors, unbounded)
	ops := slices.Collect(p.Operators(app))
	consider := func(run []placement.OperatorID, hostOf func(placement.OperatorID) (topology.HostID, bool)) {
		hosts := map[placement.OperatorID]topology.HostID{}
		for _, op := range run {
			from, placed := next.present.Host(op)
			to, known := hostOf(op)
			if !placed || !known || !p.Allows(op, to) || to == from && op == run[0] || ctx.Err() != nil {
				return
			}
			hosts[op] = to
			next.try(hosts, func() bool {
				// Only the neighbors can gain, and they are quicker to count than all.
				if local := before; to != from && o.lowers(&local, next, neighbors) && o.lowers(&best.cost, next, next.running) {
					best.hosts = maps.Clone(hosts)
				}
				return false
			})
		}
	}
	explore := !o.saving && slices.ContainsFunc(neighbors, func(n placement.ApplicationID) bool { return next.risk(n) > marginRisk })
	for i, op := range ops {
		run := ops[i:min(i+longestRun, len(ops))]
		consider(run, o.now.present.Host)
		at, placed := next.present.Host(op)
		if _, ran := o.now.present.Host(op); placed && (explore || !ran) {
			tried := 0
			for host := range p.Topology().HostsByDelay(p.Topology().SwitchOf(at)) {
				if tried++; tried > nearHosts {
					break
				}
				consider(run, func(placement.OperatorID) (topology.HostID, bool) { return host, true })
			}
		}
	}
	return best
}
