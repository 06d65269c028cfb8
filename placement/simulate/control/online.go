package control

import (
	"context"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/online"
	"github.com/edgesched/edgesched/placement/simulate"
)

// Online returns a controller for one play, which starts with the applications of a problem. By the
// rules of package online, a placer places what arrives or is displaced, and nothing else moves.
//
// An arrival that is rejected stays without hosts until it leaves. An application that was admitted
// and has lost its room is tried again after every step. Options may be nil.
func Online(start *placement.Problem, placer placement.Placer, options *online.Options) simulate.Controller {
	c := &onlineController{placer, options, map[string]bool{}}
	for app := range start.Applications() {
		c.admitted[start.Name(app)] = true
	}
	return c
}

type onlineController struct {
	placer   placement.Placer
	options  *online.Options
	admitted map[string]bool // has every application of the last step; false for one that was rejected
}

func (c *onlineController) Control(ctx context.Context, seen simulate.Observation) ([]placement.Assignment, error) {
	var leftOut, arrivals []placement.Change
	admitted := map[string]bool{}
	for app := range seen.Problem.Applications() {
		name := seen.Problem.Name(app)
		if admitted[name] = c.admitted[name]; !admitted[name] {
			leftOut = append(leftOut, placement.Remove(name))
		}
		if _, known := c.admitted[name]; !known {
			arrivals = append(arrivals, placement.Deploy(seen.Problem.Application(app)))
		}
	}
	running, err := seen.Problem.Apply(leftOut...)
	if err != nil {
		return nil, err
	}
	system, err := online.Resume(ctx, running, seen.Assignments, c.placer, c.options)
	if err != nil {
		return nil, err
	}
	outcome, err := system.Apply(ctx, arrivals...)
	if err != nil {
		return nil, err
	}
	for _, name := range outcome.Admitted {
		admitted[name] = true
	}
	c.admitted = admitted
	return append([]placement.Assignment{}, system.State().Assignments()...), nil // Nil would mean no change.
}
