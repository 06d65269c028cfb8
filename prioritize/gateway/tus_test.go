package gateway_test

import (
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/edgesched/edgesched/prioritize/gateway"
	"github.com/edgesched/edgesched/prioritize/internal/wire"
)

func tusRequest(method, target string, body io.Reader, headers ...string) *http.Request {
	r := httptest.NewRequest(method, target, body)
	r.Header.Set("Tus-Resumable", "1.0.0")
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	return r
}

func creation(u wire.Upload, length int) *http.Request {
	r := tusRequest(http.MethodPost, "/stream/s/uploads", nil, "Upload-Length", fmt.Sprint(length))
	for name, values := range u.Announcement() {
		r.Header[name] = values
	}
	return r
}

func patch(location string, offset int, body io.Reader) *http.Request {
	return tusRequest(http.MethodPatch, location, body, "Upload-Offset", fmt.Sprint(offset), "Content-Type", "application/offset+octet-stream")
}

func (f *fixture) want(status int, r *http.Request) http.Header {
	f.t.Helper()
	w := f.do(r)
	if w.Code != status || w.Header().Get("Tus-Resumable") != "1.0.0" {
		f.t.Fatalf("%s %s: got %d %s, want %d", r.Method, r.URL, w.Code, w.Body, status)
	}
	return w.Header()
}

func (f *fixture) create(r *http.Request) (location string) {
	f.t.Helper()
	target, err := r.URL.Parse(f.want(http.StatusCreated, r).Get("Location"))
	must(f.t, err)
	return target.Path
}

func (f *fixture) offset(location string) string {
	f.t.Helper()
	return f.want(http.StatusOK, tusRequest(http.MethodHead, location, nil)).Get("Upload-Offset")
}

func (f *fixture) wantParts(count int) {
	f.t.Helper()
	if left, _ := os.ReadDir(filepath.Join(f.dir, ".edgesched", "unfinished")); len(left) != 2*count {
		f.t.Errorf("got %d files for unfinished uploads, want %d", len(left), 2*count)
	}
}

func TestAnUploadIsResumedAfterABreakAndARestart(t *testing.T) {
	encodedUpload, encodedBody := encoded(t)
	for body, u := range map[string]wire.Upload{table: {Name: "a.csv", Digest: digest(table)}, encodedBody: encodedUpload} {
		f := start(t, nil)
		location := f.create(creation(u, len(body)))
		f.want(http.StatusRequestTimeout, patch(location, 0, io.MultiReader(strings.NewReader(body[:20]), iotest.ErrReader(io.ErrUnexpectedEOF))))
		f.expect(files{})
		if got := f.open(nil).offset(location); got != "20" {
			t.Fatalf("got the offset %s", got)
		}
		if again := f.want(http.StatusCreated, creation(u, len(body))); again.Get("Upload-Offset") != "20" {
			t.Errorf("creating it again gives %v", again)
		}
		f.want(http.StatusConflict, patch(location, 19, strings.NewReader(body[19:])))
		f.want(http.StatusRequestEntityTooLarge, patch(location, 20, strings.NewReader(body[20:]+"!")))
		answer := f.want(http.StatusNoContent, patch(location, 20, strings.NewReader(body[20:])))
		if answer.Get(wire.HeaderStored) != fmt.Sprintf("%x", [32]byte(digest(table))) || answer.Get("Upload-Offset") != fmt.Sprint(len(body)) {
			t.Errorf("got %v", answer)
		}
		f.expect(files{"s/a.csv": table})

		// A sender that missed that answer is spared the bytes, whether it asks or starts over.
		if again := f.want(http.StatusOK, tusRequest(http.MethodHead, location, nil)); again.Get(wire.HeaderStored) != answer.Get(wire.HeaderStored) {
			t.Errorf("got %v", again)
		}
		if reply := f.accept(creation(u, len(body))); !reply.Repeat {
			t.Errorf("got %+v", reply)
		}
		f.wantParts(0)
		must(t, os.Remove(filepath.Join(f.dir, "s", "a.csv")))
		f.want(http.StatusNotFound, tusRequest(http.MethodHead, location, nil))
	}
}

func TestAFinishedUploadGivesItsOffsetUntilItExpires(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := start(t, &gateway.Options{Expiry: 4 * time.Hour})
		location := f.create(creation(wire.Upload{Name: "a"}, 2))
		f.want(http.StatusNoContent, patch(location, 0, strings.NewReader("12")))
		if got := f.open(&gateway.Options{Expiry: 4 * time.Hour}).offset(location); got != "2" {
			t.Errorf("got the offset %s", got)
		}
		f.want(http.StatusConflict, patch(location, 0, strings.NewReader("12")))
		time.Sleep(6 * time.Hour)
		f.want(http.StatusNotFound, tusRequest(http.MethodHead, location, nil))
		f.expect(files{"s/a": "12"})
	})
}

func (f *fixture) check(u wire.Upload) wire.Reply {
	r := httptest.NewRequest(http.MethodGet, "/stream/s/check", nil)
	r.Header = u.Announcement()
	return f.accept(r)
}

