package agent

import (
	"context"
	"fmt"
	"sync"
	"time"
)

// A dispatcher is one run. A single goroutine owns it and makes every decision.
// The slow work is done by others, each of which reports back with a function
// for that goroutine to call.
type dispatcher struct {
	*Agent
	reports  chan func()
	workers  sync.WaitGroup
	fatal    error
	stopping func() bool // Whether workers have been told to give up.

	files   map[string]*file
	byIndex map[int64]*file // Those in the Prioritizer.
	count   [phases]int
	totals  Stats

	started    time.Time
	lastIndex  int64
	scans      uint32
	special    map[string]bool // Links and the like, as of the last scan.
	unreadable map[string]*streak
	hidden     int // Files that cannot move on until their folder is readable.

	link, spoolWrites, ledgerWrites streak
	lastDelivery                    time.Time
	policyFailed                    bool

	drainStart time.Time // Zero until a drain.
}

func newDispatcher(a *Agent) *dispatcher {
	d := &dispatcher{
		Agent: a, reports: make(chan func()), files: map[string]*file{}, byIndex: map[int64]*file{},
		unreadable: map[string]*streak{}, started: time.Now(),
	}
	if a.trace != nil {
		d.lastIndex = a.trace.lastIndex
	}
	return d
}

func (d *dispatcher) run(ctx context.Context) error {
	ctx, stop := context.WithCancel(ctx)
	defer d.publish()
	defer d.awaitWorkers()
	defer stop()
	d.stopping = func() bool { return ctx.Err() != nil }

	d.workers.Go(func() { d.watch(ctx) })
	for {
		select {
		case <-ctx.Done():
		case report := <-d.reports:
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
		if err := d.queue.Err(); err != nil && !d.policyFailed {
			d.policyFailed = true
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
	for {
		draining := d.draining.Load() // A drain starts with a scan that is wholly after its call.
		listing := d.folder.Scan(ctx)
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

func (d *dispatcher) fillCores(ctx context.Context) {
	for d.count[processing] < d.opts.Cores && !d.spool.full && d.spoolWrites.due() {
		job, ok := d.queue.NextProcess()
		if !ok {
			return
		}
		f := d.byIndex[job.Index]
		switch {
		case f.Size == 0 || f.Size > min(d.opts.SpoolBytes, maxMessageSize):
			d.check(d.queue.ProcessFailed(f.index))
		case !d.spool.reserve(f.Size):
			d.check(d.queue.Requeue(f.index))
		default:
			d.move(f, processing)
			entry := f.Entry
			d.workers.Go(func() {
				result, err := d.process(ctx, entry)
				d.reports <- func() { d.processed(f, result, err) }
			})
		}
	}
}

func (d *dispatcher) fillUploadSlots(ctx context.Context) {
	for d.count[uploading] < d.opts.Uploads && d.link.due() && !d.exhausts(&d.link) {
		job, ok := d.queue.NextUpload()
		if !ok {
			return
		}
		f := d.byIndex[job.Index]
		d.move(f, uploading)
		try := attempt{Entry: f.Entry, copy: f.copy, stall: d.stallTime(f), started: time.Now()}
		d.workers.Go(func() {
			result, err := d.deliver(ctx, try)
			d.reports <- func() { d.uploaded(f, try, result, err) }
		})
	}
}

// check ends the run on an error that leaves no way to go on.
func (d *dispatcher) check(err error) {
	if d.fatal == nil {
		d.fatal = err
	}
}

func (d *dispatcher) publish() {
	s := d.totals
	s.Settling, s.Waiting = d.count[settling], d.count[queued]
	s.Processing, s.Uploading = d.count[processing], d.count[uploading]
	s.Failing = d.count[resting] + d.count[abandoned]
	d.stats.Store(&s)
}
