package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/edgesched/edgesched/examples/internal/cli"
	"github.com/edgesched/edgesched/prioritize"
	"github.com/edgesched/edgesched/topology"
)

const (
	maxImages, maxSize, maxCores = 100_000, 8192, 256

	usage = `Usage: pipeline [flags]

Generates micrographs and sends them from an agent to a gateway on loopback,
once for each policy. With no flags it takes about 20 s.

`
)

// A config is what the flags ask for.
type config struct {
	images, size, cores int
	uplink              topology.BitRate
	policies            []policy
	seed                uint64
	keep                string
}

type policy struct {
	name              string
	prioritize.Policy // nil for "none", which processes nothing
}

func parseFlags(args []string, help io.Writer) (*config, error) {
	c := &config{}
	f := flag.NewFlagSet("pipeline", flag.ContinueOnError)
	f.IntVar(&c.images, "images", 200, "generate `N` images")
	f.IntVar(&c.size, "size", 768, "make each `N`×N pixels")
	f.IntVar(&c.cores, "cores", 1, "process `N` images at once")
	f.TextVar(&c.uplink, "uplink", topology.BitRate(160e6), "cap uploads at this `RATE`")
	policies := f.String("policies", "none,random,spline,adaptive", "a `LIST` from none, fifo, random, spline and adaptive")
	f.Uint64Var(&c.seed, "seed", 1, "`N` seeds the images and the policies")
	f.StringVar(&c.keep, "keep", "", "keep the images and the store in the new folder `DIR`")

	switch err := cli.Parse(f, args, usage, help); {
	case err != nil:
		return nil, err
	case f.NArg() > 0:
		return nil, fmt.Errorf("unexpected argument %q; a list has no spaces", f.Arg(0))
	case c.images < 1 || c.images > maxImages:
		return nil, fmt.Errorf("-images: want 1 to %d", maxImages)
	case c.size < 1 || c.size > maxSize:
		return nil, fmt.Errorf("-size: want 1 to %d", maxSize)
	case c.cores < 1 || c.cores > maxCores:
		return nil, fmt.Errorf("-cores: want 1 to %d; the policy none uses no core", maxCores)
	case c.uplink <= 0:
		return nil, errors.New("-uplink: want a positive rate, such as 100Mbps")
	}
	return c, c.setPolicies(*policies)
}

func (c *config) setPolicies(list string) (err error) {
	for name := range strings.SplitSeq(strings.ToLower(list), ",") {
		p := policy{name: strings.TrimSpace(name)}
		if slices.ContainsFunc(c.policies, func(q policy) bool { return q.name == p.name }) {
			return fmt.Errorf("-policies: %s is given twice", p.name)
		}
		if p.name != "none" {
			if p.Policy, err = prioritize.PolicyByName(p.name); err != nil {
				return fmt.Errorf("-policies: %w, or none", err)
			}
		}
		c.policies = append(c.policies, p)
	}
	return nil
}
