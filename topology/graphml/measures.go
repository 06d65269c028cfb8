package graphml

import (
	"math"
	"regexp"
	"time"

	"github.com/edgesched/edgesched/internal/units"
	"github.com/edgesched/edgesched/topology"
)

// A source is where a link's delay or bandwidth came from, the least certain first.
type source int

const (
	absent source = iota
	guessedLength
	length
	label
	bareNumber
	stated
	sources
)

// Hardly any link has a delay of 10 s or a bandwidth of 1 Tbit/s, so from these on
// a bare number is in some smaller unit than the default, and only the user knows which.
const maxBareDelay, maxBareBandwidth = 1e4, 1e6

// statedDelay returns the delay that an edge gives.
func (b *builder) statedDelay(e *element) (time.Duration, source, error) {
	name, text := e.get(b.delayNames...)
	switch n, bare := number(text); {
	case text == "":
		return 0, absent, nil
	case bare && n >= maxBareDelay && b.given.DelayUnit == 0:
		return 0, absent, e.errorf("%s %.40s has no unit, and is too large for milliseconds; state what 1 means, as -delay-unit 1us (in Go, Options.DelayUnit)", name, text)
	case bare:
		if n *= float64(b.options.DelayUnit); n >= 0 && n < math.MaxInt64 {
			return time.Duration(math.Round(n)), bareNumber, nil
		}
	default:
		if d, err := units.Duration(text); err == nil && d >= 0 {
			return d, stated, nil
		}
	}
	return 0, absent, e.errorf("%s %.40q is not a time such as 2.5 or 2.5ms", name, text)
}

// statedBandwidth returns the bandwidth that an edge gives, if only in its label.
func (b *builder) statedBandwidth(e *element) (rate topology.BitRate, from source, err error) {
	name, text := e.get(b.bandwidthNames...)
	switch n, bare := number(text); {
	case text == "":
		_, text = e.get(linkLabelNames...)
		if rate = speedInLabel(text); rate > 0 {
			return rate, label, nil
		}
		return 0, absent, nil
	case bare && name == zooSpeed:
		rate, from = topology.BitRate(n), stated
	case bare && n >= maxBareBandwidth && b.given.BandwidthUnit == 0:
		return 0, absent, e.errorf("%s %.40s has no unit, and is too large for Mbit/s; state what 1 means, as -bandwidth-unit 1bps (in Go, Options.BandwidthUnit)", name, text)
	case bare:
		rate, from = topology.BitRate(n)*b.options.BandwidthUnit, bareNumber
	default:
		if err := rate.UnmarshalText([]byte(text)); err != nil {
			return 0, absent, e.errorf("%s: %.200s", name, err)
		}
		from = stated
	}
	if !(rate > 0 && rate <= math.MaxFloat64) {
		return 0, absent, e.errorf("%s %.40q is not positive and finite", name, text)
	}
	return rate, from, nil
}

var (
	oneSpeed = regexp.MustCompile(`^(?:\D*[\s(,:])?(\d+(?:\.\d+)?)\s*([kKmMgGtT])(?:bps|b/s|[bB]its?)\b\D*$`)
	bound    = regexp.MustCompile(`(?i)[<>≤≥+]|\b(?:below|above|under|over|less|more|up to|least|most|or)\b`)
)

// speedInLabel returns the one speed in a label such as "Peering, 10 Gbps". It
// returns 0 for a label with none, with another number or with only a bound.
func speedInLabel(text string) (rate topology.BitRate) {
	parts := oneSpeed.FindStringSubmatch(text)
	if parts == nil || bound.MatchString(text) || rate.UnmarshalText([]byte(parts[1]+parts[2]+"bps")) != nil {
		return 0
	}
	return rate
}

// fiberDelay is the time that light in glass takes along the great circle, to
// the microsecond, which hides how processors differ in their trigonometry.
func fiberDelay(a, b topology.Switch) time.Duration {
	const earthRadiusKm, microsecondsPerKm, radian = 6371, 5, math.Pi / 180
	haversine := func(degrees float64) float64 { return (1 - math.Cos(degrees*radian)) / 2 }
	h := haversine(b.Y-a.Y) + math.Cos(a.Y*radian)*math.Cos(b.Y*radian)*haversine(b.X-a.X)
	km := 2 * earthRadiusKm * math.Asin(math.Sqrt(min(max(h, 0), 1)))
	return time.Duration(math.Round(km*microsecondsPerKm)) * time.Microsecond
}
