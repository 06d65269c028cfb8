package agent_test

import (
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/edgesched/edgesched/prioritize/agent"
	"github.com/edgesched/edgesched/prioritize/agent/internal/badlink"
	"github.com/edgesched/edgesched/prioritize/gateway"
	"github.com/edgesched/edgesched/prioritize/lossless"
	call "github.com/edgesched/edgesched/prioritize/operator"
)

// noise returns bytes that shrink to about half.
func noise(size int) string {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	for i := range data {
		data[i] &= 0x0f
	}
	return string(data)
}

func roomy(o *gateway.Options) { o.MaxBytes = 1 << 30 }

func (l *loopback) over(link *badlink.Link) {
	to, err := agent.NewHTTPUploader(link.URL, &credentials)
	l.ok(err)
	l.to = to
}

// wantLarge is wantStored for files that are too large to compare by lines.
func (l *loopback) wantLarge(want files) {
	l.Helper()
	got := readTree(l.rig, filepath.Join(l.store, "s"))
	for name, text := range want {
		if got[name] != text {
			l.Errorf("%s is not whole", name)
		}
	}
	equal(l, len(want), len(got))
	for _, dir := range []string{filepath.Join(l.store, ".edgesched", "unfinished"), filepath.Join(l.state, "spool")} {
		if left, _ := os.ReadDir(dir); len(left) > 0 {
			l.Errorf("%s still holds %v", dir, left)
		}
	}
}

func TestLoopbackLargeFilesCrossALinkThatKeepsBreaking(t *testing.T) {
	content := files{"a": noise(6 << 20), "b": noise(5 << 20)}
	for name, op := range map[string]call.Operator{"raw": nil, "compressed": lossless.Operator{}} {
		t.Run(name, func(t *testing.T) {
			l := newLoopback(t, content, roomy)
			link := badlink.New(t, l.server.URL, 2e6)
			l.over(link)
			l.opts.Operator, l.opts.Cores, l.opts.Delete = op, 2, true
			l.ok(l.once())
			l.wantLarge(content)
			s := l.Stats()
			if up, _ := link.Carried(); s.Removed != 2 || (s.Shrunk == 2) != (op != nil) || up > s.DeliveredBytes*5/4 {
				t.Errorf("sent %d bytes for %+v", up, s)
			}
		})
	}
}

// stopMidway runs an agent until the gateway has 1 MiB of an upload.
func (l *loopback) stopMidway() (patched *atomic.Int64) {
	patched = new(atomic.Int64)
	ctx, stop := context.WithCancel(l.Context())
	l.intercept = func(_ int32, _ http.ResponseWriter, r *http.Request) bool {
		if r.Method == http.MethodPatch && patched.Load() == 0 {
			patched.Add(1 << 20)
			r.Body = io.NopCloser(io.MultiReader(io.LimitReader(r.Body, 1<<20), readerFunc(stop)))
		} else if r.Method == http.MethodPatch {
			patched.Add(r.ContentLength)
		}
		return false
	}
	l.open()
	l.wantError(errors.Join(l.Run(ctx), l.Close()), context.Canceled)
	return patched
}

// A readerFunc is called in place of a read, which then fails.
type readerFunc func()

func (f readerFunc) Read([]byte) (int, error) {
	f()
	return 0, io.ErrUnexpectedEOF
}

func TestLoopbackARestartResumesTheFormThatWasBegun(t *testing.T) {
	content := files{"a": noise(6 << 20)}
	for name, spools := range map[string][2]int64{"compressed": {1e9, 1}, "raw": {1, 1e9}} {
		t.Run(name, func(t *testing.T) {
			l := newLoopback(t, content, roomy)
			l.opts.Operator, l.opts.SpoolBytes = lossless.Operator{}, spools[0]
			patched := l.stopMidway()
			l.opts.SpoolBytes = spools[1] // By itself, this run would choose the other form.
			l.ok(l.once())
			l.wantLarge(content)
			equal(t, l.Stats().DeliveredBytes, patched.Load())
			equal(t, name == "compressed", l.Stats().Shrunk == 1)
		})
	}
}

func TestLoopbackThePartOfAFileThatChangedOrWentIsCleared(t *testing.T) {
	for name, after := range map[string]files{"changed": {"a": "new", "b": "1"}, "gone": {"b": "1"}} {
		t.Run(name, func(t *testing.T) {
			l := newLoopback(t, files{"a": noise(6 << 20)}, roomy)
			l.opts.Operator = lossless.Operator{}
			l.stopMidway()
			l.ok(os.Remove(l.path("a")))
			l.write(after)
			l.ok(l.once())
			l.wantLarge(after)
		})
	}
}

