package placement

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/edgesched/edgesched/placement/internal/nano"
	"github.com/edgesched/edgesched/topology"
)

// Check reports everything that keeps the state from being a placement. It is
// Equation 10, every operator is on exactly one host, together with the rules
// of [State.Fits]. If, of 104 operators, only cam/detect has no host, the error
// is "cam/detect is not placed".
func (s *State) Check() error {
	var faults []error
	s, p, when := s.atMargin, s.p, s.p.whenRaised()
	for i, host := range s.loads.HostOf {
		op := OperatorID(i)
		if host == nowhere {
			faults = append(faults, fmt.Errorf("%s is not placed", p.path(op)))
		} else if why := s.obstacle(op, host); why != nothing && why < shortOfCPU {
			faults = append(faults, fmt.Errorf("%s is misplaced: %s", p.path(op), s.describe(why, op, host)))
		}
	}
	for i := range p.net.Hosts {
		for h := range p.net.Hosts[i].Processors {
			l := s.loads.On(h)
			if l.CPU > h.CPULimit {
				faults = append(faults, fmt.Errorf("host %s is over capacity%s: %.10g of %.10g MIPS", h.Name, when, mips(l.CPU), h.CPU))
			}
			if l.Memory > h.MemoryLimit {
				faults = append(faults, fmt.Errorf("host %s is over capacity%s: %v of %v of memory", h.Name, when, l.Memory, h.MemoryLimit))
			}
		}
	}
	return errors.Join(faults...)
}

// whenRaised returns what a message on capacity must add for its figures to make sense.
func (p *Problem) whenRaised() string {
	if p.raised != nil {
		return " with the margin"
	}
	return ""
}

// describe puts an obstacle into words that start with the host's name.
func (s *State) describe(why obstacle, id OperatorID, h topology.HostID) string {
	p, op, host := s.p, s.p.graph.Operators[id], s.p.top.Host(h)
	on, cpu, memory := s.loads.With(int(id), h)
	switch why {
	case pinnedElsewhere:
		if !p.rulesOf(id).pinned {
			return host.Name + " is not where an operator that is shared with it is pinned"
		}
		return fmt.Sprintf("%s is not %s, to which it is pinned", host.Name, p.top.Host(p.rulesOf(id).pin).Name)
	case unreachable:
		return fmt.Sprintf("%s cannot be reached from its source", host.Name)
	case ruledOut:
		if allow := p.rulesOf(id).allow; allow != nil && !allow(host) {
			return fmt.Sprintf("%s is ruled out by the replica's Allow", host.Name)
		}
		return fmt.Sprintf("%s is ruled out by Options.Allow", host.Name)
	case unlabeled:
		return fmt.Sprintf("%s lacks %s", host.Name, missingLabel(p.rulesOf(id).requires, host))
	case noAccelerator:
		return fmt.Sprintf("%s lacks %s", host.Name, p.acceleratorOf(id))
	case shortOfResource:
		c := *s.loads.Scarce(int(id), h)
		return fmt.Sprintf("%s has %d of %d %s", host.Name, max(0, s.loads.Spare(int(id), h, c)), c.Amount, p.resources[c.Resource])
	case notApart:
		return fmt.Sprintf("%s holds another of %q", host.Name, p.groupOf(id))
	case shortOfCPU:
		effort, _ := op.On(&p.net.Hosts[h])
		demand := effort.Demand(on)
		return fmt.Sprintf("%s has %.10g of %.10g MIPS", on.Name, mips(max(0, nano.Of(on.CPU)-cpu+demand)), mips(demand))
	default:
		return fmt.Sprintf("%s has %v of %v of memory", on.Name, max(0, on.MemoryLimit-memory+op.Memory), op.Memory)
	}
}

// groupOf names the group of an operator that must be apart, in its own application or in one that shares it.
func (p *Problem) groupOf(op OperatorID) string {
	for sharer := range p.sharers(op) {
		if group := p.rulesOf(sharer).apart; group != nil {
			return group.name
		}
	}
	return ""
}

