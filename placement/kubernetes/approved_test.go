package kubernetes

import (
	"io"
	"strings"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/power"
	"github.com/edgesched/edgesched/topology"
)

// approve takes assignments such as "cam/detect#2 far".
func (w *world) approve(assignments ...string) {
	for _, text := range assignments {
		parts := strings.Fields(strings.Replace(text, "/", " ", 1))
		w.approved = append(w.approved, placement.Assignment{Application: parts[0], Operator: parts[1], Host: parts[2]})
	}
}

// addCard gives the host "next" one accelerator, and its Node so many GPUs.
func (w *world) addCard(gpus string) {
	w.Network.Hosts[1].Accelerators = []topology.Accelerator{{Kind: "t4", Memory: topology.GB, Power: power.Linear{Max: 1}}}
	w.nodes[1].Status.Allocatable[defaultGPU] = resource.MustParse(gpus)
}

// share makes the first operators of both applications one, which takes 2000 MIPS.
func (w *world) share(replicas int) {
	for _, op := range []*placement.Operator{w.detect(), w.sum()} {
		op.Shared, op.Work, op.Replicas = "model", 100, replicas
	}
}

func (w *world) addShared(name, node string, requests ...string) *v1.Pod {
	p := w.add(name, node, requests...)
	p.Labels = map[string]string{SharedLabel: "model"}
	return p
}

func TestPodsGoToTheirApprovedNodes(t *testing.T) {
	two := func(change func(*world)) func(*world) {
		return func(w *world) {
			w.sum().Replicas = 2
			w.approve("log/sum#1 next", "log/sum#2 far")
			w.add("log-sum-1", "")
			w.add("log-sum-2", "")
			change(w)
		}
	}
	want := func(first, second string) map[string]string {
		return map[string]string{"log-sum-1": first, "log-sum-2": second}
	}
	checkPlans(t, map[string]planCase{
		"though the placer knows better":   {two(func(*world) {}), want("next", "far")},
		"each to the one that it can take": {two(func(w *world) { only(w.pods[0], "far") }), want("far", "next")},
		"the one that no running pod has":  {two(func(w *world) { w.pods[0].Spec.NodeName = "far" }), map[string]string{"log-sum-2": "next"}},
		"a cordon displaces only one": {
			two(func(w *world) { w.nodes[2].Spec.Unschedulable = true }), want("next", "near: cannot go to its approved node far (cordoned)"),
		},
		"a host that has shrunk":          {two(func(w *world) { w.Network.Hosts[2].CPU = 10 }), want("next", "near: far (no room for it in the scenario)")},
		"a host that has gone altogether": {two(func(w *world) { w.approved[1].Host = "gone" }), want("next", "near: gone (not in the cluster)")},
		"what it leaves out is placed": {
			two(func(w *world) { w.add("log-sum-3", ""); w.add("cam-detect", "") }),
			map[string]string{"log-sum-1": "next", "log-sum-2": "far", "log-sum-3": "near", "cam-detect": "near"},
		},
		"a displaced pod leaves an approved one its room": {func(w *world) {
			w.approve("log/sum gone", "cam/detect near", "cam/store near")
			w.add("log-sum", "", "cpu", "3")
			w.add("cam-detect", "", "cpu", "3")
			w.add("cam-store", "")
		}, map[string]string{"log-sum": "next: gone", "cam-detect": "near", "cam-store": "near"}},
		"with its setting": {func(w *world) {
			w.sum().Choices.Replicas, w.sum().Work = []int{1, 2}, 500 // One replica fits nowhere.
			w.approve("log/sum#1 next", "log/sum#2 far")
			w.approved[0].Setting.Replicas = 2
			w.add("log-sum", "")
		}, map[string]string{"log-sum": "next"}},
	})
}

