// Package confidence computes the 95% confidence intervals that simulations and
// experiments report.
package confidence

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mathext"
)

// Margin returns half the width of the 95% confidence interval around an estimate,
// by Student's t, from at least two independent samples of it. The samples 9, 10
// and 11 give their mean a margin of 2.48.
func Margin(samples []float64, estimate float64) float64 {
	squares, n := 0.0, float64(len(samples))
	for _, s := range samples {
		squares += (s - estimate) * (s - estimate)
	}
	return studentsT(n-1) * math.Sqrt(squares/(n-1)/n)
}

// studentsT returns the value that Student's t passes, either way, 5% of the time.
func studentsT(freedom float64) float64 {
	return math.Sqrt(freedom * (1/mathext.InvRegIncBeta(freedom/2, 0.5, 0.05) - 1))
}

// Mean returns that of at least one sample.
func Mean(samples []float64) float64 { return floats.Sum(samples) / float64(len(samples)) }

// Dependence returns the factor by which a [Margin] must grow if each sample of a series resembles the one
// before, as the means of batches that are too short do. It is 1 unless their autocorrelation at lag 1 is
// significant, and otherwise what that implies for an autoregressive series.
func Dependence(series []float64) float64 {
	mean, products, squares := Mean(series), 0.0, 0.0
	for i, s := range series {
		squares += (s - mean) * (s - mean)
		if i > 0 {
			products += (s - mean) * (series[i-1] - mean)
		}
	}
	const oneInTen = 1.28 // standard deviations
	if r := products / squares; r > oneInTen/math.Sqrt(float64(len(series))) {
		return math.Sqrt((1 + r) / (1 - r))
	}
	return 1
}

// WarmUp returns how many samples at the start of a series, up to half, still show where it began. By
// White's MSER rule, that is the number whose removal leaves the mean with the least standard error.
func WarmUp(series []float64) (drop int) {
	least := math.Inf(1)
	for first := range len(series)/2 + 1 {
		rest, squares := series[first:], 0.0
		mean := Mean(rest)
		for _, s := range rest {
			squares += (s - mean) * (s - mean)
		}
		if e := squares / float64(len(rest)*len(rest)); e < least {
			drop, least = first, e
		}
	}
	return drop
}
