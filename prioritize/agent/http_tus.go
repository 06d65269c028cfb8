package agent

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path"
	"slices"
	"strconv"

	"github.com/edgesched/edgesched/prioritize/agent/internal/transport"
	"github.com/edgesched/edgesched/prioritize/internal/wire"
)

const (
	// A body up to this size is cheaper to repeat than to ask about.
	largestWhole = 2 << 20
	// Pieces double while they arrive, to save round trips, and start small again
	// after a break, since a proxy that buffers requests loses a broken one whole.
	firstPiece, largestPiece = 4 << 20, 64 << 20
	smallestPiece            = 64 << 10
)

var (
	errWholeOnly  = errors.New("the file must go in one request")
	errProxyLimit = errors.New("a proxy finds the request too large, so smaller pieces follow (status 413)")
	errNoRoom     = errors.New("the destination is full")
)

// A resumable is an upload by version 1.0 of the tus protocol.
type resumable struct {
	*HTTPUploader
	u        Upload
	about    wire.Upload
	location string // Below the gateway's URL. Empty until the upload is created.
}

// send returns the answer with which the gateway stored the file, or errWholeOnly.
func (r *resumable) send(ctx context.Context) (answer http.Header, err error) {
	// An uploader that wraps this one may have replaced Body, and then means that.
	if _, isContent := r.u.Body.(body); !isContent || r.u.Size <= min(largestWhole, r.largestBody.Load()) && !r.u.repeat {
		return nil, errWholeOnly
	}
	switch can, err := r.abilities(ctx); {
	case err != nil:
		return nil, err
	case !can.resumes && r.location == "":
		return nil, errWholeOnly
	}
	for {
		if answer, err = r.proceed(ctx); err == nil || errors.Is(err, errWholeOnly) {
			return answer, err
		}
		if errors.Is(err, errProxyLimit) {
			continue
		}
		if err := r.u.Retry(err); err != nil {
			return nil, err
		}
	}
}

// proceed sends what the gateway lacks, until the file is stored or a request fails.
func (r *resumable) proceed(ctx context.Context) (answer http.Header, err error) {
	answer, err = r.locate(ctx)
	sentFrom := int64(-1)
	for piece := int64(firstPiece); err == nil && answer.Get(wire.HeaderStored) == ""; piece = min(2*piece, largestPiece) {
		text := answer.Get(wire.HeaderOffset)
		offset, malformed := strconv.ParseInt(text, 10, 64)
		if malformed != nil || offset <= sentFrom || offset >= r.u.Size {
			return nil, fmt.Errorf("the gateway gives the %s %.40q for a body of %d bytes", wire.HeaderOffset, text, r.u.Size)
		}
		r.u.Arrived(offset)
		sentFrom = offset
		answer, err = r.patch(ctx, offset, min(piece, r.largestBody.Load(), r.u.Size-offset))
	}
	return answer, err
}

// locate finds or creates the upload. The answer has its offset, or says that the file is stored.
func (r *resumable) locate(ctx context.Context) (answer http.Header, err error) {
	r.u.Allow(timeToRead(r.u.OriginalSize)) // The gateway may be storing the file, or comparing it with one that it has.
	if r.location != "" {
		got, err := r.exchange(ctx, http.MethodHead, r.location, withTus(http.Header{}), nil, 0)
		if err != nil {
			return nil, err
		}
		if got.StatusCode != http.StatusNotFound || !abilitiesIn(got.Header).resumes {
			return r.expect(http.StatusOK, got)
		}
		r.location = ""
	}
	header, uploads := withTus(r.about.Announcement()), wire.RoutePath(r.u.Stream, wire.RouteUploads)
	header.Set(wire.HeaderLength, strconv.FormatInt(r.u.Size, 10))
	got, err := r.exchange(ctx, http.MethodPost, uploads, header, nil, 0)
	switch {
	case err != nil:
		return nil, err
	case got.StatusCode == http.StatusOK && got.Header.Get(wire.HeaderStored) != "":
		return got.Header, r.judge(got)
	case got.StatusCode == http.StatusInsufficientStorage: // Perhaps only for unfinished uploads.
		return nil, errWholeOnly
	}
	if answer, err = r.expect(http.StatusCreated, got); err != nil {
		return nil, err
	}
	location, err := got.Location()
	if err != nil {
		return nil, err
	}
	// Only its last part is taken, so that the credentials go to no other address.
	r.location = uploads + "/" + path.Base(location.EscapedPath())
	r.u.Remember(r.location)
	return answer, nil
}

func (r *resumable) patch(ctx context.Context, offset, size int64) (answer http.Header, err error) {
	header := withTus(http.Header{"Content-Type": {wire.TusType}})
	header.Set(wire.HeaderOffset, strconv.FormatInt(offset, 10))
	piece := transport.Metered(io.NewSectionReader(r.u.Content, offset, size), func(n int) error {
		err := r.u.Progress(n)
		if offset += int64(n); offset == r.u.Size {
			r.u.Allow(timeToRead(r.u.OriginalSize))
		}
		return err
	})
	got, err := r.exchange(ctx, http.MethodPatch, r.location, header, piece, size)
	if err != nil {
		return nil, err
	}
	return r.expect(http.StatusNoContent, got)
}

// expect returns the header of the gateway's own answer with this status, or an error.
func (r *resumable) expect(status int, got response) (http.Header, error) {
	unable := []int{http.StatusForbidden, http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusNotImplemented}
	switch isTus := abilitiesIn(got.Header).resumes; {
	case isTus && got.StatusCode == status:
		return got.Header, nil
	case !isTus && (got.StatusCode/100 == 2 || slices.Contains(unable, got.StatusCode)):
		return nil, errWholeOnly // A proxy is in the way, or an older gateway has come back.
	case got.StatusCode == http.StatusConflict || got.StatusCode == http.StatusOK:
		return nil, fmt.Errorf("the gateway is at another point of the upload (status %d)", got.StatusCode)
	}
	return nil, r.judge(got)
}

func withTus(header http.Header) http.Header {
	header.Set(wire.HeaderTus, wire.TusVersion)
	return header
}

// Abandon implements [Resumer].
func (h *HTTPUploader) Abandon(ctx context.Context, bookmark string) error {
	if _, _, ok := wire.ParsePath(bookmark); !ok {
		return nil
	}
	got, err := h.exchange(ctx, http.MethodDelete, bookmark, withTus(http.Header{}), nil, 0)
	if err != nil || got.StatusCode/100 == 2 || got.StatusCode == http.StatusNotFound {
		return err
	}
	return h.judge(got)
}
