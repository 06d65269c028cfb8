package agent

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/edgesched/edgesched/prioritize/agent/internal/folder"
	"github.com/edgesched/edgesched/prioritize/agent/internal/ledger"
	"github.com/edgesched/edgesched/prioritize/agent/internal/retry"
)

// reconcile brings the files up to date with a scan.
func (d *dispatcher) reconcile(l *folder.Listing) {
	d.scans++
	d.unfinished, d.stuck = slices.DeleteFunc(slices.Clone(l.Transient), func(name string) bool { return !folder.IsUnfinished(name) }), nil
	// While the link fails, files take turns to try it, lest a few bad ones pass for an outage.
	othersFirst := d.link.Count > 0 && d.count[queued] > 0
	var settled []*file
	for _, e := range l.Files {
		f := d.files[e.Name]
		if f == nil {
			if f = d.admit(e, l.End); f == nil {
				d.unfinished = append(d.unfinished, e.Name)
				continue
			}
		}
		f.lastSeen = d.scans
		if err := f.heldUp(); err != nil && d.stuck == nil && f.trouble.failures.Lasted(d.opts.Patience) {
			d.stuck = fmt.Errorf("%q: %w", f.Name, err)
		}
		switch {
		case f.phase.isWorkedOn() || f.phase == abandoned:
		case (f.phase == kept || f.phase == gone) && !l.Start.After(f.since):
			// The scan may have seen it in mid-removal.
		case f.Stamp != e.Stamp || f.phase == gone:
			d.restamp(f, e.Stamp)
			d.unsettle(f)
		case f.phase == settling && l.Start.Sub(f.since) >= d.settleTime(f):
			settled = append(settled, f)
		case f.phase == resting && !othersFirst && f.trouble.failures.Due():
			d.wake(f)
		case f.phase == kept && f.trouble != nil && f.trouble.failures.Due():
			d.queueReview(f, removing)
		}
	}
	slices.SortFunc(settled, func(a, b *file) int { return folder.Compare(a.Name, b.Name) })
	for _, f := range settled {
		if last, found := d.standingDelivery(f); found && last.MayBe(f.Stamp) && !f.isBegun() {
			d.queueReview(f, comparing)
		} else {
			d.number(f)
		}
	}
	d.forgetMissing(l)
	d.findLost()
	d.noteSkipped(l)
	d.noteUnreadable(l)
	d.releaseMarkers()
	if len(l.Unreadable) == 0 {
		d.abandonUnmatched()
	}
}

func (d *dispatcher) lastDeliveryOf(f *file) (ledger.Delivery, bool) {
	last, found, err := d.ledger.Last(f.Name)
	d.abortOn(err)
	return last, found
}

// standingDelivery returns a delivery that may spare a file its upload. An operator's
// output does so only for as long as that operator is asked for.
func (d *dispatcher) standingDelivery(f *file) (ledger.Delivery, bool) {
	last, found := d.lastDeliveryOf(f)
	isAmiss := slices.ContainsFunc(d.findings[f.Name], func(f finding) bool { return !f.Earlier && !errors.Is(f.cause, ErrArchived) })
	return last, found && !isAmiss && (last.Operator == "" || last.Operator == d.operatorType())
}

// admit starts to track a file. It returns nil for one that is left to the next run.
func (d *dispatcher) admit(e folder.Entry, now time.Time) *file {
	// A drain must end beside a busy instrument, yet follow a file that is renamed.
	if d.isDraining() && len(d.unreadable) == 0 && e.Modified().After(d.drainStart) {
		return nil
	}
	f := &file{Entry: e, phase: settling, since: now, changed: e.LastChange(now), firstSeen: d.scans, urgent: d.urgent.Match(e.Name), isMarker: d.folder.Wanted.Match(e.Name)}
	d.files[e.Name] = f
	d.tally(f, +1)
	if last, found := d.standingDelivery(f); found && last.IsUntouched(f.Stamp) && !d.opts.Verify {
		d.totals.Earlier++
		d.afterDelivery(f, last.Exact)
	} else {
		d.resume(f)
	}
	return f
}

func (d *dispatcher) settleTime(f *file) time.Duration {
	if f.Size == 0 && !d.isDraining() {
		return 10 * d.opts.Settle // It is probably a placeholder.
	}
	return d.opts.Settle
}

