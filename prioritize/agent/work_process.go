package agent

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/edgesched/edgesched/prioritize"
	"github.com/edgesched/edgesched/prioritize/agent/internal/cputime"
	"github.com/edgesched/edgesched/prioritize/agent/internal/folder"
	"github.com/edgesched/edgesched/prioritize/internal/limit"
	"github.com/edgesched/edgesched/prioritize/operator"
)

var errSpool = errors.New("spool")

var buffers = sync.Pool{New: func() any { return bufio.NewWriterSize(nil, folder.ChunkSize) }}

// A product is what processing a file gave.
type product struct {
	prioritize.Outcome
	copy *payload // Nil unless the file shrank.
}

// process runs the operator on a file. It runs on a goroutine of its own.
func (a *Agent) process(ctx context.Context, e folder.Entry) (result product, err error) {
	original, err := a.folder.Open(e)
	if err != nil {
		return product{}, err
	}
	defer original.Close()
	out, err := a.spool.create(copyPattern)
	if err != nil {
		return product{}, fmt.Errorf("%w: %w", errSpool, err)
	}
	defer func() {
		_ = out.Close() // A copy is checked against its digest before it is sent.
		if result.copy == nil {
			_ = os.Remove(out.Name())
		}
	}()

	buffer := buffers.Get().(*bufio.Writer)
	defer buffers.Put(buffer)
	buffer.Reset(out)
	dst := &limit.Writer{Ctx: ctx, To: buffer, Room: e.Size}
	var call operator.Call
	cpu := cputime.Measure(func() {
		call, err = operator.Run(ctx, a.opts.Operator, e.Name, dst, folder.Section(ctx, original, e.Size))
	})
	cpu += call.ExtraCPU
	if err := buffer.Flush(); err != nil {
		return product{}, fmt.Errorf("%w: %w", errSpool, err)
	}
	switch err := cmp.Or(ctx.Err(), original.Check(), err); {
	case errors.Is(err, operator.ErrDeclined): // The policy learns that such files save nothing.
		return product{Outcome: prioritize.Outcome{Size: e.Size, CPU: cpu}}, nil
	case err != nil:
		return product{}, err
	case dst.Size == 0:
		return product{}, errors.New("the operator wrote nothing")
	}
	result.Outcome = prioritize.Outcome{Size: min(dst.Size, limit.MessageBytes), CPU: cpu}
	if dst.Size >= e.Size {
		return result, nil
	}
	if call.Warning != "" {
		a.opts.Logger.Warn(call.Warning, "file", e.Name)
	}
	name := strings.Clone(filepath.Base(out.Name())) // A slice of the path would keep all of it.
	c := &payload{File: name, Size: dst.Size, Suffix: call.Suffix, Lossless: call.Lossless}
	if c.Original, err = folder.Digest(ctx, original, e.Size); err != nil {
		return product{}, err
	}
	if c.SHA256, err = folder.Digest(ctx, out, c.Size); err != nil {
		return product{}, fmt.Errorf("%w: %w", errSpool, err)
	}
	result.copy = c
	return result, nil
}
