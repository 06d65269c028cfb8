package gateway

import (
	"cmp"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/edgesched/edgesched/internal/loopback"
	"github.com/edgesched/edgesched/prioritize/internal/durable"
	"github.com/edgesched/edgesched/prioritize/internal/wire"
)

// A refusal is an error that the sender is told about.
type refusal struct {
	status int
	reason string
}

func (r refusal) Error() string { return r.reason }

var errClosed = refusal{http.StatusServiceUnavailable, "the gateway is stopping; try again"}

func tooLarge(limit int64) error {
	return refusal{http.StatusRequestEntityTooLarge, fmt.Sprintf("the file is above the limit of %d bytes", limit)}
}

// ServeHTTP answers a request. An error status comes with its reason as plain text.
func (g *Gateway) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set(wire.HeaderRestores, strings.Join(wire.Encodings, ", "))
	w.Header().Set(wire.HeaderTus, wire.TusVersion)
	err := g.serve(w, r)
	if err == nil {
		return
	}
	var refused refusal
	if errors.As(err, &refused) {
		g.opts.Logger.Warn("refused", "from", r.RemoteAddr, "status", refused.status, "reason", refused.reason)
		g.count(func(s *Stats) { s.Refused++ })
	} else {
		g.count(func(s *Stats) { s.Failed++ })
		g.opts.Logger.Error("not stored", "from", r.RemoteAddr, "error", err)
		refused = refusal{http.StatusInternalServerError, "the gateway could not store the file; try again"}
		if durable.IsFull(err) {
			refused = refusal{http.StatusInsufficientStorage, "the gateway has no room for the file"}
		}
	}
	http.Error(w, refused.reason, refused.status)
}

func (g *Gateway) serve(w http.ResponseWriter, r *http.Request) error {
	body := &timedBody{body: http.MaxBytesReader(w, r.Body, g.opts.MaxBytes), conn: http.NewResponseController(w), timeout: g.opts.Timeout}
	body.extendDeadline() // The server reads on after a refusal.

	if !g.enter() {
		return errClosed
	}
	defer g.serving.RUnlock()

	stream, route, inStream := wire.ParsePath(r.URL.EscapedPath())
	switch {
	case !g.authorized(r):
		w.Header().Set("WWW-Authenticate", `Basic realm="edgesched", charset="UTF-8"`)
		return refusal{http.StatusUnauthorized, "wrong or missing user and password"}
	case g.opts.User == "" && loopback.Misdirected(r):
		return refusal{http.StatusForbidden, fmt.Sprintf("Host %.80q: without credentials, the gateway answers only to localhost and its addresses", r.Host)}
	case r.URL.Path == "/":
		if err := allow(w, r, http.MethodGet, http.MethodHead); err != nil {
			return err
		}
		reply(w, wire.Reply{})
		return nil
	case !inStream:
	case route == "" || slices.Contains(wire.Encodings, route):
		return g.serveWhole(w, r, stream, route != "", body)
	case route == wire.RouteCheck:
		return g.serveCheck(w, r, stream)
	case route == wire.RouteUploads || partRoute.MatchString(route):
		return g.serveTus(w, r, stream, route, body)
	}
	return refusal{http.StatusNotFound, "uploads go to " + wire.StreamPrefix + "{stream id}"}
}

// reply answers with 200. A sender that misses it will repeat the request.
func reply(w http.ResponseWriter, r wire.Reply) {
	r.Result = wire.ResultOK
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(r)
}

func badRequest(err error) error { return refusal{http.StatusBadRequest, err.Error()} }

func allow(w http.ResponseWriter, r *http.Request, methods ...string) error {
	if slices.Contains(methods, r.Method) {
		return nil
	}
	w.Header().Set("Allow", strings.Join(methods, ", "))
	return refusal{http.StatusMethodNotAllowed, "use " + methods[0]}
}

// authorized compares hashes, so that its time tells neither content nor length.
func (g *Gateway) authorized(r *http.Request) bool {
	user, password, _ := r.BasicAuth()
	got := sha256.Sum256([]byte(user + ":" + password))
	want := sha256.Sum256([]byte(g.opts.User + ":" + g.opts.Password))
	return g.opts.User == "" || subtle.ConstantTimeCompare(got[:], want[:]) == 1
}

// admit checks all that can be checked before a body of this length is read.
func (g *Gateway) admit(r *http.Request, stream string, headers wire.Upload, length int64) (upload, error) {
	parts, err := safePath(stream, headers.Name)
	switch encoding := r.Header.Get("Content-Encoding"); {
	case err != nil:
		return upload{}, badRequest(err)
	case encoding != "" && !strings.EqualFold(encoding, "identity"):
		return upload{}, refusal{http.StatusBadRequest, fmt.Sprintf("Content-Encoding %.40q: send the file as it is", encoding)}
	case len(g.opts.Tags) > 0 && !slices.Contains(g.opts.Tags, headers.Tag):
		return upload{}, refusal{http.StatusPreconditionFailed, fmt.Sprintf("unknown tag %.80q", headers.Tag)}
	case max(length, headers.OriginalSize) > g.opts.MaxBytes:
		return upload{}, tooLarge(g.opts.MaxBytes)
	}
	s, err := g.currentStore()
	return upload{headers, stream, parts, s}, err
}

// admitAnnounced is admit for headers that tell of a body which the request does not carry.
func (g *Gateway) admitAnnounced(r *http.Request, stream string, announcement http.Header, length int64) (upload, error) {
	headers, err := wire.ParseAnnouncement(announcement)
	if err != nil {
		return upload{}, badRequest(err)
	}
	return g.admit(r, stream, headers, length)
}

// timedBody gives up on a sender that stalls, but not on one that is slow. Its
// errors are refusals, which sets them apart from those of the disk.
type timedBody struct {
	body    io.Reader
	conn    *http.ResponseController
	timeout time.Duration

	mu     sync.Mutex
	cutoff time.Time // zero until it is interrupted
}

// interrupt ends the body in a second, which is time to read what has already
// arrived. It may be called from another goroutine.
func (b *timedBody) interrupt() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.cutoff = cmp.Or(b.cutoff, time.Now().Add(time.Second))
	_ = b.conn.SetReadDeadline(b.cutoff)
}

// extendDeadline does nothing for a ResponseWriter that has no connection.
func (b *timedBody) extendDeadline() {
	b.mu.Lock()
	defer b.mu.Unlock()
	_ = b.conn.SetReadDeadline(cmp.Or(b.cutoff, time.Now().Add(b.timeout)))
}

func (b *timedBody) Read(p []byte) (int, error) {
	b.extendDeadline()
	n, err := b.body.Read(p)
	if err == nil {
		return n, nil
	}
	var overflow *http.MaxBytesError
	switch {
	case errors.Is(err, io.EOF):
		_ = b.conn.SetReadDeadline(time.Time{})
		return n, io.EOF
	case errors.As(err, &overflow):
		return n, tooLarge(overflow.Limit)
	case errors.Is(err, os.ErrDeadlineExceeded):
		return n, refusal{http.StatusRequestTimeout, fmt.Sprintf("nothing arrived for %v, or the sender has connected anew", b.timeout)}
	}
	return n, refusal{http.StatusBadRequest, "the body broke off: " + err.Error()}
}
