package flink_test

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"slices"
	"sync"
	"testing"
	"text/tabwriter"
	"time"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/flink"
	"github.com/edgesched/edgesched/placement/simulate"
)

var redraw = flag.Bool("figure", false, "make BenchmarkPredictions rewrite docs/img/flink.svg")

// A trial is a job, and how many copies of it run.
//
// How the clocks of a job's buffers stand to one another moves its mean by up to a third, and
// on an idle machine, clocks of one period fall into step within minutes. A job with a Drift
// keeps them apart, and is predicted without InStep. The others are predicted as measured.
type trial struct {
	timedJob
	copies int
}

const (
	quickTimeout = "40/s, timeout 5 ms"
	usual        = "40/s, timeout 100 ms"
	busier       = "70/s, timeout 100 ms"
)

// The trials of a round run at once, and together take a fraction of a core.
var rounds = [][]trial{{
	{timedJob{Name: "40/s, no buffer timeout", Shape: "line", Rate: 40, Parse: 3 * ms, Score: 10 * ms}, 2},
	{timedJob{Name: quickTimeout, Shape: "line", Rate: 40, Parse: 3 * ms, Score: 10 * ms, Timeout: 5 * ms}, 2},
	{timedJob{Name: "work that varies", Shape: "line", Rate: 40, Parse: 3 * ms, Score: 10 * ms, Spread: 1}, 6},
	{timedJob{Name: "hot key, timeout 20 ms", Shape: "keyed", Rate: 100, Parse: 3 * ms, Score: 10 * ms, Timeout: 20 * ms, Drift: ms}, 3},
}, {
	// These two do no work, since a sleep short enough for their rate is mostly the wait to be woken.
	{timedJob{Name: "buffers fill, one size", Shape: "line", Rate: 600, Padding: 1000, Timeout: 100 * ms, Drift: ms}, 1},
	{timedJob{Name: "buffers fill, sizes vary", Shape: "line", Rate: 600, Padding: 1000, Resize: true, Timeout: 100 * ms, Drift: ms}, 1},
	{timedJob{Name: "fork and join", Shape: "fork", Rate: 40, Parse: 3 * ms, Score: 10 * ms, Timeout: 100 * ms, Drift: ms}, 4},
	{timedJob{Name: "fork and join, default clocks", Shape: "fork", Rate: 40, Parse: 3 * ms, Score: 10 * ms, Timeout: 100 * ms}, 8},
}, {
	{timedJob{Name: usual, Shape: "line", Rate: 40, Parse: 3 * ms, Score: 10 * ms, Timeout: 100 * ms, Drift: ms}, 4},
	{timedJob{Name: "40/s, default clocks", Shape: "line", Rate: 40, Parse: 3 * ms, Score: 10 * ms, Timeout: 100 * ms}, 12},
	{timedJob{Name: busier, Shape: "line", Rate: 70, Parse: 3 * ms, Score: 10 * ms, Timeout: 100 * ms, Drift: ms}, 6},
	{timedJob{Name: "window of 2 s", Shape: "window", Rate: 40, Parse: 3 * ms, Score: 10 * ms, Timeout: 100 * ms, Drift: ms}, 3},
}}

// Each what-if changes the measurement of the usual job, to predict the job of another trial.
var whatIfs = []struct {
	name, trial string
	change      func(*placement.Application)
}{
	{"what if: 70/s", busier, func(app *placement.Application) { app.Sources[0].Rate *= 70.0 / 40 }},
	{"what if: timeout 5 ms", quickTimeout, func(app *placement.Application) { app.Buffer.Every = 5 * ms }},
}

// A latency is that of the worst path.
type latency struct{ mean, p99 time.Duration }

type comparison struct {
	name                string
	measured, predicted latency
}

