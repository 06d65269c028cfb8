// Package control has controllers for [simulate.Play].
package control

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/search"
	"github.com/edgesched/edgesched/placement/simulate"
)

// A Replacer moves operators when that pays. The zero value is ready to use. It keeps no state,
// changes no operator's setting, and foresees waiting only if the problem has a queueing model.
//
// It acts at once if an operator has no host or does not fit its own, or if more SLAs break than
// in the step before, and every half minute while an SLA lacks the margin. A move must gain more
// time within SLAs than it loses: in its pause, while its backlog drains, and in the applications
// that wait behind that backlog. So it sits out a miss that would take longer to mend than to pass.
//
// At the end of each calm minute it looks for power to save, as by switching hosts off again. A
// saving must keep the margin, and be worth the mean power of an application for each minute
// that it breaks an SLA. After making the same move three times, it waits for a longer calm.
//
// If there is no room for all, it gives up the margin, and then the operators
// that have no host and fit on none. It tries those again after the next step.
type Replacer struct {
	// Placer searches for room and for savings. Zero Steps means 400 for each operator, and at least 10,000.
	Placer search.Placer

	_ struct{}
}

// How often a Replacer looks for something to do that is not urgent.
const mendEvery, saveEvery = 30 * time.Second, time.Minute

// Control implements [simulate.Controller].
func (c Replacer) Control(ctx context.Context, seen simulate.Observation) ([]placement.Assignment, error) {
	past := history(append(slices.Clip(seen.Earlier), cmp.Or(seen.Measured, &simulate.Result{})))
	now := newForecast(seen.Problem, seen.Assignments, past)
	if now.present.Check() != nil {
		return c.repair(ctx, now)
	}
	if past.worsened() || past.due(mendEvery) && slices.ContainsFunc(now.running, now.lacksMargin) {
		if mended, err := newObjective(now).best(ctx, seen.Assignments); mended != nil || err != nil {
			return mended, err
		}
	}
	if past.due(saveEvery) && past.calm(seen.Problem) {
		return c.save(ctx, now)
	}
	return nil, nil
}
