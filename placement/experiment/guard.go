package experiment

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"
)

// guarded does work that a user may have written. It turns a panic into an error that says
// where it happened, and tells Slow if the work takes over five seconds.
func (e Experiment) guarded(name string, work func() error) (err error) {
	if e.Slow != nil {
		told := make(chan struct{})
		timer := time.AfterFunc(5*time.Second, func() { e.Slow(name); close(told) })
		defer func() {
			if !timer.Stop() {
				<-told
			}
		}()
	}
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case error:
			err = fmt.Errorf("panic: %w, at %s", cause, panicSite())
		default:
			err = fmt.Errorf("panic: %v, at %s", cause, panicSite())
		}
	}()
	return work()
}

// panicSite names the innermost calls between a panic and this file.
func panicSite() string {
	const most = 6
	calls := make([]uintptr, 32)
	frames := runtime.CallersFrames(calls[:runtime.Callers(2, calls)])
	here, more := frames.Next()
	var sites []string
	for more && len(sites) < most {
		var frame runtime.Frame
		if frame, more = frames.Next(); frame.File == here.File {
			break
		}
		if !strings.HasPrefix(frame.Function, "runtime.") {
			sites = append(sites, fmt.Sprintf("%s:%d", filepath.Base(frame.File), frame.Line))
		}
	}
	return strings.Join(slices.Compact(sites), " from ")
}

// A reworded error has a message for people, and keeps its cause for programs.
type reworded struct {
	message string
	cause   error
}

func (r reworded) Error() string { return r.message }
func (r reworded) Unwrap() error { return r.cause }

// An interruption is the end of the experiment's own context.
type interruption struct{ reworded }

func isInterruption(err error) bool { return errors.As(err, new(interruption)) }

func interrupted(cause error) error { return interruption{reworded{"interrupted", cause}} }

// unlessInterrupted returns err, as an interruption if it only says that ctx has ended.
func unlessInterrupted(ctx context.Context, err error) error {
	if ctx.Err() != nil && errors.Is(err, ctx.Err()) {
		return interrupted(err)
	}
	return err
}
