package simulate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement"
)

// JudgeOptions say how hard to try. The zero value is the default.
type JudgeOptions struct {
	Seed uint64
	// Effort multiplies the length of the longest run, in which operators handle 100 million events. Zero means 1.
	Effort float64
	// Quick is for asking many questions: it leaves unknown a latency within about 3% of its SLA, and
	// spends a thirtieth of the effort, unless a trace or a window needs more.
	Quick bool
	// Events is how many the operators of a mean application handle in the first run. Zero
	// means 100,000, or 5,000 if Quick. Past 32 applications it falls to 30% of that.
	Events int
	// Duration, if not zero, is the length of the only run.
	Duration time.Duration
	// Applications are those to judge. Nil means all.
	Applications []placement.ApplicationID
	// Earlier is a judgment of another placement or problem, with the same names. What it found of an
	// application still holds if neither that nor any that shares a queue with it has changed.
	Earlier *Judgment

	_ struct{}
}

// A Judgment says which SLAs a placement keeps.
type Judgment struct {
	Findings []Finding // by ApplicationID; empty for one that was not asked about

	grounds map[string]grounds // by application
}

// A Finding is the verdict on one application, on its worst path and at the worse load.
type Finding struct {
	Verdict placement.Verdict
	// Why is the cause of a verdict other than Held, where there is more to say than the
	// latency does, such as "link pole → hub is overloaded, at 120%".
	Why string
	// SLA and Percentile are those of that path.
	SLA        time.Duration
	Percentile float64
	Path       []string // the names on it, if it was simulated
	// Latency is High if the SLA is held. Otherwise it is Measured or, without Simulated Evidence, the estimate if that is longer.
	Latency  time.Duration
	Evidence placement.Evidence
	// Measured is what the last run showed, and Low and High are its 95% confidence interval.
	Measured, Low, High time.Duration
	Breakdown           placement.Breakdown // of the mean, if it was simulated
	// SLAs has what was measured at each sink and reply, if some have an SLA of their own.
	SLAs []placement.SLAResult

	_ struct{}
}

// Judge finds out whether the applications of a placement keep their SLAs in the steady state, as
// declared and at the load of any margin. The placement need not fit, or be complete: see [placement.State.Failover].
//
// It simulates each application with those that share a queue with it, and again for longer while
// the verdict is in doubt. It simulates none that formulas prove to miss its SLA. The same
// placement and seed give the same judgment, on any number of cores.
func Judge(ctx context.Context, s *placement.State, options *JudgeOptions) (*Judgment, error) {
	o := *cmp.Or(options, &JudgeOptions{})
	if s == nil {
		return nil, errors.New("simulate: the state is nil")
	}
	if !(o.Effort >= 0 && o.Effort <= 1e6) || o.Events < 0 || o.Duration < 0 {
		return nil, fmt.Errorf("simulate: Effort is %v, Events %d and Duration %v; none may be negative, and Effort is at most a million", o.Effort, o.Events, o.Duration)
	}
	c, err := newCast(s)
	if err != nil {
		return nil, err
	}
	j := &Judgment{Findings: make([]Finding, c.p.NumApplications()), grounds: map[string]grounds{}}
	asked := o.Applications
	if asked == nil {
		asked = slices.Collect(c.p.Applications())
	}
	var open []placement.ApplicationID
	for _, app := range asked {
		var found bool
		if j.Findings[app], found = c.withoutSimulating(app, o.Earlier); !found {
			open = append(open, app)
		}
	}
	if err := j.simulate(ctx, c, open, o); err != nil {
		return nil, err
	}
	for _, app := range asked {
		j.grounds[c.names[app]] = c.grounds(app, j.Findings[app])
	}
	return j, ctx.Err()
}

