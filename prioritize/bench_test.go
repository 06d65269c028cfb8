package prioritize_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"testing"
	"time"

	"github.com/edgesched/edgesched/prioritize"
)

var builtIn = []string{"spline", "adaptive", "random", "fifo"}

// stream drives a Prioritizer with messages of varied size, whose savings are a
// noisy wave. Every second upload follows a job.
type stream struct {
	testing.TB
	p           *prioritize.Prioritizer
	rng         *rand.Rand
	added, sent int64
}

func newStream(tb testing.TB, policy string, backlog int) *stream {
	s := &stream{TB: tb, p: newPrioritizer(tb, &prioritize.Options{Policy: named(tb, policy)}), rng: rand.New(rand.NewPCG(1, 2))}
	for range backlog {
		s.add()
	}
	return s
}

func (s *stream) add() {
	must(s, s.p.Add(prioritize.Message{Index: s.added, Size: 300e3 + s.rng.Int64N(400e3)}))
	s.added++
}

func (s *stream) send() {
	if s.sent++; s.sent%2 == 0 {
		job, _ := s.p.NextProcess()
		kept := 0.8 + 0.15*math.Sin(float64(job.Index)/20) + 0.05*s.rng.Float64()
		must(s, s.p.Processed(job.Index, prioritize.Outcome{Size: int64(kept * float64(job.Size)), CPU: 400 * time.Millisecond}))
	}
	job, _ := s.p.NextUpload()
	must(s, s.p.Uploaded(job.Index))
}

func (s *stream) flow(messages int) {
	for range messages {
		s.add()
		s.send()
	}
}

func liveHeap() float64 {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

func eachBacklog(b *testing.B, run func(b *testing.B, policy string, backlog int)) {
	for _, policy := range builtIn {
		for _, backlog := range []int{1e3, 1e4, 1e5, 1e6} {
			b.Run(fmt.Sprintf("%s/%d", policy, backlog), func(b *testing.B) { run(b, policy, backlog) })
		}
	}
}

// BenchmarkDrain adds a whole backlog and then uploads it.
func BenchmarkDrain(b *testing.B) {
	eachBacklog(b, func(b *testing.B, policy string, backlog int) {
		for b.Loop() {
			s := newStream(b, policy, backlog)
			for range backlog {
				s.send()
			}
		}
		b.ReportMetric(float64(b.N*backlog)/b.Elapsed().Seconds(), "msgs/s")
	})
}

// BenchmarkSteady keeps the backlog full while as many messages again pass through.
func BenchmarkSteady(b *testing.B) {
	eachBacklog(b, func(b *testing.B, policy string, backlog int) {
		empty := liveHeap()
		s := newStream(b, policy, backlog)
		for b.Loop() {
			s.flow(backlog)
		}
		b.ReportMetric(float64(b.N*backlog)/b.Elapsed().Seconds(), "msgs/s")
		b.ReportMetric((liveHeap()-empty)/float64(s.p.Len()), "B/waiting")
	})
}

// BenchmarkEndless reports the most memory seen in the first and the last of five
// million messages, under a backlog of 1000.
func BenchmarkEndless(b *testing.B) {
	for _, policy := range builtIn {
		b.Run(policy, func(b *testing.B) {
			for b.Loop() {
				empty := liveHeap()
				s := newStream(b, policy, 1000)
				var peaks [5]float64
				for i := range 100 {
					s.flow(50_000)
					peaks[i/20] = max(peaks[i/20], liveHeap()-empty)
				}
				b.ReportMetric(peaks[0]/1e3, "kB-first")
				b.ReportMetric(peaks[4]/1e3, "kB-last")
			}
		})
	}
}
