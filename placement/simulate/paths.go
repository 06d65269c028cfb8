package simulate

import (
	"cmp"
	"slices"
	"time"

	"github.com/edgesched/edgesched/placement"
)

// maxPaths is the most paths of an application that are measured apart.
const maxPaths = 1000

// A path leads from a source through a sink, or back to a source.
type path struct {
	names      []string
	sla        time.Duration
	percentile float64
	pooled     bool // it stands for all that have its end
	silent     bool // its source has a rate of 0
}

// A numbering gives each path a number, which is the sum of its turns: at a fork, a turn skips
// the paths of the earlier branches (Ball and Larus, "Efficient Path Profiling"). If there are
// too many, a path has the number of its end.
type numbering struct {
	app    *placement.Application
	next   map[string][]string // by source or declared operator: the operators that it feeds, and then the sources that it answers
	onward map[string]int      // by declared operator: the paths from it
	ends   map[[2]string]int   // by sink, or by operator and the source that it answers: its number, if paths are pooled
	paths  []path              // by number
}

func numberPaths(p *placement.Problem, id placement.ApplicationID, app *placement.Application) numbering {
	n := numbering{app: app, next: map[string][]string{}, onward: map[string]int{}}
	note := func(from string, s placement.StreamInfo) {
		if s.Reply {
			n.next[from] = append(n.next[from], s.Receiver)
		} else if to := p.Operator(s.To); to.Replica == 0 {
			n.next[from] = append(n.next[from], to.Declared)
		}
	}
	var operators []string
	for op := range p.Operators(id) {
		if info := p.Operator(op); info.Replica == 0 {
			operators = append(operators, info.Declared)
			for s := range outputsAndReplies(p, op) {
				note(info.Declared, s)
			}
		}
	}
	for s := range p.Sources(id) {
		note(s.Sender, s)
	}
	for _, op := range slices.Backward(operators) {
		n.onward[op] = min(max(n.pathsFrom(op), 1), maxPaths+1)
	}
	paths := 0
	for _, source := range app.Sources {
		paths += n.pathsFrom(source.Name)
	}
	if paths > maxPaths {
		n.pool(operators)
		return n
	}
	for _, source := range app.Sources {
		first := len(n.paths)
		n.follow([]string{source.Name})
		for i := first; i < len(n.paths); i++ {
			n.paths[i].silent = source.MeanRate() == 0
		}
	}
	return n
}

func outputsAndReplies(p *placement.Problem, op placement.OperatorID) func(func(placement.StreamInfo) bool) {
	return slices.Values(slices.AppendSeq(slices.Collect(p.Outputs(op)), p.Replies(op)))
}

func (n *numbering) pathsFrom(name string) (paths int) {
	for _, next := range n.next[name] {
		paths += cmp.Or(n.onward[next], 1) // A reply is one path.
	}
	return paths
}

// follow adds, in the order of their numbers, the paths that begin with a trail.
func (n *numbering) follow(trail []string) {
	last := trail[len(trail)-1]
	if n.next[last] == nil {
		n.add(last, trail...)
	}
	for _, next := range n.next[last] {
		if n.onward[next] > 0 {
			n.follow(append(trail, next))
		} else {
			n.add(last, append(trail, next)...)
		}
	}
}

func (n *numbering) pool(operators []string) {
	n.ends = map[[2]string]int{}
	for _, op := range slices.Backward(operators) {
		if n.next[op] == nil {
			n.ends[[2]string{op}] = len(n.paths)
			n.add(op, op)
		}
		for _, next := range n.next[op] {
			if n.onward[next] == 0 {
				n.ends[[2]string{op, next}] = len(n.paths)
				n.add(op, op, next)
			}
		}
	}
	n.onward = nil
}

// add gives the next number to a path, whose last operator may have an SLA of its own.
func (n *numbering) add(last string, names ...string) {
	op := &n.app.Operators[slices.IndexFunc(n.app.Operators, func(op placement.Operator) bool { return op.Name == last })]
	n.paths = append(n.paths, path{
		names: slices.Clone(names), sla: cmp.Or(op.SLA, n.app.SLA), percentile: cmp.Or(op.Percentile, n.app.Percentile), pooled: n.ends != nil,
	})
}
