package gateway_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/edgesched/edgesched/prioritize/gateway"
	"github.com/edgesched/edgesched/prioritize/internal/wire"
)

// sendVersion sends a.tif, modified at the given second, or with no time for 0.
func (f *fixture) sendVersion(content string, second int64) wire.Reply {
	u := wire.Upload{Name: "a.tif"}
	if second > 0 {
		u.Time = time.Unix(1550000000+second, 0)
	}
	return f.accept(request("s", u, strings.NewReader(content)))
}

// expectVersions checks the files, the first under the plain name, and that each has a true receipt.
func (f *fixture) expectVersions(newest string, others ...string) {
	f.t.Helper()
	want := files{"s/a.tif": newest}
	for _, content := range others {
		want["s/a"+mark(content)+".tif"] = content
	}
	f.expect(want)
	for _, r := range f.receipts() {
		if content, ok := want[r.Stored]; !ok || r.SHA256 != fmt.Sprintf("%x", [32]byte(digest(content))) {
			f.t.Errorf("a false receipt: %+v", r)
		}
		delete(want, r.Stored)
	}
	if len(want) > 0 {
		f.t.Errorf("no receipts for %v", want)
	}
}

func TestTheLastVersionToArriveGetsThePlainName(t *testing.T) {
	f := start(t, nil)
	f.sendVersion("zeros", 1)
	if reply := f.sendVersion("data", 3); reply.Stored != "s/a.tif" || reply.Repeat {
		t.Errorf("got %+v", reply)
	}
	f.expectVersions("data", "zeros")

	if reply := f.sendVersion("zeros", 1); reply.Stored != "s/a.tif" || !reply.Repeat { // It was copied back, with its old time.
		t.Errorf("got %+v", reply)
	}
	f.expectVersions("zeros", "data")
	f.sendVersion("no time", 0)
	f.expectVersions("no time", "zeros", "data")
}

func TestALossyCopyNeverStandsForItsOriginal(t *testing.T) {
	f := start(t, nil)
	f.sendProcessed("a.tif", "lossy", "original")
	if got := f.check(wire.Upload{Name: "a.tif", Digest: digest("original")}); got.State != wire.Missing {
		t.Errorf("a check gives %+v", got)
	}
	f.create(creation(wire.Upload{Name: "a.tif", Digest: digest("original")}, 8))
	f.send("a.tif", "original")
	f.expectVersions("original", "lossy")
	if reply := f.sendProcessed("a.tif", "lossier", "original"); !reply.Repeat {
		t.Errorf("got %+v", reply)
	}
	f.expectVersions("original", "lossy")
}

func TestAProcessedVersionKeepsItsReceiptWhenItMoves(t *testing.T) {
	f := start(t, &gateway.Options{Operator: firstThree})
	f.sendVersion("first", 1)
	f.sendVersion("second", 2)
	f.expectVersions("sec", "fir")
}

func TestVersionsThatArriveAtOnceAreAllKept(t *testing.T) {
	f := start(t, nil)
	var uploads sync.WaitGroup
	for i := range int64(18) {
		uploads.Go(func() { f.sendVersion(fmt.Sprint(i%6), 1+i%6) })
	}
	uploads.Wait()
	f.sendVersion("5", 6)
	f.expectVersions("5", "0", "1", "2", "3", "4")
}

func TestARepeatFinishesAChangeOfName(t *testing.T) {
	steps := [][2]string{{"a.tif", "a" + mark("old") + ".tif"}, {"a" + mark("new") + ".tif", "a.tif"}}
	for done := range len(steps) + 1 {
		f := start(t, nil)
		f.sendVersion("new", 2)
		f.sendVersion("old", 1) // Now new lies beside old, as it does just after its arrival.
		for _, step := range steps[:done] {
			must(t, os.Rename(filepath.Join(f.dir, "s", step[0]), filepath.Join(f.dir, "s", step[1])))
		}
		if got := f.open(nil).check(wire.Upload{Name: "a.tif", Digest: digest("old")}); got.State != wire.Sound {
			t.Errorf("after %d steps, a check gives %+v", done, got)
		}
		f.sendVersion("new", 2)
		f.expect(files{"s/a.tif": "new", "s/a" + mark("old") + ".tif": "old"})
	}
}

func TestAFolderKeepsItsNameFromANewerFile(t *testing.T) {
	f := start(t, nil)
	f.send("a/b", "1")
	f.send("a", "2")
	f.expect(files{"s/a/b": "1", "s/a" + mark("2"): "2"})
}
