package layout

import (
	"slices"

	"gonum.org/v1/gonum/spatial/r2"

	"github.com/edgesched/edgesched/topology"
)

// tree lays out a breadth-first tree of each connected part, from the root or else its
// best-linked switch, in linear time. X is a switch's depth. Y runs from 0 to rows: each leaf
// has a row to itself, and each parent lies midway along those of its leaves.
func tree(network topology.Spec, root string) (at map[string]r2.Vec, rows float64) {
	neighbors := map[string][]string{}
	for _, l := range network.Links {
		neighbors[l.From], neighbors[l.To] = append(neighbors[l.From], l.To), append(neighbors[l.To], l.From)
	}
	switches := slices.Clone(network.Switches)
	slices.SortStableFunc(switches, func(a, b topology.Switch) int { return len(neighbors[b.Name]) - len(neighbors[a.Name]) })

	// The parts hang from one root, named "", which is not drawn.
	children, seen, order := map[string][]string{}, map[string]bool{}, []string{""}
	adopt := func(parent, child string) {
		if !seen[child] {
			seen[child], children[parent], order = true, append(children[parent], child), append(order, child)
		}
	}
	if i := slices.IndexFunc(switches, func(s topology.Switch) bool { return s.Name == root }); i > 0 {
		switches[0], switches[i] = switches[i], switches[0]
	}
	next := 1
	for _, s := range switches {
		for adopt("", s.Name); next < len(order); next++ {
			for _, neighbor := range neighbors[order[next]] {
				adopt(order[next], neighbor)
			}
		}
	}
	leaves := map[string]float64{}
	for _, name := range slices.Backward(order) {
		for _, child := range children[name] {
			leaves[name] += leaves[child]
		}
		leaves[name] = max(leaves[name], 1)
	}

	corners := map[string]r2.Vec{"": {}} // the depth and the first row of each subtree
	if len(children[""]) == 1 {
		corners[""] = r2.Vec{X: -1} // so that the one part's root has depth 0
	}
	at = make(map[string]r2.Vec, len(switches))
	for _, name := range order {
		corner := corners[name]
		if name != "" {
			at[name] = r2.Vec{X: corner.X, Y: corner.Y + leaves[name]/2}
		}
		for _, child := range children[name] {
			corners[child] = r2.Vec{X: corner.X + 1, Y: corner.Y}
			corner.Y += leaves[child]
		}
	}
	return at, leaves[""]
}
