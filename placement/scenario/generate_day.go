package scenario

import (
	"math/rand/v2"
	"time"

	"github.com/edgesched/edgesched/placement"
)

// hourlyRates are the factors on all rates from midnight on: a quiet night and two rush hours.
var hourlyRates = [24]float64{
	0.4, 0.3, 0.3, 0.3, 0.4, 0.5, 0.8, 1.2, 1.3, 1.1, 1, 1,
	1, 1, 1, 1, 1.2, 1.3, 1.2, 1, 0.8, 0.7, 0.6, 0.5,
}

const hostsPerFailure = 4

// day returns a timeline in which a day passes in a given time.
func day(s *Scenario, length time.Duration, rng *rand.Rand) (timeline []Change) {
	minute := func(n int) time.Duration {
		return time.Duration(float64(length) * float64(n) / (24 * 60)).Truncate(time.Millisecond)
	}
	for hour, factor := range hourlyRates {
		if hour == 0 || factor != hourlyRates[hour-1] {
			timeline = append(timeline, Change{minute(60 * hour), placement.ScaleRates("", factor)})
		}
	}
	hosts := unpinnedHosts(s) // No placer could make up for one with a pin.
	rng.Shuffle(len(hosts), func(i, j int) { hosts[i], hosts[j] = hosts[j], hosts[i] })
	for _, host := range hosts[:(len(hosts)+hostsPerFailure-1)/hostsPerFailure] {
		start, outage := 60+rng.IntN(19*60), 60+rng.IntN(2*60)
		timeline = append(timeline, Change{minute(start), placement.FailHost(host)}, Change{minute(start + outage), placement.RestoreHost(host)})
	}
	return timeline
}

func unpinnedHosts(s *Scenario) (names []string) {
	pinned := map[string]bool{}
	for _, app := range s.Applications {
		for _, op := range app.Operators {
			pinned[op.Pin] = true
		}
	}
	for _, h := range s.Network.Hosts {
		if !pinned[h.Name] {
			names = append(names, h.Name)
		}
	}
	return names
}
