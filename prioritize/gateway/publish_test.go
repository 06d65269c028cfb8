package gateway_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/edgesched/edgesched/prioritize/internal/wire"
)

func mark(content string) string {
	d := digest(content)
	return fmt.Sprintf("~%x", d[:4])
}

func TestEveryNameKeepsItsContentInsideTheStore(t *testing.T) {
	f := start(t, nil)
	long := strings.Repeat("é", 200)
	names := []string{
		"a/1.png", "b/1.png", "A/1.PNG", `a\1.png`, "/a/1.png", "a", "a/1.png/c", "x", "../x", "%2E%2E/x", "../../../x", `..\..\x`,
		filepath.Join(f.top, "absolute"), `C:\scans\a.png`, "nul", "_nul", "é", "e\u0301", "\xff", "a\x00b", "x.", "x ",
		long + "1", long + "2", strings.Repeat("n", 255), "/" + strings.Repeat("n", 255), "../.edgesched/store.json",
	}
	want := files{}
	for _, repeat := range []bool{false, true} {
		for _, stream := range []string{"s", "..", ".edgesched"} {
			for _, name := range names {
				reply := f.accept(request(stream, wire.Upload{Name: name}, strings.NewReader(stream+name)))
				if want[reply.Stored] = stream + name; reply.Repeat != repeat {
					t.Errorf("%q in %q: got %+v", name, stream, reply)
				}
			}
		}
		f.open(nil)
	}
	for name, content := range want {
		if got, err := os.ReadFile(filepath.Join(f.dir, name)); string(got) != content || !filepath.IsLocal(name) {
			t.Errorf("%q holds %q, %v; want %q", name, got, err, content)
		}
	}
	if got := len(f.visible()); got != 3*len(names) || got != len(want) {
		t.Errorf("%d names gave %d paths and %d files", 3*len(names), len(want), got)
	}
}

func TestNothingIsReplaced(t *testing.T) {
	f := start(t, nil)
	f.write("s/a"+mark("three")+".png", "the owner's")
	for _, content := range []string{"one", "two", "one", "three", "two", ""} {
		f.send("a.png", content)
	}
	f.send("file", "1")
	f.send("file/x", "2")
	f.send("file/y", "3")
	f.send("folder/x", "4")
	f.send("folder", "5")
	f.expect(files{
		"s/a.png": "", "s/a" + mark("two") + ".png": "two", "s/a" + mark("one") + ".png": "one",
		"s/a" + mark("three") + ".png": "the owner's", "s/a" + mark("three") + "-2.png": "three",
		"s/file": "1", "s/file~dir/x": "2", "s/file~dir/y": "3", "s/folder/x": "4", "s/folder" + mark("5"): "5",
	})
}

func TestLinksAreNotFollowed(t *testing.T) {
	f := start(t, nil)
	f.write("../outside/x", "old")
	f.write("s/x", "old")
	for link, target := range map[string]string{"s/out": "../../outside", "s/y": "x"} {
		if err := os.Symlink(target, filepath.Join(f.dir, link)); err != nil {
			t.Skip("no symbolic links here:", err)
		}
	}
	f.send("out/x", "new")
	f.send("y", "new")
	f.expect(files{"1/2/3/outside/x": "old", "s/x": "old", "s/out~dir/x": "new", "s/y" + mark("new"): "new"})
}

func TestConcurrentUploadsOfOneName(t *testing.T) {
	f := start(t, nil)
	var running sync.WaitGroup
	var fresh atomic.Int32
	var replies [32]wire.Reply
	content := func(i int) string { return fmt.Sprint("version ", i%4) }
	for i := range replies {
		running.Go(func() {
			if replies[i] = f.send("new/folder/a.png", content(i)); !replies[i].Repeat {
				fresh.Add(1)
			}
		})
	}
	running.Wait()
	got := f.visible()
	for i := range 4 {
		if got["s/new/folder/a.png"] != content(i) && got["s/new/folder/a"+mark(content(i))+".png"] != content(i) {
			t.Errorf("%q is not among %v", content(i), got)
		}
	}
	if len(got) != 4 || fresh.Load() != 4 {
		t.Errorf("4 versions gave %d files, and %d uploads that were no repeat", len(got), fresh.Load())
	}
}
