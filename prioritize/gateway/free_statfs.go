//go:build linux || darwin || freebsd

package gateway

import "golang.org/x/sys/unix"

func freeBytes(dir string) (free int64, known bool) {
	var disk unix.Statfs_t
	err := unix.Statfs(dir, &disk)
	return int64(min(float64(disk.Bavail)*float64(disk.Bsize), 1<<62)), err == nil && disk.Blocks > 0
}
