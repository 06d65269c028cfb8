package kubernetes

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	clientset "k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"

	"github.com/edgesched/edgesched/placement"
)

const (
	requestTimeout = 30 * time.Second
	reloadInterval = time.Second / 2
	inParallel     = 16               // requests
	tickInterval   = 10 * time.Second // between tries to rebalance, and before a failed request is made again
	firstTick      = 2 * quietTime    // just after the first plan
	reminder       = 30 * time.Minute // half the time for which a cluster keeps an Event
)

// A scheduler carries plans out. Nothing that it remembers is needed after a restart.
type scheduler struct {
	client  clientset.Interface
	placer  placement.Placer
	options Options
	config  *config // that is in force
	watcher *watcher
	evictor evictor
	remind  bool // that pods which wait get their Event again
}

// reload puts a changed scenario and placement in force, if they are valid.
func (s *scheduler) reload() {
	o := s.options
	world, approved, err := o.Reload()
	if world == nil && err == nil {
		return
	}
	var c *config
	if o.Placement = approved; err == nil {
		c, err = newConfig(world, s.placer, o)
	}
	if err != nil {
		o.Logger.Error("the changed scenario or placement is not valid, so the old ones stay in force", "error", err)
		return
	}
	s.config = c
	o.Logger.Info("the changed files are in force")
	signal(s.watcher.changed)
}

func (s *scheduler) run(ctx context.Context) error {
	var watches sync.WaitGroup
	defer watches.Wait()
	var synced []cache.InformerSynced
	for _, informer := range s.watcher.informers {
		watches.Go(func() { informer.RunWithContext(ctx) })
		synced = append(synced, informer.HasSynced)
	}
	if !cache.WaitForCacheSync(ctx.Done(), synced...) {
		return nil
	}
	s.options.Logger.Info("scheduling", "applications", len(s.config.apps), "hosts", s.config.declared.Topology().NumHosts())
	tick, remind, poll := time.After(firstTick), time.Tick(reminder), time.Tick(reloadInterval)
	for failed := false; ; {
		s.reload()
		select {
		case <-ctx.Done():
			return nil
		case <-s.watcher.changed:
			s.watcher.settle(ctx)
			failed, s.evictor.due = !s.schedule(ctx), true
		case <-poll:
		case <-remind:
			s.remind = true
			signal(s.watcher.changed)
		case <-tick:
			if failed {
				signal(s.watcher.changed)
			}
			if len(s.watcher.changed) == 0 {
				s.rebalance(ctx)
			}
			tick = time.After(tickInterval)
		}
	}
}

// schedule plans, binds and reports, and returns whether every request succeeded.
func (s *scheduler) schedule(ctx context.Context) (ok bool) {
	p := s.config.newPlanner(s.watcher.snapshot())
	if err := p.placePending(ctx); err != nil {
		s.fail(ctx, "planning", err)
		return false
	}
	waiting := slices.DeleteFunc(slices.Clone(p.pending), func(p *pod) bool { return !p.isPending() })
	placed := stillValid(slices.DeleteFunc(p.pending, (*pod).isPending), s.watcher.snapshot())
	var bound []*pod
	for i, err := range forEach(ctx, placed, s.bind) {
		if pod := placed[i]; err != nil {
			pod.message = fmt.Sprintf("binding to %s failed: %v", pod.node, err)
			waiting = append(waiting, pod)
		} else {
			s.watcher.bound[pod.UID], bound = pod.node, append(bound, pod)
		}
	}
	forEach(ctx, bound, s.announce)
	err := errors.Join(forEach(ctx, waiting, s.explainWaiting)...)
	s.remind = false
	return err == nil && len(bound) == len(placed)
}

// stillValid drops the applications whose plan no longer fits, since the cluster changed
// while it was being made. That change sets off the next plan.
func stillValid(placed []*pod, v view) []*pod {
	now, pending := newCluster(v), make(map[types.UID]*v1.Pod)
	for _, p := range v.pods {
		if isOurs(p) && p.Spec.NodeName == "" {
			pending[p.UID] = p
		}
	}
	stale := make(map[*application]bool)
	for _, p := range placed {
		if current := pending[p.UID]; current != nil && now.objections(current)(p.node) == "" {
			now.add(current, p.node)
		} else {
			stale[p.app] = true
		}
	}
	return slices.DeleteFunc(placed, func(p *pod) bool { return stale[p.app] })
}

func (s *scheduler) bind(ctx context.Context, p *pod) error {
	return s.client.CoreV1().Pods(p.Namespace).Bind(ctx, &v1.Binding{
		ObjectMeta: metav1.ObjectMeta{Namespace: p.Namespace, Name: p.Name, UID: p.UID},
		Target:     v1.ObjectReference{Kind: "Node", Name: p.node},
	}, metav1.CreateOptions{})
}

// forEach makes a request for each pod, and returns their errors in order.
func forEach(ctx context.Context, pods []*pod, request func(context.Context, *pod) error) []error {
	errs := make([]error, len(pods))
	workqueue.ParallelizeUntil(context.WithoutCancel(ctx), inParallel, len(pods), func(i int) {
		if errs[i] = ctx.Err(); errs[i] == nil {
			ctx, cancel := context.WithTimeout(ctx, requestTimeout)
			defer cancel()
			errs[i] = request(ctx, pods[i])
		}
	})
	return errs
}
