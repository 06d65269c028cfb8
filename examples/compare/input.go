package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"

	"github.com/edgesched/edgesched/examples/internal/placementplot"
	"github.com/edgesched/edgesched/placement/scenario"
	"github.com/edgesched/edgesched/topology"
	"github.com/edgesched/edgesched/topology/graphml"
)

// An input is where scenarios come from: a file, or else the generator.
type input struct {
	fixed    *scenario.Scenario
	generate scenario.GenerateOptions
	plane    placementplot.Plane
	notes    []string
}

func (in *input) scenario(seed uint64, occupancy float64) (*scenario.Scenario, error) {
	if in.fixed != nil {
		return in.fixed, nil
	}
	options := in.generate
	options.Seed, options.Occupancy = seed, occupancy
	return scenario.Generate(&options)
}

func (c *config) load() (*input, error) {
	in := &input{generate: c.generate}
	switch {
	case c.scenarioFile != "":
		return in, readFile(c.scenarioFile, in.readScenario)
	case c.networkFile != "":
		return in, readFile(c.networkFile, func(r *bufio.Reader) error { return in.readNetwork(r, c.network) })
	}
	in.plane = placementplot.Cells
	return in, nil
}

func (in *input) readScenario(r *bufio.Reader) (err error) {
	if isXML(r) {
		return errors.New("this is XML, not a scenario; for a GraphML network, use -network")
	}
	in.fixed, err = scenario.Read(r)
	if errors.Is(err, scenario.ErrNoStreamFields) {
		return fmt.Errorf("%w\nto generate hosts and applications on its switches and links, use -network in place of -scenario", err)
	}
	if err == nil {
		_, err = in.fixed.Problem(nil)
	}
	return err
}

func (in *input) readNetwork(r *bufio.Reader, options graphml.Options) error {
	if isXML(r) {
		network, err := graphml.Read(r, &options)
		if err != nil {
			return err
		}
		in.generate.Network, in.notes = network.Spec, network.Notes
		if network.Geographic {
			in.plane = placementplot.Degrees
		}
	} else {
		network, err := scenario.ReadNetwork(r, &scenario.NetworkOptions{DelayUnit: options.DelayUnit, BandwidthUnit: options.BandwidthUnit})
		if err != nil {
			return err
		}
		in.generate.Network, in.notes = network.Spec, network.Notes
		if options.DefaultDelay != 0 || options.DefaultBandwidth != 0 {
			in.notes = append(in.notes, "-default-delay and -default-bandwidth are for GraphML, and were not used")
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

// isXML reports whether a tag comes before any bracket of JSON. Pipes have no
// file name to tell by.
func isXML(r *bufio.Reader) bool {
	start, _ := r.Peek(r.Size()) // Reading meets any error again.
	i := bytes.IndexAny(start, "<{[")
	return i >= 0 && start[i] == '<'
}
