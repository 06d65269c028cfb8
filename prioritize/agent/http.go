package agent

import (
	"context"
	"crypto/x509"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/edgesched/edgesched/prioritize/agent/internal/transport"
	"github.com/edgesched/edgesched/prioritize/internal/wire"
)

const (
	maxAnswer     = 64 << 10
	maxRetryAfter = time.Hour
)

// HTTPOptions configure an [HTTPUploader]. The zero value is the default.
type HTTPOptions struct {
	// User and Password are sent by Basic authentication, if either is set.
	User, Password string
	// Insecure allows credentials over plain HTTP to another machine.
	Insecure bool
	// Tag tells the gateway what kind of stream this is.
	Tag string
	// RootCAs are the certificate authorities to trust. Nil means the system's.
	RootCAs *x509.CertPool
	// Transport carries the requests, for instance with a client certificate. Nil
	// means one that follows the environment's proxy settings.
	Transport http.RoundTripper

	_ struct{}
}

// HTTPUploader is the [Uploader] for HASTE's protocol.
//
// Only status 200 with the gateway's own reply counts as a delivery, and
// redirects are not followed. Statuses 401, 407 and 412 are [ErrDenied]. Those
// that concern one request, such as 400 and 413, are [ErrRefused]. With any other,
// Retry-After pauses the agent's uploads, for up to an hour.
//
// It calls [Upload.ConfirmOriginal] if the gateway reports the original's digest
// for what it has stored, which HASTE's never does. To a gateway that offers it, a
// body above 2 MiB goes by the tus protocol, and is resumed after a break.
type HTTPUploader struct {
	base   string
	opts   HTTPOptions
	client http.Client

	known       atomic.Pointer[abilities] // Nil until the gateway has answered.
	expectFails atomic.Bool
	largestBody atomic.Int64 // Halved whenever a proxy finds one too large.
}

// NewHTTPUploader returns an uploader for the gateway at a URL such as
// https://example.org/haste. Nil options mean the defaults.
func NewHTTPUploader(gateway string, opts *HTTPOptions) (*HTTPUploader, error) {
	base, err := url.Parse(gateway)
	switch { // The URL is not quoted, since it may hold a password.
	case err != nil || base.Scheme != "http" && base.Scheme != "https" || base.Hostname() == "":
		return nil, errors.New("agent: want a gateway URL of the form http://HOST:PORT or https://HOST/PATH")
	case base.User != nil || strings.ContainsAny(gateway, "?#"):
		return nil, errors.New("agent: the gateway URL must not hold credentials, a query or a fragment")
	}
	base.Host = strings.ToLower(base.Host)
	u := &HTTPUploader{base: strings.TrimRight(base.String(), "/")}
	if opts != nil {
		u.opts = *opts
	}
	if strings.Contains(u.opts.User, ":") {
		return nil, errors.New("agent: a user name cannot hold a colon")
	}
	if u.opts.User+u.opts.Password != "" && !u.opts.Insecure {
		if err := transport.CheckPrivate(base); err != nil {
			return nil, fmt.Errorf("agent: %w", err)
		}
	}
	u.largestBody.Store(largestPiece)
	u.client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	if u.client.Transport = u.opts.Transport; u.client.Transport == nil {
		u.client.Transport = transport.New(u.opts.RootCAs, ErrDenied)
	} else if u.opts.RootCAs != nil {
		return nil, errors.New("agent: with a Transport of your own, set the certificate authorities there")
	}
	return u, nil
}

// Destination implements [Uploader]. It is the gateway's URL.
func (h *HTTPUploader) Destination() string { return h.base }

// abilities are what a gateway can do beyond HASTE's protocol.
type abilities struct {
	restores, resumes bool
}

func abilitiesIn(answer http.Header) abilities {
	return abilities{wire.Restores(answer), answer.Get(wire.HeaderTus) == wire.TusVersion}
}

// Restores implements [Restorer]. It goes by the gateway's latest answer, and asks
// only if there is none.
func (h *HTTPUploader) Restores(ctx context.Context) (bool, error) {
	can, err := h.abilities(ctx)
	return can.restores, err
}

