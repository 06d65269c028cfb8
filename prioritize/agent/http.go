package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/edgesched/edgesched/prioritize/internal/wire"
)

// HTTPOptions configure an [HTTPUploader]. The zero value is the default.
type HTTPOptions struct {
	// User and Password are sent by Basic authentication, if either is set.
	User, Password string
	// Tag tells the gateway what kind of stream this is.
	Tag string
	// Transport carries the requests, for instance with a private certificate
	// authority. Nil means one that follows the environment's proxy settings.
	Transport http.RoundTripper

	_ struct{}
}

// HTTPUploader is the [Uploader] for HASTE's protocol.
//
// Only status 200 with the gateway's own reply counts as a delivery, and
// redirects are not followed. Statuses 401, 407 and 412 are [ErrDenied]. Those
// that concern one request, such as 400 and 413, are [ErrRefused].
type HTTPUploader struct {
	base   string
	opts   HTTPOptions
	client http.Client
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
	u.client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	if u.client.Transport = u.opts.Transport; u.client.Transport == nil {
		u.client.Transport = &http.Transport{
			Proxy: http.ProxyFromEnvironment,
			// HTTP/1.1 alone: breaking off a stalled upload then drops its connection.
			Protocols:             onlyHTTP1(),
			MaxIdleConnsPerHost:   maxSlots,
			IdleConnTimeout:       30 * time.Second,
			TLSHandshakeTimeout:   30 * time.Second,
			ExpectContinueTimeout: time.Second,
		}
	}
	return u, nil
}

func onlyHTTP1() *http.Protocols {
	var p http.Protocols
	p.SetHTTP1(true)
	return &p
}

// Destination implements [Uploader]. It is the gateway's URL.
func (h *HTTPUploader) Destination() string { return h.base }

// Upload implements [Uploader].
func (h *HTTPUploader) Upload(ctx context.Context, u Upload) error {
	if u.Size == 0 {
		u.Body = http.NoBody
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, h.base+wire.StreamPrefix+url.PathEscape(u.Stream), u.Body)
	if err != nil {
		return err
	}
	about := wire.Upload{Name: u.Name, Tag: h.opts.Tag, Time: u.Time, Digest: u.SHA256}
	if u.Processed {
		about.Original = u.OriginalSHA256
	}
	request.ContentLength, request.Header = u.Size, about.Header()
	request.Header.Set("Content-Type", "application/octet-stream")
	if u.Size >= 1<<20 { // Worth a round trip, to hear a refusal before sending it all.
		request.Header.Set("Expect", "100-continue")
	}
	if h.opts.User != "" || h.opts.Password != "" {
		request.SetBasicAuth(h.opts.User, h.opts.Password)
	}
	response, err := h.client.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	return h.judge(response)
}

func (h *HTTPUploader) judge(response *http.Response) error {
	body, err := io.ReadAll(io.LimitReader(response.Body, 64<<10))
	status := response.StatusCode
	answer := fmt.Sprintf("status %d, %.160q", status, strings.TrimSpace(string(body)))
	switch status {
	case http.StatusOK:
		var reply wire.Reply
		if err == nil && (json.Unmarshal(body, &reply) != nil || reply.Result != wire.ResultOK) {
			return fmt.Errorf("the answer is not a gateway's; check the URL and any proxy (%s)", answer)
		}
		return err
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
	}
	if to, err := response.Location(); err == nil && status/100 == 3 {
		return fmt.Errorf("redirected to %.160q; if that is the gateway, use its URL (status %d)", to.Redacted(), status)
	}
	return errors.New(answer)
}

func (h *HTTPUploader) closeIdleConnections() {
	if h.opts.Transport == nil {
		h.client.CloseIdleConnections()
	}
}
