package exact

import (
	"fmt"
	"math"

	"github.com/edgesched/edgesched/power"
	"github.com/edgesched/edgesched/topology"
)

// A curve is a host's power by its load in MIPS, with what it takes to find
// where a line of a given slope touches it.
type curve struct {
	model    power.Model
	capacity float64
	exponent float64   // of a square or cubic curve, else 0
	swing    float64   // of such a curve: max − idle
	knots    []float64 // of a table
}

func newCurve(host topology.Host) (curve, error) {
	c := curve{model: host.Power, capacity: float64(host.CPU), swing: float64(host.Power.Power(1) - host.Power.Power(0))}
	switch model := host.Power.(type) {
	case power.Linear, *power.Linear:
	case power.Square, *power.Square:
		c.exponent = 2
	case power.Cubic, *power.Cubic:
		c.exponent = 3
	case *power.Table:
		points := model.Points()
		for i, p := range points[1:] {
			if p.Power < points[i].Power {
				return c, fmt.Errorf("%w: its bounds need power that never falls, and that of host %s falls at utilization %v",
					ErrUnsupported, host.Name, p.Utilization)
			}
			c.knots = append(c.knots, p.Utilization*c.capacity)
		}
	default:
		return c, fmt.Errorf("%w: its bounds hold only for the curves of package power, not for the %T of host %s",
			ErrUnsupported, model, host.Name)
	}
	return c, nil
}

func (c *curve) power(load float64) float64 {
	return float64(c.model.Power(min(1, power.Utilization(load, c.capacity))))
}

// A seller is a host as the relaxation sees it: it sells its spare MIPS at a
// price, and pays for them in watts.
type seller struct {
	*curve
	load, spare float64
	watts       float64 // now; nothing if it is switched off
}

// best returns the least that watts less takings can be, and the MIPS sold then.
// Between its ends, the least is at a knot or where the slope equals the price.
func (s seller) best(price float64) (net, sold float64) {
	net = s.watts
	consider := func(extra float64) {
		if extra <= 0 || extra > s.spare {
			return
		}
		if v := s.power(s.load+extra) - price*extra; v <= net+1e-12 {
			net, sold = min(net, v), extra
		}
	}
	for _, knot := range s.knots {
		consider(knot - s.load)
	}
	if s.exponent > 0 && s.swing > 0 {
		consider(s.capacity*math.Pow(price*s.capacity/(s.exponent*s.swing), 1/(s.exponent-1)) - s.load)
	}
	consider(s.spare)
	return net, sold
}

// reserve returns a price below which a lower one would gain the bound nothing.
func (s seller) reserve() float64 {
	if s.spare <= 0 || s.exponent > 0 || s.knots != nil {
		return 0
	}
	return (s.power(s.load+s.spare) - s.watts) / s.spare
}
