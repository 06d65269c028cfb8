package plan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/internal/tune"
	"github.com/edgesched/edgesched/placement/search"
	"github.com/edgesched/edgesched/placement/simulate"
)

// Growth is how much higher the rates are in [Plan.MoreLoad].
const Growth = 0.3

func (d *design) priceAlternatives(ctx context.Context) error {
	if !d.Alternatives || !d.kept() {
		return nil
	}
	d.report("alternatives", 0, 2)
	grown, err := d.problem.Derive(func(draft *placement.Draft) { draft.Options.Margin.Rate = (1+d.plan.Margin.Rate)*(1+Growth) - 1 })
	if err != nil {
		return nil //nolint:nilerr // A load that takes the problem past a limit is no alternative.
	}
	t, err := d.redesign(ctx, grown)
	if err != nil {
		return err
	}
	d.plan.MoreLoad = &Alternative{}
	if t != nil {
		d.plan.MoreLoad = &Alternative{Holds: true, Bill: billOf(t.State)}
	}
	d.report("alternatives", 1, 2)
	switch {
	case !d.plan.SurviveHost:
		d.plan.Surviving, err = d.priceSpares(ctx)
	case t != nil: // It must survive a host too, or the prices would not compare.
		other := *d.planner
		other.problem = grown
		if d, err = other.newDesign(t, nil); err == nil {
			d.plan.MoreLoad, err = d.priceSpares(ctx)
		}
	}
	return err
}

func (d *design) priceSpares(ctx context.Context) (*Alternative, error) {
	spared, err := d.withSpares(ctx)
	if err != nil {
		return nil, err
	}
	return &Alternative{Holds: spared.fatal == nil, Bill: billOf(spared.state())}, nil
}

// redesign returns a placement of another problem that keeps every SLA, or nil.
func (pl *planner) redesign(ctx context.Context, p *placement.Problem) (*tune.Trial, error) {
	t := tune.Tuner{Rounds: 3, Steps: 3 * briefSteps(p), Judge: simulate.JudgeOptions{Seed: pl.Seed, Effort: cmp.Or(pl.Effort, 1) / 2, Quick: true}}
	t.Worth = func(s *placement.State) bool { return s.Rank().Violations == 0 }
	trial, err := t.Place(ctx, placement.NewState(p))
	if noFit := new(*placement.FitError); errors.As(err, noFit) || err == nil && (trial == nil || !holds(trial)) {
		return nil, nil
	}
	return trial, err
}

// holds takes a latency that is within a few percent of its SLA at its measured value.
func holds(t *tune.Trial) bool {
	return t.Judgment != nil && !slices.ContainsFunc(t.Judgment.Findings, func(f simulate.Finding) bool {
		return f.Verdict.Violated() || f.Verdict == Unknown && (f.Evidence != placement.Simulated || f.Measured > f.SLA)
	})
}

// findSavings frees the fixed settings of the operators of one name at a time, and notes those that cost a tenth of the bill.
func (d *design) findSavings(ctx context.Context) error {
	if !d.kept() || d.plan.Bill.Cost() == 0 || d.spares != nil { // Another design would need other spares.
		return nil
	}
	const mostTried = 3
	names := d.worthFreeing()
	for _, name := range names[:min(len(names), mostTried)] {
		freed, err := d.fixed.Derive(func(draft *placement.Draft) {
			for _, app := range draft.Applications {
				for i := range app.Operators {
					if op := &app.Operators[i]; op.Name == name && op.Pin == "" && app.ReplicaRules == nil {
						free(op)
					}
				}
			}
		})
		if err != nil {
			continue // Operators that are shared under other names would disagree.
		}
		s := placement.NewState(freed)
		for app := range freed.Applications() {
			s.Correct(app, max(d.corrections[freed.Name(app)], 1.05))
		}
		if (search.Placer{Seed: d.Seed, Steps: briefSteps(freed)}).Place(ctx, s) != nil || s.Rank().Violations > 0 || !d.saves(s) {
			continue
		}
		t, err := tune.Tuner{Judge: simulate.JudgeOptions{Seed: d.Seed, Effort: d.Effort, Quick: true}}.Verify(ctx, s)
		if err != nil {
			return err
		}
		if change := d.changedSetting(s.Problem()); change != "" && holds(t) {
			bill := billOf(s)
			d.plan.Savings = append(d.plan.Savings, Advice{Change: change, Power: bill.Power - d.plan.Bill.Power, Cost: bill.Cost() - d.plan.Bill.Cost()})
		}
	}
	return nil
}

func (d *design) saves(s *placement.State) bool {
	return s.Score().Bill <= 0.9*d.plan.Bill.Cost()
}

// worthFreeing names the operators whose fixed settings may be dear, those with the most demand first: the ones with
// batches or several replicas, and the ones that would keep the slowest core that they may use over half busy.
func (d *design) worthFreeing() (names []string) {
	p, demand, open := d.fixed, map[string]float64{}, map[string]bool{}
	for o := range d.problem.OpenOperators() {
		open[o.Operator] = true
	}
	for op := range placement.OperatorID(p.NumOperators()) {
		info := p.Operator(op)
		tight := info.Replicas > 1 || info.Batch.Count > 0
		for host := range p.Topology().Hosts() {
			tight = tight || p.Utilization(op, host) > 0.5 && p.Allows(op, host)
		}
		if _, listed := demand[info.Declared]; tight && !info.Pinned && !open[info.Declared] {
			if demand[info.Declared] += float64(info.CPU); !listed {
				names = append(names, info.Declared)
			}
		}
	}
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(demand[b], demand[a]) })
	return names
}

func free(op *placement.Operator) {
	op.Replicas = placement.AutoReplicas
	if b := op.Batch; b.Count > 0 {
		op.Choices.Count = []int{b.Count, 2 * b.Count, 4 * b.Count, 16 * b.Count}
		op.Choices.Within = []time.Duration{b.Within, max(3*b.Within, 10*time.Millisecond), max(10*b.Within, 100*time.Millisecond)}
	}
}

// changedSetting puts into words the first setting of a problem that is not the design's.
func (d *design) changedSetting(p *placement.Problem) string {
	for open := range p.OpenOperators() {
		if op, _ := d.fixed.Successor(open.Application, open.Operator); settingOf(d.fixed.Operator(op)) != open.Setting {
			return fmt.Sprintf("leave the setting of %s open, for %v instead of %v", open.Operator, open.Setting, settingOf(d.fixed.Operator(op)))
		}
	}
	return ""
}
