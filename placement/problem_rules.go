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
	allow    func(topology.Host) bool
	apart    *group
	claims   []dataflow.Claim
}

// A group is operators that must be apart.
type group struct {
	name    string
	members []OperatorID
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
func (c *compiler) compileRules(spec *ReplicaRules, anchor topology.SwitchID) *rules {
	p := c.p
	if spec.Pin == "" && spec.Apart == "" && len(spec.Requires) == 0 && len(spec.Resources) == 0 && spec.Allow == nil &&
		p.options.Allow == nil && p.net.ReachesAllHosts(anchor) {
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
	for _, name := range slices.Sorted(maps.Keys(spec.Resources)) {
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
	if b.labeled[fmt.Sprint(labels)] == nil {
		has := make([]bool, b.top.NumHosts())
		for h := range b.top.Hosts() {
			has[h] = missingLabel(labels, b.top.Host(h)) == ""
		}
		b.labeled[fmt.Sprint(labels)] = has
	}
	return b.labeled[fmt.Sprint(labels)]
}

// missingLabel returns the first of some labels that a host lacks, as name=value, or "".
func missingLabel(requires map[string]string, host topology.Host) string {
	for name, value := range requires {
		if has, ok := host.Labels[name]; !ok || has != value {
			return name + "=" + value
		}
	}
	return ""
}

// stock returns how much a host has of one of the problem's resources.
func (p *Problem) stock(host topology.HostID, resource int) int {
	amount := p.top.Host(host).Resources[p.resources[resource]]
	return amount
}

func (c *compiler) checkPin(it item, pin string) {
	if pin == "" {
		return
	}
	if _, known := c.p.top.FindHost(pin); !known {
		c.strand("%v: pinned to the unknown host %q", it, pin)
	}
}

func (c *compiler) checkNeeds(it item, requires map[string]string, resources map[string]int) {
	someHost := func(has func(topology.Host) bool) bool {
		for h := range c.p.top.Hosts() {
			if has(c.p.top.Host(h)) {
				return true
			}
		}
		return false
	}
	for name, value := range requires {
		if !someHost(func(h topology.Host) bool { has, ok := h.Labels[name]; return ok && has == value }) {
			c.strand("%v: it requires the label %q, which no host has", it, name+"="+value)
		}
	}
	for name, amount := range resources {
		if amount < 0 || float64(amount) > maxClaim {
			c.fault("%v: %d of the resource %q is not from 0 to %g", it, amount, name, maxClaim)
		} else if !someHost(func(h topology.Host) bool { _, ok := h.Resources[name]; return ok }) {
			c.strand("%v: it takes the resource %q, which no host has", it, name)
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
		case r.Replica < 1 || r.Replica > max(1, c.Operators[index].Replicas) && c.Operators[index].Replicas != AutoReplicas && c.parent == nil:
			c.fault("%v: there is no such replica; they are numbered from 1", it)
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
	if c.groups == nil {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(c.groups)) {
		if members, hosts := len(c.groups[name].members), c.top.NumHosts(); members > hosts {
			c.strand("the group %q keeps %d operators apart, but there are only %d hosts", name, members, hosts)
		}
	}
}

// checkPins puts the pinned operators on their hosts. In a derived problem, it marks as down
// the applications whose pins do not fit beside those before them, or that have no host left.
func (b *build) checkPins() error {
	var faults []error
	p := b.p
	s := &State{p: p, loads: load.New(p.setting)}
	for app := range p.Applications() {
		before := len(faults)
		for op := range p.Operators(app) {
			if r := p.rules[op]; r != nil && r.pinned {
				if why := s.obstacle(op, r.pin); why != nothing {
					faults = append(faults, fmt.Errorf("%s does not fit its pin: %s", p.path(op), s.describe(why, op, r.pin)))
				} else {
					s.loads.Move(int(op), r.pin, 0, 0)
				}
			} else if b.parent != nil && !p.hasHostFor(r) {
				faults = append(faults, fmt.Errorf("%s has no host left that its source reaches and that has its labels", p.path(op)))
			}
		}
		if b.parent != nil && len(faults) > before {
			p.apps[app].down, faults = faults[before], faults[:before]
			for op := range p.Operators(app) {
				s.loads.Move(int(op), nowhere, 0, 0)
			}
		}
	}
	return errors.Join(faults...)
}

// hasHostFor leaves Allow out of it: what users rule out, placers report with its causes.
func (p *Problem) hasHostFor(r *rules) bool {
	for h := range p.top.Hosts() {
		if r == nil || p.top.Connected(r.anchor, p.net.Hosts[h].At) && (r.labeled == nil || r.labeled[h]) {
			return true
		}
	}
	return false
}
