package simulate

// An island is a group of applications that share no host or lane with any other.
// Running one island after another gives the same events as running all at once,
// but with a short agenda and with parts that stay in the processor's cache. So ten
// boroughs of a town take ten times as long as one, and not sixteen.
type island struct {
	apps []*application
	schedule
}

// A resource is what applications share: a host or a lane.
type resource struct {
	user  *application // one of them; see [engine.group]
	cycle cycle        // of all of them
}

// resources yields the hosts and lanes that an application's placement uses, some more than once.
func (a *application) resources(yield func(*resource) bool) {
	for _, o := range a.operators {
		if h := o.server.host; h != nil && !yield(&h.resource) {
			return
		}
	}
	for _, l := range a.lanes {
		if !yield(&l.resource) {
			return
		}
	}
}

// eachIsland calls run for one island after another, each time with the engine set
// to the same moment and to that island's timers alone. It stops at an error.
func (e *engine) eachIsland(run func(apps []*application) error) error {
	groups := e.group()
	var islands []*island
	byLeader := map[*application]*island{}
	for _, app := range e.roster {
		its, isNew := part(byLeader, nil, groups.leader(app))
		if isNew {
			its.schedule, islands = newSchedule(), append(islands, its)
		}
		its.apps = append(its.apps, app)
	}
	if len(islands) <= 1 {
		return run(e.roster)
	}

	start, whole := e.now, newSchedule()
	e.deal(func(t *timer) *schedule {
		if app := t.user(); app != nil {
			return &byLeader[groups.leader(app)].schedule
		}
		return &whole
	})
	var err error
	for _, its := range islands {
		e.schedule = its.schedule
		if err == nil {
			e.now = start
			err = run(its.apps)
		}
		e.deal(func(*timer) *schedule { return &whole })
	}
	e.schedule = whole
	return err
}

// group joins the applications that use one resource, by their placement, for a move,
// or with an event that set out before the routes changed.
func (e *engine) group() groups {
	for _, h := range e.hosts {
		h.user = nil
	}
	for _, l := range e.lanes {
		l.user = nil
	}
	g := groups{unions[*application]{}}
	for _, app := range e.roster {
		for r := range app.resources {
			g.use(r, app)
		}
		for _, o := range app.operators {
			if move := o.server.move; move != nil {
				g.use(&move.from.resource, app)
				g.useLanes(move.lanes, app)
			}
		}
	}
	for _, p := range e.packets {
		g.useLanes(p.stream.lanes, p.stream.app)
	}
	return g
}

// unions lead from each item towards the leader of those that it has been joined with, which has no entry.
type unions[T comparable] map[T]T

func (u unions[T]) leader(item T) T {
	if next, follows := u[item]; follows {
		u[item] = u.leader(next)
		return u[item]
	}
	return item
}

func (u unions[T]) join(a, b T) {
	if theirs, ours := u.leader(a), u.leader(b); theirs != ours {
		u[ours] = theirs
	}
}

// groups join the applications of an island.
type groups struct{ unions[*application] }

func (g groups) use(r *resource, app *application) {
	if r.user != nil {
		g.join(r.user, app)
	}
	r.user = app
}

func (g groups) useLanes(lanes []*lane, app *application) {
	for _, l := range lanes {
		if !l.down {
			g.use(&l.resource, app)
		}
	}
}
