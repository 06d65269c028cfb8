package search

import (
	"math"
	"math/bits"
	"math/rand/v2"
)

// dice draw a dozen numbers per step. Unlike rand.Rand's, their calls inline.
type dice struct{ source rand.PCG }

func (d *dice) below(n int) int {
	high, _ := bits.Mul64(d.source.Uint64(), uint64(n))
	return int(high)
}

func (d *dice) fraction() float64 { return float64(d.source.Uint64()>>11) / (1 << 53) }

func (d *dice) exponential() float64 { return -math.Log(1 - d.fraction()) }
