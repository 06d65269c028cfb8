package simulate

import (
	"fmt"
	"hash/maphash"
	"slices"
	"time"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement"
)

// A cast is the applications of a placement, and who can make whom wait. Only its maps and slices may be read by several goroutines.
type cast struct {
	placed  *placement.State // as it was given, without corrections
	running *placement.State // after failover, and with the applications down that lack an operator
	p       *placement.Problem
	hosts   []placement.Assignment

	// By application:
	names     []string
	neighbors [][]placement.ApplicationID // that share a queue with it, itself included
	prints    []uint64                    // of all that it does, and where
}

func newCast(s *placement.State) (*cast, error) {
	c := &cast{hosts: s.Assignments()}
	c.placed = s.Problem().Carry(c.hosts)
	var err error
	if c.running, err = c.placed.Clone().Failover(); err != nil {
		return nil, fmt.Errorf("simulate: %w", err)
	}
	c.p = c.running.Problem()
	n := c.p.NumApplications()
	c.names, c.neighbors, c.prints = make([]string, n), make([][]placement.ApplicationID, n), make([]uint64, n)
	users := map[placement.Queue][]placement.ApplicationID{}
	queues := make([][]placement.Queue, n)
	contended := c.contended()
	for app := range c.p.Applications() {
		declared := c.p.Application(app)
		c.names[app], c.prints[app] = declared.Name, c.print(app, &declared)
		if c.stopped(app) != "" {
			continue
		}
		for q := range c.running.Queues(app) {
			if q.Kind != placement.HostQueue || contended[q.Name] {
				users[q], queues[app] = append(users[q], app), append(queues[app], q)
			}
		}
	}
	for app := range c.p.Applications() {
		for _, q := range queues[app] {
			c.neighbors[app] = append(c.neighbors[app], users[q]...)
		}
		slices.Sort(c.neighbors[app])
		c.neighbors[app] = slices.Compact(c.neighbors[app])
	}
	return c, nil
}

// contended marks, by the name of their queue, the hosts and accelerators that have more operators than cores.
func (c *cast) contended() map[string]bool {
	tenants, contended := map[string]int{}, map[string]bool{}
	for op := range placement.OperatorID(c.p.NumOperators()) {
		if host, placed := c.running.Host(op); placed {
			name, service := c.p.Topology().Host(host).Name, c.p.Service(op, host)
			if service.Accelerator != "" {
				name += "/" + service.Accelerator
			}
			tenants[name]++
			contended[name] = tenants[name] > service.Cores
		}
	}
	return contended
}

// stopped says why an application cannot run, if it cannot.
func (c *cast) stopped(app placement.ApplicationID) (why string) {
	if cause := c.p.Down(app); cause != nil {
		return cause.Error()
	}
	for op := range c.running.Unplaced(app) {
		if info := c.p.Operator(op); info.Share > 0 {
			return info.Declared + " has no host"
		}
	}
	return ""
}

// groups splits some applications into those that are simulated together, since they have a neighbor in common.
func (c *cast) groups(apps []placement.ApplicationID) (groups [][]placement.ApplicationID) {
	joined := unions[placement.ApplicationID]{}
	for _, app := range apps {
		for _, neighbor := range c.neighbors[app] {
			joined.join(app, neighbor)
		}
	}
	index := map[placement.ApplicationID]int{}
	for _, app := range apps {
		i, known := index[joined.leader(app)]
		if !known {
			i, groups = len(groups), append(groups, nil)
			index[joined.leader(app)] = i
		}
		groups[i] = append(groups[i], app)
	}
	return groups
}

var printSeed = maphash.MakeSeed()

