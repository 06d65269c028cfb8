package floodfill_test

import (
	"bytes"
	"compress/zlib"
	"context"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"image"
	"image/draw"
	"image/png"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/edgesched/edgesched/prioritize/floodfill"
)

const afterHeader = 33

func encode(t testing.TB, img image.Image) []byte {
	t.Helper()
	var file bytes.Buffer
	if err := png.Encode(&file, img); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func decode(t testing.TB, file []byte) draw.Image {
	t.Helper()
	img, err := png.Decode(bytes.NewReader(file))
	if err != nil {
		t.Fatal(err)
	}
	return img.(draw.Image)
}

func chunk(kind, data string) []byte {
	c := append(binary.BigEndian.AppendUint32(nil, uint32(len(data))), kind+data...)
	return binary.BigEndian.AppendUint32(c, crc32.ChecksumIEEE(c[4:]))
}

func header(width, height uint32, depth, interlace byte) []byte {
	fields := binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(nil, width), height)
	return append([]byte("\x89PNG\r\n\x1a\n"), chunk("IHDR", string(append(fields, depth, 0, 0, 0, interlace)))...)
}

// assemble makes a gray PNG of a kind that image/png does not write.
func assemble(header []byte, rows ...byte) []byte {
	var pixels strings.Builder
	z := zlib.NewWriter(&pixels)
	_, _ = z.Write(rows)
	_ = z.Close()
	return slices.Concat(header, chunk("IDAT", pixels.String()), chunk("IEND", ""))
}

func withChunk(file, chunk []byte) []byte {
	return slices.Concat(file[:afterHeader], chunk, file[afterHeader:])
}

func process(op floodfill.Operator, file []byte) ([]byte, error) {
	var out bytes.Buffer
	err := op.Process(context.Background(), &out, bytes.NewReader(file))
	return out.Bytes(), err
}

// checkFilled compares the operator's pixels and depth with the reference's.
func checkFilled(t *testing.T, op floodfill.Operator, file []byte) []byte {
	t.Helper()
	out, err := process(op, file)
	if err != nil {
		t.Fatal(err)
	}
	want := decode(t, file)
	naiveFill(want, 30)
	if !reflect.DeepEqual(decode(t, out), want) {
		t.Error("the pixels or the depth differ from the reference")
	}
	return out
}

func smallGrid() *image.Gray { return paint8(90, 80, grid(rand.New(rand.NewPCG(3, 4)))) }

func TestProcessKeepsDepthChunksAndOtherPixels(t *testing.T) {
	before := slices.Concat(chunk("pHYs", "\x00\x01\x00\x00\x00\x01\x00\x00\x01"), chunk("gAMA", "\x00\x00\xb1\x8f"), chunk("tEXt", "Lens\x00x5000"))
	after := slices.Concat(chunk("iTXt", "Note\x00\x00\x00\x00\x00µm"), chunk("scPe", "private"), chunk("IEND", ""), []byte("vendor trailer"))
	for name, img := range map[string]image.Image{"8-bit": smallGrid(), "16-bit": paint16(90, 80, grid(rand.New(rand.NewPCG(3, 4))))} {
		t.Run(name, func(t *testing.T) {
			plain := encode(t, img)
			file := append(withChunk(plain[:len(plain)-12], before), after...)
			out := checkFilled(t, floodfill.Operator{}, file)
			if !bytes.HasPrefix(out, file[:afterHeader+len(before)]) || !bytes.HasSuffix(out, after) {
				t.Error("chunks were lost or moved")
			}
			if len(out) >= len(file) {
				t.Errorf("%d bytes became %d", len(file), len(out))
			}
			if again, err := process(floodfill.Operator{}, out); err != nil || !bytes.Equal(again, out) {
				t.Errorf("a second pass changed the file (error %v)", err)
			}
		})
	}
}

func TestThresholdIsInTheImagesOwnUnits(t *testing.T) {
	twelveBit := []int{29, 30, 499, 500, 4095}
	file := encode(t, paint16(5, 1, func(x, _ int) int { return twelveBit[x] }))
	for threshold, want := range map[uint16][]int{0: {0, 30, 499, 500, 4095}, 500: {0, 0, 0, 500, 4095}} {
		out, err := process(floodfill.Operator{Threshold: threshold}, file)
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(image.Image(paint16(5, 1, func(x, _ int) int { return want[x] })), image.Image(decode(t, out))); diff != "" {
			t.Errorf("threshold %d (-want +got):\n%s", threshold, diff)
		}
	}
}

func TestProcessFillsAnInterlacedImage(t *testing.T) {
	checkFilled(t, floodfill.Operator{}, assemble(header(2, 2, 8, 1), 0, 9, 0, 200, 0, 100, 7))
}

