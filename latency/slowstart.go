package latency

import (
	"math"
	"time"

	"github.com/edgesched/edgesched/topology"
)

// InitialWindow is what a TCP connection sends in its first round trip: ten segments.
const InitialWindow topology.Bytes = 14_500

// IdlePeriod returns the pause after which a TCP connection halves its window, on a route
// with some delay: its retransmission timeout, which is 200 ms and a round trip.
func IdlePeriod(delay time.Duration) Seconds { return 0.2 + 2*Of(delay) }

// SlowStart returns what TCP adds to an event that follows a pause of so many whole idle periods.
// The event starts with a smaller window, which doubles each round trip. After 2.5 s, 100 kB over
// 50 Mbit/s and 10 ms take three rounds, and the first two leave the route idle for 33 ms.
func SlowStart(size topology.Bytes, idlePeriods int, delay time.Duration, narrowest topology.BitRate) (added Seconds) {
	if idlePeriods <= 0 {
		return 0
	}
	window := max(float64(InitialWindow), math.Ldexp(float64(size), -idlePeriods))
	for left := float64(size); left > window; left, window = left-window, 2*window {
		added += max(0, 2*Of(delay)-Seconds(8*window/float64(narrowest)))
	}
	return added
}
