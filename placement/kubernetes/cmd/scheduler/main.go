// Scheduler runs a placer as a second Kubernetes scheduler. See docs/kubernetes.md.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"text/tabwriter"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clientset "k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"

	"github.com/edgesched/edgesched/placement/kubernetes"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // A second signal kills the process.
	klog.SetSlogLogger(slog.Default())
	os.Exit(run(ctx, os.Args[1:], os.Stdout, os.Stderr))
}

func run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	s, err := parse(args, stdout)
	if errors.Is(err, flag.ErrHelp) {
		return 0
	}
	if err != nil {
		fmt.Fprintf(stderr, "scheduler: %v\nscheduler: -help lists the flags\n", err)
		return 2
	}
	if err := s.work(ctx, stdout); err != nil {
		fmt.Fprintln(stderr, "scheduler:", err)
		return 1
	}
	return 0
}

func (s settings) work(ctx context.Context, stdout io.Writer) error {
	client, err := connect(s.kubeconfig)
	switch {
	case err != nil && !s.manifests: // Those need no cluster.
		return err
	case s.describe:
		return describe(ctx, stdout, client)
	}
	s.options.Reload = s.reloader() // before the reading, so that no change is missed
	world, approved, err := s.read()
	if err != nil {
		return err
	}
	if s.options.Placement = approved; s.manifests {
		return kubernetes.WriteManifests(stdout, world, s.image, approved...)
	}
	if s.dryRun {
		plan, err := kubernetes.Plan(ctx, client, world, s.placer, &s.options)
		if err != nil {
			return err
		}
		return printPlan(stdout, plan)
	}
	if s.health != "" {
		listener, err := net.Listen("tcp", s.health)
		if err != nil {
			return err
		}
		server := &http.Server{Handler: health(client), ReadHeaderTimeout: 10 * time.Second}
		go func() { _ = server.Serve(listener) }()
		defer func() { _ = server.Close() }()
	}
	return kubernetes.Run(ctx, client, world, s.placer, &s.options)
}

// connect never falls back from one way to another, which could schedule the wrong cluster.
func connect(kubeconfig string) (*clientset.Clientset, error) {
	config, err := restConfig(kubeconfig)
	if err != nil {
		return nil, err
	}
	config.QPS, config.Burst, config.UserAgent = 200, 400, kubernetes.SchedulerName
	return clientset.NewForConfig(config)
}

func restConfig(kubeconfig string) (*rest.Config, error) {
	if kubeconfig == "" {
		config, err := rest.InClusterConfig()
		if errors.Is(err, rest.ErrNotInCluster) {
			return nil, errors.New("outside a cluster, -kubeconfig is required")
		}
		return config, err
	}
	rules := &clientcmd.ClientConfigLoadingRules{ExplicitPath: kubeconfig}
	file, err := rules.Load()
	if err != nil {
		return nil, err
	}
	config, err := clientcmd.NewNonInteractiveClientConfig(*file, "", new(clientcmd.ConfigOverrides), rules).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, fmt.Errorf("%s has no current context with a cluster", kubeconfig)
	}
	return config, err
}

// health is alive while the process is, since a lost Lease ends it, and ready while the cluster answers.
func health(client clientset.Interface) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), 5*time.Second)
		defer cancel()
		if _, err := client.CoreV1().Nodes().List(ctx, metav1.ListOptions{Limit: 1}); err != nil {
			http.Error(w, "the cluster cannot be read", http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ok")
	})
	return mux
}

func printPlan(w io.Writer, plan []kubernetes.Decision) error {
	if len(plan) == 0 {
		_, err := fmt.Fprintln(w, "nothing to do")
		return err
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "POD\tACTION\tNODE\tNOTE")
	for _, d := range plan {
		action := "bind"
		if d.Evict {
			action = "evict"
		} else if d.Node == "" {
			action = "wait"
		}
		fmt.Fprintf(table, "%s/%s\t%s\t%s\t%s\n", d.Namespace, d.Pod, action, cmp.Or(d.Node, "-"), cmp.Or(d.Message, "-"))
	}
	return table.Flush()
}
