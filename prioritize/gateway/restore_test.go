package gateway_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/edgesched/edgesched/prioritize/gateway"
	"github.com/edgesched/edgesched/prioritize/internal/wire"
	"github.com/edgesched/edgesched/prioritize/lossless"
	"github.com/edgesched/edgesched/prioritize/operator"
)

var table = strings.Repeat("well,channel\n", 1000)

// encoded returns an upload of table as an agent makes it.
func encoded(t *testing.T) (wire.Upload, string) {
	var body strings.Builder
	must(t, lossless.Operator{}.Process(t.Context(), &body, strings.NewReader(table)))
	return wire.Upload{Name: "a.csv", Digest: digest(body.String()), Original: digest(table), Encoded: true, OriginalSize: int64(len(table))}, body.String()
}

func TestAnEncodedUploadIsStoredAsItsOriginal(t *testing.T) {
	f := start(t, nil)
	u, body := encoded(t)
	w := f.do(request("s", u, strings.NewReader(body)))
	if w.Code != http.StatusOK || !wire.Restores(w.Header()) || w.Header().Get(wire.HeaderStored) != fmt.Sprintf("%x", [32]byte(digest(table))) {
		t.Errorf("got %d %v %s", w.Code, w.Header(), w.Body)
	}
	if !f.send("a.csv", table).Repeat || !f.accept(request("s", u, strings.NewReader(body))).Repeat {
		t.Error("the same file was not a repeat")
	}
	f.do(request("s", wire.Upload{}, nil))
	f.expect(files{"s/a.csv": table})

	got := f.Stats()
	want := gateway.Stats{Delivered: 3, Repeats: 2, Refused: 1, ReceivedBytes: int64(2*len(body) + len(table)), StoredBytes: int64(len(table)), LastDelivery: got.LastDelivery}
	if diff := cmp.Diff(want, got); diff != "" || time.Since(got.LastDelivery) > time.Hour {
		t.Error(diff, got.LastDelivery)
	}
}

func TestAnEncodedUploadThatIsNotWhatItSaysIsRefused(t *testing.T) {
	for want, spoil := range map[string]func(u *wire.Upload, body *string){
		"400 the original should have 13000": func(u *wire.Upload, _ *string) { u.Original = digest("other") },
		"400 the original should have 13001": func(u *wire.Upload, _ *string) { u.OriginalSize++ },
		"413 the body expands past":          func(u *wire.Upload, _ *string) { u.OriginalSize-- },
		"413 the file is above the limit":    func(u *wire.Upload, _ *string) { u.OriginalSize = 20_001 },
		"400 X-Edgesched-Processed":          func(u *wire.Upload, _ *string) { u.Original = wire.Digest{} },
		"400 Content-Digest":                 func(_ *wire.Upload, body *string) { *body += "x" },
		"400 lossless: restore: block":       func(u *wire.Upload, body *string) { u.Digest, *body = wire.Digest{}, (*body)[:len(*body)-6] },
		"400 lossless: restore: the input":   func(u *wire.Upload, body *string) { u.Digest, *body = wire.Digest{}, table },
	} {
		f := start(t, &gateway.Options{MaxBytes: 20_000})
		u, body := encoded(t)
		spoil(&u, &body)
		w := f.do(request("s", u, strings.NewReader(body)))
		if got := fmt.Sprint(w.Code, " ", w.Body); !strings.HasPrefix(got, want) || !wire.Restores(w.Header()) {
			t.Errorf("got %q, want %q", got, want)
		}
		f.expect(files{})
	}
}

func TestTheAnswerTellsOfALossyStore(t *testing.T) {
	f := start(t, &gateway.Options{Operator: firstThree})
	u, body := encoded(t)
	for range 2 {
		if got := f.do(request("s", u, strings.NewReader(body))).Header().Get(wire.HeaderStored); got != fmt.Sprintf("%x", [32]byte(digest("wel"))) {
			t.Errorf("got %s", got)
		}
	}
}

func TestAFileKeepsItsTime(t *testing.T) {
	for _, want := range []time.Time{time.Unix(1550000000, 123_456_700), time.Date(2400, 1, 1, 0, 0, 0, 0, time.UTC)} {
		f := start(t, nil)
		u, body := encoded(t)
		u.Time = want
		f.accept(request("s", u, strings.NewReader(body)))
		info, err := os.Stat(filepath.Join(f.dir, "s", "a.csv"))
		must(t, err)
		if got := f.receipts()[0].Time; !got.Equal(want) {
			t.Errorf("the receipt has %v, want %v", got, want)
		}
		// Some file systems end in 2038 or 2262, and give their last time.
		if got := info.ModTime(); !got.Equal(want) && (want.Year() < 2038 || got.Year() != 2038 && got.Year() != 2262) {
			t.Errorf("the file has %v, want %v", got, want)
		}
	}
}

func TestADigestInATrailerCounts(t *testing.T) {
	right := digest("content").String()
	for trailer, want := range map[string]int{
		right: 200, strings.TrimSuffix(right, "=:") + ":": 200, digest("other").String(): 400, "md5=:AAAA:": 400,
	} {
		f := start(t, nil)
		server := httptest.NewServer(f)
		r, err := http.NewRequest(http.MethodPost, server.URL+"/stream/s", io.MultiReader(strings.NewReader("content")))
		must(t, err)
		r.Header, r.Trailer = wire.Upload{Name: "a"}.Header(), http.Header{wire.HeaderDigest: {trailer}}
		response, err := server.Client().Do(r)
		must(t, err)
		must(t, response.Body.Close())
		server.Close()
		if stored := len(f.visible()) == 1; response.StatusCode != want || stored != (want == 200) {
			t.Errorf("%s: got %d, stored: %t", trailer, response.StatusCode, stored)
		}
	}
}

func TestTheOperatorsReportIsFollowed(t *testing.T) {
	var log bytes.Buffer
	f := start(t, &gateway.Options{Logger: slog.New(slog.NewTextHandler(&log, nil)), Operator: operatorFunc(func(ctx context.Context, dst io.Writer, src io.Reader) error {
		switch call := operator.CallFrom(ctx); call.Name {
		case "declined":
			return operator.ErrDeclined
		case "encoded":
			return lossless.Operator{}.Process(ctx, dst, src)
		default:
			call.Suffix, call.Warning = ".3", "much was cut"
			return firstThree(ctx, dst, src)
		}
	})})
	for _, name := range []string{"declined", "encoded", "cut", "cut"} {
		f.send(name, table)
	}
	f.expect(files{"s/declined": table, "s/encoded": table, "s/cut.3": "wel"})
	if got := log.String(); strings.Count(got, "WARN") != 3 || !strings.Contains(got, "much was cut") || !strings.Contains(got, "Standard") {
		t.Errorf("the log is %s", got)
	}
}
