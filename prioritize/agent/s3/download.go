package s3

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"time"

	"github.com/klauspost/compress/zstd"
	"github.com/minio/minio-go/v7"
	"golang.org/x/sync/errgroup"

	"github.com/edgesched/edgesched/prioritize/agent"
	"github.com/edgesched/edgesched/prioritize/agent/internal/retry"
	"github.com/edgesched/edgesched/prioritize/agent/internal/transport"
	"github.com/edgesched/edgesched/prioritize/internal/wire"
)

// silence is how long a read may wait for the store before it is broken off.
const silence = time.Minute

// repeat makes a request again, for some 16 s, while it fails for a passing cause.
func repeat(ctx context.Context, request func() error) error {
	for failures := (retry.Failures{}); ; {
		if err := request(); err == nil || !isPassing(err) || !failures.Wait(ctx, err, time.Second/8, 16*time.Second) {
			return err
		}
	}
}

// fetch writes an object's content to dst, decompressed if we compressed it, and returns
// that content's digest. What does not decompress is [agent.ErrDamaged].
func (s *Uploader) fetch(ctx context.Context, dst io.Writer, info minio.ObjectInfo, progress func(int) error) (string, error) {
	r, w := io.Pipe()
	var digest string
	both, ctx := errgroup.WithContext(ctx) // It returns the first error, which is the cause of the other.
	context.AfterFunc(ctx, func() { _ = r.Close() })
	both.Go(func() error {
		if err := s.download(ctx, w, info, progress); err != nil {
			return err
		}
		return w.Close()
	})
	both.Go(func() (err error) {
		if digest, err = decode(dst, r, isCompressed(info)); err != nil && ctx.Err() == nil && !errors.As(err, new(*fs.PathError)) {
			return fmt.Errorf("%w: %w", agent.ErrDamaged, err)
		}
		return err
	})
	err := both.Wait()
	if answerIn(err).Code == "InvalidObjectState" {
		err = agent.ErrArchived
	}
	return digest, err
}

// decode copies an object's content, and returns its digest.
func decode(dst io.Writer, src io.Reader, compressed bool) (string, error) {
	if compressed {
		content, _ := zstd.NewReader(src, zstd.WithDecoderConcurrency(1)) // The option is valid.
		defer content.Close()
		src = content
	}
	digest, _, err := wire.Sum(io.TeeReader(src, dst))
	return digest.Hex(), err
}

// download reads one version of an object, and goes on from where it was after a break.
func (s *Uploader) download(ctx context.Context, dst io.Writer, info minio.ObjectInfo, progress func(int) error) (err error) {
	for offset := int64(0); offset < info.Size && err == nil; {
		err = repeat(ctx, func() error {
			ctx, cancel := context.WithCancelCause(ctx)
			defer cancel(nil)
			watchdog := time.AfterFunc(silence, func() { cancel(errors.New("the store does not answer")) })
			defer watchdog.Stop()
			var rest minio.GetObjectOptions
			_ = rest.SetMatchETag(info.ETag) // Without one, it goes unchecked.
			if offset > 0 {
				_ = rest.SetRange(offset, 0)
			}
			body, _, _, err := s.client.GetObject(ctx, s.bucket, info.Key, rest)
			if err != nil {
				return err
			}
			defer func() { _ = body.Close() }()
			n, err := io.CopyN(dst, transport.Metered(body, func(int) error { watchdog.Reset(silence); return progress(0) }), info.Size-offset)
			if offset += n; n > 0 {
				return nil
			}
			return err
		})
	}
	return err
}
