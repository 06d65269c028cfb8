package gateway_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/edgesched/edgesched/prioritize/gateway"
	"github.com/edgesched/edgesched/prioritize/internal/wire"
)

func TestRefusalsStoreNothingAndSayWhy(t *testing.T) {
	f := start(t, &gateway.Options{User: "lab", Password: "sécret", Tags: []string{"tem"}, MaxBytes: 5})
	valid := func() *http.Request {
		r := request("s", wire.Upload{Name: "a", Tag: "tem"}, strings.NewReader("12345"))
		r.SetBasicAuth("lab", "sécret")
		return r
	}
	set := func(key, value string) func(*http.Request) {
		return func(r *http.Request) { r.Header.Set(key, value) }
	}
	at := func(path string) func(*http.Request) { return func(r *http.Request) { r.URL.Path = path } }
	body := func(body io.Reader) func(*http.Request) {
		return func(r *http.Request) { r.Body, r.ContentLength = io.NopCloser(body), -1 }
	}
	for name, c := range map[string]struct {
		spoil  func(*http.Request)
		status int
		reason string
	}{
		"no credentials":  {set("Authorization", ""), 401, "password"},
		"wrong password":  {func(r *http.Request) { r.SetBasicAuth("lab", "secret") }, 401, "password"},
		"wrong user":      {func(r *http.Request) { r.SetBasicAuth("Lab", "sécret") }, 401, "user"},
		"unknown tag":     {set(wire.HeaderTag, "sem"), 412, `"sem"`},
		"no tag":          {set(wire.HeaderTag, ""), 412, "tag"},
		"declared large":  {func(r *http.Request) { r.ContentLength = 6 }, 413, "5 bytes"},
		"turns out large": {body(strings.NewReader("123456")), 413, "5 bytes"},
		"broken off":      {body(io.MultiReader(strings.NewReader("12"), iotest.ErrReader(io.ErrUnexpectedEOF))), 400, "broke off"},
		"wrong checksum":  {set(wire.HeaderDigest, digest("12346").String()), 400, "Content-Digest"},
		"bad time":        {set(wire.HeaderTime, "noon"), 400, "unixtime"},
		"compressed":      {set("Content-Encoding", "gzip"), 400, "gzip"},
		"only separators": {set(wire.HeaderName, `/./\`), 400, "names no file"},
		"endless name":    {set(wire.HeaderName, strings.Repeat("a", 4097)), 400, "4096"},
		"endless depth":   {set(wire.HeaderName, strings.Repeat("a/", 101)), 400, "100"},
		"no stream":       {at("/stream/"), 404, "/stream/"},
		"below a stream":  {at("/stream/s/t"), 404, "/stream/"},
		"elsewhere":       {at("/upload"), 404, "/stream/"},
		"POST /":          {at("/"), 405, "GET"},
		"GET a stream":    {func(r *http.Request) { r.Method = http.MethodGet }, 405, "POST"},
	} {
		r := valid()
		c.spoil(r)
		w := f.do(r)
		if challenged := w.Header().Get("WWW-Authenticate") != ""; w.Code != c.status || challenged != (c.status == 401) || !strings.Contains(w.Body.String(), c.reason) {
			t.Errorf("%s: got %d %q (challenge: %t), want %d and %q", name, w.Code, w.Body, challenged, c.status, c.reason)
		}
	}
	f.expect(files{})
	f.accept(valid())
	f.expect(files{"s/a": "12345"})
}

func TestTheRootChecksCredentials(t *testing.T) {
	f := start(t, &gateway.Options{User: "lab", Password: "a:b"})
	r := httptest.NewRequest(http.MethodGet, "/", nil)
	if w := f.do(r); w.Code != http.StatusUnauthorized {
		t.Errorf("got %d without credentials", w.Code)
	}
	r.SetBasicAuth("lab", "a:b")
	f.accept(r)
}

func TestNewRefusesBadOptions(t *testing.T) {
	for want, opts := range map[string]gateway.Options{
		"go together": {Password: "p"},
		"only one":    {User: "u"},
		"colon":       {User: "u:", Password: "p"},
		"size limit":  {MaxBytes: -1},
		"timeout":     {Timeout: -1},
	} {
		if _, err := gateway.New(t.TempDir(), &opts); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// pipeListener hands a server one in-memory connection, which obeys fake time.
type pipeListener chan net.Conn

func (l pipeListener) Accept() (net.Conn, error) {
	if conn, open := <-l; open {
		return conn, nil
	}
	return nil, net.ErrClosed
}
func (l pipeListener) Close() error   { close(l); return nil }
func (l pipeListener) Addr() net.Addr { return &net.TCPAddr{} }

// sendSlowly acts as the original agent, promising five bytes and sending body
// at one byte in 50 seconds. It returns the status.
func (f *fixture) sendSlowly(tag, body string) int {
	client, conn := net.Pipe()
	listener, server := make(pipeListener, 1), &http.Server{Handler: f}
	listener <- conn
	var running sync.WaitGroup
	running.Go(func() { _ = server.Serve(listener) })
	defer running.Wait()
	defer func() { _, _ = client.Close(), server.Close() }()

	fmt.Fprintf(client, "POST /stream/s HTTP/1.1\r\nHost: gateway\r\nContent-Length: 5\r\n"+
		"X-HASTE-original_filename: /data/a.png\r\nX-HASTE-tag: %s\r\nX-HASTE-unixtime: 1550000000.25\r\n\r\n", tag)
	for _, b := range body {
		time.Sleep(50 * time.Second)
		fmt.Fprintf(client, "%c", b)
	}
	response, err := http.ReadResponse(bufio.NewReader(client), nil)
	must(f.t, err)
	must(f.t, response.Body.Close())
	return response.StatusCode
}

func TestAStalledSenderIsDroppedButASlowOneIsNot(t *testing.T) {
	for _, c := range []struct {
		tag, body string
		status    int
		want      files
	}{
		{"tem", "12345", 200, files{"s/data/a.png": "12345"}},
		{"tem", "12", 408, files{}},
		{"unknown", "", 412, files{}},
	} {
		synctest.Test(t, func(t *testing.T) {
			f := start(t, &gateway.Options{Tags: []string{"tem"}})
			if got := f.sendSlowly(c.tag, c.body); got != c.status {
				t.Errorf("%q: got %d, want %d", c.body, got, c.status)
			}
			f.expect(c.want)
		})
	}
}

func TestCloseWaitsForAnUploadWhichStaysHiddenUntilWhole(t *testing.T) {
	f := start(t, nil)
	body, sender := io.Pipe()
	var running sync.WaitGroup
	running.Go(func() { f.accept(request("s", wire.Upload{Name: "a"}, body)) })
	fmt.Fprint(sender, "one ")
	fmt.Fprint(sender, "half, ")
	if got := f.visible(); len(got) > 0 {
		t.Errorf("a partial file shows: %v", got)
	}

	running.Go(func() { _ = f.Close() })
	status := func() int { return f.do(httptest.NewRequest(http.MethodGet, "/", nil)).Code }
	for status() == http.StatusOK {
		time.Sleep(time.Millisecond)
	}
	fmt.Fprint(sender, "the other")
	must(t, sender.Close())
	running.Wait()
	f.expect(files{"s/a": "one half, the other"})
	if got := status(); got != http.StatusServiceUnavailable {
		t.Errorf("got %d after Close", got)
	}
}

// A web page can have its own name lead to 127.0.0.1, but cannot change the Host that the browser sends.
func TestWithoutCredentialsLoopbackServesOnlyItsOwnNames(t *testing.T) {
	for user, foreign := range map[string]int{"": http.StatusForbidden, "lab": http.StatusOK} {
		server := httptest.NewServer(start(t, &gateway.Options{User: user, Password: user}))
		for host, want := range map[string]int{"127.0.0.1": 200, "LOCALHOST:80": 200, "[::1]:8080": 200, "page.invalid:8080": foreign, "localhost.invalid": foreign} {
			r, err := http.NewRequest(http.MethodGet, server.URL, nil)
			must(t, err)
			r.Host = host
			r.SetBasicAuth(user, user)
			response, err := server.Client().Do(r)
			must(t, err)
			if must(t, response.Body.Close()); response.StatusCode != want {
				t.Errorf("Host %s with the user %q: got %d", host, user, response.StatusCode)
			}
		}
		server.Close()
	}
}
