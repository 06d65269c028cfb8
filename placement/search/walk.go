package search

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/topology"
)

// A walk is one run of simulated annealing over one district. It may pass
// through placements that are over capacity, at a price.
type walk struct {
	*job
	state    *placement.State
	random   dice
	draft    *draft
	free     []placement.OperatorID
	tracked  []trackedApp
	slot     []int32             // by application: its index in tracked
	near     [][]topology.HostID // by switch, filled on demand
	arrivals []time.Duration     // scratch for propagation

	weights
	now        grade
	overloaded int     // hosts
	penalty    float64 // the sum over tracked
	best       finding
	changed    []int32
}

// A finding is a host for each of a district's free operators.
type finding struct {
	hosts []topology.HostID
	grade grade
}

func newWalk(j *job, from solution, d *district, owner []int, seed, stream uint64) *walk {
	w := &walk{
		job: j, state: from.state.Clone(), random: dice{*rand.NewPCG(seed, stream)}, free: d.free,
		slot: make([]int32, j.p.NumApplications()), near: make([][]topology.HostID, j.top.NumSwitches()),
		now: from.grade,
	}
	w.draft = newDraft(j, w.state, d.free, func(h topology.HostID) bool { return owner[h] == d.id })
	for _, app := range slices.Concat(d.apps, d.watched) {
		w.slot[app] = int32(len(w.tracked))
		w.tracked = append(w.tracked, trackedApp{id: app, sla: w.p.SLA(app), latency: w.state.Latency(app), footprint: w.footprint(app)})
	}
	w.now.overload = 0
	for h := range j.top.Hosts() {
		if excess := w.draft.excessOn(h); excess > 0 {
			w.now.overload += excess
			w.overloaded++
		}
	}
	w.best.grade = w.now
	return w
}

// run returns what it found that beats its starting point.
func (w *walk) run(ctx context.Context, p plan) []finding {
	const stride = 128
	steps := int(math.Ceil(p.steps))
	for step := range steps {
		if step%stride == 0 {
			if ctx.Err() != nil {
				break
			}
			w.reweigh(p, float64(step)/float64(steps))
		}
		w.step()
	}
	if w.best.hosts == nil {
		return nil
	}
	return []finding{w.best}
}

func (w *walk) reweigh(p plan, progress float64) {
	w.weights = w.job.weights(p, progress)
	w.penalty = 0
	for i := range w.tracked {
		app := &w.tracked[i]
		app.penalty = w.lateness(app.latency, app.sla)
		w.penalty += app.penalty
	}
}

// step tries one change. It draws the worsening that it will put up with first,
// so that it can give up as soon as the change is sure to be worse than that.
func (w *walk) step() {
	w.propose()
	effect := w.draft.effect()
	if len(w.draft.changes) == 0 || w.now.moves+effect.moves > max(w.maxMoves, w.now.moves) {
		w.draft.discard()
		return
	}
	allowance := w.temperature*w.random.exponential() - effect.watts - w.perOverload*effect.overload - w.perMove*float64(effect.moves)
	if allowance+w.penalty < 0 || !w.tryLatencies(allowance) {
		w.draft.discard()
		return
	}
	w.draft.commit(w.state)
	w.now.Power, w.now.moves, w.now.overload = w.state.Power(), w.now.moves+effect.moves, w.now.overload+effect.overload
	if w.overloaded += effect.overloaded; w.overloaded == 0 {
		w.now.overload = 0
	}
	if w.better(w.now, w.best.grade) {
		w.best.grade, w.best.hosts = w.now, w.best.hosts[:0]
		for _, op := range w.free {
			w.best.hosts = append(w.best.hosts, w.draft.hostOf[op])
		}
	}
}
