package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// stranded returns a cluster whose three pods run in the cloud, and all have to leave it to mend their SLA.
func stranded(t *testing.T, detect string) *cluster {
	t.Helper()
	world := readExample(t)
	world.Applications[0].Operators[1].Replicas, world.Applications[0].Operators[1].Work = 1, 30
	c := newCluster(t, world)
	c.create(3, deployment("decode", ""), detect, deployment("alert", ""))
	c.kubectl("", "cordon", "box1", "box2")
	c.bindAsPlanned()
	c.kubectl("", "uncordon", "box1", "box2")
	c.markReady()
	return c
}

func TestRebalancingHeedsDisruptionBudgets(t *testing.T) {
	c := stranded(t, deployment("detect", ""))
	before := c.nodes()
	budget := func(name string, allowed int) {
		c.kubectl("", "create", "poddisruptionbudget", name, "--selector=edgesched/application=watch", fmt.Sprint("--max-unavailable=", allowed))
		c.kubectl("", "wait", "poddisruptionbudget/"+name, fmt.Sprint("--for=jsonpath={.status.disruptionsAllowed}=", allowed), "--timeout=2m")
	}
	refused := func(reason string) {
		_, stop := c.schedule("-rebalance", "-lease-namespace", "")
		c.awaitEvent("FailedEviction", reason)
		stop()
		if diff := cmp.Diff(before, c.nodes()); diff != "" {
			t.Fatalf("some of the moves were made (-before +after):\n%s", diff)
		}
	}
	budget("one", 1)
	refused("disruption budget")
	if plan := c.print("-dry-run", "-rebalance"); plan != "nothing to do\n" {
		t.Errorf("against the budget, the plan is\n%s", plan)
	}
	c.kubectl("", "delete", "poddisruptionbudget/one")
	budget("all", 3)
	budget("again", 3)
	refused("more than one PodDisruptionBudget") // Only the API server knows this rule.

	c.kubectl("", "delete", "poddisruptionbudget/again")
	if plan := c.print("-dry-run", "-rebalance"); strings.Count(plan, "evict") != 3 {
		t.Errorf("the plan is\n%s", plan)
	}
	c.schedule("-rebalance", "-lease-namespace", "")
	c.awaitEvent("Rebalanced", "leaves cloud to mend the SLA of watch")
	c.await("the pods to leave the cloud", func() bool { return !slices.Contains(slices.Collect(maps.Values(c.awaitBound(3))), "cloud") })
	if plan := c.print("-dry-run", "-rebalance"); plan != "nothing to do\n" {
		t.Errorf("after mending, the plan is\n%s", plan)
	}
}

func TestRebalancingSparesWhatItWouldHarm(t *testing.T) {
	for name, detect := range map[string]string{
		"local data": deployment("detect", "volumes: [{name: state, emptyDir: {}}]"),
		"critical":   deployment("detect", "priorityClassName: system-cluster-critical"),
		"a Job":      "{apiVersion: batch/v1, kind: Job, metadata: {name: detect}, spec: {" + template("detect", "restartPolicy: Never") + "}}",
	} {
		t.Run(name, func(t *testing.T) {
			if plan := stranded(t, detect).print("-dry-run", "-rebalance"); plan != "nothing to do\n" {
				t.Errorf("the plan is\n%s", plan)
			}
		})
	}
}
