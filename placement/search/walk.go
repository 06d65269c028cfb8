package search

import (
	"context"
	"maps"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"time"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/topology"
)

// A walk is one run of simulated annealing over one district. It may pass
// through placements that are over capacity, at a price.
type walk struct {
	annealer
	*district
	state   *placement.State
	random  dice
	tenants [][]placement.OperatorID // by host: the district's free operators, before the change
	rebates []float64                // by host, before the change; nil unless it minds overheads
	tracked []trackedApp
	slot    []int32             // by application: its index in tracked, or -1
	near    [][]topology.HostID // by switch, filled on demand
	distant []topology.HostID   // where a long jump may land

	weights
	pressure float64 // multiplies perExcess
	now      grade
	penalty  float64 // the sum over tracked

	best  finding
	extra map[int]*finding // by the front's slot

	estimated int               // operators, in this step
	changes   []change          // that are under trial
	touched   []topology.HostID // by those, if it minds overheads
	changed   []int32           // scratch for latenciesAfford
	arrivals  []time.Duration   // scratch for propagation
}

type change struct {
	op   placement.OperatorID
	from topology.HostID
}

// A finding is a host for each of a district's free operators.
type finding struct {
	hosts []topology.HostID
	grade grade
}

func (a annealer) newWalk(from *solution, d *district, source *rand.PCG) *walk {
	w := &walk{
		annealer: a, district: d, state: from.state.Clone(), random: dice{*source},
		tenants: make([][]placement.OperatorID, a.top.NumHosts()),
		slot:    slices.Repeat([]int32{-1}, a.p.NumApplications()), near: make([][]topology.HostID, a.top.NumSwitches()),
		pressure: 1, now: from.grade, best: finding{grade: from.grade}, extra: map[int]*finding{},
	}
	for _, op := range d.free {
		w.tenants[w.hostOf(op)] = append(w.tenants[w.hostOf(op)], op)
	}
	w.distant = w.pickDistant()
	if a.mindsOverheads() {
		for host := range a.top.Hosts() {
			w.rebates = append(w.rebates, w.rebate(host))
		}
	}
	for _, id := range slices.Concat(d.apps, d.watched) {
		app := trackedApp{id: id, target: a.target(a.p, id), latency: w.state.Latency(id), footprint: w.footprint(id)}
		for range a.p.Operators(id) {
			app.operators++
		}
		w.slot[id], w.tracked = int32(len(w.tracked)), append(w.tracked, app)
	}
	return w
}

func (w *walk) hostOf(op placement.OperatorID) topology.HostID { return hostOf(w.state, op) }

// run returns what it found that may be worth keeping.
func (w *walk) run(ctx context.Context, p plan) (found []finding) {
	const stepsPerWeighing, stepsPerYield = 32, 256
	// A step counts as several if it has to estimate many operators, as where all applications meet in many replicas.
	const operatorsPerStep = 128
	steps := math.Ceil(p.steps)
	for step, spent := 0, 0.0; spent < steps; step++ {
		if step%stepsPerWeighing == 0 {
			w.reweigh(p, spent/steps)
		}
		if step%stepsPerYield == 0 {
			runtime.Gosched() // With all cores busy, a deadline's timer would wait 10 ms.
		}
		if ctx.Err() != nil || p.repair && w.admits(w.now) {
			break
		}
		w.estimated = 0
		w.step()
		spent += max(1, float64(w.estimated)/operatorsPerStep)
	}
	for _, slot := range slices.Sorted(maps.Keys(w.extra)) {
		found = append(found, *w.extra[slot])
	}
	if w.best.hosts != nil {
		found = append(found, w.best)
	}
	return found
}