func TestAPlainTusClientIsServed(t *testing.T) {
	f := start(t, nil)
	if got := f.want(http.StatusNoContent, httptest.NewRequest(http.MethodOptions, "/stream/s/uploads", nil)); got.Get("Tus-Version") != "1.0.0" {
		t.Errorf("got %v", got)
	}
	create := func(name, length string) *http.Request {
		return tusRequest(http.MethodPost, "/stream/s/uploads", nil, "Upload-Length", length, "Upload-Metadata", "kind,filename "+base64.StdEncoding.EncodeToString([]byte(name)))
	}
	f.create(create("empty", "0"))
	location := f.create(create("å/b", "2"))
	f.want(http.StatusBadRequest, create("c", "-1"))
	f.want(http.StatusBadRequest, create("", "1"))
	f.want(http.StatusRequestEntityTooLarge, create("c", "9000000000"))
	f.want(http.StatusPreconditionFailed, httptest.NewRequest(http.MethodHead, location, nil))
	f.want(http.StatusUnsupportedMediaType, tusRequest(http.MethodPatch, location, nil, "Upload-Offset", "0"))
	f.want(http.StatusNotFound, tusRequest(http.MethodHead, strings.Replace(location, "/s/", "/other/", 1), nil))
	f.want(http.StatusNoContent, patch(location, 0, strings.NewReader("12")))
	f.expect(files{"s/empty": "", "s/å/b": "12"})
}

func TestPiecesThatDoNotAddUpAreDropped(t *testing.T) {
	f := start(t, nil)
	location := f.create(creation(wire.Upload{Name: "a", Digest: digest("12")}, 2))
	f.want(http.StatusNoContent, patch(location, 0, strings.NewReader("1")))
	f.want(http.StatusBadRequest, patch(location, 1, strings.NewReader("3")))
	f.expect(files{})
	f.wantParts(0)
}

func TestAWholePartOutlastsAStoreThatCannotBeWritten(t *testing.T) {
	f := start(t, nil)
	location := f.create(creation(wire.Upload{Name: "a", Digest: digest("12")}, 2))
	f.write(".edgesched/receipts/s", "a file in the way")
	f.want(http.StatusInternalServerError, patch(location, 0, strings.NewReader("12")))
	must(t, os.Remove(filepath.Join(f.dir, ".edgesched/receipts/s")))
	f.offset(location)
	f.expect(files{"s/a": "12"})
}

func TestUnfinishedUploadsCountAgainstALimitUntilDeletedOrExpired(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := start(t, &gateway.Options{MaxUnfinishedBytes: 10, Expiry: 4 * time.Hour})
		six := func() *http.Request { return creation(wire.Upload{Name: "a"}, 6) }
		location := f.create(six())
		f.want(http.StatusInsufficientStorage, six())
		f.want(http.StatusNoContent, tusRequest(http.MethodDelete, location, nil))
		location = f.create(six())
		for range 2 {
			f.offset(location)
			time.Sleep(3 * time.Hour)
			f.wantParts(1)
		}
		time.Sleep(3 * time.Hour)
		f.wantParts(0)
		f.expect(files{})
	})
}

func TestASenderTakesOverFromItsDeadConnection(t *testing.T) {
	f := start(t, &gateway.Options{Timeout: time.Hour})
	server := httptest.NewServer(f)
	defer server.Close()
	location := f.create(creation(wire.Upload{Name: "a"}, 4))
	silent, w := io.Pipe()
	defer func() { _ = w.Close() }()
	go func() {
		r := patch(server.URL+location, 0, silent)
		r.RequestURI = ""
		if response, err := server.Client().Do(r); err == nil {
			_ = response.Body.Close()
		}
	}()
	_, _ = io.WriteString(w, "12")
	for f.Stats().BacklogBytes < 2 {
		time.Sleep(time.Millisecond)
	}
	if got := f.offset(location); got != "2" {
		t.Fatalf("got the offset %s", got)
	}
	f.want(http.StatusNoContent, patch(location, 2, strings.NewReader("34")))
	f.expect(files{"s/a": "1234"})
}

func TestACheckTellsTheStateAndARepairRegainsTheName(t *testing.T) {
	remove := func(f *fixture, name string) { must(f.t, os.RemoveAll(filepath.Join(f.dir, name))) }
	for name, c := range map[string]struct {
		event func(*fixture)
		state string
		after files
	}{
		"untouched":     {func(*fixture) {}, wire.Sound, files{"s/a.tif": "123"}},
		"lost receipts": {func(f *fixture) { remove(f, ".edgesched/receipts") }, wire.Sound, files{"s/a.tif": "123"}},
		"deleted":       {func(f *fixture) { remove(f, "s") }, wire.Missing, files{"s/a.tif": "123"}},
		"damaged":       {func(f *fixture) { f.write("s/a.tif", "124") }, wire.Damaged, files{"s/a.tif": "123", "s/a~damaged.tif": "124"}},
		"deleted, and another version came": {func(f *fixture) {
			remove(f, "s")
			f.send("a.tif", "456")
		}, wire.Missing, files{"s/a.tif": "123", "s/a" + mark("456") + ".tif": "456"}},
	} {
		t.Run(name, func(t *testing.T) {
			f := start(t, nil)
			f.send("a.tif", "123")
			c.event(f)
			u := wire.Upload{Name: "a.tif", Digest: digest("123"), Repair: true}
			if reply := f.check(u); reply.State != c.state {
				t.Errorf("got %+v, want %s", reply, c.state)
			}
			f.accept(request("s", u, strings.NewReader("123")))
			f.expect(c.after)
		})
	}
}
