package placement

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/edgesched/edgesched/placement/internal/dataflow"
	"github.com/edgesched/edgesched/placement/internal/load"
	"github.com/edgesched/edgesched/topology"
)

// rules are all but CPU and memory that may keep an operator off a host.
type rules struct {
	application, operator string // by its declared name
	anchor                topology.SwitchID

	pinned   bool
	pin      topology.HostID
	requires map[string]string
	labeled  []bool // by host: it has those labels; nil if there are none
	runsOn   []bool // by class of host; nil unless it needs an accelerator
	allow    func(topology.Host) bool
	apart    *group
	claims   []dataflow.Claim
}

// A group is operators that must be apart.
type group struct {
	name    string
	members []int // as indices in their application
}

// forbid returns the first rule against a host that does not depend on other operators.
func (r *rules) forbid(p *Problem, h topology.HostID) obstacle {
	switch {
	case r.pinned && r.pin != h:
		return pinnedElsewhere
	case !p.top.Connected(r.anchor, p.net.Hosts[h].At):
		return unreachable
	case r.labeled != nil && !r.labeled[h]:
		return unlabeled
	case r.runsOn != nil && !r.runsOn[p.net.Hosts[h].Class]:
		return noAccelerator
	case r.allow != nil && !r.allow(p.top.Host(h)), p.options.Allow != nil && !p.options.Allow(r.application, r.operator, p.top.Host(h)):
		return ruledOut
	}
	return nothing
}

// ownRules returns the rules of those of an operator's replicas that have none of their own.
func (op *Operator) ownRules() ReplicaRules {
	return ReplicaRules{Operator: op.Name, Pin: op.Pin, Requires: op.Requires, Resources: op.Resources, Apart: op.Apart}
}

// compileRules returns nil for an operator that may run wherever there is room.
func (c *compiler) compileRules(op *Operator, spec *ReplicaRules, anchor topology.SwitchID) *rules {
	p := c.p
	if spec.Pin == "" && spec.Apart == "" && len(spec.Requires) == 0 && len(spec.Resources) == 0 && spec.Allow == nil &&
		op.Accelerator == "" && op.Shared == "" && p.options.Allow == nil && p.net.ReachesAllHosts(anchor) {
		return nil
	}
	r := &rules{application: c.Name, operator: spec.Operator, anchor: anchor, requires: spec.Requires, allow: spec.Allow}
	r.pin, r.pinned = p.top.FindHost(spec.Pin)
	if r.pinned && !p.top.Connected(anchor, p.top.SwitchOf(r.pin)) {
		c.strand("operator %q: pinned to host %q, which cannot be reached from its source at switch %q", spec.Operator, spec.Pin, p.top.Switch(anchor).Name)
	}
	if len(spec.Requires) > 0 {
		r.labeled = c.hostsWith(spec.Requires)
	}
	for i := 0; op.Accelerator != "" && i < len(p.net.Classes); i++ {
		_, runs := op.effortOn(p.net.Classes[i], Setting{}, 0)
		r.runsOn = append(r.runsOn, runs)
	}
	for _, name := range sortedKeys(spec.Resources) {
		if amount := spec.Resources[name]; amount > 0 {
			if !slices.Contains(p.resources, name) {
				p.resources = append(p.resources, name)
			}
			r.claims = append(r.claims, dataflow.Claim{Resource: slices.Index(p.resources, name), Amount: amount})
		}
	}
	if spec.Apart != "" {
		if c.groups == nil {
			c.groups = map[string]*group{}
		}
		if c.groups[spec.Apart] == nil {
			c.groups[spec.Apart] = &group{name: spec.Apart}
		}
		r.apart = c.groups[spec.Apart]
	}
	return r
}

// hostsWith returns, by host, whether it has some labels.
func (b *build) hostsWith(labels map[string]string) []bool {
	key := fmt.Sprintf("%q", labels)
	if b.labeled == nil {
		b.labeled = map[string][]bool{}
	}
	if b.labeled[key] == nil {
		b.labeled[key] = make([]bool, b.top.NumHosts())
		for h := range b.top.Hosts() {
			b.labeled[key][h] = missingLabel(labels, b.top.Host(h)) == ""
		}
	}
	return b.labeled[key]
}

// missingLabel returns the first of some labels that a host lacks, as name=value, or "".
func missingLabel(requires map[string]string, host topology.Host) (first string) {
	for name, value := range requires {
		if has, ok := host.Labels[name]; (!ok || has != value) && (first == "" || name+"="+value < first) {
			first = name + "=" + value
		}
	}
	return first
}

func (c *compiler) checkPin(it item, pin string) {
	if _, known := c.top.FindHost(pin); pin != "" && !known {
		c.need(func(h topology.Host) bool { return h.Name == pin }, "%v: pinned to the unknown host %q", it, pin)
	}
}

