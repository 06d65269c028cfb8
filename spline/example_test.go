package spline_test

import (
	"fmt"
	"log"

	"github.com/edgesched/edgesched/spline"
)

func Example() {
	var s spline.Spline
	for _, knot := range []spline.Knot{{X: 20, Y: 100}, {X: 10, Y: 50}} {
		if err := s.Set(knot.X, knot.Y); err != nil {
			log.Fatal(err)
		}
	}
	fmt.Println(s.At(0), s.At(15), s.At(99))

	s.Delete(20)
	fmt.Println(s.At(15))
	// Output:
	// 50 75 100
	// 50
}
