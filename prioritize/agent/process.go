package agent

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"

	"github.com/edgesched/edgesched/prioritize"
	"github.com/edgesched/edgesched/prioritize/agent/internal/cputime"
	"github.com/edgesched/edgesched/prioritize/agent/internal/folder"
)

var errSpool = errors.New("spool")

var buffers = sync.Pool{New: func() any { return bufio.NewWriterSize(nil, chunkSize) }}

// A product is what processing a file gave.
type product struct {
	prioritize.Outcome
	copy *spooled // Nil unless the file shrank.
}

// process runs the operator on a file. It runs on a goroutine of its own.
func (a *Agent) process(ctx context.Context, e folder.Entry) (result product, err error) {
	original, err := a.folder.Open(e)
	if err != nil {
		return product{}, err
	}
	defer original.Close()
	out, err := a.spool.create()
	if err != nil {
		return product{}, fmt.Errorf("%w: %w", errSpool, err)
	}
	defer func() {
		_ = out.Close() // A copy is checked against its digest before it is sent.
		if result.copy == nil {
			_ = os.Remove(out.Name())
		}
	}()

	dst := &sink{ctx: ctx, file: buffers.Get().(*bufio.Writer), room: e.Size}
	defer buffers.Put(dst.file)
	dst.file.Reset(out)
	cpu := cputime.Measure(func() { err = a.operate(ctx, dst, section(ctx, original, e.Size)) })
	if err := dst.file.Flush(); err != nil {
		return product{}, fmt.Errorf("%w: %w", errSpool, err)
	}
	if err := cmp.Or(ctx.Err(), original.Check(), err); err != nil {
		return product{}, err
	}
	if dst.size == 0 {
		return product{}, errors.New("the operator wrote nothing")
	}
	result.Outcome = prioritize.Outcome{Size: min(dst.size, maxMessageSize), CPU: cpu}
	if dst.size >= e.Size {
		return result, nil
	}
	c := &spooled{path: out.Name(), size: dst.size}
	if c.original, err = digest(ctx, original, e.Size); err != nil {
		return product{}, err
	}
	if c.digest, err = digest(ctx, out, c.size); err != nil {
		return product{}, fmt.Errorf("%w: %w", errSpool, err)
	}
	result.copy = c
	return result, nil
}

func (a *Agent) operate(ctx context.Context, dst io.Writer, src io.Reader) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("the operator panicked: %v", p)
		}
	}()
	return a.opts.Operator.Process(ctx, dst, src)
}

// A sink counts an operator's output, but stores only what the spool has room for.
type sink struct {
	ctx        context.Context
	file       *bufio.Writer
	size, room int64
}

func (s *sink) Write(p []byte) (int, error) {
	if err := s.ctx.Err(); err != nil {
		return 0, err
	}
	if s.size += int64(len(p)); s.size > s.room {
		return len(p), nil
	}
	return s.file.Write(p)
}

// processed takes the result of process.
func (d *dispatcher) processed(f *file, result product, err error) {
	d.move(f, queued)
	d.spool.release(f.Size)
	switch {
	case err == nil:
		d.spoolWrites = streak{}
		if f.copy = result.copy; f.copy != nil {
			d.spool.reserve(f.copy.size)
		}
		d.check(d.queue.Processed(f.index, result.Outcome))
		d.addToTrace(f, result.Outcome)
	case d.stopping():
	case errors.Is(err, folder.ErrChanged):
		d.unsettle(f)
	case errors.Is(err, errSpool):
		if d.backOff(&d.spoolWrites, err, sharedDoublings); d.spoolWrites.count == 1 {
			d.opts.Logger.Warn("cannot write the spool; sending originals for now", "error", err)
		}
		d.check(d.queue.Requeue(f.index))
	default:
		d.totals.ProcessFailed++
		d.opts.Logger.Warn("cannot process a file; sending the original", "file", f.Name, "error", err)
		d.check(d.queue.ProcessFailed(f.index))
	}
}
