package search

import (
	"context"
	"math"
	"slices"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/topology"
)

// A trade gives up some hosts for none, or for others that cost less. A walk tries
// it by paying dearly for the closed hosts and nothing for the opened ones. What it
// finds is graded at the true prices.
type trade struct{ closed, opened []topology.HostID }

// These were tuned on generated towns with three kinds of host at every switch.
const (
	closingWeight = 4 // times a closed host's overhead
	tradesAtOnce  = 4
	tradeHeat     = 1
	// A trade has about tradeSteps. Steps beyond a batch of trades for each host make them
	// longer and wider: the last host closes only if all the others are packed anew.
	tradeSteps          = 2500
	tradeStepsForOneApp = 125
)

// A usage is who uses which host.
type usage struct {
	annealer
	users    [][]placement.ApplicationID // by host
	closable []topology.HostID           // in use, and with an overhead
}

// tradeHosts spends steps on trying random trades from best.
func (a annealer) tradeHosts(ctx context.Context, best *solution, steps float64) {
	batches := min(math.Ceil(steps/(tradesAtOnce*tradeSteps)), float64(len(a.newUsage(best.state).closable)))
	each := plan{steps: steps / max(batches, 1) / tradesAtOnce, heat: tradeHeat}
	for range int(batches) {
		m := a.newUsage(best.state)
		if m.closable == nil || ctx.Err() != nil {
			return
		}
		jobs := make([]job, tradesAtOnce)
		for i := range jobs {
			size := max(mostUndivided, int(each.steps/tradeStepsForOneApp))
			jobs[i] = job{m.district(m.drawTrade(), size), each, a.random.Uint64()}
			// A host with very many users makes each step slow, and is not going to close.
			jobs[i].plan.steps *= min(1, float64(2*size)/float64(len(jobs[i].district.apps)))
		}
		a.walkAll(ctx, best, jobs)
	}
}

func (a annealer) newUsage(s *placement.State) usage {
	m := usage{annealer: a, users: make([][]placement.ApplicationID, a.top.NumHosts())}
	for op, host := range layoutOf(s) {
		users := m.users[host]
		if users == nil && a.overheads[host] > 0 {
			m.closable = append(m.closable, host)
		}
		if app := a.operators[op].app; users == nil || users[len(users)-1] != app {
			m.users[host] = append(users, app)
		}
	}
	return m
}

// drawTrade closes a host and sometimes its neighbors. Mostly it also opens hosts near
// them or near their users' sensors, which together cost less.
func (m usage) drawTrade() (t trade) {
	const closeMoreOdds, openOdds, openMoreOdds, tries = 0.33, 0.75, 0.5, 8
	first := m.closable[m.random.IntN(len(m.closable))]
	neighbors := slices.DeleteFunc(m.nearest(m.top.SwitchOf(first), 2*distantHosts), func(h topology.HostID) bool {
		return h == first || m.users[h] == nil || m.overheads[h] <= 0
	})
	t.closed = append(t.closed, first)
	saved := m.overheads[first]
	for len(neighbors) > 0 && m.random.Float64() < closeMoreOdds {
		i := m.earlyIndex(len(neighbors))
		t.closed, saved = append(t.closed, neighbors[i]), saved+m.overheads[neighbors[i]]
		neighbors = slices.Delete(neighbors, i, i+1)
	}
	for try, opening := 0, m.random.Float64() < openOdds; opening && try < tries; try++ {
		host := m.drawSubstitute(t.closed[m.random.IntN(len(t.closed))])
		if m.users[host] == nil && m.overheads[host] < saved-expenseTolerance && !slices.Contains(t.opened, host) {
			t.opened, saved = append(t.opened, host), saved-m.overheads[host]
			opening = m.random.Float64() < openMoreOdds
		}
	}
	return t
}

func (m usage) drawSubstitute(closed topology.HostID) topology.HostID {
	at := m.top.SwitchOf(closed)
	if users := m.users[closed]; m.random.IntN(2) == 0 {
		at = m.sensor(users[m.random.IntN(len(users))])
	}
	near := m.nearest(at, nearHosts)
	if near == nil {
		return closed
	}
	return near[m.earlyIndex(len(near))]
}

// earlyIndex draws an index below n, and favors the low ones.
func (m usage) earlyIndex(n int) int { return min(m.random.IntN(n), m.random.IntN(n)) }

// district returns the users of a trade's closed hosts, and those of the nearest
// others, which may have to make room, until it has so many.
func (m usage) district(t trade, size int) *district {
	d, leaving := &district{trade: t}, make([]bool, m.p.NumApplications())
	for _, host := range t.closed {
		for _, app := range m.users[host] {
			if !leaving[app] {
				leaving[app], d.apps = true, append(d.apps, app)
			}
		}
	}
	seen := slices.Clone(leaving)
	for host := range m.top.HostsByDelay(m.top.SwitchOf(t.closed[0])) {
		for _, app := range m.users[host] {
			switch {
			case seen[app]:
			case len(d.apps) < size:
				d.apps = append(d.apps, app)
			default:
				d.watched = append(d.watched, app)
			}
			seen[app] = true
		}
		if len(d.watched) >= watchedSize {
			break
		}
	}
	m.withOperators([]*district{d}, leaving)
	// At least half of the changes start from an application that has to leave.
	d.focus = append(slices.Repeat(d.focus, (len(d.free)+len(d.focus)-1)/len(d.focus)), d.free...)
	return d
}