func (j *Judgment) simulate(ctx context.Context, c *cast, open []placement.ApplicationID, o JudgeOptions) error {
	loads := slices.Compact([]*placement.Problem{c.placed.Problem().Raised(), c.placed.Problem()})
	studies, cores := make([]study, len(loads)), make(chan struct{}, runtime.GOMAXPROCS(0))
	all, ctx := errgroup.WithContext(ctx)
	for i, p := range loads {
		studies[i] = study{cast: c, JudgeOptions: o, problem: p.WithoutMargin(), findings: make([]Finding, len(j.Findings)), cores: cores}
		all.Go(func() error { return studies[i].settle(ctx, open, attempt{}) })
	}
	if err := all.Wait(); err != nil {
		return err
	}
	for _, app := range open {
		f := studies[0].findings[app]
		if declared := studies[len(studies)-1].findings[app]; declared.worseThan(f) {
			f = declared
		}
		if f.Evidence != placement.Simulated {
			f.Latency = max(f.Latency, placement.Rescale(c.running.Latency(app), c.p.SLA(app), f.SLA))
		}
		j.Findings[app] = f
	}
	return nil
}

func (f Finding) worseThan(other Finding) bool {
	order := []placement.Verdict{placement.Held, placement.Unknown, placement.Missed}
	return cmp.Or(slices.Index(order, f.Verdict)-slices.Index(order, other.Verdict), cmp.Compare(placement.Rescale(f.Latency, f.SLA, other.SLA), other.Latency)) > 0
}

// A study judges applications at one load.
type study struct {
	*cast
	JudgeOptions
	problem  *placement.Problem
	findings []Finding
	cores    chan struct{} // has a token for each run in progress
}

// An attempt says what the next run builds on.
type attempt struct {
	number  uint64
	seconds float64 // that it should last; 0 for the first
	hurried bool    // an earlier one has sped up rare sources, to no avail
}

const (
	fullEffort  = 1e8
	quickEffort = fullEffort / 30
	longestRun  = 200 * 365 * 24 * 3600 // seconds, which a Duration can hold
)

// limits are the most events in a run that merely narrows an interval, in one that has yet to find
// an interval, and in one that has to cover a trace or a window.
type limits struct{ narrowing, bounding, covering float64 }

func (s *study) limits() limits {
	effort := cmp.Or(s.Effort, 1)
	if s.Quick {
		return limits{effort * quickEffort, max(effort, 1) * 3 * quickEffort, max(effort, 1) * fullEffort}
	}
	return limits{effort * fullEffort, effort * fullEffort, effort * fullEffort}
}

// settle studies some applications, in groups that do not meet.
func (s *study) settle(ctx context.Context, apps []placement.ApplicationID, next attempt) error {
	groups, ctx := errgroup.WithContext(ctx)
	for _, group := range s.groups(apps) {
		groups.Go(func() error {
			open, next, err := s.look(ctx, group, next)
			if err != nil || len(open) == 0 {
				return err
			}
			return s.settle(ctx, open, next)
		})
	}
	return groups.Wait()
}

// look runs a group once more, and returns those of its applications for which a longer run is worth it.
func (s *study) look(ctx context.Context, group []placement.ApplicationID, a attempt) (open []placement.ApplicationID, next attempt, _ error) {
	s.cores <- struct{}{}
	c, err := s.prepare(group, a)
	<-s.cores
	if err != nil {
		return nil, next, err
	}
	runs, err := s.play(ctx, c, a)
	if errors.Is(err, errTooManyEvents) {
		for _, app := range group {
			s.findings[app] = Finding{Verdict: placement.Unknown, Why: err.Error(), SLA: s.p.SLA(app), High: latency.Never, Evidence: placement.NoEvidence}
		}
		return nil, next, nil
	} else if err != nil {
		return nil, next, err
	}
	next = attempt{number: a.number + 1, seconds: endless, hurried: a.hurried}
	for _, app := range group {
		before := s.findings[app]
		f, d := c.find(runs, s.names[app])
		s.conclude(&f, c, d)
		s.findings[app] = f
		if f.Verdict != placement.Unknown || s.Duration > 0 || s.precise(f) {
			continue
		}
		// Where the peaks of several traces meet depends on their first rows, and no length of run tells more of that.
		stalled := c.traces > 1 && f.High < latency.Never && before.High > 0 && f.High-f.Low > (before.High-before.Low)/5*4
		limit := s.limits().narrowing
		if f.High == latency.Never {
			limit = s.limits().bounding
		}
		switch longer := c.seconds * min(max(1.5*d.longer, 3), 16, max(1, limit/c.events())); {
		case stalled && !c.hurried:
			s.findings[app].Why = "whether it holds depends on which bursts of the traces coincide"
		case c.hurried && (c.events() > limit/10 || f.High < latency.Never && f.Measured > f.SLA):
			open, next.seconds, next.hurried = append(open, app), min(next.seconds, c.seconds), true
		case c.events() < limit/2 && c.seconds < longestRun/2 && c.events()*d.longer < 30*limit || c.traces > 0 && len(runs) == 1 && d.whole:
			open, next.seconds = append(open, app), min(next.seconds, longer)
		}
	}
	return open, next, nil
}

