package evidence

import (
	"errors"
	"slices"

	"github.com/edgesched/edgesched/placement"
)

// Neighbors returns some applications and those that share a lane or a host with one
// of them, in the order of their IDs. The rest cannot make them wait.
func Neighbors(s *placement.State, apps []placement.ApplicationID) (neighbors []placement.ApplicationID) {
	used := map[placement.Queue]bool{}
	for _, app := range apps {
		for q := range s.Queues(app) {
			used[q] = true
		}
	}
	for app := range s.Problem().Applications() {
		if slices.ContainsFunc(slices.Collect(s.Queues(app)), func(q placement.Queue) bool { return used[q] }) {
			neighbors = append(neighbors, app)
		}
	}
	return neighbors
}

// A scene is the part of a problem that must be simulated to learn about some applications.
type scene struct {
	problem      *placement.Problem // in which only they and their neighbors are up
	applications float64            // that are up
	longestGap   float64            // mean seconds between the events of any one of their operators
}

var errOffStage = errors.New("it is left out of this simulation")

func sceneOf(s *placement.State, apps []placement.ApplicationID) (scene, error) {
	p, cast := s.Problem(), Neighbors(s, apps)
	c := scene{applications: float64(len(cast))}
	for _, app := range apps {
		for op := range p.Operators(app) {
			info := p.Operator(op)
			c.longestGap = max(c.longestGap, info.Share/info.Rate)
		}
	}
	var err error
	c.problem, err = p.Derive(func(d *placement.Draft) {
		d.KeepSettings()
		for app := range p.Applications() {
			if _, needed := slices.BinarySearch(cast, app); !needed {
				d.TakeDown(d.Applications[app].Name, errOffStage)
			}
		}
	})
	return c, err
}
