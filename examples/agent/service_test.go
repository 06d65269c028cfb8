package main

import (
	"bufio"
	"encoding/pem"
	"io"
	"io/fs"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/edgesched/edgesched/prioritize/gateway"
)

func newGateway(t *testing.T) (g *gateway.Gateway, store string) {
	store = t.TempDir()
	g, err := gateway.New(store, nil)
	must(t, err)
	t.Cleanup(func() { must(t, g.Close()) })
	return g, store
}

func TestRealImagesArriveByteForByteInFewerBytes(t *testing.T) {
	if os.Getenv("EDGESCHED_DATA") == "" {
		t.Skip("set EDGESCHED_DATA to a folder whose images subfolder holds real images")
	}
	dir, content := filepath.Join(os.Getenv("EDGESCHED_DATA"), "images"), map[string][]byte{}
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, e fs.DirEntry, err error) error {
		if err == nil && !e.IsDir() {
			content[name], err = os.ReadFile(filepath.Join(dir, name))
		}
		return err
	}))
	g, store := newGateway(t)
	var received, total atomic.Int64
	counting := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		received.Add(r.ContentLength)
		total.Add(int64(len(content[r.Header.Get("X-HASTE-original_filename")])))
		g.ServeHTTP(w, r)
	})
	want(t, append(serve(t, counting), "-once", "-stream", "s", dir), nil, 0)
	wantWhole(t, filepath.Join(store, "s"), content)
	if t.Logf("%d bytes as %d", total.Load(), received.Load()); received.Load() >= total.Load() {
		t.Error("nothing was saved")
	}
}

func TestExec(t *testing.T) {
	if _, err := exec.LookPath("head"); err != nil {
		t.Skip(err)
	}
	dir, content := frames(t, 1)
	g, store := newGateway(t)
	want(t, append(serve(t, g), "-once", "-stream", "s", "-exec", "head -c '10'", "-exec-suffix", ".top", dir), nil, 0, "1 shrunk")
	name := filepath.Join("grid0", "0.raw")
	wantWhole(t, filepath.Join(store, "s"), map[string][]byte{name + ".top": content[name][:10]})
}

func TestParseCommand(t *testing.T) {
	got, err := parseCommand(` go  "a b" '' c'|"'d C:\x $HOME `)
	if diff := cmp.Diff([]string{"go", "a b", "", `c|"d`, `C:\x`, "$HOME"}, got); diff != "" || err != nil {
		t.Error(diff, err)
	}
	for line, want := range map[string]string{" ": "want a command", "go 'a": "not closed", "go | gzip": "no shell"} {
		if _, err := parseCommand(line); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v", line, err)
		}
	}
}

func TestPrivateCertificateAuthority(t *testing.T) {
	t.Parallel()
	dir, _ := frames(t, 1)
	g, _ := newGateway(t)
	server := httptest.NewUnstartedServer(g)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	authority := filepath.Join(t.TempDir(), "ca.pem")
	must(t, os.WriteFile(authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o666))

	flags := []string{"-url", server.URL, "-state", t.TempDir(), "-settle", "10ms", "-once"}
	want(t, slices.Concat(flags, []string{"-patience", "1ms", dir}), nil, 1, "unknown authority", "with -ca")
	want(t, slices.Concat(flags, []string{"-ca", authority, dir}), nil, 0, "delivered: 1")
}

func TestProxyThatWantsCredentialsStopsTheRun(t *testing.T) {
	t.Parallel()
	dir, _ := frames(t, 1)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusProxyAuthRequired) }))
	defer proxy.Close()
	// A loopback URL would bypass the proxy. This name is only ever said to it.
	cmd := command(t, os.Args[0], "-url", "https://gateway.invalid", "-state", t.TempDir(), "-settle", "10ms", "-once", dir)
	cmd.Env = append(cmd.Env, "HTTPS_PROXY="+proxy.URL, "NO_PROXY=", "no_proxy=")
	if output, err := cmd.CombinedOutput(); err == nil || !strings.Contains(string(output), "denied: the proxy wants") || strings.Contains(string(output), "kept failing") {
		t.Errorf("got %v:\n%s", err, output)
	}
}

func TestHealthAndMetrics(t *testing.T) {
	t.Parallel()
	dir, _ := frames(t, 2)
	g, _ := newGateway(t)
	var up atomic.Bool
	flags := append(serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !up.Load() {
			panic(http.ErrAbortHandler)
		}
		g.ServeHTTP(w, r)
	})), "-patience", "100ms", "-metrics", "127.0.0.1:0", dir)
	cmd := command(t, os.Args[0], flags...)
	stdout, err := cmd.StdoutPipe()
	must(t, err)
	start(t, cmd)
	line, err := bufio.NewReader(stdout).ReadString('\n')
	must(t, err)
	address := strings.TrimSuffix(strings.TrimPrefix(line, "metrics on "), "/metrics\n")

	await := func(route string, status int, pattern string) {
		t.Helper()
		for deadline := time.Now().Add(time.Minute); ; time.Sleep(5 * time.Millisecond) {
			response, err := http.Get(address + route)
			must(t, err)
			body, _ := io.ReadAll(response.Body)
			must(t, response.Body.Close())
			if response.StatusCode == status && regexp.MustCompile(pattern).Match(body) {
				return
			} else if time.Now().After(deadline) {
				t.Fatalf("%s: want %d and %s, got %d and:\n%s", route, status, pattern, response.StatusCode, body)
			}
		}
	}
	await("/healthz", 503, "uploads keep failing")
	await("/metrics", 200, `(?s)agent_backlog_bytes 24000\n.*agent_last_delivery_timestamp_seconds 0\n`)
	await("/status", 200, `"version":1,.*"files_left":2,.*"bytes_left":24000,.*"seconds_left":`)
	up.Store(true)
	await("/metrics", 200, `(?s)agent_backlog_bytes 0\n.*agent_delivered_files_total 2\n.*agent_last_delivery_timestamp_seconds \d\.\d+e\+09\n`)
	await("/healthz", 200, "ok")

	fromPage, err := http.NewRequest(http.MethodGet, address+"/status", nil)
	must(t, err)
	fromPage.Host = "page.invalid"
	response, err := http.DefaultClient.Do(fromPage)
	must(t, err)
	if must(t, response.Body.Close()); response.StatusCode != http.StatusForbidden {
		t.Errorf("under another name, got %s", response.Status)
	}
}
