// Package kubernetes runs any placer as a second Kubernetes scheduler.
//
// A scenario gives the network, the power curves and the applications, and its
// hosts are Node names. A pod opts in with [SchedulerName], [ApplicationLabel] and
// [OperatorLabel]; the pods of one operator are its replicas. The cluster has the
// last word on what fits, and running pods stay where they are. With
// [Options.Placement], pods go where an approved placement has them.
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

	clientset "k8s.io/client-go/kubernetes"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/scenario"
)

// A pod opts in with this schedulerName, and says what it runs with these labels.
const (
	SchedulerName    = "edgesched"
	ApplicationLabel = "edgesched/application"
	OperatorLabel    = "edgesched/operator"
	SharedLabel      = "edgesched/shared" // for a shared operator, in place of the other two
)

// Options change how the scheduler works. Nil options are the defaults.
type Options struct {
	// Model is handed to [scenario.Scenario.Problem].
	Model *placement.Options
	// Placement, such as [scenario.ReadPlacement] returns, gives operators their settings and pods their nodes.
	// The placer gets only the pods that it leaves out, or that do not fit where it has them.
	Placement []placement.Assignment
	// MaxEvictions is the most pods that may be evicted in any ten minutes to mend
	// SLAs. Zero leaves running pods alone.
	MaxEvictions int
	// LeaseNamespace, if set, makes [Run] wait until it holds the Lease there that is
	// named [SchedulerName], so that only one of several schedulers acts.
	LeaseNamespace string
	// Logger is told what is done and what fails. Nil means [slog.Default].
	Logger *slog.Logger
	// Reload, if set, is called about twice a second while [Run] schedules. A scenario that it returns, with its
	// placement, takes the place of the one before. An error, or one that is not valid, is logged and passed over.
	Reload func() (*scenario.Scenario, []placement.Assignment, error)

	_ struct{}
}

func (o *Options) withDefaults() Options {
	filled := *cmp.Or(o, new(Options))
	filled.Logger = cmp.Or(filled.Logger, slog.Default())
	if filled.Reload == nil {
		filled.Reload = func() (*scenario.Scenario, []placement.Assignment, error) { return nil, nil, nil }
	}
	return filled
}

// A Decision is what becomes of one pod.
type Decision struct {
	Namespace, Pod string
	Node           string // where it goes; empty if it stays Pending
	Evict          bool   // it is running, and its successor is expected to go to Node
	Message        string // why it stays Pending or is evicted, or a warning that it is displaced or will miss its SLA

	_ struct{}
}

// Run schedules pods until ctx ends, and then returns nil. It returns an error if the
// scenario is not valid, the cluster cannot be read at the start, or the Lease is lost.
// A nil placer means verified, or search if the scenario names the paper's model.
//
// It makes two requests for each pod, so raise the client's QPS from its default of 5.
// Each request has a timeout of its own.
func Run(ctx context.Context, client clientset.Interface, s *scenario.Scenario, placer placement.Placer, options *Options) error {
	o := options.withDefaults()
	c, err := newConfig(s, placer, o)
	if err != nil {
		return err
	}
	// Watches retry for ever, which would hide a wrong address or a missing permission.
	kinds := kindsToRead(client, o)
	if _, err := list(ctx, kinds, 1); err != nil && ctx.Err() == nil {
		return err
	}
	watcher, err := newWatcher(client, kinds)
	if err != nil {
		return err
	}
	scheduler := &scheduler{client: client, placer: placer, options: o, config: c, watcher: watcher, evictor: evictor{limit: o.MaxEvictions, evicted: recent{}, refused: recent{}}}
	if o.LeaseNamespace == "" {
		return scheduler.run(ctx)
	}
	return whileLeading(ctx, client, o.LeaseNamespace, scheduler.run)
}

// Plan returns what [Run] would do next, by namespace and pod. It changes nothing.
func Plan(ctx context.Context, client clientset.Interface, s *scenario.Scenario, placer placement.Placer, options *Options) ([]Decision, error) {
	o := options.withDefaults()
	c, err := newConfig(s, placer, o)
	if err != nil {
		return nil, err
	}
	v, err := list(ctx, kindsToRead(client, o), 0)
	if err != nil {
		return nil, err
	}
	return c.plan(ctx, v, o.MaxEvictions)
}
