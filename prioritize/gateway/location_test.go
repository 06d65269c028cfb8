//go:build unix

package gateway_test

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/edgesched/edgesched/prioritize/gateway"
	"github.com/edgesched/edgesched/prioritize/internal/wire"
)

// tidy does what find -type d -empty -delete does.
func tidy(dir string) {
	var folders []string
	_ = filepath.WalkDir(dir, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			folders = append([]string{name}, folders...)
		}
		return nil
	})
	for _, name := range folders {
		_ = os.Remove(name)
	}
}

func TestEmptyFoldersMayGoAtAnyTime(t *testing.T) {
	f, want := start(t, nil), files{}
	for i := range 20 {
		tidy(f.dir)
		var tidying sync.WaitGroup
		tidying.Go(func() { tidy(f.dir) })
		name := fmt.Sprintf("%d/b/c", i)
		f.send(name, name)
		want["s/"+name] = name
		tidying.Wait()
	}
	f.expect(want)
}

// removals are ways in which a store goes.
var removals = map[string]func(dir, elsewhere string) error{
	"deleted":             func(dir, _ string) error { return os.RemoveAll(dir) },
	"its parent deleted":  func(dir, _ string) error { return os.RemoveAll(filepath.Dir(dir)) },
	"deleted and made":    func(dir, _ string) error { return errors.Join(os.RemoveAll(dir), os.Mkdir(dir, 0o777)) },
	"moved":               os.Rename,
	"own folder deleted":  func(dir, _ string) error { return os.RemoveAll(filepath.Join(dir, ".edgesched")) },
	"empty files deleted": func(dir, _ string) error { return os.Remove(filepath.Join(dir, ".edgesched", "lock")) },
}

func TestAStoreThatGoesIsMadeAnew(t *testing.T) {
	for name, remove := range removals {
		t.Run(name, func(t *testing.T) {
			f := start(t, nil)
			must(t, remove(f.dir, filepath.Join(t.TempDir(), "old")))
			f.send("a", "1")
			f.expect(files{"s/a": "1"})
			must(t, f.Check())
			if _, err := gateway.New(f.dir, nil); err == nil {
				t.Error("the new store is not locked")
			}
		})
	}
}

func TestAnUploadToAStoreThatGoesIsNotAcknowledged(t *testing.T) {
	for name, remove := range removals {
		f := start(t, nil)
		body, sender := io.Pipe()
		go func() {
			fmt.Fprint(sender, "123")
			_, _ = sender.Write(nil) // Returns once the gateway asks for more.
			if got := f.Stats().BacklogBytes; got != 3 {
				t.Errorf("the backlog is %d bytes, want 3", got)
			}
			sender.CloseWithError(remove(f.dir, filepath.Join(t.TempDir(), "old")))
		}()
		if w := f.do(request("s", wire.Upload{Name: "a"}, body)); w.Code != http.StatusInternalServerError || f.Stats().BacklogBytes != 0 {
			t.Errorf("%s: got %d %s, %+v", name, w.Code, w.Body, f.Stats())
		}
		f.send("a", "123")
		f.expect(files{"s/a": "123"})
	}
}

func TestALostStoreIsReportedUntilItCanBeMade(t *testing.T) {
	f := start(t, nil)
	must(t, os.RemoveAll(f.dir))
	must(t, os.WriteFile(f.dir, nil, 0o666))
	if w := f.do(request("s", wire.Upload{Name: "a"}, strings.NewReader("1"))); w.Code != http.StatusInternalServerError || f.Stats().Failed != 1 {
		t.Errorf("got %d, %+v", w.Code, f.Stats())
	}
	if err := f.Check(); !errors.Is(err, gateway.ErrStoreLost) || !strings.Contains(err.Error(), "not a directory") {
		t.Errorf("got %v", err)
	}
	must(t, os.Remove(f.dir))
	must(t, f.Check())
	f.send("a", "1")
	f.expect(files{"s/a": "1"})
}
