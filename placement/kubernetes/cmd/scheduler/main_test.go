package main

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"
	clientset "k8s.io/client-go/kubernetes"

	"github.com/edgesched/edgesched/placement/kubernetes"
	"github.com/edgesched/edgesched/placement/scenario"
)

// The example has four pods. Its SLA holds on the two boxes, and not in the cloud.
const example = "../../deploy/scenario.json"

func readExample(t *testing.T) *scenario.Scenario {
	t.Helper()
	world, err := scenario.ReadFile(example)
	if err != nil {
		t.Fatal(err)
	}
	return world
}

func TestBadInput(t *testing.T) {
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	empty := filepath.Join(t.TempDir(), "empty")
	if err := os.WriteFile(empty, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	for want, args := range map[string][]string{
		"-scenario is required":   nil,
		"choose from lapse":       {"-scenario", example, "-placer", "best"},
		`"extra" is not a flag`:   {"-scenario", example, "extra"},
		"does not go with":        {"-scenario", example, "-describe"},
		"want a percentage":       {"-scenario", example, "-margin", "10"},
		"must be at least 1":      {"-scenario", example, "-max-evictions", "0"},
		"main.go: line ":          {"-scenario", "main.go", "-manifests"},
		"-kubeconfig is required": {"-scenario", example},
		"has no current context":  {"-scenario", example, "-kubeconfig", empty},
		empty + "2":               {"-scenario", example, "-kubeconfig", empty + "2"},
	} {
		var stdout, stderr strings.Builder
		if status := run(t.Context(), args, &stdout, &stderr); status == 0 || !strings.Contains(stderr.String(), want) {
			t.Errorf("%q: status %d and %q, want a failure with %q", args, status, &stderr, want)
		}
	}
}

func TestLifeOfAnApplication(t *testing.T) {
	c := newCluster(t, readExample(t))
	c.kubectl("", "apply", "--dry-run=server", "-f", "../../deploy/scheduler.yaml")
	c.deploy(c.print("-manifests"))

	planned := c.planned()
	if nodes := slices.Collect(maps.Values(c.nodes())); strings.Join(nodes, "") != "" || len(c.events("Scheduled")) > 0 {
		t.Fatalf("a dry run bound pods to %q", nodes)
	}
	address := "127.0.0.1:" + c.freePort()
	c.schedule("-health", address)
	first := c.awaitBound(4)
	if diff := cmp.Diff(planned, first); diff != "" {
		t.Errorf("nodes (-planned +bound):\n%s", diff)
	}
	for _, path := range []string{"/healthz", "/readyz"} {
		response, err := http.Get("http://" + address + path)
		c.check(err)
		if c.check(response.Body.Close()); response.StatusCode != http.StatusOK {
			t.Errorf("%s: %s", path, response.Status)
		}
	}

	// A rolling update replaces one pod, and leaves the others alone.
	c.kubectl("", "set", "image", "deployment/watch-decode", "operator=example.com/new")
	c.await("the rollout", func() bool {
		c.markReady()
		nodes := c.nodes()
		return len(nodes) == 4 && !maps.Equal(nodes, first)
	})
	second := c.awaitBound(4)
	if kept := countKept(first, second); kept != 3 || len(c.events("SLAMissed")) > 0 {
		t.Errorf("%d pods were kept, want 3: %v became %v, with the warnings %v", kept, first, second, c.events("SLAMissed"))
	}

	// The detectors are kept apart, so after a lost node one has to go to the cloud.
	c.kubectl("", "delete", "node", "box2")
	c.kubectl("", "delete", "pods", "--field-selector=spec.nodeName=box2", "--grace-period=0", "--force")
	third := c.awaitBound(4)
	maps.DeleteFunc(second, func(_, node string) bool { return node == "box2" })
	if nodes := slices.Collect(maps.Values(third)); countKept(second, third) != len(second) || !slices.Contains(nodes, "cloud") {
		t.Errorf("%v became %v", second, third)
	}
	c.awaitEvent("SLAMissed", "watch will miss its SLA")
}

func countKept(before, after map[string]string) (kept int) {
	for pod, node := range before {
		if after[pod] == node {
			kept++
		}
	}
	return kept
}

func TestWhatDoesNotFitIsTriedAgain(t *testing.T) {
	c := newCluster(t, readExample(t))
	c.kubectl("", "taint", "nodes", "--all", "repair=yes:NoSchedule")
	c.schedule()
	c.deploy(c.print("-manifests"))
	c.awaitEvent("FailedScheduling", "watch/decode fits 0 of 3 hosts")
	c.awaitEvent("FailedScheduling", "3 tainted")
	name := c.pods()[0].Name
	c.await("the condition that autoscalers look for", func() bool { return strings.HasPrefix(c.condition(name), "False Unschedulable: watch/") })
	c.kubectl("", "taint", "nodes", "--all", "repair-")
	c.awaitBound(4)
	if got := c.condition(name); got != "True : " {
		t.Errorf("once it is bound, the condition is %q", got)
	}

	c.kubectl("", "run", "disk", "--image=none", "--labels=edgesched/application=watch,edgesched/operator=decode",
		`--overrides={"spec": {"schedulerName": "edgesched", "volumes": [{"name": "d", "fc": {"wwids": ["1"]}}]}}`)
	c.awaitEvent("FailedScheduling", "does not honor disks that are attached without a claim")
	if node := c.nodes()["disk"]; node != "" {
		t.Errorf("the pod went to %s", node)
	}
}

func TestAChangedScenarioIsReadAgain(t *testing.T) {
	world := readExample(t)
	c := newCluster(t, world)
	c.deploy(c.print("-manifests"))
	watch := &world.Applications[0]
	watch.Name = "other"
	c.write(world)
	c.schedule()
	c.awaitEvent("FailedScheduling", `the scenario has no application "watch"`)
	watch.Name, watch.Operators[0].Pin = "watch", "box2"
	c.write(world)
	c.awaitBound(4)

	c.check(os.WriteFile(c.scenario, []byte("{"), 0o600))
	c.awaitLog("scenario.json: line 1")
	watch.Operators[0].Pin, watch.Operators[0].Memory = "box1", 5<<30
	c.write(world)
	c.awaitLog("does not fit its pin")
	c.kubectl("", "scale", "deployment/watch-decode", "--replicas=2")
	for pod, node := range c.awaitBound(5) {
		if strings.HasPrefix(pod, "watch-decode") && node != "box2" {
			t.Errorf("against its pin, %s went to %s", pod, node)
		}
	}
}

func TestAMissingPermissionIsAnError(t *testing.T) {
	c := newCluster(t, readExample(t))
	c.kubectl("", "create", "serviceaccount", "roleless")
	account := servers.kubeconfig("roleless", strings.TrimSpace(c.kubectl("", "create", "token", "roleless")))
	var out strings.Builder
	if run(t.Context(), []string{"-kubeconfig", account, "-scenario", example}, &out, &out) != 1 || !strings.Contains(out.String(), "nodes is forbidden") {
		t.Errorf("the scheduler says %q", &out)
	}
}

// A crash lets two bindings through, and then ends the scheduler.
type crash struct {
	http.RoundTripper
	bindings, done *atomic.Int32
	end            func()
}

func (c crash) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.Method == http.MethodGet {
		return c.RoundTripper.RoundTrip(r)
	}
	if c.bindings.Add(1) > 2 {
		return nil, errors.New("crashed")
	}
	defer func() {
		if c.done.Add(1) == 2 {
			c.end()
		}
	}()
	return c.RoundTripper.RoundTrip(r)
}

