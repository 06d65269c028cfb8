package figure

import (
	"math"
	"strconv"

	"gonum.org/v1/plot"
)

// roundTicks labels multiples of 1, 2 or 5 times a power of ten. The default
// would give 50, 200 and 350, or write an index as 250.00.
func roundTicks(low, high float64) []plot.Tick {
	const most = 8
	exponent := math.Floor(math.Log10((high - low) / most))
	step := math.Pow(10, exponent)
	for _, factor := range []float64{2, 2.5, 2} {
		if (high-low)/step > most {
			step *= factor
		}
	}
	decimals := max(0, -int(math.Floor(math.Log10(step)+1e-9)))
	var ticks []plot.Tick
	for i := range most + 1 {
		if v := (math.Ceil(low/step) + float64(i)) * step; v <= high {
			ticks = append(ticks, plot.Tick{Value: v, Label: strconv.FormatFloat(v, 'f', decimals, 64)})
		}
	}
	return ticks
}
