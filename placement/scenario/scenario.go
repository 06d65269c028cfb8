// Package scenario generates, reads and writes placement scenarios: a network
// together with the applications to place on it.
//
// [Generate] makes scenarios like the one in the Lapse paper, at any size or on
// a network of your own. [Read] takes this package's JSON format, which [Write]
// produces, and EdgeSimPy datasets. docs/formats.md defines both.
package scenario

import (
	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/topology"
)

// A Scenario is a network and the applications to place on it. It is plain
// data: change what you like, and [Scenario.Problem] checks it.
type Scenario struct {
	Description  string // free text for people
	Network      topology.Spec
	Applications []placement.Application

	_ struct{}
}

// Problem checks the scenario and builds its problem, on a new topology that has
// no route cached. Nil options are the paper's model.
func (s *Scenario) Problem(options *placement.Options) (*placement.Problem, error) {
	top, err := topology.New(s.Network)
	if err != nil {
		return nil, err
	}
	return placement.NewProblem(top, s.Applications, options)
}
