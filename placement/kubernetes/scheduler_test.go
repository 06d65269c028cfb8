package kubernetes

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	v1 "k8s.io/api/core/v1"
	clientset "k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
)

func TestAStalePlanIsNotBound(t *testing.T) {
	for name, c := range map[string]struct {
		meanwhile func(w *world)
		want      []string
	}{
		"nothing":           {func(*world) {}, []string{"cam-detect", "cam-store", "log-sum"}},
		"a pod is deleted":  {func(w *world) { w.pods = w.pods[1:] }, []string{"log-sum"}},
		"a cordon":          {func(w *world) { w.nodes[0].Spec.Unschedulable = true }, nil},
		"the room is taken": {func(w *world) { w.add("other-pod", "near", "cpu", "1500m") }, []string{"cam-detect", "cam-store"}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			for _, name := range []string{"cam-detect", "cam-store", "log-sum"} {
				w.add(name, "", "cpu", "1")
			}
			config, err := newConfig(w.Scenario, w.placer, Options{})
			if err != nil {
				t.Fatal(err)
			}
			p := config.newPlanner(w.view)
			if err := p.placePending(t.Context()); err != nil {
				t.Fatal(err)
			}
			c.meanwhile(w)
			var got []string
			for _, pod := range stillValid(slices.Clone(p.pending), w.view) {
				got = append(got, pod.Name)
			}
			if diff := cmp.Diff(c.want, got); diff != "" {
				t.Errorf("pods to bind (-want +got):\n%s", diff)
			}
		})
	}
}

func TestHeartbeatsDoNotSetOffAPlan(t *testing.T) {
	w := newWorld(t)
	node, pod := w.nodes[0], w.add("log-sum", "near")
	beating, failed, running, nominated := node.DeepCopy(), node.DeepCopy(), pod.DeepCopy(), pod.DeepCopy()
	beating.Status.Conditions[0].Message, failed.Status.Conditions[0].Status = "alive", v1.ConditionUnknown
	running.Status.Phase, nominated.Status.NominatedNodeName = v1.PodRunning, "far"
	got := []bool{matters(node, beating), matters(node, failed), matters(pod, running), matters(pod, nominated)}
	if want := []bool{false, true, false, true}; !slices.Equal(got, want) {
		t.Errorf("the changes matter: %v, want %v", got, want)
	}
}

// A silence is an empty cluster that leaves some requests unanswered, as no real server can be made to.
type silence struct {
	ignores func(*http.Request) bool
	ignored atomic.Int32
}

func (s *silence) RoundTrip(r *http.Request) (*http.Response, error) {
	if s.ignores(r) {
		s.ignored.Add(1)
	} else if !r.URL.Query().Has("watch") {
		header := http.Header{"Content-Type": {"application/json"}}
		return &http.Response{StatusCode: http.StatusOK, Header: header, Body: io.NopCloser(strings.NewReader("{}"))}, nil
	}
	<-r.Context().Done()
	return nil, r.Context().Err()
}

func TestARequestThatHangsIsMadeAgain(t *testing.T) {
	for namespace, ignores := range map[string]func(*http.Request) bool{
		"kube-system": func(r *http.Request) bool { return strings.Contains(r.URL.Path, "/leases") },
		"": func(r *http.Request) bool {
			return path.Base(r.URL.Path) == "nodes" && r.URL.Query().Get("limit") != "1"
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			server := &silence{ignores: ignores}
			client := clientset.NewForConfigOrDie(&rest.Config{Host: "127.0.0.1", Transport: server})
			ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
			defer cancel()
			err := Run(ctx, client, newWorld(t).Scenario, nil, &Options{LeaseNamespace: namespace, Logger: slog.New(slog.DiscardHandler)})
			if tries := server.ignored.Load(); err != nil || tries < 2 {
				t.Errorf("with the Lease in %q: %d tries and the error %v", namespace, tries, err)
			}
		})
	}
}
