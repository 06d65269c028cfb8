package spline

import (
	"math"

	"gonum.org/v1/gonum/interp"
)

// Segment is one straight piece of a spline, as it was when [Spline.Segment]
// returned it. Keeping it saves the look-up when many points share a piece.
type Segment struct {
	left, right Knot
	line        interp.PiecewiseLinear // Fitted unless the piece is flat.
}

func join(left, right Knot) Segment {
	s := Segment{left: left, right: right}
	if left.Y != right.Y {
		_ = s.line.Fit([]float64{left.X, right.X}, []float64{left.Y, right.Y}) // It always returns nil.
	}
	return s
}

// Ends returns the knots at the ends of the piece. Beyond the spline's outer
// knots, the missing end has an infinite X.
func (s Segment) Ends() (left, right Knot) { return s.left, s.right }

// At returns the value of the piece at x, or of its nearer end if x is outside.
func (s Segment) At(x float64) float64 {
	left, right := s.left, s.right
	switch {
	case math.IsNaN(x):
		return x
	case left.Y == right.Y || x <= left.X:
		return left.Y
	case x >= right.X:
		return right.Y
	}
	width := right.X - left.X
	if y := s.line.Predict(x); finite(y) && finite(width) {
		return y
	}
	// The slope or the width overflowed. A weighted mean cannot.
	t := (x - left.X) / width
	if !finite(width) {
		t = (x/2 - left.X/2) / (right.X/2 - left.X/2)
	}
	return (1-t)*left.Y + t*right.Y
}
