package plan

import (
	"context"
	"slices"

	"github.com/edgesched/edgesched/placement"
)

// failureEffort limits the simulations of failures: the applications in one, times
// the number of failures. With 25 failures, one may have 100 applications.
const failureEffort = 2500

func (pl *planner) tryFailures(ctx context.Context) error {
	var losses []func(*placement.Draft)
	for _, host := range pl.plan.Hosts {
		pl.plan.Failures = append(pl.plan.Failures, Failure{Kind: placement.HostQueue, Name: host.Name})
		losses = append(losses, func(d *placement.Draft) { d.RemoveHost(host.Name) })
	}
	for _, link := range pl.plan.Links {
		pl.plan.Failures = append(pl.plan.Failures, Failure{Kind: placement.LaneQueue, Name: link.From + " – " + link.To})
		losses = append(losses, func(d *placement.Draft) { d.Apply(placement.FailLink(link.From, link.To)) })
	}
	return pl.inParallel(ctx, "failures", len(losses), func(i int) error { return pl.tryFailure(ctx, &pl.plan.Failures[i], losses[i]) })
}

func (pl *planner) tryFailure(ctx context.Context, f *Failure, lose func(*placement.Draft)) error {
	w, err := pl.whatIf(noApplication, lose)
	if err != nil {
		return err
	}
	w.mostSimulated = failureEffort / len(pl.plan.Failures)
	s, err := running(w.changed, pl.assignments)
	if err != nil {
		return err
	}
	broken, err := w.broken(ctx, s)
	if err != nil {
		return err
	}
	f.Breaks, f.Unmended = pl.names(broken), pl.names(broken)
	// No placement helps an application that has lost a pinned host, or its way to one.
	if slices.ContainsFunc(broken, func(app placement.ApplicationID) bool { return w.changed.Down(app) == nil }) {
		r, err := w.replace(ctx)
		if err != nil {
			return err
		}
		if r != nil {
			f.Unmended, f.Moves = pl.names(r.broken), r.moves
		}
	}
	f.Simulated = !w.estimated
	return nil
}
