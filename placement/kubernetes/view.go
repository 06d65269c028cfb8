package kubernetes

import (
	"context"
	"fmt"
	"time"

	v1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	clientset "k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
)

// A view is the cluster's objects at one moment.
type view struct {
	nodes   []*v1.Node
	pods    []*v1.Pod
	claims  []*v1.PersistentVolumeClaim
	volumes []*v1.PersistentVolume
	budgets []*policyv1.PodDisruptionBudget
}

func (v *view) add(object runtime.Object) {
	switch o := object.(type) {
	case *v1.Node:
		v.nodes = append(v.nodes, o)
	case *v1.Pod:
		v.pods = append(v.pods, o)
	case *v1.PersistentVolumeClaim:
		v.claims = append(v.claims, o)
	case *v1.PersistentVolume:
		v.volumes = append(v.volumes, o)
	case *policyv1.PodDisruptionBudget:
		v.budgets = append(v.budgets, o)
	}
}

// A kind is one kind of object in a view, and the way to read it.
type kind struct {
	example runtime.Object
	*cache.ListWatch
}

func kindsToRead(client clientset.Interface, o Options) []kind {
	const unfinished = "status.phase!=Succeeded,status.phase!=Failed" // A pod that has ended holds nothing.
	core, all := client.CoreV1(), metav1.NamespaceAll
	kinds := []kind{
		{new(v1.Node), listWatch(core.Nodes(), "")},
		{new(v1.Pod), listWatch(core.Pods(all), unfinished)},
		{new(v1.PersistentVolumeClaim), listWatch(core.PersistentVolumeClaims(all), "")},
		{new(v1.PersistentVolume), listWatch(core.PersistentVolumes(), "")},
	}
	if o.MaxEvictions > 0 {
		kinds = append(kinds, kind{new(policyv1.PodDisruptionBudget), listWatch(client.PolicyV1().PodDisruptionBudgets(all), "")})
	}
	return kinds
}

type typedClient[List runtime.Object] interface {
	List(context.Context, metav1.ListOptions) (List, error)
	Watch(context.Context, metav1.ListOptions) (watch.Interface, error)
}

// listWatch gives up on a server that does not answer, which client-go's own informers never do.
func listWatch[List runtime.Object](client typedClient[List], fieldSelector string) *cache.ListWatch {
	return &cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, o metav1.ListOptions) (runtime.Object, error) {
			ctx, cancel := context.WithTimeout(ctx, requestTimeout)
			defer cancel()
			o.FieldSelector = fieldSelector
			return client.List(ctx, o)
		},
		WatchFuncWithContext: func(ctx context.Context, o metav1.ListOptions) (watch.Interface, error) {
			ctx, cancel := context.WithCancel(ctx)
			giveUp := time.AfterFunc(requestTimeout, cancel)
			// Once a watch has begun, it may last for as long as the informer has asked.
			defer giveUp.Reset(time.Duration(*o.TimeoutSeconds)*time.Second + requestTimeout)
			o.FieldSelector = fieldSelector
			return client.Watch(ctx, o)
		},
	}
}

// list reads up to limit objects of each kind, or all if that is 0.
func list(ctx context.Context, kinds []kind, limit int64) (v view, _ error) {
	for _, k := range kinds {
		objects, err := k.ListWithContext(ctx, metav1.ListOptions{Limit: limit})
		if err == nil {
			err = meta.EachListItem(objects, func(object runtime.Object) error { v.add(object); return nil })
		}
		if err != nil {
			return view{}, fmt.Errorf("reading the cluster: %w", err)
		}
	}
	return v, nil
}
