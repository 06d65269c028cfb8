package s3_test

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/klauspost/compress/zstd"
	"github.com/minio/minio-go/v7"

	"github.com/edgesched/edgesched/prioritize/agent"
	"github.com/edgesched/edgesched/prioritize/agent/s3"
	"github.com/edgesched/edgesched/prioritize/lossless"
	"github.com/edgesched/edgesched/prioritize/operator"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A place is a prefix of its own in the bucket.
type place struct {
	testing.TB
	seaweed
	prefix string
}

func newPlace(t testing.TB) place { return place{t, theSeaweed(t), rand.Text()} }

func (p place) uploader(secret string) *s3.Uploader {
	u, err := s3.NewUploader("s3://"+bucket+"/"+p.prefix+"/", &s3.Options{Endpoint: p.endpoint, AccessKey: accessKey, SecretKey: secret})
	must(p, err)
	return u
}

// through returns the same place behind a proxy that may meddle with requests.
func (p place) through(meddle func(*http.Request)) place {
	return p.behind(func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		meddle(r)
		store.ServeHTTP(w, r)
	})
}

// behind is through for a proxy that may also answer in the store's place.
func (p place) behind(serve func(w http.ResponseWriter, r *http.Request, store http.Handler)) place {
	target, err := url.Parse(p.endpoint)
	must(p, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { serve(w, r, proxy) }))
	p.Cleanup(server.Close)
	p.endpoint = server.URL
	return p
}

func (p place) folder(files map[string]string) string {
	dir := p.TempDir()
	for name, text := range files {
		must(p, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o777))
		must(p, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666))
	}
	return dir
}

// drain delivers a folder once.
func (p place) drain(dir, state string, opts agent.Options) (agent.Stats, error) {
	opts.Stream, opts.Settle, opts.Backoff, opts.Moved = "s", 5*time.Millisecond, 10*time.Millisecond, true
	opts.DeleteAfter = time.Nanosecond // For a system that cannot tell of a writer.
	if _, isTest := p.TB.(*testing.T); isTest {
		opts.Logger = slog.New(slog.NewTextHandler(p.Output(), nil))
	}
	a, err := agent.New(dir, state, p.uploader(secretKey), &opts)
	must(p, err)
	a.Drain()
	err = errors.Join(a.Run(p.Context()), a.Close())
	return a.Stats(), err
}

// send runs an agent with a new state, and checks that it has deleted every original.
func (p place) send(op operator.Operator, files map[string]string) agent.Stats {
	p.Helper()
	s, err := p.drain(p.folder(files), p.TempDir(), agent.Options{Operator: op, Cores: len(files), Delete: true})
	if err != nil || s.Removed != len(files) {
		p.Errorf("got %+v, %v", s, err)
	}
	return s
}

func (p place) upload(name, text string) error {
	sum := sha256.Sum256([]byte(text))
	return p.uploader(secretKey).Upload(p.Context(), agent.Upload{
		Stream: "s", Name: name, Time: time.Unix(1552521600, 5e8), Content: strings.NewReader(text), Size: int64(len(text)), SHA256: sum, OriginalSHA256: sum,
	})
}

// want checks the objects, and reads a .zst one as a user would.
func (p place) want(objects map[string]string) {
	p.Helper()
	p.wantObjects(objects)
	if left := p.unfinished(); len(left) > 0 {
		p.Errorf("uploads are left: %v", left)
	}
}

// wantObjects is want without a look at unfinished uploads.
func (p place) wantObjects(objects map[string]string) {
	p.Helper()
	got := map[string]string{}
	for o := range p.client.ListObjectsIter(p.Context(), bucket, minio.ListObjectsOptions{Prefix: p.prefix + "/s/", Recursive: true}) {
		must(p, o.Err)
		body, _, _, err := p.client.GetObject(p.Context(), bucket, o.Key, minio.GetObjectOptions{})
		must(p, err)
		content, err := io.ReadAll(body)
		must(p, errors.Join(err, body.Close()))
		if decoder, _ := zstd.NewReader(nil); strings.HasSuffix(o.Key, ".zst") && !strings.Contains(o.Key, "~damaged") {
			content, err = decoder.DecodeAll(content, nil)
			must(p, err)
		}
		got[strings.TrimPrefix(o.Key, p.prefix+"/s/")] = string(content)
	}
	if diff := cmp.Diff(objects, got, cmp.Transformer("short", func(s string) string { return fmt.Sprintf("%.10q %s", s, mark(s)) })); diff != "" {
		p.Errorf("-want +got:\n%s", diff)
	}
}

func (p place) unfinished() []minio.ObjectMultipartInfo {
	p.Helper()
	left, err := p.client.ListMultipartUploads(p.Context(), bucket, p.prefix, "", "", "", 100)
	must(p, err)
	return left.Uploads
}

func mark(text string) string { return fmt.Sprintf("%.4x", sha256.Sum256([]byte(text))) }

var (
	table, otherTable = strings.Repeat("well,count\n", 1000), strings.Repeat("well,area\n", 1000)
	standard          = lossless.Operator{Standard: true}
	large             = strings.Repeat("0123456789abcdef", 5<<16) + "and a last part"
)

