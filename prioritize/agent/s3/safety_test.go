package s3_test

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/signer"

	"github.com/edgesched/edgesched/prioritize/agent"
	"github.com/edgesched/edgesched/prioritize/operator"
)

// put writes an object as another tool would.
func (p place) put(name, text string, metadata map[string]string) {
	p.Helper()
	_, err := p.client.Client.PutObject(p.Context(), bucket, p.prefix+"/s/"+name, strings.NewReader(text), int64(len(text)),
		minio.PutObjectOptions{UserMetadata: metadata, PartSize: 5 << 20})
	must(p, err)
}

// edit changes an object and keeps its metadata, as s3fs does.
func (p place) edit(name, text string) {
	p.Helper()
	info, err := p.client.StatObject(p.Context(), bucket, p.prefix+"/s/"+name, minio.StatObjectOptions{})
	must(p, err)
	p.put(name, text, info.UserMetadata)
}

func TestMetadataIsNoProof(t *testing.T) {
	p := newPlace(t)
	raw, compressed := map[string]string{"emptied": "123", "edited": "456"}, map[string]string{"c": table}
	p.send(nil, raw)
	p.send(standard, compressed)
	p.edit("emptied", "")
	p.edit("edited", "457")
	p.edit("c.zst", "")
	p.send(nil, raw)
	p.send(standard, compressed)
	p.want(map[string]string{
		"emptied": "", "emptied~" + mark("123"): "123", "edited": "457", "edited~" + mark("456"): "456", "c.zst": "", "c~" + mark(table) + ".zst": table,
	})
}

func TestAnotherToolsCopyIsRecognized(t *testing.T) {
	files := map[string]string{"a.csv": table, "large": large}
	for _, opaque := range []bool{false, true} {
		p := newPlace(t)
		for name, text := range files {
			p.put(name, text, nil)
		}
		var reads atomic.Int32
		q := p.behind(func(w http.ResponseWriter, r *http.Request, store http.Handler) {
			if r.Method == http.MethodGet && r.URL.RawQuery == "" {
				reads.Add(1)
			}
			if opaque && r.Method == http.MethodHead {
				w = withoutETag{w}
			}
			store.ServeHTTP(w, r)
		})
		for _, op := range []operator.Operator{nil, standard} {
			if s := q.send(op, files); s.SentBytes > 0 || (reads.Load() > 0) != opaque {
				t.Errorf("with opaque ETags %t, %d bytes were sent and %d objects read", opaque, s.SentBytes, reads.Load())
			}
		}
		p.want(files)
	}
}

type withoutETag struct{ http.ResponseWriter }

func (w withoutETag) WriteHeader(status int) {
	w.Header().Del("ETag")
	w.ResponseWriter.WriteHeader(status)
}

// unconditional stands for a store that ignores If-None-Match, or answers it with 501.
func (p place) unconditional(rejects bool, before func(*http.Request)) place {
	return p.behind(func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		before(r)
		if r.Header.Get("If-None-Match") != "" && rejects {
			_, _ = io.Copy(io.Discard, r.Body)
			w.WriteHeader(http.StatusNotImplemented)
			return
		} else if r.Header.Get("If-None-Match") != "" {
			r.Header.Del("If-None-Match")
			r.Header.Del("Authorization")
			r.Header.Del("X-Forwarded-For") // The next proxy adds to it.
			r.URL = &url.URL{Scheme: "http", Host: r.Host, Path: r.URL.Path, RawQuery: r.URL.RawQuery}
			r = signer.SignV4(*r, accessKey, secretKey, "", "us-east-1")
		}
		store.ServeHTTP(w, r)
	})
}

