package simulate

import (
	"cmp"
	"fmt"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/topology"
)

// ownModel returns the problem's latency model, and whether a user wrote it.
func ownModel(p *placement.Problem) (model latency.Model, own bool) {
	model = p.Options().Latency
	_, builtIn := latency.NameOf(model)
	return model, !builtIn
}

// addSurplus lets a user's latency model take part. The model is asked about the
// stream alone on its route, and about the receiver alone on its host. What it
// gives beyond Equations 5 and 7 delays each event, without keeping anything busy.
func (l *loader) addSurplus(s *stream, info placement.StreamInfo, route *topology.Route) {
	model, own := ownModel(l.p)
	if !own {
		return
	}
	var transfer latency.Seconds
	if route.Hops() > 0 {
		flow := latency.Flow{Rate: info.Rate, EventSize: info.EventSize, Bandwidth: topology.BitRate(endless), Delay: route.Delay(), Hops: route.Hops()}
		for _, on := range s.lanes {
			flow.Bandwidth = min(flow.Bandwidth, topology.BitRate(on.bandwidth))
		}
		transfer = max(0, model.Transfer(flow)-latency.Transfer(flow.EventSize, flow.Bandwidth))
	}

	var processing latency.Seconds
	if !info.Reply {
		at, _ := l.state.Host(info.To)
		op, host, service := l.p.Operator(info.To), l.top.Host(at), l.p.Service(info.To, at)
		task := latency.Task{
			Application: s.app.name, Operator: op.Declared, Rate: op.Rate, Work: service.Work,
			Host: host.Name, HostKind: cmp.Or(service.Accelerator, host.Kind), CPU: service.CPU, Load: service.Demand, Tenants: 1,
		}
		if _, queues := model.(latency.QueueModel); queues {
			task.Cores, task.SquaredLoad = service.Cores, s.to.server.demand*s.to.server.demand
		}
		processing = max(0, model.Processing(task)-latency.Seconds(s.to.server.service))
	}

	if surplus := float64(transfer + processing); surplus < longestTime {
		s.surplus, s.propagation = surplus, s.propagation+float32(surplus)
	} else { // or NaN
		s.cut, s.app.endless = true, true
	}
}

// modelNotes say how far a user's latency model took part.
func modelNotes(p *placement.Problem) []string {
	if model, own := ownModel(p); own {
		return []string{fmt.Sprintf("the latency model %T took part in the simulation only with the delay that it adds "+
			"to a stream or an operator that is alone; waiting and sharing followed the simulator's own rules", model)}
	}
	return nil
}
