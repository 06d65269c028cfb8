package simulate

import (
	"fmt"
	"hash/fnv"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/topology"
)

// A loader makes an engine run a state. It takes over the parts that the engine
// had under the same names, with the events in them.
type loader struct {
	*engine
	old parts
	p   *placement.Problem
	top *topology.Topology

	byID    []*operator
	begun   []Move
	cargoes []cargo // of those moves
}

// load makes the engine run a state, which may leave operators without a host.
func (e *engine) load(placed *placement.State) error {
	s, err := placed.Problem().WithoutMargin().Carry(placed.Assignments()).Failover()
	if err != nil {
		return fmt.Errorf("simulate: %w", err)
	}
	p := s.Problem()
	l := loader{engine: e, old: e.parts, p: p, top: p.Topology(), byID: make([]*operator, p.NumOperators())}
	e.placed, e.state, e.roster, e.parts = placed, s, nil, newParts()
	for id := range p.Applications() {
		l.addApplication(id)
	}
	l.retire()
	l.limitQueues()
	l.clearLinks()
	l.shareCycles()
	for _, o := range l.byID {
		o.shedExcess()
		o.findShortCut()
	}
	for _, app := range l.roster {
		app.startSources(e)
	}
	for i, pause := range pauses(s, l.cargoes) {
		l.begun[i].Pause = pause
	}
	e.moves = append(e.moves, l.begun...)
	return e.err
}

// part returns the part of that name: the present one, or else the old one or a
// new one, which the caller has to set up.
func part[Name comparable, Part any](present, old map[Name]*Part, name Name) (p *Part, setUp bool) {
	if p, known := present[name]; known {
		return p, false
	}
	p = old[name]
	if p == nil {
		p = new(Part)
	}
	present[name] = p
	return p, true
}

func (l *loader) addApplication(id placement.ApplicationID) {
	declared, down := l.p.Application(id), l.p.Down(id)
	app, _ := part(l.apps, l.old.apps, declared.Name)
	*app = application{
		name: declared.Name, sla: declared.SLA, percentile: declared.Percentile, declaredSources: declared.Sources,
		endless: down != nil, down: down, lost: app.lost, shortening: l.shortened[declared.Name], inputs: map[[2]string][]*stream{},
	}
	l.roster = append(l.roster, app)
	if down == nil {
		l.wire(app, id, &declared)
	}
}

// wire adds an application's operators, sources and streams.
func (l *loader) wire(app *application, id placement.ApplicationID, declared *placement.Application) {
	w := wiring{loader: l, numbering: numberPaths(l.p, id, declared), slowStart: !declared.NoSlowStart}
	app.paths, app.tallies, app.cycle = w.paths, make([]*tally, len(w.paths)), cycleOf(declared, app.shortening)
	for q := range l.state.Queues(id) {
		app.endless = app.endless || q.Utilization >= 1 && !q.Crowded // Whether a crowded one keeps up is for the run to show.
	}
	for op := range l.p.Operators(id) {
		l.addOperator(app, op).end = int32(w.ends[[2]string{l.p.Operator(op).Declared}])
	}
	for _, s := range declared.Sources {
		app.sources = append(app.sources, l.addSource(app, s))
	}
	for s := range l.p.Sources(id) {
		w.connect(&l.sources[member{app.name, s.Sender, 0}].sender, s)
	}
	for op := range l.p.Operators(id) {
		o := l.byID[op]
		w.turn = 0
		for s := range outputsAndReplies(l.p, op) {
			w.connect(&o.sender, s)
		}
		if o.outlets == nil {
			o.outlets = []outlet{{ratio: 1, turn: o.end}}
		}
		l.addWindows(o, l.p.Operator(op).Window.Seconds())
	}
}

// dice returns random numbers that depend on the seed and on the names alone.
func (l *loader) dice(application, name string) *rand.Rand {
	hash := fnv.New64a()
	fmt.Fprintf(hash, "%d %q %q", l.seed, application, name)
	return rand.New(rand.NewPCG(l.seed, hash.Sum64()))
}

func (l *loader) enlist(s *sender, app *application, id member, name string) {
	if s.random == nil {
		s.random = l.dice(app.name, name)
	}
	s.id, s.app, s.outlets, s.shed, s.burstiness = id, app, nil, 0, 0
}

func (l *loader) addSource(app *application, declared placement.Source) *source {
	id := member{app.name, declared.Name, 0}
	s, _ := part(l.sources, l.old.sources, id)
	if s.random == nil {
		s.timer = l.newTimer(s)
	}
	l.enlist(&s.sender, app, id, declared.Name)
	if !declared.Periodic && declared.Trace == nil {
		s.burstiness = 1
	}
	return s
}

func (l *loader) addOperator(app *application, id placement.OperatorID) *operator {
	info := l.p.Operator(id)
	o, _ := part(l.operators, l.old.operators, memberOf(app.name, info))
	l.byID[id], app.operators, o.name = o, append(app.operators, o), info.Name
	l.enlist(&o.sender, app, memberOf(app.name, info), info.Name)
	s, setUp := part(l.servers, l.old.servers, serverOf(app.name, info))
	if o.server != s {
		if len(s.seats) > math.MaxUint16 {
			l.err = fmt.Errorf("simulate: more than %d applications share %q, which is the limit", len(s.seats), info.Shared)
		}
		o.server, o.seat, s.seats = s, uint16(len(s.seats)), append(s.seats, o)
	}
	if setUp {
		s.owner, s.random, s.demand, s.overloaded, s.offered = o, o.random, 0, false, offered{}
		l.setUpServer(s, id, info)
	}
	return o
}

