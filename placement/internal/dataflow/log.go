package dataflow

import (
	"math"
	"sync"
)

// A Log sums up how bursty a recording is. No one number can: a day whose peak hour has six
// times the mean rate is calm for a queue that is 15% busy, and swamps one that is 18% busy. So
// it is played through one queue at each of many utilizations, when that one is first asked for.
type Log struct {
	// Burstiness is that of its gaps taken one by one, and at most 1.
	Burstiness float64

	events          int
	event           func(i int) (gap, weight float64)
	weightVariation float64
	surges          [levels]struct {
		sync.Once
		surge
	}
}

// A surge is the wait beyond that which Burstiness explains, in units of the mean gap.
type surge struct{ mean, deviation float64 }

// Each level has odds, u ÷ (1 − u), that are 5% above those of the last: from a utilization u of 0.01% to one of 99.9%.
const (
	leastOdds = 1e-4
	levelStep = 0.05
	levels    = 324
)

// NewLog takes a recording whose gaps and weights are multiples of their means.
func NewLog(events int, event func(i int) (gap, weight float64)) *Log {
	l := &Log{events: events, event: event}
	for i := range events {
		gap, weight := event(i)
		l.Burstiness += (gap - 1) * (gap - 1) / float64(events)
		l.weightVariation += (weight - 1) * (weight - 1) / float64(events)
	}
	l.Burstiness = min(l.Burstiness, 1)
	return l
}

// Surge returns the mean and the variance of the wait that the recording's bursts
// add at a queue that they keep this busy, in units of its mean gap.
func (l *Log) Surge(utilization float64) (mean, variance float64) {
	if !(utilization > 0) {
		return 0, 0
	}
	u := min(utilization, 0.999)
	level := math.Log(u/(1-u)/leastOdds) / levelStep
	if level < 0 { // So light a load waits in proportion, for events that come at once.
		least, part := l.at(0), u/leastOdds
		return least.mean * part, least.deviation * least.deviation * part * part
	}
	below, above, fraction := l.at(int(level)), l.at(int(level)+1), level-math.Floor(level)
	// Where a peak begins to overload the queue, the wait grows by a factor, and not by a sum, at each step.
	between := func(a, b float64) float64 {
		if a == 0 || b < 2*a {
			return a + fraction*(b-a)
		}
		return a * math.Pow(b/a, fraction)
	}
	deviation := between(below.deviation, above.deviation)
	return between(below.mean, above.mean), deviation * deviation
}

func (l *Log) at(level int) surge {
	s := &l.surges[level]
	s.Do(func() {
		odds := leastOdds * math.Exp(levelStep*float64(level))
		s.surge = l.play(odds / (1 + odds))
	})
	return s.surge
}

func (l *Log) play(u float64) surge {
	var wait, sum, squares float64
	for round := 0; round == 0 || round == 1 && wait > 0; round++ { // The second starts with what the first has left.
		sum, squares = 0, 0
		for i := range l.events {
			gap, weight := l.event(i)
			sum, squares = sum+wait, squares+wait*wait
			wait = max(0, wait+u*weight-gap) // Lindley's recursion
		}
	}
	mean := sum / float64(l.events)
	explained := u * u / (1 - u) * (l.Burstiness + l.weightVariation) / 2 // Kingman's formula
	if mean <= explained {
		return surge{}
	}
	variance := squares/float64(l.events) - mean*mean - explained*(explained+2*u/3)
	return surge{mean - explained, math.Sqrt(max(variance, 0))}
}
