package lossless_test

import (
	"bytes"
	"fmt"
	"image/png"
	"io"
	"runtime"
	"testing"

	"github.com/edgesched/edgesched/prioritize/lossless"
)

type namedFile struct {
	name    string
	content []byte
}

// benchmarkFiles are real images, and one in color that is made up.
func benchmarkFiles(b *testing.B) []namedFile {
	micrograph, err := png.Decode(bytes.NewReader(image(b, "grid-square.png")))
	if err != nil {
		b.Fatal(err)
	}
	size := micrograph.Bounds().Size()
	raw := tiffWriter{}.write(picture{width: size.X, height: size.Y, channels: 1, depth: 8, order: little})
	for i := range size.X * size.Y {
		level, _, _, _ := micrograph.At(i%size.X, i/size.X).RGBA()
		raw[8+i] = byte(level)
	}
	return []namedFile{
		{"16-bit", image(b, "worms16.tif")},
		{"8-bit", raw},
		{"RGB", tiffWriter{}.write(picture{width: 1000, height: 1000, channels: 3, depth: 8, order: little})},
		{"PackBits", image(b, "cells.tif")},
		{"PNG", image(b, "grey16.png")},
	}
}

func BenchmarkProcess(b *testing.B) {
	for _, file := range benchmarkFiles(b) {
		for _, op := range []lossless.Operator{{}, {Standard: true}} {
			name := "own"
			if op.Standard {
				name = "standard"
			}
			b.Run(file.name+"/"+name, func(b *testing.B) {
				b.SetBytes(int64(len(file.content)))
				var packed bytes.Buffer
				for b.Loop() {
					packed.Reset()
					_ = op.Process(b.Context(), &packed, bytes.NewReader(file.content)) // Declining leaves packed empty.
				}
				if packed.Len() > 0 {
					b.ReportMetric(float64(len(file.content))/float64(packed.Len()), "times-smaller")
				}
			})
		}
	}
}

func BenchmarkRestore(b *testing.B) {
	// A slow input: packets of one byte, each of which is compared with the longest there could be.
	slow := tiffWriter{pack: packer(2, 1)}.write(picture{width: 1000, height: 500, channels: 1, depth: 8, order: little})
	for _, file := range append(benchmarkFiles(b)[:4], namedFile{"slow", slow}) {
		packed := pack(b, file.content)
		b.Run(file.name, func(b *testing.B) {
			b.SetBytes(int64(len(file.content)))
			for b.Loop() {
				if err := lossless.Restore(io.Discard, bytes.NewReader(packed)); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

// A longMRC is a header, and then the same rows over and over.
type longMRC struct{ header, rows []byte }

func (m longMRC) ReadAt(p []byte, offset int64) (n int, _ error) {
	for n < len(p) {
		if at := offset + int64(n); at < int64(len(m.header)) {
			n += copy(p[n:], m.header[at:])
		} else {
			n += copy(p[n:], m.rows[(at-int64(len(m.header)))%int64(len(m.rows)):])
		}
	}
	return n, nil
}

// BenchmarkMemory reports all that is allocated to compress and restore a short and a long image.
func BenchmarkMemory(b *testing.B) {
	p := picture{width: 1000, height: 2000, channels: 1, depth: 16, order: little}
	file := longMRC{header: mrc(p, 6, "MAP ")[:1024+77], rows: p.bytes()}
	little.PutUint32(file.header[8:], 1000) // Sections.
	for _, megabytes := range []int64{16, 256} {
		b.Run(fmt.Sprint(megabytes, "MB"), func(b *testing.B) {
			var before, after runtime.MemStats
			for b.Loop() {
				runtime.GC()
				runtime.GC() // The second empties the pools.
				runtime.ReadMemStats(&before)
				r, w := io.Pipe()
				go func() {
					w.CloseWithError(lossless.Operator{}.Process(b.Context(), w, io.NewSectionReader(file, 0, megabytes*1e6)))
				}()
				if err := lossless.Restore(io.Discard, r); err != nil {
					b.Fatal(err)
				}
				runtime.ReadMemStats(&after)
			}
			b.ReportMetric(float64(after.TotalAlloc-before.TotalAlloc)/1e6, "MB")
		})
	}
}
