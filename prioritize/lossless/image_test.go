package lossless_test

import (
	"bytes"
	"errors"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/edgesched/edgesched/prioritize/lossless"
	"github.com/edgesched/edgesched/prioritize/operator"
)

const versionAt = len("edgesched lossless")

// pack compresses with version 2, and checks that the original comes back. It returns nil if the file is declined.
func pack(tb testing.TB, original []byte) []byte {
	tb.Helper()
	var packed, restored bytes.Buffer
	err := lossless.Operator{}.Process(tb.Context(), &packed, bytes.NewReader(original))
	if errors.Is(err, operator.ErrDeclined) {
		return nil
	}
	if err := errors.Join(err, lossless.Restore(&restored, bytes.NewReader(packed.Bytes()))); err != nil || !bytes.Equal(restored.Bytes(), original) {
		tb.Fatalf("%d bytes came back as %d others: %v", len(original), restored.Len(), err)
	}
	return packed.Bytes()
}

func gray(depth int, order byteOrder) picture {
	return picture{width: 150, height: 200, channels: 1, depth: depth, order: order}
}

func (p picture) with(change func(*picture)) picture {
	change(&p)
	return p
}

func TestImagesShrinkToTheirNoise(t *testing.T) {
	gray8, gray16 := gray(8, little), gray(16, little)
	rgb := gray8.with(func(p *picture) { p.channels = 3 })
	// The ends of blocks fall inside a pixel of one, and inside a packet of the other.
	long := picture{width: 500, height: 400, channels: 3, depth: 16, order: big}
	longPacked := picture{width: 900, height: 1300, channels: 1, depth: 16, order: little}
	var stack []picture
	for seed := range uint64(4) {
		stack = append(stack, gray16.with(func(p *picture) { p.seed = seed }))
	}
	const pixels = 150 * 200
	for name, c := range map[string]struct {
		file   []byte
		pixels int
	}{
		"8 bits":              {tiffWriter{}.write(gray8), pixels},
		"16 bits":             {tiffWriter{stripRows: 7}.write(gray16), pixels},
		"32 bits":             {tiffWriter{}.write(gray(32, big)), pixels},
		"big-endian":          {tiffWriter{}.write(gray(16, big)), pixels},
		"RGB":                 {tiffWriter{}.write(rgb), pixels},
		"planes":              {tiffWriter{planar: true, stripRows: 50}.write(gray8), pixels},
		"BigTIFF":             {tiffWriter{bigTIFF: true, stripRows: 9}.write(gray16), pixels},
		"big-endian BigTIFF":  {tiffWriter{bigTIFF: true}.write(gray(16, big)), pixels},
		"tiles":               {tiffWriter{tiled: true, stripRows: 16}.write(gray8), pixels},
		"gaps between strips": {tiffWriter{stripRows: 10, padding: 3}.write(gray16), pixels},
		"strips backwards":    {tiffWriter{stripRows: 50, backwards: true}.write(gray16), pixels},
		"a stack":             {tiffWriter{stripRows: 64}.write(stack...), 4 * pixels},
		"a thumbnail first":   {tiffWriter{}.write(picture{width: 8, height: 8, channels: 3, depth: 8, order: little}, gray16), pixels},
		"one page described":  {tiffWriter{change: map[uint16][]uint64{279: {150 * 10}}}.write(gray8), pixels},
		"12 bits in the top":  {tiffWriter{}.write(gray16.with(func(p *picture) { p.scale = 16 })), pixels},
		"signed":              {tiffWriter{}.write(gray16.with(func(p *picture) { p.offset = -400 })), pixels},
		"two blocks":          {tiffWriter{padding: 1}.write(long), 500 * 400},
		"PackBits":            {tiffWriter{pack: packer(3, 128), stripRows: 16}.write(gray8), pixels},
		"PackBits in RGB":     {tiffWriter{pack: packer(2, 128)}.write(rgb), pixels},
		"PackBits, 3 blocks":  {tiffWriter{pack: packer(3, 127)}.write(longPacked), 900 * 1300},
		"MRC":                 {mrc(gray16, 1, "MAP "), pixels},
		"MRC, cut short":      {mrc(gray16, 6, "MAP ")[:2*pixels], pixels},
		"MRC, signed bytes":   {mrc(gray8.with(func(p *picture) { p.offset = -50 }), 0, "MAP "), pixels},
		"old big-endian MRC":  {mrc(gray(16, big), 1, ""), pixels},
		"old MRC of bytes":    {mrc(gray(8, big), 0, ""), pixels},
	} {
		packed := pack(t, c.file)
		if bits := 8 * float64(len(packed)) / float64(c.pixels); bits < 2 || bits > 3.2 {
			t.Errorf("%s: %.2f bits a pixel, want 2 to 3.2", name, bits)
		}
	}
}

