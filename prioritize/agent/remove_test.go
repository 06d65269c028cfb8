package agent_test

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/edgesched/edgesched/prioritize/agent"
	"github.com/edgesched/edgesched/prioritize/gateway"
	"github.com/edgesched/edgesched/prioritize/internal/durable"
	"github.com/edgesched/edgesched/prioritize/lossless"
)

func TestOnlyWhatArrivedExactlyIsDeleted(t *testing.T) {
	simulated(t, files{"run/exact": "1", "lossy": "2 ", "refused": "3", ".hidden": "4"}, func(r *rig) {
		r.opts.Delete, r.opts.Operator, r.opts.Cores = true, trim, 4
		r.inbox.before = func(_ context.Context, u agent.Upload) error {
			if u.Name == "refused" {
				u.ConfirmOriginal()
				return agent.ErrRefused
			}
			return nil
		}
		r.wantError(r.once(), agent.ErrIncomplete, "left: 1")
		equal(r, files{"lossy": "2 ", "refused": "3", ".hidden": "4"}, readTree(r, r.dir))
		equal(r, [3]int{1, 1, 0}, [3]int{r.Stats().Removed, r.Stats().Kept, r.Stats().Vanished})
		r.wantLogged("did not confirm", 1)
	})
}

// The destination may have lost what it confirmed to an earlier run.
func TestWhatAnEarlierRunDeliveredIsSentAgainBeforeItIsDeleted(t *testing.T) {
	simulated(t, files{"a": "1", "b": "2"}, func(r *rig) {
		r.ok(r.once())
		r.shiftTime("b", time.Hour)
		r.opts.Delete = true
		r.ok(r.once())
		r.wantSent("a=1", "a=1", "b=2", "b=2")
		equal(r, files{}, readTree(r, r.dir))
	})
}

func TestLoopbackARestoredBackupRefillsTheStore(t *testing.T) {
	l := newLoopback(t, files{"a": "1"})
	l.opts.Delete = true
	l.ok(l.once())
	l.ok(os.Remove(filepath.Join(l.store, "s", "a")))
	l.write(files{"a": "1"})
	l.ok(l.once())
	equal(l, files{"a": "1"}, readTree(l.rig, filepath.Join(l.store, "s")))
}

// A crash repeats every file that is delivered but not deleted, so there must be no more of them than slots.
func TestAFileKeepsItsSlotUntilItIsDeleted(t *testing.T) {
	const count = 30
	simulated(t, numbered(count, 100), func(r *rig) {
		r.opts.Delete, r.opts.Uploads = true, 1
		r.inbox.before = func(_ context.Context, u agent.Upload) error {
			for _, sent := range r.inbox.all() {
				name, _, _ := strings.Cut(sent, "=")
				if _, err := os.Stat(r.path(name)); err == nil {
					r.Errorf("%s set out before %s was deleted", u.Name, name)
				}
			}
			return nil
		}
		r.ok(r.once())
		equal(r, count, r.Stats().Removed)
	})
}

func TestLoopbackNothingIsDeletedFromAStore(t *testing.T) {
	l := newLoopback(t, files{"a": "1"})
	l.ok(l.once())
	to, err := agent.NewHTTPUploader(l.server.URL, &credentials)
	l.ok(err)
	for _, dir := range []string{l.store, filepath.Join(l.store, "s")} {
		if _, err := agent.New(dir, t.TempDir(), to, &agent.Options{Delete: true}); err == nil || !strings.Contains(err.Error(), "only copies") {
			t.Errorf("watching %s: got %v", dir, err)
		}
	}
}

func TestAMoveThatAWriterCutsShortLeavesNothingBehind(t *testing.T) {
	simulated(t, files{"a": "1"}, func(r *rig) {
		r.opts.MoveTo = r.TempDir()
		rewrite := sync.OnceFunc(func() { r.ok(os.WriteFile(r.path("a"), []byte("22"), 0o666)) })
		durable.AfterStep = func(step string) {
			if step == "duplicated" {
				rewrite()
				equal(r, 1, len(readTree(r, r.opts.MoveTo)))
			}
		}
		defer func() { durable.AfterStep = func(string) {} }()
		r.start()
		time.Sleep(2700 * time.Millisecond)
		equal(r, files{}, readTree(r, r.opts.MoveTo))
		time.Sleep(10 * time.Second)
		r.ok(r.finish())
		equal(r, files{"a": "22"}, readTree(r, r.opts.MoveTo))
	})
}

