package estimate

import (
	"github.com/edgesched/edgesched/latency"
)

// moments are the first three cumulants of a random time.
type moments struct {
	mean           latency.Seconds
	variance, skew float64
}

// slowStart returns what TCP's slow start adds to a stream's events. Each idle period before
// an event halves its window, so this sums over the number of those.
func (e *Estimator) slowStart(i int) moments {
	s, route := &e.app.Streams[i], e.routes[i]
	if !s.SlowStart || route == nil || route.Delay() == 0 {
		return moments{}
	}
	period := latency.IdlePeriod(route.Delay())
	var sum, squares, cubes float64
	for periods, chance := 1, s.Pauses(period); chance > 0; periods++ {
		longer := 0.0
		if s.EventSize>>periods > latency.InitialWindow { // Otherwise a longer pause makes no difference.
			longer = s.Pauses(latency.Seconds(periods+1) * period)
		}
		if chance > longer {
			t := float64(latency.SlowStart(s.EventSize, periods, route.Delay(), e.traffic.Share(route, 0)))
			sum, squares, cubes = sum+(chance-longer)*t, squares+(chance-longer)*t*t, cubes+(chance-longer)*t*t*t
		}
		chance = longer
	}
	return moments{latency.Seconds(sum), max(0, squares-sum*sum), max(0, cubes-3*sum*squares+2*sum*sum*sum)}
}
