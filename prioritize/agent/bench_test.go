package agent_test

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"os"
	"path/filepath"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"testing"
	"time"

	"golang.org/x/time/rate"

	"github.com/edgesched/edgesched/prioritize"
	"github.com/edgesched/edgesched/prioritize/agent"
	"github.com/edgesched/edgesched/prioritize/lossless"
)

// BenchmarkCappedLink reports the delivered bytes as a share of what the cap
// allows from the first upload to the end, through a real gateway. The cap's
// opening burst is not counted.
func BenchmarkCappedLink(b *testing.B) {
	for _, c := range []struct{ megabits, files, size, uploads int }{
		{16, 20, 470_000, 8}, {16, 20, 470_000, 1}, {200, 250, 470_000, 8}, {16, 1000, 10_000, 8}, {16, 1000, 10_000, 32},
	} {
		b.Run(fmt.Sprintf("%dMbps/%dkB/%dslots", c.megabits, c.size/1000, c.uploads), func(b *testing.B) {
			busy := 100.0
			for b.Loop() {
				content := numbered(c.files, c.size)
				for name, text := range content {
					content[name] = text[:c.size*4/5] + "." + text[c.size*4/5+1:] // So that trim saves a fifth.
				}
				l := newLoopback(b, content)
				l.opts.Policy, l.opts.Operator, l.opts.Settle = nil, trim, 0
				l.opts.Uplink, l.opts.Uploads = prioritize.BitRate(c.megabits)*1e6, c.uploads
				start := sync.OnceValue(time.Now)
				l.to = hooked{l.to, func(agent.Upload) { start() }}
				l.ok(l.once())
				const burst = 0.1
				sending := float64(l.Stats().DeliveredBytes)*8/float64(l.opts.Uplink) - burst
				busy = min(busy, 100*sending/time.Since(start()).Seconds())
			}
			b.ReportMetric(busy, "%busy")
			// Small files are bound by how fast the disk flushes, and are only reported.
			if busy < 95 && c.size >= 100_000 {
				b.Errorf("the link was %.1f%% busy, want at least 95%%", busy)
			}
		})
	}
}

// BenchmarkBacklog reports the most memory that the process holds from the
// system while 100,000 files wait, over 15 s of rescanning and processing.
func BenchmarkBacklog(b *testing.B) {
	const count = 100_000
	r := newRig(b, nil)
	for i := range count {
		r.write(files{fmt.Sprintf("grid-%03d/2019-03-14_minitem_%06d.png", i/1000, i): "1 "})
	}
	r.opts.Policy, r.opts.Operator, r.opts.Stall = nil, trim, time.Hour
	r.inbox.before = func(ctx context.Context, _ agent.Upload) error { <-ctx.Done(); return ctx.Err() }
	debug.FreeOSMemory() // What other benchmarks have left.
	var most float64
	for b.Loop() {
		r.start()
		for until := time.Now().Add(15 * time.Second); time.Now().Before(until); time.Sleep(5 * time.Millisecond) {
			if most = max(most, megabytesHeld()); r.Stats().Waiting < count*99/100 {
				until = time.Now().Add(15 * time.Second)
			}
		}
		r.ok(r.Close())
		r.ok(os.RemoveAll(r.state))
	}
	b.ReportMetric(most, "peak-MB")
	if most > 150 {
		b.Errorf("held %.0f MB, want at most 150", most)
	}
}

func megabytesHeld() float64 {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(samples)
	return float64(samples[0].Value.Uint64()-samples[1].Value.Uint64()) / 1e6
}

// BenchmarkSmallFiles sends 2,000 files of 2 kB as the program does by default, to
// a real gateway whose answers come 50 ms late. The time includes 2 s of settling.
func BenchmarkSmallFiles(b *testing.B) {
	var slowest time.Duration
	for b.Loop() {
		l := newLoopback(b, numbered(2000, 2000))
		l.opts = agent.Options{Operator: lossless.Operator{}}
		l.intercept = func(int32, http.ResponseWriter, *http.Request) bool {
			time.Sleep(50 * time.Millisecond)
			return false
		}
		start := time.Now()
		l.ok(l.once())
		slowest = max(slowest, time.Since(start))
	}
	b.ReportMetric(slowest.Seconds(), "s/folder")
	if slowest > 6*time.Second {
		b.Errorf("took %v, want at most 6 s", slowest)
	}
}

