// Package lossless is the default operator: it compresses any file, and [Restore]
// gives back every bit.
//
// It cuts a file into blocks of a MiB, and codes each in the way that suits it.
// That is zstd, on the bytes or on the differences between 16-bit samples, or else, for the
// pixels of TIFF and MRC files, a prediction from the rows above and from the other
// channels. Both directions stream, in memory that does not grow with the file.
//
// # Format
//
// A file is the text "edgesched lossless", the version as one byte, and a zstd stream with
// a window of at most 1 MiB. The stream holds blocks. Each stands for 2^20 bytes of the
// original, or for 1 to 2^20 if it is the last. A block has a byte for its filter, that
// length, and its content. Lengths take 4 bytes, the lowest first. By filter, the content is:
//
//	0     the original bytes
//	1, 2  the differences between 16-bit samples, little-endian or big-endian
//	3, 4  the same, for samples that start at the block's second byte
//	5     a length of at most 2^20, and that many bytes of a coded image (see image.go)
//
// A difference is a sample less the one before, modulo 2^16, with 0 before the block's first.
// The differences 0, -1, 1, -2 are numbered 0, 1, 2, 3, and so on. All low bytes of those
// numbers come first, and then all high bytes. A byte left over at either end stays where it is.
//
// [Operator] writes version 2. [Restore] also reads version 1, which lacks filter 5.
package lossless

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/klauspost/compress/zstd"

	"github.com/edgesched/edgesched/prioritize/operator"
)

const (
	magic        = "edgesched lossless"
	firstVersion = 1
	imageVersion = 2
	headerSize   = 5
	blockSize    = 1 << 20
	windowSize   = 1 << 20
)

// Operator compresses a file. It is safe for concurrent use. It finds the pixels of an
// image only in a source that is also an [io.ReaderAt] and an [io.Seeker], as a file is.
type Operator struct {
	// Standard asks for a plain zstd file, which any tool opens, and reports the
	// suffix ".zst". Images shrink less that way.
	Standard bool

	_ struct{}
}

// Process compresses src to dst. If the first MiB does not shrink by 2%,
// as with PNG or JPEG, it writes nothing and returns [operator.ErrDeclined].
func (o Operator) Process(ctx context.Context, dst io.Writer, src io.Reader) error {
	e := encoders.Get().(*encoder)
	defer encoders.Put(e)
	defer e.stream.Reset(nil) // The pool must not keep dst alive.
	if err := e.encode(ctx, dst, src, o); err != nil {
		return fmt.Errorf("lossless: %w", err)
	}
	call := operator.CallFrom(ctx)
	call.Lossless = true
	if o.Standard {
		call.Suffix = ".zst"
	}
	return nil
}

// An encoder holds what one call leaves for the next.
type encoder struct {
	stream          *zstd.Encoder
	block, filtered []byte
	sample, trial   []byte
	image           imageCoder
}

var encoders = sync.Pool{New: func() any {
	// One goroutine, so that the caller can measure all the CPU time. Noise has no
	// repeats, so without entropy coding of all literals it would not shrink.
	stream, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1),
		zstd.WithAllLitEntropyCompression(true), zstd.WithWindowSize(windowSize)) // The options are valid.
	return &encoder{stream: stream, block: make([]byte, blockSize), filtered: make([]byte, blockSize)}
}}

func (e *encoder) encode(ctx context.Context, dst io.Writer, src io.Reader, o Operator) (err error) {
	var pixels pixelMap
	if !o.Standard {
		if pixels, err = mapPixels(src); err != nil {
			return err
		}
	}
	block, err := e.read(ctx, src)
	if err != nil {
		return err
	}
	best := e.choose(block, pixels.next(block), o.Standard)
	// A sample misses repeats that lie far apart. Where there are none, zstd is quick.
	if !isWorthwhile(best.size, len(block)) && !isWorthwhile(e.compressedSize(block), len(block)) {
		return operator.ErrDeclined
	}
	if !o.Standard {
		if _, err := dst.Write(append([]byte(magic), imageVersion)); err != nil {
			return err
		}
	}
	e.stream.Reset(dst)
	for len(block) > 0 {
		if o.Standard {
			_, err = e.stream.Write(block)
		} else {
			err = e.write(best, len(block))
		}
		if err != nil {
			return err
		}
		if len(block) < blockSize {
			break
		}
		if block, err = e.read(ctx, src); err != nil {
			return err
		}
		if !o.Standard {
			best = e.choose(block, pixels.next(block), false)
		}
	}
	return e.stream.Close()
}

// read returns the next block, which is short only at the end. io.ReadFull would
// take a source that broke off for one that ended.
func (e *encoder) read(ctx context.Context, src io.Reader) ([]byte, error) {
	size, err := 0, ctx.Err()
	for n := 0; size < blockSize && err == nil; size += n {
		n, err = src.Read(e.block[size:])
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return e.block[:size], err
}

func (e *encoder) write(c coding, length int) error {
	header := binary.LittleEndian.AppendUint32([]byte{byte(c.filter)}, uint32(length))
	if c.filter == asImage {
		header = binary.LittleEndian.AppendUint32(header, uint32(len(c.content)))
	}
	_, err := e.stream.Write(header)
	if c.split > 0 && err == nil {
		if _, err = e.stream.Write(c.content[:c.split]); err == nil {
			err = e.stream.Flush()
		}
	}
	if err == nil {
		_, err = e.stream.Write(c.content[c.split:])
	}
	return err
}
