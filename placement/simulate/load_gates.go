package simulate

import (
	"fmt"

	"github.com/edgesched/edgesched/placement"
)

func (l *loader) addGate(owner *sender, kind string, to member, rules gateRules) *gate {
	g, _ := part(l.gates, l.old.gates, gateName{kind, owner.id, to})
	if g.app == nil {
		owner.gates = append(owner.gates, g)
	}
	g.app, g.gateRules = owner.app, rules
	return g
}

// addWindows gives each of an operator's outlets a window, unless that is 0 s long.
func (l *loader) addWindows(o *operator, seconds float64) {
	if seconds == 0 {
		return
	}
	e := l.engine
	seconds, stretch := o.app.shortening.of(seconds)
	for i := range o.outlets {
		out := &o.outlets[i]
		out.window = l.addGate(&o.sender, "window", member{name: out.to}, gateRules{
			clock: window(seconds), stretch: stretch,
			pass: func(ev *event) { e.dispatch(&o.sender, out, ev) },
		})
	}
}

func (l *loader) addBuffer(from *sender, s *stream, to member, info placement.StreamInfo) {
	every := info.Buffer.Every
	if every == 0 {
		return
	}
	owner, dice := from.id, info.Sender
	if at, known := l.state.Origin(info); known && info.Buffer.InStep {
		dice = "switch " + l.top.Switch(at).Name
		owner = member{application: from.app.name, name: dice, replica: -1} // No sender has that number.
	}
	clock, _ := part(l.tickers, l.old.tickers, tickerName{owner, every.Seconds()})
	if clock.random == nil {
		*clock = ticker{every: every.Seconds(), next: -endless, random: l.dice(from.app.name, fmt.Sprint(dice, " every ", every))}
	}
	e := l.engine
	s.buffer = l.addGate(from, "buffer", to, gateRules{
		clock: clock, size: float64(info.Buffer.Size), eventSize: float64(info.EventSize),
		pass: func(ev *event) { e.send(s, ev) },
	})
}

func (l *loader) addBatch(o *server, name member, batch placement.Batch) {
	e := l.engine
	o.account(e.now)
	if batch.Count == 0 {
		o.batch = nil
		return
	}
	o.batch, _ = part(l.gates, l.old.gates, gateName{kind: "batch", owner: name})
	o.batch.app, o.batch.gateRules = o.owner.app, gateRules{
		clock: timeout(batch.Within.Seconds()), count: batch.Count, server: o,
		pass: func(ev *event) {
			o.account(e.now)
			*o.queue.push() = *ev
			e.underWay++
		},
		passed: func() {
			o.batch.close(e)
			o.start(e)
		},
	}
	if o.queue.size > 0 || o.move != nil {
		o.batch.close(e)
	}
}
