package simulate

import "github.com/edgesched/edgesched/placement"

// A source emits an event each time that its timer rings.
type source struct {
	sender
	pace
	timer int
	row   int // of the trace's next event

	emitted float64 // since the last measurement
	// A source that skips events does not count them, but takes their number from its
	// rate. It loses skippedLoss for each; see [source.slacken].
	skips       bool
	skippedLoss float64
}

// A pace is how a source spaces its events.
type pace struct {
	gap      float64 // the mean; endless for a silent source
	periodic bool
	trace    *placement.Trace
}

func (s *source) ring(e *engine) {
	ev := event{birth: e.now, weight: 1, size: 1}
	var gaps float64
	switch {
	case s.trace != nil:
		gap, weight, size := s.trace.Event(s.row)
		gaps, ev.weight, ev.size = gap, float32(weight), float32(size)
		s.row = (s.row + 1) % s.trace.Len()
	case s.periodic:
		gaps = jitter(s.random)
	default:
		gaps = s.random.ExpFloat64()
	}
	s.emitted++
	e.agenda.set(s.timer, e.now+s.gap*gaps)
	e.emit(&s.sender, &ev)
}

// startSources sets the pace of each source, once the loads of all queues are known.
func (a *application) startSources(e *engine) {
	for i, s := range a.sources {
		declared := a.declaredSources[i]
		s.shedExcess()
		sent := s.slacken(!declared.Periodic && declared.Trace == nil)
		s.findShortCut()
		s.tune(e, pace{1 / (declared.MeanRate() * sent), declared.Periodic, declared.Trace})
	}
}

// tune sets the pace of a source. A trace that it is replaying goes on where it
// was, faster or slower. Anything else starts from a random phase.
func (s *source) tune(e *engine, p pace) {
	old := s.pace
	s.pace = p
	if p.trace != nil && p.trace != old.trace {
		s.row = s.random.IntN(p.trace.Len())
	}
	switch {
	case p == old:
	case p.gap == endless:
		e.agenda.set(s.timer, endless)
	case p.trace != nil && p.trace == old.trace && old.gap != endless:
		e.agenda.set(s.timer, e.now+(e.agenda.at(s.timer)-e.now)/old.gap*p.gap)
	case p.trace != nil || p.periodic:
		e.agenda.set(s.timer, e.now+p.gap*(1-s.random.Float64()))
	default:
		e.agenda.set(s.timer, e.now+p.gap*s.random.ExpFloat64())
	}
}

// thinShare is the share of a source's events below which it pays to skip the others.
const thinShare = 0.01

// slacken lets a source that would send only some of its events emit fewer in the
// first place, and returns the factor for its rate. That is exact for a Poisson
// source with one stream, and close enough for one that sheds events.
func (s *source) slacken(poisson bool) (sent float64) {
	s.skips, s.skippedLoss = false, 0
	for _, o := range s.outlets {
		sent = max(sent, o.ratio)
	}
	thin := poisson && len(s.outlets) == 1 && sent < thinShare
	if sent >= 1 || sent == 0 || s.shed == 0 && !thin {
		return 1
	}
	for i := range s.outlets {
		s.outlets[i].ratio /= sent
	}
	s.skips, s.skippedLoss, s.shed = true, s.shed, 0
	return sent
}