func TestLoopbackALargeFileGoesWholeWherePiecesCannot(t *testing.T) {
	content := files{"a": noise(3 << 20)}
	t.Run("no room", func(t *testing.T) {
		l := newLoopback(t, content, roomy, func(o *gateway.Options) { o.MaxUnfinishedBytes = 1 })
		l.ok(l.once())
		l.wantLarge(content)
	})
	t.Run("a proxy bars PATCH", func(t *testing.T) {
		l := newLoopback(t, content, roomy)
		l.intercept = func(_ int32, w http.ResponseWriter, r *http.Request) bool {
			if r.Method == http.MethodPatch {
				_, _ = io.Copy(io.Discard, r.Body)
				w.WriteHeader(http.StatusMethodNotAllowed)
			}
			return r.Method == http.MethodPatch
		}
		l.ok(l.once())
		l.wantLarge(content)
	})
	t.Run("HASTE's gateway", func(t *testing.T) {
		l, plain := newLoopback(t, content), &plainGateway{kept: files{}}
		l.intercept = func(_ int32, w http.ResponseWriter, r *http.Request) bool {
			plain.routes().ServeHTTP(w, r)
			return true
		}
		l.ok(l.once())
		equal(t, true, plain.kept["a"] == content["a"])
	})
}

func TestADrainAndHealthGoByWhatArrives(t *testing.T) {
	for _, step := range []int64{0, 1} { // The bytes that an attempt gains.
		simulated(t, files{"a": strings.Repeat("x", 20)}, func(r *rig) {
			var held int64
			r.to = uploader(func(ctx context.Context, u agent.Upload) error {
				_ = slowly(10*time.Second)(ctx, u)
				held += step
				if u.Arrived(held); held < u.Size {
					return errDown
				}
				return nil
			})
			r.start()
			time.Sleep(100 * time.Second)
			equal(r, step > 0, r.Health() == nil)
			equal(r, step > 0, r.finish() == nil)
		})
	}
}

func TestHealthIsBadWhileAnUploadGoesInCircles(t *testing.T) {
	simulated(t, files{"a": strings.Repeat("x", 100)}, func(r *rig) {
		r.opts.Patience = 5 * time.Second
		r.to = uploader(func(ctx context.Context, u agent.Upload) error {
			for {
				u.Arrived(0)
				for range 20 {
					_ = slowly(time.Second)(ctx, u)
					_ = u.Progress(1)
				}
				if err := u.Retry(errDown); err != nil {
					return err
				}
			}
		})
		r.start()
		time.Sleep(15500 * time.Millisecond)
		r.ok(r.Health())
		if got := r.Transfers(); len(got) != 1 || got[0].Name != "a" || got[0].Size != 100 || got[0].Sent != 13 {
			r.Errorf("got %+v", got)
		}
		time.Sleep(20 * time.Second)
		r.wantError(r.Health(), nil, "nothing new has arrived")
	})
}

func TestTimeThatIsAllowedIsNoStall(t *testing.T) {
	simulated(t, files{"a": "1"}, func(r *rig) {
		r.inbox.before = func(ctx context.Context, u agent.Upload) error {
			u.Allow(10 * time.Minute)
			return slowly(11*time.Minute)(ctx, u)
		}
		r.start()
		time.Sleep(9 * time.Minute)
		r.ok(r.Health())
		r.ok(r.finish())
		r.wantLogged("stalled", 0)
	})
}

func TestLoopbackPiecesShrinkToAProxysLimit(t *testing.T) {
	content := files{"large": noise(5 << 20), "middling": noise(3 << 19)}
	l := newLoopback(t, content, roomy)
	var passed atomic.Int64
	l.intercept = func(_ int32, w http.ResponseWriter, r *http.Request) bool {
		if r.ContentLength > 1e6 {
			_, _ = io.Copy(io.Discard, r.Body)
			w.WriteHeader(http.StatusRequestEntityTooLarge)
			return true
		}
		passed.Add(r.ContentLength)
		return false
	}
	l.ok(l.once())
	l.wantLarge(content)
	equal(t, l.Stats().DeliveredBytes, passed.Load())
}
