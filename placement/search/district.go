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
	apps    []placement.ApplicationID
	watched []placement.ApplicationID // the nearest others, which its moves may slow down
	free    []placement.OperatorID
	// Only this district may add to the load on these hosts, so that what fits in
	// each district alone fits in all together.
	hosts []topology.HostID
}

func (j *job) sensor(app placement.ApplicationID) (at topology.SwitchID) {
	for stream := range j.p.Sources(app) {
		return stream.Source
	}
	return at
}

// undivided returns the whole problem as one district.
func (j *job) undivided() []*district {
	return j.withFreeOperators([]*district{{apps: slices.Collect(j.p.Applications()), hosts: slices.Collect(j.top.Hosts())}})
}

// divide grows districts around applications taken in a random order.
func (j *job) divide(ctx context.Context) (districts []*district) {
	if j.p.NumApplications() <= districtSize {
		return j.undivided()
	}
	appsAt := make(map[topology.SwitchID][]placement.ApplicationID)
	for app := range j.p.Applications() {
		appsAt[j.sensor(app)] = append(appsAt[j.sensor(app)], app)
	}
	districtOf := make([]*district, j.p.NumApplications())
	for _, first := range j.random.Perm(len(districtOf)) {
		if ctx.Err() != nil {
			return nil
		}
		if districtOf[first] == nil {
			districts = append(districts, j.grow(placement.ApplicationID(first), appsAt, districtOf))
		}
	}
	j.shareHosts(districtOf)
	return j.withFreeOperators(districts)
}

func (j *job) grow(first placement.ApplicationID, appsAt map[topology.SwitchID][]placement.ApplicationID, districtOf []*district) *district {
	d := &district{apps: []placement.ApplicationID{first}}
	districtOf[first] = d
	for at := range j.top.Outward(j.sensor(first)) {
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

// shareHosts gives each host to the district of a sensor that is fewest hops away.
func (j *job) shareHosts(districtOf []*district) {
	owner := make([]*district, j.top.NumSwitches())
	var queue []topology.SwitchID
	for _, app := range j.random.Perm(len(districtOf)) {
		if at := j.sensor(placement.ApplicationID(app)); owner[at] == nil {
			owner[at], queue = districtOf[app], append(queue, at)
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		d := owner[queue[0]]
		d.hosts = slices.AppendSeq(d.hosts, j.top.HostsAt(queue[0]))
		for next := range j.top.Neighbors(queue[0]) {
			if owner[next] == nil {
				owner[next], queue = d, append(queue, next)
			}
		}
	}
}

// withFreeOperators lists each district's free operators, and drops those without any.
func (j *job) withFreeOperators(districts []*district) []*district {
	for _, d := range districts {
		for _, app := range d.apps {
			d.free = slices.AppendSeq(d.free, j.base.Unplaced(app))
		}
	}
	return slices.DeleteFunc(districts, func(d *district) bool { return len(d.free) == 0 })
}
