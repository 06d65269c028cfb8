package plan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/internal/tune"
	"github.com/edgesched/edgesched/placement/search"
	"github.com/edgesched/edgesched/placement/simulate"
)

// Options say how to plan. The zero value, like nil, is the default.
type Options struct {
	Seed uint64
	// Placer is the one that [Make] uses. Nil means that it places as package verified does.
	// Whichever it is, its placement is judged by simulation.
	Placer placement.Placer
	// Effort multiplies how long a simulation may go on while a verdict is in doubt. Zero means 1.
	Effort float64
	// Alternatives also prices the designs that bear more load, and that survive a host.
	Alternatives bool
	// Progress, if not nil, is told how the work goes, by one goroutine at a time.
	Progress func(Progress)

	_ struct{}
}

// Progress says that so many steps of a stage are done. A stage may end early.
type Progress struct {
	Stage       string // "placing", "simulating", "spares", "headroom", "failures", "advice" or "alternatives"
	Done, Total int

	_ struct{}
}

// A planner makes one plan.
type planner struct {
	Options
	problem *placement.Problem // as it was given, under a queueing model
	plan    *Plan
}

// Make places a problem and plans it. It chooses the replicas and batches that are open. A missed SLA is a
// result; an operator that fits nowhere is a [placement.FitError]. If ctx ends, Make soon returns its error.
func Make(ctx context.Context, p *placement.Problem, options *Options) (*Plan, error) {
	pl, err := newPlanner(p, options)
	if err != nil {
		return nil, err
	}
	d, err := pl.place(ctx, pl.problem)
	if err == nil && pl.plan.SurviveHost {
		d, err = pl.cheapestToSurvive(ctx, d)
	}
	if err != nil {
		return nil, err
	}
	return pl.finish(ctx, d)
}

func (pl *planner) place(ctx context.Context, p *placement.Problem) (*design, error) {
	pl.report("placing", 0, 1)
	s := placement.NewState(p)
	if pl.Placer == nil {
		return pl.newDesign(pl.tuner("placing").Place(ctx, s))
	}
	if err := pl.Placer.Place(ctx, s); err != nil {
		return nil, err
	}
	if _, err := s.Result(); err != nil {
		return nil, err
	}
	return pl.newDesign(pl.tuner("simulating").Verify(ctx, s))
}

// Check plans a saved placement as it is, for a problem that may have changed since. What is gone
// from the problem is left out, with a note. A replica that is new, or whose host is gone, leaves
// its share to the others, and an application with an operator that has none left is [Down].
func Check(ctx context.Context, p *placement.Problem, saved []placement.Assignment, options *Options) (*Plan, error) {
	return planSaved(ctx, p, saved, options, func(pl *planner) (*tune.Trial, error) {
		s, err := running(pl.problem, saved)
		if err != nil {
			return nil, err
		}
		pl.note("without a host, so that the other replicas take over", unplaced(s))
		return pl.tuner("simulating").Verify(ctx, s)
	})
}

// Revise places a problem that may have changed with as few moves from a saved placement as keep
// the SLAs, and plans the outcome. It changes a setting only where moves are not enough.
func Revise(ctx context.Context, p *placement.Problem, saved []placement.Assignment, options *Options) (*Plan, error) {
	return planSaved(ctx, p, saved, options, func(pl *planner) (*tune.Trial, error) {
		pl.report("placing", 0, 1)
		t, err := pl.tuner("placing").Replace(ctx, placement.NewState(pl.problem), saved, search.ReplaceOptions{ChooseSettings: true})
		if err != nil {
			return nil, err
		}
		if pl.plan.Moves = t.Moves; len(t.Moves) == 0 {
			pl.plan.Notes = append(pl.plan.Notes, "no operator of the saved placement moves")
		}
		return t, nil
	})
}

func planSaved(ctx context.Context, p *placement.Problem, saved []placement.Assignment, options *Options, try func(*planner) (*tune.Trial, error)) (*Plan, error) {
	pl, err := newPlanner(p, options)
	if err != nil {
		return nil, err
	}
	if err := pl.noteChanges(saved); err != nil {
		return nil, err
	}
	d, err := pl.newDesign(try(pl))
	if err == nil && pl.plan.SurviveHost {
		d, err = d.withSpares(ctx)
	}
	if err != nil {
		return nil, err
	}
	pl.noteSettings(saved, d)
	return pl.finish(ctx, d)
}

