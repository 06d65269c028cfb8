package kubernetes

import (
	"context"
	"maps"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	clientset "k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
)

const (
	// Pods that are created together are placed together: planning waits for a
	// quietTime without a new one, but no longer than maxWait.
	quietTime = time.Second
	maxWait   = 10 * time.Second
)

// A watcher mirrors the cluster, and signals the changes that can alter a plan.
type watcher struct {
	informers        []cache.SharedInformer
	changed, arrived chan struct{}
	// bound has the nodes of pods that were bound, until the mirror shows it.
	bound map[types.UID]string
}

func newWatcher(client clientset.Interface, kinds []kind) (*watcher, error) {
	w := &watcher{changed: make(chan struct{}, 1), arrived: make(chan struct{}, 1), bound: make(map[types.UID]string)}
	for _, k := range kinds {
		informer := cache.NewSharedInformer(cache.ToListWatcherWithWatchListSemantics(k.ListWatch, client), k.example, 0)
		w.informers = append(w.informers, informer)
		_, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
			AddFunc: func(object any) {
				if p, ok := object.(*v1.Pod); ok && isOurs(p) {
					signal(w.arrived)
				}
				signal(w.changed)
			},
			UpdateFunc: func(before, after any) {
				if matters(before, after) {
					signal(w.changed)
				}
			},
			DeleteFunc: func(any) { signal(w.changed) },
		})
		if err != nil {
			return nil, err
		}
	}
	return w, nil
}

func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// matters passes over heartbeats and the states of containers.
func matters(before, after any) bool {
	switch is := after.(type) {
	case *v1.Node:
		was := before.(*v1.Node)
		return isReady(was) != isReady(is) || !maps.Equal(was.Labels, is.Labels) || !equality.Semantic.DeepEqual(was.Spec, is.Spec) ||
			!equality.Semantic.DeepEqual(was.Status.Allocatable, is.Status.Allocatable)
	case *v1.Pod:
		was := before.(*v1.Pod)
		return was.UID != is.UID || isOurs(was) != isOurs(is) || !maps.Equal(was.Labels, is.Labels) ||
			!equality.Semantic.DeepEqual(was.Spec, is.Spec) || was.Status.NominatedNodeName != is.Status.NominatedNodeName ||
			!maps.Equal(requestsOf(was), requestsOf(is)) // A resize takes effect in the status.
	}
	return true
}

// settle waits for pods to stop arriving, and clears the signal of change.
func (w *watcher) settle(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, maxWait)
	defer cancel()
	for quiet := false; !quiet; {
		select {
		case <-w.arrived:
		case <-time.After(quietTime):
			quiet = true
		case <-ctx.Done():
			quiet = true
		}
	}
	select {
	case <-w.changed:
	default:
	}
}

func (w *watcher) snapshot() view {
	var v view
	for _, informer := range w.informers {
		for _, object := range informer.GetStore().List() {
			v.add(object.(runtime.Object))
		}
	}
	unseen := make(map[types.UID]string)
	for i, p := range v.pods {
		if node := w.bound[p.UID]; node != "" && p.Spec.NodeName == "" {
			v.pods[i] = p.DeepCopy()
			v.pods[i].Spec.NodeName, unseen[p.UID] = node, node
		}
	}
	w.bound = unseen
	return v
}
