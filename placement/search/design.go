package search

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/topology"
)

// Settings are chosen by descent: one parameter at a time takes its best value. A value is judged by the
// search that there is, run briefly on the problem with that value. The better values get longer runs.

// A design is the best placement found for some settings.
type design struct {
	base     *placement.State // with those settings, and with only what is placed for good
	found    *solution        // nil if nothing fits
	headroom float64          // 0 until it is needed
}

// A designer chooses settings.
type designer struct {
	goal
	// solve searches a problem with a share of the usual effort, from a placement under other settings, if any.
	solve func(base *placement.State, near []placement.Assignment, share float64) *solution
	// mending keeps a setting unless another keeps more SLAs, or comes far nearer to them.
	mending bool
	// keepsTies does not tell designs with the same bill apart.
	keepsTies bool
}

// The shares of a whole search that a value gets. After each run, a quarter of the values go on.
var designShares = []float64{0.004, 0.02, 0.1}

// choose returns the best design that it finds by changing the settings of some operators.
func (d designer) choose(ctx context.Context, best *design, open []placement.OpenOperator) (*design, error) {
	p := best.base.Problem()
	together, values := parameters(p, open, len(open) > mostApart), 0
	for _, r := range together {
		values += len(r.values)
	}
	if values > mostValues {
		return nil, fmt.Errorf("search: the operators' choices make %d settings to try; the limit is %d", values, mostValues)
	}
	best = d.descend(ctx, best, joined(together))
	if len(together) < len(open) {
		// Those that went together may each do better alone, but a large problem can afford that only for the late.
		const mostAlone = 12
		if len(open) > mostAlone {
			open = lateOnes(best.found, open)
		}
		alone, solve := parameters(p, open[:min(len(open), mostAlone)], false), d.solve
		// One of many changes little, so they share the effort that they had together, and part only for a gain.
		d.keepsTies = true
		d.solve = func(base *placement.State, near []placement.Assignment, share float64) *solution {
			return solve(base, near, share/float64(len(alone)))
		}
		best = d.descend(ctx, best, alone)
	}
	return best, nil
}

// lateOnes returns those of some open operators that bear on a missed SLA, or all if nothing fits.
func lateOnes(found *solution, open []placement.OpenOperator) []placement.OpenOperator {
	if found == nil {
		return open
	}
	p := found.state.Problem()
	return slices.DeleteFunc(slices.Clone(open), func(o placement.OpenOperator) bool {
		op, _ := p.Successor(o.Application, o.Operator)
		if info := p.Operator(op); info.Shared == "" {
			return found.state.Latency(info.Application) <= p.SLA(info.Application)
		}
		return found.grade.Violations == 0
	})
}

func (d designer) descend(ctx context.Context, best *design, parameters []parameter) *design {
	const mostPasses = 3
	for i, unchanged := 0, 0; unchanged < len(parameters) && i < mostPasses*len(parameters) && ctx.Err() == nil; i++ {
		if next := d.bestValue(ctx, best, &parameters[i%len(parameters)]); next != nil && d.improves(next, best) {
			best, unchanged = next, 0
		}
		unchanged++
	}
	return best
}

func (d designer) bestValue(ctx context.Context, from *design, r *parameter) *design {
	var near []placement.Assignment
	if from.found != nil {
		near = from.found.state.Assignments()
	}
	// Each design holds a whole problem, so those that cannot go on are dropped at once.
	var field []*design
	enter := func(c *design, start []placement.Assignment, share float64, entrants int) {
		c.found, c.headroom = d.betterOf(c.found, d.solve(c.base, start, share)), 0
		field = append(field, c)
		slices.SortStableFunc(field, d.compare)
		field = slices.Delete(field, min(len(field), max(3, (entrants+3)/4)), len(field))
	}
	for _, value := range r.values {
		if base := from.base.Clone(); ctx.Err() == nil && base.Apply(r.changes(value)...) == nil && beyondHelp(base.Problem()) <= beyondHelp(from.base.Problem()) {
			enter(&design{base: base}, near, designShares[0], len(r.values))
		}
	}
	for _, share := range designShares[1:] {
		entrants := field
		field = nil
		for _, c := range entrants {
			start := near
			if c.found != nil {
				start = c.found.state.Assignments()
			}
			enter(c, start, share, len(entrants))
		}
	}
	if len(field) == 0 {
		return nil
	}
	return field[0]
}

// beyondHelp counts the applications whose SLAs no placement could keep.
func beyondHelp(p *placement.Problem) (n int) {
	for app := range p.Applications() {
		if p.Down(app) != nil || p.Holding(app) > p.SLA(app) {
			n++
		}
	}
	return n
}