// acceleratorOf returns words such as "the accelerator t4" for an operator that needs one.
func (p *Problem) acceleratorOf(op OperatorID) string {
	app := p.apps[p.graph.AppOf[op]]
	index, _ := app.operator(p.graph.Operators[op].Declared)
	return "the accelerator " + app.Operators[index].Accelerator
}

// A FitError says that a placer found no host for an operator. Each host is
// counted under the first cause that applies.
type FitError struct {
	Application, Operator string

	Hosts       int // all hosts
	Unreachable int // those that its sources do not reach
	Forbidden   int // those that a pin or [Options.Allow] rules out
	CPU         int // those short of CPU
	Memory      int // those short of memory
	Labels      int // those without a label that it requires
	Resources   int // those short of a resource, or without its accelerator
	Apart       int // those that hold another of its group

	needs, nearest string // in words: the last three counts, and the host that comes nearest
	when           string // " with the margin", if there is one
}

func (e *FitError) Error() string {
	var causes []string
	fitting := e.Hosts - e.Labels - e.Resources - e.Apart
	if e.needs != "" {
		causes = append(causes, e.needs)
	}
	for _, c := range []struct {
		hosts int
		cause string
	}{{e.CPU, "cpu"}, {e.Memory, "memory"}, {e.Unreachable, "unreachable"}, {e.Forbidden, "forbidden"}} {
		if c.hosts > 0 {
			causes = append(causes, fmt.Sprint(c.hosts, " ", c.cause))
			fitting -= c.hosts
		}
	}
	text := fmt.Sprintf("%s/%s fits %d of %d hosts%s", e.Application, e.Operator, fitting, e.Hosts, e.when)
	if causes != nil {
		text += ": " + strings.Join(causes, ", ")
	}
	if e.nearest != "" {
		text += "; nearest " + e.nearest
	}
	return text
}

// NoFit returns the [*FitError] that a placer gives when it has no host for an
// operator. The message names the host that comes nearest to having room.
func (s *State) NoFit(op OperatorID) error {
	when := s.p.whenRaised()
	s = s.atMargin
	p, o := s.p, s.p.graph.Operators[op]
	e := &FitError{Application: p.graph.SlotOf(int(op)).Name, Operator: o.Name, Hosts: len(p.net.Hosts), when: when}
	nearest, lacking := -1.0, map[string]int{}
	for host := range p.top.Hosts() {
		h, cpu, memory := s.loads.With(int(op), host)
		why, room := s.obstacle(op, host), -1.0 // room is the fraction of the demand that is free
		switch why {
		case unreachable:
			e.Unreachable++
		case pinnedElsewhere, ruledOut:
			e.Forbidden++
		case unlabeled:
			e.Labels++
			lacking[missingLabel(p.rulesOf(op).requires, p.top.Host(host))]++
		case noAccelerator:
			e.Resources++
			lacking[p.acceleratorOf(op)]++
		case shortOfResource:
			e.Resources++
			lacking[p.resources[s.loads.Scarce(int(op), host).Resource]]++
		case notApart:
			e.Apart++
		case shortOfCPU:
			e.CPU++
			effort, _ := o.On(&p.net.Hosts[host])
			room = 1 - float64(cpu-h.CPULimit)/float64(effort.Demand(h))
		case shortOfMemory:
			e.Memory++
			room = 1 - float64(memory-h.MemoryLimit)/float64(o.Memory)
		}
		if room > nearest {
			nearest, e.nearest = room, s.describe(why, op, host)
		}
	}
	var needs []string
	for _, what := range slices.Sorted(maps.Keys(lacking)) {
		needs = append(needs, fmt.Sprint(lacking[what], " lack ", what))
	}
	if e.Apart > 0 {
		needs = append(needs, fmt.Sprintf("%d hold another of %q", e.Apart, p.groupOf(op)))
	}
	e.needs = strings.Join(needs, ", ")
	return e
}
