package floodfill_test

import (
	"bytes"
	"image"
	"image/color"
	"image/draw"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/edgesched/edgesched/prioritize/floodfill"
)

func sample(img image.Image, p image.Point) int {
	if wide, ok := img.(*image.Gray16); ok {
		return int(wide.Gray16At(p.X, p.Y).Y)
	}
	return int(img.(*image.Gray).GrayAt(p.X, p.Y).Y)
}

// naiveFill is the definition, a pixel at a time.
func naiveFill(img draw.Image, threshold int) (changed bool) {
	bounds := img.Bounds()
	var queue []image.Point
	for y := bounds.Min.Y; y < bounds.Max.Y; y++ {
		queue = append(queue, image.Pt(bounds.Min.X, y), image.Pt(bounds.Max.X-1, y))
	}
	for x := bounds.Min.X; x < bounds.Max.X; x++ {
		queue = append(queue, image.Pt(x, bounds.Min.Y), image.Pt(x, bounds.Max.Y-1))
	}
	seen := make([]bool, bounds.Max.X*bounds.Max.Y)
	for ; len(queue) > 0; queue = queue[1:] {
		p := queue[0]
		if !p.In(bounds) || seen[p.Y*bounds.Max.X+p.X] || sample(img, p) >= threshold {
			continue
		}
		seen[p.Y*bounds.Max.X+p.X] = true
		changed = changed || sample(img, p) != 0
		img.Set(p.X, p.Y, color.Black)
		queue = append(queue, image.Pt(p.X-1, p.Y), image.Pt(p.X+1, p.Y), image.Pt(p.X, p.Y-1), image.Pt(p.X, p.Y+1))
	}
	return changed
}

func paint8(width, height int, at func(x, y int) int) *image.Gray {
	img := image.NewGray(image.Rect(0, 0, width, height))
	for i := range img.Pix {
		img.Pix[i] = uint8(at(i%width, i/width))
	}
	return img
}

func paint16(width, height int, at func(x, y int) int) *image.Gray16 {
	img := image.NewGray16(image.Rect(0, 0, width, height))
	for i := range width * height {
		img.SetGray16(i%width, i/width, color.Gray16{Y: uint16(at(i%width, i/width))})
	}
	return img
}

// speckle is dark with the given probability, and often right at the threshold.
func speckle(rng *rand.Rand, dark float64, threshold, levels int) func(x, y int) int {
	return func(int, int) int {
		switch isDark, near := threshold > 0 && rng.Float64() < dark, rng.IntN(4) == 0; {
		case isDark && near:
			return threshold - 1
		case isDark:
			return rng.IntN(threshold)
		case near:
			return threshold
		}
		return threshold + rng.IntN(levels-threshold)
	}
}

func TestFillEqualsTheNaiveReference(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for trial := range 600 {
		width, height, dark := 1+rng.IntN(200), 1+rng.IntN(24), 0.35+0.7*rng.Float64()
		if trial%5 == 0 {
			width = 64*(1+rng.IntN(3)) + rng.IntN(3) - 1
		}
		window := image.Rect(0, 0, width, height)
		if trial%3 == 0 {
			window = image.Rect(rng.IntN(width), rng.IntN(height), rng.IntN(width), rng.IntN(height))
		}

		threshold := trial % 256
		got := paint8(width, height, speckle(rng, dark, threshold, 1<<8))
		want := &image.Gray{Pix: bytes.Clone(got.Pix), Stride: got.Stride, Rect: got.Rect}
		changed := floodfill.Fill8(got.SubImage(window).(*image.Gray), uint8(threshold))
		if changed != naiveFill(want.SubImage(window).(draw.Image), threshold) || !bytes.Equal(got.Pix, want.Pix) {
			t.Fatalf("trial %d: 8-bit %v of %d×%d at threshold %d differs", trial, window, width, height, threshold)
		}

		threshold = rng.IntN(1 << (1 + trial%16))
		got16 := paint16(width, height, speckle(rng, dark, threshold, 1<<16))
		want16 := &image.Gray16{Pix: bytes.Clone(got16.Pix), Stride: got16.Stride, Rect: got16.Rect}
		changed = floodfill.Fill16(got16.SubImage(window).(*image.Gray16), uint16(threshold))
		if changed != naiveFill(want16.SubImage(window).(draw.Image), threshold) || !bytes.Equal(got16.Pix, want16.Pix) {
			t.Fatalf("trial %d: 16-bit %v of %d×%d at threshold %d differs", trial, window, width, height, threshold)
		}
	}
}

// grid is noisy dark bars around noisy bright cells, like a micrograph.
func grid(rng *rand.Rand) func(x, y int) int {
	return func(x, y int) int {
		if x%250 < 60 || y%250 < 60 {
			return 5 + rng.IntN(22)
		}
		return 110 + rng.IntN(40)
	}
}

// serpentine is one corridor, a pixel wide, that winds through a square image
// column by column: the worst case for a fill that works on rows.
func serpentine(side int) func(x, y int) int {
	return func(x, y int) int {
		inside := x > 0 && y > 0 && x < side-1 && y < side-1
		if x == 0 && y == 1 || inside && (x%2 == 1 || x%4 == 0 && y == 1 || x%4 == 2 && y == side-2) {
			return 9
		}
		return 200
	}
}

func TestFillFollowsAWindingCorridorToItsEnd(t *testing.T) {
	img := paint8(201, 201, serpentine(201))
	floodfill.Fill8(img, 30)
	if i := bytes.IndexByte(img.Pix, 9); i >= 0 {
		t.Errorf("pixel (%d, %d) of the corridor was not filled", i%201, i/201)
	}
}

func BenchmarkFill(b *testing.B) {
	const side = 1000 // One megapixel, so the time per operation is the time per megapixel.
	rng := rand.New(rand.NewPCG(1, 2))
	for _, scene := range []struct {
		name string
		at   func(x, y int) int
	}{
		{"grid", grid(rng)},
		{"dark", func(int, int) int { return 9 }},
		{"speckle", speckle(rng, 0.62, 30, 256)},
		{"serpentine", serpentine(side)},
	} {
		narrow, wide := paint8(side, side, scene.at), paint16(side, side, scene.at)
		run := func(name string, pix []byte, fill func()) {
			original := bytes.Clone(pix)
			b.Run(scene.name+"/"+name, func(b *testing.B) {
				var filling time.Duration
				for b.Loop() {
					copy(pix, original)
					start := time.Now()
					fill()
					filling += time.Since(start)
				}
				b.ReportMetric(float64(filling)/float64(b.N), "ns/op")
			})
		}
		run("8bit", narrow.Pix, func() { floodfill.Fill8(narrow, 30) })
		run("16bit", wide.Pix, func() { floodfill.Fill16(wide, 30) })
	}
}
