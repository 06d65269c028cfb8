// Package cputime measures the CPU time of a function call.
package cputime

import (
	"runtime"
	"time"
)

// Measure runs f and returns the CPU time that its goroutine used, or the wall
// time on a system with no clock for that.
func Measure(f func()) time.Duration {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	start := time.Now()
	before, okBefore := threadTime()
	f()
	if after, ok := threadTime(); ok && okBefore {
		return after - before
	}
	return time.Since(start)
}
