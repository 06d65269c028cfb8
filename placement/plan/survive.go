package plan

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/internal/tune"
	"github.com/edgesched/edgesched/placement/search"
	"github.com/edgesched/edgesched/topology"
)

// cheapestToSurvive gives a design its spares. A large host needs a large spare, so it also tries
// the designs without the dearest kind in use, and then without the next, while that saves money.
func (pl *planner) cheapestToSurvive(ctx context.Context, d *design) (*design, error) {
	best, err := d.withSpares(ctx)
	if err != nil {
		return nil, err
	}
	const mostTries = 3
	var without []placement.Change
	for try := 0; try < mostTries && (best.spares != nil || best.fatal != nil); try++ {
		used := purchases(d.state())
		if used == nil {
			break
		}
		dearest, top := slices.MaxFunc(used, byPrice), pl.problem.Topology()
		for id := range top.Hosts() {
			if host := top.Host(id); host.Kind == dearest.Kind && host.Price >= dearest.Price {
				without = append(without, placement.FailHost(host.Name))
			}
		}
		p, err := pl.problem.Apply(without...)
		if err != nil {
			return nil, err
		}
		if !pl.mayBeCheaper(ctx, p, best) {
			break
		}
		if d, err = pl.place(ctx, p); errors.As(err, new(*placement.FitError)) {
			break
		}
		if err == nil {
			d, err = d.withSpares(ctx)
		}
		if err != nil {
			return nil, err
		}
		if d.kept() && cmp.Or(len(d.fatal)-len(best.fatal), cmp.Compare(d.state().Expense(), best.state().Expense())) < 0 {
			best = d
		}
	}
	return best, ctx.Err()
}

// mayBeCheaper reports whether a short search keeps every SLA of a problem for less than a design costs with its spares.
func (pl *planner) mayBeCheaper(ctx context.Context, p *placement.Problem, than *design) bool {
	s := placement.NewState(p)
	return (search.Placer{Seed: pl.Seed, Steps: briefSteps(p)}).Place(ctx, s) == nil && s.Rank().Violations == 0 &&
		(than.fatal != nil || s.Expense() < than.state().Expense())
}

// briefSteps is the effort of a search that only has to show whether something is worth a closer look.
func briefSteps(p *placement.Problem) int { return 5000 + 150*tune.Declared(p) }

func byPrice(a, b topology.Host) int { return cmp.Compare(a.Price, b.Price) }

// withSpares returns the design with the cheapest spares that it finds such that, after the loss of any
// one host, starting again what was on it keeps the SLAs. It buys only for the losses that break one.
func (d *design) withSpares(ctx context.Context) (*design, error) {
	top, lost := d.fixed.Topology(), d.hostsInUse()
	priceOf := func(name string) topology.Price { id, _ := top.FindHost(name); return top.Host(id).Price }
	// The spare for a dear host may well do for the cheap ones.
	slices.SortStableFunc(lost, func(a, b string) int { return cmp.Compare(priceOf(b), priceOf(a)) })
	survived := make([]bool, len(lost))
	err := d.inParallel(ctx, "spares", len(lost), func(i int) (err error) {
		_, survived[i], err = d.survives(ctx, lost[i], nil, false)
		return err
	})
	if err != nil {
		return nil, err
	}
	spared := *d
	var needy []string
	for i, host := range lost {
		if survived[i] {
			continue
		}
		more, ok, err := d.survives(ctx, host, spared.spares, true)
		if err != nil {
			return nil, err
		}
		if spared.spares = append(spared.spares, more...); ok {
			needy = append(needy, host)
		} else {
			spared.fatal = append(spared.fatal, host)
		}
	}
	for _, fewer := range d.cheaperSpares(spared.spares, priceOf) {
		if ok, err := d.survivesAll(ctx, needy, fewer); err != nil || ok {
			spared.spares = fewer
			return &spared, err
		}
	}
	return &spared, nil
}

// cheaperSpares returns some sets that might do in place of spares that were bought one by one, the
// cheapest first: those with one left out, and single hosts that cost less than all together.
func (d *design) cheaperSpares(spares []string, priceOf func(string) topology.Price) (sets [][]string) {
	if len(spares) < 2 {
		return nil
	}
	sum := func(names []string) (price topology.Price) {
		for _, name := range names {
			price += priceOf(name)
		}
		return price
	}
	top, inUse := d.fixed.Topology(), d.hostsInUse()
	for id := range top.Hosts() {
		if host := top.Host(id); host.Price > 0 && host.Price < sum(spares) && !slices.Contains(inUse, host.Name) {
			sets = append(sets, []string{host.Name})
		}
	}
	const mostSingles = 16
	slices.SortStableFunc(sets, func(a, b []string) int { return cmp.Compare(sum(b), sum(a)) })
	sets = sets[:min(len(sets), mostSingles)]
	for i := 0; i < len(spares) && len(spares) > 2; i++ {
		sets = append(sets, slices.Delete(slices.Clone(spares), i, i+1))
	}
	slices.SortStableFunc(sets, func(a, b []string) int { return cmp.Compare(sum(a), sum(b)) })
	return sets
}

func (d *design) survivesAll(ctx context.Context, lost, spares []string) (bool, error) {
	for _, host := range lost {
		if _, ok, err := d.survives(ctx, host, spares, false); err != nil || !ok {
			return false, err
		}
	}
	return true, nil
}

// survives reports whether the design does after the loss of a host, but for the applications that cannot run
// without it, and which hosts it has to buy for that, if it may.
func (d *design) survives(ctx context.Context, host string, spares []string, mayBuy bool) (bought []string, ok bool, _ error) {
	w, err := d.after(placement.FailHost(host), spares, mayBuy)
	if err != nil {
		return nil, false, err
	}
	o, err := w.asIs(ctx)
	if err == nil && len(o.broken) > len(w.stranded()) {
		o, err = w.mend(ctx, true)
	}
	if err != nil || o == nil || slices.ContainsFunc(o.broken, func(name string) bool { return !d.pinnedTo(name, host) }) {
		return nil, false, err
	}
	return each(purchases(o.State), func(h topology.Host) string { return h.Name }), true, nil
}

func (d *design) pinnedTo(application, host string) bool {
	app, _ := d.fixed.FindApplication(application)
	for op := range d.fixed.Operators(app) {
		if info := d.fixed.Operator(op); info.Pinned && d.fixed.Topology().Host(info.Pin).Name == host {
			return true
		}
	}
	return false
}
