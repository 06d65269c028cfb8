package s3

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/klauspost/compress/zstd"
	"github.com/minio/minio-go/v7"

	"github.com/edgesched/edgesched/prioritize/agent"
	"github.com/edgesched/edgesched/prioritize/agent/internal/retry"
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
func (s *Uploader) fetch(ctx context.Context, dst io.Writer, info minio.ObjectInfo, progress func()) (string, error) {
	from := &download{Uploader: s, ctx: ctx, info: info, progress: progress}
	defer from.hangUp()
	hash := sha256.New()
	to := &watchedWriter{w: io.MultiWriter(dst, hash)}
	var err error
	if isCompressed(info) {
		err = decompress(to, from)
	} else {
		_, err = io.Copy(to, from)
	}
	if err != nil {
		return "", cmp.Or(from.err, to.err, fmt.Errorf("%w: %w", agent.ErrDamaged, err))
	}
	return hex.EncodeToString(hash.Sum(nil)), nil
}

func decompress(dst io.Writer, src io.Reader) error {
	content, err := zstd.NewReader(src, zstd.WithDecoderConcurrency(1))
	if err != nil {
		return err
	}
	defer content.Close()
	_, err = content.WriteTo(dst)
	return err
}

type watchedWriter struct {
	w   io.Writer
	err error
}

func (w *watchedWriter) Write(p []byte) (n int, _ error) {
	n, w.err = w.w.Write(p)
	return n, w.err
}

// A download reads one version of an object, and goes on from where it was after a break.
type download struct {
	*Uploader
	ctx      context.Context
	info     minio.ObjectInfo
	progress func()

	offset int64
	body   io.ReadCloser // Nil between requests.
	cancel context.CancelFunc
	err    error
}

func (d *download) Read(p []byte) (n int, _ error) {
	if d.offset == d.info.Size {
		return 0, io.EOF
	}
	d.err = repeat(d.ctx, func() (err error) {
		if n, err = d.readOnce(p[:min(int64(len(p)), d.info.Size-d.offset)]); err != nil {
			d.hangUp()
		}
		if n > 0 {
			return nil
		}
		return err
	})
	d.offset += int64(n)
	d.progress()
	return n, d.err
}

func (d *download) readOnce(p []byte) (n int, err error) {
	ctx := d.ctx
	if d.body == nil {
		ctx, d.cancel = context.WithCancel(ctx)
	}
	defer time.AfterFunc(silence, d.cancel).Stop()
	if d.body == nil {
		var rest minio.GetObjectOptions
		if d.info.ETag != "" {
			_ = rest.SetMatchETag(d.info.ETag)
		}
		if d.offset > 0 {
			_ = rest.SetRange(d.offset, 0)
		}
		if d.body, _, _, err = d.client.GetObject(ctx, d.bucket, d.info.Key, rest); err != nil {
			return 0, err
		}
	}
	if n, err = d.body.Read(p); errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF // Read knows the end by the size.
	}
	return n, err
}

func (d *download) hangUp() {
	if d.body != nil {
		_ = d.body.Close()
		d.body = nil
	}
	if d.cancel != nil {
		d.cancel()
	}
}