func TestAnImageIsFoundInTheRestOfAFile(t *testing.T) {
	file := tiffWriter{}.write(gray(16, little))
	advanced := bytes.NewReader(append([]byte("abc"), file...))
	_, _ = advanced.Seek(3, io.SeekStart)
	var got bytes.Buffer
	if err := (lossless.Operator{}).Process(t.Context(), &got, advanced); err != nil || !bytes.Equal(got.Bytes(), pack(t, file)) {
		t.Errorf("got %d other bytes: %v", got.Len(), err)
	}
	if ofStream, ofFile := compress(t, file)[versionAt], pack(t, file)[versionAt]; ofStream != 2 || ofFile != 2 {
		t.Errorf("got the versions %d and %d", ofStream, ofFile)
	}
}

func TestZstdIsKeptWhereItIsBetter(t *testing.T) {
	page := gray(8, little)
	text := tiffWriter{}.write(page)
	copy(text[8:], table(9999)[:150*200])
	for name, file := range map[string][]byte{"repeated frames": tiffWriter{}.write(slices.Repeat([]picture{page}, 9)...), "no pixels": text} {
		if got, want := len(pack(t, file)), len(compress(t, file)); got != want {
			t.Errorf("%s: got %d bytes, want zstd's %d", name, got, want)
		}
	}
	file := tiffWriter{}.write(page)
	copy(file[8:], noise(150*200))
	if packed := pack(t, file); packed != nil {
		t.Errorf("noise: got %d bytes, want it declined", len(packed))
	}
}

// smallFiles has a file for each part of version 2.
func smallFiles() map[string][]byte {
	p := picture{width: 40, height: 60, channels: 1, depth: 8, order: little}
	return map[string][]byte{
		"rgb":      tiffWriter{bigTIFF: true, stripRows: 25, padding: 2}.write(p.with(func(p *picture) { p.channels = 3 })),
		"packbits": tiffWriter{pack: packer(2, 128), tiled: true, stripRows: 16}.write(p),
		"levels":   mrc(p.with(func(p *picture) { p.depth, p.order, p.scale, p.offset, p.height = 16, big, 3, -999, 200 }), 1, "MAP "),
	}
}

func TestVersion2Restores(t *testing.T) {
	for name, want := range smallFiles() {
		packed, err := os.ReadFile("testdata/v2-" + name + ".bin")
		if err != nil {
			t.Fatal(err)
		}
		var restored bytes.Buffer
		if err := lossless.Restore(&restored, bytes.NewReader(packed)); err != nil || !bytes.Equal(restored.Bytes(), want) {
			t.Errorf("%s: got %d other bytes: %v", name, restored.Len(), err)
		}
	}
}

func TestAnyHeaderComesBack(t *testing.T) {
	p := picture{width: 40, height: 30, channels: 1, depth: 16, order: little}
	for _, tag := range []uint16{256, 258, 259, 273, 277, 279, 322} {
		for _, value := range []uint64{0, 1, 2, 3, 8, 17, 32, 2399, 32773, 1 << 18, 1<<32 + 40, math.MaxInt64, math.MaxUint64} {
			pack(t, tiffWriter{bigTIFF: true, stripRows: 8, change: map[uint16][]uint64{tag: {value, value / 2, value}}}.write(p))
		}
	}
	circle := tiffWriter{}.write(p)
	copy(circle[len(circle)-4:], circle[4:8])
	pack(t, circle)
	for cut := 0; cut < len(circle); cut += 97 {
		pack(t, circle[:cut])
	}
}

