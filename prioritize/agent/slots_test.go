package agent_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/edgesched/edgesched/prioritize/agent"
	call "github.com/edgesched/edgesched/prioritize/operator"
)

func TestSmallFilesGetMoreSlots(t *testing.T) {
	for _, c := range []struct{ files, size, uploads, want int }{{150, 2000, 0, 128}, {30, 50_000, 0, 21}, {10, 200_000, 0, 8}, {20, 2000, 8, 8}} {
		simulated(t, numbered(c.files, c.size), func(r *rig) {
			r.opts.Uploads, r.inbox.before = c.uploads, slowly(time.Minute)
			r.start()
			time.Sleep(5 * time.Second)
			equal(r, c.want, r.Stats().Uploading)
		})
	}
}

// Each file of 1 MB takes 10 ms to process and as long to restore, and shrinks to a third.
func TestOnlyWhatPaysIsCompressed(t *testing.T) {
	text := strings.Repeat("x", 333_000) + strings.Repeat(" ", 667_000)
	for _, c := range []struct {
		megabits    time.Duration
		lone, burst int // How many of 3 files and of 9 are compressed, after the first.
	}{{8, 3, 9}, {4000, 0, 0}} {
		simulated(t, nil, func(r *rig) {
			r.opts.Policy, r.opts.Settle = nil, 4*time.Millisecond
			r.opts.Operator = operator(func(ctx context.Context, dst io.Writer, src io.Reader) error {
				time.Sleep(10 * time.Millisecond)
				call.CallFrom(ctx).ExtraCPU = 10 * time.Millisecond
				return trim(ctx, dst, src)
			})
			link := make(chan struct{}, 1)
			r.to = uploader(func(_ context.Context, u agent.Upload) error {
				link <- struct{}{}
				time.Sleep(time.Duration(8*u.Size) * time.Microsecond / c.megabits)
				if <-link; u.Processed {
					time.Sleep(10 * time.Millisecond)
					u.Restored(10 * time.Millisecond)
				}
				return u.Progress(int(u.Size))
			})
			r.start()
			send := func(count int) (shrunk int) {
				before := r.Stats()
				for i := range count {
					r.write(files{fmt.Sprint(before.Delivered + i): text})
				}
				r.await("deliveries", func() bool { return r.Stats().Delivered == before.Delivered+count })
				return r.Stats().Shrunk - before.Shrunk
			}
			send(1)
			if lone, burst := send(1)+send(1)+send(1), send(9); lone != c.lone || burst != c.burst {
				r.Errorf("%d Mbit/s: %d lone files and %d of a burst were compressed", c.megabits, lone, burst)
			}
		})
	}
}

func TestAJobThatHangsDoesNotHoldTheOtherFilesBack(t *testing.T) {
	simulated(t, numbered(4, 5000), func(r *rig) {
		r.opts.Operator = operator(func(ctx context.Context, _ io.Writer, _ io.Reader) error { <-ctx.Done(); return ctx.Err() })
		r.start()
		time.Sleep(5 * time.Second)
		equal(r, 3, r.Stats().Delivered)
	})
}

// An uploader is one made from a function.
type uploader func(context.Context, agent.Upload) error

func (uploader) Destination() string                                { return "function" }
func (f uploader) Upload(ctx context.Context, u agent.Upload) error { return f(ctx, u) }

func TestAnUploaderThatBuffersReportsProgress(t *testing.T) {
	simulated(t, files{"a": "12345"}, func(r *rig) {
		r.to = uploader(func(ctx context.Context, u agent.Upload) error {
			_, err := io.ReadAll(u.Body)
			for i := 0; i < 10 && err == nil; i++ {
				if err = slowly(time.Minute)(ctx, u); err == nil {
					err = u.Progress(0)
				}
			}
			return err
		})
		r.ok(r.once())
		r.wantLogged("stalled", 0)
	})
}

func TestContentIsFreeToReadAndProgressKeepsToTheCap(t *testing.T) {
	text := strings.Repeat("12345", 2000)
	simulated(t, files{"a": text}, func(r *rig) {
		r.opts.Uplink, r.opts.Stall = 8000, time.Second
		r.to = uploader(func(_ context.Context, u agent.Upload) error {
			start := time.Now()
			for range 2 {
				var got bytes.Buffer
				if _, err := got.ReadFrom(io.NewSectionReader(u.Content, 0, 1e6)); err != nil || got.String() != text {
					r.Errorf("got %d bytes, %v", got.Len(), err)
				}
			}
			err := u.Progress(len(text))
			equal(r, 9900*time.Millisecond, time.Since(start).Round(time.Millisecond))
			return err
		})
		r.ok(r.once())
		equal(r, 10_000, r.Stats().SentBytes)
	})
}
