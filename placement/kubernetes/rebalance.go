package kubernetes

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/search"
)

// rebalance returns up to limit running pods whose eviction mends an SLA, each with
// the node that its successor should get. It passes over those whose eviction was refused lately, and
// over those that it finds to be protected by a disruption budget, which it returns too.
func (p *planner) rebalance(ctx context.Context, limit int, backedOff recent) (moved, protected []*pod, err error) {
	if limit <= 0 {
		return nil, nil, nil
	}
	for _, pod := range p.pending {
		pod.refuse("")
	}
	before, err := p.standingMisses(ctx)
	if err != nil || len(before) == 0 {
		return nil, nil, err
	}
	movable := slices.DeleteFunc(slices.Clone(p.running), func(pod *pod) bool { return !p.isMovable(pod) || !backedOff[pod.UID].IsZero() })
	for {
		moved, err = p.proposeMoves(ctx, movable, limit)
		if err != nil || len(moved) == 0 {
			return nil, protected, err
		}
		over := p.view.overBudget(moved)
		if len(over) == 0 {
			moved, err = p.tryMoves(ctx, moved, before)
			return moved, protected, err
		}
		protected = append(protected, over...)
		movable = slices.DeleteFunc(movable, func(pod *pod) bool { return slices.Contains(over, pod) })
	}
}

// standingMisses are the misses as the placer sees them: with nothing to place, one that simulates still corrects the estimates.
func (p *planner) standingMisses(ctx context.Context) (map[*application]string, error) {
	m, err := p.newModel(nil, nil)
	if err != nil || len(m.apps) == 0 {
		return nil, err
	}
	if err := m.solve(ctx, p.placer); err != nil {
		return nil, err
	}
	return p.misses()
}

// tryMoves places the successors of some pods, and returns those that would move if fewer
// SLAs are then missed. Nothing is remembered about where a successor should go, so without
// this a placer that put it back would cause evictions without end.
func (p *planner) tryMoves(ctx context.Context, moved []*pod, before map[*application]string) ([]*pod, error) {
	for _, pod := range moved {
		pod.node = ""
	}
	if unfit, err := p.fit(ctx, moved); err != nil || len(unfit) > 0 { // They would not all find room.
		return nil, ctx.Err()
	}
	after, err := p.misses()
	if err != nil || len(after) >= len(before) {
		return nil, err
	}
	var mended []string
	for _, app := range p.apps {
		if before[app] != "" && after[app] == "" {
			mended = append(mended, app.title)
		}
	}
	for _, pod := range moved {
		pod.message = fmt.Sprintf("leaves %s to mend the SLA of %s", pod.Spec.NodeName, strings.Join(mended, ", "))
	}
	return slices.DeleteFunc(moved, func(p *pod) bool { return p.node == p.Spec.NodeName }), nil
}

func (p *planner) proposeMoves(ctx context.Context, movable []*pod, limit int) (moved []*pod, err error) {
	m, err := p.newModel(movable, nil)
	if err != nil {
		return nil, err
	}
	var now []placement.Assignment
	for id, r := range m.byID {
		if op := m.state.Problem().Operator(placement.OperatorID(id)); slices.Contains(m.placing, r) {
			now = append(now, placement.Assignment{Application: m.apps[op.Application].title, Operator: op.Name, Host: r.pod.node})
		}
	}
	for i, app := range m.apps {
		m.state.Correct(placement.ApplicationID(i), app.correction)
	}
	searcher, _ := p.placer.(search.Placer) // The caller's own keeps its seed and effort.
	better, err := searcher.ReplaceFrom(ctx, m.state, now, &search.ReplaceOptions{MaxMoves: &limit})
	if err != nil {
		// A host that is over capacity, and that these moves cannot relieve, must not keep other SLAs from being mended.
		if others := slices.DeleteFunc(slices.Clone(movable), func(p *pod) bool { return m.overCapacity[p.node] }); len(others) < len(movable) {
			return p.proposeMoves(ctx, others, limit)
		}
		return nil, err
	}
	for _, move := range better.Moves {
		if r := m.find(move.Application, move.Operator); r != nil && !slices.Contains(moved, r.pod) {
			moved = append(moved, r.pod)
		}
	}
	return moved, nil
}

// isMovable reports whether a running pod may be evicted, and its successor could be placed. It must be where the
// scenario allows it, so that staying is a choice, and not on an approved node, to which its successor would return.
func (p *planner) isMovable(pod *pod) bool {
	host, known := p.declared.Topology().FindHost(pod.node)
	stays := func(op placement.OperatorID) bool { return !p.declared.Allows(op, host) || p.approved[op] == pod.node }
	return known && !slices.ContainsFunc(pod.declared, stays) && !pod.app.awaitsPods() && isSafeToEvict(pod.Pod) && unhonored(pod.Pod) == ""
}
