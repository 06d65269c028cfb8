package gateway

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/edgesched/edgesched/prioritize/internal/durable"
	"github.com/edgesched/edgesched/prioritize/internal/wire"
)

// Resumable uploads follow tus 1.0 (https://tus.io/protocols/resumable-upload):
// POST creates one, HEAD tells how much has arrived, and PATCH adds to it.

var partRoute = regexp.MustCompile(`^` + wire.RouteUploads + `/[A-Z2-7]{26,64}$`)

func (g *Gateway) serveTus(w http.ResponseWriter, r *http.Request, stream, route string, body *timedBody) error {
	if method := r.Header.Get("X-HTTP-Method-Override"); method != "" {
		r = r.WithContext(r.Context())
		r.Method = method
	}
	answer := w.Header()
	answer.Set("Tus-Version", wire.TusVersion)
	answer.Set("Cache-Control", "no-store")
	switch {
	case r.Method == http.MethodOptions:
		answer.Set("Tus-Extension", "creation,expiration,termination")
		answer.Set("Tus-Max-Size", strconv.FormatInt(g.opts.MaxBytes, 10))
		w.WriteHeader(http.StatusNoContent)
		return nil
	case r.Header.Get(wire.HeaderTus) != wire.TusVersion:
		return refusal{http.StatusPreconditionFailed, wire.HeaderTus + ": want " + wire.TusVersion}
	case route == wire.RouteUploads:
		return g.create(w, r, stream, body)
	}
	if err := allow(w, r, http.MethodPatch, http.MethodHead, http.MethodDelete); err != nil {
		return err
	}
	if err := g.advance(answer, r, stream, path.Base(route), body); err != nil {
		return err
	}
	if r.Method != http.MethodHead {
		w.WriteHeader(http.StatusNoContent)
	}
	return nil
}

// create begins an upload, unless its digest shows that the store has the file.
func (g *Gateway) create(w http.ResponseWriter, r *http.Request, stream string, body *timedBody) error {
	if err := allow(w, r, http.MethodPost); err != nil {
		return err
	}
	length, err := byteCount(r.Header, wire.HeaderLength)
	if err != nil {
		return err
	}
	announcement, metadata := r.Header.Clone(), r.Header.Get("Upload-Metadata")
	announcement.Set(wire.HeaderFilename, cmp.Or(r.Header.Get(wire.HeaderFilename), filenameIn(metadata)))
	u, err := g.admitAnnounced(r, stream, announcement, length)
	if err != nil {
		return err
	}
	if held, found := u.store.find(u, u.origin()); found {
		result, err := g.conclude(w.Header(), u, held, true, 0)
		if err == nil {
			reply(w, result)
		}
		return err
	}
	id, offset, err := g.addPart(u.store, part{partVersion, url.PathEscape(stream), u.Announcement(), metadata, length})
	w.Header().Set(wire.HeaderOffset, strconv.FormatInt(offset, 10))
	if err == nil && offset == length { // No PATCH will follow.
		err = g.advance(w.Header(), r, stream, id, body)
	}
	if err != nil {
		return err
	}
	g.tellExpiry(w.Header())
	w.Header().Set("Location", wire.RouteUploads+"/"+id) // Relative, so that it holds behind a proxy.
	w.WriteHeader(http.StatusCreated)
	return nil
}

// filenameIn returns the name that tus clients customarily put in Upload-Metadata, or "".
func filenameIn(metadata string) string {
	for pair := range strings.SplitSeq(metadata, ",") {
		encoded, isName := strings.CutPrefix(strings.TrimSpace(pair), "filename ")
		if name, err := base64.StdEncoding.DecodeString(encoded); isName && err == nil {
			return string(name)
		}
	}
	return ""
}

func byteCount(h http.Header, name string) (int64, error) {
	count, err := strconv.ParseUint(h.Get(name), 10, 63)
	if err != nil {
		return 0, refusal{http.StatusBadRequest, fmt.Sprintf("%s: want a number of bytes, not %.40q", name, h.Get(name))}
	}
	return int64(count), nil
}

func (g *Gateway) tellExpiry(answer http.Header) {
	answer.Set("Upload-Expires", time.Now().Add(g.opts.Expiry).UTC().Format(http.TimeFormat))
}

