package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/edgesched/edgesched/examples/internal/cli"
	"github.com/edgesched/edgesched/examples/internal/scenariofile"
	"github.com/edgesched/edgesched/placement/experiment"
	"github.com/edgesched/edgesched/placement/scenario"
	"github.com/edgesched/edgesched/topology"
	"github.com/edgesched/edgesched/topology/graphml"
)

// A size is one combination of the values of -grid, -hosts and -apps. Zero is left to the generator.
type size struct {
	grid, hosts, apps int
	label             string
}

func (s size) String() string { return s.label }

// sizes returns every combination, and the name of their axis, such as "hosts × apps".
func (c *config) sizes() (all []size, axis string) {
	ofVaried := func(texts ...string) string {
		var varied []string
		for i, values := range [][]int{c.grids, c.hosts, c.apps} {
			if len(values) > 1 {
				varied = append(varied, texts[i])
			}
		}
		return strings.Join(varied, " × ")
	}
	for _, grid := range c.grids {
		for _, hosts := range c.hosts {
			for _, apps := range c.apps {
				all = append(all, size{grid, hosts, apps, ofVaried(strconv.Itoa(grid), strconv.Itoa(hosts), strconv.Itoa(apps))})
			}
		}
	}
	return all, ofVaried("grid", "hosts", "apps")
}

// load tells the experiment where its scenarios come from, and returns the first.
func (c *command) load(ctx context.Context) (first *scenario.Scenario, err error) {
	e := &c.experiment
	if c.scenarioFile != "" {
		first, err = c.adjust.Read(c.scenarioFile)
		if errors.Is(err, scenario.ErrNoStreamFields) || errors.Is(err, scenario.ErrXML) {
			err = fmt.Errorf("%w\nto generate hosts and applications on a network's switches and links, use -network in place of -scenario", err)
		} else if err == nil {
			c.note(first.Notes...)
		}
		e.Scenario = func(uint64, float64) (*scenario.Scenario, error) { return first, nil }
		return first, err
	}
	if c.networkFile != "" {
		if err := scenariofile.Open(c.networkFile, c.readNetwork); err != nil {
			return nil, err
		}
	}
	generate := func(trial scenario.GenerateOptions, at size) (*scenario.Scenario, error) {
		o := c.generate
		o.Seed, o.Occupancy, o.Grid, o.Hosts, o.Applications = trial.Seed, trial.Occupancy, at.grid, at.hosts, at.apps
		s, err := cli.Await(ctx, func() (*scenario.Scenario, error) { return scenario.Generate(&o) })
		if err == nil {
			c.adjust.Apply(s)
		}
		return s, err
	}
	sizes, axis := c.sizes()
	if len(sizes) > 1 {
		e.Axis = experiment.Over(axis, sizes, generate)
	} else {
		e.Scenario = func(seed uint64, occupancy float64) (*scenario.Scenario, error) {
			return generate(scenario.GenerateOptions{Seed: seed, Occupancy: occupancy}, sizes[0])
		}
	}
	return generate(scenario.GenerateOptions{Seed: e.Seed, Occupancy: e.Occupancies[0]}, sizes[0])
}

func (c *command) readNetwork(r *bufio.Reader) error {
	if options := c.network; scenariofile.IsXML(r) {
		network, err := graphml.Read(r, &options)
		if err != nil {
			return err
		}
		c.generate.Network, c.figures.Geographic = network.Spec, network.Geographic
		c.note(network.Notes...)
	} else {
		network, err := scenario.ReadNetwork(r, &scenario.NetworkOptions{DelayUnit: options.DelayUnit, BandwidthUnit: options.BandwidthUnit})
		if err != nil {
			return err
		}
		c.generate.Network = network.Spec
		c.note(network.Notes...)
		if options.DefaultDelay != 0 || options.DefaultBandwidth != 0 || cmp.Or(options.DelayAttribute, options.BandwidthAttribute) != "" {
			c.note("-default-delay, -default-bandwidth, -delay-attribute and -bandwidth-attribute are for GraphML, and were not used")
		}
	}
	top, err := topology.New(c.generate.Network)
	if err == nil && slices.ContainsFunc(slices.Collect(top.Switches()), func(s topology.SwitchID) bool { return !top.Connected(0, s) }) {
		c.note("the network is disconnected: its parts are filled by size, and small ones stay empty")
	}
	return err
}
