package search

import (
	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/topology"
)

// moved returns 1 if an operator on that host counts as a move, else 0.
func (j *job) moved(op placement.OperatorID, host topology.HostID) int {
	if j.home != nil && j.home[op] != nowhere && j.home[op] != host {
		return 1
	}
	return 0
}

// grade grades a complete state from scratch.
func (j *job) grade(s *placement.State) grade {
	g := grade{Score: s.Score()}
	for h := range j.top.Hosts() {
		if s.Load(h).Overloaded {
			g.overload += max(1e-9, j.excess(loadOn(s, h), j.hosts[h].capacity))
		}
	}
	for op := range j.home {
		host, _ := s.Host(placement.OperatorID(op))
		g.moves += j.moved(placement.OperatorID(op), host)
	}
	return g
}

// A solution is a complete state, valid or not, and its grade.
type solution struct {
	state *placement.State
	grade grade
}

func (j *job) solution(s *placement.State) *solution {
	found := &solution{s, j.grade(s)}
	if j.admits(found.grade) {
		j.fewestViolations.Store(min(j.fewestViolations.Load(), int64(found.grade.Violations)))
		if j.curve != nil {
			j.curve.offer(found)
		}
	}
	return found
}

// betterOf prefers a on a tie. Either may be nil.
func (j *job) betterOf(a, b *solution) *solution {
	if a == nil || b != nil && j.better(b.grade, a.grade) {
		return b
	}
	return a
}
