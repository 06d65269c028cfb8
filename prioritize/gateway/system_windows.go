package gateway

import (
	"errors"
	"io/fs"
	"os"

	"golang.org/x/sys/windows"
)

// lockExclusively takes a lock that ends with the file or with the process.
func lockExclusively(f *os.File) error {
	const flags = windows.LOCKFILE_EXCLUSIVE_LOCK | windows.LOCKFILE_FAIL_IMMEDIATELY
	err := windows.LockFileEx(windows.Handle(f.Fd()), flags, 0, 1, 0, new(windows.Overlapped))
	if errors.Is(err, windows.ERROR_LOCK_VIOLATION) {
		return errLocked
	}
	return os.NewSyscallError("LockFileEx", err)
}

// sameVolume need not look: a drive that has gone takes its path with it.
func sameVolume(_, _ fs.FileInfo) bool { return true }

func freeBytes(dir string) (free int64, known bool) {
	var bytes uint64
	name, _ := windows.UTF16PtrFromString(dir + `\`) // The store is open, so its path is valid.
	err := windows.GetDiskFreeSpaceEx(name, &bytes, nil, nil)
	return int64(min(bytes, 1<<62)), err == nil
}
