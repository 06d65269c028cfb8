package simulate

import (
	"context"
	"slices"
	"time"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/power"
	"github.com/edgesched/edgesched/topology"
)

// measure runs the engine from one time to another, and returns what happened between them.
func (e *engine) measure(ctx context.Context, start, end time.Duration) (*Result, error) {
	seconds := (end - start).Seconds()
	err := e.eachIsland(func(apps []*application) error {
		for left := batches - 1.0; left >= 0; left-- {
			if err := e.run(ctx, max(e.now, end.Seconds()-seconds*left/batches)); err != nil {
				return err
			}
			for _, app := range apps {
				app.endBatch()
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	r := &Result{Start: start, End: end, Notes: modelNotes(e.state.Problem())}
	r.Overloaded = slices.DeleteFunc(e.state.Overloaded(), func(q placement.Queue) bool { return q.Crowded })
	r.Moves, e.moves = e.moves, nil
	e.readApplications(r, seconds)
	e.readLanes(r, seconds)
	e.readHosts(r, seconds)
	r.Energy = float64(r.Power) * seconds
	return r, nil
}

func (e *engine) readApplications(r *Result, seconds float64) {
	for _, p := range e.packets {
		p.stream.app.straggle(&p.event, p.stream.to, e.now)
	}
	for _, app := range e.roster {
		for _, o := range app.operators {
			if s := o.server; s.owner == o {
				for ev, to := range s.events {
					to.app.straggle(ev, to, e.now)
				}
				s.account(e.now)
				s.measured = s.read(app.name+"/"+o.name, seconds, 1, meter{})
				r.Operators = append(r.Operators, s.measured)
			}
		}
	}
	for _, app := range e.roster {
		e.record.add(app, r.End)
		app.report(r, seconds, e.steady)
	}
}

// readLanes leaves in each lane's meter what it has booked for the future.
func (e *engine) readLanes(r *Result, seconds float64) {
	waits := map[*lane]float64{}
	for _, p := range e.packets {
		waits[p.lane()] += max(p.start-e.now, 0)
	}
	top := e.state.Problem().Topology()
	r.Lanes = make([]QueueResult, top.NumLanes())
	for id := range topology.LaneID(len(r.Lanes)) {
		spec := top.Lane(id)
		r.Lanes[id].Name = spec.From + " → " + spec.To
		if l := e.lanes[ends{spec.From, spec.To}]; l != nil && l.id == id {
			r.Lanes[id] = l.read(r.Lanes[id].Name, seconds, 1, meter{max(l.free-e.now, 0), waits[l]})
			r.Power += top.Link(id.Link()).Energy.Power(spec.Bandwidth * topology.BitRate(r.Lanes[id].Utilization))
		}
	}
}

func (e *engine) readHosts(r *Result, seconds float64) {
	p := e.state.Problem()
	read := func(name string, at processor) (q QueueResult, inUse float64) {
		h := e.hosts[at]
		if h == nil {
			return QueueResult{Name: name}, 0
		}
		h.account(e.now)
		return h.read(name, seconds, h.cores, meter{}), h.shareInUse(e.now, seconds)
	}
	for id := range p.Topology().Hosts() {
		spec, empty := p.Topology().Host(id), p.EmptyPower(id)
		q, inUse := read(spec.Name, processor{host: spec.Name})
		r.Hosts = append(r.Hosts, q)
		watts := spec.Power.Power(q.Utilization)
		for _, a := range spec.Accelerators {
			q, _ := read(spec.Name+"/"+a.Kind, processor{spec.Name, a.Kind})
			r.Accelerators, watts = append(r.Accelerators, q), watts+a.Power.Power(q.Utilization)
		}
		r.Power += empty + power.Watts(inUse)*(watts-empty)
	}
}

// shareInUse returns the share of the past seconds in which the host had an operator
// or sent one's memory. Operators move only between measurements.
func (h *host) shareInUse(now, seconds float64) float64 {
	if h.occupied || h.sending > 0 {
		return 1
	}
	return max(0, 1-(now-h.sent)/seconds)
}

// read takes from a meter all but what belongs to the future.
func (m *meter) read(name string, seconds float64, servers int, future meter) QueueResult {
	busy, waiting := m.busy-future.busy, m.waiting-future.waiting
	*m = future
	return QueueResult{Name: name, Utilization: min(max(busy/seconds/float64(servers), 0), 1), Waiting: max(waiting/seconds, 0)}
}
