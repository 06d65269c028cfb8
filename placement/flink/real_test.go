package flink_test

import (
	"sync"
	"testing"
	"time"

	"github.com/edgesched/edgesched/placement/flink"
)

func TestRealFlink(t *testing.T) {
	c := startFlink(t, "metrics.fetcher.update-interval=2s", "execution.buffer-timeout.interval=50 ms", "taskmanager.memory.segment-size=16kb")
	c.do(t, "counted")
	var watchers sync.WaitGroup
	watchers.Go(func() { t.Run("counts", func(t *testing.T) { testCounts(t, c) }) })
	watchers.Go(func() { t.Run("prediction", func(t *testing.T) { testPrediction(t, c) }) })
	watchers.Wait()
}

// testPrediction is one case of BenchmarkPredictions. A busy machine adds little to
// the second that a window holds an event, and a model without the window is over 10 times off.
func testPrediction(t *testing.T, c *cluster) {
	job := timedJob{Name: "timed", Shape: "window", Rate: 20, Parse: time.Millisecond, Score: time.Millisecond, Timeout: 20 * time.Millisecond}
	c.submit(t, job)
	job.Name, job.Shape, job.Rate = "hot", "keyed", 60
	c.submit(t, job)
	options := flink.Options{Core: 1000, BufferTimeout: &job.Timeout}
	hot, err := c.watch(t, "hot", 10*time.Second, &options)
	if err != nil {
		t.Fatal(err)
	}
	if score := hot.Application.Operators[1]; score.Replicas != 3 || score.Hottest < 0.45 || score.Hottest > 0.75 {
		t.Errorf("got %+v, want three replicas of which one takes about 0.6", score)
	}

	c.latencies(t) // Those of the start are not typical.
	m, err := c.watch(t, "timed", 10*time.Second, &options)
	if err != nil {
		t.Fatal(err)
	}
	measured, predicted := summarize(c.latencies(t)["timed"]), predict(t, m.Application, 5*time.Minute)
	if predicted.mean < measured.mean/3 || predicted.mean > 3*measured.mean {
		t.Errorf("the mean latency is %v, but %v was predicted", measured.mean, predicted.mean)
	}
}

func testCounts(t *testing.T, c *cluster) {
	const work = 10 // MI: 10 ms on a core of 1000 MIPS
	// Flink adds a length, a tag and a timestamp to each record, which shows in small ones.
	const framing = 15
	jobs := map[string]struct {
		flows map[string]flow
		fault string
	}{
		"unchained": {flows: map[string]flow{
			"source-records": {1, 200, 1000}, "keep": {1, 200, 1000}, "work": {2, 50, 1000}, "out-writer": {1, 50, 100 + framing},
		}},
		"chained": {flows: map[string]flow{
			"source-records-keep": {1, 50, 1000}, "work": {2, 50, 1000}, "out-writer": {1, 50, 100 + framing},
		}},
		"fork": {flows: map[string]flow{
			"source-records": {1, 200, 1000}, "split": {1, 200, 1000}, "aside": {1, 40, 200 + framing}, "out-writer": {1, 40, 200 + framing},
			"left": {1, 160, 1000}, "right": {1, 160, 1000}, "meet": {1, 240, 1000}, "all-writer": {2, 480, 1000},
		}},
		"idle":      {flows: map[string]flow{"source-records": {1, 200, 1000}, "nothing": {1, 200, 1000}}},
		"one chain": {fault: "one chain from source to sink"},
		"pressed":   {fault: `vertex "swell" is back-pressured`},
		"crashing":  {fault: "restarted between the samples"},
		"canceled":  {fault: `("canceled", CANCELED)`},
		"absent":    {fault: `0 running jobs match "absent"`},
		"":          {fault: `running jobs match ""`},
	}
	var watchers sync.WaitGroup
	for job, want := range jobs {
		watchers.Go(func() {
			t.Run(job, func(t *testing.T) {
				m, err := c.watch(t, job, 15*time.Second, &flink.Options{Core: 1000})
				if want.fault != "" {
					wantError(t, err, want.fault)
					return
				}
				if err != nil {
					t.Fatal(err)
				}
				// On a busy machine the source falls behind its pace, and every rate with it.
				source := &m.Application.Sources[0]
				pace := want.flows[m.Application.Operators[0].Name].Rate
				if source.Rate < pace/4 || source.Rate > 1.5*pace {
					t.Errorf("the source's rate is %v, want about %v", source.Rate, pace)
				}
				source.Rate = pace
				wantFlows(t, m, want.flows, 0.15)
				if got := m.Application.Buffer; got.Every != 50*time.Millisecond || got.Size != 16<<10 {
					t.Errorf("the buffer is %+v, not the cluster's", got)
				}
				for _, op := range m.Application.Operators {
					if op.Name == "work" && (op.Work < 0.8*work || op.Work > 8*work) { // A busy machine oversleeps.
						t.Errorf("the work is %v MI, want about %v", op.Work, work)
					}
				}
			})
		})
	}
	watchers.Wait()
}
