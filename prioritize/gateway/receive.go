package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/edgesched/edgesched/prioritize/internal/wire"
)

// An upload is a request that has been admitted.
type upload struct {
	wire.Upload
	stream string
	parts  []string // of the path that it gets if that is free
}

// origin is the digest of the file as the instrument wrote it. With the stream
// and the name, it tells one file from another.
func (u upload) origin() wire.Digest { return cmp.Or(u.Original, u.Digest) }

// receive takes the body and returns once it is durable.
func (g *Gateway) receive(ctx context.Context, u upload, body io.Reader) (wire.Reply, error) {
	arrived, err := g.store.stage(func(w io.Writer) error {
		_, err := io.Copy(w, body)
		return err
	})
	if err != nil {
		return wire.Reply{}, err
	}
	defer g.store.discard(arrived)
	if !u.Digest.IsZero() && u.Digest != arrived.digest {
		return wire.Reply{}, refusal{http.StatusBadRequest, fmt.Sprintf("%s is %v, but the body has %v", wire.HeaderDigest, u.Digest, arrived.digest)}
	}
	u.Digest = arrived.digest

	stored, repeat := g.store.find(u)
	if !repeat {
		kept := g.shrink(ctx, u, arrived)
		defer g.store.discard(kept)
		if stored, repeat, err = g.store.publish(u, kept); err != nil {
			return wire.Reply{}, err
		}
	}
	// A repeat is settled too: the first upload may not have got this far.
	if err := g.store.settle(u, stored); err != nil {
		return wire.Reply{}, err
	}
	g.opts.Logger.Info("stored", "path", stored, "received", arrived.size, "repeat", repeat)
	return wire.Reply{Result: wire.ResultOK, Stored: stored, Repeat: repeat}, nil
}

// shrink returns the operator's output if there is a smaller one, or else raw.
func (g *Gateway) shrink(ctx context.Context, u upload, raw *staged) *staged {
	if g.opts.Operator == nil || !u.Original.IsZero() || raw.size == 0 {
		return raw
	}
	processed, err := g.store.stage(func(w io.Writer) error {
		smaller := &cappedWriter{w: w, room: raw.size - 1}
		err := g.operate(ctx, smaller, io.NewSectionReader(raw.file, 0, raw.size))
		if err == nil && smaller.room == raw.size-1 {
			err = errors.New("the operator wrote nothing")
		}
		return cmp.Or(smaller.err, err)
	})
	if err != nil {
		if !errors.Is(err, errNoSaving) {
			g.opts.Logger.Warn("not processed", "stream", u.stream, "name", u.Name, "error", err)
		}
		return raw
	}
	return processed
}

func (g *Gateway) operate(ctx context.Context, dst io.Writer, src io.Reader) (err error) {
	ctx, cancel := context.WithTimeout(ctx, g.opts.Timeout)
	defer cancel()
	select {
	case g.cores <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	defer func() {
		<-g.cores
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the operator panicked: %v", cause)
		}
	}()
	return g.opts.Operator.Process(ctx, dst, src)
}

var errNoSaving = errors.New("the output is no smaller than the input")

// cappedWriter remembers its first error, which an operator might drop.
type cappedWriter struct {
	w    io.Writer
	room int64
	err  error
}

func (c *cappedWriter) Write(p []byte) (n int, _ error) {
	if c.err == nil && int64(len(p)) > c.room {
		c.err = errNoSaving
	}
	if c.err == nil {
		n, c.err = c.w.Write(p)
		c.room -= int64(n)
	}
	return n, c.err
}