// BenchmarkPredictions runs the trials on a real Flink. It measures one copy of each for
// a minute, as a user would, and compares the simulation of that with what the events
// of all the copies took meanwhile. It needs a machine that is otherwise idle.
func BenchmarkPredictions(b *testing.B) {
	c := startFlink(b, "metrics.fetcher.update-interval=2s")
	for b.Loop() {
		var all []comparison
		apps, measured := make(map[string]placement.Application), make(map[string]latency)
		for _, round := range rounds {
			watched, latencies := runRound(b, c, round)
			for i, t := range round {
				apps[t.Name], measured[t.Name] = watched[i], t.pool(latencies)
				all = append(all, comparison{t.Name, measured[t.Name], predict(b, watched[i], time.Hour)})
			}
		}
		slices.SortFunc(all, func(x, y comparison) int { return cmp.Compare(x.measured.mean, y.measured.mean) })
		for _, w := range whatIfs {
			app := apps[usual]
			app.Sources = slices.Clone(app.Sources)
			w.change(&app)
			all = append(all, comparison{w.name, measured[w.trial], predict(b, app, time.Hour)})
		}
		report(b, all)
		if *redraw {
			if err := draw(all).Save("../../docs/img/flink.svg"); err != nil {
				b.Fatal(err)
			}
		}
	}
}

func (t trial) copyName(n int) string { return fmt.Sprintf("%s #%d", t.Name, n) }

func runRound(b *testing.B, c *cluster, trials []trial) (apps []placement.Application, latencies map[string]byPath) {
	for _, t := range trials {
		for n := range t.copies {
			job := t.timedJob
			job.Name = t.copyName(n)
			c.submit(b, job)
		}
	}
	// Once the last job can be watched all have started, and Java has compiled what watching takes.
	last := trials[len(trials)-1]
	if _, err := c.watch(b, last.copyName(last.copies-1), 5*time.Second, nil); err != nil {
		b.Fatal(err)
	}

	c.latencies(b)
	apps = make([]placement.Application, len(trials))
	var watchers sync.WaitGroup
	for i, t := range trials {
		watchers.Go(func() {
			m, err := c.watch(b, t.copyName(0), time.Minute, &flink.Options{Core: 1000, BufferTimeout: &t.Timeout, Spread: t.Spread})
			if err != nil {
				b.Error(err)
				return
			}
			if apps[i] = m.Application; t.Drift > 0 {
				apps[i].Buffer.InStep = false
			}
		})
	}
	watchers.Wait()
	if b.Failed() {
		b.FailNow()
	}
	latencies = c.latencies(b)
	c.do(b, "cancel")
	return apps, latencies
}

// pool summarizes the events of all the copies together.
func (t trial) pool(latencies map[string]byPath) latency {
	pooled := make(byPath)
	for n := range t.copies {
		for path, times := range latencies[t.copyName(n)] {
			pooled[path] = append(pooled[path], times...)
		}
	}
	return summarize(pooled)
}

func summarize(paths byPath) (worst latency) {
	for _, times := range paths {
		slices.Sort(times)
		var sum time.Duration
		for _, t := range times {
			sum += t
		}
		worst.mean, worst.p99 = max(worst.mean, sum/time.Duration(len(times))), max(worst.p99, times[len(times)*99/100])
	}
	return worst
}

func predict(tb testing.TB, app placement.Application, duration time.Duration) latency {
	tb.Helper()
	result, err := simulate.Run(tb.Context(), onOneHost(tb, app), nil, &simulate.Options{Duration: duration})
	if err != nil {
		tb.Fatal(err)
	}
	return latency{result.Applications[0].Mean, result.Applications[0].P99}
}

func milliseconds(d time.Duration) float64 { return float64(d) / float64(ms) }

func report(b *testing.B, all []comparison) {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "job\tmean, ms: Flink\tpredicted\terror\t99th percentile: Flink\tpredicted\terror")
	var worstMean, worstP99 float64
	cells := func(measured, predicted time.Duration, worst *float64) string {
		percent := 100 * (float64(predicted)/float64(measured) - 1)
		*worst = max(*worst, percent, -percent)
		return fmt.Sprintf("%.0f\t%.0f\t%+.0f%%", milliseconds(measured), milliseconds(predicted), percent)
	}
	for _, c := range all {
		fmt.Fprintf(table, "%s\t%s\t%s\n", c.name, cells(c.measured.mean, c.predicted.mean, &worstMean), cells(c.measured.p99, c.predicted.p99, &worstP99))
	}
	if err := table.Flush(); err != nil {
		b.Fatal(err)
	}
	b.ReportMetric(worstMean, "worst-mean-error-%")
	b.ReportMetric(worstP99, "worst-p99-error-%")
}
