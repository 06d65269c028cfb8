package agent_test

import (
	"errors"
	"os"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// Linux moves a file's times only at the first write to a mapped page since that was flushed.
func TestLoopbackWritesThroughAMappingAreSent(t *testing.T) {
	l := newLoopback(t, files{"a": "0000"})
	var disk unix.Statfs_t
	if l.ok(unix.Statfs(l.dir, &disk)); disk.Type != unix.EXT4_SUPER_MAGIC && disk.Type != unix.XFS_SUPER_MAGIC {
		t.Skip("this file system may never move them")
	}
	file, err := os.OpenFile(l.path("a"), os.O_RDWR, 0)
	l.ok(err)
	mapped, err := unix.Mmap(int(file.Fd()), 0, 4, unix.PROT_WRITE, unix.MAP_SHARED)
	l.ok(err)
	l.ok(file.Close())
	for _, text := range []string{"12", "1234"} {
		copy(mapped, text)
		l.ok(l.once())
	}
	l.ok(unix.Munmap(mapped))
	equal(l, 1, l.Stats().Delivered)
}

// On tmpfs, nothing but the content shows a write through a mapping.
func TestLoopbackVerifyReadsTheSourceAgain(t *testing.T) {
	l := newLoopback(t, nil)
	l.dir = smallDisk(t, 1<<20, 10)
	l.write(files{"a": "0000"})
	file, err := os.OpenFile(l.path("a"), os.O_RDWR, 0)
	l.ok(err)
	mapped, err := unix.Mmap(int(file.Fd()), 0, 4, unix.PROT_WRITE, unix.MAP_SHARED)
	l.ok(errors.Join(err, file.Close()))
	for _, text := range []string{"12", "1234"} {
		copy(mapped, text)
		l.ok(l.once())
		l.opts.Verify = true
	}
	l.ok(unix.Munmap(mapped))
	l.wantStored(files{"a": "1234", marked("a", "1200"): "1200"})
}

// Linux tells of writers only on a local disk, and ramfs is none that the agent knows.
func TestWhereNobodyCanTellOfAWriterAFileIsKeptForADay(t *testing.T) {
	dir := mount(t, "ramfs", "")
	simulated(t, nil, func(r *rig) {
		r.dir, r.opts.Delete = dir, true
		r.opts.Settle = 10 * time.Second
		r.write(files{"a": "first half"})
		r.ok(r.once())
		equal(r, 1, r.Stats().Kept)
		r.start()
		time.Sleep(time.Hour)
		r.write(files{"a": "first half, second half"})
		time.Sleep(23*time.Hour + 59*time.Minute)
		equal(r, files{"a": "first half, second half"}, readTree(r, r.dir))
		r.ok(r.Health())
		time.Sleep(2 * time.Minute)
		equal(r, files{}, readTree(r, r.dir))
		// The destination is asked again, since it may have lost the file in that time.
		r.wantSent("a=first half", "a=first half, second half", "a=first half, second half")
	})
}
