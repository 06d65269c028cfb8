package replay_test

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/edgesched/edgesched/prioritize"
	"github.com/edgesched/edgesched/prioritize/replay"
)

const kBPerSecond = 8000

func TestRunMatchesHandCalculations(t *testing.T) {
	pair := replay.Trace{record(0, 0, 1000, 500, 500*ms), record(1, 0, 3000, 0, 0)}
	for name, tc := range map[string]struct {
		trace replay.Trace
		node  replay.Node
		want  replay.Result
	}{
		"no messages": {nil, replay.Node{}, replay.Result{Latencies: []time.Duration{}}},
		"uploads share the link": {pair, replay.Node{},
			replay.Result{Makespan: 4000 * ms, SentBytes: 4000, Latencies: []time.Duration{2000 * ms, 4000 * ms}}},
		"one slot": {pair, replay.Node{Uploads: 1},
			replay.Result{Makespan: 4000 * ms, SentBytes: 4000, Latencies: []time.Duration{1000 * ms, 4000 * ms}}},
		"dead times add up in one slot": {pair, replay.Node{Uploads: 1, DeadTime: 100 * ms},
			replay.Result{Makespan: 4200 * ms, SentBytes: 4000, Latencies: []time.Duration{1100 * ms, 4200 * ms}}},
		"dead times overlap in two": {pair, replay.Node{Uploads: 2, DeadTime: 100 * ms},
			replay.Result{Makespan: 4100 * ms, SentBytes: 4000, Latencies: []time.Duration{2100 * ms, 4100 * ms}}},
		"a processed message joins an upload": {pair, replay.Node{Cores: 1},
			replay.Result{Makespan: 3500 * ms, SentBytes: 3500, Processed: 1, Latencies: []time.Duration{1500 * ms, 3500 * ms}}},
		"a message that grows is sent as it was": {replay.Trace{record(0, 0, 1000, 9000, 250*ms)}, replay.Node{Cores: 1},
			replay.Result{Makespan: 1250 * ms, SentBytes: 1000, Processed: 1, Latencies: []time.Duration{1250 * ms}}},
		"Unix times, out of order": {replay.Trace{record(0, 1_700_000_010_000*ms, 500, 0, 0), record(1, 1_700_000_000_000*ms, 2000, 0, 0)}, replay.Node{},
			replay.Result{Makespan: 10_500 * ms, SentBytes: 2500, Latencies: []time.Duration{500 * ms, 2000 * ms}}},
	} {
		tc.node.Uplink = kBPerSecond
		if diff := cmp.Diff(&tc.want, run(t, tc.trace, tc.node, replay.Options{Policy: prioritize.FIFO{}})); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

// checkEvents follows the log through the life cycle and the node's limits.
func checkEvents(t *testing.T, trace replay.Trace, node replay.Node, result *replay.Result) {
	t.Helper()
	const waiting, processing, ready, uploading, absent = prioritize.Waiting, prioritize.Processing, prioritize.Ready, prioritize.Uploading, prioritize.Absent
	states, times := map[int64][]prioritize.State{}, map[int64][]time.Duration{}
	var count [5]int
	var now time.Duration
	for _, e := range result.Events {
		if past := states[e.Index]; len(past) > 0 {
			count[past[len(past)-1]]--
		}
		count[e.State]++
		if e.Time < now || count[processing] > node.Cores || node.Uploads > 0 && count[uploading] > node.Uploads {
			t.Fatalf("after %v, %+v leaves %v in each state on %+v", now, e, count, node)
		}
		now, states[e.Index], times[e.Index] = e.Time, append(states[e.Index], e.State), append(times[e.Index], e.Time)
	}
	want := replay.Result{Makespan: now, Events: result.Events}
	for _, r := range trace {
		path, at := states[r.Index], times[r.Index]
		switch {
		case slices.Equal(path, []prioritize.State{waiting, uploading, absent}):
			want.SentBytes += r.RawSize
		case slices.Equal(path, []prioritize.State{waiting, processing, ready, uploading, absent}) && (at[2]-at[1]-r.CPU).Abs() <= 1:
			want.SentBytes += min(r.RawSize, r.ProcessedSize)
			want.Processed++
		default:
			t.Fatalf("%+v went through %v at %v", r, path, at)
		}
		want.Latencies = append(want.Latencies, at[len(at)-1]-at[0])
	}
	if diff := cmp.Diff(&want, result); diff != "" {
		t.Fatal(diff)
	}
}

func TestRunsAreLegalAndRepeatable(t *testing.T) {
	for seed := range uint64(40) {
		trace, node := awkwardCase(seed)
		reversed := slices.Clone(trace)
		slices.Reverse(reversed)
		for _, policy := range everyPolicy(trace) {
			opts := replay.Options{Policy: policy, Seed: seed, MaxPassedOver: int(seed % 3), KeepEvents: true}
			result := run(t, trace, node, opts)
			checkEvents(t, trace, node, result)
			if !slices.Equal(result.Events, run(t, reversed, node, opts).Events) {
				t.Fatalf("seed %d, %T: the order of the records changes the run", seed, policy)
			}
		}
	}
}

func TestMaxPassedOverCutsTheLongestWait(t *testing.T) {
	// Arrivals match the link, so the first 50 messages leave a permanent backlog.
	var trace replay.Trace
	for i := range int64(1000) {
		trace = append(trace, record(i, time.Duration(max(i-50, 0))*time.Second, 1000, 1000, 0))
	}
	newestFirst := prioritize.ByScore(func(m prioritize.Message) float64 { return -float64(m.Index) })
	for limit, want := range map[int]time.Duration{0: 1000 * time.Second, 10: 61 * time.Second} {
		result := run(t, trace, replay.Node{Uploads: 1, Uplink: kBPerSecond}, replay.Options{Policy: newestFirst, MaxPassedOver: limit})
		if got := slices.Max(result.Latencies); got != want {
			t.Errorf("limit %d: the longest latency is %v, want %v", limit, got, want)
		}
	}
}

func TestBadInputIsRefused(t *testing.T) {
	good, link := replay.Trace{record(0, 0, 1000, 500, ms)}, replay.Node{Uplink: 1e6}
	for want, tc := range map[string]struct {
		trace replay.Trace
		node  replay.Node
	}{
		"Uplink is 0":                      {good, replay.Node{}},
		"Uplink is NaN":                    {good, replay.Node{Uplink: prioritize.BitRate(math.NaN())}},
		"Uplink is +Inf":                   {good, replay.Node{Uplink: prioritize.BitRate(math.Inf(1))}},
		"Cores is -1":                      {good, replay.Node{Uplink: 1, Cores: -1}},
		"Uploads is -1":                    {good, replay.Node{Uplink: 1, Uploads: -1}},
		"DeadTime is -1ms":                 {good, replay.Node{Uplink: 1, DeadTime: -ms}},
		"would take more than 100 years":   {good, replay.Node{Uplink: 1e-300}},
		"records 0 and 1 both have":        {slices.Repeat(good, 2), link},
		"record 0: message 7: the size -1": {replay.Trace{record(7, 0, -1, 0, 0)}, link},
		"processed message 7: the size -1": {replay.Trace{record(7, 0, 0, -1, 0)}, link},
		"the CPU time -1ms":                {replay.Trace{record(7, 0, 0, 0, -ms)}, link},
		"message 7: the arrival":           {replay.Trace{record(7, math.MinInt64, 0, 0, 0)}, link},
	} {
		_, err := replay.Run(tc.trace, tc.node, nil)
		wantError(t, err, want)
		_, err = replay.Bound(tc.trace, tc.node)
		wantError(t, err, want)
	}
}

// lost picks a message that does not exist.
type lost struct{}

func (l lost) NewQueue(uint64) prioritize.Queue { return l }
func (lost) Observe(prioritize.Transition)      {}

func (lost) PickProcess(prioritize.Status) (prioritize.Pick, bool) {
	return prioritize.Pick{Index: 99}, true
}

func (l lost) PickUpload(s prioritize.Status) (prioritize.Pick, bool) { return l.PickProcess(s) }

func TestRunReportsAWrongPick(t *testing.T) {
	_, err := replay.Run(replay.Trace{{}}, replay.Node{Uplink: 1}, &replay.Options{Policy: lost{}})
	wantError(t, err, "message 99 is absent, but replay_test.lost picked it")
}

func BenchmarkRun(b *testing.B) {
	trace := generate(b, replay.GenerateOptions{Messages: 100_000})
	for _, policy := range []prioritize.Policy{prioritize.Spline{}, prioritize.Adaptive{}} {
		b.Run(fmt.Sprintf("%T", policy), func(b *testing.B) {
			for b.Loop() {
				run(b, trace, paperNode(1), replay.Options{Policy: policy})
			}
			b.ReportMetric(float64(b.N*len(trace))/b.Elapsed().Seconds(), "msgs/s")
		})
	}
}
