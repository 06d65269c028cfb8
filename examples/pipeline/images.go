package main

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"image/png"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"

	"golang.org/x/sync/errgroup"
)

// The specimen lies on a honeycomb grid. Lengths are in widths of an image.
const (
	cellPitch = 3.0 // between the centers of neighboring cells
	barWidth  = 0.8
	stageStep = 0.08 // between one image and the next
)

// writeImages moves the stage in a straight line, so that the share of an image
// that is grid, and with it the saving, rises and falls along the stream.
func writeImages(ctx context.Context, dir string, c *config) error {
	if err := os.Mkdir(dir, 0o777); err != nil {
		return err
	}
	course := rand.New(rand.NewPCG(c.seed, 0))
	start := cellPitch * course.Float64()
	dy, dx := math.Sincos(2 * math.Pi * course.Float64())

	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for n := 1; n <= c.images; n++ {
		group.Go(func() error {
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			travelled := stageStep * float64(n)
			img := micrograph(c.size, start+dx*travelled, dy*travelled, rand.NewPCG(c.seed, uint64(n)))
			var file bytes.Buffer
			// As the flood fill encodes, so that all it saves comes from the fill.
			if err := (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&file, img); err != nil {
				return err
			}
			return os.WriteFile(filepath.Join(dir, fmt.Sprintf("%d.png", n)), file.Bytes(), 0o666)
		})
	}
	return group.Wait()
}

// micrograph is the view from a position of the stage: a bright specimen between
// dark bars, both with the detector's noise.
func micrograph(size int, left, top float64, noise *rand.PCG) *image.Gray {
	img := image.NewGray(image.Rect(0, 0, size, size))
	pixel := 1 / float64(size)
	for y := range size {
		for x := range size {
			level := uint8(120)
			if onBar(left+float64(x)*pixel, top+float64(y)*pixel) {
				level = 4
			}
			img.Pix[y*size+x] = level + uint8(noise.Uint64()%24)
		}
	}
	return img
}

// onBar folds a point into the quarter of the pattern's tile, which has a cell's
// center at each of two opposite corners.
func onBar(x, y float64) bool {
	const sin60 = 0.8660254037844386
	const width, height = cellPitch, 2 * sin60 * cellPitch
	x = math.Abs(x - width*math.Floor(x/width+0.5))
	y = math.Abs(y - height*math.Floor(y/height+0.5))
	inCell := func(x, y float64) bool {
		const reach = (cellPitch - barWidth) / 2
		return x < reach && x/2+y*sin60 < reach
	}
	return !inCell(x, y) && !inCell(width/2-x, height/2-y)
}
