package agent

import (
	"context"
	"crypto/sha256"
	"io"
	"sync"
)

const chunkSize = 32 << 10

var chunks = sync.Pool{New: func() any { return new([chunkSize]byte) }}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

// section reads a file from its start, until ctx ends.
func section(ctx context.Context, file io.ReaderAt, size int64) io.Reader {
	r := io.NewSectionReader(file, 0, size)
	return readerFunc(func(p []byte) (int, error) {
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		return r.Read(p)
	})
}

func digest(ctx context.Context, file io.ReaderAt, size int64) ([sha256.Size]byte, error) {
	chunk := chunks.Get().(*[chunkSize]byte)
	defer chunks.Put(chunk)
	hash := sha256.New()
	_, err := io.CopyBuffer(hash, section(ctx, file, size), chunk[:])
	return [sha256.Size]byte(hash.Sum(nil)), err
}
