package scenario

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"strings"
	"time"

	"github.com/edgesched/edgesched/topology"
)

// NetworkOptions say what 1 means on an EdgeSimPy link, whose numbers have no
// units. Zero means seconds and Gbit/s in a dataset with stream fields, as in
// [Read], and otherwise milliseconds and megabytes per second.
type NetworkOptions struct {
	DelayUnit     time.Duration
	BandwidthUnit topology.BitRate

	_ struct{}
}

// A Network is the switches and links of a file, for [GenerateOptions.Network].
type Network struct {
	Spec  topology.Spec
	Notes []string // what had to be assumed, a line each, to show to the user

	_ struct{}
}

// ReadNetwork reads only the switches and links of a file of either format that
// [Read] takes. A dataset needs no stream fields for that.
func ReadNetwork(r io.Reader, options *NetworkOptions) (*Network, error) {
	units := *cmp.Or(options, &NetworkOptions{})
	if units.DelayUnit < 0 || !(units.BandwidthUnit >= 0 && units.BandwidthUnit <= math.MaxFloat64) {
		return nil, fmt.Errorf("the units %v and %v must be positive and finite", units.DelayUnit, units.BandwidthUnit)
	}
	root, isDataset, err := parse(r, "")
	if err != nil {
		return nil, err
	}
	if !isDataset {
		s, _, err := decode(root)
		if err != nil {
			return nil, err
		}
		network := &Network{Spec: topology.Spec{Switches: s.Network.Switches, Links: s.Network.Links}}
		if units != (NetworkOptions{}) {
			network.Notes = []string{"the links state their own units, so those given were not used"}
		}
		return network, nil
	}

	d, usual := newDataset(root), streamUnits
	if d.missingStreamFields() != nil {
		usual = NetworkOptions{DelayUnit: time.Millisecond, BandwidthUnit: 8 * topology.Mbps}
	}
	var assumed []string
	if units.DelayUnit == 0 {
		units.DelayUnit, assumed = usual.DelayUnit, append(assumed, fmt.Sprint("a delay of 1 as ", usual.DelayUnit))
	}
	if units.BandwidthUnit == 0 {
		units.BandwidthUnit, assumed = usual.BandwidthUnit, append(assumed, fmt.Sprint("a bandwidth of 1 as ", usual.BandwidthUnit))
	}
	spec := d.network(units)
	if err := d.Err(); err != nil {
		return nil, err
	}
	if assumed != nil {
		d.notes = append(d.notes, "the links have no units: took "+strings.Join(assumed, " and "))
	}
	return &Network{Spec: spec, Notes: d.notes}, nil
}
