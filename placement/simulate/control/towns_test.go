package control_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/scenario"
	"github.com/edgesched/edgesched/power"
	"github.com/edgesched/edgesched/topology"
)

// linkBoundTown generates a town that runs out of bandwidth before it runs out of cores. In those of
// [scenario.Generate], events shrink until lanes are half full, and tight SLAs keep operators on the
// way to their sinks. Here events are large and SLAs loose, so a placer saves power by detours to
// small hosts, over lanes that it fills as far as the margin allows.
//
// With an even seed, work also varies, and the rates of the Poisson sources drift.
func linkBoundTown(seed uint64) (*scenario.Scenario, error) {
	const quarters, mastsInQuarter, applications = 5, 3, 15
	rng := rand.New(rand.NewPCG(seed, 0))
	between := func(low, high float64) float64 { return low + (high-low)*rng.Float64() }
	var network topology.Spec
	link := func(from, to string, milliseconds float64, bandwidth topology.BitRate) {
		delay := time.Duration(between(0.5, 1.5) * milliseconds * float64(time.Millisecond))
		network.Links = append(network.Links, topology.Link{From: from, To: to, Delay: delay, Bandwidth: bandwidth * topology.Mbps})
	}
	site := func(name string, hosts, cores int, core topology.MIPS, draw power.Linear) {
		network.Switches = append(network.Switches, topology.Switch{Name: name})
		for i := range hosts {
			network.Hosts = append(network.Hosts, topology.Host{
				Name: fmt.Sprint(name, "-", i), Switch: name, Cores: cores, CPU: topology.MIPS(cores) * core,
				Memory: topology.Bytes(cores) * 2 * topology.GB, Power: draw,
			})
		}
	}
	site("core", 2, 12, 4200, power.Linear{Idle: 65, Max: 220})
	site("region", 1, 24, 4600, power.Linear{Idle: 35, Max: 230})
	link("core", "region", 10, 250)
	var masts []string
	for q := range quarters {
		quarter := fmt.Sprint("quarter", q)
		site(quarter, 1+q%2, 8, 2800, power.Linear{Idle: 20, Max: 66})
		link(quarter, "core", 2.5, topology.BitRate(120+60*rng.IntN(2)))
		link(quarter, fmt.Sprint("quarter", (q+1)%quarters), 3, 120)
		for range mastsInQuarter {
			mast := fmt.Sprint("mast", len(masts))
			site(mast, min(rng.IntN(4), 1), 4, 2100, power.Linear{Idle: 3, Max: 11})
			link(mast, quarter, 0.8, topology.BitRate(70+40*rng.IntN(2)))
			masts = append(masts, mast)
		}
	}

	town := &scenario.Scenario{Network: network}
	for i, at := range rng.Perm(len(masts))[:applications] {
		rate := []float64{18, 60, 150}[i%3]
		source := placement.Source{Switch: masts[at], Rate: rate, EventSize: topology.Bytes(between(18e6, 32e6) / 8 / rate), Periodic: i%3 == 0}
		operators := make([]placement.Operator, 4+rng.IntN(2))
		for k := range operators {
			operators[k] = placement.Operator{
				Name: fmt.Sprint("stage", k), Work: between(200, 700) / rate, SizeRatio: between(0.7, 1.5),
				Memory: topology.Bytes(between(80, 280)) * topology.MB,
			}
		}
		heavy, sink := &operators[len(operators)-2], &operators[len(operators)-1]
		heavy.Work, heavy.SizeRatio = between(700, 1400)/rate, 0.1
		sink.Work, sink.Pin = 60/rate, fmt.Sprint("core-", i%2)
		sla := between(1, 1.6) * (0.03 + 1.2/rate)
		if seed%2 == 0 {
			sla *= 1.5
			for k := range operators {
				operators[k].Spread = 0.6
			}
			if !source.Periodic {
				var err error
				if source.Trace, err = driftingTrace(rng, rate); err != nil {
					return nil, err
				}
			}
		}
		app := placement.Chain(fmt.Sprint("app", i), time.Duration(sla*float64(time.Second)).Round(time.Millisecond), source, operators...)
		app.Percentile = []float64{0, 95, 99}[rng.IntN(3)]
		town.Applications = append(town.Applications, app)
	}
	return town, nil
}

// driftingTrace returns one or two minutes of Poisson arrivals, whose rate rises and falls by a fifth in that time.
func driftingTrace(rng *rand.Rand, rate float64) (*placement.Trace, error) {
	period := 60 + 60*rng.Float64()
	var times []time.Duration
	for t := 0.0; t < period; t += rng.ExpFloat64() / (rate * (1 + 0.2*math.Sin(2*math.Pi*t/period))) {
		times = append(times, time.Duration(t*float64(time.Second)))
	}
	return placement.NewTrace(placement.Recording{Times: times})
}
