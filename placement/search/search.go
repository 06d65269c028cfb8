// Package search is an anytime optimizer for placements: simulated annealing
// over runs of co-located operators, for chains and DAGs, under any power or
// latency model and any rule.
//
// Besides placing, it traces the trade-off between violations and power, and
// re-places after a change with few moves.
package search

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/power"
)

// A Placer searches for the best placement. The zero value is ready to use.
//
// Run to its end, it is never worse than Lapse, AELS, AELS-PA or Storm-LA. It
// works on several cores, and its answer does not depend on their number or speed.
type Placer struct {
	Seed uint64
	// Steps is the effort: the number of changes to try. Zero means 3,000 for
	// each operator to place, falling to 500 in a large problem, and at least 30,000.
	Steps int
	// ViolationPrice, if not zero, ranks placements by watts plus this much per
	// violation. Otherwise they rank by violations, then watts.
	ViolationPrice power.Watts

	_ struct{}
}

// Place implements [placement.Placer]. If ctx ends once it has found a
// placement, it completes the state with the best so far and returns nil.
func (pl Placer) Place(ctx context.Context, s *placement.State) error {
	j, err := pl.newJob(s)
	if err != nil {
		return err
	}
	best, err := j.run(ctx)
	if err != nil {
		return err
	}
	layoutOf(best.state).applyTo(s)
	return nil
}

func (pl Placer) newJob(s *placement.State) (*job, error) {
	if pl.Steps < 0 {
		return nil, fmt.Errorf("search: Steps is %d; it must not be negative", pl.Steps)
	}
	if err := checkPrice("ViolationPrice", pl.ViolationPrice); err != nil {
		return nil, err
	}
	return newJob(s, pl), nil
}

func checkPrice(name string, price power.Watts) error {
	if !(price >= 0 && price <= math.MaxFloat64) {
		return fmt.Errorf("search: %s is %v; it must be finite and not negative", name, price)
	}
	return nil
}

var errNoProblem = errors.New("search: the problem is nil")
