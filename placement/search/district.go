package search

import (
	"context"
	"slices"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/topology"
)

// Sizes in applications.
const (
	districtSize  = 12
	watchedSize   = 24
	mostUndivided = 20
)

// A district is a group of applications with sensors close together, which are
// annealed while all others stand still. Districts keep the work linear in the
// size of the problem, and let it run in parallel.
type district struct {
	apps    []placement.ApplicationID
	watched []placement.ApplicationID // the nearest others, which its moves may slow down
	free    []placement.OperatorID
	focus   []placement.OperatorID // those of free that changes start from
	all     []placement.OperatorID // of apps, free or not
	trade   trade                  // that its walks try, if any
}

// undivided returns the whole problem as one district.
func (a annealer) undivided() []*district {
	return a.withOperators([]*district{{apps: slices.Collect(a.p.Applications())}}, a.everywhere())
}

func (a annealer) everywhere() []bool { return slices.Repeat([]bool{true}, a.p.NumApplications()) }

func (a annealer) divide(ctx context.Context) []*district { return a.around(ctx, a.everywhere()) }

// around grows districts around the applications in focus, taken in a random order.
func (a annealer) around(ctx context.Context, focus []bool) (districts []*district) {
	if a.p.NumApplications() <= mostUndivided && slices.Contains(focus, true) {
		return a.undivided()
	}
	appsAt := make(map[topology.SwitchID][]placement.ApplicationID)
	for app := range a.p.Applications() {
		if a.p.Down(app) == nil {
			appsAt[a.sensor(app)] = append(appsAt[a.sensor(app)], app)
		}
	}
	districtOf := make([]*district, a.p.NumApplications())
	for _, first := range a.random.Perm(len(districtOf)) {
		if ctx.Err() != nil {
			return nil
		}
		if focus[first] && districtOf[first] == nil && a.p.Down(placement.ApplicationID(first)) == nil {
			districts = append(districts, a.grow(placement.ApplicationID(first), appsAt, districtOf))
		}
	}
	return a.withOperators(districts, focus)
}

func (a annealer) grow(first placement.ApplicationID, appsAt map[topology.SwitchID][]placement.ApplicationID, districtOf []*district) *district {
	d := &district{apps: []placement.ApplicationID{first}}
	districtOf[first] = d
	for at := range a.top.Outward(a.sensor(first)) {
		for _, app := range appsAt[at.Switch] {
			switch {
			case districtOf[app] == nil && len(d.apps) < districtSize:
				districtOf[app], d.apps = d, append(d.apps, app)
			case len(d.watched) == watchedSize:
				return d
			case districtOf[app] != d:
				d.watched = append(d.watched, app)
			}
		}
	}
	return d
}

// withOperators lists each district's operators, and drops those with none in focus.
func (a annealer) withOperators(districts []*district, focus []bool) []*district {
	for _, d := range districts {
		shared := map[placement.OperatorID]bool{}
		for _, app := range d.apps {
			d.all = slices.AppendSeq(d.all, a.p.Operators(app))
			for op := range a.base.Unplaced(app) {
				if owner := a.operators[op].owner; !shared[owner] {
					d.free = append(d.free, owner)
					if a.operators[owner].sharers != nil {
						shared[owner] = true
					}
				}
			}
			if focus[app] {
				d.focus = slices.AppendSeq(d.focus, a.base.Unplaced(app))
			}
		}
	}
	return slices.DeleteFunc(districts, func(d *district) bool { return len(d.focus) == 0 })
}

// waves groups districts that are too far apart to watch one another. Those of
// one wave are walked at once, and seldom want the same room.
func (a annealer) waves(districts []*district) (waves [][]*district) {
	for left := slices.Clone(districts); len(left) > 0; {
		var wave []*district
		moving, watched := map[placement.ApplicationID]bool{}, map[placement.ApplicationID]bool{}
		left = slices.DeleteFunc(left, func(d *district) bool {
			if len(wave) == leastWalks ||
				slices.ContainsFunc(d.apps, func(app placement.ApplicationID) bool { return watched[app] }) ||
				slices.ContainsFunc(d.watched, func(app placement.ApplicationID) bool { return moving[app] }) {
				return false
			}
			for _, app := range d.apps {
				moving[app] = true
			}
			for _, app := range d.watched {
				watched[app] = true
			}
			wave = append(wave, d)
			return true
		})
		waves = append(waves, wave)
	}
	return waves
}
