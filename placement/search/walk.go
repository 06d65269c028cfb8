package search

import (
	"context"
	"maps"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"time"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/topology"
)

// A walk is one run of simulated annealing over one district. It may pass
// through placements that are over capacity, at a price.
type walk struct {
	*job
	state   *placement.State
	random  dice
	draft   *draft
	free    []placement.OperatorID
	tracked []trackedApp
	slot    []int32             // by application: its index in tracked
	near    [][]topology.HostID // by switch, filled on demand

	distant []topology.HostID // where a long jump may land

	weights
	pressure   float64 // multiplies perOverload
	now        grade
	overloaded int     // hosts
	penalty    float64 // the sum over tracked

	best        finding
	byViolation map[int]*finding // the least power for each number; only for a curve

	changed  []int32         // scratch for tryLatencies
	arrivals []time.Duration // scratch for propagation
}

// A finding is a host for each of a district's free operators.
type finding struct {
	hosts []topology.HostID
	grade grade
}

func newWalk(j *job, from solution, d *district, source *rand.PCG) *walk {
	w := &walk{
		job: j, state: from.state.Clone(), random: dice{*source}, free: d.free,
		slot: make([]int32, j.p.NumApplications()), near: make([][]topology.HostID, j.top.NumSwitches()),
		pressure: 1, now: from.grade, byViolation: map[int]*finding{},
	}
	w.draft = newDraft(j, w.state, d.free, d.hosts)
	w.distant = w.pickDistant(d.hosts)
	for _, id := range slices.Concat(d.apps, d.watched) {
		app := trackedApp{id: id, sla: j.p.SLA(id), target: j.p.SLA(id), latency: w.state.Latency(id), footprint: w.footprint(id)}
		if j.waived[id] {
			app.target = latency.Never
		}
		w.slot[id], w.tracked = int32(len(w.tracked)), append(w.tracked, app)
	}
	w.now.overload = 0
	for h := range j.top.Hosts() {
		if excess := w.draft.excessOn(h); excess > 0 {
			w.now.overload, w.overloaded = w.now.overload+excess, w.overloaded+1
		}
	}
	w.best.grade = w.now
	return w
}

// run returns what it found that may be worth keeping.
func (w *walk) run(ctx context.Context, p plan) (found []finding) {
	const stepsPerWeighing, stepsPerYield = 32, 256
	steps := int(math.Ceil(p.steps))
	for step := range steps {
		if step%stepsPerWeighing == 0 {
			w.reweigh(p, float64(step)/float64(steps))
		}
		if step%stepsPerYield == 0 {
			runtime.Gosched() // With all cores busy, a deadline's timer would wait 10 ms.
		}
		if ctx.Err() != nil || p.repair && w.overloaded == 0 {
			break
		}
		w.step()
	}
	for _, violations := range slices.Sorted(maps.Keys(w.byViolation)) {
		found = append(found, *w.byViolation[violations])
	}
	if w.best.hosts != nil {
		found = append(found, w.best)
	}
	return found
}

// reweigh cools the walk. It also makes overload dearer for as long as there is
// some, so that the walk keeps coming back to placements that fit.
func (w *walk) reweigh(p plan, progress float64) {
	const pressureStep, mostPressure = 1.1, 1e6
	switch {
	case p.repair:
	case w.overloaded > 0:
		w.pressure = min(w.pressure*pressureStep, mostPressure)
	default:
		w.pressure = max(w.pressure/pressureStep, 1)
	}
	w.weights = w.job.weights(p, progress)
	w.perOverload *= w.pressure
	w.penalty = 0
	for i := range w.tracked {
		app := &w.tracked[i]
		app.penalty = w.lateness(app.latency, app.target)
		w.penalty += app.penalty
	}
}

// step tries one change. It draws the worsening that it will put up with first,
// so that it can give up as soon as the change is sure to be worse than that.
func (w *walk) step() {
	w.propose()
	e := w.draft.effect()
	allowance := w.temperature*w.random.exponential() - w.perWatt*e.watts - w.perOverload*e.overload - w.perMove*float64(e.moves)
	tooManyMoves := e.moves > 0 && w.now.moves+e.moves > w.maxMoves
	if len(w.draft.changes) == 0 || tooManyMoves || allowance+w.penalty < 0 || !w.tryLatencies(allowance) {
		w.draft.discard()
		return
	}
	w.draft.commit(w.state)
	w.now.Power = w.state.Power()
	w.now.moves += e.moves
	w.now.overload += e.overload
	w.overloaded += e.overloaded

	if w.better(w.now, w.best.grade) {
		w.note(&w.best)
	}
	if w.curve != nil && w.admits(w.now) {
		f, known := w.byViolation[w.now.Violations]
		if !known {
			f = new(finding)
			w.byViolation[w.now.Violations] = f
		}
		if !known || w.now.Power < f.grade.Power {
			w.note(f)
		}
	}
}

func (w *walk) note(f *finding) {
	f.grade, f.hosts = w.now, f.hosts[:0]
	for _, op := range w.free {
		f.hosts = append(f.hosts, w.draft.hostOf[op])
	}
}