func TestSharedOperatorsAndAccelerators(t *testing.T) {
	onCard := func(w *world) { w.addCard("1"); w.sum().Accelerator = "t4" }
	checkPlans(t, map[string]planCase{
		"one pod takes the load of all that share it": {func(w *world) {
			w.share(1)
			w.Network.Hosts[0].CPU = 1500
			w.addShared("shared-model", "")
		}, map[string]string{"shared-model": "next"}},
		"also with one sharer's labels": {func(w *world) {
			w.share(1)
			w.Network.Hosts[0].CPU = 1500
			w.add("log-sum", "")
		}, map[string]string{"log-sum": "next"}},
		"its pods have requests of their own": {func(w *world) {
			w.share(2)
			w.addShared("shared-model-1", "near", "cpu", "3")
			w.addShared("shared-model-2", "", "cpu", "2")
			w.add("cam-store", "", "cpu", "1")
		}, map[string]string{"shared-model-2": "next", "cam-store": "near"}},
		"an application that does not fit leaves it to the others": {func(w *world) {
			w.share(1)
			w.add("cam-store", "", "cpu", "5")
			w.addShared("shared-model", "")
		}, map[string]string{"cam-store": ": cam/store fits 0", "shared-model": "near"}},
		"one that does not fit blocks no other pod": {func(w *world) {
			w.share(2)
			w.addShared("shared-model-1", "near")
			w.addShared("shared-model-2", "", "cpu", "5")
			w.add("cam-store", "")
		}, map[string]string{"shared-model-2": ": short of allocatable cpu", "cam-store": "near"}},
		"nor does one that is yet to come, and has no room": {func(w *world) {
			w.share(2)
			only(w.addShared("shared-model", "near", "cpu", "3"), "near")
			w.add("cam-store", "")
		}, map[string]string{"cam-store": "near"}},
		"each namespace has its own": {func(w *world) {
			w.share(1)
			w.addShared("shared-model-1", "near", "cpu", "3")
			w.addShared("shared-model-2", "", "cpu", "3").Namespace = "test"
		}, map[string]string{"shared-model-2": "next"}},
		"a shared name that is unknown": {func(w *world) { w.addShared("shared-model", "") }, map[string]string{"shared-model": `: no shared operator "model"`}},

		"a pod goes to its accelerator": {func(w *world) { onCard(w); w.add("log-sum", "", defaultGPU, "1") }, map[string]string{"log-sum": "next"}},
		"but only if it requests one":   {func(w *world) { onCard(w); w.add("log-sum", "") }, map[string]string{"log-sum": ": an accelerator that it does not request"}},
		"two pods do not get one GPU": {func(w *world) {
			onCard(w)
			w.add("log-sum-1", "next", defaultGPU, "1")
			w.add("log-sum-2", "", defaultGPU, "1")
		}, map[string]string{"log-sum-2": ": 3 short of allocatable nvidia.com/gpu"}},
		"unless the Node slices it": {func(w *world) {
			onCard(w)
			w.addCard("4")
			w.add("log-sum-1", "next", defaultGPU, "1")
			w.add("log-sum-2", "", defaultGPU, "1")
		}, map[string]string{"log-sum-2": "next"}},
		"an overloaded accelerator blocks no other application": {func(w *world) {
			onCard(w)
			w.sum().Work = 200
			w.add("log-sum", "next", defaultGPU, "1")
			w.add("cam-store", "")
		}, map[string]string{"cam-store": "near"}},
	})
}

func TestManifestsOfAPlacement(t *testing.T) {
	w := newWorld(t)
	w.share(1)
	w.addCard("1")
	for _, op := range []*placement.Operator{w.detect(), w.sum()} {
		op.WorkOn, op.Choices.Count, op.Choices.Within = map[string]float64{"t4": 5}, []int{1, 8}, []time.Duration{0, 20 * time.Millisecond}
	}
	for host, want := range map[string][]string{
		"next": {`limits: {"nvidia.com/gpu":1}`, "type: Recreate", "cpu: 0m", `COUNT, value: "8"`, `WITHIN, value: "20ms"`, `{"edgesched/shared":"model"}`},
		"near": {"cpu: 500m"},
	} {
		var out strings.Builder
		setting := placement.Setting{Replicas: 1, Count: 8, Within: 20 * time.Millisecond}
		if err := WriteManifests(&out, w.Scenario, "image", placement.Assignment{Application: "log", Operator: "sum", Host: host, Setting: setting}); err != nil {
			t.Fatal(err)
		}
		if text := out.String(); strings.Count(text, "kind: Deployment") != 2 || strings.Contains(text, "gpu") != (host == "next") {
			t.Errorf("on %s, want two Deployments, and a GPU only if the host has one:\n%s", host, text)
		}
		for _, part := range want {
			if !strings.Contains(out.String(), part) {
				t.Errorf("on %s, %q is not in\n%s", host, part, &out)
			}
		}
	}
}

func TestWhatIsRefusedByName(t *testing.T) {
	for want, change := range map[string]func(*world){
		"log/total is not an operator":   func(w *world) { w.approve("log/total near") },
		"log/sum is assigned twice":      func(w *world) { w.approve("log/sum near", "log/sum far") },
		"which its choices do not allow": func(w *world) { w.approve("log/sum near"); w.approved[0].Setting.Replicas = 3 },
		"cannot ensure survive: host":    func(w *world) { w.SurviveHost = true },
		"log/sum is placed on different devices at next and at near": func(w *world) {
			w.addCard("1")
			w.sum().Replicas, w.sum().WorkOn = 2, map[string]float64{"t4": 1}
			w.approve("log/sum#1 next", "log/sum#2 near")
		},
	} {
		w := newWorld(t)
		change(w)
		if err := WriteManifests(io.Discard, w.Scenario, "image", w.approved...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v, want %q", err, want)
		}
	}
}
