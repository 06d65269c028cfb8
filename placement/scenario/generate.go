package scenario

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/power"
	"github.com/edgesched/edgesched/topology"
)

// The values of the Lapse paper's Section 6.1.
var (
	serverModels = []topology.Host{ // Table 2
		{Kind: "Model 1", CPU: 2750, Memory: 32 * topology.GB, Power: power.Linear{Idle: 265, Max: 1387}},
		{Kind: "Model 2", CPU: 3500, Memory: 64 * topology.GB, Power: power.Linear{Idle: 127, Max: 559}},
		{Kind: "Model 3", CPU: 3000, Memory: 64 * topology.GB, Power: power.Linear{Idle: 45, Max: 276}},
	}
	operatorSpecs = []placement.Operator{ // Table 3
		{Work: 0.03, Memory: 70 * topology.MB},
		{Work: 0.06, Memory: 80 * topology.MB},
		{Work: 0.09, Memory: 90 * topology.MB},
		{Work: 0.1, Memory: 100 * topology.MB},
	}
	linkDelays   = []time.Duration{10 * time.Millisecond, 20 * time.Millisecond}
	slas         = []time.Duration{80 * time.Millisecond, 100 * time.Millisecond}
	eventSizes   = []topology.Bytes{10 * topology.KB, 50 * topology.KB, 200 * topology.KB}
	chainLengths = []int{8, 12, 16}
)

const paperRate = 5000 // events per second

// Generate makes a scenario as in Section 6.1 of the Lapse paper, or a town
// (see [GenerateOptions]). Nil options give the paper's sizes, and the same
// options always give the same scenario.
//
// K-means sites the hosts (Table 2) and the sensors. Each sensor feeds a chain of
// operators (Table 3), the last of which is pinned to a host one to three hops
// away (Algorithm 3) or, if none there has room, to one of the next nearest.
// Link delays, server models, chain lengths, SLAs, event sizes and operators are
// dealt in equal shares and shuffled.
//
// The pins always fit; if the hosts cannot even hold those, that is an error.
// A disconnected network's parts get applications in proportion to their size
// and hosts in proportion to their applications, so small parts may stay empty.
func Generate(options *GenerateOptions) (*Scenario, error) {
	if options == nil {
		options = &GenerateOptions{}
	}
	o, err := options.resolved()
	if err != nil {
		return nil, err
	}
	rng := rand.New(rand.NewPCG(o.Seed, 0x5ce9a210))
	generate := generatePaper
	if o.Town {
		generate = generateTown
	}
	s, err := generate(o, rng)
	if err != nil {
		return nil, err
	}
	if o.Day > 0 {
		s.Timeline = day(s, o.Day, rng)
	}
	if o.Arrivals > 0 || o.Roaming > 0 {
		top, err := topology.New(s.Network)
		if err != nil {
			return nil, err
		}
		for _, app := range s.Applications {
			s.Timeline = append(s.Timeline, user(top, app, o, rng)...)
		}
	}
	slices.SortStableFunc(s.Timeline, func(a, b Change) int { return cmp.Compare(a.At, b.At) })
	return s, nil
}

func generatePaper(o GenerateOptions, rng *rand.Rand) (*Scenario, error) {
	network, err := bareNetwork(o, rng)
	if err != nil {
		return nil, err
	}
	s := &Scenario{Description: fmt.Sprintf("Generated from seed %d.", o.Seed), Latency: latency.Paper{}, Network: network}
	top, err := topology.New(s.Network)
	if err != nil {
		return nil, err
	}

	hostSites, sensorSites := site(top, o.Hosts, o.Applications, rng)
	s.Network.Hosts = deal(serverModels, o.Hosts, rng)
	for i, at := range hostSites {
		s.Network.Hosts[i].Name, s.Network.Hosts[i].Switch = numbered("h", i), top.Switch(at).Name
	}

	chains := dealChains(o.Operators, o.Applications, rng)
	rate := eventRate(o.Occupancy, s.Network.Hosts, chains)
	sla, eventSize := deal(slas, o.Applications, rng), deal(eventSizes, o.Applications, rng)
	sinks := newSinkPlacer(top, s.Network.Hosts, hostSites)
	for i, chain := range chains {
		name := numbered("app", i)
		sensor := placement.Source{Name: "sensor", Switch: top.Switch(sensorSites[i]).Name, Rate: rate, EventSize: eventSize[i]}
		if err := sinks.pin(&chain[len(chain)-1], sensor, sensorSites[i], rng); err != nil {
			return nil, fmt.Errorf("application %s: %w", name, err)
		}
		s.Applications = append(s.Applications, placement.Chain(name, sla[i], sensor, chain...))
	}
	return s, nil
}

// bareNetwork returns the switches and links, without hosts.
func bareNetwork(o GenerateOptions, rng *rand.Rand) (topology.Spec, error) {
	if len(o.Network.Switches) > 0 {
		return topology.Spec{Switches: slices.Clone(o.Network.Switches), Links: slices.Clone(o.Network.Links)}, nil
	}
	mesh, err := topology.HexMesh(o.Grid, o.Grid)
	for i, delay := range deal(linkDelays, len(mesh.Links), rng) {
		mesh.Links[i].Delay = delay
	}
	return mesh, err
}

func dealChains(lengths []int, n int, rng *rand.Rand) [][]placement.Operator {
	lengths = deal(lengths, n, rng)
	total := 0
	for _, length := range lengths {
		total += length
	}
	operators := deal(operatorSpecs, total, rng)
	chains := make([][]placement.Operator, n)
	for i, length := range lengths {
		chains[i], operators = operators[:length:length], operators[length:]
		for k := range chains[i] {
			chains[i][k].Name = numbered("op", k)
		}
	}
	return chains
}

// eventRate returns the rate at which the chains demand that share of the hosts.
func eventRate(occupancy float64, hosts []topology.Host, chains [][]placement.Operator) float64 {
	if occupancy == 0 {
		return paperRate
	}
	var capacity, work float64
	for _, h := range hosts {
		capacity += float64(h.CPU)
	}
	for _, chain := range chains {
		for _, op := range chain {
			work += op.Work
		}
	}
	rate := occupancy * capacity / work
	if rate > 1000 {
		return math.Floor(rate) // easier to read, and within 0.1%
	}
	return rate
}

// deal returns n of the values in random order, in shares that differ by at most one.
func deal[T any](values []T, n int, rng *rand.Rand) []T {
	order := rng.Perm(len(values))
	dealt := make([]T, n)
	for i := range dealt {
		dealt[i] = values[order[i%len(values)]]
	}
	rng.Shuffle(n, func(i, j int) { dealt[i], dealt[j] = dealt[j], dealt[i] })
	return dealt
}

func numbered(prefix string, index int) string { return prefix + strconv.Itoa(index+1) }
