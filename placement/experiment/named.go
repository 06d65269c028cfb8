package experiment

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/online"
	"github.com/edgesched/edgesched/placement/placers"
	"github.com/edgesched/edgesched/placement/search"
	"github.com/edgesched/edgesched/placement/simulate"
	"github.com/edgesched/edgesched/placement/simulate/control"
)

// A Placer is a named placer. One without a New is ours of that name.
type Placer = placers.Named

// A Bounder is a placer that also says how good any placement can be. The table
// then gives each placer's gap to its bound.
type Bounder interface {
	// PlaceBounded is Place with a bound: no placement has fewer than its
	// violations, and none with so many draws less than its power. If proven, the
	// state is the best placement.
	PlaceBounded(ctx context.Context, s *placement.State) (bound placement.Score, proven bool, err error)
}

// A Controller is a named controller. One without a New is ours of that name: "none" moves
// nothing, "replace" is [control.Replacer], and "online" is [control.Online] with the row's own placer.
type Controller struct {
	Name string
	// New makes the controller for one play, so that may keep state. It may be called
	// from several goroutines at once.
	New func(seed uint64) simulate.Controller

	_ struct{}
}

var ourControllers = []string{"none", "replace", "online"}

// controller makes a controller for a play from a placer's placement of a problem.
func (e Experiment) controller(c Controller, problem *placement.Problem, placer Placer, seed uint64) simulate.Controller {
	switch {
	case c.New != nil:
		return c.New(seed)
	case c.Name == "replace":
		return control.Replacer{Placer: search.Placer{Seed: seed}}
	case c.Name == "online":
		return control.Online(problem, placer.Limited(seed), &online.Options{KeepSLAs: e.KeepSLAs})
	}
	return nil
}

func resolvePlacer(p *Placer) (name string, err error) {
	if p.New == nil {
		timeout := p.Timeout
		*p, err = placers.Find(p.Name)
		p.Timeout = cmp.Or(timeout, p.Timeout)
	}
	if p.Timeout < 0 {
		err = fmt.Errorf("placer %q has a negative timeout", p.Name)
	}
	return p.Name, err
}

func resolveController(c *Controller) (name string, _ error) {
	if c.New == nil {
		if c.Name = strings.ToLower(c.Name); !slices.Contains(ourControllers, c.Name) {
			return "", fmt.Errorf("unknown controller %q; choose from %s", c.Name, strings.Join(ourControllers, ", "))
		}
	}
	return c.Name, nil
}

// resolveAll replaces a list by a copy in which each item has been through resolve, and makes
// sure that each has a name that can head a row of its own.
func resolveAll[T any](kind string, items *[]T, resolve func(*T) (name string, _ error)) error {
	*items = slices.Clone(*items)
	seen := map[string]bool{}
	for i := range *items {
		name, err := resolve(&(*items)[i])
		switch {
		case err != nil:
			return err
		case name == "" || strings.ContainsFunc(name, unicode.IsControl):
			return fmt.Errorf("%s #%d has the name %q; want one line of text", kind, i+1, name)
		case seen[strings.ToLower(name)]:
			return fmt.Errorf("two %ss are named %q", kind, name)
		}
		seen[strings.ToLower(name)] = true
	}
	return nil
}
