package agent

import (
	"slices"
	"time"

	"github.com/edgesched/edgesched/prioritize/agent/internal/folder"
)

// reconcile brings the files up to date with a scan.
func (d *dispatcher) reconcile(l *folder.Listing) {
	d.scans++
	// While the link fails, files take turns to try it, lest a few bad ones pass for an outage.
	othersFirst := d.link.count > 0 && d.count[queued] > 0
	var settled []*file
	for _, e := range l.Files {
		f := d.files[e.Name]
		if f == nil {
			if f = d.admit(e, l.End); f == nil {
				continue
			}
		}
		f.lastSeen = d.scans
		switch {
		case f.phase == processing || f.phase == uploading || f.phase == abandoned:
			// A worker notices for itself if its file changes.
		case f.Stamp != e.Stamp:
			f.Stamp = e.Stamp
			d.unsettle(f)
		case f.phase == settling && l.Start.Sub(f.since) >= d.settleTime(f):
			settled = append(settled, f)
		case f.phase == resting && !othersFirst && f.trouble.failures.due():
			d.wake(f)
		}
	}
	slices.SortFunc(settled, func(a, b *file) int { return folder.Compare(a.Name, b.Name) })
	for _, f := range settled {
		d.lastIndex++
		f.index, f.traced = d.lastIndex, false
		d.enqueue(f)
	}
	d.forgetMissing(l)
	d.noteOddities(l)
}

// admit starts to track a file. It returns nil for one that is left to the next run.
func (d *dispatcher) admit(e folder.Entry, now time.Time) *file {
	// A drain must end beside a busy instrument, yet follow a file that is renamed.
	if d.isDraining() && len(d.unreadable) == 0 && e.Modified > d.drainStart.UnixNano() {
		return nil
	}
	f := &file{Entry: e, phase: settling, since: now}
	d.files[e.Name] = f
	d.count[settling]++
	found, err := d.ledger.Has(e)
	d.check(err)
	if found {
		d.move(f, delivered)
		d.totals.Earlier++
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
	d.withdraw(f)
	d.move(f, settling)
	f.since = time.Now()
	if !d.isDraining() {
		f.trouble = nil
		return
	}
	t := f.troubled()
	if t.changingSince.IsZero() {
		t.changingSince = f.since
	}
	*t = trouble{changingSince: t.changingSince}
	if f.since.Sub(t.changingSince) >= d.opts.Patience {
		t.failures.last = errKeepsChanging
		d.move(f, abandoned)
	}
}

func (d *dispatcher) forgetMissing(l *folder.Listing) {
	d.hidden = 0
	for name, f := range d.files {
		if f.lastSeen == d.scans || f.phase == processing || f.phase == uploading {
			continue
		}
		if l.Hides(name) {
			if f.phase == settling || f.phase == resting {
				d.hidden++
			}
			continue
		}
		if f.phase != delivered {
			d.totals.Vanished++
			d.opts.Logger.Warn("a file vanished before it was delivered", "file", name)
		}
		d.withdraw(f)
		d.count[f.phase]--
		delete(d.files, name)
	}
}

// noteOddities logs what a scan had to pass over, once.
func (d *dispatcher) noteOddities(l *folder.Listing) {
	d.totals.Unmatched = l.Unmatched
	if d.scans == 1 && len(l.Files) == 0 && l.Unmatched > 0 {
		d.opts.Logger.Warn("no file matches the patterns; write them like *.png", "patterns", d.opts.Include, "files", l.Unmatched)
	}
	special := map[string]bool{}
	for _, name := range l.Special {
		if special[name] = true; !d.special[name] {
			d.opts.Logger.Warn("skipping a link, a special file or a gateway's store", "file", name)
		}
	}
	d.special = special

	for name := range d.unreadable {
		if l.Unreadable[name] == nil {
			d.opts.Logger.Info("readable again", "path", name)
			delete(d.unreadable, name)
		}
	}
	for name, err := range l.Unreadable {
		if d.unreadable[name] == nil {
			d.opts.Logger.Warn("cannot read; will keep trying", "path", name, "error", err)
			d.unreadable[name] = &streak{}
		}
		d.unreadable[name].add(err, 0)
	}
}
