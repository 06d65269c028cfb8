package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/edgesched/edgesched/prioritize/internal/limit"
	"github.com/edgesched/edgesched/prioritize/internal/wire"
	"github.com/edgesched/edgesched/prioritize/lossless"
	"github.com/edgesched/edgesched/prioritize/operator"
)

// restore returns the original of an encoded upload. It writes no more than the
// size that the sender gave, which is within the limit.
func (g *Gateway) restore(ctx context.Context, u upload, encoded *staged) (*staged, error) {
	original, err := g.onCore(ctx, u.store, func(w io.Writer) error {
		out := &limit.Writer{Ctx: ctx, To: w, Room: u.OriginalSize, Strict: true}
		switch err := lossless.Restore(out, encoded.reader()); {
		case errors.Is(out.Err, limit.ErrPast):
			return refusal{http.StatusRequestEntityTooLarge, fmt.Sprintf("the body expands past the %d bytes of %s", u.OriginalSize, wire.HeaderSize)}
		case out.Err == nil && err != nil:
			return refusal{http.StatusBadRequest, err.Error()}
		}
		return out.Err
	})
	if err != nil && ctx.Err() != nil {
		return nil, refusal{http.StatusRequestTimeout, "the sender left before the file was restored"}
	}
	if err == nil && (original.size != u.OriginalSize || original.digest != u.Original) {
		original.discard()
		return nil, refusal{http.StatusBadRequest, fmt.Sprintf("the original should have %d bytes and %v, but the body restores to %d bytes and %v",
			u.OriginalSize, u.Original, original.size, original.digest)}
	}
	return original, err
}

// shrink returns the operator's output if there is a smaller one, and then gives u
// the operator's suffix. Otherwise it returns raw.
func (g *Gateway) shrink(ctx context.Context, u *upload, raw *staged) *staged {
	if g.opts.Operator == nil || !u.Original.IsZero() || raw.size == 0 {
		return raw
	}
	ctx, cancel := context.WithTimeout(ctx, g.opts.Timeout)
	defer cancel()
	var parts []string
	processed, err := g.onCore(ctx, u.store, func(w io.Writer) error {
		smaller := &limit.Writer{Ctx: ctx, To: w, Room: raw.size - 1, Strict: true}
		call, err := operator.Run(ctx, g.opts.Operator, u.Name, smaller, raw.reader())
		switch err := cmp.Or(smaller.Err, err); {
		case err != nil:
			return err
		case smaller.Size == 0:
			return errors.New("the operator wrote nothing")
		case call.Lossless && call.Suffix == "":
			return errors.New("no tool would open the output; set lossless.Operator.Standard")
		case call.Warning != "":
			g.opts.Logger.Warn(call.Warning, "stream", u.stream, "name", u.Name)
		}
		parts, err = safePath(u.stream, u.Name+call.Suffix)
		return err
	})
	if err != nil {
		if !errors.Is(err, limit.ErrPast) && !errors.Is(err, operator.ErrDeclined) {
			g.opts.Logger.Warn("not processed", "stream", u.stream, "name", u.Name, "error", err)
		}
		return raw
	}
	u.parts = parts
	return processed
}

// onCore stages a file once a core is free, which also bounds the memory in use.
func (g *Gateway) onCore(ctx context.Context, s *store, write func(io.Writer) error) (*staged, error) {
	select {
	case g.cores <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	defer func() { <-g.cores }()
	return s.stage(write)
}
