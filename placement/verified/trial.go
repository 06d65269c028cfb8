package verified

import (
	"cmp"
	"context"
	"math/rand/v2"
	"time"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/internal/evidence"
	"github.com/edgesched/edgesched/placement/simulate"
)

// A bench tries placements of one problem.
type bench struct {
	evidence.Bench
	pursuit *evidence.Effort // the most that may go to applications with rare events; nil if the placer has a Duration
}

func (pl Placer) newBench(p *placement.Problem, random *rand.Rand) bench {
	apps, events := float64(p.NumApplications()), float64(cmp.Or(pl.Events, evidence.UsualEvents))
	effort := evidence.Effort{Events: events * apps, MostEvents: evidence.DrawnOutTimes * events, Duration: pl.Duration}
	if pl.Events == 0 { // Past 32 applications each gets fewer, so that the time grows more slowly than the problem.
		effort.Events = min(effort.Events, max(32*events, 30_000*apps))
	}
	b := bench{Bench: evidence.NewBench(p, effort, random)}
	if pl.Duration == 0 {
		b.pursuit = &evidence.Effort{Events: events * max(evidence.PursuitTimes, apps), MostEvents: effort.MostEvents}
	}
	return b
}

// A trial is a placement and how it fared in simulations.
type trial struct {
	candidate
	runs     []*simulate.Result // those of its bench that have been made
	verdicts []verdict          // by application
}

// A verdict is what can be claimed for one application.
type verdict struct {
	latency  time.Duration
	evidence placement.Evidence
	estimate time.Duration // the model's own
}

// untried returns the trial of a placement that has not been simulated.
func (b bench) untried(c candidate) *trial {
	t, uncorrected := &trial{candidate: c}, placement.NewState(c.state.Problem())
	copyHosts(uncorrected, c.state)
	for app := range c.state.Problem().Applications() {
		estimate := uncorrected.Latency(app)
		v := verdict{estimate, placement.Estimated, estimate}
		if b.Traced(app) {
			v.evidence = placement.NoEvidence
		}
		t.verdicts = append(t.verdicts, v)
	}
	return t
}

// firstRuns are enough to show that a placement will not do.
const firstRuns = 2

// try simulates a placement. It leaves out the later runs if the first break an SLA.
func (b bench) try(ctx context.Context, c candidate) (*trial, error) {
	t, err := b.extend(ctx, b.untried(c), min(firstRuns, b.NumRuns()))
	if err != nil || !t.keepsAll() {
		return t, err
	}
	return b.extend(ctx, t, b.NumRuns())
}

// extend returns a trial with at least n runs. If that fails, it returns the one it was given.
func (b bench) extend(ctx context.Context, from *trial, n int) (*trial, error) {
	if len(from.runs) >= n {
		return from, nil
	}
	runs, err := b.Run(ctx, from.state.Assignments(), from.runs, n)
	if err != nil {
		return from, err
	}
	t, p := b.untried(from.candidate), from.state.Problem()
	t.runs = runs
	for app := range p.Applications() {
		switch found, v := b.Find(runs, app), &t.verdicts[app]; {
		case p.Down(app) != nil:
		case found.Sure && n < b.NumRuns():
			v.latency = found.Latency
		default:
			v.accept(found)
		}
	}
	return t, nil
}

func (v *verdict) accept(found evidence.Finding) {
	if found.Sure {
		v.latency, v.evidence = found.Latency, placement.Simulated
	} else {
		v.latency = max(v.estimate, found.Latency)
	}
}

// finish makes the runs that a trial lacks. It then simulates on for the applications that
// had too few events, with only their neighbors. If that fails, it returns what it has.
func (b bench) finish(ctx context.Context, from *trial) (*trial, error) {
	t, err := b.extend(ctx, from, b.NumRuns())
	if err != nil || b.pursuit == nil {
		return t, err
	}
	var rare []placement.ApplicationID
	for app := range t.state.Problem().Applications() {
		if v := t.verdicts[app]; v.evidence != placement.Simulated && v.latency < latency.Never {
			rare = append(rare, app)
		}
	}
	findings, err := b.Pursue(ctx, t.state, rare, *b.pursuit)
	for app, found := range findings {
		t.verdicts[app].accept(found)
	}
	return t, err
}

// rank returns that of the placement with the trial's latencies.
func (t *trial) rank() placement.Rank {
	p, rank := t.state.Problem(), placement.Rank{Expense: t.state.Expense()}
	rank.Overloaded, _ = t.state.Congestion()
	for app := range p.Applications() {
		rank.Add(p.Lateness(app, t.verdicts[app].latency), 1)
	}
	return rank
}

// keepsAll reports whether every SLA held that any placement could keep.
func (t *trial) keepsAll() bool {
	p := t.state.Problem()
	for app := range p.Applications() {
		if t.verdicts[app].latency > p.SLA(app) && p.Down(app) == nil {
			return false
		}
	}
	return true
}

// complete gives s the trial's hosts and claims.
func (t *trial) complete(s *placement.State) {
	copyHosts(s, t.state)
	for app, v := range t.verdicts {
		s.Claim(placement.ApplicationID(app), v.latency, v.evidence)
	}
}