// stack returns an uncompressed 16-bit TIFF of a noisy slope, which shrinks about three times.
func stack(bytes uint32) []byte {
	const width, directoryAt, pixelsAt = 1000, 8, 8 + 2 + 9*12 + 4
	height := bytes / 2 / width
	file := binary.LittleEndian.AppendUint16([]byte{'I', 'I', 42, 0, directoryAt, 0, 0, 0}, 9)
	for _, field := range [][2]uint32{{256, width}, {257, height}, {258, 16}, {259, 1}, {262, 1}, {273, pixelsAt}, {277, 1}, {278, height}, {279, bytes}} {
		file, _ = binary.Append(file, binary.LittleEndian, []uint32{field[0] | 4<<16, 1, field[1]})
	}
	file = append(file, 0, 0, 0, 0)
	for at, grain := range []byte(noise(int(bytes / 2))) {
		file = binary.LittleEndian.AppendUint16(file, uint16(at%width+at/width%width)+uint16(grain))
	}
	return file
}

// compressAll is a policy that uploads no original.
type compressAll struct{ prioritize.Queue }

func (compressAll) NewQueue(uint64) prioritize.Queue {
	return compressAll{prioritize.FIFO{}.NewQueue(0)}
}
func (compressAll) PickUpload(prioritize.Status) (prioritize.Pick, bool) {
	return prioritize.Pick{}, false
}

// A slowBody is read at the rate of a link, which the agent is not told.
type slowBody struct {
	io.ReadCloser
	link *rate.Limiter
}

func (b slowBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p[:min(len(p), 32<<10)])
	return n, cmp.Or(b.link.WaitN(context.Background(), n), err)
}

// BenchmarkLinks sends image stacks with the default settings, file after file and as a
// burst. It reports the time after the first file, as a multiple of the better of always
// and never compressing. The stacks have 100 MB, or less where that would take minutes.
func BenchmarkLinks(b *testing.B) {
	for _, megabits := range []int{16, 100, 200, 300, 500, 1000, 0} { // The last is plain loopback.
		for pattern, rounds := range map[string][]int{"lone": {1, 1, 1}, "burst": {6}} {
			b.Run(fmt.Sprintf("%dMbps/%s", megabits, pattern), func(b *testing.B) {
				content := stack(uint32(min(cmp.Or(megabits, 1000)/4, 100)) * 1e6)
				took := [3]float64{math.Inf(1), math.Inf(1), math.Inf(1)}
				for b.Loop() {
					for i, opts := range []agent.Options{{Operator: lossless.Operator{}}, {Operator: lossless.Operator{}, Policy: compressAll{}}, {}} {
						took[i] = min(took[i], timeStacks(b, opts, megabits, content, rounds).Seconds())
					}
				}
				b.ReportMetric(took[1], "s-always")
				b.ReportMetric(took[2], "s-never")
				times := took[0] / min(took[1], took[2])
				if b.ReportMetric(times, "times-best"); times > 1.15 {
					b.Errorf("the default took %.2f times the better of the two (%.2f s), want at most 1.15", times, took)
				}
			})
		}
	}
}

func timeStacks(b *testing.B, opts agent.Options, megabits int, content []byte, rounds []int) (took time.Duration) {
	l := newLoopback(b, nil, roomy)
	l.opts.Operator, l.opts.Policy = opts.Operator, opts.Policy
	if link := rate.NewLimiter(rate.Limit(megabits*1e6/8), 256<<10); megabits > 0 {
		l.intercept = func(_ int32, _ http.ResponseWriter, r *http.Request) bool {
			r.Body = slowBody{r.Body, link}
			return false
		}
	}
	l.start()
	for round, count := range append([]int{1}, rounds...) {
		want, hidden := l.Stats().Delivered+count, l.path(".next")
		l.ok(os.Mkdir(hidden, 0o777))
		for i := range count {
			file, err := os.Create(filepath.Join(hidden, fmt.Sprint(i, ".tif")))
			l.ok(err)
			_, err = file.Write(content)
			l.ok(errors.Join(err, file.Sync(), file.Close()))
		}
		start := time.Now()
		l.ok(os.Rename(hidden, l.path(fmt.Sprint(round))))
		l.await("deliveries", func() bool { return l.Stats().Delivered == want })
		if round > 0 {
			took += time.Since(start)
		}
	}
	l.ok(errors.Join(l.finish(), os.RemoveAll(l.dir), os.RemoveAll(filepath.Join(l.store, "s"))))
	return took
}
