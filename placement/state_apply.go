package placement

import (
	"errors"
	"maps"
	"slices"

	"github.com/edgesched/edgesched/topology"
)

// Apply changes the state's problem, as [Problem.Apply] does, or else nothing. Operators keep
// their hosts where those are still there and allowed, whether they fit or not, and pins win.
//
// Applications keep their IDs: one that is removed leaves a vacancy, which [Problem.Applications]
// skips and the next new one fills. Operators may get other IDs.
//
// A change to one application takes time in proportion to that application alone, unless it
// shares an operator, or the last problem has been handed out by [State.Problem] or [State.Clone].
func (s *State) Apply(changes ...Change) error {
	if s.loads.InTrial() {
		return errors.New("a state's problem cannot be changed within Try")
	}
	d := s.p.newDraft()
	d.Apply(changes...)
	if done, err := s.applyInPlace(d); done || err != nil {
		return err
	}
	p, err := d.build(true)
	if err != nil {
		return err
	}
	next := s.carriedTo(p)
	for id := range s.corrections {
		if s.p.apps[id].Name != p.apps[id].Name {
			s.corrections[id] = correction{}
		}
	}
	s.p, s.loads, s.traffic = p, next.loads, next.traffic
	s.connect()
	if next.atMargin != next {
		s.atMargin = next.atMargin
	}
	return nil
}

// carriedTo returns the state's placement in a changed problem.
func (s *State) carriedTo(p *Problem) *State {
	next := NewState(p)
	for id, app := range p.apps {
		if old, stays := s.p.appIDs[app.Name]; stays {
			next.putBack(ApplicationID(id), s.homes(old))
		}
	}
	return next
}

// A home is where a replica has run.
type home struct {
	operator string
	replica  int
	host     string
}

func (s *State) homes(app ApplicationID) (homes []home) {
	for op := range s.p.Operators(app) {
		if o, host := s.p.graph.Operators[op], s.loads.HostOf[op]; host != nowhere {
			homes = append(homes, home{o.Declared, o.Replica, s.p.net.Hosts[host].Name})
		}
	}
	return homes
}

func (s *State) putBack(id ApplicationID, homes []home) {
	app, first := s.p.apps[id], s.p.graph.Apps[id].First
	for _, h := range homes {
		index, stays := app.operator(h.operator)
		if !stays || app.down != nil || h.replica >= app.replicas[index].end-app.replicas[index].first {
			continue
		}
		op := OperatorID(first + app.replicas[index].first + h.replica)
		if host, up := s.p.top.FindHost(h.host); up && s.loads.HostOf[op] == nowhere && s.p.Allows(op, host) {
			s.record(op, host)
		}
	}
}

// applyInPlace puts the applications that a draft has touched into the state's own tables, and
// reports whether it could. It cannot where they bear on the others.
func (s *State) applyInPlace(d *Draft) (done bool, _ error) {
	p := s.p
	if d.faults != nil || d.whole || d.network != nil || p.graph.Sharers != nil || p.down > 0 {
		return false, nil
	}
	b := blueprint{top: p.top, failures: p.failures, options: p.options, parent: p, excerpt: true}
	for i := range d.Applications {
		b.entries = append(b.entries, d.entry(&d.Applications[i]))
	}
	touched, err := b.build()
	if err != nil {
		return false, err
	}
	most := demand{p.Raised().demand.cpu + touched.Raised().demand.cpu, p.Raised().demand.memory + touched.Raised().demand.memory}
	if touched.graph.Sharers != nil || len(touched.resources) > len(p.resources) || most.pastLimit() || p.graph.Streams+touched.graph.Streams > maxStreams {
		return false, nil
	}
	s.ownProblem()
	for _, name := range d.removed {
		if id, known := s.p.appIDs[name]; known {
			s.replace(id, vacancy, vacancy)
		}
	}
	for i, app := range touched.apps {
		id, known := s.p.appIDs[app.Name]
		if !known {
			id = s.vacantID()
		}
		s.replace(id, app, touched.Raised().apps[i])
	}
	return true, nil
}

