package agent_test

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/edgesched/edgesched/prioritize/agent"
	"github.com/edgesched/edgesched/prioritize/gateway"
)

// A loopback is a rig with a real gateway, over real HTTP and in real time.
type loopback struct {
	*rig
	store    string
	server   *httptest.Server
	requests atomic.Int32
	// intercept may answer the nth request in the gateway's place.
	intercept func(n int32, w http.ResponseWriter, r *http.Request) (answered bool)
}

var credentials = agent.HTTPOptions{User: "scope", Password: "secret", Tag: "tem"}

func newLoopback(tb testing.TB, content files, adjust ...func(*gateway.Options)) *loopback {
	return newLoopbackAt(tb, tb.TempDir(), content, adjust...)
}

func newLoopbackAt(tb testing.TB, store string, content files, adjust ...func(*gateway.Options)) *loopback {
	if t, ok := tb.(*testing.T); ok {
		t.Parallel()
	}
	l := &loopback{rig: newRig(tb, content), store: store}
	opts := &gateway.Options{User: "scope", Password: "secret", Tags: []string{"tem"}, MaxBytes: 2 << 20}
	for _, f := range adjust {
		f(opts)
	}
	g, err := gateway.New(l.store, opts)
	l.ok(err)
	l.server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if n := l.requests.Add(1); l.intercept == nil || !l.intercept(n, w, r) {
			g.ServeHTTP(w, r)
		}
	}))
	tb.Cleanup(func() {
		l.server.Close()
		l.ok(g.Close())
	})
	l.opts.Stream, l.opts.Settle, l.opts.Backoff = "s", 10*time.Millisecond, 2*time.Millisecond
	l.connect(credentials)
	return l
}

func (l *loopback) connect(opts agent.HTTPOptions) {
	to, err := agent.NewHTTPUploader(l.server.URL+"/", &opts)
	l.ok(err)
	l.to = to
}

func (l *loopback) wantStored(want files) {
	l.Helper()
	equal(l, want, readTree(l.rig, filepath.Join(l.store, "s")))
}

func TestLoopbackOddFiles(t *testing.T) {
	content := files{"a/1.png": "a", "b/1.png": "b", "empty": "", "100% å 顕微鏡+#.png": "c", "big": strings.Repeat("x", 1<<20)}
	l := newLoopback(t, content)
	if runtime.GOOS == "linux" {
		l.write(files{"line\nbreak\xff": "d"})
		content["line%0Abreak%FF"] = "d"
	}
	l.ok(l.once())
	l.wantStored(content)
}

func TestLoopbackOriginalsFollowALossyRun(t *testing.T) {
	for _, freshState := range []bool{true, false} {
		t.Run(fmt.Sprint(freshState), func(t *testing.T) {
			l := newLoopback(t, files{"a": "1 "})
			l.opts.Operator = trim
			l.ok(l.once())
			l.ok(l.once())
			equal(t, 1, l.Stats().Earlier)
			if l.opts.Operator = nil; freshState {
				l.state = t.TempDir()
			}
			l.ok(l.once())
			l.wantStored(files{"a": "1 ", marked("a", "1"): "1"})
		})
	}
}

// marked returns the name of an earlier version.
func marked(name, content string) string {
	return fmt.Sprintf("%s~%.4x%s", strings.TrimSuffix(name, filepath.Ext(name)), sha256.Sum256([]byte(content)), filepath.Ext(name))
}

func TestLoopbackHalfWrittenFile(t *testing.T) {
	l := newLoopback(t, files{"a": "first half"})
	// The writer pauses for longer than Settle, and goes on during the upload.
	l.to = hooked{l.to, func(u agent.Upload) {
		if u.Size == int64(len("first half")) {
			l.write(files{"a": "first half, second half"})
		}
	}}
	l.ok(l.once())
	l.wantStored(files{"a": "first half, second half"})
}

type hooked struct {
	agent.Uploader
	before func(agent.Upload)
}

func (h hooked) Upload(ctx context.Context, u agent.Upload) error {
	h.before(u)
	return h.Uploader.Upload(ctx, u)
}

func TestLoopbackFileDeletedWhileQueued(t *testing.T) {
	l := newLoopback(t, numbered(3, 1))
	l.opts.Uploads = 1
	l.intercept = func(int32, http.ResponseWriter, *http.Request) bool {
		_ = os.Remove(l.path("2"))
		return false
	}
	l.wantError(l.once(), agent.ErrIncomplete, `"2": it vanished`)
	l.wantStored(files{"1": "1", "3": "3"})
	equal(l, 1, l.Stats().Vanished)
}

func TestLoopbackGatewayFailsTwice(t *testing.T) {
	l := newLoopback(t, files{"a": "1"})
	l.intercept = func(n int32, w http.ResponseWriter, _ *http.Request) bool {
		switch n {
		case 1:
			w.WriteHeader(http.StatusInternalServerError)
		case 2:
			panic(http.ErrAbortHandler)
		}
		return n == 1
	}
	l.ok(l.once())
	l.wantStored(files{"a": "1"})
	equal(l, 3, l.requests.Load())
}

