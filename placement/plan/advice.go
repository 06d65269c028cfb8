package plan

import (
	"cmp"
	"context"
	"slices"

	"github.com/edgesched/edgesched/placement"
)

// A remedy is a change that may mend an SLA.
type remedy struct {
	text    string
	changes []placement.Change
}

const replaceOnly = "re-place, with nothing else changed"

// A ladder is the remedies of one sort for one application, the gentlest first. The first that works is advice.
type ladder struct {
	target   placement.ApplicationID
	remedies []remedy
}

func (d *design) advise(ctx context.Context) error {
	// If moving operators is enough, every change would seem to work.
	var ladders []ladder
	for id, app := range d.plan.Applications {
		if app.Verdict.Violated() {
			ladders = append(ladders, ladder{placement.ApplicationID(id), []remedy{{text: replaceOnly}}})
		}
	}
	if err := d.tryLadders(ctx, ladders); err != nil {
		return err
	}
	var stronger []ladder
	s := d.state()
	for _, c := range ladders {
		// It may have cost a host that another change does without.
		if advice := d.plan.Applications[c.target].Advice; len(advice) == 0 || advice[0].Cost > 0.1*d.plan.Bill.Cost() {
			for _, remedies := range d.remediesFor(s, c.target) {
				stronger = append(stronger, ladder{c.target, remedies})
			}
		}
	}
	return d.tryLadders(ctx, stronger)
}

func (d *design) tryLadders(ctx context.Context, ladders []ladder) error {
	found := make([]*Advice, len(ladders))
	err := d.inParallel(ctx, "advice", len(ladders), func(i int) (err error) {
		for _, r := range ladders[i].remedies {
			found[i], err = d.tryRemedy(ctx, ladders[i].target, r)
			if found[i] != nil || err != nil {
				break
			}
		}
		return err
	})
	for i, advice := range found {
		app := &d.plan.Applications[ladders[i].target]
		if advice == nil || len(app.Advice) > 0 && app.Advice[0].Change == replaceOnly && advice.Cost >= app.Advice[0].Cost {
			continue
		}
		app.Advice = append(app.Advice, *advice)
		slices.SortStableFunc(app.Advice, func(a, b Advice) int {
			const cent, watt = 0.01 / 730, 0.01
			return cmp.Or(cmp.Compare(int(a.Cost/cent), int(b.Cost/cent)), cmp.Compare(int(a.Power/watt), int(b.Power/watt)))
		})
	}
	return err
}

// tryRemedy returns nil unless the remedy mends the target's SLA and breaks no other.
func (d *design) tryRemedy(ctx context.Context, target placement.ApplicationID, r remedy) (*Advice, error) {
	w, err := d.whatIf(d.fixed.Name(target), append(each(d.spares, placement.BuyHost), r.changes...)...)
	if err != nil || w.changed.Down(target) != nil || w.changed.Holding(target) > w.changed.SLA(target) {
		return nil, nil //nolint:nilerr // A change that takes the problem past a limit is no advice.
	}
	o, err := w.replace(ctx)
	if o == nil || len(o.broken) > 0 {
		return nil, err
	}
	for _, c := range r.changes {
		if c.Added == nil {
			continue
		}
		if host, _ := w.changed.Topology().FindHost(c.Added.Name); o.State.Load(host).Tenants == 0 {
			return nil, nil
		}
	}
	bill := billOf(o.State)
	return &Advice{
		Change: r.text, Changes: r.changes, Latency: o.Judgment.Findings[target].Latency, Moves: len(o.Moves),
		Power: bill.Power - d.plan.Bill.Power, Cost: bill.Cost() - d.plan.Bill.Cost(),
	}, nil
}
