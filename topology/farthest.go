package topology

import (
	"cmp"
	"slices"
	"sync/atomic"
	"time"
)

const (
	maxLandmarks  = 128
	landmarkBytes = 64 << 20
)

// A landmark is a switch's delay to every other, or -1 where there is no route.
// By the triangle inequality it bounds the delay between any two.
type landmark struct {
	at     SwitchID
	delays []time.Duration
}

// settles reports whether the way through the landmark shows a and b to be within a delay.
func (l *landmark) settles(a, b SwitchID, delay time.Duration) bool {
	return l.delays[b] <= delay-l.delays[a]
}

// landmarks only grow. They change how soon an answer comes, never the answer,
// so one that is lost to a race does not matter.
type landmarks struct{ atomic.Pointer[[]landmark] }

func (l *landmarks) all() []landmark {
	if known := l.Load(); known != nil {
		return *known
	}
	return nil
}

// DelayToFarthestHost returns the longest delay from a switch to a host that it
// can reach, or 0 if it reaches none. The first calls each search the whole
// network; what they learn settles most later ones in time linear in the hosts.
func (t *Topology) DelayToFarthestHost(from SwitchID) time.Duration {
	known := slices.DeleteFunc(slices.Clone(t.landmarks.all()), func(l landmark) bool { return l.delays[from] < 0 })
	var farthest time.Duration
	for _, l := range known {
		if len(t.hostsAt(l.at)) > 0 {
			farthest = max(farthest, l.delays[from])
		}
	}
	doubtful := t.perhapsBeyond(farthest, from, known)
	if doubtful == nil {
		return farthest
	}
	own := t.survey(from)
	worst := slices.MaxFunc(doubtful, func(a, b SwitchID) int { return cmp.Compare(own[a], own[b]) })
	t.survey(worst)
	return max(farthest, own[worst])
}

// perhapsBeyond returns the hosts' switches that no landmark shows to be within a delay.
func (t *Topology) perhapsBeyond(delay time.Duration, from SwitchID, known []landmark) (doubtful []SwitchID) {
	for _, host := range t.hosts {
		at := t.switchOf[host]
		if len(known) > 0 && known[0].settles(from, at, delay) || !t.Connected(from, at) {
			continue
		}
		if i := slices.IndexFunc(known, func(l landmark) bool { return l.settles(from, at, delay) }); i < 0 {
			doubtful = append(doubtful, at)
		} else {
			known[0], known[i] = known[i], known[0] // It will likely settle the next host too.
		}
	}
	return doubtful
}

// survey returns the delays from a switch, and keeps them if there is room.
func (t *Topology) survey(from SwitchID) []time.Duration {
	delays := slices.Repeat([]time.Duration{-1}, t.NumSwitches())
	for _, s := range t.wholeTree(from).steps {
		delays[s.to] = s.delay
	}
	if known := t.landmarks.all(); len(known) < min(maxLandmarks, landmarkBytes/8/len(delays)) {
		known = append(slices.Clip(known), landmark{from, delays})
		t.landmarks.Store(&known)
	}
	return delays
}
