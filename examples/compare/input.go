package main

import (
	"bufio"
	"errors"
	"fmt"

	"github.com/edgesched/edgesched/examples/internal/scenariofile"
	"github.com/edgesched/edgesched/placement/scenario"
	"github.com/edgesched/edgesched/topology"
	"github.com/edgesched/edgesched/topology/graphml"
)

// An input is where scenarios come from: a file, or else the generator.
type input struct {
	fixed      *scenario.Scenario
	generate   scenario.GenerateOptions
	adjust     *scenariofile.Flags
	geographic bool
	notes      []string
}

func (in *input) scenario(seed uint64, occupancy float64) (*scenario.Scenario, error) {
	if in.fixed != nil {
		return in.fixed, nil
	}
	options := in.generate
	options.Seed, options.Occupancy = seed, occupancy
	s, err := scenario.Generate(&options)
	if err == nil {
		in.adjust.Apply(s)
	}
	return s, err
}

func (c *config) load() (in *input, err error) {
	in = &input{generate: c.generate, adjust: &c.adjust}
	switch {
	case c.scenarioFile != "":
		in.fixed, err = c.adjust.Read(c.scenarioFile)
		if errors.Is(err, scenario.ErrNoStreamFields) || errors.Is(err, scenario.ErrXML) {
			err = fmt.Errorf("%w\nto generate hosts and applications on a network's switches and links, use -network in place of -scenario", err)
		} else if err == nil {
			in.notes = in.fixed.Notes
		}
	case c.networkFile != "":
		err = scenariofile.Open(c.networkFile, func(r *bufio.Reader) error { return in.readNetwork(r, c.network) })
	}
	return in, err
}

func (in *input) readNetwork(r *bufio.Reader, options graphml.Options) error {
	if scenariofile.IsXML(r) {
		network, err := graphml.Read(r, &options)
		if err != nil {
			return err
		}
		in.generate.Network, in.notes = network.Spec, network.Notes
		in.geographic = network.Geographic
	} else {
		network, err := scenario.ReadNetwork(r, &scenario.NetworkOptions{DelayUnit: options.DelayUnit, BandwidthUnit: options.BandwidthUnit})
		if err != nil {
			return err
		}
		in.generate.Network, in.notes = network.Spec, network.Notes
		if options.DefaultDelay != 0 || options.DefaultBandwidth != 0 || options.DelayAttribute != "" || options.BandwidthAttribute != "" {
			in.notes = append(in.notes, "-default-delay, -default-bandwidth, -delay-attribute and -bandwidth-attribute are for GraphML, and were not used")
		}
	}
	top, err := topology.New(in.generate.Network)
	if err != nil {
		return err
	}
	for s := range top.Switches() {
		if !top.Connected(0, s) {
			in.notes = append(in.notes, "the network is disconnected: its parts are filled by size, and small ones stay empty")
			break
		}
	}
	return nil
}