func TestAnyPacketsComeBack(t *testing.T) {
	p := picture{width: 300, height: 20, channels: 1, depth: 8, order: little}
	for _, packRow := range []func([]byte) []byte{
		packer(2, 1), packer(2, 127), packer(999, 128),
		func(row []byte) []byte { return append(packer(3, 128)(row), 128) },              // A packet that does nothing.
		func(row []byte) []byte { return packer(3, 128)(row[1:]) },                       // Rows that are too short.
		func(row []byte) []byte { return row },                                           // No packets at all.
		func(row []byte) []byte { return bytes.Repeat([]byte{129, row[0]}, 3*len(row)) }, // Past what a block may unpack to.
	} {
		pack(t, tiffWriter{pack: packRow, stripRows: 3}.write(p))
	}
}

// blocksOf returns what the zstd stream of a packed file holds.
func blocksOf(tb testing.TB, packed []byte) []byte {
	decoder, _ := zstd.NewReader(nil)
	defer decoder.Close()
	blocks, err := decoder.DecodeAll(packed[versionAt+1:], nil)
	if err != nil || blocks[0] != 5 {
		tb.Fatalf("want an image block, got %.1x: %v", blocks, err)
	}
	return blocks
}

// restoreBlocks restores blocks under a sound checksum, so that only their own checks can refuse them.
func restoreBlocks(tb testing.TB, blocks []byte) error {
	input := []byte(framed(blocks...))
	input[versionAt] = 2
	var restored bytes.Buffer
	err := lossless.Restore(&restored, bytes.NewReader(input))
	if err == nil && restored.Len() != int(little.Uint32(blocks[1:])) && restored.Len() <= mib {
		tb.Errorf("a block of %d bytes was restored to %d", little.Uint32(blocks[1:]), restored.Len())
	}
	return err
}

func TestADamagedImageBlockIsAnError(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	for name, file := range smallFiles() {
		blocks := blocksOf(t, pack(t, file))
		for range 150 {
			cut := slices.Clone(blocks[:9+rng.IntN(len(blocks)-9)])
			little.PutUint32(cut[5:], uint32(len(cut)-9))
			if err := restoreBlocks(t, cut); err == nil || !strings.Contains(err.Error(), "block 1: ") {
				t.Errorf("%s, cut to %d bytes: got %v", name, len(cut), err)
			}
			changed := slices.Clone(blocks)
			changed[rng.IntN(len(changed))] = byte(rng.Uint32())
			_ = restoreBlocks(t, changed) // It may be another sound block.
		}
		for _, at := range []int{1, 7} { // The block's length, and its content's.
			changed := slices.Clone(blocks)
			changed[at] += 16
			if err := restoreBlocks(t, changed); err == nil {
				t.Errorf("%s, with byte %d changed: no error", name, at)
			}
		}
	}
}

func FuzzProcess(f *testing.F) {
	for _, file := range smallFiles() {
		f.Add(file)
	}
	f.Fuzz(func(t *testing.T, file []byte) { pack(t, file) })
}

func FuzzRestore(f *testing.F) {
	for _, file := range smallFiles() {
		f.Add(blocksOf(f, pack(f, file)))
	}
	f.Fuzz(func(t *testing.T, blocks []byte) { _ = restoreBlocks(t, blocks) })
}

// The ratios of JPEG-LS are those of CharLS, on the pixels alone.
func TestRealImagesMatchJPEGLS(t *testing.T) {
	for name, jpegLS := range map[string]struct{ pixelBytes, ratio float64 }{"worms16.tif": {696 * 520 * 2, 3.04}, "cells.tif": {512 * 512, 3.45}} {
		if got := jpegLS.pixelBytes / float64(len(pack(t, image(t, name)))); got < 0.99*jpegLS.ratio {
			t.Errorf("%s: %.3f times smaller than its pixels, want %v", name, got, jpegLS.ratio)
		}
	}
}
