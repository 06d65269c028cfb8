package main

import (
	"maps"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/edgesched/edgesched/placement/scenario"
)

func TestADescribedClusterIsAScenario(t *testing.T) {
	c := newCluster(t, readExample(t))
	c.kubectl("", "label", "node", "box1", "box2", "topology.kubernetes.io/zone=1.10", "fast=true", "empty=")
	c.kubectl("", "patch", "node", "box1", "--subresource=status", "--patch", `{"status": {"allocatable": {"cpu": "3900m", "memory": "2Gi", "example.com/gpu": "2", "example.com/nic": "3"}}}`)
	c.kubectl("{apiVersion: v1, kind: Node, metadata: {name: joining}}", "create", "-f", "-")
	var stdout, stderr strings.Builder
	if run(t.Context(), []string{"-kubeconfig", c.account, "-describe"}, &stdout, &stderr) != 0 {
		t.Fatal(&stderr)
	}
	text := stdout.String()
	for line := range strings.Lines(text) {
		if regexp.MustCompile(`^ +(cpu|power|delay|bandwidth):`).MatchString(line) && !strings.Contains(line, "# a guess") {
			t.Errorf("this guess is not marked: %s", line)
		}
	}
	world, err := scenario.Read(strings.NewReader(text))
	c.check(err)
	_, err = world.Problem(nil)
	c.check(err)
	type facts struct {
		Hosts, Links, Cores int
		Switch              string
		Memory              int64
		Labels              map[string]string
		Resources           map[string]int
	}
	box := world.Network.Hosts[0]
	got := facts{len(world.Network.Hosts), len(world.Network.Links), box.Cores, box.Switch, int64(box.Memory), maps.Clone(box.Labels), maps.Clone(box.Resources)}
	labels := map[string]string{"kubernetes.io/hostname": "box1", "topology.kubernetes.io/zone": "1.10", "fast": "true", "empty": ""}
	if diff := cmp.Diff(facts{3, 2, 4, "1.10", 2 << 30, labels, map[string]int{"example.com/nic": 3}}, got); diff != "" {
		t.Errorf("the scenario (-want +got):\n%s\nin\n%s", diff, text)
	}

	if cards := box.Accelerators; len(cards) != 1 || cards[0].Kind != "example.com/gpu" || cards[0].Count != 2 {
		t.Errorf("the accelerators are %+v", cards)
	}

	// The application at its end works once it is no comment.
	network, example, _ := strings.Cut(text, "# applications:")
	example = strings.Replace(example, "work: 60MI", "work: 5ms on example.com/gpu", 1)
	c.check(os.WriteFile(c.scenario, []byte(network+"applications:"+strings.ReplaceAll(example, "\n# ", "\n")), 0o600))
	c.deploy(c.print("-manifests"))
	if planned := c.planned(); len(planned) != 3 {
		t.Errorf("the plan binds %v, want 3 pods", planned)
	}
}