func TestProcessPassesTheRestThrough(t *testing.T) {
	gray := encode(t, smallGrid())
	for name, file := range map[string][]byte{
		"empty":           {},
		"text":            []byte(strings.Repeat("not an image\n", 1000)),
		"signature alone": gray[:8],
		"color":           encode(t, image.NewRGBA(image.Rect(0, 0, 4, 4))),
		"4-bit gray":      assemble(header(2, 1, 4, 0), 0, 0x1f),
		"nothing to fill": encode(t, paint8(9, 9, func(int, int) int { return 30 })),
		"transparency":    withChunk(gray, chunk("tRNS", "\x00\x00")),
		"animation":       withChunk(gray, chunk("acTL", "\x00\x00\x00\x01\x00\x00\x00\x00")),
		"unsafe to copy":  withChunk(gray, chunk("prIV", "offsets")),
	} {
		if out, err := process(floodfill.Operator{}, file); err != nil || !bytes.Equal(out, file) {
			t.Errorf("%s: changed, or error %v", name, err)
		}
	}
}

func TestProcessRefuses(t *testing.T) {
	gray := encode(t, smallGrid())
	flipped := bytes.Clone(gray)
	flipped[len(gray)/2]++
	for _, c := range []struct {
		name string
		op   floodfill.Operator
		file []byte
		want string
	}{
		{name: "many pixels", file: header(20000, 20000, 8, 0), want: "20000×20000"},
		{name: "overflowing", file: header(1<<32-1, 1<<32-1, 16, 0), want: "4294967295×"},
		{name: "one long side", file: header(1, 1<<21, 8, 0), want: "a side"},
		{name: "own limit", op: floodfill.Operator{MaxPixels: 7199}, file: gray, want: "7199"},
		{name: "half written", file: gray[:len(gray)/2], want: "cut short"},
		{name: "damaged", file: flipped, want: "floodfill: "},
		{name: "no pixels", file: append(header(1, 1, 8, 0), chunk("IEND", "")...), want: "no pixel data"},
		{name: "split pixels", file: withChunk(gray, append(chunk("IDAT", ""), chunk("tEXt", "a\x00b")...)), want: "resumes"},
		{name: "16-bit threshold", op: floodfill.Operator{Threshold: 256}, file: gray, want: "8-bit"},
	} {
		out, err := process(c.op, c.file)
		if err == nil || !strings.Contains(err.Error(), c.want) || len(out) > 0 {
			t.Errorf("%s: wrote %d bytes with error %v, want none and %q", c.name, len(out), err, c.want)
		}
	}
}

func TestProcessReportsReadErrorsAndCancellation(t *testing.T) {
	gray, broken := encode(t, smallGrid()), errors.New("broken disk")
	for _, good := range []int{0, 100} {
		src := io.MultiReader(bytes.NewReader(gray[:good]), iotest.ErrReader(broken))
		if err := (floodfill.Operator{}).Process(t.Context(), io.Discard, src); !errors.Is(err, broken) {
			t.Errorf("read error after %d bytes: got %v", good, err)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := (floodfill.Operator{}).Process(ctx, io.Discard, bytes.NewReader(gray)); !errors.Is(err, context.Canceled) {
		t.Errorf("canceled: got %v", err)
	}
}

func TestRealImages(t *testing.T) {
	data := os.Getenv("EDGESCHED_DATA")
	if data == "" {
		t.Skip("set EDGESCHED_DATA to test on real micrographs")
	}
	paths, _ := filepath.Glob(filepath.Join(data, "images", "*.*"))
	if len(paths) == 0 {
		t.Fatalf("%s has no images", data)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			file, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			if filepath.Ext(path) != ".png" {
				if out, err := process(floodfill.Operator{}, file); err != nil || !bytes.Equal(out, file) {
					t.Errorf("changed, or error %v", err)
				}
				return
			}
			saved := 1 - float64(len(checkFilled(t, floodfill.Operator{}, file)))/float64(len(file))
			t.Logf("saved %.1f%%", 100*saved)
			if filepath.Base(path) == "grid-square.png" && saved < 0.3 {
				t.Error("want at least 30% saved")
			}
		})
	}
}

func FuzzProcess(f *testing.F) {
	f.Add(encode(f, paint8(9, 9, serpentine(9))))
	f.Add(withChunk(encode(f, paint16(9, 9, serpentine(9))), chunk("tEXt", "a\x00b")))
	f.Add(header(1<<31, 1, 8, 0))
	f.Add([]byte("II*\x00"))
	f.Fuzz(func(t *testing.T, file []byte) {
		op := floodfill.Operator{MaxPixels: 1 << 16}
		if out, err := process(op, file); err == nil && !bytes.Equal(out, file) {
			checkFilled(t, op, file)
		}
	})
}

// BenchmarkProcess alternates the operator with a bare decode and encode of the
// same megapixel, so that noise hits both alike.
func BenchmarkProcess(b *testing.B) {
	file := encode(b, paint8(1000, 1000, grid(rand.New(rand.NewPCG(1, 2)))))
	encoder := png.Encoder{CompressionLevel: png.BestSpeed}
	var operator, bare time.Duration
	for b.Loop() {
		start := time.Now()
		err := floodfill.Operator{}.Process(b.Context(), io.Discard, bytes.NewReader(file))
		middle := time.Now()
		if err := errors.Join(err, encoder.Encode(io.Discard, decode(b, file))); err != nil {
			b.Fatal(err)
		}
		operator, bare = operator+middle.Sub(start), bare+time.Since(middle)
	}
	b.ReportMetric(float64(operator)/float64(b.N), "ns/op")
	b.ReportMetric(float64(operator)/float64(bare), "×bare")
}