func TestMoveReplacesNothing(t *testing.T) {
	simulated(t, nil, func(r *rig) {
		r.opts.MoveTo = r.path("done")
		r.start()
		for _, text := range []string{"1", "2", "2"} {
			r.write(files{"run/a.tif": text})
			time.Sleep(5200 * time.Millisecond)
		}
		r.ok(r.finish())
		r.wantSent("run/a.tif=1", "run/a.tif=2")
		equal(r, files{"done/run/a.tif": "1", "done/run/a~2.tif": "2"}, readTree(r, r.dir))
	})
}

func TestAFolderToMoveToThatIsMadeAnewIsStillNotSent(t *testing.T) {
	simulated(t, nil, func(r *rig) {
		r.opts.MoveTo = r.path("done")
		r.start()
		r.ok(os.Rename(r.path("done"), filepath.Join(r.TempDir(), "archive")))
		r.ok(os.Mkdir(r.path("done"), 0o777))
		r.write(files{"a": "1"})
		time.Sleep(10200 * time.Millisecond)
		r.ok(r.finish())
		r.wantSent("a=1")
		equal(r, files{"done/a": "1"}, readTree(r, r.dir))
	})
}

func TestAFailedMoveIsTriedAgain(t *testing.T) {
	simulated(t, files{"run/a": "1"}, func(r *rig) {
		r.opts.MoveTo = r.TempDir()
		blocker := filepath.Join(r.opts.MoveTo, "run")
		r.ok(os.WriteFile(blocker, nil, 0o666))
		r.start()
		time.Sleep(10200 * time.Millisecond)
		equal(r, 1, r.Stats().Kept)
		r.wantLogged("keeping an original", 1)
		time.Sleep(30 * time.Second)
		r.wantError(r.Health(), nil, `"run/a": moving it`)
		r.wantError(r.finish(), nil, `"run/a": moving it`)
		r.start()
		time.Sleep(1200 * time.Millisecond)
		r.ok(os.Remove(blocker))
		r.ok(r.finish())
		equal(r, files{"run/a": "1"}, readTree(r, r.opts.MoveTo))
	})
}

func TestAFileThatIsOpenForWritingIsKept(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux can tell")
	}
	simulated(t, nil, func(r *rig) {
		writer, err := os.Create(r.path("a"))
		r.ok(err)
		r.opts.Delete = true
		r.start()
		for _, text := range []string{"first half", ", second half"} {
			_, err = writer.WriteString(text)
			r.ok(err)
			time.Sleep(10200 * time.Millisecond)
		}
		r.ok(writer.Close())
		r.ok(r.finish())
		r.wantSent("a=first half", "a=first half, second half")
		equal(r, files{}, readTree(r, r.dir))
	})
}

func TestLoopbackGatewayWithALossyOperatorKeepsOriginalsHere(t *testing.T) {
	l := newLoopback(t, files{"a": "1 ", "b": "2"}, func(o *gateway.Options) { o.Operator = trim })
	l.opts.Delete = true
	l.ok(l.once())
	equal(l, files{"a": "1 "}, readTree(l.rig, l.dir))
}

var versions = [2]string{strings.Repeat("old ", 1500), strings.Repeat("new ", 1500)}

// stepper calls a function around each upload, and when a delivery is on record.
type stepper struct {
	agent.Restorer
	step func(string)
}

func (s stepper) Upload(ctx context.Context, u agent.Upload) error {
	s.step("processed")
	defer s.step("uploaded")
	return s.Restorer.Upload(ctx, u)
}

func (s stepper) Write(logged []byte) (int, error) {
	if strings.Contains(string(logged), "msg=delivered") {
		s.step("recorded")
	}
	return len(logged), nil
}

// actAsCrasher sends and removes run/a. After one step, a new version takes
// that name, and after the same or a later one the process is killed.
func actAsCrasher(args []string) int {
	url, dir, state, moveTo := args[0], args[1], args[2], args[3]
	replaceAt, _ := strconv.Atoi(args[4])
	killAt, _ := strconv.Atoi(args[5])
	must := func(err error) {
		if err != nil {
			panic(err)
		}
	}
	name, steps := filepath.Join(dir, "run", "a"), 0
	info, err := os.Stat(name)
	must(err)
	durable.AfterStep = func(step string) {
		fmt.Println(step)
		if steps++; steps == replaceAt {
			must(os.WriteFile(name+".tmp", []byte(versions[1]), 0o666))
			must(os.Chtimes(name+".tmp", time.Time{}, info.ModTime()))
			must(os.Rename(name+".tmp", name))
		}
		if steps == killAt {
			self, _ := os.FindProcess(os.Getpid())
			must(self.Kill())
			time.Sleep(time.Minute)
		}
	}
	to, err := agent.NewHTTPUploader(url, &credentials)
	must(err)
	s := stepper{to, durable.AfterStep}
	a, err := agent.New(dir, state, s, &agent.Options{
		Stream: "s", Settle: time.Millisecond, Operator: lossless.Operator{}, Delete: moveTo == "", MoveTo: moveTo,
		Logger: slog.New(slog.NewTextHandler(s, &slog.HandlerOptions{Level: slog.LevelDebug})),
	})
	must(err)
	a.Drain()
	must(a.Run(context.Background()))
	return 0
}

