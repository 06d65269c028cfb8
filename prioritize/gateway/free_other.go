//go:build !(linux || darwin || freebsd || windows)

package gateway

func freeBytes(string) (free int64, known bool) { return 0, false }