// advance does what a request asks of a part, and stores the file if that is then whole.
// A HEAD does so too, since a sender takes a full offset to mean that the file is stored.
func (g *Gateway) advance(answer http.Header, r *http.Request, stream, id string, body *timedBody) error {
	release, err := g.writers.take(r.Context(), id, body)
	if err != nil {
		return err
	}
	defer release()
	s, err := g.currentStore()
	if err != nil {
		return err
	}
	p, err := s.readPart(descriptionPath(id))
	isFinished := errors.Is(err, errNoPart)
	if isFinished {
		p, err = s.readPart(finishedPath(id))
	}
	offset := p.Length
	switch {
	case err != nil:
	case p.Stream != url.PathEscape(stream):
		err = errNoPart
	case r.Method == http.MethodDelete:
		s.removePart(id)
		g.room.release(id)
		return nil
	case isFinished:
		err = g.confirmFinished(answer, r, stream, p)
	default:
		offset, err = g.fill(answer, r, s, stream, id, p, body)
	}
	if err != nil {
		return err
	}
	g.tellExpiry(answer)
	answer.Set(wire.HeaderOffset, strconv.FormatInt(offset, 10))
	answer.Set(wire.HeaderLength, strconv.FormatInt(p.Length, 10))
	if p.Metadata != "" {
		answer.Set("Upload-Metadata", p.Metadata)
	}
	return nil
}

// confirmFinished answers a sender who missed the end of its upload. One that gave a
// digest may delete its original on the answer, so the file must still be there.
func (g *Gateway) confirmFinished(answer http.Header, r *http.Request, stream string, p part) error {
	if r.Method == http.MethodPatch {
		return refusal{http.StatusConflict, "the upload is finished"}
	}
	u, err := g.admitAnnounced(r, stream, p.Header, p.Length)
	if err != nil || u.Digest.IsZero() {
		return err
	}
	held, found := u.store.find(u, u.origin())
	if !found {
		return errNoPart
	}
	_, err = g.conclude(answer, u, held, true, 0)
	return err
}

// fill adds what a PATCH brings to a part, and stores the file if it is whole.
func (g *Gateway) fill(answer http.Header, r *http.Request, s *store, stream, id string, p part, body io.Reader) (offset int64, err error) {
	file, err := s.openPart(id)
	if err != nil {
		return 0, err
	}
	if offset, err = file.Seek(0, io.SeekEnd); err == nil {
		err = g.reserve(s, id, p, offset)
	}
	if err == nil && r.Method == http.MethodPatch {
		offset, err = g.extend(file, r, body, offset, p.Length)
		s.touchPart(id)
	}
	isWhole := err == nil && offset >= p.Length
	if isWhole {
		err = g.finish(answer, r, stream, p, &staged{Draft: &durable.Draft{File: file, Root: s.root, Path: bytesPath(id)}, isPart: true})
	}
	_ = file.Close()
	switch {
	case isWhole && err == nil:
		_ = s.inFolder(finishedDir, func() error { return s.root.Rename(descriptionPath(id), finishedPath(id)) })
		_ = s.root.Remove(bytesPath(id))
	case isWhole && errors.As(err, new(refusal)), durable.IsFull(err): // Its bytes are wrong, or keep others from finishing.
		s.removePart(id)
	default:
		return offset, err
	}
	g.room.release(id)
	return offset, err
}

// extend adds a PATCH's body to a part, and keeps as much as arrives.
func (g *Gateway) extend(file *os.File, r *http.Request, body io.Reader, offset, length int64) (newOffset int64, err error) {
	claimed, err := byteCount(r.Header, wire.HeaderOffset)
	switch {
	case r.Header.Get("Content-Type") != wire.TusType:
		return 0, refusal{http.StatusUnsupportedMediaType, "Content-Type: want " + wire.TusType}
	case err != nil:
		return 0, err
	case claimed != offset:
		return 0, refusal{http.StatusConflict, fmt.Sprintf("%s is %d, but %d bytes have arrived", wire.HeaderOffset, claimed, offset)}
	}
	arriving := &backlog{g: g}
	defer arriving.clear()
	n, err := io.Copy(file, io.TeeReader(io.LimitReader(body, length-offset), arriving))
	if broke := (refusal{}); errors.As(err, &broke) && broke.status == http.StatusBadRequest {
		return 0, refusal{http.StatusRequestTimeout, broke.reason} // The sender is to go on, not to give up.
	} else if err != nil {
		return 0, err
	}
	if extra, _ := io.CopyN(io.Discard, body, 1); extra > 0 {
		return 0, cmp.Or[error](file.Truncate(offset), refusal{http.StatusRequestEntityTooLarge, "the body goes past " + wire.HeaderLength})
	}
	return offset + n, durable.Sync(file)
}

// finish stores a part that is whole.
func (g *Gateway) finish(answer http.Header, r *http.Request, stream string, p part, content *staged) error {
	u, err := g.admitAnnounced(r, stream, p.Header, p.Length)
	if err != nil {
		return err
	}
	if content.digest, content.size, err = wire.Sum(io.NewSectionReader(content, 0, p.Length)); err != nil {
		return err
	}
	if err := checkDigests(content.digest, u.Digest, nil); err != nil {
		return err
	}
	// Restoring a large file may take longer than a bad link stays up.
	_, err = g.receive(context.WithoutCancel(r.Context()), answer, u, content)
	return err
}
