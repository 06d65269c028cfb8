package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/edgesched/edgesched/prioritize"
	"github.com/edgesched/edgesched/prioritize/agent/internal/folder"
	"github.com/edgesched/edgesched/prioritize/agent/internal/ledger"
	"github.com/edgesched/edgesched/prioritize/internal/durable"
)

// ErrIncomplete is wrapped by the error of a drain that left something
// undelivered, unproven or not removed. The next run tries again.
var ErrIncomplete = errors.New("not everything was done")

const ledgerFile = "agent.db"

// Agent sends the files of one folder. It is safe for concurrent use.
type Agent struct {
	opts     Options
	uploader Uploader
	folder   *folder.Folder
	urgent   folder.Patterns
	ledger   *ledger.Ledger
	limiter  *rate.Limiter // Nil without a cap.

	// These belong to the goroutine in Run.
	queue *prioritize.Prioritizer
	spool *spool
	trace *trace

	running  sync.Mutex // Held by Run.
	used     atomic.Bool
	draining atomic.Bool
	closed   context.Context
	close    context.CancelFunc

	snapshot  atomic.Pointer[snapshot]
	scanStart atomic.Pointer[time.Time] // Nil between scans.
	sent      atomic.Int64
	transfers sync.Map      // The set of each *transfer under way.
	turn      chan struct{} // Held by the one upload that goes on after a break.

	// In nanoseconds since 1970: the last sign that the work advances, and the last
	// time that a part of an unfinished upload arrived.
	lastAdvance, lastGain atomic.Int64
}

// New returns an agent for the files in dir and its subfolders. It keeps its
// record of deliveries and its spool in stateDir, which it creates if need be
// and locks until [Agent.Close]. Nil options mean the defaults.
func New(dir, stateDir string, uploader Uploader, opts *Options) (*Agent, error) {
	a := &Agent{uploader: uploader, turn: make(chan struct{}, 1)}
	a.closed, a.close = context.WithCancel(context.Background())
	a.snapshot.Store(&snapshot{})
	if opts != nil {
		a.opts = *opts
	}
	if err := a.open(dir, stateDir); err != nil {
		return nil, errors.Join(fmt.Errorf("agent: %w", err), a.Close())
	}
	return a, nil
}

func (a *Agent) open(dir, stateDir string) (err error) {
	if a.uploader == nil {
		return errors.New("the uploader is nil")
	}
	if stateDir == "" {
		return errors.New("no state folder is given")
	}
	if err := a.opts.Validate(); err != nil {
		return err
	}
	a.opts = a.opts.withDefaults()
	o := &a.opts
	if a.queue, err = prioritize.New(&prioritize.Options{Policy: o.Policy, Seed: o.Seed, Uplink: o.Uplink, Clock: time.Now, MaxPassedOver: o.MaxPassedOver}); err != nil {
		return err
	}
	a.limiter = newLimiter(o.Uplink)
	if a.folder, err = folder.New(dir, o.Include); err != nil {
		return err
	}
	// Validate has checked these.
	a.folder.Unwanted, _ = folder.NewPatterns(o.Exclude)
	a.urgent, _ = folder.NewPatterns(o.Urgent)
	a.folder.Wanted, _ = folder.NewPatterns(o.Last)
	if _, can := a.uploader.(Verifier); o.Verify && !can {
		return fmt.Errorf("the uploader for %s cannot verify", a.uploader.Destination())
	}
	if o.Delete {
		if err := a.folder.CheckOutsideStore(); err != nil {
			return err
		}
	}
	if o.MoveTo != "" {
		o.MoveTo, err = filepath.Abs(o.MoveTo)
		if err := cmp.Or(err, durable.MkdirAll(o.MoveTo, 0o777), a.folder.Exclude(o.MoveTo)); err != nil {
			return fmt.Errorf("folder to move to: %w", err)
		}
	}
	if err := a.openState(stateDir); err != nil {
		return fmt.Errorf("state: %w", err)
	}
	if err := a.claimManifest(); err != nil {
		return fmt.Errorf("manifest: %w", err)
	}
	if o.TraceFile == "" {
		return nil
	}
	if a.trace, err = openTrace(o.TraceFile); err != nil {
		return fmt.Errorf("trace: %w", err)
	}
	return a.folder.Exclude(o.TraceFile)
}

func (a *Agent) openState(dir string) (err error) {
	dir, err = filepath.Abs(dir)
	if err := cmp.Or(err, a.folder.Exclude(dir)); err != nil {
		return err
	}
	route := ledger.Route{Stream: a.opts.Stream, Folder: a.folder.Path, Destination: a.uploader.Destination(), Moved: a.opts.Moved, Used: a.opts.Verify}
	if a.ledger, err = ledger.Open(filepath.Join(dir, ledgerFile), route); err != nil {
		return err
	}
	a.spool = &spool{dir: filepath.Join(dir, "spool"), free: a.opts.SpoolBytes}
	if err := a.ledger.Flush(); !durable.IsFull(err) { // A full disk is when the agent is needed most.
		return err
	}
	return nil
}

// Stream returns the id of the stream that the files are sent to.
func (a *Agent) Stream() string { return a.ledger.Stream }

// Run watches, processes and uploads. It can be called once, and leaves no
// goroutine behind. It returns:
//
//   - the cause of ctx, as soon as that ends; uploads in flight are broken off;
//   - an error that wraps [ErrDenied], as soon as the uploader returns one;
//   - after [Agent.Drain], nil if all was delivered, or else an error that wraps
//     [ErrIncomplete] and names the causes.
//
// Until a drain, it bears with any other trouble for as long as that lasts.
func (a *Agent) Run(ctx context.Context) error {
	if a.used.Swap(true) {
		return errors.New("agent: Run was called twice")
	}
	a.running.Lock()
	defer a.running.Unlock()
	if a.closed.Err() != nil {
		return errors.New("agent: Run was called after Close")
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	defer context.AfterFunc(a.closed, stop)()

	defer a.spool.clear()
	if u, ok := a.uploader.(interface{ closeIdleConnections() }); ok {
		defer u.closeIdleConnections()
	}
	err := newDispatcher(a).run(ctx)
	if unwritten := a.ledger.Flush(); unwritten != nil {
		err = errors.Join(err, fmt.Errorf("agent: the next run will repeat the deliveries that cannot be recorded: %w", unwritten))
	}
	if unwritten := a.writeManifest(); unwritten != nil {
		return errors.Join(err, fmt.Errorf("agent: manifest: %w", unwritten))
	}
	return err
}

// Drain makes Run return once the files now in the folder are delivered, or
// given up after [Options.Patience]. It does not wait. Call it before Run to
// send a folder once.
func (a *Agent) Drain() { a.draining.Store(true) }

// Close stops Run if need be, waits for it, and unlocks the state.
func (a *Agent) Close() error {
	a.close()
	a.running.Lock()
	defer a.running.Unlock()
	err := a.trace.close()
	a.trace = nil
	if a.ledger != nil {
		err = errors.Join(err, a.ledger.Close())
	}
	return err
}