// precise reports whether a longer run would tell too little to be worth it.
func (s *study) precise(f Finding) bool {
	width := 0.01
	if s.Quick {
		width = 0.06
	}
	return f.High < latency.Never && float64(f.High-f.Low) <= width*float64(f.Measured)
}

// conclude gives a finding that has its interval the rest.
func (s *study) conclude(f *Finding, c *scene, d doubt) {
	if c.hurried { // More events than there are can show that an SLA holds, but only by far that it does not.
		f.Low = duration(f.Low.Seconds() / (1 + 2*mostHurry))
	}
	f.Verdict, f.Latency, f.Evidence = placement.VerdictOn(f.Low, f.High, f.SLA), f.Measured, placement.Simulated
	if f.Verdict == placement.Unknown && !s.Quick && s.precise(*f) {
		f.Verdict = placement.VerdictOn(f.Measured, f.Measured, f.SLA)
	}
	switch {
	case f.Verdict == placement.Held:
		f.Latency = min(f.High, f.SLA)
	case f.Verdict == placement.Missed && f.Measured == latency.Never:
		f.Why = d.why
	case f.Verdict == placement.Unknown:
		effort := max(c.events()*d.longer/fullEffort, 2*cmp.Or(s.Effort, 1))
		digits := math.Pow(10, math.Floor(math.Log10(effort)))
		f.Why = fmt.Sprintf("%s; that takes an effort of about %g", d.why, math.Ceil(effort/digits)*digits)
		if f.High == latency.Never {
			f.Evidence = placement.Estimated
			if c.traces > 0 {
				f.Evidence = placement.NoEvidence // No estimate can follow a recording's bursts.
			}
		}
	}
}

// prepare sets the scene for a run, and its length.
func (s *study) prepare(group []placement.ApplicationID, a attempt) (*scene, error) {
	c, err := s.newScene(s.problem, group, nil)
	if err != nil {
		return nil, err
	}
	if s.Duration > 0 {
		c.setLength(s.Duration.Seconds(), c.startingRows(1))
		return c, nil
	}
	each, apps := float64(cmp.Or(s.Events, 100_000)), float64(c.state.Problem().NumApplications())
	if s.Quick && s.Events == 0 {
		each = 5000
	}
	first := min(each*apps, max(32*each, 0.3*each*apps))
	if !a.hurried && c.leastSeconds()*c.rate > max(first, quickEffort) {
		c = c.hurry(s, group)
	}
	runs := c.startingRows(a.number)
	seconds := min(max(a.seconds, first/c.rate/float64(runs)), max(s.limits().bounding, first)/c.rate/float64(runs))
	if rare := c.rareSeconds(); rare*c.rate*float64(runs) <= s.limits().bounding {
		seconds = max(seconds, rare)
	}
	if least := c.cycleSeconds(); least*c.rate <= max(s.limits().covering, first) {
		seconds = c.wholeRounds(max(seconds, least))
	}
	c.setLength(min(seconds, longestRun), runs)
	return c, nil
}

// play makes the runs of a scene.
func (s *study) play(ctx context.Context, c *scene, a attempt) ([]*Result, error) {
	const apart = 0x6a75646765 // from a Run with the same seed
	results, faults := make([]*Result, c.runs), make([]error, c.runs)
	var runs errgroup.Group
	for i := range results {
		state := c.state.Clone()
		runs.Go(func() error {
			s.cores <- struct{}{}
			defer func() { <-s.cores }()
			seed := s.Seed ^ apart*(1+a.number*tracedRuns+uint64(i))
			results[i], faults[i] = run(ctx, state, seed, max(duration(c.seconds), time.Microsecond), c.shortened)
			return nil
		})
	}
	return results, cmp.Or(runs.Wait(), cmp.Or(faults...))
}
