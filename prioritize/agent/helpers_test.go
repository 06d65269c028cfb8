package agent_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"runtime/pprof"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/edgesched/edgesched/prioritize"
	"github.com/edgesched/edgesched/prioritize/agent"
)

// roleVariable makes the test binary act as another program.
const roleVariable = "EDGESCHED_TEST_ROLE"

var roles = map[string]func(args []string) (status int){"command": actAsCommand, "crasher": actAsCrasher}

// TestMain fails if the tests leave a goroutine of the agent's or a connection.
func TestMain(m *testing.M) {
	if role := os.Getenv(roleVariable); role != "" {
		os.Exit(roles[role](os.Args[1:]))
	}
	status := m.Run()
	for deadline := time.Now().Add(20 * time.Second); ; time.Sleep(10 * time.Millisecond) {
		var stacks strings.Builder
		_ = pprof.Lookup("goroutine").WriteTo(&stacks, 2)
		if !slices.ContainsFunc([]string{"prioritize/agent.", "net/http.", "bbolt"}, func(s string) bool { return strings.Contains(stacks.String(), s) }) {
			os.Exit(status)
		}
		if time.Now().After(deadline) {
			fmt.Println("goroutines leaked:\n", stacks.String())
			os.Exit(1)
		}
	}
}

// files maps names to contents.
type files map[string]string

func numbered(count, size int) files {
	all := files{}
	for i := 1; i <= count; i++ {
		all[fmt.Sprint(i)] = fmt.Sprintf("%-*d", size, i)
	}
	return all
}

// A rig is a folder, a state and the agent that is now on them.
type rig struct {
	testing.TB
	*agent.Agent
	dir, state string
	opts       agent.Options
	to         agent.Uploader
	inbox      *inbox
	log        logBuffer
	done       chan error
}

func newRig(tb testing.TB, content files) *rig {
	r := &rig{TB: tb, dir: tb.TempDir(), state: tb.TempDir(), inbox: &inbox{}}
	r.to = r.inbox
	r.opts = agent.Options{Policy: prioritize.FIFO{}, Logger: slog.New(slog.NewTextHandler(&r.log, nil))}
	if runtime.GOOS != "linux" { // It may be unable to tell of a writer.
		r.opts.DeleteAfter = time.Nanosecond
	}
	r.write(content)
	return r
}

// simulated runs a test in fake time, which also fails it if a goroutine is left.
func simulated(t *testing.T, content files, test func(*rig)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) { test(newRig(t, content)) })
}

func (r *rig) path(name string) string { return filepath.Join(r.dir, filepath.FromSlash(name)) }

func (r *rig) write(content files) {
	for name, text := range content {
		r.ok(os.MkdirAll(filepath.Dir(r.path(name)), 0o777))
		r.ok(os.WriteFile(r.path(name), []byte(text), 0o666))
	}
}

func (r *rig) open() {
	r.Helper()
	a, err := agent.New(r.dir, r.state, r.to, &r.opts)
	r.ok(err)
	r.Agent = a
	r.Cleanup(func() { _ = a.Close() })
}

// start runs a new agent in the background.
func (r *rig) start() {
	r.Helper()
	r.open()
	r.done = make(chan error, 1)
	go func() { r.done <- r.Run(r.Context()) }()
}

// finish drains the agent that start began.
func (r *rig) finish() error {
	r.Drain()
	return errors.Join(<-r.done, r.Close())
}

func (r *rig) once() error {
	r.Helper()
	r.open()
	r.Drain()
	return errors.Join(r.Run(r.Context()), r.Close())
}

func (r *rig) await(what string, condition func() bool) {
	r.Helper()
	for deadline := time.Now().Add(time.Minute); !condition(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.Fatalf("waited in vain for %s: %+v\n%s", what, r.Stats(), r.log.String())
		}
	}
}

func (r *rig) ok(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) wantError(err, kind error, words ...string) {
	r.Helper()
	if err == nil || kind != nil && !errors.Is(err, kind) {
		r.Fatalf("got error %v, want %v %q", err, kind, words)
	}
	for _, w := range words {
		if !strings.Contains(err.Error(), w) {
			r.Errorf("error %q lacks %q", err, w)
		}
	}
}

func (r *rig) wantLogged(text string, times int) {
	r.Helper()
	if got := strings.Count(r.log.String(), text); got != times {
		r.Errorf("%q is logged %d times, want %d:\n%s", text, got, times, r.log.String())
	}
}

// wantSent checks all deliveries so far, each as name=content.
func (r *rig) wantSent(want ...string) {
	r.Helper()
	equal(r, slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(r.inbox.all())))
}

func equal[T any](tb testing.TB, want, got T) {
	tb.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		tb.Errorf("-want +got:\n%s", diff)
	}
}

func readTree(r *rig, dir string) files {
	all := files{}
	r.ok(filepath.WalkDir(dir, func(path string, e os.DirEntry, err error) error {
		if err != nil || e.IsDir() {
			return err
		}
		text, err := os.ReadFile(path)
		all[filepath.ToSlash(path[len(dir)+1:])] = string(text)
		return err
	}))
	return all
}

type logBuffer struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (b *logBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *logBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

// An inbox is an uploader that keeps what it gets, and checks the digest.
type inbox struct {
	place  string
	before func(context.Context, agent.Upload) error
	mu     sync.Mutex
	got    []string
}

func (b *inbox) Destination() string { return "inbox" + b.place }

func (b *inbox) Upload(ctx context.Context, u agent.Upload) error {
	if b.before != nil {
		if err := b.before(ctx, u); err != nil {
			return err
		}
	}
	body, err := io.ReadAll(u.Body)
	if err != nil {
		return err
	}
	if sha256.Sum256(body) != u.SHA256 || int64(len(body)) != u.Size || u.Processed == (u.SHA256 == u.OriginalSHA256) {
		return fmt.Errorf("%w: %s is not as described", agent.ErrDenied, u.Name)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.got = append(b.got, u.Name+"="+string(body))
	if !u.Processed {
		u.ConfirmOriginal()
	}
	return nil
}

func (b *inbox) all() []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.got)
}

// slowly makes each upload take a while.
func slowly(d time.Duration) func(context.Context, agent.Upload) error {
	return func(ctx context.Context, _ agent.Upload) error {
		select {
		case <-time.After(d):
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

type operator func(ctx context.Context, dst io.Writer, src io.Reader) error

func (o operator) Process(ctx context.Context, dst io.Writer, src io.Reader) error {
	return o(ctx, dst, src)
}

// trim is an operator that drops spaces at the ends.
var trim = operator(func(_ context.Context, dst io.Writer, src io.Reader) error {
	text, err := io.ReadAll(src)
	if err == nil {
		_, err = dst.Write(bytes.TrimSpace(text))
	}
	return err
})

func (b *inbox) latest() files {
	all := files{}
	for _, delivery := range b.all() {
		name, text, _ := strings.Cut(delivery, "=")
		all[name] = text
	}
	return all
}

func (f files) trimmed() files {
	all := files{}
	for name, text := range f {
		all[name] = strings.TrimSpace(text)
	}
	return all
}