// reweigh cools the walk. It also makes excess dearer for as long as there is
// some, so that the walk keeps coming back to placements that fit.
func (w *walk) reweigh(p plan, progress float64) {
	const pressureStep, mostPressure = 1.1, 1e6
	switch {
	case p.repair:
	case !w.admits(w.now):
		w.pressure = min(w.pressure*pressureStep, mostPressure)
	default:
		w.pressure = max(w.pressure/pressureStep, 1)
	}
	w.weights = w.weigh(p, progress)
	w.perExcess *= w.pressure
	w.penalty = 0
	for i := range w.tracked {
		app := &w.tracked[i]
		app.penalty = w.lateness(app.latency, app.target)
		w.penalty += app.penalty
	}
}

func (w *walk) step() {
	w.changes, w.touched = w.changes[:0], w.touched[:0]
	if !w.state.Try(w.tryChange) {
		return
	}
	for _, host := range w.touched {
		w.rebates[host] = w.rebate(host)
	}
	for _, c := range w.changes {
		left, to := w.tenants[c.from], w.hostOf(c.op)
		left[slices.Index(left, c.op)] = left[len(left)-1]
		w.tenants[c.from] = left[:len(left)-1]
		w.tenants[to] = append(w.tenants[to], c.op)
	}
	if w.better(w.now, w.best.grade) {
		w.note(&w.best)
	}
	if slot, wanted := w.front.slot(w.now); wanted && w.admits(w.now) {
		if f, known := w.extra[slot]; !known {
			w.extra[slot] = w.note(new(finding))
		} else if w.now.cheaper(f.grade) {
			w.note(f)
		}
	}
}

// tryChange makes a random change and reports whether to keep it. It draws the
// worsening that it will put up with first, and looks at loads before routes and
// at routes before latencies, so that it gives up most changes at little cost.
func (w *walk) tryChange() bool {
	w.propose()
	if len(w.changes) == 0 {
		return false
	}
	next := w.now
	for _, c := range w.changes {
		w.countMove(&next, c.op, c.from, -1)
		w.countMove(&next, c.op, w.hostOf(c.op), 1)
	}
	next.excess, next.Expense = w.state.TotalExcess(), w.state.Expense()
	allowance := w.temperature*w.random.exponential() + w.congestion(w.now) - w.perExpense*float64(next.Expense-w.now.Expense+next.movePrice-w.now.movePrice) -
		w.perExcess*(w.invalidity(next)-w.invalidity(w.now)) - w.perMove*float64(next.moves-w.now.moves)
	if w.rebates != nil {
		allowance += w.perRebate * w.rebateGained()
	}
	if allowance+w.penalty < 0 || !w.latenciesAfford(allowance, &next) {
		return false
	}
	w.now = next
	return true
}

// invalidity lets a walk pass the limit on moves, as it may pass capacities, at a price.
func (w *walk) invalidity(g grade) float64 { return g.excess + float64(max(0, g.moves-w.maxMoves)) }

// move adds a move to the change, unless the operator is fixed or not allowed there.
func (w *walk) move(op placement.OperatorID, to topology.HostID) {
	op = w.operators[op].owner
	from, o := w.hostOf(op), &w.operators[op]
	if from == to || !o.free {
		return
	}
	if o.sharers == nil && (w.slot[o.app] < 0 || int(w.slot[o.app]) >= len(w.apps)) {
		return // It is only next to a shared operator, in another district.
	}
	// A shared operator takes time to move for each application that has it, so it moves as much less often.
	if o.sharers != nil && (w.random.below(len(o.sharers)) >= districtSize || !slices.Contains(w.tenants[from], op) && !w.changing(op)) {
		return
	}
	if !w.p.Allows(op, to) {
		return
	}
	if !w.changing(op) {
		w.changes = append(w.changes, change{op, from})
	}
	w.state.Assign(op, to)
}

func (w *walk) changing(op placement.OperatorID) bool {
	return slices.ContainsFunc(w.changes, func(c change) bool { return c.op == op })
}

func (w *walk) note(f *finding) *finding {
	f.grade, f.hosts = w.now, f.hosts[:0]
	for _, op := range w.free {
		f.hosts = append(f.hosts, w.hostOf(op))
	}
	return f
}
