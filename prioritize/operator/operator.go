// Package operator defines an operator, and what passes between it and the agent or
// gateway that runs it besides the bytes: the file's name on the way in, and a report
// on the way out.
package operator

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"
)

// Operator shrinks a file, for an agent or a gateway.
type Operator interface {
	// Process reads an original from src, and writes what may take its place to dst.
	// If it fails, panics, writes nothing or saves nothing, the original is used. It
	// is called from several goroutines, must return soon after ctx ends, and must
	// not use dst or src after that.
	Process(ctx context.Context, dst io.Writer, src io.Reader) error
}

// ErrDeclined is returned or wrapped by an operator that has nothing to offer for
// a file. The original is used, and that does not count as a failure.
var ErrDeclined = errors.New("declined")

// Call is one run of an operator on one file. The operator reads Name, and may set
// the other fields until it returns.
type Call struct {
	// Name is the file's path within its folder or stream. It comes from outside:
	// do not build a path or a command from it.
	Name string

	// Suffix, such as ".gz", is added to the name under which the output is kept.
	// It cannot hold a slash or a backslash.
	Suffix string
	// Lossless reports that the output gives the original back exactly: by the
	// usual tool for Suffix or, if there is no Suffix, by lossless.Restore.
	Lossless bool
	// ExtraCPU is the CPU time spent outside the calling goroutine, as by a child process.
	ExtraCPU time.Duration
	// Warning is logged with the file's name. The output is used all the same.
	Warning string

	_ struct{}
}

type callKey struct{}

// CallFrom returns the call that an operator's context belongs to. Outside [Run],
// it returns a blank one that nobody reads.
func CallFrom(ctx context.Context) *Call {
	if call, ok := ctx.Value(callKey{}).(*Call); ok {
		return call
	}
	return &Call{}
}

// Run calls op on the named file as an agent or a gateway does, and returns what
// it reported, even with an error. A panic or a wrong report is an error.
func Run(ctx context.Context, op Operator, name string, dst io.Writer, src io.Reader) (call Call, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the operator panicked: %v", cause)
		}
		call.ExtraCPU = max(call.ExtraCPU, 0)
	}()
	call.Name = name
	err = op.Process(context.WithValue(ctx, callKey{}, &call), dst, src)
	if err == nil && strings.ContainsAny(call.Suffix, `/\`) {
		err = fmt.Errorf("the operator's suffix %.40q holds a path separator", call.Suffix)
	}
	return call, err
}
