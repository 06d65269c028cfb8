package search

import (
	"fmt"
	"math"
	"slices"

	"github.com/edgesched/edgesched/placement"
)

// A parameter is some open operators whose settings are chosen together.
type parameter struct {
	operators []placement.OpenOperator
	values    [][]placement.Setting // each has one setting for every operator
}

const (
	// mostApart is how many open operators are each a parameter from the start. Of more, those that are
	// alike first go together, since a host is saved only when many of its operators take less.
	mostApart = 4
	// mostJoint is how many combinations of several parameters are all tried.
	mostJoint = 100
	// mostValues is the limit on those of all parameters together.
	mostValues = 5000
)

// choosable returns the open operators that have no replica placed.
func choosable(s *placement.State) (all []placement.OpenOperator) {
	p := s.Problem()
	for open := range p.OpenOperators() {
		first, _ := p.Successor(open.Application, open.Operator)
		placed := false
		for op := range placement.OperatorID(open.Setting.Replicas) {
			placed = placed || hostOf(s, first+op) != nowhere
		}
		if !placed {
			all = append(all, open)
		}
	}
	return all
}

// parameters gives each of some open operators one or, with alike, one to all that have the same name and choices.
func parameters(p *placement.Problem, operators []placement.OpenOperator, alike bool) (all []parameter) {
	index := map[string]int{}
	for i, open := range operators {
		key := fmt.Sprint(i)
		if alike {
			key = fmt.Sprintf("%q %v %v %v", open.Operator, open.Choices.Replicas, open.Choices.Count, open.Choices.Within)
		}
		if _, known := index[key]; !known {
			index[key], all = len(all), append(all, parameter{})
		}
		all[index[key]].operators = append(all[index[key]].operators, open)
	}
	for i := range all {
		all[i].listValues(p)
	}
	return all
}

func (r *parameter) listValues(p *placement.Problem) {
	choices := r.operators[0].Choices
	add := func(value []placement.Setting) {
		if !slices.ContainsFunc(r.values, func(v []placement.Setting) bool { return slices.Equal(v, value) }) {
			r.values = append(r.values, value)
		}
	}
	for _, count := range choices.Count {
		withins := choices.Within
		if count <= 1 {
			withins = withins[:1] // A batch of one waits for nothing.
		}
		for _, within := range withins {
			for _, replicas := range choices.Replicas {
				add(slices.Repeat([]placement.Setting{{Replicas: replicas, Count: count, Within: within}}, len(r.operators)))
			}
			if len(choices.Replicas) == 0 {
				r.sizeReplicas(p, placement.Setting{Count: count, Within: within}, add)
			}
		}
	}
}

// sizeReplicas offers numbers for automatic replicas: for each speed of core that they may get,
// the fewest that keep up, and then more and more, as a tight SLA needs.
func (r *parameter) sizeReplicas(p *placement.Problem, batch placement.Setting, add func([]placement.Setting)) {
	p = p.Raised()
	first, _ := p.Successor(r.operators[0].Application, r.operators[0].Operator)
	seen := map[[2]float64]bool{}
	for host := range p.Topology().Hosts() {
		service := p.Service(first, host)
		core := float64(service.CPU) / float64(service.Cores)
		speed := [2]float64{service.Work / core, service.BatchWork / core}
		if seen[speed] || !p.Allows(first, host) || service.BatchWork == 0 && batch.Count > slices.Min(r.operators[0].Choices.Count) {
			continue
		}
		seen[speed] = true
		for extra, busy := range []float64{0.97, 0.85, 0.7, 0.5, 0.3} {
			value := make([]placement.Setting, len(r.operators))
			for i, open := range r.operators {
				op, _ := p.Successor(open.Application, open.Operator)
				info, on := p.Operator(op), p.Service(op, host)
				cores := info.Rate / info.Share * (on.Work + on.BatchWork/float64(max(batch.Count, 1))) * float64(on.Cores) / float64(on.CPU)
				value[i] = batch
				value[i].Replicas = int(max(1, math.Ceil(cores/busy), math.Ceil(cores/0.97)+min(float64(extra), math.Ceil(4*cores))))
			}
			if !slices.ContainsFunc(value, func(s placement.Setting) bool { return s.Replicas > placement.MaxReplicas }) {
				add(value)
			}
		}
	}
}

// joined merges parameters, as far as all their combinations can be tried.
func joined(all []parameter) (fewer []parameter) {
	for _, next := range all {
		last := len(fewer) - 1
		if last < 0 || len(fewer[last].values)*len(next.values) > mostJoint {
			fewer = append(fewer, next)
			continue
		}
		both := parameter{operators: slices.Concat(fewer[last].operators, next.operators)}
		for _, a := range fewer[last].values {
			for _, b := range next.values {
				both.values = append(both.values, slices.Concat(a, b))
			}
		}
		fewer[last] = both
	}
	return fewer
}

func (r *parameter) changes(value []placement.Setting) (changes []placement.Change) {
	for i, open := range r.operators {
		changes = append(changes, placement.Configure(open.Application, open.Operator, value[i]))
	}
	return changes
}

// adoptSettings gives s the settings that have been chosen in another problem, for its operators that have no host.
func adoptSettings(s *placement.State, from *placement.Problem) error {
	chosen := map[[2]string]placement.Setting{}
	for open := range from.OpenOperators() {
		chosen[[2]string{open.Application, open.Operator}] = open.Choices.Chosen
	}
	var changes []placement.Change
	for _, open := range choosable(s) {
		if setting := chosen[[2]string{open.Application, open.Operator}]; setting != (placement.Setting{}) && setting != open.Choices.Chosen {
			changes = append(changes, placement.Configure(open.Application, open.Operator, setting))
		}
	}
	if changes == nil {
		return nil
	}
	return s.Apply(changes...)
}
