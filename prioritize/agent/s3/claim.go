package s3

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"

	"github.com/edgesched/edgesched/prioritize/agent"
)

// Two senders may find a key free at the same instant. A store that honors
// If-None-Match then turns the second away. With any other store, each sender first
// writes a claim to the key and then lists the claims. Since each writes before it
// looks, at most one can find itself alone, and only that one may use the key.

// support is what a store does with If-None-Match.
type support uint8

const (
	honors support = iota + 1
	ignores
	rejects
)

// claimLife is how long a claim counts if its sender dies.
const claimLife = 24 * time.Hour

var (
	errProbe   = errors.New("cannot write " + probeName)
	errClaimed = errors.New("another sender claims the key")
	errTaken   = errors.New("the key was taken during the upload")
)

// supportFor asks the store once.
func (s *Uploader) supportFor(ctx context.Context, o *object, inParts bool) (support, error) {
	s.probing.Lock()
	defer s.probing.Unlock()
	if s.support[inParts] == 0 {
		how, err := s.probe(ctx, o, inParts)
		if err != nil {
			return 0, fmt.Errorf("%w: %w", errProbe, err)
		}
		s.support[inParts] = how
	}
	return s.support[inParts], nil
}

// probe writes a scratch object twice, only if it is absent. A bucket's policy may allow
// no other kind of write, and some stores take only one write to a key in a second.
func (s *Uploader) probe(ctx context.Context, o *object, inParts bool) (support, error) {
	key := o.prefix + probeName
	defer s.clear(ctx, key) // Without the right to, this one object stays.
	var onlyIfFree minio.PutObjectOptions
	onlyIfFree.SetMatchETagExcept("*")
	write := s.putScratch
	if inParts {
		o.Allow(storeWork)
		write = s.putScratchInParts
	}
	for range 2 {
		err := repeat(ctx, func() error { return write(ctx, key, onlyIfFree) })
		switch status := answerIn(err).StatusCode; {
		case status == http.StatusPreconditionFailed:
			return honors, nil
		case status == http.StatusNotImplemented || status == http.StatusBadRequest && !isPassing(err):
			return rejects, nil
		case err != nil:
			return 0, err
		}
	}
	return ignores, nil
}

// clear removes scratch objects, if it can.
func (s *Uploader) clear(ctx context.Context, keys ...string) {
	tidyUp(ctx, func(ctx context.Context) (err error) {
		for _, key := range keys {
			err = errors.Join(err, s.remove(ctx, key))
		}
		return err
	})
}

// tidyUp repeats a step that no upload depends on for a few seconds, even if ctx has ended.
func tidyUp(ctx context.Context, step func(context.Context) error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 3*time.Second)
	defer cancel()
	_ = repeat(ctx, func() error { return step(ctx) })
}

func scratch() *part {
	const text = "edgesched's agent wrote this, and it can be deleted.\n"
	o := &object{Upload: agent.Upload{Content: strings.NewReader(text)}}
	p, _ := o.part(0, int64(len(text)), sha256.New()) // Reading a string cannot fail.
	return p
}

func (s *Uploader) putScratch(ctx context.Context, key string, about minio.PutObjectOptions) error {
	p := scratch()
	about.DisableContentSha256 = true
	_, err := s.client.PutObject(ctx, s.bucket, key, p.body(), p.size, p.md5Base64(), p.sha256, about)
	return err
}

func (s *Uploader) putScratchInParts(ctx context.Context, key string, about minio.PutObjectOptions) error {
	id, err := s.client.NewMultipartUpload(ctx, s.bucket, key, minio.PutObjectOptions{})
	if err != nil {
		return err
	}
	p := scratch()
	p.of.unfinished = multipart{id, key}
	defer s.dropUnfinished(ctx, p.of)
	etag, err := s.putPart(ctx, p.of, 1, p)
	if err == nil {
		_, err = s.client.CompleteMultipartUpload(ctx, s.bucket, key, id, []minio.CompletePart{{PartNumber: 1, ETag: etag}}, about)
	}
	return err
}

// A request makes an object appear. If it fails, it reports whether all of it was sent.
type request func(about minio.PutObjectOptions) (mayLand bool, err error)

// commit makes the request in such a way that it replaces no other sender's object.
func (s *Uploader) commit(ctx context.Context, o *object, key string, how support, about minio.PutObjectOptions, send request) error {
	if how != rejects {
		about.SetMatchETagExcept("*")
	}
	if how == honors {
		_, err := send(about)
		return err
	}
	claims := fmt.Sprintf("%s%s%.16x-", o.prefix, claimPrefix, sha256.Sum256([]byte(key)))
	sameContent := claims + o.digest[:32] // A sender of the same content is not in the way.
	ours := sameContent + "-" + rand.Text()
	toClear := []string{ours}
	defer func() { s.clear(ctx, toClear...) }() // If one stays, other content gets another key.
	if err := s.putScratch(ctx, ours, minio.PutObjectOptions{}); err != nil {
		return err
	}
	all, err := s.claimsIfAlone(ctx, claims, sameContent, ours)
	if err != nil {
		return err
	}
	if _, exists, err := s.stat(ctx, key); err != nil { // Another sender may have come and gone.
		return err
	} else if exists {
		return errTaken
	}
	switch mayLand, err := send(about); {
	case err == nil:
		toClear = all // From now on, the object itself keeps other senders away.
		return nil
	case mayLand && isPassing(err):
		toClear = nil
		return err
	default:
		return err
	}
}

// claimsIfAlone returns all the claims to a key, or errClaimed if one is that of another sender, and has not expired.
func (s *Uploader) claimsIfAlone(ctx context.Context, claims, sameContent, ours string) (keys []string, err error) {
	all, err := s.list(ctx, claims)
	if err != nil {
		return nil, err
	}
	at := slices.IndexFunc(all, func(claim minio.ObjectInfo) bool { return claim.Key == ours })
	if at < 0 {
		return nil, errors.New("the store neither honors If-None-Match nor lists a new object at once")
	}
	for _, claim := range all {
		if !strings.HasPrefix(claim.Key, sameContent) && all[at].LastModified.Sub(claim.LastModified) < claimLife {
			return nil, errClaimed
		}
		keys = append(keys, claim.Key)
	}
	return keys, nil
}
