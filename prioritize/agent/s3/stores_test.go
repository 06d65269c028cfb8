package s3_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/edgesched/edgesched/prioritize/agent"
)

// These stand for documented behavior of stores that cannot be run here.

func refuse(w http.ResponseWriter, r *http.Request, status int, code string) {
	_, _ = io.Copy(io.Discard, r.Body)
	w.WriteHeader(status)
	fmt.Fprintf(w, "<Error><Code>%s</Code></Error>", code)
}

// creates reports whether a request makes an object appear.
func creates(r *http.Request) bool {
	return r.Method == http.MethodPut && r.URL.RawQuery == "" || r.Method == http.MethodPost && r.URL.Query().Has("uploadId")
}

// oncePerSecond is how R2 and Google's store treat writes to one key.
func (p place) oncePerSecond() place {
	var written sync.Map
	return p.behind(func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		if last, ok := written.Load(r.URL.Path); creates(r) && ok && time.Since(last.(time.Time)) < time.Second {
			refuse(w, r, http.StatusTooManyRequests, "SlowDown")
			return
		} else if creates(r) {
			written.Store(r.URL.Path, time.Now())
		}
		store.ServeHTTP(w, r)
	})
}

// conditionalOnly is a bucket whose policy demands If-None-Match, and so allows no copy.
func (p place) conditionalOnly() place {
	return p.behind(func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		if creates(r) && r.Header.Get("If-None-Match") == "" {
			refuse(w, r, http.StatusForbidden, "AccessDenied")
			return
		}
		store.ServeHTTP(w, r)
	})
}

// prefixPolicy is Ceph with the right to list only a prefix: a missing key gets 403.
func (p place) prefixPolicy() place {
	return p.behind(func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		if r.Method == http.MethodHead {
			w = notFoundAsForbidden{w}
		}
		if query := r.URL.Query(); query.Has("list-type") && !strings.HasPrefix(query.Get("prefix"), p.prefix+"/s/") {
			refuse(w, r, http.StatusForbidden, "AccessDenied")
			return
		}
		store.ServeHTTP(w, r)
	})
}

type notFoundAsForbidden struct{ http.ResponseWriter }

func (w notFoundAsForbidden) WriteHeader(status int) {
	if status == http.StatusNotFound {
		status = http.StatusForbidden
	}
	w.ResponseWriter.WriteHeader(status)
}

func TestOtherStoresTakeFiles(t *testing.T) {
	for name, store := range map[string]func(place) place{
		"conditional only": place.conditionalOnly, "Ceph": place.prefixPolicy, "R2": place.oncePerSecond,
		"Google": func(p place) place { return p.unconditional(false, func(*http.Request) {}).oncePerSecond() },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p, files := newPlace(t), map[string]string{"d/small": "1", "large": large}
			s, err := store(p).drain(p.folder(files), t.TempDir(), agent.Options{Delete: true, Patience: 10 * time.Second})
			if err != nil || s.Removed != 2 {
				t.Errorf("got %+v, %v", s, err)
			}
			p.want(files)
		})
	}
}

func TestADamagedObjectStaysUnlessItsCopyIsThere(t *testing.T) {
	failsWith200 := func(p place) place {
		return p.behind(func(w http.ResponseWriter, r *http.Request, store http.Handler) {
			if r.Header.Get("X-Amz-Copy-Source") != "" {
				refuse(w, r, http.StatusOK, "InternalError")
				return
			}
			store.ServeHTTP(w, r)
		})
	}
	for _, store := range []func(place) place{failsWith200, place.conditionalOnly} {
		p := newPlace(t)
		dir, state := p.folder(map[string]string{"a": "1"}), t.TempDir()
		_, err := p.drain(dir, state, agent.Options{})
		must(t, err)
		p.edit("a", "x")
		for _, want := range []int{1, 0} {
			if s, err := store(p).drain(dir, state, agent.Options{Verify: true}); err != nil || s.Damaged != want {
				t.Errorf("got %+v, %v", s, err)
			}
		}
		p.want(map[string]string{"a": "x", "a~" + mark("1"): "1"})
		p.wantRestored(t.TempDir(), map[string]string{"a": "1"})
	}
}

func TestAnArchivedObjectIsNotSentAgain(t *testing.T) {
	p, files := newPlace(t), map[string]string{"a.csv": table}
	dir, state := p.folder(files), t.TempDir()
	_, err := p.drain(dir, state, agent.Options{Operator: standard})
	must(t, err)
	archive := p.behind(func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		if r.Method != http.MethodHead && r.URL.RawQuery == "" {
			if r.Method != http.MethodGet {
				t.Errorf("got %s %s", r.Method, r.URL)
			}
			refuse(w, r, http.StatusForbidden, "InvalidObjectState")
			return
		}
		store.ServeHTTP(w, r)
	})
	if s, err := archive.drain(dir, state, agent.Options{Verify: true}); !strings.Contains(fmt.Sprint(err), `"a.csv": archived`) || s.Unproven != 1 || s.Delivered != 0 {
		t.Errorf("got %+v, %v", s, err)
	}
	if s, err := archive.drain(dir, t.TempDir(), agent.Options{Delete: true}); err != nil || s.Kept != 1 {
		t.Errorf("with a new state, got %+v, %v", s, err)
	}
}
