package flink_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/edgesched/edgesched/placement/flink"
)

// described measures a line of three vertices, of which the last two have these descriptions.
func described(t *testing.T, second, third string) *flink.Measurement {
	t.Helper()
	tasks := slices.Clone(line)
	tasks[0].description = "[2]:Calc(select=[k, PROCTIME() AS pt, et], where=[(v &gt;= 7)])<br/>"
	tasks[1].description, tasks[2].description = second+"<br/>", third+"<br/>"
	m, err := read(answerAt(60, 60, tasks...), answerAt(90, 90, tasks...))
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// The descriptions are those of Flink 2.2, less their lists of columns and functions.
func TestWindows(t *testing.T) {
	const lag = "the watermark's lag"
	for _, c := range []struct {
		description string
		window      time.Duration
		bound       string // what makes the prediction a lower bound
	}{
		{"Map", 0, ""},
		{"Window(TumblingProcessingTimeWindows(2000), ProcessingTimeTrigger, Sum)<br/>+- Sink: Writer", 2 * time.Second, ""},
		{"Window(SlidingEventTimeWindows(2000, 500), EventTimeTrigger, Sum)", 500 * ms, lag},
		{"TriggerWindow(TumblingProcessingTimeWindows(2000), ReducingStateDescriptor{name=window-contents, defaultValue=null}, ProcessingTimeTrigger(), A)", 2 * time.Second, ""},
		{"Window(SlidingProcessingTimeWindows(2000, 500), ContinuousProcessingTimeTrigger, Sum)", 0, "a trigger of its own"},
		{"TumblingEventTimeWindows", 0, "unknown length"},
		{"Window(ProcessingTimeSessionWindows(2000), ProcessingTimeTrigger, Sum)", 0, "a session window"},
		{"Window(GlobalWindows(trigger=NeverTrigger), PurgingTrigger, Sum)", 0, "a count or global window"},
		{"files: Writer<br/>+- files: Committer", 0, "commits at checkpoints"},
		{"CepOperator", 0, "a pattern match"},

		{"[4]:WindowAggregate(groupBy=[k], window=[TUMBLE(time_col=[pt], size=[1 s])], select=[k])", time.Second, ""},
		{"[4]:WindowAggregate(groupBy=[k], window=[HOP(time_col=[pt], size=[1 h], slide=[500 ms])], select=[k])", 500 * ms, ""},
		{"[4]:WindowAggregate(groupBy=[k], window=[CUMULATE(time_col=[pt], max_size=[1 d], step=[2 min])], select=[k])", 2 * time.Minute, ""},
		{"[4]:GlobalWindowAggregate(groupBy=[k], window=[TUMBLE(slice_end=[$slice_end], size=[90 s], offset=[1 s])], select=[k])", 90 * time.Second, lag},
		{"[4]:LocalWindowAggregate(groupBy=[k], window=[TUMBLE(time_col=[et], size=[90 s], offset=[1 s])], select=[k])", 0, ""},
		{"[4]:WindowTableFunction(window=[TUMBLE(time_col=[pt], size=[3 s])])", 0, ""},
		{"[4]:WindowJoin(leftWindow=[TUMBLE(win_start=[window_start], win_end=[window_end], size=[4 s])], joinType=[InnerJoin])", 4 * time.Second, lag},
		{"[4]:WindowAggregate(groupBy=[k], window=[SESSION(time_col=[et], gap=[2 min], partition keys=[k])], select=[k])", 0, "a session window"},
		{"[4]:GroupWindowAggregate(groupBy=[k], window=[TumblingGroupWindow('w$, pt, 3000)], select=[k])", 3 * time.Second, ""},
		{"[4]:GroupWindowAggregate(groupBy=[k], window=[SlidingGroupWindow('w$, et, 9000, 3000)], select=[k])", 3 * time.Second, lag},
		{"[4]:GroupWindowAggregate(groupBy=[k], window=[SessionGroupWindow('w$, pt, 3000)], select=[k])", 0, "a session window"},
		{"[4]:GroupWindowAggregate(groupBy=[k], window=[TumblingGroupWindow('w, pt, 1000)], select=[k])", 0, "rows or milliseconds"},
		{"[4]:GroupWindowAggregate(groupBy=[k], window=[SlidingGroupWindow('w, pt, 1000, 100)], select=[k])", 0, "rows or milliseconds"},
		{"[4]:GroupWindowAggregate(groupBy=[k], window=[TumblingGroupWindow('w, pt, 1000)], properties=[EXPR$1], select=[k, end('w) AS EXPR$1])", time.Second, ""},
		{"[4]:LookupJoin(table=[d], joinType=[InnerJoin], lookup=[k=k], select=[k], async=[ORDERED, KEY_ORDERED: false, 180000ms, 100])", 0, "asynchronous"},
		{"[4]:LookupJoin(table=[d], joinType=[InnerJoin], lookup=[k=k], select=[k], async=[UNORDERED, KEY_ORDERED: false, 180000ms, 100])", 0, "asynchronous"},
		{"[4]:LookupJoin(table=[d], joinType=[InnerJoin], lookup=[k=k], select=[k])", 0, ""},
		{"[4]:AsyncCalc(select=[f(k) AS EXPR$0])", 0, "asynchronous"},
		{"[4]:AsyncCorrelate(invocation=[f($0)], correlate=[table(f(k))])", 0, "asynchronous"},
		{"[4]:IntervalJoin(joinType=[LeftOuterJoin], windowBounds=[isRowTime=true])", 0, "may wait for the watermark"},
		{"[4]:MiniBatchAssigner(interval=[2000ms], mode=[ProcTime])", 0, "a mini-batch"},
		{"[4]:Calc(select=[k])<br/>+- StreamingFileWriter", 0, "commits at checkpoints"},
	} {
		m := described(t, c.description, "Map")
		bounds := slices.DeleteFunc(m.Notes, func(note string) bool { return !strings.Contains(note, "lower bound") })
		if window := m.Application.Operators[1].Window; window != c.window {
			t.Errorf("%s: the window is %v, want %v", c.description, window, c.window)
		}
		if len(bounds) != min(len(c.bound), 1) || !strings.Contains(strings.Join(bounds, ""), c.bound) {
			t.Errorf("%s: the notes are %q, want %q", c.description, bounds, c.bound)
		}
	}
}

// Each of two subtasks fills 32 KiB within 100 ms from 655 kB a second on.
func TestFullBuffersMakeALowerBound(t *testing.T) {
	for name, c := range map[string]struct {
		bytesIn, bytesOut float64
		want              bool
	}{
		"they fill, with records of one size": {700_000, 700_000, true},
		"the timeout comes first":             {600_000, 600_000, false},
		"the records grow":                    {700_000, 900_000, false},
	} {
		tasks := []task{
			{name: "in", out: 1000, bytesOut: c.bytesIn, busy: 50},
			{name: "map", inputs: []string{"in"}, in: 1000, bytesIn: c.bytesIn, out: 1000, bytesOut: c.bytesOut, busy: 50},
			{name: "out", inputs: []string{"map"}, in: 1000, bytesIn: c.bytesOut, busy: 50},
		}
		m, err := read(answerAt(60, 60, tasks...), answerAt(90, 90, tasks...))
		if err != nil {
			t.Fatal(err)
		}
		if got := hasNote(m, "map fills its buffers"); got != c.want || hasNote(m, "lower bound") != c.want {
			t.Errorf("%s: the notes are %q", name, m.Notes)
		}
	}
}

func TestWindowAfterWindow(t *testing.T) {
	const first = "Window(TumblingEventTimeWindows(4000), EventTimeTrigger, Sum)"
	for _, c := range []struct {
		second string
		window time.Duration
		note   string
	}{
		{"[7]:WindowRank(window=[TUMBLE(win_start=[window_start], win_end=[window_end], size=[4 s])], rankType=[ROW_NUMBER])", 0, ""},
		{"Window(TumblingProcessingTimeWindows(4000), ProcessingTimeTrigger, Sum)", 4 * time.Second, ""},
		{"Window(TumblingEventTimeWindows(5000), EventTimeTrigger, Sum)", 5 * time.Second, "is counted again"},
		{"Window(TumblingEventTimeWindows(20000), EventTimeTrigger, Sum)", 20 * time.Second, "closed too few times"},
	} {
		m := described(t, first, c.second)
		if window := m.Application.Operators[2].Window; window != c.window {
			t.Errorf("%s: the window is %v, want %v", c.second, window, c.window)
		}
		wantNotes(t, m, c.note)
	}
}
