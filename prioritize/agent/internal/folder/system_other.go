//go:build !(linux || darwin || freebsd || netbsd || windows)

package folder

import (
	"io/fs"
	"os"
)

func identityOf(fs.FileInfo) Identity { return Identity{} }

func noticeMappedWrites(*os.File) {}

func hasWriter(*os.File, string) (has, known bool) { return false, false }
