package folder

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"
)

func identityOf(info fs.FileInfo) Identity {
	s := info.Sys().(*syscall.Stat_t)
	return Identity{s.Ino, s.Ctim.Nano()}
}

// noticeMappedWrites makes the next write through a memory mapping move the file's
// times. Linux does that only for a page that has been sent to disk since the last.
func noticeMappedWrites(file *os.File) {
	_ = unix.SyncFileRange(int(file.Fd()), 0, 0, unix.SYNC_FILE_RANGE_WAIT_BEFORE|unix.SYNC_FILE_RANGE_WRITE)
}

// localDisks are the file systems on which no other machine can have a file open.
var localDisks = []uint32{
	unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC, unix.TMPFS_MAGIC,
	unix.OVERLAYFS_SUPER_MAGIC, unix.MSDOS_SUPER_MAGIC, unix.EXFAT_SUPER_MAGIC, 0x2fc12fc1, // The last is ZFS.
}

// hasWriter asks for a read lease, which Linux refuses while a program has the file open
// for writing. It answers only the file's owner, or a user with CAP_LEASE.
func hasWriter(file *os.File, _ string) (has, known bool) {
	var disk unix.Statfs_t
	if unix.Fstatfs(int(file.Fd()), &disk) != nil || !slices.Contains(localDisks, uint32(disk.Type)) {
		return false, false
	}
	_, err := unix.FcntlInt(file.Fd(), unix.F_SETLEASE, unix.F_RDLCK)
	if err == nil {
		_, _ = unix.FcntlInt(file.Fd(), unix.F_SETLEASE, unix.F_UNLCK) // Closing the file ends it too.
	}
	has = errors.Is(err, unix.EAGAIN)
	return has, has || err == nil
}