func newPlanner(p *placement.Problem, options *Options) (*planner, error) {
	if p == nil {
		return nil, errors.New("plan: the problem is nil")
	}
	pl := &planner{Options: *cmp.Or(options, &Options{})}
	if !(pl.Effort >= 0 && pl.Effort <= 1e6) {
		return nil, fmt.Errorf("plan: the effort is %v; it must be from 0 to a million", pl.Effort)
	}
	pl.plan = &Plan{Network: p.Topology().Spec(), Margin: p.Options().Margin, SurviveHost: p.Options().SurviveHost}
	var err error
	pl.problem, err = p.Derive(func(d *placement.Draft) {
		d.Options.SurviveHost = false // The plan sees to that, and placers would only note that they do not.
		if _, queues := p.Options().Latency.(latency.QueueModel); !queues {
			d.Options.Latency = latency.Queueing{}
		}
		for app := range p.Applications() { // Headroom counts from the rates that are in force.
			d.Apply(placement.Deploy(p.Application(app)))
		}
	})
	if err != nil {
		return nil, err
	}
	for app := range p.Applications() {
		if own, _ := pl.problem.FindApplication(p.Name(app)); p.Down(app) == nil && pl.problem.Down(own) != nil {
			// Deriving gives up what has no host at all, but a plan must refuse it.
			return nil, cmp.Or(placement.StormLA{}.Place(context.Background(), placement.NewState(p)), pl.problem.Down(own))
		}
	}
	return pl, nil
}

// finish plans a design.
func (pl *planner) finish(ctx context.Context, d *design) (*Plan, error) {
	d.describe(pl.plan)
	for _, stage := range []func(context.Context) error{d.findHeadroom, d.tryFailures, d.advise, d.findSavings, d.priceAlternatives} {
		if err := stage(ctx); err != nil {
			return nil, err
		}
	}
	// A placer whose time is up returns its best so far, which is no plan to rely on.
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return pl.plan, nil
}

func (pl *planner) tuner(stage string) tune.Tuner {
	return tune.Tuner{
		Judge:   simulate.JudgeOptions{Seed: pl.Seed, Effort: pl.Effort},
		Observe: func(round, rounds int, _ bool, _ int) { pl.report(stage, round-1, rounds) },
	}
}

func (pl *planner) report(stage string, done, total int) {
	if pl.Progress != nil {
		pl.Progress(Progress{Stage: stage, Done: done, Total: total})
	}
}

// noteChanges says what of a saved placement no longer applies. An operator that is
// saved twice is an error, since either host may be meant.
func (pl *planner) noteChanges(saved []placement.Assignment) error {
	p, seen := pl.problem.Carry(saved).Problem(), map[[2]string]bool{}
	var gone, repinned []string
	for _, a := range saved {
		name, key := a.Application+"/"+a.Operator, [2]string{a.Application, a.Operator}
		if seen[key] {
			return fmt.Errorf("the saved placement assigns %s twice", name)
		}
		seen[key] = true
		if op, found := p.Successor(a.Application, a.Operator); !found {
			gone = append(gone, name)
		} else if info := p.Operator(op); info.Pinned && p.Topology().Host(info.Pin).Name != a.Host {
			repinned = append(repinned, name)
		}
	}
	pl.note("left out of the saved placement, as no longer in the scenario", gone)
	pl.note("now pinned to another host than the saved one", repinned)
	return nil
}

// noteSettings names the operators whose settings are not the saved ones.
func (pl *planner) noteSettings(saved []placement.Assignment, d *design) {
	var changed []string
	for _, a := range saved {
		if op, found := d.fixed.Successor(a.Application, a.Operator); found && a.Setting != (placement.Setting{}) {
			if info := d.fixed.Operator(op); settingOf(info) != a.Setting {
				changed = append(changed, fmt.Sprintf("%s/%s has %v, not %v", a.Application, info.Declared, settingOf(info), a.Setting))
			}
		}
	}
	pl.note("changed from the saved placement", slices.Compact(changed))
}

func (pl *planner) note(what string, names []string) {
	if len(names) == 1 {
		pl.plan.Notes = append(pl.plan.Notes, what+": "+names[0])
	} else if len(names) > 1 {
		pl.plan.Notes = append(pl.plan.Notes, fmt.Sprintf("%s: %s and %d more", what, names[0], len(names)-1))
	}
}
