package plan

import (
	"cmp"
	"context"
	"iter"
	"math"
	"slices"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/simulate"
)

// Headroom is found by bisection, for all applications at once: a simulation at one
// rise narrows the bracket of every application whose bracket holds that rise. Rises
// are whole percents.

// A loader returns the design with all rates higher by so many percent, and no margin.
type loader func(rise int) (*placement.State, error)

// A bracket holds the rise at which an application's SLA breaks.
type bracket struct {
	held   int  // the highest rise at which it held; -1 before the first
	broken int  // the lowest at which it did not, or at which a queue is overloaded
	unsure bool // the simulation at broken had too little evidence for either
}

const maxRise = 100 * MaxHeadroom

func (b bracket) holds(rise int) bool { return b.held < rise && rise < b.broken }

// width is on a scale that makes 2% near 0 count like 20% near 90%.
func width(from, to int) float64 { return math.Log(float64(to+10) / float64(from+10)) }

// next returns the rise to try for this bracket, unless it is narrow enough.
func (b bracket) next() (rise int, ok bool) {
	const narrowEnough = 0.04
	switch {
	case b.held < 0:
		rise = 0
	case b.broken > maxRise && width(b.held, b.broken) < 1:
		rise = maxRise
	case width(b.held, b.broken) > narrowEnough:
		rise = max(b.held+1, int(math.Sqrt(float64((b.held+10)*(b.broken+10))))-10)
	}
	return rise, b.holds(rise)
}

// gain is how much a simulation at a rise would narrow the bracket, the wide ones most.
func (b bracket) gain(rise int) float64 {
	if !b.holds(rise) {
		return 0
	}
	if b.held < 0 && rise == 0 {
		return math.MaxFloat32
	}
	return width(b.held, rise) * width(rise, b.broken)
}

func (d *design) findHeadroom(ctx context.Context) error {
	// A pin that no longer fits would take its application down, and its load away.
	loose, err := d.state().Problem().WithoutMargin().Derive(func(draft *placement.Draft) {
		for _, app := range draft.Applications {
			for i := range app.Operators {
				app.Operators[i].Pin = ""
			}
			for i := range app.ReplicaRules {
				app.ReplicaRules[i].Pin = ""
			}
		}
	})
	if err != nil {
		return err
	}
	atRise := func(rise int) (*placement.State, error) {
		p, err := loose.Apply(placement.ScaleRates("", 1+float64(rise)/100))
		if err != nil {
			return nil, err
		}
		return carry(p, d.assignments).Failover()
	}
	s, err := atRise(0)
	if err != nil {
		return err
	}
	brackets := make([]bracket, len(d.plan.Applications))
	for id, app := range d.plan.Applications {
		b := bracket{held: -1}
		if app.Verdict == Held {
			b.held = 0
		}
		// An SLA that is missed may be so only within the margin.
		if app.Verdict == Held || app.Verdict == Missed && d.plan.Margin != (placement.Margin{}) {
			overload := 1/busiest(s.Queues(placement.ApplicationID(id)), false).Utilization - 1
			b.broken = int(math.Ceil(min(100*overload-1e-6, maxRise+1)))
		}
		brackets[id] = b
	}
	// A few simulations at a time keep the cores busy. Their number must not depend on the cores.
	const atOnce, rounds = 2, 14
	for round := range rounds {
		d.report("headroom", round, rounds)
		if err := d.narrow(ctx, atRise, brackets, bestRises(brackets, atOnce)); err != nil {
			return err
		}
	}
	return d.recordHeadroom(ctx, atRise, brackets)
}

// bestRises picks up to n rises that together narrow the brackets most.
func bestRises(brackets []bracket, n int) (rises []int) {
	open := slices.Clone(brackets)
	for range n {
		best, most := -1, 0.0
		for _, b := range open {
			rise, ok := b.next()
			if !ok {
				continue
			}
			gain := 0.0
			for _, other := range open {
				gain += other.gain(rise)
			}
			if gain > most {
				best, most = rise, gain
			}
		}
		if best < 0 {
			break
		}
		rises, open = append(rises, best), slices.DeleteFunc(open, func(b bracket) bool { return b.holds(best) })
	}
	slices.Sort(rises)
	return rises
}

// narrow simulates at each of some rises, which ascend.
func (d *design) narrow(ctx context.Context, atRise loader, brackets []bracket, rises []int) error {
	findings := make([][]simulate.Finding, len(rises))
	err := d.inParallel(ctx, "", len(rises), func(i int) error {
		var apps []placement.ApplicationID
		for id, b := range brackets {
			if b.holds(rises[i]) {
				apps = append(apps, placement.ApplicationID(id))
			}
		}
		s, err := atRise(rises[i])
		if err != nil {
			return nil //nolint:nilerr // A load past the limits of a problem tells nothing.
		}
		const share = 0.4 // of a quick simulation's effort
		j, err := simulate.Judge(ctx, s, &simulate.JudgeOptions{Seed: d.Seed, Effort: share * cmp.Or(d.Effort, 1), Quick: true, Applications: apps})
		if err == nil {
			findings[i] = j.Findings
		}
		return err
	})
	for i, rise := range rises {
		for app := range brackets {
			switch b := &brackets[app]; {
			case !b.holds(rise): // It was not asked about, or broke at a lower one.
			case findings[i] == nil:
				b.broken, b.unsure = rise, true
			case findings[i][app].Verdict == Held:
				b.held = rise
			default:
				f := findings[i][app]
				b.broken, b.unsure = rise, f.Verdict == Unknown && f.Evidence != placement.Simulated && f.Latency <= f.SLA
			}
		}
	}
	return err
}

func (d *design) recordHeadroom(ctx context.Context, atRise loader, brackets []bracket) error {
	breaking := map[int][]placement.ApplicationID{}
	var rises []int
	for id, b := range brackets {
		if b.held < 0 || b.unsure && b.held == 0 {
			continue
		}
		d.plan.Applications[id].Headroom = &Headroom{Share: float64(b.held) / 100}
		if b.broken > maxRise || b.unsure {
			continue
		}
		if breaking[b.broken] == nil {
			rises = append(rises, b.broken)
		}
		breaking[b.broken] = append(breaking[b.broken], placement.ApplicationID(id))
	}
	return d.inParallel(ctx, "", len(rises), func(i int) error {
		s, err := atRise(rises[i])
		if err != nil {
			return err
		}
		for _, app := range breaking[rises[i]] {
			h := d.plan.Applications[app].Headroom
			h.Breaks, h.Queue = float64(rises[i])/100, givesWay(s, app)
		}
		return nil
	})
}

// givesWay returns an overloaded queue of the application or, failing that, the
// busiest queue on the way into the operator that events wait longest for.
func givesWay(s *placement.State, app placement.ApplicationID) placement.Queue {
	if q := busiest(s.Queues(app), true); q.Utilization >= 1 {
		return q
	}
	op := slices.MaxFunc(slices.Collect(s.Problem().Operators(app)), func(a, b placement.OperatorID) int {
		return cmp.Compare(s.Explain(a).Waiting, s.Explain(b).Waiting)
	})
	return busiest(s.QueuesAt(op), true)
}

// busiest returns the queue that is nearest to being overloaded. One that only the estimate finds crowded may be left out.
func busiest(queues iter.Seq[placement.Queue], crowdedToo bool) (most placement.Queue) {
	for q := range queues {
		if q.Utilization > most.Utilization && (crowdedToo || !q.Crowded) {
			most = q
		}
	}
	return most
}
