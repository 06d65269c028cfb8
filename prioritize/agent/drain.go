package agent

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/edgesched/edgesched/prioritize/agent/internal/folder"
	"github.com/edgesched/edgesched/prioritize/agent/internal/retry"
)

var (
	errKeepsChanging = errors.New("it keeps changing")
	errVanished      = errors.New("it vanished before it was delivered")
)

func (d *dispatcher) isDraining() bool { return !d.drainStart.IsZero() }

// beginDrain cuts long pauses short, so that every file is tried once more.
func (d *dispatcher) beginDrain(start time.Time) {
	d.drainStart = start
	for _, f := range d.files {
		if f.trouble != nil {
			f.trouble.failures.Next, f.trouble.changingSince = d.drainStart, time.Time{}
			if f.phase == kept {
				d.queueReview(f, removing)
			}
		}
	}
}

// exhausts reports whether a run of failures has outlasted a drain's patience.
func (d *dispatcher) exhausts(s *retry.Failures) bool {
	return d.isDraining() && s.Count > 1 && min(s.Latest.Sub(s.First), s.Latest.Sub(d.drainStart)) >= d.opts.Patience
}

// linkIsLost returns the cause for which a drain starts no more uploads, or nil.
func (d *dispatcher) linkIsLost() error {
	switch {
	case d.exhausts(&d.link):
		return d.link.Err
	case d.isDraining() && d.quiet != nil && time.Until(d.quiet.until) > d.opts.Patience:
		return d.quiet
	}
	return nil
}

// drained reports whether a drain has nothing left that it can do.
func (d *dispatcher) drained() bool {
	if !d.isDraining() || d.count[uploading]+d.count[comparing]+d.count[removing] > 0 {
		return false
	}
	if d.linkIsLost() != nil {
		return true
	}
	if d.count[queued]+d.count[processing] > 0 || d.count[settling]+d.count[resting] > d.hidden {
		return false
	}
	for _, s := range d.unreadable {
		if !d.exhausts(s) {
			return false
		}
	}
	return !d.releaseMarkers()
}

// verdict returns the result of a finished drain.
func (d *dispatcher) verdict() error {
	left := d.undelivered()
	var causes []error
	if cause := d.linkIsLost(); left > 0 && cause != nil {
		causes = append(causes, fmt.Errorf("uploads to %s kept failing: %w", d.uploader.Destination(), cause))
	}
	for _, name := range slices.SortedFunc(maps.Keys(d.unreadable), folder.Compare) {
		causes = append(causes, d.unreadable[name].Err)
	}
	var reasons []error
	add := func(name string, cause error) { reasons = append(reasons, fmt.Errorf("%q: %w", name, cause)) }
	for name := range d.lost {
		add(name, errVanished)
	}
	for name, findings := range d.findings {
		for _, found := range findings {
			if f := d.files[name]; f == nil || f.phase >= delivered {
				add(found.path, found.explain(f != nil))
			}
		}
	}
	for name, f := range d.files {
		switch err := f.heldUp(); {
		case err != nil:
			add(name, err)
		case f.phase == abandoned:
			add(name, f.trouble.failures.Err)
		case f.phase == held:
			add(name, errHeld)
		}
	}
	slices.SortFunc(reasons, func(a, b error) int { return folder.Compare(a.Error(), b.Error()) })
	causes = append(causes, reasons...)

	const maxCauses = 8
	if more := len(causes) - maxCauses; more > 0 {
		causes = append(causes[:maxCauses], fmt.Errorf("and %d more", more))
	}
	if len(causes) > 0 {
		return fmt.Errorf("agent: %w (known files left: %d):\n%w", ErrIncomplete, left, errors.Join(causes...))
	}
	return nil
}
