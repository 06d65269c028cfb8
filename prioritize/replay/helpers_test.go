package replay_test

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/edgesched/edgesched/prioritize"
	"github.com/edgesched/edgesched/prioritize/replay"
)

const ms = time.Millisecond

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an error with %q", err, want)
	}
}

func record(index int64, arrival time.Duration, raw, processed int64, cpu time.Duration) replay.Record {
	return replay.Record{Index: index, Arrival: arrival, RawSize: raw, ProcessedSize: processed, CPU: cpu}
}

func generate(tb testing.TB, opts replay.GenerateOptions) replay.Trace {
	tb.Helper()
	trace, err := replay.Generate(&opts)
	must(tb, err)
	return trace
}

func run(tb testing.TB, trace replay.Trace, node replay.Node, opts replay.Options) *replay.Result {
	tb.Helper()
	result, err := replay.Run(trace, node, &opts)
	must(tb, err)
	return result
}

func bound(tb testing.TB, trace replay.Trace, node replay.Node) time.Duration {
	tb.Helper()
	least, err := replay.Bound(trace, node)
	must(tb, err)
	return least
}

func everyPolicy(trace replay.Trace) []prioritize.Policy {
	return []prioritize.Policy{prioritize.Random{}, prioritize.FIFO{}, prioritize.Spline{}, prioritize.Adaptive{}, replay.Oracle(trace)}
}

// awkwardCase returns a short trace with gaps, ties, disorder, empty and growing
// messages and free jobs, and a node to run it on.
func awkwardCase(seed uint64) (replay.Trace, replay.Node) {
	rng := rand.New(rand.NewPCG(seed, 0))
	var trace replay.Trace
	pace := time.Duration(rng.IntN(4)) * 100 * ms
	for _, i := range rng.Perm(1 + rng.IntN(40)) {
		trace = append(trace, record(int64(3*i-20), time.Duration(rng.IntN(30)-5)*pace,
			250*rng.Int64N(8), 250*rng.Int64N(6), time.Duration(rng.IntN(5))*200*ms))
	}
	return trace, replay.Node{
		Cores: rng.IntN(4), Uploads: rng.IntN(5), Uplink: prioritize.BitRate(int(2000) << rng.IntN(9)),
		DeadTime: time.Duration(rng.IntN(2)*rng.IntN(300)) * ms,
	}
}

func wantNear(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s: got %.4g, want %.4g ± %.2g", what, got, want, tolerance)
	}
}

// paperNode is the edge node of the paper's experiment.
func paperNode(cores int) replay.Node {
	return replay.Node{Cores: cores, Uploads: 20, Uplink: 15.192e6}
}
