package traffic

import (
	"math"
	"time"

	"github.com/edgesched/edgesched/placement/internal/nano"
	"github.com/edgesched/edgesched/topology"
)

// A ShareRange bounds Ω for an operator's input. Least applies if all of the
// operator's other streams come to cross the same links, Most if none does.
// Without other streams, Least is left unlimited and Most is exact. A QueueModel has no use for them.
type ShareRange struct{ Least, Most topology.BitRate }

// A Destination is a host at the end of a route.
type Destination struct {
	Host, Hops int32
	Delay      time.Duration
	Share      ShareRange
}

// A departure is all that destinations depend on.
type departure struct {
	from     topology.SwitchID
	ownFlows int32  // the streams that placing the operator would route
	version  uint64 // of the traffic
}

// A survey is the last look outward. The next operator of a chain often has the
// same departure, since one that joins its upstream neighbor changes no traffic.
type survey struct {
	departure
	destinations []Destination
	complete     bool
	shares       []ShareRange // scratch, by switch
}

// LookOutward yields the hosts that a switch reaches, nearest first.
func (t *Traffic) LookOutward(from topology.SwitchID, ownFlows int32, yield func(*Destination) bool) {
	t.Update()
	// The survey is checked out, in case the loop looks outward itself.
	v := t.survey
	t.survey = nil
	if v == nil {
		v = &survey{shares: make([]ShareRange, t.net.Top.NumSwitches())}
	}
	if here := (departure{from, ownFlows, t.version}); !v.complete || v.departure != here {
		v.departure = here
		v.complete = t.explore(v, yield)
	} else {
		for i := 0; i < len(v.destinations) && yield(&v.destinations[i]); {
			i++
		}
	}
	t.survey = v
}

// explore carries Ω down the tree of routes, so that none is traced. It reports
// whether it came to the end.
func (t *Traffic) explore(v *survey, yield func(*Destination) bool) bool {
	top, shares, unlimited := t.net.Top, v.shares, topology.BitRate(math.Inf(1))
	v.destinations = v.destinations[:0]
	for at := range top.Outward(v.from) {
		share := ShareRange{unlimited, unlimited}
		if at.Hops > 0 {
			share = shares[at.Previous]
			if t.mayNarrow(share.Most, at.Link, 1) {
				share.Most = t.narrow(share.Most, at.Link, at.Switch, 1)
			}
			if v.ownFlows > 1 && t.mayNarrow(share.Least, at.Link, v.ownFlows) {
				share.Least = t.narrow(share.Least, at.Link, at.Switch, v.ownFlows)
			}
		}
		shares[at.Switch] = share
		for host := range top.HostsAt(at.Switch) {
			v.destinations = append(v.destinations, Destination{int32(host), int32(at.Hops), at.Delay, share})
			if !yield(&v.destinations[len(v.destinations)-1]) {
				return false
			}
			t.Update() // The loop may have moved an operator and back.
		}
	}
	return true
}

// mayNarrow reports whether a link could narrow a share, at any bandwidth. Far out
// few could, and not looking theirs up spares a cache miss.
func (t *Traffic) mayNarrow(share topology.BitRate, link topology.LinkID, extraFlows int32) bool {
	return t.net.LeastBandwidth/topology.BitRate(t.Flows[link]+extraFlows) < share
}

// narrow carries a share across a link, toward a switch.
func (t *Traffic) narrow(share topology.BitRate, link topology.LinkID, to topology.SwitchID, extraFlows int32) topology.BitRate {
	lane := topology.LaneID(2 * link)
	if top := t.net.Top; t.net.Bandwidth[lane] != t.net.Bandwidth[lane+1] && top.Link(link).From == top.Switch(to).Name {
		lane++
	}
	return nano.Lesser(share, t.net.Bandwidth[lane]/topology.BitRate(t.Flows[link]+extraFlows))
}
