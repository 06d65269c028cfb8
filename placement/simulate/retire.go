package simulate

import (
	"slices"

	"github.com/edgesched/edgesched/topology"
)

// retire ends the old parts that the new state does without.
func (l *loader) retire() {
	for _, s := range gone(l.servers, l.old.servers) {
		l.stop(s)
	}
	for _, o := range gone(l.operators, l.old.operators) {
		o.direct, o.outlets = nil, nil // A server that others still share may have events of its.
	}
	for _, g := range gone(l.gates, l.old.gates) {
		g.discard(l.engine)
	}
	for _, s := range gone(l.sources, l.old.sources) {
		l.freeTimer(s.timer)
	}
	for _, h := range gone(l.hosts, l.old.hosts) {
		l.freeTimer(h.timer)
	}
	// A lane that no route takes any more may still have events on their way.
	for id := range topology.LaneID(l.top.NumLanes()) {
		spec := l.top.Lane(id)
		if name := (ends{spec.From, spec.To}); l.lanes[name] == nil && l.old.lanes[name] != nil {
			l.addLane(id)
		}
	}
	for _, failed := range gone(l.lanes, l.old.lanes) {
		failed.down = true
	}
}

func gone[Name comparable, Part any](present, old map[Name]*Part) (parts []*Part) {
	for name, p := range old {
		if present[name] == nil {
			parts = append(parts, p)
		}
	}
	return parts
}

// clearLinks takes off the links the events on a lane that has failed, and those of
// applications that have left or are down. What waited behind them moves up.
func (l *loader) clearLinks() {
	for id, p := range l.packets {
		on, app := p.lane(), p.stream.app
		if l.apps[app.name] == app && app.down == nil && (on == nil || !on.down) {
			continue
		}
		if on != nil {
			on.waiting -= max(p.start-l.now, 0)
		}
		for _, crossed := range p.stream.lanes[:p.hop] {
			crossed.stale = true
		}
		l.lose(id)
	}
	l.rebook()
	for _, o := range l.byID {
		if t := o.server.move; t != nil && slices.ContainsFunc(t.lanes, func(l *lane) bool { return l.stale }) {
			l.agenda.set(t.timer, min(l.agenda.at(t.timer), l.now+t.delay)) // Its piece has lost its turn.
		}
	}
	// The order of free timers breaks ties, so it must not depend on that of maps.
	slices.SortFunc(l.agenda.free, func(a, b int) int { return b - a })
}