func (d designer) improves(next, best *design) bool {
	if d.mending && next.found != nil && best.found != nil {
		a, b := next.found.grade, best.found.grade
		// Half the misses are a gain too: estimates that are corrected for one setting may be too cautious for another.
		return cmp.Or(a.Endless-b.Endless, a.Violations-b.Violations, 2*a.Misses-b.Misses) < 0
	}
	return d.compare(next, best) < 0
}

// compare is negative if a is the better. Equal bills go to the design with more headroom, and then with less traffic.
func (d designer) compare(a, b *design) int {
	switch {
	case a.found == nil && b.found == nil:
		return 0
	case a.found == nil || b.found == nil:
		if a.found == nil {
			return 1
		}
		return -1
	}
	first, second := a.found.grade, b.found.grade
	if math.Abs(cost(a.found.state)-cost(b.found.state)) <= 1e-7*cost(a.found.state) {
		second.Expense = first.Expense
	}
	switch {
	case d.better(first, second):
		return -1
	case d.better(second, first):
		return 1
	case d.keepsTies:
		return 0
	}
	const noticeable = 1.03
	if more := a.estimateHeadroom() / b.estimateHeadroom(); more > noticeable || more < 1/noticeable {
		return cmp.Compare(1, more)
	}
	return cmp.Or(cmp.Compare(traffic(a.found.state), traffic(b.found.state)), a.base.Problem().NumOperators()-b.base.Problem().NumOperators(),
		cmp.Compare(a.found.grade.Expense, b.found.grade.Expense))
}

// cost returns the bill or, where there is none, the watts.
func cost(s *placement.State) float64 {
	if p := s.Problem(); p.Billed() && p.Options().Electricity == 0 {
		return float64(s.Rent() + s.Fees())
	}
	return float64(s.Expense())
}

// estimateHeadroom returns the highest multiple of the declared rates at which no further SLA breaks.
func (c *design) estimateHeadroom() float64 {
	if c.headroom == 0 {
		low, high := 0.25, 16.0
		for range 9 {
			factor, s := math.Sqrt(low*high), c.found.state.Clone()
			if s.Apply(placement.ScaleRates("", factor)) == nil && s.Rank().Violations <= c.found.grade.Violations {
				low = factor
			} else {
				high = factor
			}
		}
		c.headroom = low
	}
	return c.headroom
}

// traffic returns the whole kbit/s on all lanes together.
func traffic(s *placement.State) float64 {
	top, sum := s.Problem().Topology(), 0.0
	for lane := range topology.LaneID(top.NumLanes()) {
		sum += s.LaneUtilization(lane) * float64(top.Lane(lane).Bandwidth)
	}
	return math.Round(sum / 1000)
}

// design is Place for a state with open operators.
func (pl Placer) design(ctx context.Context, s *placement.State, open []placement.OpenOperator) (*solution, error) {
	solve := func(base *placement.State, near []placement.Assignment, share float64) *solution {
		a := pl.newAnnealer(base)
		found, _ := a.placeNear(ctx, near, 1+int(share*float64(pl.steps(a.space)+leastSteps)))
		return found
	}
	// The first of each list is a value like any other, but a long search for it must never have done better.
	d, first := designer{goal: newGoal(s.Problem(), pl.ViolationPrice), solve: solve}, &design{base: s.Clone()}
	var asIs []placement.Change
	for _, o := range open {
		asIs = append(asIs, placement.Configure(o.Application, o.Operator, o.Setting))
	}
	if err := first.base.Apply(asIs...); err != nil {
		return nil, err
	}
	first.found = solve(first.base, nil, designShares[len(designShares)-1])
	best, err := d.choose(ctx, first, open)
	if err != nil {
		return nil, err
	}
	var noFit error
	finalists := slices.Compact([]*design{best, first})
	for _, c := range finalists {
		a := pl.newAnnealer(c.base)
		const farBehind = 1.5
		if c != best && best.found != nil && best.found.grade.Violations == 0 && (c.found == nil || c.found.grade.Overloaded > 0 || cost(c.found.state) > farBehind*cost(best.found.state)) {
			continue
		}
		found, err := a.place(ctx, pl.steps(a.space))
		c.found, c.headroom, noFit = d.betterOf(c.found, found), 0, err
	}
	if winner := slices.MinFunc(finalists, d.compare); winner.found != nil {
		return winner.found, nil
	}
	return nil, noFit
}
