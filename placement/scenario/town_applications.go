package scenario

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/topology"
)

const (
	maxReplicaLoad topology.MIPS = 1500 // 60% of a cabinet's core
	maxLaneLoad    float64       = 0.5
)

// townShapes each have one source, streams in topological order, and their sink last.
var townShapes = []placement.Application{
	placement.Chain("video", 0, placement.Source{Name: "camera", Rate: 20, EventSize: 90 * topology.KB, Periodic: true},
		placement.Operator{Name: "decode", Work: 28, SizeRatio: 4},
		placement.Operator{Name: "resize", Work: 14, SizeRatio: 0.15},
		placement.Operator{Name: "detect", Work: 56, SizeRatio: 0.04},
		placement.Operator{Name: "count", Work: 9, Selectivity: 0.5},
		placement.Operator{Name: "archive", Work: 5}),
	placement.Chain("etl", 0, placement.Source{Name: "records", Rate: 280, EventSize: 4 * topology.KB},
		placement.Operator{Name: "parse", Work: 3.2, SizeRatio: 0.7},
		placement.Operator{Name: "clean", Work: 2, Selectivity: 0.8},
		placement.Operator{Name: "lookup", Work: 4.4, SizeRatio: 2.5},
		placement.Operator{Name: "summarize", Work: 2.5, Selectivity: 0.1},
		placement.Operator{Name: "load", Work: 5}),
	{
		Name:    "vibration",
		Sources: []placement.Source{{Name: "sensor", Rate: 120, EventSize: 7 * topology.KB}},
		Operators: []placement.Operator{
			{Name: "calibrate", Work: 4},
			{Name: "spectrum", Work: 9, SizeRatio: 0.25},
			{Name: "outliers", Work: 6, Selectivity: 0.3},
			{Name: "diagnose", Work: 4.5, Selectivity: 0.25, SizeRatio: 0.1},
			{Name: "alert", Work: 2},
		},
		Streams: []placement.Stream{
			{From: "sensor", To: "calibrate"}, {From: "calibrate", To: "spectrum"}, {From: "calibrate", To: "outliers"},
			{From: "spectrum", To: "diagnose"}, {From: "outliers", To: "diagnose"}, {From: "diagnose", To: "alert"},
		},
	},
}

// An slaKind is a percentile, and how much it allows for waiting.
type slaKind struct {
	percentile        float64
	poisson, periodic latency.Seconds // factors on the latency of an event that waits nowhere
	framesAhead       latency.Seconds // of the town's largest events, on the narrowest link
}

var slaKinds = []slaKind{{0, 1.15, 1.1, 0.15}, {95, 1.45, 1.1, 0.4}, {99, 1.7, 1.15, 0.6}}

// townApplications returns an application for each sensor.
func townApplications(top *topology.Topology, sensors []topology.SwitchID, o GenerateOptions, rng *rand.Rand) ([]placement.Application, error) {
	apps := deal(townShapes, len(sensors), rng)
	for i, shape := range apps {
		apps[i] = vary(shape, rng)
		apps[i].Name, apps[i].Sources[0].Switch = numbered(shape.Name, i), top.Switch(sensors[i]).Name
		apps[i].SLA = time.Hour // until its route is known
	}
	// The draft says what each operator demands, and where it fits.
	draft, err := placement.NewProblem(top, apps, &placement.Options{Latency: latency.Paper{}})
	if err == nil && o.Occupancy > 0 {
		scaleRates(apps, draft, o.Occupancy)
		draft, err = placement.NewProblem(top, apps, &placement.Options{Latency: latency.Paper{}})
	}
	if err != nil {
		return nil, err
	}
	sinks, routes := placement.NewState(draft), make([]*topology.Route, len(apps))
	for i, app := range apps {
		host, err := pinToCenter(sinks, app, sensors[i])
		if err != nil {
			return nil, fmt.Errorf("application %s: %w", app.Name, err)
		}
		routes[i] = top.Route(sensors[i], top.SwitchOf(host))
	}
	largest := shrinkEvents(top, apps, routes)
	for i, kind := range deal(slaKinds, len(apps), rng) {
		replicate(apps[i], draft)
		apps[i].Percentile, apps[i].SLA = kind.percentile, kind.limit(top, apps[i], routes[i], largest)
	}
	if o.RealWorkload {
		return apps, makeReal(apps, rng)
	}
	return apps, nil
}

