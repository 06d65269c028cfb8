package simulate

// A schedule is an agenda, and what each of its timers is for.
type schedule struct {
	agenda agenda
	timers []timer
}

// A timer belongs to a part of the system, or else to an event on a link.
type timer struct {
	owner ringer
	packet
}

// A ringer is a part that owns a timer.
type ringer interface {
	ring(e *engine)
	// clockwork returns where it keeps the number of its timer, and an application
	// that it works for, if any.
	clockwork() (timer *int, user *application)
}

func (s *source) clockwork() (*int, *application)   { return &s.timer, s.app }
func (h *host) clockwork() (*int, *application)     { return &h.timer, h.user }
func (g *gate) clockwork() (*int, *application)     { return &g.timer, g.app }
func (t *transfer) clockwork() (*int, *application) { return &t.timer, t.server.owner.app }

func (t *timer) user() *application {
	if t.owner == nil {
		return t.stream.app
	}
	_, user := t.owner.clockwork()
	return user
}

func newSchedule() (s schedule) {
	s.agenda.grow()
	return s
}

func (s *schedule) newTimer(owner ringer) int {
	id := s.agenda.take()
	if id >= len(s.timers) {
		s.timers = append(s.timers, make([]timer, s.agenda.size()-len(s.timers))...)
	}
	s.timers[id].owner = owner
	return id
}

func (s *schedule) freeTimer(id int) {
	s.timers[id].owner, s.timers[id].stream = nil, nil
	s.agenda.release(id)
}

// deal moves each timer to the schedule that is picked for it, under a new number.
// This schedule is of no use afterwards.
func (s *schedule) deal(pick func(*timer) *schedule) {
	for old := range s.timers {
		t := &s.timers[old]
		if t.owner == nil && t.stream == nil {
			continue
		}
		to := pick(t)
		id := to.newTimer(nil)
		to.timers[id] = *t
		to.agenda.set(id, s.agenda.at(old))
		if t.owner != nil {
			number, _ := t.owner.clockwork()
			*number = id
		}
	}
}
