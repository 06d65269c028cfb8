package replay_test

import (
	"cmp"
	"slices"
	"testing"
	"time"

	"github.com/edgesched/edgesched/prioritize/replay"
)

func TestBoundMatchesHandCalculations(t *testing.T) {
	halves := replay.Trace{record(0, 0, 3000, 1500, 3000*ms), record(1, 0, 3000, 1500, 3000*ms)}
	for name, tc := range map[string]struct {
		trace replay.Trace
		node  replay.Node
		want  time.Duration
	}{
		"no messages":            {nil, replay.Node{Cores: 1}, 0},
		"no cores":               {halves, replay.Node{}, 6000 * ms},
		"CPU for a part":         {halves, replay.Node{Cores: 1}, 4000 * ms}, // 6000 − 500 T = 1000 T.
		"CPU to spare":           {halves, replay.Node{Cores: 9}, 3000 * ms},
		"dead time comes first":  {halves, replay.Node{DeadTime: 500 * ms}, 6500 * ms},
		"dead time fills a slot": {halves, replay.Node{Uploads: 1, DeadTime: 10_000 * ms}, 26_000 * ms},
		"a late arrival":         {append(replay.Trace{record(2, time.Minute, 500, 900, 0)}, halves...), replay.Node{Cores: 1}, 60_500 * ms},
	} {
		tc.node.Uplink = kBPerSecond
		if got := bound(t, tc.trace, tc.node); got != tc.want {
			t.Errorf("%s: got %v, want %v", name, got, tc.want)
		}
	}
}

// passes reports whether the messages could pass the link in the given seconds.
func passes(messages replay.Trace, node replay.Node, seconds float64) bool {
	var bytes float64
	cpu := float64(node.Cores) * seconds
	for _, r := range slices.SortedFunc(slices.Values(messages), func(a, b replay.Record) int { return cmp.Compare(b.Ratio(), a.Ratio()) }) {
		bytes += float64(r.RawSize)
		if r.ProcessedSize < r.RawSize && cpu > 0 {
			bytes -= float64(r.RawSize-r.ProcessedSize) * min(1, cpu/r.CPU.Seconds())
			cpu -= r.CPU.Seconds()
		}
	}
	return 8*bytes <= float64(node.Uplink)*seconds
}

func TestBoundMatchesItsDefinition(t *testing.T) {
	for seed := range uint64(40) {
		trace, node := awkwardCase(seed)
		node.DeadTime = 0
		slices.SortFunc(trace, func(a, b replay.Record) int { return cmp.Compare(a.Arrival, b.Arrival) })
		var want float64
		for i, first := range trace {
			low, high := 0.0, 1000.0
			for high-low > 1e-7 {
				if middle := (low + high) / 2; passes(trace[i:], node, middle) {
					high = middle
				} else {
					low = middle
				}
			}
			want = max(want, (first.Arrival-trace[0].Arrival).Seconds()+high)
		}
		if got := bound(t, trace, node).Seconds(); got < want-1e-6 || got > want+1e-6 {
			t.Errorf("seed %d: got %v s, want %v s", seed, got, want)
		}
	}
}

func TestNoPolicyBeatsTheBound(t *testing.T) {
	check := func(seed uint64, trace replay.Trace, node replay.Node) {
		least := bound(t, trace, node)
		for _, policy := range everyPolicy(trace) {
			if got := run(t, trace, node, replay.Options{Policy: policy, Seed: seed}).Makespan; got < least-time.Nanosecond {
				t.Fatalf("seed %d: %T took %v on %+v, but the bound is %v", seed, policy, got, node, least)
			}
		}
	}
	for seed := range uint64(500) {
		trace, node := awkwardCase(seed)
		check(seed, trace, node)
	}
	for i, shape := range shapes {
		check(0, generate(t, replay.GenerateOptions{Shape: shape}), paperNode(1+i%2))
	}
}