func TestFinishesAfterACrashBetweenBindings(t *testing.T) {
	c := newCluster(t, readExample(t))
	c.deploy(c.print("-manifests"))
	ctx, end := context.WithCancel(t.Context())
	defer end()
	config, err := restConfig(servers.account)
	c.check(err)
	var bindings, done atomic.Int32
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return crash{next, &bindings, &done, end} })
	c.check(kubernetes.Run(ctx, clientset.NewForConfigOrDie(config), readExample(t), nil, nil))

	half := c.nodes()
	if maps.DeleteFunc(half, func(_, node string) bool { return node == "" }); len(half) != 2 {
		t.Fatalf("the bound pods are %v, want two", half)
	}
	c.schedule()
	if all := c.awaitBound(4); countKept(half, all) != 2 || strings.Contains(c.print("-dry-run", "-rebalance"), "evict") {
		t.Errorf("%v became %v", half, all)
	}
}

func TestTheMarginFlagOverridesTheScenario(t *testing.T) {
	world := readExample(t)
	world.Margin.Rate = 0.2
	file := filepath.Join(t.TempDir(), "scenario.json")
	if err := scenario.WriteFile(file, world); err != nil {
		t.Fatal(err)
	}
	// As declared, a detector keeps 0.1875 of a core of the cloud busy.
	for want, flags := range map[string][]string{"cpu: 225m": nil, "cpu: 227m": {"-margin", "10%"}, "cpu: 188m": {"-margin", "0%"}, "cpu: 244m": {"-margin", "rate=30%"}} {
		var out strings.Builder
		if run(t.Context(), append(flags, "-scenario", file, "-manifests"), &out, &out) != 0 || !strings.Contains(out.String(), want) {
			t.Errorf("with %q, %q is not in\n%s", flags, want, &out)
		}
	}
}
