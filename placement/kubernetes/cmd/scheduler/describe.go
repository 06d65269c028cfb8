package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clientset "k8s.io/client-go/kubernetes"
)

// What Nodes do not say is guessed from their cores.
const (
	mipsPerCore      = 2000
	idleWattsPerCore = 2
	maxWattsPerCore  = 8
)

// These switches have a space in their names, as no zone can.
const (
	noZone = "no zone"
	hub    = "between zones"
)

const describeHeader = `# A scenario made from the cluster's Nodes. Check each value that is marked as a guess, and add your applications.
version: 4
`

const describeFooter = `# applications:
#   - name: watch
#     sla: 100ms
#     sources:
#       - {name: camera, switch: %q, rate: 25/s, event_size: 100kB}
#     operators:
#       - {name: decode, work: 15MI, memory: 200MB}
#       - {name: detect, work: 60MI, memory: 500MB, replicas: 2}
`

// describe writes a scenario with a host for each Node, and a switch for each zone.
func describe(ctx context.Context, w io.Writer, client clientset.Interface) error {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	nodes, err := client.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return fmt.Errorf("listing nodes: %w", err)
	}
	var hosts bytes.Buffer
	zones := make(map[string]bool)
	for _, n := range nodes.Items {
		if has := n.Status.Allocatable; has.Cpu().IsZero() || has.Memory().IsZero() {
			fmt.Fprintf(&hosts, "  # %s is left out, since it reports no allocatable CPU or memory.\n", n.Name)
			continue
		}
		zone := cmp.Or(n.Labels[v1.LabelTopologyZone], n.Labels[v1.LabelFailureDomainBetaZone], noZone)
		zones[zone] = true
		describeHost(&hosts, &n, zone)
	}
	if len(zones) == 0 {
		return errors.New("the cluster has no Node with allocatable CPU and memory")
	}
	names := slices.Sorted(maps.Keys(zones))
	_, err = fmt.Fprintf(w, describeHeader+"%shosts:\n%s"+describeFooter, describeNetwork(names), &hosts, names[0])
	return err
}

// describeNetwork joins the zones in a star, which takes one link for each.
func describeNetwork(zones []string) string {
	var switches, links strings.Builder
	for _, zone := range zones {
		fmt.Fprintf(&switches, "  - name: %q\n", zone)
		fmt.Fprintf(&links, "  - from: %q\n    to: %q\n    delay: 1ms # a guess\n    bandwidth: 1Gbps # a guess\n", zone, hub)
	}
	if len(zones) == 1 {
		return "switches:\n" + switches.String()
	}
	return fmt.Sprintf("switches:\n%s  - name: %q # a guess: that all zones meet at one point\nlinks:\n%s", &switches, hub, &links)
}

// describeHost quotes all text, or YAML would read a label such as "true" or "1.10" as something else.
func describeHost(w io.Writer, n *v1.Node, zone string) {
	has := n.Status.Allocatable
	millicores := has.Cpu().MilliValue()
	cores := (millicores + 999) / 1000
	fmt.Fprintf(w, "  - name: %q\n    switch: %q", n.Name, zone)
	if zone == noZone {
		fmt.Fprint(w, " # a guess: that the Nodes without a zone are at one site")
	}
	if kind := n.Labels[v1.LabelInstanceTypeStable]; kind != "" {
		fmt.Fprintf(w, "\n    kind: %q", kind)
	}
	fmt.Fprintf(w, "\n    cores: %d\n", cores)
	fmt.Fprintf(w, "    cpu: %dMIPS # a guess: %d for each allocatable core\n", millicores*mipsPerCore/1000, mipsPerCore)
	fmt.Fprintf(w, "    memory: %dKiB\n", has.Memory().Value()/1024)
	fmt.Fprintf(w, "    power: {idle: %dW, max: %dW} # a guess\n", cores*idleWattsPerCore, cores*maxWattsPerCore)
	devices, cards := make(map[string]string), make(map[string]string)
	for name, count := range has {
		// Device plugins have a slash in their names. Those that count bytes pass a scenario's limit.
		switch n := count.Value(); {
		case n == 0 || n > 1e9 || !strings.Contains(string(name), "/"):
		case strings.HasSuffix(string(name), "/gpu"):
			cards[string(name)] = fmt.Sprintf("count: %d, memory: %dGB, power: {idle: %dW, max: %dW}", n, 16*n, 10*n, 70*n)
		default:
			devices[string(name)] = fmt.Sprint(n)
		}
	}
	describeMap(w, "accelerators", "      - {kind: %q, %s} # a guess: that each is a whole card, like a T4\n", cards)
	describeMap(w, "resources", "      %q: %s\n", devices)
	describeMap(w, "labels", "      %q: %q\n", n.Labels)
}

func describeMap(w io.Writer, field, format string, values map[string]string) {
	if len(values) > 0 {
		fmt.Fprintf(w, "    %s:\n", field)
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		fmt.Fprintf(w, format, name, values[name])
	}
}
