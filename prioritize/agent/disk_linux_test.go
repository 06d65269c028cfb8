package agent_test

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"golang.org/x/sys/unix"
	"golang.org/x/time/rate"

	"github.com/edgesched/edgesched/prioritize/agent"
	"github.com/edgesched/edgesched/prioritize/lossless"
	call "github.com/edgesched/edgesched/prioritize/operator"
)

// smallDisk mounts a file system of so many bytes and files, or skips the test if it may not.
func smallDisk(t *testing.T, bytes, inodes int) string {
	return mount(t, "tmpfs", fmt.Sprintf("size=%d,nr_inodes=%d", bytes, inodes))
}

func mount(t *testing.T, kind, options string) string {
	dir := t.TempDir()
	if err := unix.Mount(kind, dir, kind, 0, options); err != nil {
		t.Skip("cannot mount a file system:", err)
	}
	t.Cleanup(func() { _ = unix.Unmount(dir, unix.MNT_DETACH) })
	return dir
}

func TestLoopbackASmallStoreTakesWhatItCanFinish(t *testing.T) {
	for name, size := range map[string]int{"in pieces": 6 << 20, "whole": 2 << 20} {
		for _, op := range []call.Operator{nil, lossless.Operator{}} {
			t.Run(fmt.Sprint(name, op), func(t *testing.T) {
				content := files{}
				for name := range numbered(8, 0) {
					content[name] = name + noise(size-1)
				}
				l := newLoopbackAt(t, smallDisk(t, size*10/3, 1000), content, roomy)
				link := rate.NewLimiter(100e6, 32<<10) // So that the uploads advance side by side.
				l.intercept = func(_ int32, _ http.ResponseWriter, r *http.Request) bool {
					r.Body = slowBody{r.Body, link}
					return false
				}
				l.opts.Operator, l.opts.Patience = op, time.Second
				l.wantError(l.once(), agent.ErrIncomplete, "no room")
				equal(t, 3, l.Stats().Delivered)
			})
		}
	}
}

// fill takes all the bytes and files that a disk has left.
func fill(dir string) {
	for i := 0; ; i++ {
		file, err := os.Create(filepath.Join(dir, fmt.Sprint(".filler", i)))
		if err != nil {
			return
		}
		_, _ = io.Copy(file, rand.NewChaCha8([32]byte{}))
		_ = file.Close()
	}
}

func TestLoopbackAFullDiskIsEmptied(t *testing.T) {
	for _, usedBefore := range []bool{false, true} {
		t.Run(fmt.Sprint(usedBefore), func(t *testing.T) {
			l, disk := newLoopback(t, nil), smallDisk(t, 2<<20, 40)
			l.dir, l.state = filepath.Join(disk, "scans"), filepath.Join(disk, "state")
			content := numbered(10, 100_000)
			if l.write(files{"earlier": "1"}); usedBefore {
				l.ok(l.once())
			}
			l.write(content)
			fill(disk)
			l.opts.Delete, l.opts.Operator = true, lossless.Operator{}
			l.ok(l.once())
			equal(t, files{}, readTree(l.rig, l.dir))
			l.opts.Verify = true
			l.ok(l.once())
			equal(t, 11, l.Stats().Verified)
		})
	}
}

func TestTheRecordCatchesUpOnceThereIsRoom(t *testing.T) {
	disk := smallDisk(t, 1<<20, 10)
	simulated(t, files{"a": "1"}, func(r *rig) {
		r.state = disk
		fill(disk)
		r.wantError(r.once(), unix.ENOSPC, "next run will repeat")
		r.start()
		time.Sleep(10 * time.Second)
		r.wantError(r.Health(), unix.ENOSPC)
		r.ok(errors.Join(os.Remove(filepath.Join(disk, ".filler0")), os.Remove(filepath.Join(disk, ".filler1"))))
		time.Sleep(10 * time.Second)
		r.ok(r.Health())
		r.ok(r.finish())
		r.ok(r.once())
		r.wantSent("a=1", "a=1")
	})
}