func TestLoopbackGatewayReadsAByteASecond(t *testing.T) {
	content := files{"a": strings.Repeat("x", 500_000)}
	l := newLoopback(t, content)
	l.opts.Stall = 200 * time.Millisecond
	l.intercept = func(n int32, _ http.ResponseWriter, r *http.Request) bool {
		for n == 1 {
			_, _ = r.Body.Read(make([]byte, 1))
			select {
			case <-t.Context().Done():
				return true
			case <-time.After(time.Second):
			}
		}
		return false
	}
	l.ok(l.once())
	l.wantStored(content)
	if !strings.Contains(l.log.String(), "stalled") {
		t.Errorf("no stall is logged:\n%s", l.log.String())
	}
}

func TestLoopbackGatewayDownAtTheStart(t *testing.T) {
	content := numbered(5, 1)
	l := newLoopback(t, content)
	// The port stays ours throughout, so the refusal is made at the dial.
	var up atomic.Bool
	opts := credentials
	opts.Transport = &http.Transport{DisableKeepAlives: true, DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
		if !up.Load() {
			return nil, &net.OpError{Op: "dial", Net: network, Err: errDown}
		}
		return new(net.Dialer).DialContext(ctx, network, address)
	}}
	l.connect(opts)
	l.start()
	l.await("four failures", func() bool { return strings.Contains(l.log.String(), "failures=4") })
	up.Store(true)
	l.ok(l.finish())
	l.wantStored(content)
}

func TestLoopbackSpoolCannotBeWritten(t *testing.T) {
	l := newLoopback(t, files{"a": "1 "})
	l.opts.Operator = trim
	blocker := filepath.Join(l.state, "spool") // A file stops even root.
	l.ok(os.WriteFile(blocker, nil, 0o600))
	l.start()
	l.await("a delivery", func() bool { return l.Stats().Delivered == 1 })
	l.wantLogged("cannot write the spool", 1)

	l.ok(os.Remove(blocker))
	l.write(files{"b": "2 "})
	l.ok(l.finish())
	l.wantStored(files{"a": "1 ", "b": "2"})
}

func TestLoopbackWrongSettingsStopTheRun(t *testing.T) {
	l := newLoopback(t, files{"a": strings.Repeat("x", 1<<20)})
	for want, opts := range map[string]agent.HTTPOptions{
		"password":  {User: "scope", Password: "wrong", Tag: "tem"},
		"user name": {},
		`tag "sem"`: {User: "scope", Password: "secret", Tag: "sem"},
	} {
		l.connect(opts)
		l.start()
		l.wantError(<-l.done, agent.ErrDenied, want)
		l.ok(l.Close())
	}
}

func TestLoopbackFileTooLarge(t *testing.T) {
	l := newLoopback(t, files{"a": strings.Repeat("x", 3<<20), "b": "1"})
	l.wantError(l.once(), agent.ErrIncomplete, `"a": refused: status 413`)
	l.wantStored(files{"b": "1"})
}

func TestLoopbackOnlyTheGatewaysReplyCounts(t *testing.T) {
	for want, answer := range map[string]http.HandlerFunc{
		"not a gateway's": func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>Log in</html>") },
		`\"no\"`:          func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"result":"no"}`) },
		"status 404":      http.NotFound,
		"redirected":      func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/", http.StatusFound) },
	} {
		t.Run(want, func(t *testing.T) {
			l := newLoopback(t, files{"a": "1"})
			l.opts.Patience = 20 * time.Millisecond
			l.intercept = func(_ int32, w http.ResponseWriter, r *http.Request) bool {
				_, _ = io.Copy(io.Discard, r.Body)
				answer(w, r)
				return true
			}
			l.wantError(l.once(), agent.ErrIncomplete, want)
		})
	}
}

func TestNewHTTPUploaderRefusesBadURLs(t *testing.T) {
	for _, url := range []string{"", "host:8080", "ftp://host", "http://", "http://me:secret@host", "http://host/?secret", "http://me:secret@[::"} {
		if _, err := agent.NewHTTPUploader(url, nil); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q: got %v", url, err)
		}
	}
}

func TestLoopbackProxyThatRefusesExpect(t *testing.T) {
	content := files{"a": strings.Repeat("x", 1<<20), "b": strings.Repeat("y", 1<<20)}
	l := newLoopback(t, content)
	l.intercept = func(_ int32, w http.ResponseWriter, r *http.Request) bool {
		expects := r.Header.Get("Expect") != ""
		if expects {
			w.WriteHeader(http.StatusExpectationFailed)
		}
		return expects
	}
	l.ok(l.once())
	l.wantStored(content)
}
