package graphml

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/edgesched/edgesched/topology"
)

// A tally counts the links about which something was assumed.
type tally struct {
	loops, directed                           int
	bareDelays, measuredDelays, defaultDelays int
	bareBandwidths, defaultBandwidths         int
}

func (b *builder) addLinks(edges []*element) error {
	given, o := b.options, &b.options
	o.DefaultDelay, o.DelayUnit = cmp.Or(o.DefaultDelay, 10*time.Millisecond), cmp.Or(o.DelayUnit, time.Millisecond)
	o.DefaultBandwidth, o.BandwidthUnit = cmp.Or(o.DefaultBandwidth, 100*topology.Mbps), cmp.Or(o.BandwidthUnit, topology.Mbps)

	var t tally
	b.neighbors = make([][]int, len(b.Spec.Switches))
	for _, e := range edges {
		if err := b.addLink(e, &t); err != nil {
			return err
		}
	}
	links := len(b.Spec.Links)
	b.note(t.loops, len(edges), "edges", "join a node to itself: left out")
	b.note(t.directed, links, "links", "are directed: used both ways")
	b.note(t.measuredDelays, links, "links", "lack a delay: took it from their length")
	b.note(t.defaultDelays, links, "links", fmt.Sprint("lack a delay and a length: took ", o.DefaultDelay))
	b.note(t.defaultBandwidths, links, "links", fmt.Sprint("lack a bandwidth: took ", o.DefaultBandwidth))
	if given.DelayUnit == 0 {
		b.note(t.bareDelays, links, "links", fmt.Sprint("have a delay with no unit: took 1 as ", o.DelayUnit))
	}
	if given.BandwidthUnit == 0 {
		b.note(t.bareBandwidths, links, "links", fmt.Sprint("have a bandwidth with no unit: took 1 as ", o.BandwidthUnit))
	}
	return nil
}

func (b *builder) addLink(e *element, t *tally) error {
	for _, end := range []string{e.source, e.target} {
		if _, known := b.index[end]; !known {
			return e.errorf("no node has the id %.40q", end)
		}
	}
	from, to := b.index[e.source], b.index[e.target]
	if from == to {
		t.loops++
		return nil
	}
	if e.directed {
		t.directed++
	}
	delay, err := b.delay(e, from, to, t)
	if err != nil {
		return err
	}
	bandwidth, err := b.bandwidth(e, t)
	if err != nil {
		return err
	}
	b.neighbors[from], b.neighbors[to] = append(b.neighbors[from], to), append(b.neighbors[to], from)
	b.Spec.Links = append(b.Spec.Links, topology.Link{
		From: b.Spec.Switches[from].Name, To: b.Spec.Switches[to].Name, Delay: delay, Bandwidth: bandwidth,
	})
	return nil
}

func (b *builder) delay(e *element, from, to int, t *tally) (time.Duration, error) {
	name, text := e.get(delayNames...)
	switch n, bare := number(text); {
	case text == "" && b.Geographic && b.located[from] && b.located[to]:
		t.measuredDelays++
		return fiberDelay(b.Spec.Switches[from], b.Spec.Switches[to]), nil
	case text == "":
		t.defaultDelays++
		return b.options.DefaultDelay, nil
	case bare:
		t.bareDelays++
		if n *= float64(b.options.DelayUnit); n >= 0 && n < math.MaxInt64 {
			return time.Duration(math.Round(n)), nil
		}
	default:
		if words := strings.Fields(text); len(words) == 2 && strings.Trim(words[1], "nuµmsMS") == "" {
			text = words[0] + words[1]
		}
		if d, err := time.ParseDuration(strings.ToLower(text)); err == nil && d >= 0 {
			return d, nil
		}
	}
	return 0, e.errorf("%s %.40q is not a time such as 2.5 or 2.5ms", name, text)
}

func (b *builder) bandwidth(e *element, t *tally) (rate topology.BitRate, err error) {
	name, text := e.get(bandwidthNames...)
	switch n, bare := number(text); {
	case text == "":
		t.defaultBandwidths++
		rate = b.options.DefaultBandwidth
	case bare && name == zooSpeed:
		rate = topology.BitRate(n)
	case bare:
		t.bareBandwidths++
		rate = topology.BitRate(n) * b.options.BandwidthUnit
	default:
		if err := rate.UnmarshalText([]byte(text)); err != nil {
			return 0, e.errorf("%s: %.200s", name, err)
		}
	}
	if !(rate > 0 && rate <= math.MaxFloat64) {
		return 0, e.errorf("%s %.40q is not positive and finite", name, text)
	}
	return rate, nil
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
