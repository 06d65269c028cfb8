package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/edgesched/edgesched/topology"
)

// GenerateOptions size a generated scenario. The zero value gives the paper's
// 9×9 switches, 25 hosts and 8 applications. A size that is left zero follows
// from the others in those proportions, with at least 3 hosts.
type GenerateOptions struct {
	Seed uint64
	// Grid is the side of the hexagonal mesh, at most 1414.
	Grid int
	// Network, if it has switches, is used in place of a mesh. Its hosts are not.
	Network topology.Spec
	// Hosts and Applications are at most a million each.
	Hosts, Applications int
	// Operators are the chain lengths to draw from, each from 1 to 10,000. Empty
	// means 8, 12 and 16. A scenario has at most 20 million operators.
	Operators []int
	// Occupancy is the share of all hosts' CPU that the operators
	// demand. It sets the event rate, so one seed gives the same network and
	// chains at every occupancy. Zero means the paper's 5000 events per second,
	// which fill about 44%. It may be up to 10, but above 1 not all applications fit.
	Occupancy float64
	// Town makes a town for [latency.Queueing] in place of the paper's scenario:
	// streets, districts, centers and cloud hosts, with video, ETL and fork/join
	// applications whose streams its links can carry. It has 24 hosts and 16
	// applications, or other sizes in that proportion. Grid then only sets the
	// number of hosts, and Operators must be empty. The default rates fill about
	// 12%; at higher ones, operators get replicas and events shrink.
	Town bool
	// RealWorkload makes the town of the same seed, with what real ones have: work
	// that varies, detectors that batch, ETL with buffers and a window, sources that
	// come in bursts, and SLAs that allow for it all. It implies Town.
	RealWorkload bool
	// Day, if not zero, adds a timeline in which a day passes in that time, of at least a
	// second. All rates go from 0.3 times at night to 1.3 times in two rush hours. A quarter
	// of the hosts without a pin fail, at random, each for one to three of the 24 hours.
	Day time.Duration
	// Arrivals, if not zero, adds a timeline of that length in which each application leaves and
	// comes back, at random: on average it stays for 30% of the length, and is away for 10%.
	Arrivals time.Duration
	// Roaming, if not zero, adds a timeline of that length in which each source moves to a nearby
	// switch, ten times on average. An application that comes back starts at its first switch.
	Roaming time.Duration

	_ struct{}
}

const (
	paperGrid, paperHosts, paperApplications = 9, 25, 8

	fewestHosts = 3 // The longest chain of Table 3 needs as many.

	maxOccupancy = 10
	maxGrid      = 1414
	maxCount     = 1_000_000
	maxChain     = 10_000
	maxOperators = 20_000_000
)

// resolved checks the options and fills in those that are zero.
func (o GenerateOptions) resolved() (GenerateOptions, error) {
	o.Town = o.Town || o.RealWorkload
	if err := o.check(); err != nil {
		return o, err
	}
	hosts, applications := paperHosts, paperApplications
	if o.Town {
		hosts, applications = boroughHosts, boroughApplications
	}
	switches := cmp.Or(len(o.Network.Switches), o.Grid*o.Grid)
	switch {
	case o.Hosts > 0:
	case switches > 0:
		o.Hosts = max(fewestHosts, scale(switches, paperHosts, paperGrid*paperGrid))
	default:
		o.Hosts = min(scale(cmp.Or(o.Applications, applications), hosts, applications), maxCount)
	}
	if switches == 0 {
		o.Grid = min(int(math.Round(paperGrid*math.Sqrt(float64(o.Hosts)/paperHosts))), maxGrid)
	}
	o.Applications = cmp.Or(o.Applications, max(1, scale(o.Hosts, applications, hosts)))
	if len(o.Operators) == 0 {
		o.Operators = chainLengths
	}
	if longest := slices.Max(o.Operators); o.Applications > maxOperators/longest {
		return o, fmt.Errorf("%d applications of up to %d operators pass the limit of %d operators", o.Applications, longest, maxOperators)
	}
	return o, nil
}

// scale returns n × numerator ÷ denominator, rounded.
func scale(n, numerator, denominator int) int { return (n*numerator + denominator/2) / denominator }

func (o GenerateOptions) check() error {
	var faults []error
	within := func(what string, n, least, most int) {
		if n < least || n > most {
			faults = append(faults, fmt.Errorf("%s is %d; want 1 to %d", what, n, most))
		}
	}
	within("the side of the grid", o.Grid, 0, maxGrid)
	within("the number of hosts", o.Hosts, 0, maxCount)
	within("the number of applications", o.Applications, 0, maxCount)
	for _, n := range o.Operators {
		within("the number of operators in a chain", n, 1, maxChain)
	}
	if !(o.Occupancy >= 0 && o.Occupancy <= maxOccupancy) {
		faults = append(faults, fmt.Errorf("the occupancy is %v; want a share such as 0.5, of at most %d", o.Occupancy, maxOccupancy))
	}
	for _, length := range []time.Duration{o.Day, o.Arrivals, o.Roaming} {
		if length != 0 && length < time.Second {
			faults = append(faults, fmt.Errorf("the timeline takes %v; want at least 1s, such as 10m", length))
		}
	}
	if len(o.Network.Switches) == 0 && len(o.Network.Links) > 0 {
		faults = append(faults, errors.New("the network has no switches"))
	}
	if o.Grid != 0 && len(o.Network.Switches) > 0 {
		faults = append(faults, errors.New("both a grid and a network are given; choose one"))
	}
	if o.Town && len(o.Operators) > 0 {
		faults = append(faults, errors.New("a town's applications have shapes of their own, so it takes no chain lengths"))
	}
	return errors.Join(faults...)
}
