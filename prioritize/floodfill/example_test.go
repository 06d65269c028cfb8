package floodfill_test

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"image/png"
	"log"

	"github.com/edgesched/edgesched/prioritize/floodfill"
)

// Dark pixels that reach the border go black. The 12 is dark too, but enclosed.
func Example() {
	img := image.NewGray(image.Rect(0, 0, 5, 3))
	img.Pix = []uint8{
		11, 25, 90, 90, 90,
		90, 17, 90, 12, 90,
		90, 90, 90, 90, 30,
	}
	var raw, processed bytes.Buffer
	if err := png.Encode(&raw, img); err != nil {
		log.Fatal(err)
	}

	if err := (floodfill.Operator{}).Process(context.Background(), &processed, &raw); err != nil {
		log.Fatal(err)
	}

	filled, err := png.Decode(&processed)
	if err != nil {
		log.Fatal(err)
	}
	for y := range 3 {
		fmt.Printf("%2d\n", filled.(*image.Gray).Pix[5*y:5*y+5])
	}
	// Output:
	// [ 0  0 90 90 90]
	// [90  0 90 12 90]
	// [90 90 90 90 30]
}
