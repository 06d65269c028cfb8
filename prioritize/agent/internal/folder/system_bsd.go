//go:build darwin || freebsd || netbsd

package folder

import (
	"io/fs"
	"os"
	"syscall"
)

func identityOf(info fs.FileInfo) Identity {
	s := info.Sys().(*syscall.Stat_t)
	return Identity{s.Ino, s.Ctimespec.Nano()}
}

func noticeMappedWrites(*os.File) {}

func hasWriter(*os.File, string) (has, known bool) { return false, false }
