package main

import (
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/edgesched/edgesched/prioritize/agent"
	"github.com/edgesched/edgesched/prioritize/agent/s3"
)

func (s *settings) toS3() bool { return strings.HasPrefix(s.url, "s3://") }

func (s *settings) newUploader() (agent.Uploader, error) {
	source, file := "-ca", s.ca
	if file == "" && s.toS3() {
		source, file = "AWS_CA_BUNDLE", os.Getenv("AWS_CA_BUNDLE")
	}
	roots, err := withAuthorities(file)
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s: %w", source, err)
	case s.toS3():
		return s3.NewUploader(s.url, &s3.Options{RootCAs: roots, Insecure: s.insecure})
	}
	return agent.NewHTTPUploader(s.url, &agent.HTTPOptions{
		User: os.Getenv("EDGESCHED_USER"), Password: os.Getenv("EDGESCHED_PASSWORD"), Tag: s.tag, RootCAs: roots, Insecure: s.insecure,
	})
}

// withAuthorities returns the system's certificate authorities and those in a file, or nil if none is named.
func withAuthorities(file string) (*x509.CertPool, error) {
	if file == "" {
		return nil, nil
	}
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		return nil, err
	}
	if !roots.AppendCertsFromPEM([]byte(strings.TrimPrefix(string(text), "\ufeff"))) {
		return nil, fmt.Errorf("%s holds no certificate in PEM form, which starts with -----BEGIN CERTIFICATE-----", file)
	}
	return roots, nil
}

// advise adds to an error the settings that may mend it.
func (c *config) advise(err error) error {
	switch {
	case errors.Is(err, agent.ErrDenied) && c.bucket == nil:
		return fmt.Errorf("%w\ncredentials come from EDGESCHED_USER and EDGESCHED_PASSWORD, and the tag from -tag", err)
	case errors.As(err, new(x509.UnknownAuthorityError)):
		return fmt.Errorf("%w\nname a private certificate authority with -ca", err)
	}
	return err
}
