package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// These tests use workloads as people write them, and not the scheduler's own manifests.

func labelsOf(operator string) string {
	return "{edgesched/application: watch, edgesched/operator: " + operator + "}"
}

// template returns that of an operator's pods, with more YAML fields in its spec.
func template(operator, fields string) string {
	if !strings.Contains(fields, "containers:") {
		fields = "containers: [{name: main, image: none}], " + fields
	}
	return fmt.Sprintf("template: {metadata: {labels: %s}, spec: {schedulerName: edgesched, %s}}", labelsOf(operator), fields)
}

func workload(kind, operator string, replicas int, fields string) string {
	return fmt.Sprintf("{apiVersion: apps/v1, kind: %s, metadata: {name: %s}, spec: {replicas: %d, selector: {matchLabels: %s}, %s}}",
		kind, operator, replicas, labelsOf(operator), fields)
}

func deployment(operator, podFields string) string {
	return workload("Deployment", operator, 1, template(operator, podFields))
}

// create makes the objects, and waits until there are so many pods.
func (c *cluster) create(pods int, objects ...string) {
	c.Helper()
	c.kubectl("---\n"+strings.Join(objects, "\n---\n"), "create", "-f", "-")
	c.await("the pods", func() bool { return len(c.pods()) == pods })
}

// planned returns the node of each pod that a dry run would bind.
func (c *cluster) planned(flags ...string) map[string]string {
	nodes := make(map[string]string)
	for line := range strings.Lines(c.print(append(flags, "-dry-run")...)) {
		if fields := strings.Fields(line); fields[1] == "bind" {
			nodes[strings.TrimPrefix(fields[0], "default/")] = fields[2]
		}
	}
	return nodes
}

// bindAsPlanned spares a test the second for which a running scheduler waits for more pods.
func (c *cluster) bindAsPlanned() {
	for pod, node := range c.planned("-placer", "search") {
		binding := &v1.Binding{ObjectMeta: metav1.ObjectMeta{Name: pod}, Target: v1.ObjectReference{Name: node}}
		c.check(c.CoreV1().Pods("default").Bind(c.Context(), binding, metav1.CreateOptions{}))
	}
}

func localVolume(claim, node string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: PersistentVolume, metadata: {name: %s}, spec: {
		capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce], local: {path: /data}, claimRef: {namespace: default, name: %[1]s},
		nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [%s]}]}]}}}}`, claim, node)
}

func TestStatefulPodsGoWhereTheirVolumesAndPortsAre(t *testing.T) {
	c := newCluster(t, readExample(t))
	claims := `, podManagementPolicy: Parallel, volumeClaimTemplates: [
		{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]`
	port := "containers: [{name: main, image: none, ports: [{containerPort: 80, hostPort: 80}]}]"
	c.create(4, localVolume("data-detect-0", "box2"), localVolume("data-detect-1", "cloud"),
		workload("StatefulSet", "detect", 2, template("detect", "")+claims), deployment("decode", port), deployment("alert", port))
	c.schedule()
	nodes := c.awaitBound(4)
	if diff := cmp.Diff([]string{"box2", "cloud"}, []string{nodes["detect-0"], nodes["detect-1"]}); diff != "" {
		t.Errorf("the detectors' nodes (-want +got):\n%s", diff)
	}
	c.kubectl("", "scale", "statefulset/detect", "deployment/alert", "--replicas=3")
	c.awaitEvent("FailedScheduling", "the volume claim data-detect-2 is not bound")
	c.awaitEvent("FailedScheduling", "3 short of host port 80 (TCP)")
	listeners := make(map[string]int)
	for pod, node := range c.nodes() {
		if !strings.HasPrefix(pod, "detect") {
			listeners[node]++
		}
	}
	if diff := cmp.Diff(map[string]int{"box1": 1, "box2": 1, "cloud": 1, "": 1}, listeners); diff != "" {
		t.Errorf("pods with the port, by node (-want +got):\n%s", diff)
	}
}

func TestPodsThatComeOneAfterAnother(t *testing.T) {
	c := newCluster(t, readExample(t))
	// The second detector is made once the first is ready, and the operator alert never has a pod.
	c.create(2, deployment("decode", ""), workload("StatefulSet", "detect", 2, template("detect", "")))
	c.schedule()
	c.awaitBound(2)
	c.markReady()
	if nodes := c.awaitBound(3); nodes["detect-0"] == nodes["detect-1"] || len(c.events("SLAMissed")) > 0 {
		t.Errorf("the nodes are %v, with the warnings %v", nodes, c.events("SLAMissed"))
	}
}