// vary returns a copy of a shape with its work and event size changed by up to a quarter.
func vary(app placement.Application, rng *rand.Rand) placement.Application {
	factor := func() float64 { return float64(75+rng.IntN(51)) / 100 }
	app.Sources, app.Operators, app.Streams = slices.Clone(app.Sources), slices.Clone(app.Operators), slices.Clone(app.Streams)
	app.Sources[0].EventSize = topology.Bytes(math.Round(float64(app.Sources[0].EventSize) * factor()))
	for i := range app.Operators {
		op := &app.Operators[i]
		op.Work, op.Memory = rounded(op.Work*factor()), topology.Bytes(100+50*rng.IntN(4))*topology.MB
	}
	return app
}

func scaleRates(apps []placement.Application, draft *placement.Problem, occupancy float64) {
	var capacity, demand topology.MIPS
	for h := range draft.Topology().Hosts() {
		capacity += draft.Topology().Host(h).CPU
	}
	for op := range placement.OperatorID(draft.NumOperators()) {
		demand += draft.Operator(op).CPU
	}
	for _, app := range apps {
		app.Sources[0].Rate *= occupancy * float64(capacity/demand)
	}
}

func replicate(app placement.Application, draft *placement.Problem) {
	for i, op := range app.Operators {
		id, _ := draft.FindOperator(app.Name, op.Name)
		if cpu := draft.Operator(id).CPU; cpu > maxReplicaLoad && op.Pin == "" {
			app.Operators[i].Replicas = int(min(math.Ceil(float64(cpu/maxReplicaLoad)), placement.MaxReplicas))
		}
	}
}

// pinToCenter pins a sink to the nearest server that has room, unless that is more than a
// borough away: then the nearest host with room takes it. It joins the sinks placed so far.
func pinToCenter(sinks *placement.State, app placement.Application, sensor topology.SwitchID) (topology.HostID, error) {
	draft, sink := sinks.Problem(), &app.Operators[len(app.Operators)-1]
	top := draft.Topology()
	op, _ := draft.FindOperator(app.Name, sink.Name)
	chosen, seen := topology.HostID(-1), 0
	for id := range top.HostsByDelay(sensor) {
		isServer := top.Host(id).Kind == server.Kind
		if (chosen < 0 || isServer) && sinks.Fits(op, id) {
			chosen = id
			if isServer {
				break
			}
		}
		seen++
		if seen >= boroughHosts && chosen >= 0 {
			break
		}
	}
	if chosen < 0 {
		return chosen, noRoomForSink(draft.Operator(op).CPU, draft.Operator(op).Memory, app.Sources[0].Rate)
	}
	sinks.Assign(op, chosen)
	sink.Pin = top.Host(chosen).Name
	return chosen, nil
}

// shrinkEvents makes events small enough that the links could carry every source's
// whole stream along its route. It returns the largest size that is left.
func shrinkEvents(top *topology.Topology, apps []placement.Application, routes []*topology.Route) (largest topology.Bytes) {
	load := make([]float64, top.NumLanes())
	for i, app := range apps {
		for lane := range routes[i].Lanes() {
			load[lane] += app.Sources[0].Rate * float64(latency.Transfer(app.Sources[0].EventSize, top.Lane(lane).Bandwidth))
		}
	}
	for i, app := range apps {
		worst, size := maxLaneLoad, &app.Sources[0].EventSize
		for lane := range routes[i].Lanes() {
			worst = max(worst, load[lane])
		}
		*size = topology.Bytes(float64(*size) * maxLaneLoad / worst)
		largest = max(largest, *size)
	}
	return largest
}

// limit returns an SLA that allows for the route to the sink and for work on a cabinet's cores.
func (k slaKind) limit(top *topology.Topology, app placement.Application, route *topology.Route, largest topology.Bytes) time.Duration {
	narrowest := topology.BitRate(math.Inf(1))
	for lane := range route.Lanes() {
		narrowest = min(narrowest, top.Lane(lane).Bandwidth)
	}
	busy := latency.Transfer(app.Sources[0].EventSize, narrowest)
	for _, op := range app.Operators {
		busy += latency.Processing(op.Work, cabinet.CPU, cabinet.Cores)
	}
	factor := k.poisson
	if app.Sources[0].Periodic {
		factor = k.periodic
	}
	allowed := latency.Of(route.Delay()) + factor*busy + k.framesAhead*latency.Transfer(largest, narrowest)
	return allowed.Duration().Round(time.Millisecond)
}
