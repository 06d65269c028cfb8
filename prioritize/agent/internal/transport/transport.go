// Package transport is how the agent's uploaders reach the network.
package transport

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/edgesched/edgesched/internal/loopback"
)

// New returns a transport that follows the environment's proxy settings and
// trusts roots, or the system's if that is nil. A proxy's demand for other
// credentials is an error that wraps denied.
func New(roots *x509.CertPool, denied error) *http.Transport {
	// HTTP/1.1 alone: breaking off a stalled upload then drops its connection.
	var protocols http.Protocols
	protocols.SetHTTP1(true)
	return &http.Transport{
		Proxy: http.ProxyFromEnvironment,
		OnProxyConnectResponse: func(_ context.Context, _ *url.URL, _ *http.Request, answer *http.Response) error {
			if answer.StatusCode == http.StatusProxyAuthRequired {
				return fmt.Errorf("%w: the proxy wants other credentials, as in HTTPS_PROXY=http://USER:PASSWORD@HOST:PORT (status 407)", denied)
			}
			return nil
		},
		Protocols:             &protocols,
		TLSClientConfig:       &tls.Config{RootCAs: roots},
		DisableCompression:    true,
		MaxIdleConnsPerHost:   1024,
		IdleConnTimeout:       30 * time.Second,
		TLSHandshakeTimeout:   30 * time.Second,
		ExpectContinueTimeout: time.Second,
	}
}

// Metered returns a reader that reports each read, and fails if the report does.
func Metered(r io.Reader, report func(n int) error) io.Reader { return metered{r, report} }

type metered struct {
	r      io.Reader
	report func(int) error
}

func (m metered) Read(p []byte) (int, error) {
	n, err := m.r.Read(p)
	if err := m.report(n); err != nil {
		return 0, err
	}
	return n, err
}

// CheckPrivate refuses a URL on the way to which others could read credentials.
func CheckPrivate(u *url.URL) error {
	if u.Scheme == "http" && !loopback.Is(u.Host) {
		return fmt.Errorf("credentials would cross the network to %s unencrypted: use https, or declare that you trust the network (-insecure)", u.Host)
	}
	return nil
}
