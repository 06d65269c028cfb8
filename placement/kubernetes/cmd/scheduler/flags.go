package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"strings"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/kubernetes"
	"github.com/edgesched/edgesched/placement/placers"
)

const usage = `Usage: scheduler -scenario FILE [-placement FILE] [-kubeconfig FILE] [flags]
       scheduler -scenario FILE [-placement FILE] -manifests [-image NAME]
       scheduler -describe [-kubeconfig FILE]

Binds the pods whose schedulerName is edgesched to the Nodes that are the scenario's hosts.

`

type settings struct {
	scenario, placement, kubeconfig, health, image string
	dryRun, manifests, describe                    bool
	placer                                         placement.Placer
	margin                                         *placement.Margin // in place of the scenario's
	options                                        kubernetes.Options
}

func parse(args []string, help io.Writer) (s settings, err error) {
	names := strings.Join(placers.Names(), ", ")
	s.options.Model = new(placement.Options)
	flags := flag.NewFlagSet("scheduler", flag.ContinueOnError)
	flags.StringVar(&s.scenario, "scenario", "", "the `FILE` with the network and the applications; it is read again when it changes")
	flags.StringVar(&s.placement, "placement", "", "put pods where this `FILE` from plan -o has them, with its replicas and batches; it too is read again")
	flags.StringVar(&s.kubeconfig, "kubeconfig", "", "the `FILE` that says how to reach the cluster; not needed inside it")
	flags.Func("placer", "the placer's `NAME`: "+names+" (default verified, or search under the paper's model)", func(name string) error {
		found, err := placers.Find(name)
		if err == nil {
			s.placer = found.Limited(0) // Without its time limit, exact could hold up every pod for good.
		}
		return err
	})
	flags.BoolVar(&s.options.Model.SwitchOffEmptyHosts, "switch-off", false, "place as if a host without operators drew no power")
	flags.Func("margin", "keep SLAs also with all rates and all work higher by this `PERCENT`, such as 10% or rate=30% (default: the scenario's)", func(text string) error {
		margin, err := placement.ParseMargin(text)
		s.margin = &margin
		return err
	})
	rebalance := flags.Bool("rebalance", false, "evict running pods if that mends SLAs")
	flags.IntVar(&s.options.MaxEvictions, "max-evictions", 5, "with -rebalance, evict at most `N` pods in any ten minutes")
	flags.StringVar(&s.options.LeaseNamespace, "lease-namespace", "kube-system", "elect a leader in this `NAMESPACE`; empty turns the election off")
	flags.StringVar(&s.health, "health", "", "serve /healthz and /readyz at this `ADDRESS`, such as :8080")
	flags.BoolVar(&s.dryRun, "dry-run", false, "print the plan, change nothing, and exit")
	flags.BoolVar(&s.manifests, "manifests", false, "print a Deployment for each operator, and exit")
	flags.BoolVar(&s.describe, "describe", false, "print a scenario made from the cluster's Nodes, and exit")
	flags.StringVar(&s.image, "image", "registry.k8s.io/pause:3.10", "with -manifests, the `NAME` of the operators' image")

	flags.SetOutput(io.Discard)
	switch err = flags.Parse(args); {
	case errors.Is(err, flag.ErrHelp):
		fmt.Fprint(help, usage)
		flags.SetOutput(help)
		flags.PrintDefaults()
	case err != nil:
	case flags.NArg() > 0:
		err = fmt.Errorf("%q is not a flag", flags.Arg(0))
	case s.describe && (s.scenario != "" || s.placement != "" || s.manifests || s.dryRun):
		err = errors.New("-describe prints a new scenario, so it does not go with -scenario, -placement, -manifests or -dry-run")
	case s.scenario == "" && !s.describe:
		err = errors.New("-scenario is required")
	case s.options.MaxEvictions < 1:
		err = errors.New("-max-evictions must be at least 1")
	case !*rebalance:
		s.options.MaxEvictions = 0
	}
	return s, err
}
