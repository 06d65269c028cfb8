// Package exact finds the best placement and proves it so, by branch and bound.
// Stopped early, it gives its best placement and a bound on how good any can be.
//
// Its bounds come from putting a price on each host's CPU, which splits the
// problem into one shortest-path problem per application. They hold for the
// paper's latency model and for the curves of package power that never fall.
// Other models are refused, and so are work_on, the work of batches, accelerators, shared
// operators, replies, sinks' own SLAs, link energy, a margin and any price or fee.
package exact

import (
	"context"
	"errors"
	"fmt"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/search"
)

var (
	// ErrUnsupported is wrapped by the error for a model that the bounds do not cover.
	// It matches [errors.ErrUnsupported].
	ErrUnsupported error = unsupportedError{}
	// ErrInfeasible is wrapped, with a [placement.FitError], once it is proven
	// that the operators cannot all fit.
	ErrInfeasible = errors.New("exact: no placement exists")
)

type unsupportedError struct{}

func (unsupportedError) Error() string        { return "exact: unsupported" }
func (unsupportedError) Is(target error) bool { return target == errors.ErrUnsupported }

// A Placer finds the placement with the fewest violations, then the least
// power. Its time can grow exponentially, so give it a context with a deadline.
type Placer struct {
	// Search finds the placement to start from. It must not set a ViolationPrice.
	Search search.Placer

	_ struct{}
}

// A Solution is the best placement found, and how good any can be.
type Solution struct {
	Result *placement.Result
	// Proven says that no placement is better, to within a microwatt.
	Proven bool
	// Bound says that no placement has fewer than its violations, and that none
	// with so many draws less than its power. If Proven, it is Result's score.
	Bound placement.Score

	_ struct{}
}

// Solve searches until it has a proof or ctx ends. The end of ctx is an error
// only if it has no placement by then.
func (pl Placer) Solve(ctx context.Context, p *placement.Problem) (*Solution, error) {
	if p == nil {
		return nil, errors.New("exact: the problem is nil")
	}
	found, err := pl.solve(ctx, placement.NewState(p))
	if err != nil {
		return nil, err
	}
	result, err := found.best.Result()
	if err != nil {
		return nil, err
	}
	return &Solution{Result: result, Proven: found.proven, Bound: found.bound}, nil
}

// Place implements [placement.Placer]. It is [Placer.Solve] without the proof.
func (pl Placer) Place(ctx context.Context, s *placement.State) error {
	_, _, err := pl.PlaceBounded(ctx, s)
	return err
}

// PlaceBounded is Place, and returns the Bound and Proven of a [Solution].
func (pl Placer) PlaceBounded(ctx context.Context, s *placement.State) (bound placement.Score, proven bool, err error) {
	found, err := pl.solve(ctx, s.Clone())
	if err != nil {
		return bound, false, err
	}
	for op := range placement.OperatorID(s.Problem().NumOperators()) {
		host, _ := found.best.Host(op)
		s.Assign(op, host)
	}
	return found.bound, found.proven, nil
}

func (pl Placer) solve(ctx context.Context, s *placement.State) (*solver, error) {
	if pl.Search.ViolationPrice != 0 {
		return nil, fmt.Errorf("%w: it ranks by violations, then watts, and takes no ViolationPrice", ErrUnsupported)
	}
	solver, err := newSolver(ctx, s)
	if err != nil {
		return nil, err
	}
	start := s.Clone()
	pl.Search.KeepSettings = true
	searchErr := pl.Search.Place(ctx, start)
	if noFit := new(*placement.FitError); searchErr == nil {
		solver.offer(start)
	} else if !errors.As(searchErr, noFit) {
		return nil, searchErr
	}
	solver.prove()
	switch {
	case solver.best != nil:
		return solver, nil
	case solver.proven:
		return nil, fmt.Errorf("%w: %w", ErrInfeasible, searchErr)
	}
	return nil, ctx.Err()
}