func (h *HTTPUploader) abilities(ctx context.Context) (abilities, error) {
	if known := h.known.Load(); known != nil {
		return *known, nil
	}
	got, err := h.exchange(ctx, http.MethodGet, "/", http.Header{}, nil, 0)
	if err != nil {
		return abilities{}, err
	}
	if status := got.StatusCode; status >= 500 || status == http.StatusTooManyRequests || status == http.StatusUnauthorized {
		return abilities{}, h.judge(got)
	}
	return abilitiesIn(got.Header), nil
}

// A response is one whose body has been read.
type response struct {
	*http.Response
	text []byte
}

func (r response) reply() (reply wire.Reply, ok bool) {
	ok = json.Unmarshal(r.text, &reply) == nil && reply.Result == wire.ResultOK
	return reply, ok
}

// exchange makes a request to a path below the gateway's URL, and learns from the answer.
func (h *HTTPUploader) exchange(ctx context.Context, method, path string, header http.Header, body io.Reader, size int64) (response, error) {
	if size == 0 {
		body = http.NoBody
	}
	request, err := http.NewRequestWithContext(ctx, method, h.base+path, body)
	if err != nil {
		return response{}, err
	}
	request.ContentLength, request.Header = size, header
	if h.opts.User != "" || h.opts.Password != "" {
		request.SetBasicAuth(h.opts.User, h.opts.Password)
	}
	largest := h.largestBody.Load()
	got, err := h.client.Do(request)
	if err != nil {
		return response{}, err
	}
	// Another gateway may have taken its place. Any other answer may be a proxy's own.
	if can := abilitiesIn(got.Header); can.restores || got.StatusCode == http.StatusOK || got.StatusCode == http.StatusNotFound {
		h.known.Store(&can)
	}
	defer func() { _ = got.Body.Close() }()
	byProxy := got.StatusCode == http.StatusRequestEntityTooLarge && !abilitiesIn(got.Header).resumes
	if byProxy && smallestPiece < size && size <= largest {
		h.largestBody.Store(min(size/2, h.largestBody.Load()))
		return response{}, errProxyLimit
	}
	text, err := io.ReadAll(io.LimitReader(got.Body, maxAnswer))
	if got.StatusCode != http.StatusOK {
		err = nil // The status says enough.
	}
	return response{got, text}, err
}

// Upload implements [Uploader].
func (h *HTTPUploader) Upload(ctx context.Context, u Upload) error {
	about := wire.Upload{Name: u.Name, Tag: h.opts.Tag, Time: u.Time, Digest: u.SHA256, Repair: u.Repair}
	if u.Processed {
		about.Original, about.OriginalSize = u.OriginalSHA256, u.OriginalSize
		about.Encoded = u.Lossless && u.Suffix == ""
	}
	pieces := resumable{HTTPUploader: h, u: u, about: about, location: u.Bookmark}
	answer, err := pieces.send(ctx)
	if errors.Is(err, errWholeOnly) {
		if answer, err = h.sendWhole(ctx, u, about); err == nil && pieces.location != "" {
			_ = h.Abandon(ctx, pieces.location) // It expires anyway.
		}
	}
	if err != nil {
		return err
	}
	if about.Encoded && !wire.Restores(answer) {
		return errors.New("a gateway that cannot restore compressed files has answered")
	}
	u.StoredAs(wire.PathInStream(answer))
	u.Restored(wire.RestoreTime(answer))
	if answer.Get(wire.HeaderStored) == hex.EncodeToString(u.OriginalSHA256[:]) {
		u.ConfirmOriginal()
	}
	return nil
}

func (h *HTTPUploader) sendWhole(ctx context.Context, u Upload, about wire.Upload) (answer http.Header, err error) {
	header := about.Header()
	header.Set("Content-Type", "application/octet-stream")
	if u.Size >= 1<<20 && !h.expectFails.Load() { // Worth a round trip, to hear a refusal before sending it all.
		header.Set("Expect", "100-continue")
	}
	got, err := h.exchange(ctx, http.MethodPost, about.Path(u.Stream), header, u.Body, u.Size)
	if err != nil {
		return nil, err
	}
	return got.Header, h.judge(got)
}

