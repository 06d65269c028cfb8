package gateway

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/edgesched/edgesched/prioritize/internal/wire"
)

// An upload is a request that has been admitted.
type upload struct {
	wire.Upload
	stream string
	parts  []string // of the path that it gets if that is free
	store  *store
}

// origin is the digest of the file as the instrument wrote it, by the sender's word.
func (u upload) origin() wire.Digest { return cmp.Or(u.Original, u.Digest) }

// serveWhole takes a file in one request.
func (g *Gateway) serveWhole(w http.ResponseWriter, r *http.Request, stream string, encoded bool, body io.Reader) error {
	if err := allow(w, r, http.MethodPost); err != nil {
		return err
	}
	headers, err := wire.Parse(r.Header, encoded)
	if err != nil {
		return badRequest(err)
	}
	u, err := g.admit(r, stream, headers, r.ContentLength)
	if err != nil {
		return err
	}
	id := rand.Text()
	if err := g.room.reserve(u.store, id, max(r.ContentLength, 0)+u.OriginalSize, g.opts.Expiry); err != nil {
		return err
	}
	defer g.room.release(id)
	arriving := &backlog{g: g}
	defer arriving.clear()
	content, err := u.store.stage(func(w io.Writer) error {
		_, err := io.Copy(w, io.TeeReader(body, arriving))
		return err
	})
	if err != nil {
		return err
	}
	defer content.discard()
	if err := checkDigests(content.digest, u.Digest, r.Trailer); err != nil {
		return err
	}
	result, err := g.receive(r.Context(), w.Header(), u, content)
	if err == nil {
		reply(w, result)
	}
	return err
}

// receive takes a body that has arrived whole, and returns once the store durably
// holds it, its original, or an operator's output for it.
func (g *Gateway) receive(ctx context.Context, answer http.Header, u upload, content *staged) (_ wire.Reply, err error) {
	received := content.size
	if u.Encoded {
		start := time.Now()
		if content, err = g.restore(ctx, u, content); err != nil {
			return wire.Reply{}, err
		}
		defer content.discard()
		// Flushing a large original is no part of the link's time. A small one takes as long to flush as any upload.
		if wire.SetRestoreTime(answer, time.Since(start)); content.size >= 4<<20 {
			defer func() { wire.SetRestoreTime(answer, time.Since(start)) }()
		}
		u.Original = wire.Digest{} // From here on, it is as if the original had come.
	}
	u.Digest = content.digest
	r, repeat := u.store.find(u, u.origin())
	if !repeat {
		kept := g.shrink(ctx, &u, content)
		defer kept.discard()
		if r, repeat, err = u.store.publish(u, kept); err != nil {
			return wire.Reply{}, err
		}
	}
	return g.conclude(answer, u, r, repeat, received)
}

// conclude finishes the delivery of a file that is in the store. A repeat needs it
// too: the first upload may not have got this far.
func (g *Gateway) conclude(answer http.Header, u upload, r receipt, repeat bool, received int64) (_ wire.Reply, err error) {
	if r, err = u.store.promote(u, r.SHA256); err != nil {
		return wire.Reply{}, err
	}
	if err := u.store.flush(u, r); err != nil {
		return wire.Reply{}, err
	}
	if !u.store.isInPlace() {
		return wire.Reply{}, errors.New("the store was moved or deleted")
	}
	g.opts.Logger.Info("stored", "path", r.Stored, "received", received, "repeat", repeat)
	g.count(func(s *Stats) {
		s.Delivered, s.ReceivedBytes, s.LastDelivery = s.Delivered+1, s.ReceivedBytes+received, time.Now()
		if repeat {
			s.Repeats++
		} else {
			s.StoredBytes += r.Bytes
		}
	})
	answer.Set(wire.HeaderStored, r.SHA256)
	wire.SetPath(answer, r.Stored)
	return wire.Reply{Stored: r.Stored, Repeat: repeat}, nil
}

// checkDigests holds the body to what the sender said of it, before it or after.
func checkDigests(actual, inHeader wire.Digest, trailer http.Header) error {
	inTrailer, err := wire.FindDigest(trailer.Values(wire.HeaderDigest))
	if err != nil {
		return refusal{http.StatusBadRequest, fmt.Sprintf("%s in the trailer: %v", wire.HeaderDigest, err)}
	}
	for _, claimed := range []wire.Digest{inHeader, inTrailer} {
		if !claimed.IsZero() && claimed != actual {
			return refusal{http.StatusBadRequest, fmt.Sprintf("%s is %v, but the body has %v", wire.HeaderDigest, claimed, actual)}
		}
	}
	return nil
}