// Wherever the agent is killed, and wherever a new version takes the file's name, no version is
// ever lost, and the next run finishes the job. EDGESCHED_LONG=1 tries every pair of the two.
func TestKillAtEveryStepOfARemoval(t *testing.T) {
	for mode, steps := range map[string][]string{
		"delete": {"processed", "uploaded", "recorded", "checked", "made room", "took aside", "deleted"},
		"move":   {"processed", "uploaded", "recorded", "checked", "drafted", "linked", "duplicated", "made room", "took aside", "deleted"},
	} {
		for killAt := 1; killAt <= len(steps)+1; killAt++ {
			for replaceAt := range min(killAt, len(steps)) + 1 {
				if replaceAt > 0 && replaceAt < killAt-2 && killAt <= len(steps) && os.Getenv("EDGESCHED_LONG") != "1" {
					continue
				}
				t.Run(fmt.Sprintf("%s/replace%d/kill%d", mode, replaceAt, killAt), func(t *testing.T) {
					reached := crashAndResume(t, mode == "move", replaceAt, killAt)
					if replaceAt == 0 {
						equal(t, steps[:min(killAt, len(steps))], reached)
					}
				})
			}
		}
	}
}

func crashAndResume(t *testing.T, move bool, replaceAt, killAt int) (steps []string) {
	l := newLoopback(t, files{"run/a": versions[0]})
	if l.opts.Delete = !move; move {
		l.opts.MoveTo = t.TempDir()
	}
	cmd := exec.Command(os.Args[0], l.server.URL, l.dir, l.state, l.opts.MoveTo, fmt.Sprint(replaceAt), fmt.Sprint(killAt))
	cmd.Env = append(os.Environ(), roleVariable+"=crasher", "GORACE=atexit_sleep_ms=0")
	output, _ := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() > 1 {
		t.Fatalf("%s", output)
	}
	contents := func(dirs ...string) (all []string) {
		for _, dir := range dirs {
			all = slices.AppendSeq(all, maps.Values(readTree(l.rig, dir)))
		}
		return all
	}
	// The instrument itself destroys the old version if it overwrites it.
	newest := versions[min(replaceAt, 1)]
	if !slices.Contains(contents(l.dir, l.store), newest) {
		t.Fatalf("the file is lost after:\n%s", output)
	}

	l.ok(l.once())
	equal(t, files{}, readTree(l.rig, l.dir))
	if left, _ := filepath.Glob(l.path("run/*")); len(left) > 0 {
		t.Errorf("%q is left", left)
	}
	for _, dir := range []string{filepath.Join(l.store, "s"), l.opts.MoveTo} {
		if dir == "" {
			continue
		}
		if got := contents(dir); !slices.Contains(got, newest) || replaceAt == 0 && len(got) > 1 {
			t.Errorf("%s holds %.8q after:\n%s", dir, got, output)
		}
	}
	return strings.Split(strings.TrimSpace(string(output)), "\n")
}

func TestDeleteAfterHoldsForAnyFile(t *testing.T) {
	simulated(t, files{"a": "1"}, func(r *rig) {
		r.opts.Delete, r.opts.DeleteAfter = true, time.Minute
		r.start()
		time.Sleep(59 * time.Second)
		equal(r, 1, r.Stats().Kept)
		time.Sleep(2 * time.Second)
		equal(r, files{}, readTree(r, r.dir))
		r.wantSent("a=1")
	})
}

func TestLoopbackOfferingAFileAgainSendsNoBytes(t *testing.T) {
	l := newLoopback(t, files{"a": "1"})
	l.ok(l.once())
	l.opts.Delete = true
	l.ok(l.once())
	equal(t, [2]int{1, 0}, [2]int{l.Stats().Removed, int(l.Stats().SentBytes)})
}
