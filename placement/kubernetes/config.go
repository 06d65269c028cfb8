package kubernetes

import (
	"errors"
	"fmt"
	"slices"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/scenario"
	"github.com/edgesched/edgesched/placement/search"
	"github.com/edgesched/edgesched/placement/verified"
)

// A config is a valid scenario, the placement that was approved for it, and the placer.
type config struct {
	declared *placement.Problem
	apps     []placement.Application         // with fixed replicas and batches, since a scheduler cannot change a pod
	approved map[placement.OperatorID]string // the node of each replica that has one
	placer   placement.Placer
}

func newConfig(s *scenario.Scenario, placer placement.Placer, o Options) (*config, error) {
	if s == nil {
		return nil, errors.New("the scenario is nil")
	}
	declared, err := s.Problem(o.Model)
	if err != nil {
		return nil, err
	}
	c := &config{declared: declared, apps: slices.Clone(s.Applications), placer: placer}
	if len(o.Placement) > 0 {
		if err := c.approve(o.Placement); err != nil {
			return nil, fmt.Errorf("the placement does not suit the scenario: %w", err)
		}
	} else if declared.Options().SurviveHost {
		return nil, errors.New("the scheduler cannot ensure survive: host by itself; give it the placement that plan has made")
	}
	for i := range c.apps {
		app := &c.apps[i]
		app.Operators = slices.Clone(app.Operators)
		for j := range app.Operators {
			op := &app.Operators[j]
			chosen := c.declared.Operator(replicaIDs(c.declared, app.Name, op.Name)[0])
			op.Replicas, op.Batch.Count, op.Batch.Within, op.Choices = chosen.Replicas, chosen.Batch.Count, chosen.Batch.Within, placement.Choices{}
		}
	}
	if placer == nil {
		c.placer = search.Placer{}
		if _, queues := declared.Options().Latency.(latency.QueueModel); queues {
			c.placer = verified.Placer{}
		}
	}
	return c, nil
}

// approve takes a placement's settings and hosts. A host that has left the scenario is no error: its pods go elsewhere.
func (c *config) approve(assignments []placement.Assignment) error {
	carried := c.declared.Carry(assignments) // It also has the hosts of all that share an operator.
	c.declared, c.approved = carried.Problem(), make(map[placement.OperatorID]string)
	for _, a := range slices.Concat(carried.Assignments(), assignments) {
		if op, known := c.declared.FindOperator(a.Application, a.Operator); known {
			c.approved[op] = a.Host
		}
	}
	_, err := c.declared.State(slices.DeleteFunc(slices.Clone(assignments), func(a placement.Assignment) bool {
		_, known := c.declared.Topology().FindHost(a.Host)
		return !known
	}))
	return err
}

// replicaIDs returns what a declared operator has become in a problem.
func replicaIDs(p *placement.Problem, application, operator string) (ops []placement.OperatorID) {
	first, _ := p.Successor(application, operator)
	for i := range p.Operator(first).Replicas {
		ops = append(ops, first+placement.OperatorID(i))
	}
	return ops
}
