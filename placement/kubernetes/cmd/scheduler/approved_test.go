package main

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
	v1 "k8s.io/api/core/v1"

	"github.com/edgesched/edgesched/placement/kubernetes"
	"github.com/edgesched/edgesched/placement/scenario"
)

// The program plan makes the placement, and the scheduler deploys it.
func TestFromAPlanToBoundPods(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds the program plan")
	}
	shops, err := filepath.Abs("../../deploy/shops.yaml")
	if err != nil {
		t.Fatal(err)
	}
	world, err := scenario.ReadFile(shops)
	if err != nil {
		t.Fatal(err)
	}
	c, file := newCluster(t, world), filepath.Join(t.TempDir(), "plan.json")
	c.scenario = shops
	plan := exec.CommandContext(t.Context(), "go", "run", "./examples/plan", "-o", file, shops)
	plan.Dir = "../../../.."
	if out, err := plan.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	approved, err := scenario.ReadPlacement(strings.NewReader(c.read(file)))
	c.check(err)
	want, got := make(map[string]string), make(map[string]string)
	for _, a := range approved {
		if a.Operator == "decode" {
			want[a.Application] = a.Host
		} else if want["detector"] = a.Host; a.Setting.Count != 16 || a.Setting.Replicas != 1 {
			t.Fatalf("the detector keeps up only in batches, but the plan has %v", a.Setting)
		}
	}

	c.deploy(c.print("-placement", file, "-manifests"))
	c.schedule("-placement", file, "-placer", "storm") // By itself, it would put them elsewhere.
	first := c.awaitBound(4)
	for _, p := range c.pods() {
		got[cmp.Or(p.Labels[kubernetes.SharedLabel], p.Labels[kubernetes.ApplicationLabel])] = p.Spec.NodeName
		container := p.Spec.Containers[0]
		gpus, batched := container.Resources.Requests["nvidia.com/gpu"], slices.Contains(container.Env, v1.EnvVar{Name: "EDGESCHED_BATCH_COUNT", Value: "16"})
		if isDetector := strings.HasPrefix(p.Name, "shared-detector"); batched != isDetector || (gpus.Value() == 1) != isDetector {
			t.Errorf("%s has %v GPUs and the variables %v", p.Name, &gpus, container.Env)
		}
	}
	if diff := gocmp.Diff(want, got); diff != "" {
		t.Errorf("nodes (-approved +bound):\n%s", diff)
	}

	// With the detector's node lost, it goes to the other GPU, and the pods elsewhere stay.
	c.kubectl("", "delete", "node", want["detector"])
	c.kubectl("", "delete", "pods", "--field-selector=spec.nodeName="+want["detector"], "--grace-period=0", "--force")
	c.awaitEvent("Displaced", "approved node "+want["detector"]+" (not in the cluster)")
	if second := c.awaitBound(4); countKept(first, second) != 3 {
		t.Errorf("%v became %v", first, second)
	}

	c.check(os.WriteFile(file, []byte(`{"version": 1, "assignments": [{"application": "shop9", "operator": "decode", "host": "box"}]}`), 0o600))
	c.awaitLog("shop9/decode is not an operator")
}
