// Package s3 lets an agent deliver to Amazon S3 or any store that speaks its
// protocol, with no gateway.
//
// A file becomes the object PREFIX/STREAM/NAME. With lossless.Operator{Standard: true},
// one that shrinks becomes NAME.zst instead, which any zstd tool opens. The store
// checks each request against its digest. A repeat changes nothing, and nothing is
// replaced: other content under a taken name is stored beside it. A large file goes
// in parts, and is resumed after a break. [Uploader.Restore] fetches a stream back.
//
// In a key, control characters, backslashes and bytes that are not UTF-8 are
// percent-encoded, and so is a % that would read as such an escape. A key above 1,020
// bytes is refused. Each object has this metadata, under x-amz-meta-:
//
//	edgesched-version  1, or 2 if escaped is url
//	sha256             the content's digest in hex, after decompression if compressed
//	mtime              the original's modification time, in seconds since 1970
//	compressed         zstd, if the agent compressed it; a user's own .zst file lacks this
//	escaped            percent, if the key is not the name as it stands; url, if its slashes
//	                   are encoded too, which is done where the store would not list a folder
//	beside             1, if the plain key was taken, and this one has a mark from the digest
//	sent               when it was sent, which orders a file's versions; mtime does without it
//
// An object counts as the file only by the store's own checksum, or by being read back. So
// a copy that rclone put there is recognized, and an edited one is not. Under KMS
// encryption, a restart or a long outage sends the parts of an upload again.
//
// The uploader tries out whether the store honors If-None-Match. If not, senders keep apart
// by writing and listing claims, for which the store must list new objects at once. Objects
// named .edgesched-probe and .edgesched-claim-* can be deleted while no agent runs.
package s3

import (
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path"
	"strings"
	"sync"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/minio/minio-go/v7/pkg/s3utils"

	"github.com/edgesched/edgesched/prioritize/agent"
	"github.com/edgesched/edgesched/prioritize/agent/internal/transport"
)

// Options configure an [Uploader]. The zero value follows the environment.
type Options struct {
	// Endpoint is the store's URL. Empty means AWS_ENDPOINT_URL_S3, or else
	// AWS_ENDPOINT_URL, or else Amazon's.
	Endpoint string
	// Region is the bucket's. Empty means AWS_REGION, or else AWS_DEFAULT_REGION,
	// or else that the store is asked.
	Region string
	// AccessKey and SecretKey are the credentials. Empty means AWS_ACCESS_KEY_ID,
	// AWS_SECRET_ACCESS_KEY and AWS_SESSION_TOKEN, or else AWS_PROFILE in the shared
	// credentials file. A cloud machine's metadata service is never asked.
	AccessKey, SecretKey string
	// Insecure allows an endpoint with plain HTTP on another machine.
	Insecure bool
	// RootCAs are the certificate authorities to trust. Nil means the system's.
	RootCAs *x509.CertPool

	_ struct{}
}

// Uploader is the [agent.Uploader] for a bucket, and an [agent.Resumer] and
// [agent.Verifier]. It needs the rights to put, get and list objects, and to list and
// abort an upload's parts. With the right to delete, it also clears its own scratch
// objects and moves damaged ones aside.
//
// It calls [agent.Upload.ConfirmOriginal] once the store's own checksum, or the
// object read back, shows that the bucket holds the original. Metadata proves nothing.
type Uploader struct {
	client         *minio.Core
	bucket, prefix string
	destination    string
	listed         sync.Map // By a folder's key, whether listings show it.

	probing sync.Mutex
	support map[bool]support // By whether the object goes in parts, for which stores differ.
}

// NewUploader returns an uploader for a location such as s3://bucket/prefix. It
// makes no request. Nil options mean the defaults.
func NewUploader(location string, opts *Options) (*Uploader, error) {
	u, err := newUploader(location, *cmp.Or(opts, &Options{}))
	if err != nil {
		return nil, fmt.Errorf("s3: %w", err)
	}
	return u, nil
}

