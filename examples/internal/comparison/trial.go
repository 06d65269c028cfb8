package comparison

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/exact"
	"github.com/edgesched/edgesched/placement/scenario"
	"github.com/edgesched/edgesched/placement/search"
	"github.com/edgesched/edgesched/topology"
)

// A Setup says which placers run, and how.
type Setup struct {
	Placers []Placer
	Options placement.Options
	Timeout time.Duration // for each placer; zero means none, or ExactTimeout for exact
	// Slow, if set, is told of a placer that has run for five seconds and goes on.
	Slow func(placer string)
}

// A Trial is what all placers made of one scenario.
type Trial struct {
	Seed      uint64
	Occupancy float64 // as asked of the generator, or zero
	Size      Size
	Outcomes  []Outcome
}

// Size is a scenario in figures.
type Size struct {
	Switches     int     `json:"switches"`
	Links        int     `json:"links"`
	Hosts        int     `json:"hosts"`
	Applications int     `json:"applications"`
	Operators    int     `json:"operators"`
	CPUShare     float64 `json:"cpu_share"` // of the hosts' CPU, what the operators demand
}

// An Outcome is what one placer made of a scenario.
type Outcome struct {
	Placer  string
	Elapsed time.Duration
	Err     error // if not nil, the fields below are zero

	placement.Score
	HostsUsed   int
	MeanLatency float64           // in milliseconds
	Result      *placement.Result // which a sweep drops, to save memory
	Bound       *placement.Score  // from exact alone
	Proven      bool
}

// NoFit reports whether the placer failed for want of room.
func (o Outcome) NoFit() bool {
	var fit *placement.FitError
	return errors.As(o.Err, &fit)
}

// Run gives the scenario to each placer in turn. A placer's failure is part of
// the trial; the error is for a scenario that is not valid.
func (setup Setup) Run(ctx context.Context, s *scenario.Scenario, seed uint64) (Trial, error) {
	trial := Trial{Seed: seed}
	for _, placer := range setup.Placers {
		// Each has a topology of its own, so that it pays for the routes that it
		// asks for, and those of the one before can be freed.
		problem, err := s.Problem(&setup.Options)
		if err != nil {
			return Trial{}, err
		}
		trial.Size = measure(problem)
		trial.Outcomes = append(trial.Outcomes, setup.place(ctx, problem, placer, seed))
	}
	return trial, nil
}

func (setup Setup) place(ctx context.Context, problem *placement.Problem, named Placer, seed uint64) Outcome {
	placer, timeout := named.New(seed), setup.Timeout
	solver, proves := placer.(exact.Placer)
	if proves {
		timeout = cmp.Or(timeout, ExactTimeout)
	}
	ctx, cancel := withTimeout(ctx, timeout)
	defer cancel()
	if setup.Slow != nil {
		told := make(chan struct{})
		timer := time.AfterFunc(5*time.Second, func() { setup.Slow(named.Name); close(told) })
		defer func() {
			if !timer.Stop() {
				<-told
			}
		}()
	}

	o, start := Outcome{Placer: named.Name}, time.Now()
	if proves {
		var solution *exact.Solution
		if solution, o.Err = solver.Solve(ctx, problem); o.Err == nil {
			bound := solution.Bound
			o.Result, o.Bound, o.Proven = solution.Result, &bound, solution.Proven
		}
	} else {
		o.Result, o.Err = placement.Place(ctx, problem, placer)
	}
	o.Elapsed = time.Since(start)

	switch {
	case errors.Is(o.Err, context.DeadlineExceeded):
		o.Err = fmt.Errorf("no placement within the timeout of %v", timeout)
	case errors.Is(o.Err, context.Canceled):
		o.Err = errors.New("interrupted")
	case o.Err == nil:
		o.summarize()
	}
	return o
}

func (o *Outcome) summarize() {
	o.Score = o.Result.Score
	for _, host := range o.Result.Hosts {
		o.HostsUsed += min(host.Tenants, 1)
	}
	for _, app := range o.Result.Applications {
		o.MeanLatency += milliseconds(app.Latency) / float64(len(o.Result.Applications))
	}
}

// TradeOff returns the least power that search finds for each number of violations.
func (setup Setup) TradeOff(ctx context.Context, s *scenario.Scenario, seed uint64) ([]placement.Score, error) {
	problem, err := s.Problem(&setup.Options)
	if err != nil {
		return nil, err
	}
	ctx, cancel := withTimeout(ctx, setup.Timeout)
	defer cancel()
	results, err := search.Placer{Seed: seed}.TradeOff(ctx, problem)
	var curve []placement.Score
	for _, r := range results {
		curve = append(curve, r.Score)
	}
	return curve, err
}

// Bound returns the trial's bound and whether it is a proven optimum, or nil.
func (t Trial) Bound() (bound *placement.Score, proven bool) {
	for _, o := range t.Outcomes {
		if o.Bound != nil {
			return o.Bound, o.Proven
		}
	}
	return nil, false
}

func measure(p *placement.Problem) Size {
	top := p.Topology()
	size := Size{
		Switches: top.NumSwitches(), Links: top.NumLinks(), Hosts: top.NumHosts(),
		Applications: p.NumApplications(), Operators: p.NumOperators(),
	}
	var demand, capacity topology.MIPS
	for op := range placement.OperatorID(p.NumOperators()) {
		demand += p.Operator(op).CPU
	}
	for host := range top.Hosts() {
		capacity += top.Host(host).CPU
	}
	if capacity > 0 {
		size.CPUShare = tidy(float64(demand / capacity))
	}
	return size
}

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }
