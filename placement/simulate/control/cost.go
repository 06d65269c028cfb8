package control

import (
	"cmp"
	"math"
	"sync"
	"time"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/simulate"
	"github.com/edgesched/edgesched/power"
	"github.com/edgesched/edgesched/topology"
)

const (
	minuteWorth = 5    // of one broken SLA, in mean powers of an application
	leastOutage = 0.01 // the minutes that any move counts for, so that none is made for next to no gain
)

// An objective says what it costs to go from the present placement to another, and to stay there.
type objective struct {
	now         *forecast
	meanPower   power.Watts // of an application
	minutePrice power.Watts // of one broken SLA
	saving      bool        // then no application may lose the margin

	mu     sync.Mutex // guards now and pauses, while search asks for prices
	pauses map[move]time.Duration
}

type move struct {
	op placement.OperatorID
	to topology.HostID
}

func newObjective(now *forecast) *objective {
	mean := max(now.present.Expense()/power.Watts(max(len(now.running), 1)), 1)
	// However little runs now, a minute of an SLA is worth switching on, or renting, any one host.
	p, price := now.present.Problem(), minuteWorth*mean
	for host := range p.Topology().Hosts() {
		price = max(price, p.Expense(host, 0.01))
	}
	return &objective{now: now, meanPower: mean, minutePrice: price, pauses: map[move]time.Duration{}}
}

func (o *objective) price(minutes float64) power.Watts { return o.minutePrice * power.Watts(minutes) }

// PriceMove implements [search.MovePricer], roughly: the backlog is taken to drain in as long as the pause.
func (o *objective) PriceMove(op placement.OperatorID, from, to topology.HostID) power.Watts {
	o.mu.Lock()
	defer o.mu.Unlock()
	if _, known := o.pauses[move{op, to}]; !known {
		o.pauses[move{op, to}] = simulate.Pause(o.now.present, op, from, to)
	}
	return o.price(2*o.pauses[move{op, to}].Minutes() + leastOutage)
}

// A cost is compared field by field.
type cost struct {
	excess      float64 // see [placement.State.TotalExcess]
	lostMargins int
	watts       power.Watts // the expense, and the price of the time in which SLAs break
}

var unbounded = cost{excess: math.Inf(1)}

func (c cost) compare(other cost) int {
	return cmp.Or(cmp.Compare(c.excess, other.excess), c.lostMargins-other.lostMargins, cmp.Compare(c.watts, other.watts))
}

// cost counts the SLAs of the given applications. It stops counting once it has passed a bound.
func (o *objective) cost(next *forecast, apps []placement.ApplicationID, bound cost) cost {
	c := cost{excess: next.present.TotalExcess(), watts: next.present.Expense()}
	if o.saving {
		c.excess += max(next.atMargin.TotalExcess(), o.now.atMargin.TotalExcess())
	}
	for _, app := range apps {
		c.watts += o.price(next.risk(app) * next.horizon[app].Minutes())
		if o.saving && next.lacksMargin(app) && !o.now.lacksMargin(app) {
			c.lostMargins++
		}
		if c.compare(bound) > 0 {
			return c
		}
	}
	pauses := simulate.Pauses(o.now.present, next.present)
	step := o.now.past.latest().End - o.now.past.latest().Start
	c.watts += o.price(leastOutage*float64(len(pauses)) + outageMinutes(next.present, apps, pauses, step))
	return c
}
