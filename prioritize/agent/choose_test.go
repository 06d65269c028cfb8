package agent_test

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/edgesched/edgesched/prioritize"
	"github.com/edgesched/edgesched/prioritize/agent"
)

func TestPatternsChooseFiles(t *testing.T) {
	content := files{"a.png": "", "Holes.png": "", "x1.tif": "", "y1.tif": "", "!z": "", "run/cache/deep/b.png": "", "run/c.png": ""}
	for _, c := range []struct{ include, exclude, want string }{
		{"*.png", "holes.png cache", "a.png run/c.png"},
		{"*.png", "run/*", "Holes.png a.png"},
		{"", "run/ *.PNG [!y]*.tif", "!z y1.tif"},
		{"run/**/*.png", "", "run/c.png run/cache/deep/b.png"},
		{"*.{PNG,tif}", "**/cache/** {a,x1}.*", "Holes.png run/c.png y1.tif"},
		{"[!x]*.tif", "", "y1.tif"},
		{`\!z [x!]1.tif`, "", "!z x1.tif"},
	} {
		simulated(t, content, func(r *rig) {
			r.opts.Include, r.opts.Exclude = strings.Fields(c.include), strings.Fields(c.exclude)
			r.ok(r.once())
			equal(r, strings.Fields(c.want), slices.Sorted(maps.Keys(r.inbox.latest())))
		})
	}
}

func TestAnUrgentFileDoesNotWaitForASlot(t *testing.T) {
	simulated(t, numbered(10, 200_000), func(r *rig) {
		r.opts.Urgent = []string{"*.log"}
		r.inbox.before = func(ctx context.Context, u agent.Upload) error {
			return slowly(time.Duration(u.Size)*300*time.Microsecond)(ctx, u) // A minute for the large ones.
		}
		r.start()
		time.Sleep(5 * time.Second)
		r.write(files{"now.log": "!"})
		time.Sleep(4 * time.Second)
		r.wantSent("now.log=!")
		equal(r, 8, r.Stats().Uploading)
	})
}

func TestAMarkerFollowsTheFilesBeforeIt(t *testing.T) {
	content := files{"run/Done.txt": "", "run/1": "12345", "run/sub/Done.txt": "", "run/sub/2": "1234567890", "other/3": strings.Repeat("x", 60)}
	simulated(t, content, func(r *rig) {
		r.opts.Last, r.opts.Settle = []string{"done.txt"}, 100*time.Millisecond
		r.inbox.before = func(ctx context.Context, u agent.Upload) error {
			return slowly(time.Duration(1+u.Size)*time.Second)(ctx, u)
		}
		r.start()
		time.Sleep(3 * time.Second)
		r.write(files{"run/later": strings.Repeat("x", 30)})
		r.ok(r.finish())
		var order []string
		for _, delivery := range r.inbox.all() {
			name, _, _ := strings.Cut(delivery, "=")
			order = append(order, name)
		}
		equal(r, []string{"run/1", "run/sub/2", "run/sub/Done.txt", "run/Done.txt"}, order[:4])
	})
}

func TestAMarkerStaysIfAFileBeforeItCannotGo(t *testing.T) {
	simulated(t, files{"a/done": "", "a/bad": "1", "b/done": "", "b/good": "2"}, func(r *rig) {
		r.opts.Last = []string{"done"}
		r.inbox.before = func(_ context.Context, u agent.Upload) error {
			if u.Name == "a/bad" {
				return agent.ErrRefused
			}
			return nil
		}
		r.wantError(r.once(), agent.ErrIncomplete, `"a/done": it is to go last`)
		equal(r, []string{"b/good=2", "b/done="}, r.inbox.all())
	})
}

func TestAFileThatKeepsChangingGetsOneWarning(t *testing.T) {
	simulated(t, nil, func(r *rig) {
		r.start()
		for i := range 90 {
			r.write(files{"log": strings.Repeat("x", i+1)})
			time.Sleep(time.Second)
			if i == 25 {
				r.wantLogged("keeps changing", 0)
			}
		}
		r.wantLogged("keeps changing", 1)
		r.ok(r.finish())
	})
}

