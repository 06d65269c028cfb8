package search

import (
	"context"
	"slices"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/topology"
)

const (
	districtSize = 12 // applications
	watchedSize  = 24 // applications
)

// A district is a group of applications with sensors close together, which are
// annealed while all others stand still. Districts keep the work linear in the
// size of the problem, and let it run in parallel.
type district struct {
	id      int
	apps    []placement.ApplicationID
	watched []placement.ApplicationID // the nearest others, which its moves may slow down
	free    []placement.OperatorID
}

// A division splits the applications into districts, and the hosts' spare room
// among them, so that what fits in each district alone fits in all together.
type division struct {
	districts []*district
	owner     []int // by host: the district that may add to its load
}

func (j *job) sensor(app placement.ApplicationID) (at topology.SwitchID) {
	for stream := range j.p.Sources(app) {
		return stream.Source
	}
	return at
}

// undivided returns the division with one district.
func (j *job) undivided() division {
	whole := &district{apps: slices.Collect(j.p.Applications())}
	return j.finish(division{[]*district{whole}, make([]int, len(j.hosts))})
}

// divide grows districts around applications taken in a random order.
func (j *job) divide(ctx context.Context) division {
	if ctx.Err() != nil {
		return division{}
	}
	if j.p.NumApplications() <= districtSize {
		return j.undivided()
	}
	appsAt := make(map[topology.SwitchID][]placement.ApplicationID)
	for app := range j.p.Applications() {
		appsAt[j.sensor(app)] = append(appsAt[j.sensor(app)], app)
	}
	var d division
	districtOf := slices.Repeat([]int{-1}, j.p.NumApplications())
	for _, first := range j.random.Perm(len(districtOf)) {
		if districtOf[first] >= 0 || ctx.Err() != nil {
			continue
		}
		grown := &district{id: len(d.districts), apps: []placement.ApplicationID{placement.ApplicationID(first)}}
		districtOf[first] = grown.id
		for at := range j.top.Outward(j.sensor(grown.apps[0])) {
			for _, app := range appsAt[at.Switch] {
				if districtOf[app] < 0 && len(grown.apps) < districtSize {
					districtOf[app], grown.apps = grown.id, append(grown.apps, app)
				} else if districtOf[app] != grown.id {
					grown.watched = append(grown.watched, app)
				}
			}
			if len(grown.watched) >= watchedSize {
				grown.watched = grown.watched[:watchedSize]
				break
			}
		}
		d.districts = append(d.districts, grown)
	}
	d.owner = j.owners(appsAt, districtOf)
	return j.finish(d)
}

// owners gives each host to the district of a sensor that is fewest hops away.
func (j *job) owners(appsAt map[topology.SwitchID][]placement.ApplicationID, districtOf []int) []int {
	ownerAt := slices.Repeat([]int{-1}, j.top.NumSwitches())
	var queue []topology.SwitchID
	for _, app := range j.random.Perm(len(districtOf)) {
		if at := j.sensor(placement.ApplicationID(app)); ownerAt[at] < 0 && districtOf[app] >= 0 {
			ownerAt[at], queue = districtOf[app], append(queue, at)
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		for next := range j.top.Neighbors(queue[0]) {
			if ownerAt[next] < 0 {
				ownerAt[next], queue = ownerAt[queue[0]], append(queue, next)
			}
		}
	}
	owner := make([]int, len(j.hosts))
	for h := range j.top.Hosts() {
		owner[h] = ownerAt[j.top.SwitchOf(h)]
	}
	return owner
}

// finish lists each district's free operators, and drops those without any.
func (j *job) finish(d division) division {
	for _, district := range d.districts {
		for _, app := range district.apps {
			district.free = slices.AppendSeq(district.free, j.base.Unplaced(app))
		}
	}
	d.districts = slices.DeleteFunc(d.districts, func(d *district) bool { return len(d.free) == 0 })
	return d
}