// Verify implements [Verifier]. The gateway reads the file, so that nothing but its
// digest crosses the link. A gateway that cannot do so is [ErrDenied].
func (h *HTTPUploader) Verify(ctx context.Context, u Upload) error {
	about := wire.Upload{Name: u.Name, Tag: h.opts.Tag, Digest: u.OriginalSHA256}
	u.Allow(timeToRead(u.OriginalSize))
	got, err := h.exchange(ctx, http.MethodGet, wire.RoutePath(u.Stream, wire.RouteCheck), about.Announcement(), nil, 0)
	if err != nil {
		return err
	}
	switch reply, _ := got.reply(); {
	case reply.State == wire.Sound:
		_, path, _ := strings.Cut(reply.Stored, "/")
		u.StoredAs(path)
		return nil
	case reply.State == wire.Missing:
		return ErrMissing
	case reply.State == wire.Damaged:
		return fmt.Errorf("%w, as %q", ErrDamaged, reply.Stored)
	case got.StatusCode == http.StatusOK || got.StatusCode == http.StatusNotFound:
		return fmt.Errorf("%w: %s cannot verify files; it needs a newer gateway (status %d)", ErrDenied, h.base, got.StatusCode)
	}
	return h.judge(got)
}

// timeToRead is what a gateway with a slow disk may take to restore or check a file.
func timeToRead(size int64) time.Duration {
	const bytesPerMillisecond = 10_000
	return time.Duration(size/bytesPerMillisecond) * time.Millisecond
}

// judge returns nil for the gateway's own 200, and otherwise what the answer means to the agent.
func (h *HTTPUploader) judge(got response) error {
	status := got.StatusCode
	answer := fmt.Sprintf("status %d, %.160q", status, strings.TrimSpace(string(got.text)))
	switch status {
	case http.StatusOK:
		if _, ok := got.reply(); !ok {
			return fmt.Errorf("the answer is not a gateway's; check the URL and any proxy (%s)", answer)
		}
		return nil
	case http.StatusUnauthorized:
		if h.opts.User == "" || h.opts.Password == "" {
			return fmt.Errorf("%w: %s wants both a user name and a password (status 401)", ErrDenied, h.base)
		}
		return fmt.Errorf("%w: %s wants other credentials; check the user name and password (status 401)", ErrDenied, h.base)
	case http.StatusProxyAuthRequired:
		return fmt.Errorf("%w: the proxy wants other credentials (status 407)", ErrDenied)
	case http.StatusPreconditionFailed:
		if h.opts.Tag == "" {
			return fmt.Errorf("%w: %s wants a tag (status 412)", ErrDenied, h.base)
		}
		return fmt.Errorf("%w: %s does not know the tag %q (status 412)", ErrDenied, h.base, h.opts.Tag)
	case http.StatusBadRequest, http.StatusForbidden, http.StatusConflict, http.StatusRequestEntityTooLarge,
		http.StatusUnsupportedMediaType, http.StatusUnprocessableEntity, http.StatusRequestHeaderFieldsTooLarge:
		return fmt.Errorf("%w: %s", ErrRefused, answer)
	case http.StatusInsufficientStorage:
		return fmt.Errorf("%w: %s", errNoRoom, answer)
	case http.StatusExpectationFailed:
		h.expectFails.Store(true)
		return errors.New("a proxy does not take Expect: 100-continue, so uploads go without it from now on (status 417)")
	}
	if to, err := got.Location(); err == nil && status/100 == 3 {
		return fmt.Errorf("redirected to %.160q; if that is the gateway, use its URL (status %d)", to.Redacted(), status)
	}
	if pause := askedPause(got.Header); pause > 0 {
		return &retryAfter{fmt.Errorf("asked to wait for %v: %s", pause, answer), time.Now().Add(pause)}
	}
	return errors.New(answer)
}

// askedPause reads Retry-After, which is seconds or a date by the sender's clock.
func askedPause(h http.Header) time.Duration {
	if seconds, err := strconv.ParseUint(h.Get("Retry-After"), 10, 31); err == nil || errors.Is(err, strconv.ErrRange) {
		return min(time.Duration(seconds)*time.Second, maxRetryAfter)
	}
	until, err := http.ParseTime(h.Get("Retry-After"))
	if err != nil {
		return 0
	}
	now, err := http.ParseTime(h.Get("Date"))
	if err != nil {
		now = time.Now()
	}
	return min(until.Sub(now), maxRetryAfter).Round(time.Second)
}

func (h *HTTPUploader) closeIdleConnections() {
	if h.opts.Transport == nil {
		h.client.CloseIdleConnections()
	}
}
