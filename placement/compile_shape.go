package placement

import (
	"slices"
	"strconv"
	"strings"
)

// A shape is an application's graph with its names checked and looked up. It knows operators and
// streams by their index in the Application, and a node is a source by its index or, after all
// sources, an operator.
type shape struct {
	nodes   map[string]int
	from    []int   // by stream: a node
	inputs  [][]int // by operator: streams
	order   []int   // the operators, each after all that are upstream of it
	feeds   []feed  // the streams that leave sources, by source and then in that order
	replies []reply
}

// A feed is one of an operator's inputs.
type feed struct{ operator, input int }

// A reply is a stream that leads to a source.
type reply struct{ stream, source int }

// operator returns the index of a declared operator.
func (a *application) operator(name string) (index int, ok bool) {
	node, known := a.nodes[name]
	return node - len(a.Sources), known && node >= len(a.Sources)
}

// findDeclared returns the declared operator that a name such as "detect" or "detect#2" refers
// to, and the number in that name, or 0. The application is nil if there is none that runs.
func (p *Problem) findDeclared(application, name string) (_ *application, index, number int) {
	id, known := p.appIDs[application]
	if !known || p.apps[id].down != nil {
		return nil, 0, 0
	}
	app := p.apps[id]
	if index, ok := app.operator(name); ok {
		return app, index, 0
	}
	if cut := strings.LastIndexByte(name, '#'); cut >= 0 {
		index, ok := app.operator(name[:cut])
		if number, err := strconv.Atoi(name[cut+1:]); ok && err == nil && number >= 1 && number <= MaxReplicas {
			return app, index, number
		}
	}
	return nil, 0, 0
}

// checkNames comes first, since every other message calls things by their names.
func (c *compiler) checkNames() {
	for i := range c.Sources {
		if c.Sources[i].Name == "" {
			c.fault("source #%d: it has no name", i+1)
		}
	}
	for i := range c.Operators {
		if c.Operators[i].Name == "" {
			c.fault("operator #%d: it has no name", i+1)
		}
	}
}

func (c *compiler) addNode(it item, node int) {
	if _, taken := c.nodes[it.name]; taken {
		c.fault("%v: the name is used twice", it)
	}
	c.nodes[it.name] = node
}

// connect looks up the ends of the streams.
func (c *compiler) connect() {
	c.from, c.inputs = make([]int, len(c.Streams)), make([][]int, len(c.Operators))
	seen, room := make(map[[2]int]bool, len(c.Streams)), make([]int, len(c.Streams))
	for i := range min(len(c.inputs), len(room)) { // Most operators have one input.
		c.inputs[i] = room[i : i : i+1]
	}
	feeds := make([]bool, len(c.Sources)+len(c.Operators)) // by node: it feeds an operator
	for i, s := range c.Streams {
		it := item{"stream", s.From, s.To}
		from, knownFrom := c.nodes[s.From]
		if !knownFrom {
			c.fault("%v: unknown source or operator %q", it, s.From)
		}
		to, known := c.nodes[s.To]
		switch {
		case known && to >= len(c.Sources):
			c.inputs[to-len(c.Sources)], feeds[from] = append(c.inputs[to-len(c.Sources)], i), feeds[from] || knownFrom
		case known && from >= len(c.Sources):
			c.replies = append(c.replies, reply{i, to})
		default:
			c.fault("%v: unknown operator %q", it, s.To)
			feeds[from] = feeds[from] || knownFrom
		}
		if seen[[2]int{from, to}] && knownFrom && known {
			c.fault("%v: it is given twice", it)
		}
		seen[[2]int{from, to}], c.from[i] = knownFrom && known, from
		c.checkStream(i)
	}
	for _, s := range c.Sources {
		if !feeds[c.nodes[s.Name]] {
			c.fault("source %q: it feeds no operator", s.Name)
		}
	}
	for i := range c.Operators {
		op := &c.Operators[i]
		index, _ := c.operator(op.Name)
		if len(c.inputs[index]) == 0 {
			c.fault("operator %q: no stream feeds it", op.Name)
		}
		if op.SLA != 0 && feeds[len(c.Sources)+index] {
			c.fault("operator %q: it has an SLA, but it is no sink, since it feeds another operator", op.Name)
		}
	}
}

// sortUpstreamFirst orders the nodes of a graph, each after those that it visits, or returns a cycle of visits.
func sortUpstreamFirst(nodes int, upstream func(node int, visit func(int))) (order, cycle []int) {
	const unvisited, open, done = 0, 1, 2
	status, trail := make([]uint8, nodes), make([]int, 0, nodes)
	order = make([]int, 0, nodes)
	var visit func(node int)
	visit = func(node int) {
		switch {
		case status[node] == open && cycle == nil:
			cycle = append(slices.Clone(trail[slices.Index(trail, node):]), node)
		case status[node] == unvisited:
			status[node], trail = open, append(trail, node)
			upstream(node, visit)
			status[node], trail, order = done, trail[:len(trail)-1], append(order, node)
		}
	}
	for node := range nodes {
		visit(node)
	}
	return order, cycle
}

// sort orders the operators, or finds a cycle.
func (c *compiler) sort() {
	order, cycle := sortUpstreamFirst(len(c.Operators), func(op int, visit func(int)) {
		for _, stream := range c.inputs[op] {
			if upstream := c.from[stream] - len(c.Sources); upstream >= 0 {
				visit(upstream)
			}
		}
	})
	if c.order = order; cycle != nil {
		var names []string
		for _, op := range slices.Backward(cycle) {
			names = append(names, c.Operators[op].Name)
		}
		c.fault("its streams form a cycle: %s", strings.Join(names, " → "))
	}
	for _, op := range c.order {
		for input, stream := range c.inputs[op] {
			if c.from[stream] < len(c.Sources) {
				c.feeds = append(c.feeds, feed{op, input})
			}
		}
	}
	source := func(f feed) int { return c.from[c.inputs[f.operator][f.input]] }
	slices.SortStableFunc(c.feeds, func(a, b feed) int { return source(a) - source(b) })
}
