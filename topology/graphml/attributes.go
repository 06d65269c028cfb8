package graphml

import (
	"math"
	"slices"
	"strconv"
)

// The names that each attribute goes by, in lower case and in order of preference.
var (
	labelNames     = []string{"label", "name"}
	longitudeNames = []string{"longitude", "lon", "lng", "long"}
	latitudeNames  = []string{"latitude", "lat"}
	xNames, yNames = []string{"x"}, []string{"y"}
	delayNames     = []string{"delay", "latency"}
	bandwidthNames = []string{"bandwidth", "capacity", zooSpeed}
)

const zooSpeed = "linkspeedraw" // always in bit/s

// meaningful holds all those names.
var meaningful = func() map[string]bool {
	set := map[string]bool{}
	for _, name := range slices.Concat(labelNames, longitudeNames, latitudeNames, xNames, yNames, delayNames, bandwidthNames) {
		set[name] = true
	}
	return set
}()

// number reads a finite number that has no unit.
func number(text string) (n float64, ok bool) {
	n, err := strconv.ParseFloat(text, 64)
	return n, err == nil && !math.IsInf(n, 0) && !math.IsNaN(n)
}
