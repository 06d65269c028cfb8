package main

import (
	"bytes"
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clientset "k8s.io/client-go/kubernetes"

	"github.com/edgesched/edgesched/placement/scenario"
)

// The test binary doubles as the scheduler, so that it can be killed.
const asScheduler = "EDGESCHED_TEST_AS_SCHEDULER"

// servers is the control plane that all tests share. It has no kubelet.
var servers struct {
	dir, bin       string
	admin, account string // kubeconfig files; the account has the shipped role
	client         *clientset.Clientset
	kubeconfig     func(name, token string) string // writes such a file
	processes      []*exec.Cmd
}

func TestMain(m *testing.M) {
	if os.Getenv(asScheduler) != "" {
		main()
	}
	m.Run()
	for _, process := range slices.Backward(servers.processes) {
		_ = process.Process.Kill()
		_ = process.Wait()
	}
	_ = os.RemoveAll(servers.dir)
}

// A cluster is one test's use of the servers.
type cluster struct {
	testing.TB
	*clientset.Clientset
	scenario string // a file
	account  string // the scheduler's kubeconfig file
	log      string // a file, of the program that was started last
}

// newCluster returns a cluster that holds nothing but the scenario's hosts.
func newCluster(t testing.TB, world *scenario.Scenario) *cluster {
	t.Helper()
	if servers.bin = os.Getenv("EDGESCHED_KUBERNETES"); servers.bin == "" {
		t.Skip("EDGESCHED_KUBERNETES does not name the folder of kube-apiserver and etcd; .ci/servers installs them")
	}
	c := &cluster{TB: t, Clientset: servers.client, scenario: filepath.Join(t.TempDir(), "scenario.json")}
	if servers.dir == "" {
		c.startServers()
	} else if servers.account == "" {
		t.Fatal("the servers did not start")
	}
	c.account = servers.account
	c.empty()
	c.write(world)
	for _, host := range world.Network.Hosts {
		room := v1.ResourceList{
			v1.ResourceCPU:    *resource.NewQuantity(int64(max(host.Cores, 1)), resource.DecimalSI),
			v1.ResourceMemory: *resource.NewQuantity(int64(host.Memory), resource.DecimalSI),
			v1.ResourcePods:   resource.MustParse("110"),
		}
		for _, cards := range host.Accelerators {
			room["nvidia.com/gpu"] = *resource.NewQuantity(int64(max(cards.Count, 1)), resource.DecimalSI)
		}
		_, err := c.CoreV1().Nodes().Create(t.Context(), &v1.Node{
			ObjectMeta: metav1.ObjectMeta{Name: host.Name, Labels: map[string]string{v1.LabelHostname: host.Name}},
			Status:     v1.NodeStatus{Capacity: room, Allocatable: room, Conditions: []v1.NodeCondition{{Type: v1.NodeReady, Status: v1.ConditionTrue}}},
		}, metav1.CreateOptions{})
		c.check(err)
	}
	return c
}

func (c *cluster) write(world *scenario.Scenario) {
	var text bytes.Buffer
	c.check(scenario.Write(&text, world))
	c.check(os.WriteFile(c.scenario, text.Bytes(), 0o600))
}

func (c *cluster) check(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

func (c *cluster) freePort() string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	c.check(err)
	c.check(listener.Close())
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}