func TestObjectsAreOriginalsOrStandardZstd(t *testing.T) {
	p := newPlace(t)
	p.send(standard, map[string]string{"run/a.csv": table, "empty": "", "100% å 顕微鏡+#?.txt": "1"})
	p.send(lossless.Operator{}, map[string]string{"own format.csv": table})
	must(t, p.upload("line\nbreak\\\xff", "2"))
	p.want(map[string]string{"run/a.csv.zst": table, "empty": "", "100% å 顕微鏡+#?.txt": "1", "own format.csv": table, "line%0Abreak%5C%FF": "2"})

	info, err := p.client.StatObject(t.Context(), bucket, p.prefix+"/s/line%0Abreak%5C%FF", minio.StatObjectOptions{})
	must(t, err)
	if m := info.UserMetadata; !strings.HasPrefix(m["Mtime"], "1552521600.5") || m["Sha256"] != fmt.Sprintf("%x", sha256.Sum256([]byte("2"))) || m["Edgesched-Version"] != "1" {
		t.Errorf("got the metadata %v", m)
	}
}

func TestRepeatsChangeNothingAndOtherContentGoesBeside(t *testing.T) {
	p := newPlace(t)
	_, err := p.client.Client.PutObject(t.Context(), bucket, p.prefix+"/s/c", strings.NewReader("theirs"), 6, minio.PutObjectOptions{})
	must(t, err)
	p.send(standard, map[string]string{"a.csv": table})
	p.send(nil, map[string]string{"a.csv": table, "b.csv": table})
	p.send(standard, map[string]string{"a.csv": table, "b.csv": table})
	for range 2 {
		p.send(nil, map[string]string{"a.csv": otherTable, "c": "ours"})
		p.send(standard, map[string]string{"b.csv": otherTable})
	}
	p.want(map[string]string{
		"a.csv.zst": table, "a~" + mark(otherTable) + ".csv": otherTable,
		"b.csv": table, "b~" + mark(otherTable) + ".csv.zst": otherTable,
		"c": "theirs", "c~" + mark("ours"): "ours",
	})
}

func TestAnotherSenderThatComesFirstIsNotReplaced(t *testing.T) {
	for _, text := range []string{"ours", large} {
		p := newPlace(t)
		raced := p.through(func(r *http.Request) {
			if r.Method == http.MethodPut && strings.HasSuffix(r.URL.Path, "/a") {
				_ = p.upload("a", "theirs")
			}
		})
		if err := raced.upload("a", text); err == nil || errors.Is(err, agent.ErrDenied) {
			t.Errorf("got %v", err)
		}
		p.send(nil, map[string]string{"a": text})
		p.want(map[string]string{"a": "theirs", "a~" + mark(text): text})
	}
}

func TestDamageOnTheWayIsCaught(t *testing.T) {
	for _, text := range []string{table, large} {
		p := newPlace(t)
		err := p.through(func(r *http.Request) {
			if r.Method == http.MethodPut && strings.HasSuffix(r.URL.Path, "/a") {
				body, _ := io.ReadAll(r.Body)
				body[5] ^= 1
				r.Body = io.NopCloser(bytes.NewReader(body))
			}
		}).upload("a", text)
		if !errors.Is(err, agent.ErrRefused) {
			t.Errorf("got %v", err)
		}
		p.want(map[string]string{})
	}
}

func TestWrongKeysEndTheRunAndALongNameDoesNot(t *testing.T) {
	p := newPlace(t)
	err := p.uploader("wrong").Upload(t.Context(), agent.Upload{Name: "a", Content: strings.NewReader("")})
	if !errors.Is(err, agent.ErrDenied) || !strings.Contains(err.Error(), "check the keys") {
		t.Errorf("got %v", err)
	}
	for _, name := range []string{strings.Repeat("long/", 250), ".edgesched-probe"} {
		if err := p.upload(name, "1"); !errors.Is(err, agent.ErrRefused) {
			t.Errorf("%.20s: got %v", name, err)
		}
	}
}

// unreachable returns an uploader whose endpoint fails the test if it is asked.
func unreachable(t *testing.T) agent.Uploader {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a request was made") }))
	t.Cleanup(server.Close)
	u, err := s3.NewUploader("s3://lab", &s3.Options{Endpoint: server.URL, AccessKey: accessKey, SecretKey: secretKey})
	must(t, err)
	return u
}

func TestACopyThatDoesNotRestoreIsNotSent(t *testing.T) {
	var compressed bytes.Buffer
	must(t, standard.Process(context.Background(), &compressed, strings.NewReader(table)))
	err := unreachable(t).Upload(t.Context(), agent.Upload{
		Name: "a.zst", Suffix: ".zst", Lossless: true, Content: bytes.NewReader(compressed.Bytes()), Size: int64(compressed.Len()),
		OriginalSHA256: sha256.Sum256([]byte(otherTable)),
	})
	if !errors.Is(err, agent.ErrRefused) {
		t.Errorf("got %v", err)
	}
}

func TestSettings(t *testing.T) {
	wantError := func(location, words string) {
		t.Helper()
		if _, err := s3.NewUploader(location, nil); err == nil || !strings.Contains(err.Error(), words) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want %q", location, err, words)
		}
	}
	t.Setenv("AWS_ENDPOINT_URL", "127.0.0.1:1")
	for _, location := range []string{"", "s3://", "http://lab", "s3://me:hunter2@lab", "s3://host:9000/lab"} {
		wantError(location, "s3://BUCKET/PREFIX")
	}
	wantError("s3://lab", "AWS_ENDPOINT_URL")
	t.Setenv("AWS_ENDPOINT_URL_S3", "http://127.0.0.1:2/")
	wantError("s3://lab", "AWS_ACCESS_KEY_ID")

	file := filepath.Join(t.TempDir(), "credentials")
	must(t, os.WriteFile(file, []byte("[tem]\naws_access_key_id = a\naws_secret_access_key = b\n"), 0o600))
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", file)
	t.Setenv("AWS_PROFILE", "tem")
	u, err := s3.NewUploader("s3://lab/100% raw/", nil)
	must(t, err)
	if got, want := u.Destination(), "s3://lab/100% raw at http://127.0.0.1:2"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