func TestTwoSendersAreSafeWithoutConditionalWrites(t *testing.T) {
	for _, rejects := range []bool{false, true} {
		for _, ours := range []string{"ours", large} {
			p := newPlace(t)
			rival := p.unconditional(rejects, func(*http.Request) {})
			// The rival does all its work in the instant before our object appears.
			var once sync.Once
			p.unconditional(rejects, func(r *http.Request) {
				if creates(r) && strings.HasSuffix(r.URL.Path, "/a") {
					once.Do(func() { rival.send(nil, map[string]string{"a": "theirs"}) })
				}
			}).send(nil, map[string]string{"a": ours})
			p.want(map[string]string{"a": ours, "a~" + mark("theirs"): "theirs"})
		}
	}
}

func TestARivalThatCameAndWentBeforeOurClaimIsNotReplaced(t *testing.T) {
	p := newPlace(t)
	var once sync.Once
	p.unconditional(false, func(r *http.Request) {
		if strings.Contains(r.URL.Path, "claim") {
			once.Do(func() { p.put("a", "theirs", nil) })
		}
	}).send(nil, map[string]string{"a": "ours"})
	p.want(map[string]string{"a": "theirs", "a~" + mark("ours"): "ours"})
}

func TestNamesThatEscapeAlikeGetKeysOfTheirOwn(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a name cannot hold a backslash")
	}
	p := newPlace(t)
	p.send(nil, map[string]string{`a\b`: "1", "a%5Cb": "2", "a%255Cb": "3", "a%20b": "4"})
	p.want(map[string]string{"a%5Cb": "1", "a%255Cb": "2", "a%25255Cb": "3", "a%20b": "4"})
}

func TestOneForbiddenKeyDoesNotEndTheRun(t *testing.T) {
	p := newPlace(t)
	forbid := func(suffix string) place {
		return p.behind(func(w http.ResponseWriter, r *http.Request, store http.Handler) {
			if r.Method == http.MethodPut && strings.HasSuffix(r.URL.Path, suffix) {
				w.WriteHeader(http.StatusForbidden)
				return
			}
			store.ServeHTTP(w, r)
		})
	}
	dir := p.folder(map[string]string{"1.exe": "1", "2": "2"})
	if _, err := forbid("").drain(dir, t.TempDir(), agent.Options{}); !errors.Is(err, agent.ErrDenied) {
		t.Errorf("with no right to put at all, got %v", err)
	}
	if _, err := forbid(".exe").drain(dir, t.TempDir(), agent.Options{Uploads: 1}); !errors.Is(err, agent.ErrIncomplete) || !strings.Contains(err.Error(), `"1.exe": refused`) {
		t.Errorf("got %v", err)
	}
	p.want(map[string]string{"2": "2"})
}

func TestAStoreThatKeepsOtherBytesIsNotBelieved(t *testing.T) {
	p := newPlace(t)
	err := p.behind(func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		if r.Method != http.MethodPut || !strings.HasSuffix(r.URL.Path, "/a") {
			store.ServeHTTP(w, r)
			return
		}
		p.put("a", "124", map[string]string{"Sha256": fmt.Sprintf("%x", sha256.Sum256([]byte("123")))})
	}).upload("a", "123")
	if !errors.Is(err, agent.ErrRefused) {
		t.Errorf("got %v", err)
	}
}

func TestASlowCompletionIsNoStall(t *testing.T) {
	const stall = time.Second
	p := newPlace(t)
	var brokenOff atomic.Bool
	slow := p.behind(func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		if r.Method != http.MethodPost || !r.URL.Query().Has("uploadId") || !strings.HasSuffix(r.URL.Path, "/a") {
			store.ServeHTTP(w, r)
			return
		}
		answer := httptest.NewRecorder()
		store.ServeHTTP(answer, r)
		select {
		case <-r.Context().Done():
			brokenOff.Store(true)
		case <-time.After(2 * stall):
			_, _ = answer.Body.WriteTo(w)
		}
	})
	if _, err := slow.drain(p.folder(map[string]string{"a": large}), t.TempDir(), agent.Options{Stall: stall}); err != nil || brokenOff.Load() {
		t.Errorf("got %v; broken off: %t", err, brokenOff.Load())
	}
}
