package search

import (
	"cmp"
	"context"
	"slices"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/topology"
)

// A reliever empties overfull hosts greedily, with an eye on SLAs. It takes none of a
// search's steps, so it is what a hurried re-placing has to live on.
type reliever struct {
	replacer
	state   *placement.State
	tenants [][]placement.OperatorID // by host
}

// mostWeighed bounds the tenants that are tried for one exit, and the applications that judge
// each. Without it, the time would grow with the cube of a host's tenants.
const mostWeighed = 16

// relieve returns a copy of a complete state in which every operator is back at
// home, except for those whose leaving does the least harm. It may not fit.
func (r replacer) relieve(ctx context.Context, from *placement.State) *placement.State {
	v := reliever{r, r.home.applyTo(from.Clone()), make([][]placement.OperatorID, r.top.NumHosts())}
	for op, host := range layoutOf(v.state) {
		v.tenants[host] = append(v.tenants[host], placement.OperatorID(op))
	}
	for host := range r.top.Hosts() {
		for ctx.Err() == nil && v.state.Excess(host) > 0 {
			op, to := v.bestExit(host)
			if to == nowhere {
				return from
			}
			v.state.Assign(op, to)
			v.tenants[host] = slices.DeleteFunc(v.tenants[host], func(tenant placement.OperatorID) bool { return tenant == op })
			v.tenants[to] = append(v.tenants[to], op)
		}
	}
	return v.state
}

// bestExit returns the tenant that should leave a host, and where to; nowhere if none can.
func (v reliever) bestExit(host topology.HostID) (leaver placement.OperatorID, best topology.HostID) {
	best, least, tried := nowhere, 0.0, 0
	for _, op := range v.tenants[host] {
		if !v.operators[op].free || tried >= mostWeighed && best != nowhere {
			continue
		}
		tried++
		for _, to := range v.refuges(op) {
			if harm := v.harm(op, to); best == nowhere || harm < least {
				leaver, best, least = op, to, harm
			}
		}
	}
	return leaver, best
}

// refuges returns the nearest few other hosts that an operator fits.
func (v reliever) refuges(op placement.OperatorID) (hosts []topology.HostID) {
	const enough = 6
	from := hostOf(v.state, op)
	for host := range v.top.HostsByDelay(v.top.SwitchOf(from)) {
		if host != from && v.state.Fits(op, host) {
			hosts = append(hosts, host)
		}
		if len(hosts) == enough {
			break
		}
	}
	return hosts
}

// harm returns about how many SLAs a move would break, among those of the operator
// and of its new neighbors. A move that leaves its host overfull counts for half of one.
func (v reliever) harm(op placement.OperatorID, to topology.HostID) (harm float64) {
	apps := []placement.ApplicationID{v.operators[op].app}
	for _, tenant := range v.tenants[to] {
		if app := v.operators[tenant].app; len(apps) < mostWeighed && !slices.Contains(apps, app) {
			apps = append(apps, app)
		}
	}
	from, before := hostOf(v.state, op), v.strain(apps)
	v.state.Try(func() bool {
		v.state.Assign(op, to)
		harm = v.strain(apps) - before
		if v.state.Excess(from) > 0 {
			harm += 0.5
		}
		return false
	})
	return harm
}

// strain counts the late applications, plus a fraction that grows with each latency.
func (v reliever) strain(apps []placement.ApplicationID) (strain float64) {
	for _, app := range apps {
		used := float64(v.state.Latency(app)) / float64(cmp.Or(v.target(v.p, app), 1))
		strain += used / (1 + used)
		if used > 1 {
			strain++
		}
	}
	return strain
}