func (l *loader) setUpServer(s *server, id placement.OperatorID, info placement.OperatorInfo) {
	at, placed := l.state.Host(id)
	if !placed {
		l.stop(s)
		return
	}
	service := l.p.Service(id, at)
	l.settle(s, id, at, service.Accelerator)
	s.service = float64(latency.Processing(service.Work, service.CPU, service.Cores))
	s.overhead = float64(latency.Processing(service.BatchWork, service.CPU, service.Cores))
	s.sigma = math.Sqrt(math.Log1p(info.Spread * info.Spread))
	s.demand = float64(service.Demand/service.CPU) * float64(service.Cores)
	for q := range l.state.QueuesAt(id) {
		s.overloaded = s.overloaded || q.Kind != placement.LaneQueue && q.Utilization >= 1 && !q.Crowded
	}
	l.addBatch(s, serverOf(s.owner.app.name, info), info.Batch)
}

func (l *loader) addHost(id topology.HostID, accelerator string) *host {
	spec := l.top.Host(id)
	h, setUp := part(l.hosts, l.old.hosts, processor{spec.Name, accelerator})
	if h.name == "" {
		h.name, h.cores, h.timer = spec.Name, max(spec.Cores, 1), l.newTimer(h)
		for _, a := range spec.Accelerators {
			if a.Kind == accelerator {
				h.cores = max(a.Count, 1)
			}
		}
	}
	if setUp {
		h.occupied, h.tenants, h.cycle, h.offered = false, 0, cycle{}, offered{}
	}
	return h
}

func (l *loader) addLane(id topology.LaneID) *lane {
	spec := l.top.Lane(id)
	on, setUp := part(l.lanes, l.old.lanes, ends{spec.From, spec.To})
	if setUp {
		*on = lane{
			id: id, bandwidth: float64(spec.Bandwidth), delay: l.top.Link(id.Link()).Delay.Seconds(),
			free: on.free, meter: on.meter, transfers: on.transfers, stale: on.bandwidth != float64(spec.Bandwidth),
			overloaded: l.state.LaneUtilization(id) >= 1,
		}
	}
	return on
}

func (l *loader) addLanes(route *topology.Route) []*lane {
	lanes := make([]*lane, 0, route.Hops())
	for id := range route.Lanes() {
		lanes = append(lanes, l.addLane(id))
	}
	return lanes
}

// A wiring adds the streams of one application.
type wiring struct {
	*loader
	numbering
	slowStart bool
	turn      int // of the next outlet
}

// connect adds a stream to its sender.
func (w *wiring) connect(from *sender, info placement.StreamInfo) {
	s := &stream{app: from.app, bits: 8 * float64(info.EventSize)}
	to, share, rate := member{name: info.Receiver}, 1.0, 0.0
	if !info.Reply {
		receiver := w.p.Operator(info.To)
		s.to, share, rate = w.byID[info.To], receiver.Share, receiver.Rate
		to = s.to.id
	}
	if to.replica == 0 {
		w.addOutlet(from, to.name, info)
	}
	if share == 0 {
		return
	}
	out, route := &from.outlets[len(from.outlets)-1], w.state.Route(info)
	if len(out.streams) == 0 {
		out.hottest = share
	} else if len(out.streams) == 1 && share == out.hottest {
		out.hottest = 0
	}
	out.streams, s.cut = append(out.streams, s), route == nil
	if s.cut {
		// A lost replica sends nothing, so its streams need no way.
		from.app.endless = from.app.endless || info.FromSource || w.p.Operator(info.From).Share > 0
		return
	}
	w.addBuffer(from, s, to, info)
	w.addRoute(s, info, route)
	w.addSurplus(s, info, route)
	from.app.offer(from, s, to.name, info.Rate, min(1, info.Ratio*share), rate)
}

func (w *wiring) addOutlet(from *sender, to string, info placement.StreamInfo) {
	out := outlet{ratio: info.Ratio, turn: int32(w.turn), to: to}
	switch {
	case !info.Reply:
		w.turn += w.onward[to]
	case w.ends != nil:
		out.turn = int32(w.ends[[2]string{from.id.name, to}])
	default:
		w.turn++
	}
	from.outlets = append(from.outlets, out)
}

func (w *wiring) addRoute(s *stream, info placement.StreamInfo, route *topology.Route) {
	s.lanes = w.addLanes(route)
	longest, narrowest := 0.0, endless
	for _, on := range s.lanes {
		transfer := min(s.bits/on.bandwidth, longestTime)
		on.rate, on.demand, on.vital = on.rate+info.Rate, on.demand+info.Rate*transfer, on.vital || !s.app.endless
		longest, narrowest, on.stretch = max(longest, transfer), min(narrowest, on.bandwidth), max(on.stretch, s.app.shortening.factor)
		if on.user != s.app {
			on.user, s.app.lanes = s.app, append(s.app.lanes, on)
		}
	}
	s.propagation, s.transfer = float32(route.Delay().Seconds()), float32(longest)
	sizesVary := slices.ContainsFunc(s.app.declaredSources, func(s placement.Source) bool { return s.Trace != nil })
	if w.slowStart && route.Delay() > 0 && (info.EventSize > latency.InitialWindow || sizesVary) {
		s.slowStart = &connection{last: w.now, size: info.EventSize, route: route.Delay(), narrowest: topology.BitRate(narrowest)}
	}
}
