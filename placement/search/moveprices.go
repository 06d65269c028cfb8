package search

import (
	"fmt"
	"sync/atomic"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/power"
	"github.com/edgesched/edgesched/topology"
)

// movePrices are the prices of moves. The zero value charges nothing.
type movePrices struct {
	flat    power.Watts
	pricer  MovePricer
	dearest power.Watts           // of the moves to a host nearby; walks scale their penalties by it
	refused atomic.Pointer[error] // the pricer's answer, if one was no price
}

func newMovePrices(sp *space, home layout, o ReplaceOptions) *movePrices {
	t := &movePrices{flat: o.MovePrice, pricer: o.MovePricer, dearest: o.MovePrice}
	for op, from := range home {
		if from == nowhere || t.pricer == nil {
			continue
		}
		for _, to := range sp.nearest(sp.top.SwitchOf(from), nearHosts) {
			if to != from {
				t.dearest = max(t.dearest, t.of(placement.OperatorID(op), from, to))
			}
		}
	}
	return t
}

func (t *movePrices) of(op placement.OperatorID, from, to topology.HostID) power.Watts {
	if t.pricer == nil {
		return t.flat
	}
	own := t.pricer.PriceMove(op, from, to)
	if err := checkPrice("a price from the MovePricer", own); err != nil {
		t.refuse(fmt.Errorf("%w (for operator %d, from host %d to host %d)", err, op, from, to))
		return t.flat
	}
	return t.flat + own
}

func (t *movePrices) refuse(err error) { t.refused.CompareAndSwap(nil, &err) }

func (t *movePrices) fault() error {
	if err := t.refused.Load(); err != nil {
		return *err
	}
	return nil
}
