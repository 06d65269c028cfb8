package plan

import (
	"context"
	"slices"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/topology"
)

func (d *design) tryFailures(ctx context.Context) error {
	var losses []placement.Change
	for _, host := range d.plan.Hosts {
		d.plan.Failures = append(d.plan.Failures, Failure{Kind: placement.HostQueue, Name: host.Name})
		losses = append(losses, placement.FailHost(host.Name))
	}
	for _, link := range d.plan.Links {
		d.plan.Failures = append(d.plan.Failures, Failure{Kind: placement.LaneQueue, Name: link.From + " – " + link.To})
		losses = append(losses, placement.FailLink(link.From, link.To))
	}
	return d.inParallel(ctx, "failures", len(losses), func(i int) error { return d.tryFailure(ctx, &d.plan.Failures[i], losses[i]) })
}

func (d *design) tryFailure(ctx context.Context, f *Failure, loss placement.Change) error {
	w, err := d.after(loss, d.spares, false)
	if err != nil {
		return err
	}
	o, err := w.asIs(ctx)
	if err != nil {
		return err
	}
	f.Breaks, f.TakenOver, f.Simulated = o.broken, unplaced(o.State), !o.estimated
	if o.broken == nil {
		return nil
	}
	all, err := d.after(loss, d.spares, true)
	if err != nil {
		return err
	}
	f.Stranded = all.stranded()
	f.Pinned = slices.DeleteFunc(all.stranded(), func(name string) bool { return !d.pinnedTo(name, loss.Host) })
	restartOnly := d.plan.SurviveHost && f.Kind == placement.HostQueue
	if len(o.broken) > len(w.stranded()) {
		mended, err := w.mend(ctx, restartOnly)
		if err != nil {
			return err
		}
		if better(o, mended) == mended {
			o, f.Moves, f.Restarts, f.TakenOver = mended, len(mended.Moves), mended.Moves, notAmong(f.TakenOver, mended)
		}
	}
	f.Unmended, f.Simulated = o.broken, f.Simulated && !o.estimated
	if len(o.broken) > len(f.Stranded) && all.changed.Topology().NumHosts() > w.changed.Topology().NumHosts() {
		bought, err := all.mend(ctx, restartOnly)
		if err != nil || bought == nil || len(bought.broken) > len(f.Stranded) {
			return err
		}
		for _, host := range purchases(bought.State) {
			f.Needs = append(f.Needs, Offer{Host: host.Name, Price: host.Price})
		}
	}
	return nil
}

// notAmong returns those of some operators that an outcome has not moved.
func notAmong(operators []string, o *outcome) []string {
	for _, m := range o.Moves {
		operators = slices.DeleteFunc(operators, func(name string) bool { return name == m.Application+"/"+m.Operator })
	}
	return operators
}

// after returns the design after a loss. The hosts that it uses and some spares are bought. The
// others that have a price are still on offer, or else not there at all.
func (d *design) after(loss placement.Change, spares []string, onOffer bool) (*whatIf, error) {
	changes, top := []placement.Change{loss}, d.fixed.Topology()
	inUse := d.hostsInUse()
	for id := range top.Hosts() {
		switch host := top.Host(id); {
		case host.Price == 0 || host.Bought:
		case slices.Contains(inUse, host.Name) || slices.Contains(spares, host.Name):
			changes = append(changes, placement.BuyHost(host.Name))
		case !onOffer:
			changes = append(changes, placement.FailHost(host.Name))
		}
	}
	w, err := d.whatIf("", changes...)
	w.share = 0.15
	return w, err
}

func (d *design) hostsInUse() []string {
	names := each(d.assignments, func(a placement.Assignment) string { return a.Host })
	slices.Sort(names)
	return slices.Compact(names)
}

// stranded names the applications that ran, and that no placement could run now.
func (w *whatIf) stranded() (names []string) {
	for app := range w.changed.Applications() {
		if w.changed.Down(app) != nil && w.findings[app].Verdict != Down {
			names = append(names, w.changed.Name(app))
		}
	}
	return names
}

// mend tries the gentler ways first: starting only the operators that have no replica
// left, starting all that were lost, and then, unless that is ruled out, moving others too.
func (w *whatIf) mend(ctx context.Context, restartOnly bool) (best *outcome, _ error) {
	fewer, err := w.withoutLostReplicas()
	if err != nil {
		return nil, err
	}
	ways := []func(context.Context) (*outcome, error){w.restart}
	if fewer != nil {
		ways = slices.Insert(ways, 0, fewer.restart)
	}
	if !restartOnly {
		ways = append(ways, w.replace)
	}
	for _, way := range ways {
		o, err := way(ctx)
		if best = better(best, o); err != nil || best != nil && len(best.broken) == len(w.stranded()) {
			return best, err
		}
	}
	return best, nil
}

// withoutLostReplicas returns the question with each operator cut down to the replicas that
// still have a host, if it has some of those and has lost some. It is nil if there is no such operator.
func (w *whatIf) withoutLostReplicas() (*whatIf, error) {
	s, p := carry(w.changed, w.from), w.changed
	fewer := *w
	fewer.from = nil
	var changes []placement.Change
	for _, a := range w.from {
		first, found := p.Successor(a.Application, a.Operator)
		if !found || p.Operator(first).Replica > 0 {
			continue
		}
		info := p.Operator(first)
		var hosts []string
		for op := first; op < first+placement.OperatorID(info.Replicas); op++ {
			if host, placed := s.Host(op); placed {
				hosts = append(hosts, p.Topology().Host(host).Name)
			}
		}
		if hosts == nil {
			hosts = slices.Repeat([]string{a.Host}, info.Replicas)
		} else if setting := settingOf(info); len(hosts) < setting.Replicas {
			setting.Replicas = len(hosts)
			changes = append(changes, placement.Configure(a.Application, info.Declared, setting))
		}
		for i, host := range hosts {
			fewer.from = append(fewer.from, placement.Assignment{Application: a.Application, Operator: placement.ReplicaName(info.Declared, i, len(hosts)), Host: host})
		}
	}
	if changes == nil {
		return nil, nil
	}
	var err error
	fewer.changed, err = p.Apply(changes...)
	return &fewer, err
}

// purchases returns the hosts that a placement uses, and that are neither owned nor bought.
func purchases(s *placement.State) (hosts []topology.Host) {
	top := s.Problem().Topology()
	for id := range top.Hosts() {
		if host := top.Host(id); host.Price > 0 && !host.Bought && s.Load(id).Tenants > 0 {
			hosts = append(hosts, host)
		}
	}
	return hosts
}
