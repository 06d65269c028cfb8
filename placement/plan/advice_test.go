package plan_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/edgesched/edgesched/placement/plan"
)

func TestAdvice(t *testing.T) {
	const fast = "hosts:\n  - {name: rack, switch: hub, kind: fast, cpu: 8000MIPS, memory: 8GB, power: {idle: 90W, max: 200W}}"
	for name, test := range map[string]struct {
		edits []string
		why   string
		want  []string
	}{
		"a busy operator": {[]string{"50/s", "90/s"}, "", []string{"give detect 2 replicas instead of 1"}},
		"an overloaded operator": {
			[]string{"50/s", "200/s"}, "operator cam/detect is overloaded, at 200%", []string{"give detect 3 replicas instead of 1"},
		},
		"small batches": {
			[]string{"10MI", "1MI, batch: {count: 1, work: 20MI}", "30ms", "60ms", "cpu: 4000MIPS, cores: 4", "cpu: 1000MIPS, price: 0.1/h", "50/s", "47/s"}, "",
			[]string{"give detect batches of 2 instead of 1"},
		},
		"a buffer": {
			[]string{"sla:", "buffer: {every: 100ms}\n    sla:"}, "holding alone takes 50ms, against an SLA of 30ms",
			[]string{"shorten its buffers from 100ms to 20ms"},
		},
		"a window": {
			[]string{"work:", "window: 200ms, work:"}, "holding alone takes 100ms, against an SLA of 30ms",
			[]string{"shorten the window of detect from 200ms to 20ms"},
		},
		"a thin link": {
			[]string{"100Gbps", "10Mbps", "1kB", "30kB", "10MI", "1MI"}, "link pole → hub is overloaded, at 120%",
			[]string{"make the link pole – hub faster: 20Mbps instead of 10Mbps", "add a host of the kind small at pole"},
		},
		"a long way":       {[]string{"delay: 0ms", "delay: 40ms"}, "", []string{"add a host of the kind small at pole"}},
		"a poor placement": {[]string{"30ms", "5ms", "hosts:", fast}, "", []string{"re-place, with nothing else changed"}},
		"beyond help":      {[]string{"30ms", "5ms"}, "", nil},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			app := mustCheck(t, problem(t, street, test.edits...), "cam/detect=box").Applications[0]
			if strings.HasPrefix(app.Why, "by queueing theory") {
				app.Why = ""
			}
			if app.Verdict != plan.Missed || app.Why != test.why || app.Headroom != nil {
				t.Errorf("it is %s because %q, with the headroom %v", app.Verdict, app.Why, app.Headroom)
			}
			var got []string
			for _, a := range app.Advice {
				got = append(got, a.Change)
				if a.Latency <= 0 || a.Latency > app.SLA {
					t.Errorf("%q gives %v", a.Change, a.Latency)
				}
			}
			if diff := cmp.Diff(test.want, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestAdviceBreaksNoOtherSLA(t *testing.T) {
	// The rack has the memory for one of the two, and both need its speed.
	p := problem(t, street+`
  - name: first
    sla: 5ms
    sources: [{name: camera, switch: pole, rate: 50/s, event_size: 1kB}]
    operators: [{name: detect, work: 10MI, memory: 1MB}]
`, "30ms", "5ms", "hosts:", "hosts:\n  - {name: rack, switch: hub, kind: fast, cpu: 8000MIPS, memory: 2MB, price: 1/h, power: {idle: 90W, max: 200W}}")
	advice := mustCheck(t, p, "cam/detect=box first/detect=rack").Applications[0].Advice
	if len(advice) != 1 || advice[0].Change != "add a host of the kind fast at hub" || advice[0].Cost != 1 {
		t.Errorf("the advice is %+v", advice)
	}
}