func (c *compiler) checkNeeds(it item, requires map[string]string, resources map[string]int) {
	for _, name := range sortedKeys(requires) {
		c.need(func(h topology.Host) bool { has, ok := h.Labels[name]; return ok && has == requires[name] },
			"%v: it requires the label %q, which no host has", it, name+"="+requires[name])
	}
	for _, name := range sortedKeys(resources) {
		if amount := resources[name]; amount < 0 || float64(amount) > maxClaim {
			c.fault("%v: %d of the resource %q is not from 0 to %g", it, amount, name, maxClaim)
		} else {
			c.need(func(h topology.Host) bool { _, ok := h.Resources[name]; return ok }, "%v: it takes the resource %q, which no host has", it, name)
		}
	}
}

// A replicaKey is a declared operator's index and a replica's, both from 0.
type replicaKey struct{ operator, replica int }

func (c *compiler) checkReplicaRules() {
	if len(c.ReplicaRules) > 0 {
		c.singled = make(map[replicaKey]*ReplicaRules, len(c.ReplicaRules))
	}
	for i := range c.ReplicaRules {
		r := &c.ReplicaRules[i]
		it := item{kind: fmt.Sprintf("the rules for replica %d of", r.Replica), name: r.Operator}
		index, known := c.operator(r.Operator)
		key := replicaKey{index, r.Replica - 1}
		switch {
		case !known:
			c.fault("%v: there is no such operator", it)
		// A derived problem may have fewer replicas than the rules were made for.
		case r.Replica < 1 || r.Replica > max(1, c.Operators[index].Replicas) && !c.Operators[index].isOpen() && c.parent == nil:
			c.fault("%v: there is no such replica; they are numbered from 1", it)
		case c.Operators[index].Shared != "" && (r.Absent || !maps.Equal(r.Resources, c.Operators[index].Resources)):
			c.fault("%v: a shared operator's replicas are there for all who share it, with the same resources", it)
		case c.singled[key] != nil:
			c.fault("%v: they are given twice", it)
		}
		c.singled[key] = r
		c.checkPin(it, r.Pin)
		c.checkNeeds(it, r.Requires, r.Resources)
	}
}

// checkGroups comes once the application's operators have been made.
func (c *compiler) checkGroups() {
	if c.groups == nil || c.parent != nil { // Once hosts have failed, the replicas that are left may still do.
		return
	}
	for _, name := range slices.Sorted(maps.Keys(c.groups)) {
		if members, hosts := len(c.groups[name].members), c.top.NumHosts(); members > hosts {
			c.fault("the group %q keeps %d operators apart, but there are only %d hosts", name, members, hosts)
		}
	}
}

// checkPins puts the pinned operators on their hosts. In a derived problem it adds to down the
// applications whose pins do not fit beside those before them, and reports whether it had to.
func (b *build) checkPins(down []error) (settled bool, _ error) {
	var faults []error
	p, settled := b.p, true
	var s *State
	for id, app := range p.apps {
		before, first := len(faults), p.graph.Apps[id].First
		for i, r := range app.rules {
			if r == nil || !r.pinned || b.excerpt {
				continue
			}
			if s == nil {
				s = &State{p: p, loads: load.New(p.terms)}
			}
			op := OperatorID(first + i)
			if why := s.obstacle(op, r.pin); why != nothing {
				faults = append(faults, fmt.Errorf("%s does not fit its pin: %s", p.path(op), s.describe(why, op, r.pin)))
			} else if s.loads.HostOf[op] == nowhere {
				s.moveLoad(op, r.pin, 0, 0)
			}
		}
		if b.parent != nil && len(faults) > before {
			down[id], faults, settled = faults[before], faults[:before], false
			for op := range p.Operators(ApplicationID(id)) {
				s.moveLoad(op, nowhere, 0, 0)
			}
		}
	}
	return settled, errors.Join(faults...)
}

// checkHostsLeft leaves Allow out of it: what users rule out, placers report with its causes.
func (c *compiler) checkHostsLeft() {
	for i := range c.ReplicaRules {
		own := &c.ReplicaRules[i]
		index, _ := c.operator(own.Operator)
		c.compileRules(&c.Operators[index], own, c.rates[len(c.Sources)+index].Anchor) // Its pin may be cut off.
	}
	for _, index := range c.order {
		n := &c.rates[len(c.Sources)+index]
		if c.singled[replicaKey{index, 0}] == nil && !c.hasHostFor(n.rules) {
			c.down = fmt.Errorf("%s/%s has no host left that its source reaches and that has its labels and accelerator", c.Name, n.Name)
			return
		}
	}
}

func (b *build) hasHostFor(r *rules) bool {
	for id := range b.p.net.Hosts {
		h := &b.p.net.Hosts[id]
		if r == nil || r.pinned || b.top.Connected(r.anchor, h.At) && (r.labeled == nil || r.labeled[id]) && (r.runsOn == nil || r.runsOn[h.Class]) {
			return true
		}
	}
	return false
}
