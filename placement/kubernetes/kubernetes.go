// Package kubernetes runs any placer as a second Kubernetes scheduler.
//
// A scenario gives the network, the power curves and the applications, and its
// hosts are Node names. A pod opts in with [SchedulerName], [ApplicationLabel] and
// [OperatorLabel]; the pods of one operator are its replicas. The cluster has the
// last word on what fits, and running pods stay where they are.
//
// [Run] schedules, [Plan] says what it would do, and [WriteManifests] turns a
// scenario into Deployments. docs/kubernetes.md has the rules, and deploy/rbac.yaml
// the permissions. The package is a module of its own, so that client-go does not
// reach those who import the others.
package kubernetes

import (
	"cmp"
	"context"
	"log/slog"
	"sync"

	clientset "k8s.io/client-go/kubernetes"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/scenario"
)

// A pod opts in with this schedulerName, and says what it runs with these labels.
const (
	SchedulerName    = "edgesched"
	ApplicationLabel = "edgesched/application"
	OperatorLabel    = "edgesched/operator"
)

// Options change how the scheduler works. Nil options are the defaults.
type Options struct {
	// Model is handed to [scenario.Scenario.Problem].
	Model *placement.Options
	// MaxEvictions is the most pods that may be evicted in any ten minutes to mend
	// SLAs. Zero leaves running pods alone.
	MaxEvictions int
	// LeaseNamespace, if set, makes [Run] wait until it holds the Lease there that is
	// named [SchedulerName], so that only one of several schedulers acts.
	LeaseNamespace string
	// Logger is told what is done and what fails. Nil means [slog.Default].
	Logger *slog.Logger
	// Updates, if set, brings scenarios that each take the place of the one before, for
	// the pods that [Run] places from then on. One that is not valid is logged and passed over.
	Updates <-chan *scenario.Scenario

	_ struct{}
}

func (o *Options) withDefaults() Options {
	filled := *cmp.Or(o, new(Options))
	filled.Logger = cmp.Or(filled.Logger, slog.Default())
	return filled
}

// A Decision is what becomes of one pod.
type Decision struct {
	Namespace, Pod string
	Node           string // where it goes; empty if it stays Pending
	Evict          bool   // it is running, and its successor is expected to go to Node
	Message        string // why it stays Pending or is evicted, or a warning that its SLA will be missed

	_ struct{}
}

// Run schedules pods until ctx ends, and then returns nil. It returns an error if the
// scenario is not valid, the cluster cannot be read at the start, or the Lease is lost.
// A nil placer means verified under a queueing model, and otherwise search.
//
// It makes two requests for each pod, so raise the client's QPS from its default of 5.
// Each request has a timeout of its own.
func Run(ctx context.Context, client clientset.Interface, s *scenario.Scenario, placer placement.Placer, options *Options) error {
	o := options.withDefaults()
	scheduler := newScheduler(client, placer, o)
	if err := scheduler.adopt(s); err != nil {
		return err
	}
	// Watches retry for ever, which would hide a wrong address or a missing permission.
	kinds := kindsToRead(client, o)
	_, err := list(ctx, kinds, 1)
	if err != nil && ctx.Err() == nil {
		return err
	}
	scheduler.watcher, err = newWatcher(client, kinds)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	var following sync.WaitGroup
	defer following.Wait()
	defer stop()
	following.Go(func() { scheduler.follow(ctx, o.Updates) })
	if o.LeaseNamespace == "" {
		return scheduler.run(ctx)
	}
	return whileLeading(ctx, client, o.LeaseNamespace, scheduler.run)
}

// Plan returns what [Run] would do next, by namespace and pod. It changes nothing.
func Plan(ctx context.Context, client clientset.Interface, s *scenario.Scenario, placer placement.Placer, options *Options) ([]Decision, error) {
	o := options.withDefaults()
	c, err := newCatalog(s, placer, o.Model)
	if err != nil {
		return nil, err
	}
	v, err := list(ctx, kindsToRead(client, o), 0)
	if err != nil {
		return nil, err
	}
	return c.plan(ctx, v, o.MaxEvictions)
}