func (c *cluster) startServers() {
	var err error
	servers.dir, err = os.MkdirTemp("", "cluster") // It outlives the test that makes it.
	c.check(err)
	write := func(name, text string) string {
		name = filepath.Join(servers.dir, name)
		c.check(os.WriteFile(name, []byte(text), 0o600))
		return name
	}
	serve := func(name string, args ...string) {
		log, err := os.Create(filepath.Join(servers.dir, name+".log"))
		c.check(err)
		process := exec.Command(filepath.Join(servers.bin, name), args...)
		process.Stdout, process.Stderr = log, log
		c.check(process.Start())
		servers.processes = append(servers.processes, process)
		c.check(log.Close())
	}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	c.check(err)
	der, err := x509.MarshalECPrivateKey(key)
	c.check(err)
	keyFile, token := write("key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: der}))), rand.Text()
	etcd, peer, port := "http://127.0.0.1:"+c.freePort(), "http://127.0.0.1:"+c.freePort(), c.freePort()
	kubeconfig := func(name, token string) string {
		return write(name, fmt.Sprintf(`{"apiVersion": "v1", "kind": "Config", "current-context": "test",
			"contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
			"clusters": [{"name": "test", "cluster": {"server": "https://127.0.0.1:%s", "certificate-authority": "apiserver.crt"}}],
			"users": [{"name": "test", "user": {"token": %q}}]}`, port, token))
	}

	serve("etcd", "--data-dir", filepath.Join(servers.dir, "etcd"), "--unsafe-no-fsync", "--listen-client-urls", etcd, "--advertise-client-urls", etcd,
		"--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer, "--initial-cluster", "default="+peer)
	serve("kube-apiserver", "--etcd-servers", etcd, "--cert-dir", servers.dir, "--secure-port", port,
		"--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none", "--service-cluster-ip-range=10.0.0.0/24",
		"--authorization-mode=RBAC", "--token-auth-file", write("tokens.csv", token+",admin,admin,system:masters\n"),
		"--service-account-issuer=https://127.0.0.1", "--service-account-key-file", keyFile, "--service-account-signing-key-file", keyFile,
		"--disable-admission-plugins=ServiceAccount,TaintNodesByCondition,StorageObjectInUseProtection")
	servers.kubeconfig, servers.admin = kubeconfig, kubeconfig("admin", token)
	c.await("the API server", func() bool {
		if c.Clientset, err = connect(servers.admin); err != nil {
			return false
		}
		return c.RESTClient().Get().AbsPath("/readyz").Do(c.Context()).Error() == nil
	})
	servers.client = c.Clientset
	serve("kube-controller-manager", "--kubeconfig", servers.admin, "--controllers=deployment,replicaset,statefulset,job,disruption,persistentvolume-binder",
		"--leader-elect=false", "--secure-port=0", "--kube-api-qps=500", "--kube-api-burst=500")
	c.kubectl("", "apply", "-f", "../../deploy/rbac.yaml")
	servers.account = kubeconfig("account", strings.TrimSpace(c.kubectl("", "create", "token", "edgesched", "-n", "kube-system")))
}

// empty deletes owners first, since there is no garbage collector.
func (c *cluster) empty() {
	ctx, now, all := c.Context(), *metav1.NewDeleteOptions(0), metav1.ListOptions{}
	background := metav1.DeletePropagationBackground
	now.PropagationPolicy = &background
	c.await("an empty cluster", func() bool {
		sets, err := c.AppsV1().ReplicaSets("default").List(ctx, all)
		c.check(err)
		wasEmpty := len(sets.Items) == 0 && len(c.pods()) == 0
		c.check(c.AppsV1().Deployments("default").DeleteCollection(ctx, now, all))
		c.check(c.AppsV1().ReplicaSets("default").DeleteCollection(ctx, now, all))
		c.check(c.AppsV1().StatefulSets("default").DeleteCollection(ctx, now, all))
		c.check(c.BatchV1().Jobs("default").DeleteCollection(ctx, now, all))
		c.check(c.CoreV1().Pods("default").DeleteCollection(ctx, now, all))
		return wasEmpty
	})
	c.check(c.CoreV1().PersistentVolumeClaims("default").DeleteCollection(ctx, now, all))
	c.check(c.CoreV1().PersistentVolumes().DeleteCollection(ctx, now, all))
	c.check(c.CoreV1().Nodes().DeleteCollection(ctx, now, all))
	c.check(c.CoreV1().Events("default").DeleteCollection(ctx, now, all))
	c.check(c.PolicyV1().PodDisruptionBudgets("default").DeleteCollection(ctx, now, all))
	c.check(c.CoordinationV1().Leases("kube-system").DeleteCollection(ctx, now, metav1.ListOptions{FieldSelector: "metadata.name=edgesched"}))
}

func (c *cluster) kubectl(input string, args ...string) string {
	c.Helper()
	var stderr bytes.Buffer
	command := exec.CommandContext(c.Context(), filepath.Join(servers.bin, "kubectl"),
		append([]string{"--kubeconfig", servers.admin, "--cache-dir", filepath.Join(servers.dir, "cache")}, args...)...)
	command.Stdin, command.Stderr = strings.NewReader(input), &stderr
	out, err := command.Output()
	if err != nil {
		c.Fatalf("kubectl %q: %v\n%s", args, err, &stderr)
	}
	return string(out)
}

func (c *cluster) await(what string, done func() bool) {
	c.Helper()
	for start := time.Now(); !done(); time.Sleep(100*time.Millisecond + time.Since(start)/30) {
		if time.Since(start) > 3*time.Minute {
			c.Fatalf("gave up waiting for %s", what)
		}
	}
}

// start runs a program until the test ends or stop is called.
func (c *cluster) start(program string, args ...string) (process *os.Process, stop func()) {
	log, err := os.CreateTemp(c.TempDir(), "log")
	c.check(err)
	c.log = log.Name()
	ctx, cancel := context.WithCancel(c.Context())
	command := exec.CommandContext(ctx, program, args...)
	command.Env, command.Stderr = append(os.Environ(), asScheduler+"=1"), log
	c.check(command.Start())
	c.check(log.Close())
	stop = func() { cancel(); _ = command.Wait() }
	c.Cleanup(func() {
		stop()
		text := c.read(log.Name())
		denied := program == os.Args[0] && strings.Contains(text, "forbidden:")
		if denied || strings.Contains(text, "DATA RACE") || c.Failed() {
			c.Errorf("the log of %s:\n%s", filepath.Base(program), text)
		}
	})
	return command.Process, stop
}

func (c *cluster) read(file string) string {
	text, err := os.ReadFile(file)
	c.check(err)
	return string(text)
}

func (c *cluster) awaitLog(text string) {
	c.Helper()
	c.await("the log to say "+text, func() bool { return strings.Contains(c.read(c.log), text) })
}

// schedule starts the scheduler under the shipped role.
func (c *cluster) schedule(flags ...string) (process *os.Process, stop func()) {
	return c.start(os.Args[0], append([]string{"-kubeconfig", c.account, "-scenario", c.scenario}, flags...)...)
}

// print runs the scheduler to its end.
func (c *cluster) print(flags ...string) string {
	c.Helper()
	var stdout, stderr strings.Builder
	if run(c.Context(), append([]string{"-kubeconfig", c.account, "-scenario", c.scenario}, flags...), &stdout, &stderr) != 0 {
		c.Fatal(&stderr)
	}
	return stdout.String()
}

// deploy creates the Deployments, and waits for their pods.
func (c *cluster) deploy(manifests string) {
	c.Helper()
	c.kubectl(manifests, "create", "-f", "-")
	deployments, err := c.AppsV1().Deployments("default").List(c.Context(), metav1.ListOptions{})
	c.check(err)
	count := 0
	for _, d := range deployments.Items {
		count += int(*d.Spec.Replicas)
	}
	c.await("the pods", func() bool { return len(c.pods()) == count })
}

// pods returns those that are not terminating.
func (c *cluster) pods() []v1.Pod {
	list, err := c.CoreV1().Pods("default").List(c.Context(), metav1.ListOptions{})
	c.check(err)
	return slices.DeleteFunc(list.Items, func(p v1.Pod) bool { return p.DeletionTimestamp != nil })
}

// nodes returns each pod's.
func (c *cluster) nodes() map[string]string {
	nodes := make(map[string]string)
	for _, p := range c.pods() {
		nodes[p.Name] = p.Spec.NodeName
	}
	return nodes
}

func (c *cluster) awaitBound(count int) map[string]string {
	c.Helper()
	c.await(fmt.Sprint(count, " bound pods"), func() bool {
		pending, err := c.CoreV1().Pods("default").List(c.Context(), metav1.ListOptions{FieldSelector: "spec.nodeName=", Limit: 1})
		c.check(err)
		if len(pending.Items) > 0 {
			return false
		}
		pods := c.pods()
		return len(pods) == count && !slices.ContainsFunc(pods, func(p v1.Pod) bool { return p.Spec.NodeName == "" })
	})
	return c.nodes()
}

func (c *cluster) events(reason string) []v1.Event {
	list, err := c.CoreV1().Events("default").List(c.Context(), metav1.ListOptions{FieldSelector: "source=edgesched,reason=" + reason})
	c.check(err)
	return list.Items
}

func (c *cluster) awaitEvent(reason, text string) {
	c.Helper()
	c.await(fmt.Sprintf("the Event %s: %s", reason, text), func() bool {
		return slices.ContainsFunc(c.events(reason), func(e v1.Event) bool { return strings.Contains(e.Message, text) })
	})
}

// condition returns a pod's PodScheduled condition, as "False Unschedulable: why".
func (c *cluster) condition(name string) string {
	p, err := c.CoreV1().Pods("default").Get(c.Context(), name, metav1.GetOptions{})
	c.check(err)
	for _, condition := range p.Status.Conditions {
		if condition.Type == v1.PodScheduled {
			return fmt.Sprintf("%s %s: %s", condition.Status, condition.Reason, condition.Message)
		}
	}
	return ""
}

// markReady does what a kubelet would for the pods that are bound.
func (c *cluster) markReady() {
	for _, p := range c.pods() {
		if p.Spec.NodeName != "" && p.Status.Phase != v1.PodRunning {
			p.Status.Phase, p.Status.Conditions = v1.PodRunning, []v1.PodCondition{{Type: v1.PodReady, Status: v1.ConditionTrue}}
			_, err := c.CoreV1().Pods("default").UpdateStatus(c.Context(), &p, metav1.UpdateOptions{})
			c.check(err)
		}
	}
}
