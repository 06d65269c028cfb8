package search

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/power"
	"github.com/edgesched/edgesched/topology"
)

// ReplaceOptions say how freely operators may move. By default one moves only to
// make room or to mend an SLA that the change broke. Forced moves are neither
// limited nor priced.
type ReplaceOptions struct {
	// RetryBroken also tries to mend the SLAs that were broken before the change.
	RetryBroken bool
	// Waive names applications whose SLAs do not count, as long as they overload nothing.
	Waive []string
	// ChooseSettings lets an operator that has [placement.Choices] take other replicas or batches,
	// where that keeps more SLAs than moving operators does.
	ChooseSettings bool
	// SavePower lets operators move to save watts too. That searches the whole
	// problem, broken SLAs included, and takes as long as placing afresh.
	SavePower bool
	// MovePrice is the watts that such a move must save. It needs SavePower.
	MovePrice power.Watts
	// MaxMoves, if not nil, is the most operators that may move. If that is too
	// few to relieve an overloaded host, the error says how many were enough, and
	// wraps a [placement.FitError].
	MaxMoves *int
	// MovePricer, if not nil, adds a price of its own to each move. Without
	// SavePower, it decides between placements with equally few moves.
	MovePricer MovePricer

	_ struct{}
}

// A MovePricer says what one move costs, so that an operator with much state, or
// far to go, moves less readily than another.
type MovePricer interface {
	// PriceMove returns the watts that the move must save: finite, and not negative.
	// It is called often and from several goroutines, and must always give the same answer.
	PriceMove(op placement.OperatorID, from, to topology.HostID) power.Watts
}

// A Replacement is a placement, and how to get to it from an earlier one.
type Replacement struct {
	Result *placement.Result
	Moves  []Move // in the earlier result's order

	_ struct{}
}

// A Move takes an operator from one host to another.
type Move struct {
	Application, Operator string // as the changed problem names them
	From, To              string
	// Forced says that the operator could not have stayed, whatever the others
	// did: its host is gone, cut off, ruled out or too small, or its pin changed.
	Forced bool

	_ struct{}
}

// Replace places a changed problem, starting from the result of an earlier one.
// It keeps what still fits, places the rest as AELS would, and then searches
// around what has changed, so it is never worse than that repair. Zero Steps
// means an effort in proportion to the change.
//
// Operators and hosts are matched by name, and an operator without replicas with
// its replica #1. Operators that are new, or gone, are not moves. Nil options
// keep as much as can be kept. ViolationPrice counts only with
// [ReplaceOptions.SavePower].
func (pl Placer) Replace(ctx context.Context, p *placement.Problem, earlier *placement.Result, options *ReplaceOptions) (*Replacement, error) {
	switch {
	case p == nil:
		return nil, errNoProblem
	case earlier == nil:
		return nil, errors.New("search: the earlier result is nil")
	}
	o := *cmp.Or(options, new(ReplaceOptions))
	broken := map[string]time.Duration{}
	for _, app := range earlier.Applications {
		if app.Slack < 0 && len(app.Assignments) > 0 && !o.RetryBroken && !o.SavePower {
			broken[app.Name] = app.Latency
		}
	}
	return pl.replace(ctx, placement.NewState(p), earlier.Assignments(), o, broken)
}

// ReplaceFrom is [Placer.Replace] from plain assignments, such as those of a saved
// or a running placement. They do not say which SLAs were broken before, so it
// tries to mend all, as with RetryBroken.
//
// It completes s, which is usually a [placement.NewState]. Operators that s has
// placed stay there, and latencies are as [placement.State.Correct] has made them.
func (pl Placer) ReplaceFrom(ctx context.Context, s *placement.State, earlier []placement.Assignment, options *ReplaceOptions) (*Replacement, error) {
	if s == nil {
		return nil, errors.New("search: the state is nil")
	}
	return pl.replace(ctx, s, earlier, *cmp.Or(options, new(ReplaceOptions)), nil)
}

func (o ReplaceOptions) check() error {
	switch {
	case o.MaxMoves != nil && *o.MaxMoves < 0:
		return fmt.Errorf("search: MaxMoves is %d; it must not be negative", *o.MaxMoves)
	case o.MovePrice > 0 && !o.SavePower:
		return errors.New("search: MovePrice is set, but not SavePower")
	}
	return checkPrice("MovePrice", o.MovePrice)
}
