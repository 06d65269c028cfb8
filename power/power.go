// Package power turns a host's load into watts: Equations 2 and 3 of the Lapse
// paper, and curves other than the paper's straight line.
package power

import "strconv"

// Watts is electrical power.
type Watts float64

// String returns text such as "160.5W".
func (w Watts) String() string { return strconv.FormatFloat(float64(w), 'f', -1, 64) + "W" }

// A Model is a host's power curve. Implement it to plug in your own.
type Model interface {
	// Power returns the draw at a utilization from 0 to 1. It must be finite
	// and not negative, depend on nothing but its argument, and be safe to call
	// from several goroutines.
	Power(utilization float64) Watts
}

// Utilization is Equation 2: the fraction of a host's capacity that its
// operators demand. Both are in MIPS, and an operator's demand is its work per
// event times its input rate. A load of 1500 MIPS on 3000 MIPS gives 0.5.
func Utilization[MIPS ~float64](load, capacity MIPS) float64 { return float64(load / capacity) }

// Linear is the paper's curve, a straight line from Idle to Max.
type Linear struct{ Idle, Max Watts }

// Power is Equation 3: idle + utilization × (max − idle), in watts. A 45/276 W
// host at half load draws 160.5 W.
func (m Linear) Power(utilization float64) Watts {
	return m.Idle + Watts(utilization)*(m.Max-m.Idle)
}

// Square rises from Idle to Max with the square of the utilization.
type Square struct{ Idle, Max Watts }

// Power implements [Model].
func (m Square) Power(utilization float64) Watts {
	return Linear(m).Power(utilization * utilization)
}

// Cubic rises from Idle to Max with the cube of the utilization.
type Cubic struct{ Idle, Max Watts }

// Power implements [Model].
func (m Cubic) Power(utilization float64) Watts {
	return Linear(m).Power(utilization * utilization * utilization)
}