func TestEmptyFoldersCountAsSkippedUnlessTheAgentEmptiedThem(t *testing.T) {
	simulated(t, files{"full/a": "1"}, func(r *rig) {
		r.ok(os.MkdirAll(r.path("b/empty"), 0o777))
		r.opts.Delete = true
		for range 2 {
			r.ok(r.once())
			equal(r, 1, r.Stats().Skipped)
		}
	})
}

func TestALoneFileIsProcessedUnderACap(t *testing.T) {
	for _, c := range []struct {
		uplink       prioritize.BitRate
		size, shrunk int
	}{{1e6, 200_000, 1}, {1e6, 5000, 0}, {1e10, 200_000, 0}} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			simulated(t, numbered(1, c.size), func(r *rig) {
				r.opts.Operator, r.opts.Policy, r.opts.Uplink = trim, nil, c.uplink
				r.ok(r.once())
				equal(r, c.shrunk, r.Stats().Shrunk)
			})
		})
	}
}

func TestDeleteInAFolderWhoseNameIsNotUTF8(t *testing.T) {
	simulated(t, nil, func(r *rig) {
		if os.Mkdir(r.path("pr\xf8ve"), 0o777) != nil {
			r.Skip("the file system refuses such a name")
		}
		r.write(files{"pr\xf8ve/a": "1", "pr\xf8ve/.edgesched-aside-KILLED/b": "2"})
		r.opts.Delete = true
		r.ok(r.once())
		r.wantSent("pr\xf8ve/a=1", "pr\xf8ve/b=2")
		if left, err := os.ReadDir(r.path("pr\xf8ve")); len(left) > 0 || err != nil {
			r.Errorf("got %v, %v", left, err)
		}
	})
}

func TestAMarkerGoesWhateverElseIsIncluded(t *testing.T) {
	simulated(t, files{"a.tif": "1", "run/.done": "", "done.txt": "", ".other": ""}, func(r *rig) {
		r.opts.Include, r.opts.Last = []string{"*.tif"}, []string{".done", "done.*"}
		r.ok(r.once())
		r.wantSent("a.tif=1", "run/.done=", "done.txt=")
	})
}

func TestAMarkerWaitsForAFileThatIsStillBeingWritten(t *testing.T) {
	simulated(t, files{"a/done": "1", "a/sub/scan.part": "2", "b/done": "3"}, func(r *rig) {
		r.opts.Last = []string{"done"}
		r.wantError(r.once(), agent.ErrIncomplete, `"a/done": it is to go last`, "a/sub/scan.part")
		r.start()
		time.Sleep(time.Minute + time.Millisecond)
		r.wantError(r.Health(), nil, "a/sub/scan.part")
		r.ok(os.Rename(r.path("a/sub/scan.part"), r.path("a/sub/scan")))
		time.Sleep(5 * time.Second)
		r.ok(r.Health())
		r.ok(r.finish())
		equal(r, []string{"b/done=3", "a/sub/scan=2", "a/done=1"}, r.inbox.all())
	})
}

func TestASettledFileThatVanishesFailsADrainAndHoldsItsMarker(t *testing.T) {
	for _, renamed := range []bool{false, true} {
		simulated(t, files{"1": "1", "2": "2", "done": "!"}, func(r *rig) {
			r.opts.Last, r.opts.Uploads, r.inbox.before = []string{"done"}, 1, slowly(time.Second)
			r.start()
			time.Sleep(2200 * time.Millisecond)
			if renamed {
				r.ok(os.Rename(r.path("2"), r.path("3")))
				r.ok(r.finish())
				equal(r, []string{"1=1", "3=2", "done=!"}, r.inbox.all())
				return
			}
			r.ok(os.Remove(r.path("2")))
			r.wantError(r.finish(), agent.ErrIncomplete, `"2": it vanished`, `"done": it is to go last`)
			r.wantSent("1=1")
		})
	}
}
