package kubernetes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/edgesched/edgesched/placement"
)

// fitsNowhere says why a replica has no host even before the others are placed, or is nil.
func (m *model) fitsNowhere(r *replica) error {
	for range m.state.Candidates(r.id) {
		return nil
	}
	return m.explain(m.state.NoFit(r.id))
}

// solve completes the state. Pods go to their approved nodes if they fit there, and the placer places the rest.
func (m *model) solve(ctx context.Context, placer placement.Placer) error {
	for _, r := range m.placing {
		if host, known := m.state.Problem().Topology().FindHost(r.pod.approved); known && m.state.Fits(r.id, host) {
			m.state.Assign(r.id, host)
		}
	}
	if err := placer.Place(ctx, m.state); err != nil {
		return m.explain(err)
	}
	result, err := m.state.Result()
	if err != nil {
		return err
	}
	for i, found := range result.Applications {
		m.apps[i].correction = 1
		if found.Estimate > 0 && found.Latency > 0 {
			m.apps[i].correction = float64(found.Latency) / float64(found.Estimate)
		}
	}
	return nil
}

// find returns the replica of that name if it is being placed, or else nil.
func (m *model) find(application, operator string) *replica {
	if id, known := m.state.Problem().FindOperator(application, operator); known && slices.Contains(m.placing, m.byID[id]) {
		return m.byID[id]
	}
	return nil
}

// explain adds to a FitError why the cluster rules hosts out, the commonest cause first.
func (m *model) explain(err error) error {
	var r *replica
	if noFit := new(placement.FitError); errors.As(err, &noFit) {
		r = m.find(noFit.Application, noFit.Operator)
	}
	if r == nil || len(r.objections) == 0 {
		return err
	}
	causes := slices.SortedFunc(maps.Keys(r.objections), func(a, b string) int { return cmp.Or(r.objections[b]-r.objections[a], cmp.Compare(a, b)) })
	for i, cause := range causes {
		causes[i] = fmt.Sprint(r.objections[cause], " ", cause)
	}
	return fmt.Errorf("%w; for pod %s, the cluster rules out %s", err, r.pod.Name, strings.Join(causes, ", "))
}
