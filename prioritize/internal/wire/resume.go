package wire

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
)

// The routes below a stream that carry no body, but tell of a file.
const (
	// RouteUploads creates a resumable upload, by version 1.0 of the tus protocol.
	RouteUploads = "uploads"
	// RouteCheck asks what has become of a file.
	RouteCheck = "check"
)

// The answers to a check.
const (
	Sound   = "sound"
	Missing = "missing"
	Damaged = "damaged"
)

// What tus defines.
const (
	HeaderTus    = "Tus-Resumable"
	HeaderOffset = "Upload-Offset"
	HeaderLength = "Upload-Length"
	TusVersion   = "1.0.0"
	TusType      = "application/offset+octet-stream"
)

// These stand in for [HeaderDigest] and for the route of an encoded upload, in a
// request that tells of a body without carrying it.
const (
	HeaderWholeDigest = "Repr-Digest"
	HeaderEncoding    = "X-Edgesched-Encoding"
)

// RoutePath returns the escaped path of a stream's route.
func RoutePath(stream, route string) string {
	return StreamPrefix + url.PathEscape(stream) + "/" + route
}

// Announcement is [Upload.Header] for a request that does not carry the body.
func (u Upload) Announcement() http.Header {
	h := u.Header()
	h.Del(HeaderDigest)
	if !u.Digest.IsZero() {
		h.Set(HeaderWholeDigest, u.Digest.String())
	}
	if u.Encoded {
		h.Set(HeaderEncoding, Encoding)
	}
	return h
}

// ParseAnnouncement is the inverse of [Upload.Announcement].
func ParseAnnouncement(h http.Header) (Upload, error) {
	encoding := h.Get(HeaderEncoding)
	if encoding != "" && !slices.Contains(Encodings, encoding) {
		return Upload{}, fmt.Errorf("%s: want one of %v, not %.40q", HeaderEncoding, Encodings, encoding)
	}
	u, err := Parse(h, encoding != "")
	if err != nil {
		return Upload{}, err
	}
	if u.Digest, err = FindDigest(h.Values(HeaderWholeDigest)); err != nil {
		return Upload{}, fmt.Errorf("%s: %w", HeaderWholeDigest, err)
	}
	return u, nil
}