// print hashes all that decides how an application's events fare and what they do to others.
func (c *cast) print(app placement.ApplicationID, declared *placement.Application) uint64 {
	var h maphash.Hash
	h.SetSeed(printSeed)
	top := c.p.Topology()
	maphash.WriteComparable(&h, [...]float64{float64(declared.SLA), declared.Percentile, c.p.Options().Margin.Rate, c.p.Options().Margin.Work})
	maphash.WriteComparable(&h, declared.NoSlowStart)
	h.WriteString(declared.Name)
	for _, source := range declared.Sources {
		maphash.WriteComparable(&h, source)
	}
	for _, op := range declared.Operators {
		maphash.WriteComparable(&h, [...]float64{float64(op.SLA), op.Percentile, op.Spread, float64(op.Window)})
	}
	for op := range c.p.Operators(app) {
		host, placed := c.running.Host(op)
		if !placed {
			continue
		}
		info := c.p.Operator(op)
		h.WriteString(info.Name + "\x00" + top.Host(host).Name)
		service := c.p.Service(op, host)
		service.Demand = 0 // A shared operator's includes the neighbors' events.
		maphash.WriteComparable(&h, service)
		maphash.WriteComparable(&h, [...]float64{info.Share, float64(info.Batch.Count), float64(info.Batch.Within)})
		for _, s := range slices.AppendSeq(slices.Collect(c.p.Inputs(op)), c.p.Replies(op)) {
			maphash.WriteComparable(&h, [...]float64{s.Rate, float64(s.EventSize)})
			maphash.WriteComparable(&h, s.Buffer)
			if route := c.running.Route(s); route != nil {
				maphash.WriteComparable(&h, route.Delay())
				for lane := range route.Lanes() {
					maphash.WriteComparable(&h, top.Lane(lane))
				}
			}
		}
	}
	return h.Sum64()
}

// grounds are what a finding rests on.
type grounds struct {
	Finding
	estimate  time.Duration
	own       uint64
	neighbors map[uint64]bool
}

func (c *cast) grounds(app placement.ApplicationID, f Finding) grounds {
	g := grounds{f, c.running.Latency(app), c.prints[app], make(map[uint64]bool, len(c.neighbors[app]))}
	for _, neighbor := range c.neighbors[app] {
		g.neighbors[c.prints[neighbor]] = true
	}
	return g
}

// withoutSimulating returns what is certain of an application as things stand, if anything is.
func (c *cast) withoutSimulating(app placement.ApplicationID, earlier *Judgment) (f Finding, certain bool) {
	declared := c.p.Application(app)
	f = Finding{
		Verdict: placement.Missed, SLA: declared.SLA, Percentile: declared.Percentile, Evidence: placement.Estimated,
		Latency: latency.Never, Low: latency.Never, High: latency.Never,
	}
	if f.Why = c.stopped(app); f.Why != "" {
		f.Verdict = placement.Down
		return f, true
	}
	var busiest placement.Queue
	for q := range c.running.Queues(app) {
		if q.Utilization > busiest.Utilization && !q.Crowded {
			busiest = q
		}
	}
	withMargin := ""
	if c.p.Raised() != c.p {
		withMargin = " with the margin"
	}
	if busiest.Utilization >= 1 {
		f.Why = fmt.Sprintf("%s %s is overloaded, at %.0f%%%s", busiest.Kind, busiest.Name, 100*busiest.Utilization, withMargin)
		return f, true
	}
	if least := leastMean(c.running, app); least.mean > least.sla {
		f.SLA, f.Percentile, f.Low = least.sla, 0, least.mean
		f.Latency = max(least.mean, placement.Rescale(c.running.Latency(app), declared.SLA, least.sla))
		f.Why = fmt.Sprintf("by queueing theory, the mean up to %s is at least %v%s", least.end, least.mean.Round(time.Microsecond), withMargin)
		return f, true
	}
	if eventRateOf(c.p, app) == 0 { // It has no events to be late.
		estimate := c.running.Latency(app)
		return Finding{Verdict: placement.Held, SLA: f.SLA, Percentile: f.Percentile, Latency: min(estimate, f.SLA), Evidence: placement.Estimated}, true
	}
	if earlier == nil {
		return f, false
	}
	g, known := earlier.grounds[c.names[app]]
	same := known && g.own == c.prints[app] && !slices.ContainsFunc(c.neighbors[app], func(n placement.ApplicationID) bool { return !g.neighbors[c.prints[n]] })
	if !same || len(g.neighbors) == len(c.neighbors[app]) {
		return g.Finding, same && g.Verdict != placement.Unknown && g.Verdict != placement.Down
	}
	// With fewer neighbors, an SLA that held still does, unless they had helped to fill a batch.
	const slightly = 1.02
	slower := float64(c.running.Latency(app)) / float64(max(g.estimate, 1))
	return g.Finding, g.Verdict == placement.Held && slower < slightly && float64(g.Latency)*slower <= float64(g.SLA)
}
