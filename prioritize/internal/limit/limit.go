// Package limit holds the limits that several packages must agree on.
package limit

import (
	"cmp"
	"context"
	"errors"
	"io"
)

// These keep the arithmetic on a message's index and size exact.
const (
	Index        = 1 << 52
	MessageBytes = 4 << 40
)

// These bound a trace file, for those who read it and those who add to it.
const (
	TraceBytes   = 256 << 20
	TraceRecords = 5_000_000
)

// ErrPast is the error of a strict [Writer] that has no room left.
var ErrPast = errors.New("the output is too large")

// A Writer counts an operator's output, and passes on what there is room for, until
// Ctx ends. It remembers its first error, which an operator might drop.
type Writer struct {
	Ctx        context.Context
	To         io.Writer
	Room, Size int64
	Strict     bool // Output past Room is an error, and not only dropped.
	Err        error
}

func (w *Writer) Write(p []byte) (int, error) {
	w.Size += int64(len(p))
	switch w.Err = cmp.Or(w.Err, w.Ctx.Err()); {
	case w.Err != nil:
	case w.Size <= w.Room:
		_, w.Err = w.To.Write(p)
	case w.Strict:
		w.Err = ErrPast
	}
	if w.Err != nil {
		return 0, w.Err
	}
	return len(p), nil
}
