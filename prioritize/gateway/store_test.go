package gateway_test

import (
	"errors"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/edgesched/edgesched/prioritize/gateway"
	"github.com/edgesched/edgesched/prioritize/internal/durable"
	"github.com/edgesched/edgesched/prioritize/internal/wire"
)

const sample = "testdata/store-v1"

func TestAVersion1StoreOpens(t *testing.T) {
	f := newFolder(t)
	must(t, os.CopyFS(f.dir, os.DirFS(sample)))
	f.open(nil)
	if got := f.check(wire.Upload{Name: "grid/1.png", Digest: digest("second")}); got.Stored != "s/grid/1~16367aac.png" || got.State != wire.Sound {
		t.Errorf("got %+v", got)
	}
	if got := f.check(wire.Upload{Name: `C:\2.png`, Digest: digest("original")}); got.State != wire.Missing {
		t.Errorf("for the original of a processed file, got %+v", got)
	}
	if f.send(`C:\2.png`, "original").Repeat || !f.send("grid/1.png", "second").Repeat {
		t.Error("a repeat is mistaken")
	}
	f.expect(files{
		"s/grid/1.png": "second", "s/grid/1" + mark("first") + ".png": "first",
		"s/C%3A/2.png": "original", "s/C%3A/2" + mark("small") + ".png": "small",
	})
}

func TestANewStoreIsWrittenAsTheSample(t *testing.T) {
	f := start(t, nil)
	f.accept(request("s", wire.Upload{Name: "grid/1.png", Tag: "tem", Time: time.UnixMilli(1550000000_250)}, strings.NewReader("first")))
	must(t, f.Close())
	must(t, fs.WalkDir(os.DirFS(f.dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		got, errGot := os.ReadFile(filepath.Join(f.dir, name))
		want, errWant := os.ReadFile(filepath.Join(sample, name))
		if diff := cmp.Diff(strings.TrimSpace(string(want)), strings.TrimSpace(string(got))); diff != "" {
			t.Errorf("%s (-sample +new):\n%s", name, diff)
		}
		return errors.Join(errGot, errWant)
	}))
}

func TestAStoreOfAnotherVersionIsRefusedUntouched(t *testing.T) {
	for format, want := range map[string]string{`{"version":2}`: "version 2", `{}`: "no version", `{"ver`: "store.json is damaged"} {
		f := newFolder(t)
		f.write(".edgesched/store.json", format)
		_, err := gateway.New(f.dir, nil)
		if own, _ := os.ReadDir(filepath.Join(f.dir, ".edgesched")); err == nil || !strings.Contains(err.Error(), want) || len(own) != 1 {
			t.Errorf("%s: got %v and %d files, want %q and 1", format, err, len(own), want)
		}
	}
}

func TestAStoreServesOneGateway(t *testing.T) {
	f := start(t, nil)
	if _, err := gateway.New(f.dir, nil); err == nil || !strings.Contains(err.Error(), "another gateway") {
		t.Errorf("got %v", err)
	}
	f.send("a", "1")
	f.expect(files{"s/a": "1"})
}

func TestARepeatMendsWhatACrashOrAPersonLeft(t *testing.T) {
	remove := func(name string) func(*fixture) {
		return func(f *fixture) { must(f.t, os.RemoveAll(filepath.Join(f.dir, name))) }
	}
	for name, c := range map[string]struct {
		damage func(*fixture)
		want   files
	}{
		"half an upload":       {func(f *fixture) { f.write(".edgesched/incoming/X", "12") }, files{"s/a": "123"}},
		"receipt without file": {remove("s"), files{"s/a": "123"}},
		"file without receipt": {remove(".edgesched"), files{"s/a": "123"}},
		"empty receipt": {func(f *fixture) {
			receipts, _ := fs.Glob(os.DirFS(f.dir), ".edgesched/receipts/s/*")
			f.write(receipts[0], "")
		}, files{"s/a": "123"}},
		"edited file": {func(f *fixture) { f.write("s/a", "124") }, files{"s/a": "124", "s/a" + mark("123"): "123"}},
	} {
		t.Run(name, func(t *testing.T) {
			opts := &gateway.Options{Operator: firstThree}
			f := start(t, opts)
			f.send("a", "123456")
			must(t, f.Close())
			c.damage(f)
			f.open(opts).send("a", "123456")
			f.expect(c.want)
		})
	}
}

func TestAStoreThatCannotBeWrittenAsksForARetry(t *testing.T) {
	for _, blocked := range []string{".edgesched/incoming", ".edgesched/receipts"} {
		f := start(t, nil)
		must(t, os.Remove(filepath.Join(f.dir, blocked)))
		f.write(blocked, "a file in the way")
		w := f.do(request("s", wire.Upload{Name: "a"}, strings.NewReader("1")))
		if w.Code != http.StatusInternalServerError || strings.Contains(w.Body.String(), ".edgesched") {
			t.Errorf("%s: got %d %q", blocked, w.Code, w.Body)
		}
		f.expect(files{})
	}
}

// If any one flush is dropped, or its error is, a file is confirmed that a loss of power would take.
func TestNothingIsConfirmedUntilItIsFlushed(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a folder cannot be flushed")
	}
	defer func() { durable.Sync = (*os.File).Sync }()
	for _, failing := range []string{".edgesched/incoming/*", "s/d", "s", ".", ".edgesched/receipts/s/*", ".edgesched/receipts/s"} {
		durable.Sync = (*os.File).Sync
		f := start(t, nil)
		durable.Sync = func(file *os.File) error {
			if is, _ := filepath.Match(filepath.Join(f.dir, failing), filepath.Clean(file.Name())); is {
				return syscall.EIO
			}
			return nil
		}
		if w := f.do(request("s", wire.Upload{Name: "d/a"}, strings.NewReader("1"))); w.Code != http.StatusInternalServerError {
			t.Errorf("%s cannot be flushed, but got %d", failing, w.Code)
		}
	}
}