// unsettle starts afresh with a file that has changed.
func (d *dispatcher) unsettle(f *file) {
	if f.phase >= delivered {
		f.firstSeen = d.scans
	}
	d.abandonUpload(f)
	d.withdraw(f)
	d.move(f, settling)
	f.since, f.changed, f.confirmed = time.Now(), time.Now(), time.Time{}
	f.progress, f.repeat = nil, false
	t := f.troubled()
	*t = trouble{changingSince: cmp.Or(t.changingSince, f.since), warnedOfChanges: t.warnedOfChanges}
	switch lasted := f.since.Sub(t.changingSince); {
	case lasted < d.opts.Patience:
	case d.isDraining():
		t.failures.Err = errKeepsChanging
		d.move(f, abandoned)
	case !t.warnedOfChanges:
		t.warnedOfChanges = true
		d.opts.Logger.Warn("a file keeps changing, and is not sent until that stops", "file", f.Name, "for", lasted.Round(time.Second))
	}
}

// wasOnlyTouched reports whether a file has the size and time of its last delivery,
// as when a cleaning job links it elsewhere before deleting it.
func (d *dispatcher) wasOnlyTouched(f *file) bool {
	last, found := d.lastDeliveryOf(f)
	return (f.phase == settling || f.repeat) && found && last.Size == f.Size && last.Modified().Equal(f.Modified())
}

func (d *dispatcher) forgetMissing(l *folder.Listing) {
	d.hidden = 0
	for name, f := range d.files {
		if f.lastSeen == d.scans || f.phase.isWorkedOn() {
			continue
		}
		if l.Hides(name) {
			if f.phase == settling || f.phase == resting {
				d.hidden++
			}
			continue
		}
		if f.phase < delivered && !d.wasOnlyTouched(f) {
			d.totals.Vanished++
			d.opts.Logger.Warn("a file vanished before it was delivered", "file", name)
			if f.index != 0 || l.Start.Sub(f.changed) >= d.settleTime(f) {
				d.lost[name] = f
			}
		}
		d.abandonUpload(f)
		d.withdraw(f)
		d.tally(f, -1)
		delete(d.files, name)
	}
}

// findLost forgets the lost files that are back, or were only renamed.
func (d *dispatcher) findLost() {
	if len(d.lost) == 0 {
		return
	}
	byStamp := map[folder.Stamp]*file{}
	for _, f := range d.lost {
		byStamp[f.Renamed()] = f
	}
	for name, f := range d.files {
		delete(d.lost, name)
		if old := byStamp[f.Renamed()]; old != nil {
			f.firstSeen = min(f.firstSeen, old.firstSeen) // A marker that waited for it still does.
			delete(d.lost, old.Name)
		}
	}
}

// noteSkipped logs what a scan had to pass over, once.
func (d *dispatcher) noteSkipped(l *folder.Listing) {
	d.totals.Unmatched, d.totals.Skipped = l.Unmatched, len(l.Transient)+len(l.Special)
	if d.scans == 1 && len(l.Files) == 0 && l.Unmatched > 0 && len(d.opts.Include) > 0 {
		d.opts.Logger.Warn("no file matches the patterns; write them like *.png", "patterns", d.opts.Include, "files", l.Unmatched)
	}
	skipped := map[string]bool{}
	for _, name := range l.Special {
		if skipped[name] = true; !d.skipped[name] {
			d.opts.Logger.Warn("skipping a link, a special file or a gateway's store", "file", name)
		}
	}
	for _, name := range l.Transient {
		if skipped[name] = true; !d.skipped[name] {
			d.opts.Logger.Debug("skipping a hidden or temporary name that no pattern asks for", "file", name)
		}
	}
	for _, name := range l.Empty {
		counts, isKnown := d.skipped[name]
		if !isKnown { // A folder whose files were delivered and removed is not skipped.
			wasUsed, err := d.ledger.HasBelow(name)
			d.abortOn(err)
			if counts = !wasUsed; counts {
				d.opts.Logger.Debug("skipping an empty folder", "file", name)
			}
		}
		if skipped[name] = counts; counts {
			d.totals.Skipped++
		}
	}
	d.skipped = skipped
}

func (d *dispatcher) noteUnreadable(l *folder.Listing) {
	d.longestUnreadable = nil
	for name := range d.unreadable {
		if l.Unreadable[name] == nil {
			d.opts.Logger.Info("readable again", "path", name)
			delete(d.unreadable, name)
		}
	}
	for name, err := range l.Unreadable {
		if d.unreadable[name] == nil {
			d.opts.Logger.Warn("cannot read; will keep trying", "path", name, "error", err)
			d.unreadable[name] = &retry.Failures{}
		}
		s := d.unreadable[name]
		if s.Add(err, 0, 0); d.longestUnreadable == nil || s.First.Before(d.longestUnreadable.First) {
			d.longestUnreadable = s
		}
	}
}
