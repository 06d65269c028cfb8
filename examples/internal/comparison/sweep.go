package comparison

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/edgesched/edgesched/placement/scenario"
)

// A Sweep repeats a trial over seeds and occupancies.
type Sweep struct {
	Setup
	FirstSeed   uint64
	Runs        int
	Occupancies []float64 // at least one; zero leaves the load as it is
	Scenario    func(seed uint64, occupancy float64) (*scenario.Scenario, error)
	Progress    func(done, total int) // called by one goroutine at a time
}

// Run runs the trials on all cores and returns them by occupancy, then seed. If
// it is stopped, it returns the error together with those that ran undisturbed.
func (s Sweep) Run(ctx context.Context) ([]Trial, error) {
	var (
		trials = make([]Trial, len(s.Occupancies)*s.Runs)
		mu     sync.Mutex
		done   int
	)
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := 0; i < len(trials) && running.Err() == nil; i++ {
		group.Go(func() error {
			// Seeds change slowest, so that a sweep cut short covers every occupancy.
			run, level := i/len(s.Occupancies), i%len(s.Occupancies)
			trial, err := s.trial(running, s.FirstSeed+uint64(run), s.Occupancies[level])
			if err != nil || running.Err() != nil {
				return err
			}
			mu.Lock()
			defer mu.Unlock()
			trials[level*s.Runs+run], done = trial, done+1
			s.Progress(done, len(trials))
			return nil
		})
	}
	err := group.Wait()
	if err == nil && done < len(trials) {
		err = fmt.Errorf("interrupted after %d of %d scenarios", done, len(trials))
	}
	return slices.DeleteFunc(trials, func(t Trial) bool { return t.Outcomes == nil }), err
}

func (s Sweep) trial(ctx context.Context, seed uint64, occupancy float64) (Trial, error) {
	input, err := s.Scenario(seed, occupancy)
	if err != nil {
		return Trial{}, fmt.Errorf("seed %d: %w", seed, err)
	}
	trial, err := s.Setup.Run(ctx, input, seed)
	trial.Occupancy = occupancy
	for i := range trial.Outcomes {
		trial.Outcomes[i].Result = nil
	}
	return trial, err
}
