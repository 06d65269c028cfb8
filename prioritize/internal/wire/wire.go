// Package wire is the protocol between an agent and a gateway: HASTE's, with
// optional headers that the original gateway ignores, and routes that it lacks.
package wire

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// The headers of an upload.
const (
	HeaderFilename  = "X-HASTE-original_filename"
	HeaderTag       = "X-HASTE-tag"
	HeaderTime      = "X-HASTE-unixtime"
	HeaderName      = "X-Edgesched-Name"
	HeaderProcessed = "X-Edgesched-Processed"
	HeaderSize      = "X-Edgesched-Size"
	HeaderRepair    = "X-Edgesched-Repair"
	HeaderDigest    = "Content-Digest"
)

// HeaderRestores is on every answer of a gateway that takes encoded uploads. It
// lists the encodings, between commas.
const HeaderRestores = "X-Edgesched-Restores"

// HeaderStored is on a 200, and is the stored file's SHA-256 in hex. That is not the
// original's if an operator's output is kept instead.
const HeaderStored = "X-Edgesched-Stored"

// headerPath is the file's path in the store, percent-encoded.
const headerPath = "X-Edgesched-Path"

// SetPath says in an answer where in the store a file lies.
func SetPath(answer http.Header, stored string) { answer.Set(headerPath, url.PathEscape(stored)) }

// PathInStream returns that path within the stream's folder, or "" if the answer gives none.
func PathInStream(answer http.Header) string {
	stored, _ := url.PathUnescape(answer.Get(headerPath))
	_, within, _ := strings.Cut(stored, "/")
	return within
}

// Encoding names the version of package lossless's own format that an agent sends.
const Encoding = "lossless-2"

// Encodings names the versions that a gateway restores.
var Encodings = []string{"lossless-1", Encoding}

// Restores reports whether an answer comes from a gateway that restores [Encoding].
func Restores(answer http.Header) bool {
	listed := strings.Join(answer.Values(HeaderRestores), ",")
	return slices.Contains(strings.Fields(strings.ReplaceAll(listed, ",", " ")), Encoding)
}

// StoreDir is the folder in which a gateway keeps its own files, and so marks a store.
const StoreDir = ".edgesched"

// StreamPrefix and the escaped stream id make the path of an upload.
const StreamPrefix = "/stream/"

// ResultOK is the [Reply.Result] of an upload that is stored.
const ResultOK = "OK!"

// Reply is the JSON body of a 200. The original gateway sends Result alone.
type Reply struct {
	Result string `json:"result"`
	// Stored is the file's slash-separated path in the store.
	Stored string `json:"stored,omitempty"`
	// Repeat is true if the store held the file already.
	Repeat bool `json:"repeat,omitempty"`
	// State answers a check: [Sound], [Missing] or [Damaged].
	State string `json:"state,omitempty"`
}

// Upload is what the headers say about a body. Only Name is required.
type Upload struct {
	Name string
	Tag  string
	Time time.Time
	// Digest is that of the body.
	Digest Digest
	// Original is set only if the body is an operator's output, and is the
	// digest of the operator's input.
	Original Digest
	// Encoded means that the body is in one of [Encodings], and that the gateway is to store
	// the original, of which Original and OriginalSize must then tell.
	Encoded      bool
	OriginalSize int64
	// Repair asks that a damaged file under the name make way.
	Repair bool
}

// Path returns the escaped path to post u to. An encoded upload has a route of its
// own: a gateway that cannot restore it answers 404, whereas it would ignore a header.
func (u Upload) Path(stream string) string {
	if u.Encoded {
		return RoutePath(stream, Encoding)
	}
	return StreamPrefix + url.PathEscape(stream)
}

// ParsePath returns the stream of an escaped path, and the route: what follows
// the stream, without its first slash.
func ParsePath(escaped string) (stream, route string, ok bool) {
	escaped, ok = strings.CutPrefix(escaped, StreamPrefix)
	escaped, route, hasRoute := strings.Cut(escaped, "/")
	stream, err := url.PathUnescape(escaped)
	return stream, route, ok && err == nil && stream != "" && hasRoute == (route != "")
}

// Header encodes u.
func (u Upload) Header() http.Header {
	h := http.Header{}
	h.Set(HeaderFilename, plain(u.Name))
	h.Set(HeaderName, url.PathEscape(u.Name))
	h.Set(HeaderTag, plain(u.Tag))
	if !u.Time.IsZero() {
		h.Set(HeaderTime, FormatTime(u.Time))
	}
	if !u.Digest.IsZero() {
		h.Set(HeaderDigest, u.Digest.String())
	}
	if !u.Original.IsZero() {
		h.Set(HeaderProcessed, u.Original.String())
	}
	if u.Encoded {
		h.Set(HeaderSize, strconv.FormatInt(u.OriginalSize, 10))
	}
	if u.Repair {
		h.Set(HeaderRepair, "1")
	}
	return h
}

// plain replaces what a header cannot carry.
func plain(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return '_'
		}
		return r
	}, text)
}

// Parse decodes the headers of our agent or of the original one. An error names
// the header at fault.
func Parse(h http.Header, encoded bool) (Upload, error) {
	u := Upload{Name: h.Get(HeaderFilename), Tag: h.Get(HeaderTag), Encoded: encoded, Repair: h.Get(HeaderRepair) != ""}
	var err error
	if exact := h.Get(HeaderName); exact != "" {
		if u.Name, err = url.PathUnescape(exact); err != nil {
			return Upload{}, fmt.Errorf("%s: %w", HeaderName, err)
		}
	}
	if u.Name == "" {
		return Upload{}, fmt.Errorf("%s: want the file's name", HeaderFilename)
	}
	if u.Time, err = ParseTime(h.Get(HeaderTime)); err != nil {
		return Upload{}, fmt.Errorf("%s: %w", HeaderTime, err)
	}
	if u.Digest, err = FindDigest(h.Values(HeaderDigest)); err != nil {
		return Upload{}, fmt.Errorf("%s: %w", HeaderDigest, err)
	}
	if u.Original, err = FindDigest(h.Values(HeaderProcessed)); err != nil {
		return Upload{}, fmt.Errorf("%s: %w", HeaderProcessed, err)
	}
	if !encoded {
		return u, nil
	}
	if u.Original.IsZero() {
		return Upload{}, fmt.Errorf("%s: want the digest of the original", HeaderProcessed)
	}
	if u.OriginalSize, err = strconv.ParseInt(h.Get(HeaderSize), 10, 64); err != nil || u.OriginalSize < 0 {
		return Upload{}, fmt.Errorf("%s: want the size of the original, not %.40q", HeaderSize, h.Get(HeaderSize))
	}
	return u, nil
}
