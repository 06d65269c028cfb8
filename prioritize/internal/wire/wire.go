// Package wire is the protocol between an agent and a gateway: HASTE's, with
// three optional headers that the original gateway ignores.
package wire

import (
	"fmt"
	"math"
	"net/http"
	"net/url"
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
	HeaderDigest    = "Content-Digest"
)

// The environment variables from which programs read credentials.
const (
	EnvUser     = "EDGESCHED_USER"
	EnvPassword = "EDGESCHED_PASSWORD"
)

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
}

// Header encodes u.
func (u Upload) Header() http.Header {
	h := http.Header{}
	h.Set(HeaderFilename, plain(u.Name))
	h.Set(HeaderName, url.PathEscape(u.Name))
	h.Set(HeaderTag, plain(u.Tag))
	if !u.Time.IsZero() {
		h.Set(HeaderTime, strconv.FormatFloat(float64(u.Time.UnixMicro())/1e6, 'f', 6, 64))
	}
	if !u.Digest.IsZero() {
		h.Set(HeaderDigest, u.Digest.String())
	}
	if !u.Original.IsZero() {
		h.Set(HeaderProcessed, u.Original.String())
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
func Parse(h http.Header) (Upload, error) {
	u := Upload{Name: h.Get(HeaderFilename), Tag: h.Get(HeaderTag)}
	var err error
	if exact := h.Get(HeaderName); exact != "" {
		if u.Name, err = url.PathUnescape(exact); err != nil {
			return Upload{}, fmt.Errorf("%s: %w", HeaderName, err)
		}
	}
	if u.Name == "" {
		return Upload{}, fmt.Errorf("%s: want the file's name", HeaderFilename)
	}
	if u.Time, err = parseTime(h.Get(HeaderTime)); err != nil {
		return Upload{}, fmt.Errorf("%s: %w", HeaderTime, err)
	}
	if u.Digest, err = findDigest(h.Values(HeaderDigest)); err != nil {
		return Upload{}, fmt.Errorf("%s: %w", HeaderDigest, err)
	}
	if u.Original, err = findDigest(h.Values(HeaderProcessed)); err != nil {
		return Upload{}, fmt.Errorf("%s: %w", HeaderProcessed, err)
	}
	return u, nil
}

func parseTime(text string) (time.Time, error) {
	const farthest = 6e10 // Either way, still a year of four digits.
	if text == "" {
		return time.Time{}, nil
	}
	seconds, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(seconds) || math.Abs(seconds) > farthest {
		return time.Time{}, fmt.Errorf("want seconds since 1970, not %.40q", text)
	}
	return time.UnixMicro(int64(math.Round(seconds * 1e6))).UTC(), nil
}
