package s3

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"

	"github.com/edgesched/edgesched/prioritize/agent"
)

const (
	// A break costs the part under way, so parts are as small as S3 allows.
	minPartBytes = 5 << 20
	maxParts     = 10_000
	// storeWork is how long a store may take to join parts or copy an object. Amazon
	// speaks of several minutes.
	storeWork = 15 * time.Minute
)

func partSize(total int64) int64 { return max(minPartBytes, total/maxParts+1) }

// A multipart is an upload that is not complete. The zero value is none.
type multipart struct{ id, key string }

func (m multipart) bookmark() string { return url.QueryEscape(m.id) + " " + m.key }

func parseBookmark(text string) multipart {
	id, key, _ := strings.Cut(text, " ")
	id, _ = url.QueryUnescape(id)
	return multipart{id, key}
}

// Abandon implements [agent.Resumer].
func (s *Uploader) Abandon(ctx context.Context, bookmark string) error {
	m := parseBookmark(bookmark)
	if m.id == "" || m.key == "" {
		return nil
	}
	switch err := s.client.AbortMultipartUpload(ctx, s.bucket, m.key, m.id); {
	case err == nil || answerIn(err).StatusCode == http.StatusNotFound:
		return nil
	case isPassing(err):
		return err
	default:
		return fmt.Errorf("%w: %w", agent.ErrRefused, err)
	}
}

// dropUnfinished aborts the object's upload, if there is one. Its parts would be kept, and paid for.
func (s *Uploader) dropUnfinished(ctx context.Context, o *object) {
	tidyUp(ctx, func(ctx context.Context) error { return s.Abandon(ctx, o.unfinished.bookmark()) })
	o.unfinished = multipart{}
}

// putInParts reports whether the store's ETag vouches for the bytes.
func (s *Uploader) putInParts(ctx context.Context, o *object, key string, how support) (vouched bool, err error) {
	arrived, canResume, err := s.open(ctx, o, key)
	if err != nil {
		return false, err
	}
	defer func() {
		if err != nil && (!canResume || isPermanent(err)) {
			s.dropUnfinished(ctx, o)
		}
	}()
	var parts []minio.CompletePart
	var sums []byte
	whole, size := sha256.New(), partSize(o.Size)
	for offset := int64(0); offset < o.Size; offset += size {
		p, err := o.part(offset, min(size, o.Size-offset), whole)
		if err != nil {
			return false, err
		}
		number := len(parts) + 1
		etag := arrived[number]
		if etag != hex.EncodeToString(p.md5) {
			if etag, err = s.putPart(ctx, o, number, p); err != nil {
				return false, err
			}
		}
		o.Arrived(offset + p.size)
		parts, sums = append(parts, minio.CompletePart{PartNumber: number, ETag: etag}), append(sums, p.md5...)
	}
	if err := o.check(whole); err != nil {
		return false, err
	}
	err = o.persist(func() error {
		return s.commit(ctx, o, key, how, minio.PutObjectOptions{}, func(about minio.PutObjectOptions) (mayLand bool, err error) {
			o.Allow(storeWork)
			made, err := s.client.CompleteMultipartUpload(ctx, s.bucket, key, o.unfinished.id, parts, about)
			vouched = made.ETag == multipartETag(sums)
			return true, err
		})
	})
	if err == nil {
		o.unfinished = multipart{}
	}
	return vouched, err
}

// isPermanent reports whether an upload that failed so could not be completed later, even with other keys.
func isPermanent(err error) bool {
	answer := answerIn(err)
	return !isPassing(err) && !errors.Is(err, agent.ErrDenied) && answer.Code != "ExpiredToken" &&
		answer.StatusCode != http.StatusForbidden && answer.StatusCode != http.StatusUnauthorized
}

// open resumes the object's upload, or else begins one. It returns the ETags of the
// parts that have arrived, by number, and whether an agent will come back to it.
func (s *Uploader) open(ctx context.Context, o *object, key string) (arrived map[int]string, canResume bool, err error) {
	if o.unfinished.key == key {
		if arrived, err = s.listParts(ctx, o.unfinished); err == nil || isPassing(err) {
			return arrived, true, err
		}
	}
	s.dropUnfinished(ctx, o)
	id, err := s.client.NewMultipartUpload(ctx, s.bucket, key, o.putOptions())
	if err != nil {
		return nil, false, err
	}
	o.unfinished = multipart{id, key}
	return nil, o.Remember(o.unfinished.bookmark()), nil
}

func (s *Uploader) listParts(ctx context.Context, m multipart) (map[int]string, error) {
	etags := map[int]string{}
	for after := 0; ; {
		page, err := s.client.ListObjectParts(ctx, s.bucket, m.key, m.id, after, 1000)
		if err != nil {
			return nil, err
		}
		for _, p := range page.ObjectParts {
			etags[p.PartNumber] = strings.Trim(p.ETag, `"`)
		}
		if !page.IsTruncated || page.NextPartNumberMarker <= after {
			return etags, nil
		}
		after = page.NextPartNumberMarker
	}
}

func (s *Uploader) putPart(ctx context.Context, o *object, number int, p *part) (etag string, err error) {
	err = o.persist(func() error {
		sent, err := s.client.PutObjectPart(ctx, s.bucket, o.unfinished.key, o.unfinished.id, number, p.body(), p.size,
			minio.PutObjectPartOptions{Md5Base64: p.md5Base64(), Sha256Hex: p.sha256, DisableContentSha256: true})
		etag = sent.ETag
		return err
	})
	return etag, err
}
