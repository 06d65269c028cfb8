package folder

import (
	"errors"
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/windows"
)

// identityOf does without the file's index, for which a scan would have to open every file.
func identityOf(info fs.FileInfo) Identity {
	return Identity{Changed: info.Sys().(*syscall.Win32FileAttributeData).CreationTime.Nanoseconds()}
}

func noticeMappedWrites(*os.File) {}

// hasWriter opens the file without sharing it for writing, which fails if it is open for that.
func hasWriter(_ *os.File, path string) (has, known bool) {
	name, _ := windows.UTF16PtrFromString(path) // The file was opened by it.
	file, err := windows.CreateFile(name, windows.GENERIC_READ, windows.FILE_SHARE_READ|windows.FILE_SHARE_DELETE, nil, windows.OPEN_EXISTING, 0, 0)
	if err == nil {
		_ = windows.CloseHandle(file)
	}
	has = errors.Is(err, windows.ERROR_SHARING_VIOLATION)
	return has, has || err == nil
}
