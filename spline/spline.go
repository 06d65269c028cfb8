// Package spline is a linear spline that grows knot by knot.
//
// Unlike gonum's interp.PiecewiseLinear, on which it is built, it takes knots in any
// order, replaces and deletes them without a refit, and has a value with fewer
// than two knots.
package spline

import (
	"fmt"
	"iter"
	"math"
	"slices"
)

// Knot is a point that a spline passes through.
type Knot struct{ X, Y float64 }

// Spline joins its knots with straight lines and is flat beyond the outer ones.
// The zero value has no knots and is 0 everywhere.
//
// Look-ups take O(log n) time, and changes add a copy of about a kilobyte. A
// Spline must not be copied after first use. Goroutines may read it at once,
// but not while it changes.
type Spline struct {
	blocks [][]Knot  // Sorted within and across; none is empty.
	starts []float64 // The first X of each block, packed for searching.
	count  int
}

// blockSize bounds what one change moves.
const blockSize = 64

// Len returns the number of knots.
func (s *Spline) Len() int { return s.count }

// Set adds the knot (x, y), replacing any at x. NaN and infinities are errors
// and change nothing.
func (s *Spline) Set(x, y float64) error {
	if !finite(x) || !finite(y) {
		return fmt.Errorf("spline: the knot (%v, %v) is not finite", x, y)
	}
	if s.count == 0 {
		s.blocks, s.starts, s.count = [][]Knot{{{x, y}}}, []float64{x}, 1
		return nil
	}
	b, i := s.locate(x)
	if i > 0 && s.blocks[b][i-1].X == x {
		s.blocks[b][i-1].Y = y
		return nil
	}
	block := s.blocks[b]
	if len(block) == cap(block) {
		// Growing by steps wastes less than doubling would.
		block = append(make([]Knot, 0, len(block)+blockSize/8), block...)
	}
	block = slices.Insert(block, i, Knot{x, y})
	s.blocks[b], s.starts[b] = block, block[0].X
	s.count++
	if half := len(block) / 2; len(block) >= blockSize {
		s.blocks[b] = slices.Clone(block[:half])
		s.blocks = slices.Insert(s.blocks, b+1, slices.Clone(block[half:]))
		s.starts = slices.Insert(s.starts, b+1, block[half].X)
	}
	return nil
}

// Delete removes the knot at x and reports whether there was one.
func (s *Spline) Delete(x float64) bool {
	if s.count == 0 {
		return false
	}
	b, i := s.locate(x)
	if i == 0 || s.blocks[b][i-1].X != x {
		return false
	}
	s.count--
	block := slices.Delete(s.blocks[b], i-1, i)
	if len(block) == 0 {
		s.blocks = slices.Delete(s.blocks, b, b+1)
		s.starts = slices.Delete(s.starts, b, b+1)
		return true
	}
	if cap(block) > 2*len(block)+blockSize/8 {
		block = slices.Clone(block)
	}
	s.blocks[b], s.starts[b] = block, block[0].X
	return true
}

// At returns the spline's value at x, which is NaN only if x is.
func (s *Spline) At(x float64) float64 {
	segment := s.Segment(x)
	return segment.At(x)
}

// Segment returns the straight piece that starts at or before x and ends after it.
func (s *Spline) Segment(x float64) Segment {
	left, right := Knot{X: math.Inf(-1)}, Knot{X: math.Inf(1)}
	if s.count == 0 {
		return join(left, right)
	}
	b, i := s.locate(x)
	block := s.blocks[b]
	switch {
	case i == 0:
		left.Y, right = block[0].Y, block[0]
	case i < len(block):
		left, right = block[i-1], block[i]
	case b+1 < len(s.blocks):
		left, right = block[i-1], s.blocks[b+1][0]
	default:
		left, right.Y = block[i-1], block[i-1].Y
	}
	return join(left, right)
}

// Knots returns the knots in order of X. The spline must not change meanwhile.
func (s *Spline) Knots() iter.Seq[Knot] {
	return func(yield func(Knot) bool) {
		for _, block := range s.blocks {
			for _, knot := range block {
				if !yield(knot) {
					return
				}
			}
		}
	}
}

// locate returns the block where x belongs, and how many of its knots are at or
// below x. There must be a knot.
func (s *Spline) locate(x float64) (block, below int) {
	block, found := slices.BinarySearch(s.starts, x)
	if !found {
		block = max(block-1, 0)
	}
	knots := s.blocks[block]
	for above := len(knots); below < above; {
		if middle := (below + above) / 2; knots[middle].X <= x {
			below = middle + 1
		} else {
			above = middle
		}
	}
	return block, below
}

func finite(v float64) bool { return math.Abs(v) <= math.MaxFloat64 }
