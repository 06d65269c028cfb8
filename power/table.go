package power

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/interp"
)

// A Point is one measurement of a host's draw.
type Point struct {
	Utilization float64 // from 0 to 1
	Power       Watts
}

// A Table is a measured curve, interpolated linearly. Make one with [NewTable].
type Table struct {
	points []Point
	curve  interp.PiecewiseLinear
}

// NewTable returns the curve through the points, which may come in any order
// and must include the utilizations 0 and 1.
func NewTable(points ...Point) (*Table, error) {
	for i, p := range points {
		if !(p.Utilization >= 0 && p.Utilization <= 1) {
			return nil, fmt.Errorf("power table: point %d: utilization %v is not between 0 and 1", i+1, p.Utilization)
		}
		if !(p.Power >= 0 && p.Power <= math.MaxFloat64) {
			return nil, fmt.Errorf("power table: point %d: power %v is negative or not finite", i+1, p.Power)
		}
	}
	t := &Table{points: slices.Clone(points)}
	slices.SortFunc(t.points, func(a, b Point) int { return cmp.Compare(a.Utilization, b.Utilization) })
	var xs, ys []float64
	for i, p := range t.points {
		if i > 0 && p.Utilization == xs[i-1] {
			return nil, fmt.Errorf("power table: utilization %v is given twice", p.Utilization)
		}
		xs, ys = append(xs, p.Utilization), append(ys, float64(p.Power))
	}
	if len(xs) == 0 || xs[0] != 0 || xs[len(xs)-1] != 1 {
		return nil, errors.New("power table: it needs a point at utilization 0 and one at 1")
	}
	if err := t.curve.Fit(xs, ys); err != nil {
		return nil, fmt.Errorf("power table: %w", err)
	}
	return t, nil
}

// Points returns the measurements by rising utilization.
func (t *Table) Points() []Point { return slices.Clone(t.points) }

// Power implements [Model]. A Table that [NewTable] did not make gives NaN.
func (t *Table) Power(utilization float64) Watts {
	if t == nil || t.points == nil {
		return Watts(math.NaN())
	}
	return Watts(t.curve.Predict(utilization))
}
