package search

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/power"
)

// ReplaceOptions say how freely operators may move. By default one moves only to
// make room or to mend an SLA. Forced moves are neither limited nor priced.
type ReplaceOptions struct {
	// SavePower lets operators move to save watts too.
	SavePower bool
	// MovePrice is the watts that such a move must save. It needs SavePower.
	MovePrice power.Watts
	// MaxMoves, if not nil, is the most operators that may move. If that is too
	// few to relieve an overloaded host, the error wraps a [placement.FitError].
	MaxMoves *int

	_ struct{}
}

// A Replacement is a placement, and how to get to it from an earlier one.
type Replacement struct {
	Result *placement.Result
	Moves  []Move // in the earlier result's order

	_ struct{}
}

// A Move takes an operator from one host to another.
type Move struct {
	Application, Operator string
	From, To              string
	// Forced says that the operator could not have stayed, whatever the others
	// did: its host is gone, cut off, ruled out or too small, or its pin changed.
	Forced bool

	_ struct{}
}

// Replace places a changed problem, starting from the result of an earlier one.
// Operators and hosts are matched by name; operators that are new, or gone, are
// not moves. Nil options keep as much as can be kept. ViolationPrice counts only
// with [ReplaceOptions.SavePower]; otherwise every SLA that can be is mended.
func (pl Placer) Replace(ctx context.Context, p *placement.Problem, earlier *placement.Result, options *ReplaceOptions) (*Replacement, error) {
	if p == nil {
		return nil, errNoProblem
	}
	if earlier == nil {
		return nil, errors.New("search: the earlier result is nil")
	}
	j, err := pl.newJob(placement.NewState(p))
	if err != nil {
		return nil, err
	}
	if err := j.limitMoves(options); err != nil {
		return nil, err
	}
	before := earlier.Assignments()
	j.home = slices.Repeat(layout{nowhere}, p.NumOperators())
	for _, a := range before {
		op, stays := p.FindOperator(a.Application, a.Operator)
		if host, exists := j.top.FindHost(a.Host); stays && exists && j.base.Fits(op, host) {
			j.home[op] = host
		}
	}

	best, err := j.run(ctx)
	if err != nil {
		return nil, err
	}
	r := new(Replacement)
	if r.Result, err = best.state.Result(); err != nil {
		return nil, err
	}
	for _, a := range before {
		if op, stays := p.FindOperator(a.Application, a.Operator); stays {
			host, _ := best.state.Host(op)
			if to := j.top.Host(host).Name; to != a.Host {
				r.Moves = append(r.Moves, Move{
					Application: a.Application, Operator: a.Operator, From: a.Host, To: to, Forced: j.home[op] == nowhere,
				})
			}
		}
	}
	return r, nil
}

func (j *job) limitMoves(options *ReplaceOptions) error {
	if options == nil {
		options = new(ReplaceOptions)
	}
	if options.MaxMoves != nil {
		if j.maxMoves = *options.MaxMoves; j.maxMoves < 0 {
			return fmt.Errorf("search: MaxMoves is %d; it must not be negative", j.maxMoves)
		}
	}
	if options.MovePrice > 0 && !options.SavePower {
		return errors.New("search: MovePrice is set, but not SavePower")
	}
	j.movePrice, j.fewestMoves = options.MovePrice, !options.SavePower
	return checkPrice("MovePrice", options.MovePrice)
}

// mendFirst spends half of the steps as if moves outranked watts, so that a
// limited number of them goes to SLAs before it goes to small savings.
func (j *job) mendFirst(ctx context.Context, best *solution) *solution {
	mended := &solution{best.state.Clone(), best.grade}
	j.fewestMoves = true
	j.improve(ctx, mended, j.steps/2, rounds)
	j.fewestMoves, j.steps = false, j.steps-j.steps/2
	return j.betterOf(best, mended)
}
