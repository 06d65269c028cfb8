package agent

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/edgesched/edgesched/prioritize/agent/internal/retry"
)

// A dispatcher is one run. A single goroutine owns it and makes every decision.
// The slow work, in work_*.go, is done by others, each of which reports back with
// a function for that goroutine to call.
type dispatcher struct {
	*Agent
	reports  chan func()
	workers  sync.WaitGroup
	cleanups sync.WaitGroup // These report nothing, and may begin after the workers have ended.
	fatal    error
	stopping func() bool // Whether workers have been told to give up.

	files       map[string]*file
	byIndex     map[int64]*file // Those in the Prioritizer.
	toReview    []*file         // Those comparing or removing that have no worker yet.
	count       [phases]int
	urgentCount [phases]int
	bytes       [phases]int64
	totals      Stats

	bookmarks  map[string]*bookmark // From earlier runs, and not yet matched with a file.
	findings   map[string][]finding // What Verify found amiss, and has not been sent again.
	lost       map[string]*file     // Settled files that vanished before their delivery.
	unfinished []string             // Files of the last scan that are still being written, or left to the next run.
	stuck      error                // Why a marker or a removal has been held up for too long.

	started           time.Time
	lastIndex         int64
	scans             uint32
	skipped           map[string]bool // As of the last scan.
	unreadable        map[string]*retry.Failures
	longestUnreadable *retry.Failures
	hidden            int // Files that cannot move on until their folder is readable.

	link, spoolWrites retry.Failures
	quiet             *retryAfter // The longest pause that the destination has asked for.
	cannotRestore     bool        // So the operator's output is of no use.
	lastDelivery      time.Time
	waitingSince      time.Time // Zero while nothing waits for the link.

	warnedOfPolicy, warnedUnconfirmed bool

	drainStart time.Time // Zero until a drain.
}

func newDispatcher(a *Agent) *dispatcher {
	d := &dispatcher{
		Agent: a, reports: make(chan func()), files: map[string]*file{}, byIndex: map[int64]*file{},
		unreadable: map[string]*retry.Failures{}, started: time.Now(),
		bookmarks: a.spool.clear(), findings: map[string][]finding{}, lost: map[string]*file{},
	}
	if a.trace != nil {
		d.lastIndex = a.trace.lastIndex
	}
	return d
}

func (d *dispatcher) run(ctx context.Context) error {
	ctx, stop := context.WithCancel(ctx)
	defer d.publish()
	defer d.cleanups.Wait()
	defer d.awaitWorkers()
	defer stop()
	d.stopping = func() bool { return ctx.Err() != nil }

	d.workers.Go(func() {
		if d.opts.Verify {
			d.verifyAll(ctx)
		}
		d.watch(ctx)
	})
	for {
		select {
		case <-ctx.Done():
		case report := <-d.reports:
			d.noteGains()
			report()
		}
		switch {
		case d.fatal != nil:
			return fmt.Errorf("agent: %w", d.fatal)
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case d.drained():
			return d.verdict()
		}
		// Cores choose first, or uploads would take what was worth processing.
		d.fillCores(ctx)
		d.fillUploadSlots(ctx)
		d.fillReviewSlots(ctx)
		if err := d.queue.Err(); err != nil && !d.warnedOfPolicy {
			d.warnedOfPolicy = true
			d.opts.Logger.Warn("the policy is at fault; files still go, but may go unprocessed", "error", err)
		}
		d.publish()
	}
}

// awaitWorkers takes the last reports, so that the totals are right.
func (d *dispatcher) awaitWorkers() {
	go func() {
		d.workers.Wait()
		close(d.reports)
	}()
	for report := range d.reports {
		report()
	}
}

// watch scans the folder, using at most a fifth of a core. Its reports are also
// the clock by which pauses end.
func (d *dispatcher) watch(ctx context.Context) {
	interval := min(max(d.opts.Settle/4, time.Millisecond), time.Second)
	for recorded := true; ; {
		err := d.ledger.Err()
		if err != nil && recorded {
			d.opts.Logger.Warn("cannot record deliveries; a restart before there is room will repeat them", "error", err)
		}
		recorded = err == nil || d.ledger.Flush() == nil
		draining := d.draining.Load() // A drain starts with a scan that is wholly after its call.
		start := time.Now()
		d.scanStart.Store(&start)
		listing := d.folder.Scan(ctx)
		d.scanStart.Store(nil)
		if ctx.Err() != nil {
			return
		}
		pause := max(interval, 4*listing.End.Sub(listing.Start))
		d.reports <- func() {
			d.reconcile(listing)
			if draining && !d.isDraining() {
				d.beginDrain(listing.Start)
			}
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
	}
}

// abortOn ends the run if there is an error, which leaves no way to go on.
func (d *dispatcher) abortOn(err error) {
	if d.fatal == nil {
		d.fatal = err
	}
}
