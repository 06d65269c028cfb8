// Package graphml reads the switches and links of a network from GraphML, as
// the Internet Topology Zoo, NetworkX and yEd write it.
//
// Few files say all that a network needs. What is lacking is filled in from the
// [Options] and reported in [Network.Notes]. docs/formats.md lists the attributes.
//
//   - Attributes are found by attr.name, in any letter case. Of two that differ only
//     in case, the one in lower case is read. A key's default applies, and an empty
//     value or NaN counts as absent.
//   - Latitude may be called lat, and longitude lon, lng or long. If no node has them,
//     x and y are read, or yEd's drawing, turned upright.
//   - A node with no position and one neighbor lies at that neighbor, so their link
//     has no delay, unless [Options.DefaultDelay] is given.
//   - Two opposite directed edges make one link, with both bandwidths and the larger
//     delay. A single one is used both ways, and one from a node to itself is left out.
//   - Parallel links and disconnected parts are kept. Hyperedges, nested graphs and a
//     second graph are refused.
//   - An encoding that the XML declaration names, such as ISO-8859-1, works.
package graphml

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"time"

	"github.com/edgesched/edgesched/topology"
)

// Options supply what a file leaves out.
type Options struct {
	// DefaultDelay is for a link with no delay and an end that has no latitude
	// and longitude. Zero means the length to that end's guessed position or,
	// where there is nothing to guess from, 10 ms.
	DefaultDelay time.Duration
	// DefaultBandwidth is for a link with no bandwidth. Zero means 100 Mbit/s.
	DefaultBandwidth topology.BitRate
	// DelayUnit is what a delay of 1, with no unit, means. Zero means 1 ms, and
	// that a bare delay of 10,000 or more is refused.
	DelayUnit time.Duration
	// BandwidthUnit is what a bandwidth of 1 means. Zero means 1 Mbit/s, and
	// that a bare bandwidth of a million or more is refused.
	BandwidthUnit topology.BitRate
	// DelayAttribute and BandwidthAttribute name the attributes to read in place
	// of the usual ones, such as YAFS's "PR" and "BW". Some edge must have them.
	DelayAttribute, BandwidthAttribute string

	_ struct{}
}

// A Network is what a file holds.
type Network struct {
	Spec topology.Spec // without hosts
	// Geographic says that the switches' X and Y are degrees east and north.
	Geographic bool
	Notes      []string // what had to be assumed, a line for each kind, to show to the user

	_ struct{}
}

// Read reads a file of at most 64 MiB that holds one graph. Nil options are the
// defaults. An error gives the line of the first mistake.
//
// A switch is named by its label, or else by its id; a label that repeats gets
// the id appended. A link's delay is its attribute "delay" or "latency", or else
// the time that light in fiber takes between its ends. Its bandwidth is
// "bandwidth", "capacity" or the Zoo's "LinkSpeedRaw", or else the speed in its
// label. Two directed edges, one each way, make one link.
func Read(r io.Reader, options *Options) (*Network, error) {
	o := *cmp.Or(options, &Options{})
	for _, v := range []float64{float64(o.DefaultDelay), float64(o.DelayUnit), float64(o.DefaultBandwidth), float64(o.BandwidthUnit)} {
		if !(v >= 0 && v <= math.MaxFloat64) {
			return nil, fmt.Errorf("the options %+v must be positive and finite", o)
		}
	}
	doc, err := parse(r)
	if err != nil {
		return nil, err
	}
	b := builder{given: o, options: o.withDefaults(), index: make(map[string]int, len(doc.nodes))}
	if err := b.build(doc); err != nil {
		return nil, err
	}
	return &b.Network, nil
}

func (o Options) withDefaults() Options {
	o.DefaultDelay, o.DelayUnit = cmp.Or(o.DefaultDelay, 10*time.Millisecond), cmp.Or(o.DelayUnit, time.Millisecond)
	o.DefaultBandwidth, o.BandwidthUnit = cmp.Or(o.DefaultBandwidth, 100*topology.Mbps), cmp.Or(o.BandwidthUnit, topology.Mbps)
	return o
}

// A builder turns a document into a network.
type builder struct {
	Network
	given, options             Options // without and with their defaults
	delayNames, bandwidthNames []string

	index     map[string]int // of each node's id
	position  []position     // by switch
	neighbors [][]int
}

func (b *builder) build(doc *document) error {
	if err := b.addSwitches(doc.nodes); err != nil {
		return err
	}
	unread, err := b.chooseAttributes(doc.edges)
	if err != nil {
		return err
	}
	links, err := b.pairEdges(doc.edges)
	if err != nil {
		return err
	}
	b.guessPositions()
	return b.addLinks(links, unread)
}

// note reports that count of a total were treated in some way, if any were.
func (b *builder) note(count, total int, things, treatment string) {
	switch count {
	case 0:
	case total:
		b.Notes = append(b.Notes, fmt.Sprintf("all %s %s", things, treatment))
	default:
		b.Notes = append(b.Notes, fmt.Sprintf("%d of %d %s %s", count, total, things, treatment))
	}
}
