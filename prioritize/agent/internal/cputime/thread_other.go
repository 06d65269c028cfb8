//go:build !(linux || darwin || freebsd || windows)

package cputime

import "time"

func threadTime() (time.Duration, bool) { return 0, false }
