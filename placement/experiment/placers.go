package experiment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/placers"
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

// resolve checks the placers, and finds those that are only named.
func resolve(given []Placer) (resolved []Placer, _ error) {
	if len(given) == 0 {
		return nil, errors.New("an experiment needs a placer")
	}
	if err := checkNames("placer", each(given, func(p Placer) string { return p.Name })); err != nil {
		return nil, err
	}
	for _, p := range given {
		switch {
		case p.Timeout < 0:
			return nil, fmt.Errorf("placer %q has a negative timeout", p.Name)
		case p.New == nil:
			found, err := placers.Find(p.Name)
			if err != nil {
				return nil, fmt.Errorf("%w, or set its New", err)
			}
			p.Name, p.New, p.Timeout = found.Name, found.New, cmp.Or(p.Timeout, found.Timeout)
		}
		resolved = append(resolved, p)
	}
	return resolved, nil
}

// checkNames makes sure that each name can head a row of its own.
func checkNames(kind string, names []string) error {
	for i, name := range names {
		if name == "" || strings.ContainsFunc(name, unicode.IsControl) {
			return fmt.Errorf("%s #%d has the name %q; want one line of text", kind, i+1, name)
		}
		if slices.ContainsFunc(names[:i], func(earlier string) bool { return strings.EqualFold(earlier, name) }) {
			return fmt.Errorf("two %ss are named %q", kind, name)
		}
	}
	return nil
}
