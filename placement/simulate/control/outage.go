package control

import (
	"cmp"
	"iter"
	"slices"
	"time"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/topology"
)

// outageMinutes returns for how long some pauses break the applications' SLAs, in sum; s is the placement after them.
//
// Events pile up while an operator pauses. That backlog then drains as fast as the queues downstream
// let it. If it fills a lane on the way, every application on that lane waits behind it.
func outageMinutes(s *placement.State, apps []placement.ApplicationID, pauses map[placement.OperatorID]time.Duration, step time.Duration) (total float64) {
	p := s.Problem()
	late := map[placement.ApplicationID]float64{} // the minutes until its own backlog has drained
	full := map[topology.LaneID]float64{}         // the minutes for which a backlog fills it
	arriving := map[placement.OperatorID]backlog{}
	for _, app := range apps {
		for op := range p.Operators(app) {
			b := arriving[op]
			if pauses[op] > p.SLA(app) {
				b.pause = max(b.pause, pauses[op].Minutes())
			}
			if host, placed := s.Host(op); placed && b.pause > 0 {
				b.pass(p.Utilization(op, host), p.Utilization(op, host))
				b.pass(float64(p.Demand(op, host)/p.Topology().Host(host).CPU), s.HostUtilization(host))
				for _, stream := range slices.AppendSeq(slices.Collect(p.Outputs(op)), p.Replies(op)) {
					sent := b.send(s, stream, full)
					late[app] = max(late[app], sent.minutes())
					if !stream.Reply && sent.minutes() > arriving[stream.To].minutes() {
						arriving[stream.To] = sent
					}
				}
				late[app] = max(late[app], b.minutes())
			}
		}
	}
	for _, app := range apps {
		for op := range p.Operators(app) {
			for _, stream := range slices.AppendSeq(slices.Collect(p.Inputs(op)), p.Replies(op)) {
				for lane := range lanes(s, stream) {
					late[app] = max(late[app], full[lane])
				}
			}
		}
		if late[app] > 0 {
			total += late[app] + step.Minutes()/2 // The step in which it ends is lost whole.
		}
	}
	return total
}

// A backlog is the events of a pause on their way downstream. It takes drain minutes to pass for each minute of the pause.
type backlog struct{ pause, drain float64 }

func (b backlog) minutes() float64 { return b.pause * (1 + b.drain) }

// pass takes the backlog through a queue, and reports whether that is about the slowest so far, and so fills up.
// If the stream takes 30% of a queue that is 90% busy, a pause of one minute takes three to drain.
func (b *backlog) pass(share, utilization float64) (fills bool) {
	drain := share / max(1-utilization, 0.02)
	b.drain = max(b.drain, drain)
	return drain > 0.7*b.drain
}

// send takes the backlog along a stream, and notes the lanes that it fills.
func (b backlog) send(s *placement.State, stream placement.StreamInfo, full map[topology.LaneID]float64) backlog {
	for lane := range lanes(s, stream) {
		share := stream.Rate * float64(latency.Transfer(stream.EventSize, s.Problem().Topology().Lane(lane).Bandwidth))
		if b.pass(share, s.LaneUtilization(lane)) {
			full[lane] = max(full[lane], b.pause*b.drain)
		}
	}
	return b
}

// lanes yields none for a stream with an end that has no host.
func lanes(s *placement.State, stream placement.StreamInfo) iter.Seq[topology.LaneID] {
	return cmp.Or(s.Route(stream), &topology.Route{}).Lanes()
}