// ownProblem gives the state a problem that nobody else has, and that it may therefore change.
func (s *State) ownProblem() {
	if s.p.private.Load() {
		return
	}
	own := func(p *Problem) *Problem {
		c := &Problem{contents: p.contents}
		c.apps, c.graph, c.sharesIDs = slices.Clone(p.apps), p.graph.Clone(), true
		return c
	}
	s.p = own(s.p)
	if s.atMargin != s {
		s.p.raised = own(s.p.raised)
		s.atMargin.p = s.p.raised
	}
	s.p.private.Store(true)
}

// levels returns the state and, if there is a margin, its twin at the raised load.
func (s *State) levels() []*State { return slices.Compact([]*State{s, s.atMargin}) }

func (s *State) vacantID() ApplicationID {
	if id := slices.Index(s.p.apps, vacancy); id >= 0 {
		return ApplicationID(id)
	}
	for _, level := range s.levels() {
		level.p.apps = append(level.p.apps, vacancy)
		level.p.graph.Append(&vacancy.compiled)
	}
	return ApplicationID(len(s.p.apps) - 1)
}

// replace gives an ID to another application, whose operators get the hosts of their namesakes.
func (s *State) replace(id ApplicationID, app, raised *application) {
	homes := s.homes(id)
	for op := range s.p.Operators(id) {
		s.record(op, nowhere)
	}
	if int(id) < len(s.corrections) && app == vacancy {
		s.corrections[id] = correction{}
	}
	for i, level := range s.levels() {
		level.swap(id, [...]*application{app, raised}[i])
	}
	s.placePins(id)
	s.putBack(id, homes)
}

// swap is replace at one load, for an application none of whose operators is placed.
func (s *State) swap(id ApplicationID, app *application) {
	s.traffic.Update()
	p, old, was := s.p, s.p.apps[id], s.p.graph.Apps[id]
	if old.Name != app.Name {
		if p.sharesIDs {
			p.appIDs, p.sharesIDs = maps.Clone(p.appIDs), false
		}
		if delete(p.appIDs, old.Name); app != vacancy {
			p.appIDs[app.Name] = id
		}
	}
	p.count(old, -1)
	p.count(app, 1)
	p.apps[id] = app
	p.graph.Replace(int(id), &app.compiled)
	p.setTerms()
	s.loads.Renumber(p.terms, was.First, was.End(), len(app.compiled.Operators))
	s.traffic.Renumber(&p.graph, s.loads.HostOf, was, len(app.compiled.Streams))
	s.estimator.Follow(&p.graph)
}

// Valid reports whether every application is up, and every operator on a host that it fits. Unlike
// [State.Check], it looks only at what has changed.
func (s *State) Valid() bool {
	return s.p.down == 0 && s.loads.Unplaced() == 0 && s.TotalExcess() == 0
}

// Failover returns the placement as it would run: where some replicas of an operator have no
// host, the others take over their share. The IDs are the same, and without such replicas so is the state.
func (s *State) Failover() (*State, error) {
	d := s.p.newDraft()
	for id, app := range s.p.apps {
		hosts, lost := s.loads.HostOf[s.p.graph.Apps[id].First:], map[string]bool{}
		for _, replicas := range app.replicas {
			survives := slices.ContainsFunc(hosts[replicas.first:replicas.end], func(h topology.HostID) bool { return h != nowhere })
			for i := replicas.first; survives && i < replicas.end; i++ {
				if hosts[i] == nowhere {
					lost[app.compiled.Operators[i].Name] = true
				}
			}
		}
		if !maps.Equal(lost, app.lost) {
			d.find(app.Name)
			d.adjustment(app.Name).lost = lost
		}
	}
	if len(d.Applications) == 0 {
		return s, nil
	}
	d.KeepSettings()
	p, err := d.build(true)
	if err != nil {
		return nil, err
	}
	return s.carriedTo(p), nil
}
