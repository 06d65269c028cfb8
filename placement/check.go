package placement

import (
	"errors"
	"fmt"
	"strings"
)

// Check reports everything that keeps the state from being a placement. It is
// Equation 10, every operator is on exactly one host, together with the rules
// of [State.Fits]. If, of 104 operators, only cam/detect has no host, the error
// is "cam/detect is not placed".
func (s *State) Check() error {
	var faults []error
	p := s.p
	for i, host := range s.hostOf {
		op := OperatorID(i)
		if host == nowhere {
			faults = append(faults, fmt.Errorf("%s is not placed", p.path(op)))
		} else if why := p.forbids(op, host); why != nothing {
			faults = append(faults, fmt.Errorf("%s is misplaced: %s", p.path(op), p.describe(why, op, host, nil)))
		}
	}
	for host := range p.top.Hosts() {
		l, h := &s.loads[host], &p.hosts[host]
		if l.cpu > h.cpuLimit {
			faults = append(faults, fmt.Errorf("host %s is over capacity: %.10g of %.10g MIPS", p.top.Host(host).Name, l.cpu.mips(), h.cpu))
		}
		if l.memory > h.memoryLimit {
			faults = append(faults, fmt.Errorf("host %s is over capacity: %v of %v of memory", p.top.Host(host).Name, l.memory, h.memoryLimit))
		}
	}
	return errors.Join(faults...)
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

	nearest string
}

func (e *FitError) Error() string {
	var causes []string
	fitting := e.Hosts
	for _, c := range []struct {
		hosts int
		cause string
	}{{e.CPU, "cpu"}, {e.Memory, "memory"}, {e.Unreachable, "unreachable"}, {e.Forbidden, "forbidden"}} {
		if c.hosts > 0 {
			causes = append(causes, fmt.Sprint(c.hosts, " ", c.cause))
			fitting -= c.hosts
		}
	}
	text := fmt.Sprintf("%s/%s fits %d of %d hosts", e.Application, e.Operator, fitting, e.Hosts)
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
	p, o := s.p, &s.p.operators[op]
	e := &FitError{Application: p.apps[o.Application].name, Operator: o.Name, Hosts: len(p.hosts)}
	nearest := -1.0
	for host := range p.top.Hosts() {
		others := s.othersOn(host, op)
		why, room := p.obstacle(op, host, &others), -1.0 // room is the fraction of the demand that is free
		switch why {
		case unreachable:
			e.Unreachable++
		case pinnedElsewhere, ruledOut:
			e.Forbidden++
		case shortOfCPU:
			e.CPU++
			room = float64(p.hosts[host].cpuLimit-others.cpu) / float64(o.ticks)
		case shortOfMemory:
			e.Memory++
			room = float64(p.hosts[host].memoryLimit-others.memory) / float64(o.Memory)
		}
		if room > nearest {
			nearest, e.nearest = room, p.describe(why, op, host, &others)
		}
	}
	return e
}