func newUploader(location string, o Options) (*Uploader, error) {
	// As in other tools, the prefix is literal: it has no escapes and no query.
	rest, isS3 := strings.CutPrefix(location, "s3://")
	bucket, prefix, _ := strings.Cut(rest, "/")
	if !isS3 || strings.Contains(bucket, ":") || s3utils.CheckValidBucketName(bucket) != nil {
		return nil, errors.New("want a location of the form s3://BUCKET/PREFIX, with no host or credentials") // It may hold a secret.
	}
	endpoint, err := parseEndpoint(cmp.Or(o.Endpoint, os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL"), "https://s3.amazonaws.com"))
	if err != nil {
		return nil, err
	}
	if err := transport.CheckPrivate(endpoint); err != nil && !o.Insecure {
		return nil, err
	}
	keys, err := findCredentials(o)
	if err != nil {
		return nil, err
	}
	client, err := minio.NewCore(endpoint.Host, &minio.Options{
		Creds: keys, Secure: endpoint.Scheme == "https", Transport: transport.New(o.RootCAs, agent.ErrDenied),
		Region:     cmp.Or(o.Region, os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION")),
		MaxRetries: 1, // Retries are the agent's job.
	})
	prefix = strings.Trim(prefix, "/")
	destination := fmt.Sprintf("%s at %s://%s", strings.TrimSuffix("s3://"+bucket+"/"+prefix, "/"), endpoint.Scheme, endpoint.Host)
	return &Uploader{client: client, bucket: bucket, prefix: prefix, destination: destination, support: map[bool]support{}}, err
}

func parseEndpoint(text string) (*url.URL, error) {
	u, err := url.Parse(strings.ToLower(text))
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || u.User != nil || strings.Trim(u.Path, "/")+u.RawQuery != "" {
		return nil, errors.New("want an endpoint (AWS_ENDPOINT_URL) of the form https://HOST:PORT, with no path or credentials")
	}
	return u, nil
}

func findCredentials(o Options) (*credentials.Credentials, error) {
	keys := credentials.NewStaticV4(o.AccessKey, o.SecretKey, "")
	if o.AccessKey == "" && o.SecretKey == "" {
		keys = credentials.NewChainCredentials([]credentials.Provider{&credentials.EnvAWS{}, &credentials.FileAWSCredentials{}})
	}
	if found, err := keys.GetWithContext(nil); err != nil || found.AccessKeyID == "" || found.SecretAccessKey == "" {
		return nil, errors.New("want both an access key and a secret key: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or put them in ~/.aws/credentials")
	}
	return keys, nil
}

// Destination implements [agent.Uploader]. It is the location and the endpoint.
func (s *Uploader) Destination() string { return s.destination }

// streamPrefix is what the keys of a stream start with.
func (s *Uploader) streamPrefix(stream string) string {
	return strings.TrimPrefix(path.Join(s.prefix, stream)+"/", "/")
}

// answerIn returns the store's answer in an error, or the zero value.
func answerIn(err error) (answer minio.ErrorResponse) {
	errors.As(err, &answer)
	return answer
}

// isPassing reports whether the same request may well work in a moment.
func isPassing(err error) bool {
	for _, lasting := range []error{errChanged, errTaken, errClaimed, errNoCopy, agent.ErrDenied} {
		if errors.Is(err, lasting) {
			return false
		}
	}
	answer := answerIn(err)
	status := answer.StatusCode
	return status < 300 || status >= 500 && status != http.StatusNotImplemented ||
		status == http.StatusRequestTimeout || status == http.StatusTooManyRequests || answer.Code == "RequestTimeout"
}

// classify tells the agent whether an error concerns one file, all files, or the moment.
func (s *Uploader) classify(ctx context.Context, stream string, err error) error {
	answer := answerIn(err)
	if answer.StatusCode == 0 {
		return err
	}
	err = fmt.Errorf("status %d, %s: %w", answer.StatusCode, answer.Code, err)
	switch status := answer.StatusCode; {
	case answer.Code == minio.NoSuchBucket, status == http.StatusMovedPermanently, answer.Code == minio.AuthorizationHeaderMalformed:
		return fmt.Errorf("%w: %s: check the bucket's name and region (%w)", agent.ErrDenied, s.destination, err)
	case status == http.StatusForbidden && !errors.Is(err, errProbe):
		// A policy or a lock may bar this one key. If the keys are at fault, a listing fails too.
		switch _, unlisted := s.lists(ctx, s.streamPrefix(stream)+probeName, ""); {
		case unlisted == nil:
			return fmt.Errorf("%w: %w", agent.ErrRefused, err)
		case isPassing(unlisted):
			return err
		}
		fallthrough
	case status == http.StatusUnauthorized, status == http.StatusForbidden, status == http.StatusProxyAuthRequired, answer.Code == "ExpiredToken":
		return fmt.Errorf("%w: %s: check the keys, their rights to put, get and list, and this machine's clock (%w)", agent.ErrDenied, s.destination, err)
	case status == http.StatusBadRequest && answer.Code != "RequestTimeout", status == http.StatusRequestEntityTooLarge, status == http.StatusNotImplemented:
		return fmt.Errorf("%w: %w", agent.ErrRefused, err)
	}
	return err
}
