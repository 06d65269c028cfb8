package kubernetes

import (
	"cmp"
	"context"
	"slices"

	corev1 "k8s.io/component-helpers/scheduling/corev1"
)

// A gang is pods that are bound together or not at all.
type gang []*pod

// gangs returns those of the pending pods: by priority, then shared operators, then by age.
func (p *planner) gangs() (gangs []gang) {
	for _, app := range p.apps {
		var own []*pod
		for _, w := range app.workloads {
			if w.spec.Shared == "" {
				own = append(own, w.pods...)
			} else if w.app == app {
				gangs = append(gangs, gangsOf(w.pods)...)
			}
		}
		gangs = append(gangs, gangsOf(own)...)
	}
	slices.SortStableFunc(gangs, func(a, b gang) int {
		return cmp.Or(cmp.Compare(b.priority(), a.priority()), cmp.Compare(b[0].spec.Shared, a[0].spec.Shared), olderFirst(a[0].Pod, b[0].Pod))
	})
	return gangs
}

// gangsOf makes one gang of the pods of an application or a shared operator. Once one of them runs, each that is pending is its own gang.
func gangsOf(pods []*pod) (gangs []gang) {
	var together gang
	started := slices.ContainsFunc(pods, func(p *pod) bool { return !p.isPending() })
	for _, pod := range pods {
		switch {
		case !pod.isPending():
		case started:
			gangs = append(gangs, gang{pod})
		case pod.isOutdated(): // Or a rollout could never mend a pod that fits nowhere.
			pod.message = "a newer pod of its Deployment is placed first"
		default:
			together = append(together, pod)
		}
	}
	if together != nil {
		gangs = append(gangs, together)
	}
	return gangs
}

func (g gang) priority() int32 {
	byPriority := func(a, b *pod) int { return cmp.Compare(corev1.PodPriority(a.Pod), corev1.PodPriority(b.Pod)) }
	return corev1.PodPriority(slices.MaxFunc(g, byPriority).Pod)
}

// place places the gangs together. If that fails it places one half and then the
// other, so that the first get what room there is and a failure is one gang's own.
func (p *planner) place(ctx context.Context, gangs []gang) error {
	gangs = slices.DeleteFunc(slices.Clone(gangs), func(g gang) bool { return g[0].refused })
	if len(gangs) == 0 {
		return nil
	}
	unfit, err := p.fit(ctx, slices.Concat(gangs...))
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case len(unfit) > 0:
		var next []gang
		for _, g := range gangs {
			if i := slices.IndexFunc(g, func(p *pod) bool { return unfit[p] != nil }); i >= 0 {
				next = append(next, g.askForLess(unfit[g[i]], unfit)...)
			} else {
				next = append(next, g)
			}
		}
		return p.place(ctx, next)
	case err == nil:
		return nil
	case len(gangs) == 1:
		return p.place(ctx, gangs[0].askForLess(err, nil))
	}
	if err := p.place(ctx, gangs[:len(gangs)/2]); err != nil {
		return err
	}
	return p.place(ctx, gangs[len(gangs)/2:])
}

// askForLess returns what to try in place of a gang that does not fit. If there is nothing, it refuses the gang.
func (g gang) askForLess(cause error, unfit map[*pod]error) []gang {
	// With fewer pods than declared, it is better for them to run overloaded than not at all.
	if !g[0].declaredShare && slices.ContainsFunc(g, (*pod).isScaledDown) {
		for _, pod := range g {
			pod.declaredShare = true
		}
		return []gang{g}
	}
	// With more pods than declared, those that are over are placed each on its own.
	var core gang
	var over []gang
	counts := make(map[*workload]int)
	for _, fits := range []bool{true, false} {
		for _, pod := range g {
			if (unfit[pod] == nil) != fits {
				continue
			}
			counts[pod.workload]++
			if counts[pod.workload] <= pod.spec.Replicas {
				core = append(core, pod)
			} else {
				over = append(over, gang{pod})
			}
		}
	}
	if len(over) > 0 {
		core[0].followers = append(core[0].followers, slices.Concat(over...)...)
		return append([]gang{core}, over...)
	}
	for _, member := range g {
		for _, pod := range append(member.followers, member) {
			pod.refuse(cause.Error())
		}
	}
	return nil
}

// fit gives all the pods a node, or none. If some fit nowhere, it says why for each.
// It keeps room for the pods that are yet to come, unless that would keep out these.
func (p *planner) fit(ctx context.Context, pods []*pod) (unfit map[*pod]error, err error) {
	awaited := make(map[*workload]bool)
	for _, w := range p.workloads {
		awaited[w] = true
	}
	for {
		m, err := p.newModel(pods, awaited)
		if err != nil && awaited != nil { // Placeholders can be too many to keep apart.
			awaited = nil
			continue
		}
		if err != nil {
			return nil, err
		}
		unfit, before := make(map[*pod]error), len(awaited)
		for _, r := range m.placing {
			// Looking at each on its own first spares the placer the common failures.
			if why := m.fitsNowhere(r); why != nil && r.placeholder {
				delete(awaited, r.workload)
			} else if why != nil {
				unfit[r.pod] = why
			}
		}
		if len(unfit) > 0 {
			return unfit, nil
		}
		if len(awaited) < before {
			continue
		}
		if err = m.solve(ctx, p.placer); err == nil {
			p.accept(m)
		}
		if err == nil || ctx.Err() != nil || !slices.ContainsFunc(m.placing, func(r *replica) bool { return r.placeholder }) {
			return nil, err
		}
		awaited = nil
	}
}

// accept gives each pod of a solved model its node.
func (p *planner) accept(m *model) {
	for _, r := range m.placing {
		if !r.placeholder {
			host, _ := m.state.Host(r.id)
			r.pod.node = m.state.Problem().Topology().Host(host).Name
			p.cluster.add(r.pod.Pod, r.pod.node)
		}
	}
}
